"""A throw-away user: home folder, environment, git repositories and the `covey` command."""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from covey.ipc.control import stop
from tests.support import forks

BIN = Path(sys.executable).parent
SHARED = Path(os.environ.get("COVEY_TEST_DATA", Path(__file__).parents[3] / "shared"))
MODEL_CACHE = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
_KEPT = ("PATH", "SYSTEMROOT", "TMPDIR", "PYTEST_", "SSL_CERT_", "HF_HUB_", "COVEY_TEST_")


def shared(relative):
    """A path in the outside data, or a skip where that is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"outside data {relative} is absent; set COVEY_TEST_DATA to its folder")
    return path


def git(folder, *arguments):
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder, files, message="Change files"):
    """Write `{path: text}` and commit it."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", message)


def make_repository(folder, files=None):
    folder.mkdir(parents=True)
    git(folder, "init", "-b", "main")
    commit(folder, files or {"README.md": f"# {folder.name}\n"}, f"Start {folder.name}")
    return folder


def run_covey(*arguments, cwd, stdin="", env=None):
    command = [BIN / "covey", *map(str, arguments)]
    return forks.run(command, cwd=cwd, input=stdin, env={**os.environ, **(env or {})})


@pytest.fixture(scope="session", autouse=True)
def _forking(tmp_path_factory):
    """Only on Linux: Windows cannot fork, and macOS's own libraries do not survive it."""
    nobody = str(tmp_path_factory.mktemp("nobody"))  # For a library that looks as it is imported.
    env = {"HOME": nobody, "HF_HOME": MODEL_CACHE, "OPENBLAS_NUM_THREADS": "1"}
    with closing(forks.ForkServer(env)) as server, pytest.MonkeyPatch.context() as patch:
        if sys.platform == "linux":
            patch.setattr(forks, "address", server.address)
            patch.setattr(subprocess, "Popen", forks.Popen)
        yield


@pytest.fixture
def cold_starts(monkeypatch):
    """Each command, daemon and server is a new Python, as a user's is, and no fork."""
    monkeypatch.setattr(forks, "address", None)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """COVEY_HOME, inside a temporary HOME. A daemon that the test started is stopped."""
    for name in list(os.environ):
        if not name.startswith(_KEPT):
            monkeypatch.delenv(name)
    user = tmp_path / "user"
    user.mkdir()
    folder = user / "covey"
    environment = {
        "HOME": user,
        "USERPROFILE": user,
        "USER": "ada",
        "COVEY_HOME": folder,
        "HF_HOME": MODEL_CACHE,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "Ada",
        "GIT_AUTHOR_EMAIL": "ada@example.com",
        "GIT_COMMITTER_NAME": "Ada",
        "GIT_COMMITTER_EMAIL": "ada@example.com",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    yield folder
    if (folder / "daemon.lock").exists():
        stop(str(folder))


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A git repository, which is also the working directory."""
    folder = make_repository(tmp_path / "shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def covey(project):
    """Run `covey … --json` in the project. Gives the parsed answer, or the error with `fails`."""

    def run(*arguments, cwd=project, fails=False, **options):
        done = run_covey(*arguments, "--json", cwd=cwd, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stdout + done.stderr
        return json.loads(done.stdout)

    return run
