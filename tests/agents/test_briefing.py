import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from covey.agents import Task, preview
from covey.agents.brief.requests import HANDOFF
from covey.hosts.claude_code.host import CLAUDE_CODE
from covey.model import Caller, Draft, Source
from tests.support.sandbox import commit

INVOICE = "Invoice totals are rounded half-even in cents"
AVATAR = "Avatar thumbnails are resized by the Sharp library"
TASKS = {
    INVOICE: "Explain how invoice totals are rounded.",
    AVATAR: "Find where avatar thumbnails are resized.",
}


@pytest.fixture
def notes(machine):
    return {note: machine.write(note) for note in TASKS}


def heard(text):
    return [note for note in TASKS if note in text]


def within(seconds):
    return {"COVEY_DEADLINE": str(time.time() + seconds)}


def test_agents_that_start_before_the_host_names_them_wait_for_their_own_task(main, notes):
    agents = [main.launch(task) for task in TASKS.values()]
    with ThreadPoolExecutor() as pool:
        briefs = [pool.submit(agent.start, env=within(30)) for agent in reversed(agents)]
        for agent in agents:
            main.confirm(agent)
    assert [heard(brief.result()) for brief in briefs] == [[AVATAR], [INVOICE]]


def test_foreground_launches_are_let_through_one_at_a_time(main, notes):
    def run(task):
        agent = main.launch(task, env=within(30), run_in_background=False)
        return heard(agent.start(env=within(30)))

    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(run, [*TASKS.values()] * 5)) == [[INVOICE], [AVATAR]] * 5


@pytest.mark.parametrize("record", ["transcript", "launch record"])
def test_a_toss_up_gets_no_notes_until_its_first_tool_call_settles_it(main, notes, record):
    _, agent = (main.launch(task) for task in TASKS.values())
    assert agent.start() == HANDOFF

    if record == "transcript":
        agent.record("user", agent.prompt)
    else:
        agent.append("")
        meta = agent.transcript.with_suffix(".meta.json")
        meta.write_text(json.dumps({"toolUseId": agent.call_id}), encoding="utf-8")
    late = agent.step()
    assert heard(late) == [AVATAR]
    assert HANDOFF not in late
    assert agent.step() == ""


def test_a_refused_launch_does_not_lend_its_task_to_the_next_agent(main, notes):
    refused = main.launch(TASKS[INVOICE])
    main.send("PostToolBatch", tool_calls=[{**refused.call, "tool_response": "Denied."}])
    assert heard(main.launch(TASKS[AVATAR]).start()) == [AVATAR]


def test_a_hook_installed_twice_says_everything_once(main, notes):
    agent = main.launch(TASKS[INVOICE], run_in_background=False)
    main.send("PreToolUse", **agent.call)
    with ThreadPoolExecutor() as pool:
        both = "".join(pool.map(lambda _: agent.start(), range(2)))
    assert (both.count(INVOICE), both.count(HANDOFF)) == (1, 1)


def test_nothing_is_repeated_after_a_restart(machine, main, notes):
    agent = main.spawn(TASKS[INVOICE])
    assert heard(main.ask(TASKS[AVATAR])) == [AVATAR]
    machine.restart()
    assert agent.start() == agent.step() == main.ask(TASKS[AVATAR]) == ""
    assert main.send("SessionStart", source="resume") == ""


@pytest.mark.parametrize("how", [{"late": True}, {"env": {"COVEY_DEADLINE": "1"}}])
def test_a_brief_that_nobody_read_is_given_at_the_first_tool_call(main, notes, how):
    agent = main.launch(TASKS[INVOICE])
    main.confirm(agent)
    assert agent.start(**how) == ""
    late = agent.step()
    assert heard(late) == [INVOICE]
    assert HANDOFF in late


