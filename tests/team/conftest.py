import itertools
from contextlib import ExitStack, closing

import pytest

from tests.support.conversation import Machine
from tests.support.sandbox import git
from tests.support.team import TeamServer

_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def running_server(tmp_path_factory):
    with TeamServer(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def server(running_server, project):
    """Tests share it, each with a project of its own, and may kill it."""
    git(project, "remote", "add", "origin", f"https://git.example/shop-{next(_numbers)}")
    yield running_server
    (running_server.home / "config.toml").unlink(missing_ok=True)
    if running_server.process.poll() is not None:
        running_server.start()


@pytest.fixture
def laptop(server, project, tmp_path, no_model):
    """Makes a colleague's service, with their own home and clone, and connects it."""
    with ExitStack() as stack:

        def make(name, *, connect=True, **grants):
            git(tmp_path, "clone", project, clone := tmp_path / f"{name}-shop")
            git(clone, "remote", "set-url", "origin", git(project, "remote", "get-url", "origin"))
            machine = stack.enter_context(closing(Machine(tmp_path / name, clone)))
            [machine.scope] = machine.call("status")["scopes"]
            machine.name = f"{name}-{next(_numbers)}"
            machine.key = server.key(machine.name, machine.scope, **grants)
            if connect:
                machine.call("connect", url=server.url, key=machine.key)
            return machine

        yield make
