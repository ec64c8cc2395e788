import threading
from functools import partial
from unittest import mock

import pytest

from covey.agents import caller_of, note_told
from covey.agents.capture.transcript_lag import TranscriptLag
from covey.agents.state.store import AgentStore
from covey.model import Caller
from covey.recall import Index
from covey.text import count_tokens
from tests.support.claude import until
from tests.support.sandbox import commit, git

FLAG = "The integration tests need the flag --no-sandbox"
TESTING = "Run the integration tests and report what fails."
STYLING = "Restyle the checkout button with rounded corners."


def test_a_finding_crosses_to_another_conversation_once(machine, main):
    tester, stylist = (machine.conversation().spawn(task) for task in (TESTING, STYLING))
    assert main.spawn(TESTING).say(f"Learned: {FLAG}") == ""
    assert FLAG in tester.step()
    assert tester.step() == stylist.step() == ""


def test_a_finding_that_the_host_writes_after_the_hook_is_heard_at_the_next_step(main):
    finder, tester = main.spawn(TESTING), main.spawn(TESTING)
    finder.step(recorded=False)
    late = partial(finder.record, "assistant", f"Learned: {FLAG}", calls=[finder.last_call])
    threading.Timer(0.05, late).start()
    assert FLAG in tester.step()


def test_an_agent_whose_calls_are_never_recorded_is_waited_for_once(main):
    finder, tester = main.spawn(TESTING), main.spawn(TESTING)
    finder.step(recorded=False)
    until(
        lambda: (
            tester.step()
            or main.machine.service.singleton(AgentStore).roster.get(finder.key).unrecorded
        )
    )
    with mock.patch.object(TranscriptLag, "_read") as read:
        finder.step(recorded=False)
        tester.step()
    read.assert_not_called()


def test_a_finding_that_misses_the_task_is_heard_when_the_agent_turns_to_it(machine, main):
    stylist = main.spawn(STYLING)
    machine.write(FLAG)
    assert stylist.step(command="ls") == ""
    stylist.record("assistant", "Now I will run the integration tests.")
    assert FLAG in stylist.step(command="npm run build")


def test_a_routine_command_says_nothing_about_what_an_agent_is_doing(machine, main):
    stylist = main.spawn(STYLING)
    machine.write("The order status is cached for a minute")
    assert stylist.step(command="git status --short") == ""


def test_a_hook_with_nothing_to_say_does_not_rank(machine, main):
    stylist = main.spawn(STYLING)
    machine.write(FLAG)
    stylist.step()
    with mock.patch.object(Index, "rank", side_effect=AssertionError):
        assert stylist.step(command="cat README.md") == ""


def test_a_parent_is_not_told_what_it_has_just_read_in_a_report(main):
    main.ask(TESTING)
    report = f"Learned:\n- finding: {FLAG}"
    main.spawn(TESTING).stop(report)
    assert main.step("Agent", result=report, prompt=TESTING) == ""


def test_a_correction_follows_the_chain_and_reaches_only_those_who_were_told(machine, main):
    first = machine.write(FLAG)
    tester, stylist = main.spawn(TESTING), main.spawn(STYLING)
    second = machine.write("Set SANDBOX=maybe first", supersedes=first)
    third = machine.write("Set SANDBOX=off first", supersedes=second)
    machine.restart()
    heard = tester.step()
    assert f"{first} is superseded by {third}" in heard
    assert "SANDBOX=off" in heard
    assert "maybe" not in heard
    assert tester.step() == stylist.step() == ""


def test_an_agent_is_not_told_its_own_correction(machine, main):
    old = machine.write(FLAG)
    tester = main.spawn(TESTING)
    assert tester.say(f"Learned:\n- replaces {old}: The tests need SANDBOX=off") == ""
    assert machine.texts() == ["The tests need SANDBOX=off"]
    assert tester.step() == ""


def test_a_correction_is_not_lost_behind_a_flood_of_changes(machine, main, monkeypatch):
    monkeypatch.setattr("covey.agents.brief.updates._MOST_EVENTS", 3)
    old = machine.write(FLAG)
    tester = main.spawn(TESTING)
    machine.call("forget", id=old)
    for animal in ("otters", "llamas", "geese", "voles"):
        machine.write(f"The zoo feeds {animal}", key=animal)
    assert f"{old} was withdrawn" in tester.step()


def test_the_cap_stops_news_but_not_corrections(machine, main):
    machine.configure("budget = 150")
    old = machine.write(FLAG)
    tester = main.spawn(TESTING)
    heard = []
    for number in range(15):
        machine.write(" ".join(f"w{number}x{each}" for each in range(6)), pinned=True)
        heard.append(tester.step())
    assert heard[0]
    assert not heard[-1]
    assert sum(map(count_tokens, heard)) <= 3 * 150
    machine.write("Set SANDBOX=off first", supersedes=old)
    assert "SANDBOX=off" in tester.step()