@pytest.mark.parametrize(
    ("settings", "notes_heard", "asked"),
    [
        ("capture = false", [INVOICE], False),
        ("recall = false", [], True),
        ('[agents.Explore]\nwrite = "deny"', [INVOICE], False),
        ("[agents.Explore]\nread = []", [], True),
        ("[agents.Explore]\nbudget = 5", [], True),
        ("[agents.Plan]\nread = []", [INVOICE], True),
    ],
)
def test_settings_and_agent_rules_bind_the_brief(
    machine, main, notes, settings, notes_heard, asked
):
    machine.configure(settings)
    brief = main.spawn(TASKS[INVOICE]).brief
    assert (heard(brief), HANDOFF in brief) == (notes_heard, asked)


def test_a_huge_budget_stays_under_what_the_host_passes_on(machine, main):
    machine.configure("budget = 100000")
    for number in range(12):
        words = " ".join(f"w{number}x{each}" for each in range(200))
        machine.write(f"Rule {number}: {words}", pinned=True)
    assert 7000 < len(main.spawn("Do anything.").brief) < 10_000


def test_a_compaction_brings_back_the_brief_and_the_runs_decisions_once(machine, main, notes):
    main.ask(TASKS[INVOICE])
    main.spawn("Choose a queue.").stop("Learned:\n- decision: Jobs go through RabbitMQ")
    main.ask("ok")
    again = main.send("SessionStart", source="compact")
    assert heard(again) == [INVOICE]
    assert "RabbitMQ" in again
    assert HANDOFF in again
    assert main.send("SessionStart", source="compact") == ""


def test_a_host_that_drops_each_brief_after_its_turn_gets_it_again(main, notes, monkeypatch):
    monkeypatch.setattr(CLAUDE_CODE, "keeps_briefs", False)
    assert heard(main.ask(TASKS[INVOICE])) == heard(main.ask(TASKS[INVOICE])) == [INVOICE]


def test_a_fork_is_not_told_what_it_inherits(main, notes):
    main.ask(TASKS[INVOICE])
    assert heard(main.spawn(TASKS[INVOICE], "fork").brief) == []


def test_agents_md_reaches_those_who_load_only_claude_md(main, project):
    rule = "Database migrations must be reversible and are named with a timestamp."
    commit(project, {"CLAUDE.md": "Be brief.\n", "AGENTS.md": f"## Migrations\n{rule}\n"})
    assert rule in main.spawn("Add a database migration.", "general-purpose").brief
    commit(project, {"CLAUDE.md": "@AGENTS.md\n"})
    assert rule not in main.spawn("Add a database migration.", "general-purpose").brief


def test_an_imported_instruction_file_is_heard_once_and_only_by_those_without_it(
    machine, main, project
):
    rule = "Database migrations must be reversible and are named with a timestamp."
    commit(project, {"CLAUDE.md": f"{rule}\n"})
    ctx = machine.service.context(Caller(folder=str(project)))
    ctx.write([Draft(text=rule, source=Source(type="instructions", uri="CLAUDE.md"))])
    assert main.spawn("Add a database migration.").brief.count(rule) == 1
    assert rule not in main.spawn("Add a database migration.", "general-purpose").brief


@pytest.mark.parametrize(
    ("path", "has_it"), [("CLAUDE.md", "general-purpose"), (".claude/agents/any.md", "auditor")]
)
def test_a_promoted_note_is_not_sent_to_those_who_load_it(main, project, notes, path, has_it):
    text = f"---\nname: auditor\n---\n- {INVOICE} <!-- covey:{notes[INVOICE]} -->\n"
    commit(project, {path: text})
    assert heard(main.spawn(TASKS[INVOICE], has_it).brief) == []
    assert main.spawn(TASKS[INVOICE], "Explore").brief.count(INVOICE) == 1


def test_a_preview_shows_the_brief_and_records_nothing(machine, project, notes):
    ctx = machine.service.context(Caller(folder=str(project)))
    assert heard(preview(ctx, CLAUDE_CODE, "Explore", Task(TASKS[AVATAR])).text) == [AVATAR]
    assert machine.call("receipts") == {"runs": []}
