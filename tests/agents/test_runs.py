import pytest

from covey.agents import hook_times, sweep
from covey.agents.state import roster
from covey.agents.state.store import AgentStore
from covey.model import CoveyError
from covey.text import count_tokens
from tests.support.conversation import Machine
from tests.support.sandbox import make_repository, run_covey

NOTE = "Invoice totals are rounded half-even in cents"
TASK = "Explain how invoice totals are rounded."


def test_a_receipt_says_what_was_told_why_at_what_cost_and_what_was_added(machine, main, project):
    note = machine.write(NOTE)
    agent = main.spawn(TASK)
    agent.stop("Learned: Refunds go through the \x1b[31mledger service")

    [run] = machine.call("receipts")["runs"]
    _, receipt = run["agents"]
    [brief] = receipt["told"]
    [told] = brief["memories"]
    assert (receipt["agent"], receipt["task"], brief["trigger"]) == ("Explore", TASK, "start")
    assert (told["id"], told["text"], bool(told["reason"])) == (note, NOTE, True)
    assert receipt["tokens"] == count_tokens(agent.brief)
    assert [added["text"] for added in receipt["added"]] == [
        "Refunds go through the ledger service"
    ]
    assert [(each.event, each.spoke) for each in hook_times(machine.service)] == [
        ("open", True),
        ("start", True),
        ("stop", False),
    ]
    shown = run_covey("receipts", cwd=project).stdout
    assert f"told {note}" in shown
    assert "Refunds go through" in shown


def test_receipts_stay_within_their_project(machine, main, tmp_path):
    other = Machine(machine.home, make_repository(tmp_path / "other"))
    other.service = machine.service
    assert other.call("receipts") == {"runs": []}
    with pytest.raises(CoveyError, match="No conversation"):
        other.call("receipts", session=main.session)


def test_old_runs_are_pruned(machine, main, monkeypatch):
    monkeypatch.setattr(roster, "_KEPT_AGENTS", 1)
    latest = machine.conversation()
    latest.ask(TASK)
    sweep.prune(machine.service)
    assert [run["session"] for run in machine.call("receipts")["runs"]] == [latest.session]


def test_deliveries_are_found_by_memory_and_counted_by_day(machine, main):
    note = machine.write(NOTE)
    told, _ = main.spawn(TASK), main.spawn("Restyle the button.")
    live = machine.service.singleton(AgentStore)
    [(key, delivery)] = live.receipts.carrying(note, 10)
    assert key.id == told.id
    [run] = machine.call("receipts")["runs"]
    project = live.roster.get(key).project
    assert live.receipts.daily(project, "") == {delivery.at[:10]: (3, run["tokens"])}
