"""Leads, rewordings, errors, long prompts, what use teaches, and what a preview explains."""

import pytest

from covey.agents import Host, Task, pins_left_out, preview
from covey.agents.brief import use
from covey.agents.state.store import AgentStore
from covey.model import Caller
from covey.recall import Candidate

INVOICE = "Invoice totals are rounded half-even in cents"
TASK = "Explain how invoice totals are rounded."
MIGRATIONS = [
    "Always run the database migrations before the integration tests",
    "Database migrations must be run before integration tests",
    "Run DB migrations first, then the integration tests",
    "Before integration tests, apply the database migrations",
    "Integration tests need the migrations to be applied first",
    "The integration tests require that migrations have been run",
]


@pytest.fixture
def ctx(machine, project):
    return lambda **caller: machine.service.context(Caller(folder=str(project), **caller))


def stored(machine, note):
    machine.service.singleton(AgentStore).writer.submit(int).result()
    return machine.call("show", id=note)


def test_one_fact_in_six_wordings_takes_one_line(machine):
    for text in MIGRATIONS:
        machine.write(text)
    pack = machine.call("pack", query="Run the integration tests against the database")
    assert (len(pack["memories"]), pack["leads"]) == (1, [])


def test_what_does_not_fit_is_named_as_a_lead_once_and_can_be_opened(machine, main, ctx):
    machine.configure("budget = 130")
    more = "so that the sum of the lines never differs from the total that the bank is asked for"
    notes = [machine.write(f"{INVOICE} for {way}, {more}") for way in ("cards", "transfers")]
    agent = main.spawn(TASK)
    [lead] = (note for note in notes if f"* [{note}]" in agent.brief)
    assert agent.brief.count("the bank") == 1
    told = machine.call("receipts")["runs"][0]["agents"][1]["told"][0]["memories"]
    assert [each["lead"] for each in told] == [False, True]

    use.note_opened(ctx(session=main.session), ctx().get(lead))
    assert stored(machine, lead)["cues"] == [TASK]
    machine.call("forget", id=lead)
    assert f"{lead} was withdrawn" in agent.step()

    machine.write(f"{INVOICE} for cheques, {more}")
    machine.configure("budget = 130\nleads = false")
    plain = main.spawn(TASK).brief
    assert "* [" not in plain
    assert "1 more held back" in plain


def test_pinned_notes_that_do_not_fit_are_reported(machine, main, ctx):
    machine.configure("budget = 100")
    pins = [machine.write(" ".join(f"w{n}x{i}" for i in range(9)), pinned=True) for n in (1, 2)]
    assert f"1 of them pinned: {pins[1]}" in main.spawn("Do anything.").brief
    assert [memory.id for memory in pins_left_out(ctx())] == pins[1:]
    assert machine.call("pins")["fitting"] == pins[:1]


def test_citing_a_note_makes_the_task_its_cue_and_disputing_it_does_not(machine, main):
    note = machine.write(INVOICE)
    main.spawn(f"{TASK} Be quick.").stop(f"Note {note} is wrong.")
    assert stored(machine, note)["cues"] == []
    main.spawn(TASK).stop(f"They are rounded half-even, as {note} says.")
    assert stored(machine, note)["cues"] == [TASK]


def test_a_note_that_is_never_used_fades_unless_it_is_pinned(machine, ctx, monkeypatch):
    monkeypatch.setattr(use, "_GRACE", 1)
    monkeypatch.setattr(use, "_RISE", 0.2)
    notes = [machine.write(INVOICE), machine.write("Staging is read-only", pinned=True)]

    def passing():
        found = ctx().get_many(notes).values()
        weak = [Candidate(memory=each, score=0.6, relevant=True, reason="") for each in found]
        return [each.relevant for each in use.faded(ctx(), weak)]

    first = machine.conversation()
    for _ in range(3):
        first.spawn(TASK)
    assert passing() == [True, True]
    last = machine.conversation().spawn(TASK)
    assert passing() == [False, True]
    last.stop(f"Half-even, by {notes[0]}.")
    assert passing() == [True, True]