def test_news_that_does_not_fit_one_delivery_comes_with_the_next(machine, main):
    machine.configure("budget = 150")
    tester = main.spawn(TESTING)
    notes = [" ".join(f"w{number}x{each}" for each in range(14)) for number in range(2)]
    for note in notes:
        machine.write(note, pinned=True)
    steps = [tester.step() for _ in range(3)]
    assert [[note for note in notes if note in step] for step in steps] == [
        notes[:1],
        notes[1:],
        [],
    ]


def test_a_conflict_is_put_to_the_main_agent_once(machine, main):
    main.ask(STYLING)
    old = machine.write("The request timeout is 30 seconds")
    told = main.spawn("Check the request timeout.")
    main.spawn("Look around.").stop("Learned: The request timeout is 60 seconds")
    assert all(memory["conflicts"] for memory in machine.memories())
    question = main.step()
    assert all(part in question for part in (old, "30 seconds", "60 seconds", "covey review"))
    other_side = told.step()
    assert "60 seconds" in other_side
    assert "covey review" not in other_side
    assert main.step() == told.step() == ""


def test_prose_that_calls_a_note_wrong_disputes_it_and_warns_the_others(machine, main):
    note = machine.write(FLAG)
    doubter, believer = main.spawn(TESTING), main.spawn(TESTING)
    doubter.stop(f"Note {note} is wrong.")
    assert machine.call("show", id=note)["disputed"]
    assert f"called {note} wrong" in believer.step()


def test_corrections_chase_what_an_agent_asked_for_through_mcp(machine, main):
    note = machine.write(FLAG)
    stylist = main.spawn(STYLING)
    stylist.send("PreToolUse", tool_name="mcp__covey__pack", tool_use_id="toolu_x")
    machine.restart()
    caller = caller_of(machine.service, Caller(agent="claimed"), "toolu_x")
    assert (caller.agent, caller.agent_id) == ("Explore", stylist.id)
    ctx = machine.service.context(caller)
    note_told(ctx, ctx.call("pack", {"query": TESTING}))
    machine.call("forget", id=note)
    assert f"{note} was withdrawn" in stylist.step()


@pytest.mark.parametrize("tool", ["Read", "Edit"])
def test_a_renamed_file_brings_the_notes_that_cite_its_old_name(machine, main, project, tool):
    commit(project, {"old.py": "RATE = 1\n" * 5})
    machine.write("RATE is in basis points", files=["old.py"])
    git(project, "mv", "old.py", "new.py")
    git(project, "commit", "-m", "Rename")
    stylist = main.spawn(STYLING)
    assert "basis points" in stylist.step(tool, file_path=str(project / "new.py"))
    assert stylist.step(tool, file_path=str(project / "new.py")) == ""


def test_an_error_brings_the_fix_and_the_dead_end_but_reading_about_it_does_not(machine, main):
    machine.write("ModuleNotFoundError for psycopg is fixed by installing the postgres extra")
    machine.write("Reinstalling psycopg does not cure the ModuleNotFoundError", kind="dead end")
    stylist = main.spawn(STYLING)
    error = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'psycopg'"
    assert stylist.step(command="cat old.log", result=error) == ""
    heard = stylist.step(command="make test 2>&1 | tail", result=error)
    assert "postgres extra" in heard
    assert "Reinstalling psycopg" in heard


def test_only_a_running_siblings_successful_edit_is_a_collision(main, project):
    def edit(agent, name, result="ok"):
        return agent.step("Edit", result=result, file_path=str(project / name))

    edit(main, "parent.py")
    first, second, gone = (main.spawn(STYLING, "general-purpose") for _ in range(3))
    edit(gone, "gone.py")
    gone.stop("Done.")
    edit(first, "failed.py", "<tool_use_error>No such string</tool_use_error>")
    edit(first, "shared.py")
    for name in ("parent.py", "gone.py", "failed.py"):
        assert "has also edited" not in edit(second, name)
    assert "has also edited shared.py" in edit(second, "shared.py")
    assert edit(second, "shared.py") == ""


def test_a_new_note_on_a_file_reaches_whoever_has_it_open(machine, main, project):
    reader, other = main.spawn(STYLING), main.spawn(STYLING)
    reader.step(command="cat README.md")
    machine.write("The title is generated", files=["README.md"])
    assert "The title is generated" in reader.step()
    assert other.step() == ""


def test_a_long_file_brings_the_notes_on_the_part_in_sight(machine, main, project):
    body = "    pass\n" * 200
    commit(project, {"ui.py": f"def draw_bar():\n{body}def open_pager():\n{body}"})
    machine.write("draw_bar buffers its steps", files=["ui.py"])
    machine.write("open_pager leaks a handle", files=["ui.py"])
    reader, path = main.spawn(STYLING), str(project / "ui.py")
    first, second = (reader.step("Read", file_path=path, offset=at, limit=20) for at in (50, 250))
    assert ("draw_bar" in first, "open_pager" in first) == (True, False)
    assert "open_pager" in second


def test_a_file_that_many_notes_cite_brings_only_the_nearest(machine, main, project):
    for subject in ("Badges come from shields", "Licences are listed last", "Logos are vector art"):
        machine.write(subject, files=["README.md"])
    heard = main.spawn(TESTING).step("Read", file_path=str(project / "README.md"))
    assert heard.count("- [") == 1
