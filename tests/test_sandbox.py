"""The other tests trust that a forked command is as good as a new one, and as well fenced in."""

import shutil
from pathlib import Path

import pytest

from tests.support import forks
from tests.support.hosts import programs  # noqa: F401


@pytest.mark.usefixtures("programs", "no_model")
def test_a_fork_has_the_environment_of_a_new_process(covey, home, tmp_path, monkeypatch):
    seen, git = tmp_path / "seen", Path(shutil.which("git"))
    real = git.resolve()
    git.unlink()
    git.write_text(f'#!/bin/sh\nexport -p >>"{seen}"\nexec "{real}" "$@"\n', encoding="utf-8")
    git.chmod(0o755)

    def variables(**env):
        seen.write_bytes(b"")
        covey("status", env=env)
        covey("stop")
        shutil.rmtree(home)  # Or it would know the project without asking git.
        return set(seen.read_text(encoding="utf-8").splitlines())

    monkeypatch.setenv("LC_ALL", "C.UTF-8")  # Without a locale, a new Python sets one.
    assert any("EARLIER" in line for line in variables(LC_EARLIER="1"))
    forked = variables()
    monkeypatch.setattr(forks, "address", None)
    assert forked == variables()
    assert any("HOME=" in line and str(Path.home()) in line for line in forked)
