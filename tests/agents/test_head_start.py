"""A task is matched from its launch on, and its brief is as of its start."""

import pytest

from covey.agents.brief.matches import Matches
from covey.agents.head_start import HeadStart
from covey.service import Context

TASK = "Find out why the nightly invoice export times out."
OLD = "The nightly invoice export times out above 500 rows"
NEW = "The nightly invoice export times out while the ledger backup holds its lock"


@pytest.fixture
def matched(machine, main):
    """Launches an agent, and waits until its task has been matched."""

    def launch():
        child = main.launch(TASK)
        [matching] = machine.service.singleton(HeadStart)._matching.values()
        assert isinstance(matching.result(30), Matches)
        main.confirm(child)
        return child

    return launch


def test_a_start_does_not_rank_again(machine, matched, monkeypatch):
    machine.write(OLD)
    child = matched()
    monkeypatch.delattr(Context, "rank")
    assert OLD in child.start()


def test_what_changes_between_a_launch_and_its_start_counts(machine, matched):
    old = machine.write(OLD)
    child = matched()
    machine.call("forget", id=old)
    machine.write(NEW)
    brief = child.start()
    assert NEW in brief
    assert OLD not in brief
