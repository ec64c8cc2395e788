import json

import pytest

from benchmarks.kit import ROOT
from covey.agents.brief.requests import RULE_REQUEST
from covey.model import Caller, Draft, Source
from covey.recall.pack.frame import frame
from covey.text import count_tokens
from tests.support.sandbox import commit

MOCKS = "Use monkeypatch, not unittest.mock"
FEATURE = "Show the delivery date on the order page."


def rule(machine, text, **fields):
    return machine.write(text, kind="rule", **fields)


def drafts(machine, *drafts):
    ctx = machine.service.context(Caller(folder=str(machine.project), person="ada"))
    return [each.id for each in ctx.write(drafts)]


@pytest.fixture
def many(machine):
    lines = (ROOT / "benchmarks/data/rules/ledger/rules.jsonl").read_text("utf-8").splitlines()
    rules = map(json.loads, lines)
    drafts(machine, *(Draft(text=r["text"], when=r["when"], kind="rule") for r in rules))


def test_only_the_main_agent_is_asked_for_rules_and_again_after_a_compaction(machine):
    main = machine.conversation()
    assert RULE_REQUEST in main.send("SessionStart", source="startup")
    assert RULE_REQUEST not in main.ask(FEATURE) + main.spawn(FEATURE).brief
    assert RULE_REQUEST in main.send("SessionStart", source="compact")


@pytest.mark.parametrize("kind", ["rule", "preference"])
def test_a_few_rules_go_to_all_who_write_or_review_whatever_the_task(machine, main, kind):
    machine.write(MOCKS, kind=kind)
    for agent_type in ("general-purpose", "code-reviewer", "custom"):
        agent = main.spawn(FEATURE, agent_type)
        assert agent.brief.count(MOCKS) == 1
        assert agent.step(command="pytest") == ""
    assert MOCKS in machine.conversation().send("SessionStart", source="startup")


def test_a_reader_gets_a_rule_only_for_what_it_does(machine, main, project):
    rule(machine, "Plain ruff check rewrites files, so pass --no-fix", when="running the linter")
    rule(machine, MOCKS)
    assert "--no-fix" in main.spawn("Run the linter with ruff and report.").brief
    reader = main.spawn(FEATURE)
    assert "<covey-notes>" not in reader.brief
    assert MOCKS in reader.step("Edit", file_path=str(project / "a.py"), new_string="x = 1")


def test_a_rule_given_meanwhile_reaches_a_running_writer(machine, main):
    writer = main.spawn(FEATURE, "general-purpose")
    main.stop(f"Learned:\n- rule: {MOCKS}\n  when: writing tests")
    assert MOCKS in writer.step(command="ls")


def test_of_many_rules_an_agent_gets_those_for_its_work_within_their_budget(main, project, many):
    agent = main.spawn("Write a docs page on exporting statements.", "docs-writer")
    assert "British English" in agent.brief
    assert "Celery" not in agent.brief
    workflow = project / ".github" / "workflows" / "ci.yml"
    later = agent.step("Edit", file_path=str(workflow), new_string="uses: actions/cache@v4")
    assert "full commit SHA" in later
    later += "".join(agent.step(command=each) for each in ("uv add x", "git push", "mypy src"))
    lines = [line for line in f"{agent.brief}\n{later}".splitlines() if line.startswith("- [")]
    assert count_tokens("\n".join(lines)) <= 300


def test_rules_and_notes_take_no_room_from_each_other(machine, main, many):
    machine.configure("budget = 90\nrule_budget = 120")
    machine.write("A huge stopGracePeriod overflows, so containerd kills at once")
    brief = main.spawn("Fix the kill on a huge stopGracePeriod.", "general-purpose").brief
    notes, _, rules = brief.partition("</covey-notes>")[0].partition("How work is done here:")
    assert "containerd" in notes
    assert 0 < count_tokens(rules) <= 120
    machine.configure("rule_budget = 0")
    assert "How work" not in main.spawn(FEATURE, "general-purpose").brief
    machine.configure(f"[agents.tiny]\nbudget = {count_tokens(frame([]))}")
    assert "How work" not in main.spawn(FEATURE, "tiny").brief


