import json
import shutil
from unittest import mock

import pytest

from covey.agents import sweep
from covey.learn import StoreWriter
from covey.model import CoveyError
from tests.support.sandbox import commit, git, shared

SPAN = "Webhook handlers are wrapped in withSpan"
TASK = "Study how webhook handlers are wrapped."
REPORT = (
    "## Retries\nFailed webhook deliveries are retried five times with exponential backoff, and"
    " then moved to the dead letter queue, where an operator replays them by hand."
)


def test_a_report_without_a_hand_off_is_found_again_from_its_task(machine, main):
    main.spawn("Find out how failed webhook deliveries are retried.").stop(REPORT)
    assert [memory["tier"] for memory in machine.memories()] == ["passage"]
    later = machine.conversation().spawn("Find out how failed webhook deliveries are retried.")
    assert "five times" in later.brief


def test_the_main_agents_hand_off_is_kept_but_not_its_chat(machine, main):
    main.ask("Run the tests again.")
    main.stop(REPORT)
    main.stop(f"Learned: {SPAN}")
    assert [(m["text"], m["agent"]) for m in machine.memories()] == [(SPAN, "main")]


def test_the_hosts_own_agents_are_ignored(machine, main):
    main.send("SubagentStop", agent_id="a1", agent_type="", last_assistant_message=REPORT)
    assert machine.memories() == []


def test_a_finding_met_by_every_route_is_stored_once(machine, main):
    agent, line = main.spawn(TASK), f"Learned: {SPAN}"
    agent.say(line)
    agent.record("assistant", line, final=True)
    agent.stop(line)
    machine.restart()
    agent.send("SubagentStop", late=True)
    main.send("SessionEnd")
    machine.close()
    (machine.home / "live.db").unlink()
    machine.service = type(machine.service)(machine.home)
    agent.send("SubagentStop", late=True)
    assert [(m["text"], m["seq"]) for m in machine.memories()] == [(SPAN, 1)]


@pytest.mark.parametrize("late", [False, True])
def test_a_report_handed_back_through_the_tool_is_kept_and_not_the_sign_off(machine, main, late):
    agent = main.spawn(TASK)
    sign_off = "The billing service keeps its own copy of the customer table, as my report says."
    arguments = {"message": REPORT}
    if late:
        agent.record("assistant", "", calls=[{"name": "SubagentHandback", "input": arguments}])
        agent.record("assistant", sign_off, final=True)
        agent.send("SubagentStop", late=True)
    else:
        agent.send("PostToolUse", tool_name="SubagentHandback", tool_input=arguments)
        agent.stop(sign_off)
    assert [memory["heading"] for memory in machine.memories()] == ["Retries"]


@pytest.mark.parametrize("ending", ["SessionEnd", "Stop", "StopFailure", "notice", "sweep"])
def test_an_agent_that_never_says_it_stopped_is_captured(machine, main, monkeypatch, ending):
    agent = main.spawn(TASK)
    agent.record("assistant", REPORT, final=ending in ("Stop", "sweep"))
    if ending == "sweep":
        monkeypatch.setattr(sweep, "_QUIET_SECONDS", -1)
        sweep.sweep(machine.service)
    elif ending == "notice":
        main.ask(f"<task-notification>\n<task-id>{agent.id}</task-id>\n</task-notification>")
    else:
        (agent if ending == "StopFailure" else main).send(ending)
    [memory] = machine.memories()
    assert (memory["heading"], memory["agent_id"], memory["task"]) == ("Retries", agent.id, TASK)


def test_a_report_written_after_the_stop_event_is_swept_up(machine, main):
    agent = main.spawn(TASK)
    agent.stop("")
    agent.record("assistant", REPORT, final=True)
    sweep.sweep(machine.service)
    assert len(machine.memories()) == 1


def test_a_half_written_line_is_read_once_it_is_whole(machine, main):
    agent = main.spawn(TASK)
    row = json.dumps({"type": "assistant", "message": {"content": f"Learned: {SPAN}"}})
    agent.append(row[:-20])
    agent.step(recorded=False)
    assert machine.texts() == []
    agent.append(row[-20:] + "\n")
    agent.step(recorded=False)
    assert machine.texts() == [SPAN]


def test_a_late_report_from_a_deleted_worktree_goes_to_its_project(
    machine, main, project, tmp_path
):
    git(project, "worktree", "add", str(tmp_path / "tree"))
    agent = main.launch(TASK)
    agent.folder = tmp_path / "tree"
    agent.start()
    agent.record("assistant", f"Learned: {SPAN}", final=True)
    shutil.rmtree(agent.folder)
    machine.restart()
    agent.send("SubagentStop", late=True)
    assert machine.texts() == [SPAN]


def test_a_capture_waits_out_a_broken_store_and_a_restart(machine, main, monkeypatch):
    secret = "ghp_" + "a1B2c3D4" * 4 + "e5F6"
    agent = main.spawn(f"{TASK} Use {secret}.")
    with mock.patch.object(
        StoreWriter, "admit", side_effect=CoveyError("store_busy", "It is locked.")
    ):
        agent.stop(f"Learned: {SPAN} and signed with {secret}")
        machine.restart()
    status = machine.call("status")
    assert (status["backlog"], status["capture"]["last_error"]["message"]) == (1, "It is locked.")
    assert machine.on_disk("withSpan")
    assert not machine.on_disk(secret)

    monkeypatch.setattr(sweep, "_RETRY_SECONDS", 0)
    assert len(machine.memories()) == 1
    status = machine.call("status")
    assert status["backlog"] == 0
    assert status["capture"]["last_success"]


