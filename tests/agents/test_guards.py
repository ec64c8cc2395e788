from unittest import mock

import pytest

from covey.agents.brief.shell import changed_by
from covey.service import Context

NOTE = "Never hand-edit the generated client"
TASK = "Raise the version to 2."


@pytest.fixture
def guard(machine):
    note = machine.write(NOTE)
    machine.call("guard", id=note, files=["gen/**"], commands=["push --force"])
    return note


@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/1/2/ gen/api.py",
        "cd gen && sed -i.bak -e 's/a;b/c/' api.py",
        "echo x >gen/api.py",
        "cat <<EOF >> gen/api.py\nit's here\nEOF",
        "make 2>&1 | sudo tee -a gen/api.py",
        "LC_ALL=C perl -pi -e 's/1/2/' gen/api.py",
        "cp api.py gen/",
        "git checkout main -- gen/api.py",
        "bash -c 'rm -f gen/api.py'",
        "prettier --write gen/api.py",
        "uv run python - <<'EOF'\nopen('gen/api.py', 'w').write('')\nEOF",
    ],
)
def test_a_shell_edit_is_seen(command):
    assert "gen/api.py" in changed_by(command)


@pytest.mark.parametrize(
    "command",
    [
        "cat gen/api.py > /tmp/copy",
        "sed -n 1,5p gen/api.py",
        "grep -i version gen/api.py",
        "cp gen/api.py old.py",
        "wc -l < gen/api.py",
        "python -c \"print(open('gen/api.py').read())\"",
        "git commit -m 'rm gen/api.py'",
        "echo 'unclosed",
    ],
)
def test_a_look_is_no_edit(command):
    assert "gen/api.py" not in changed_by(command)


def test_a_guard_refuses_each_agent_once_with_its_note(machine, main, project, guard):
    edit = {"file_path": str(project / "gen/api.py"), "old_string": "1", "new_string": "2"}
    first, second = main.spawn(TASK), main.spawn(TASK)
    assert first.before("Edit", **edit | {"file_path": str(project / "src/api.py")}) == ""
    assert first.before(command="cat gen/api.py") == ""
    assert NOTE in first.before("Edit", **edit)
    machine.restart()
    assert first.before("Edit", **edit) == ""
    assert NOTE in second.before(command="git  push   --force origin")
    told = machine.call("receipts")["runs"][0]["agents"][1]["told"][-1]
    assert (told["trigger"], told["memories"][0]["id"]) == ("guard", guard)


def test_other_calls_of_the_same_turn_are_refused_until_the_agent_has_read_why(main, guard):
    agent = main.spawn(TASK)
    assert NOTE in agent.before(command="sed -i s/1/2/ gen/a.py")
    assert NOTE in agent.before(command="sed -i s/1/2/ gen/b.py")
    agent.step()
    assert agent.before(command="sed -i s/1/2/ gen/c.py") == ""


def test_a_guard_fails_open_and_ends_with_its_note(machine, main, guard):
    with mock.patch.object(Context, "select", side_effect=OSError):
        assert main.before(command="rm gen/api.py") == ""
    machine.configure("recall = false")
    assert main.before(command="rm gen/api.py") == ""
    machine.configure("")
    machine.call("forget", id=guard)
    assert main.before(command="rm gen/api.py") == ""
