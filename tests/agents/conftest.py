from contextlib import closing

import pytest

from tests.support.conversation import Machine


@pytest.fixture
def machine(home, project):
    with closing(Machine(home, project)) as machine:
        yield machine


@pytest.fixture
def main(machine):
    """The main agent of a conversation that has begun."""
    main = machine.conversation()
    main.send("SessionStart", source="startup")
    return main