def test_a_private_key_longer_than_a_passage_is_redacted_whole(machine, main):
    body = "\n".join(f"Qm9keU9mS2V5{number:02}" * 4 for number in range(40))
    begin, end = (f"-----{word} RSA PRIVATE " + "KEY-----" for word in ("BEGIN", "END"))
    main.spawn(TASK).stop(f"{REPORT} They are signed with this key:\n{begin}\n{body}\n{end}")
    assert machine.on_disk("dead letter queue")
    assert not machine.on_disk("Qm9keU9mS2V5")


def test_a_servers_key_is_never_saved(machine, main):
    main.send("UserPromptSubmit", prompt="Hello", env={"COVEY_API_KEY": "made-up-key"})
    assert not machine.on_disk("made-up-key")


@pytest.mark.parametrize(
    "echo",
    [
        f"Learned:\n- convention: {SPAN}, because traces break",
        "Learned: webhook handlers are always wrapped in `withSpan`.",
        "Learned: Per the covey note, webhook handlers are wrapped in withSpan",
        f"## Handlers\n{SPAN}, because traces break without it.",
        None,
    ],
)
def test_repeating_a_brief_neither_stores_nor_confirms(machine, main, echo):
    machine.write(SPAN, why="traces break without it")
    agent = main.spawn(TASK)
    assert SPAN in agent.brief
    agent.stop(echo or agent.brief)
    assert [(m["text"], m["seq"]) for m in machine.memories()] == [(SPAN, 1)]


@pytest.mark.parametrize(
    "finding",
    [
        "Webhook handlers are not wrapped in withSpan",
        "Webhook handlers are wrapped in withTrace",
        "Webhook handlers are wrapped in withSpan except for the health check and legacy routes",
    ],
)
def test_what_differs_from_a_brief_is_no_echo(machine, main, finding):
    machine.write(SPAN)
    main.spawn(TASK).stop(f"Learned: {finding}")
    assert finding in machine.texts()


def test_a_user_who_repeats_a_correction_confirms_it(machine, main):
    main.ask("No, we always use pnpm here.")
    assert "pnpm" in machine.conversation().ask("No, we always use pnpm here.")
    assert [memory["confirmations"] for memory in machine.memories()] == [1]


def test_an_agent_that_was_not_told_confirms(machine, main):
    machine.write(SPAN)
    main.spawn("Restyle the checkout button.").stop(f"Learned: {SPAN}")
    assert [memory["confirmations"] for memory in machine.memories()] == [1]


@pytest.mark.parametrize("how", ["read", "shell", "search", "transcript"])
def test_nothing_from_an_excluded_file_reaches_the_disk(machine, main, project, how):
    commit(project, {"customers/acme.md": "Zanzibar\n", "hooks.ts": "withSpan\n"})
    machine.configure('exclude = ["customers/**"]')
    path = str(project / "customers" / "acme.md")
    agent = main.spawn(TASK)
    if how == "read":
        agent.step("Read", file_path=path)
    elif how == "shell":
        agent.step(command="grep -r Zanzibar customers")
    elif how == "search":
        agent.step(command="grep -r Z .", result="./customers/acme.md:Zanzibar")
    else:
        agent.record("assistant", "", calls=[{"name": "Read", "input": {"file_path": path}}])
    agent.say(
        "Learned:\n- The contract is signed in Zanzibar\n- Zanzibar pays late (customers/acme.md)\n"
        f"- {SPAN} (hooks.ts)"
    )
    agent.stop(f"{REPORT} This is so for Zanzibar.")
    assert machine.texts() == [SPAN]
    assert not machine.on_disk("Zanzibar")


@pytest.mark.parametrize("settings", ["capture = false", '[agents.Explore]\nwrite = "deny"'])
def test_nothing_is_kept_from_an_agent_that_may_not_write(machine, main, settings):
    machine.configure(settings)
    main.spawn(TASK).stop(f"Learned: {SPAN}")
    assert not machine.on_disk("withSpan")


def test_a_quarantined_agents_finding_reaches_nobody(machine, main):
    machine.configure('[agents.Explore]\nwrite = "quarantine"')
    sibling = main.spawn(TASK, "Plan")
    main.spawn(TASK).stop(f"Learned: {SPAN}")
    assert sibling.step() == ""
    assert machine.call("status")["to_review"] == 1


def test_a_forked_conversation_does_not_say_its_history_again(machine):
    fork = machine.conversation()
    fork.record("assistant", f"Learned: {SPAN}", final=True)
    fork.send("SessionStart", source="resume")
    fork.stop("Hello.")
    assert machine.texts() == []


def test_a_purge_leaves_no_trace_and_is_still_chased(machine, main):
    main.ask("No, we always use the Zanzibar registry here.")
    [found] = machine.memories()
    told = main.spawn(f"Check this rule: {found['text']}")
    machine.call("forget", id=found["id"], purge=True)
    assert not machine.on_disk("Zanzibar")
    assert f"{found['id']} was withdrawn" in told.step()


def test_a_real_report_gives_its_notes(machine, main):
    main.spawn(TASK).stop(shared("real-files/reports/explore.md").read_text(encoding="utf-8"))
    assert [memory["tier"] for memory in machine.memories()] == ["note"] * 3