def test_a_rule_keeps_the_reach_of_its_file_in_briefs_and_packs(machine, main, project):
    commit(project, {"packages/api/a.py": "", "packages/web/cart.ts": ""})
    for name, tool in (("api", "pytest"), ("web", "vitest")):
        source = Source(type="instructions", uri=f"packages/{name}/AGENTS.md")
        text, reach = f"Write unit tests with {tool}", (f"/packages/{name}/",)
        drafts(machine, Draft(text=text, kind="rule", reach=reach, source=source))
    task = "Write unit tests for packages/web/src/cart.ts"
    agent = main.spawn(task, "general-purpose")
    by_file = machine.call("pack", query="Write unit tests", files=["packages/web/cart.ts"])
    for text in (agent.brief, by_file["text"], machine.call("pack", query=task)["text"]):
        assert "vitest" in text
        assert "pytest" not in text
    assert "pytest" in agent.step("Read", file_path=str(project / "packages/api/a.py"))
    nowhere = machine.call("pack", query="Write unit tests and/or fix them")["text"]
    assert "for /packages/api/" in nowhere


def test_the_user_is_shown_a_kept_rule_once_with_the_way_back(machine, main):
    main.shown.clear()
    main.stop(f"Noted.\nLearned:\n- rule: {MOCKS}\n  when: writing tests")
    [kept] = machine.memories()
    main.ask(FEATURE)
    [line] = main.shown
    assert MOCKS in line
    assert f"covey forget {kept['id']}" in line
    machine.configure("announce = false")
    main.stop("Learned:\n- rule: Sign every commit with gitsign")
    assert main.shown == [line]


def test_the_user_hears_once_that_conversations_are_kept(machine):
    def shown():
        main = machine.conversation()
        main.send("SessionStart", source="startup")
        main.ask(FEATURE)
        return main.shown

    machine.configure('episodes = "off"')
    assert shown() == []
    machine.configure("")
    [line] = shown()
    assert 'episodes = "off"' in line
    machine.restart()
    assert shown() == []


def test_a_command_or_an_edit_brings_the_note_that_quotes_it(machine, main, project):
    machine.write("Plain ruff check rewrites files, because the config sets fix = true")
    machine.write("`os.fork` deadlocks the worker pool")
    agent = main.spawn(FEATURE)
    assert agent.step(command="make build") == agent.step(command="grep -r 'ruff check' .") == ""
    assert "rewrites files" in agent.step(command="uv run ruff check src")
    edit = {"file_path": str(project / "a.py"), "old_string": "pid = os.fork()"}
    assert agent.step("Edit", **edit, new_string="pid = os.fork()\nprint(pid)") == ""
    edit["old_string"] = "pass"
    assert "deadlocks" in agent.step("Edit", **edit, new_string="child = os.fork()")


def test_each_brief_has_the_rules_as_they_now_stand(machine, main):
    def heard():
        return main.spawn(FEATURE, "general-purpose").brief

    first = rule(machine, MOCKS)
    assert MOCKS in heard()
    rule(machine, "Sign every commit with gitsign")
    assert MOCKS in (brief := heard())
    assert "gitsign" in brief
    machine.call("forget", id=first)
    assert MOCKS not in (brief := heard())
    assert "gitsign" in brief


def test_an_unlikely_line_of_an_instruction_file_is_not_pushed_as_a_users_rule_is(
    machine, main, many
):
    source = Source(type="instructions", uri="GEMINI.md")
    text = "Prefer small functions when you write code"
    drafts(machine, Draft(text=f"{text} in the shop", kind="convention", source=source))
    assert text not in main.spawn("Refactor it.", "general-purpose").brief
    rule(machine, text, when="writing code")
    assert text in main.spawn("Refactor it.", "general-purpose").brief