def test_an_error_brings_no_note_that_is_only_on_the_file_in_hand(machine, main, project):
    machine.configure("budget = 70")  # One note fits, so the file leaves the other untold.
    for text in ("Garbage collection closes the pager early", "Prompts list each choice once"):
        machine.write(text, files=["README.md"])
    agent = main.spawn("Look around.")
    assert agent.step("Read", file_path=str(project / "README.md")).count("- [") == 1
    assert agent.step(command="pytest", result="ModuleNotFoundError: No module named 'yaml'") == ""


@pytest.mark.parametrize("form", ["{log}\n\n{question}", "{question}\n\n{log}"])
def test_a_question_beside_a_long_log_is_found(machine, main, form):
    machine.write("Refund emails are sent after the nightly settlement")
    log = "\n".join(f"2026-03-01 10:{n % 60:02} INFO worker {n} heartbeat ok" for n in range(600))
    prompt = form.format(log=log, question="When are refund emails sent?")
    assert "nightly settlement" in main.ask(prompt)


@pytest.mark.parametrize("settings", ["capture = false", "capture = false\nrecall = false"])
def test_no_task_is_written_down_where_capture_is_off(machine, project, settings):
    (project / ".covey.toml").write_text(settings, encoding="utf-8")
    main = machine.conversation()
    main.ask("Draft the merger letter for Quillfeather Ltd")
    agent = main.spawn("Check the Marrowgate invoice totals and how they are rounded.")
    agent.step("Edit", file_path=str(project / "Marrowgate.md"))
    machine.write(INVOICE)
    assert (INVOICE in agent.step()) == ("recall" not in settings)
    for name in ("Quillfeather", "Marrowgate"):
        assert not machine.on_disk(name)
        assert name not in str(machine.call("receipts"))


def test_the_private_part_of_a_task_is_kept_nowhere(machine, main):
    main.spawn(f"Read the contract <private>{'x ' * 60_000}of Marrowgate</private> again.")
    assert not machine.on_disk("Marrowgate")
    assert machine.on_disk("Read the contract")


def test_a_damaged_row_costs_only_itself(machine, main):
    machine.write(INVOICE)
    database = machine.service.singleton(AgentStore).database
    for table in ("agents", "deliveries"):
        database.run(f"UPDATE {table} SET body = x'00' || substr(body, 2)")
    assert INVOICE in main.ask(TASK)
    assert len(machine.call("receipts")["runs"][0]["agents"][0]["told"]) == 1


def test_each_correction_reaches_the_running_author_of_the_wrong_note(machine, main):
    author = main.spawn(TASK)
    author.say(f"Learned: {INVOICE}")
    [note] = machine.memories()
    second = machine.write("Totals are rounded down", supersedes=note["id"])
    assert "rounded down" in author.step()
    machine.write("Totals are rounded up", supersedes=second)
    assert "rounded up" in author.step()


def test_a_preview_gives_the_true_reason_for_any_note(machine, ctx):
    notes = {
        "matches the task": machine.write(INVOICE),
        "too weak a match": machine.write("Avatars are resized by Sharp"),
        "it is superseded": (old := machine.write("The port is 80")),
        "does not read team:ops": machine.write("Pagers rotate weekly", scope="team:ops"),
    }
    machine.write("The port is 81", supersedes=old)

    def reasons():
        pack = preview(ctx(), Host(), "Explore", Task(TASK), about=notes.values())
        found = {verdict.id: verdict.reason for verdict in pack.explain}
        return [found[note] for note in notes.values()]

    assert all(part in reason for part, reason in zip(notes, reasons(), strict=True))
    for setting, part in (("recall = false", "recall"), ("[agents.Explore]\nread = []", "`read`")):
        machine.configure(setting)
        assert all(part in reason for reason in reasons())


def test_an_error_code_brings_the_note_that_names_it(machine, main):
    machine.write("EADDRINUSE on port 5432 goes away once the old container is stopped")
    error = "Error: listen EADDRINUSE: address already in use"
    assert "old container" in main.spawn("Look around.").step(command="npm start", result=error)


def test_a_task_that_names_an_excluded_path_is_not_written_down(machine, main):
    machine.configure('exclude = ["customers/**"]')
    main.ask("Summarise customers/a.csv for Quillfeather")
    main.spawn("Compare customers/b.csv with Marrowgate's order.").step()
    assert not (machine.on_disk("Quillfeather") or machine.on_disk("Marrowgate"))
