import json
import os
import shutil
import signal
import stat
import subprocess
import sys

import psutil
import pytest

from benchmarks.crashes import survive
from covey.ipc.control import running
from covey.ipc.link import Address, Link
from tests.support.claude import until
from tests.support.hosts import needs_signals
from tests.support.sandbox import BIN

REPORT = "Learned:\n- convention: Webhook handlers are wrapped in withSpan, because traces break"
OTHER_VERSION = """
import sys, covey
covey.__version__ = sys.argv[2]
from covey.daemon.process import run
run(sys.argv[1])
"""


def start_hook(payload, *arguments):
    hook = subprocess.Popen(
        [BIN / "covey-hook", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    hook.stdin.write(payload if isinstance(payload, bytes) else json.dumps(payload).encode())
    hook.stdin.close()
    return hook


def ends_quietly(hook):
    with hook:
        return (hook.stdout.read(), hook.wait()) == (b"", 0)


def daemons_of(home):
    wanted = ["covey.daemon", str(home)]
    processes = psutil.process_iter(["cmdline"])
    return [process for process in processes if (process.info["cmdline"] or [])[-2:] == wanted]


@pytest.fixture
def report(project, tmp_path):
    """The payload of a subagent that has ended with a finding."""
    transcript = tmp_path / "session" / "subagents" / "agent-a1.jsonl"
    transcript.parent.mkdir(parents=True)
    rows = [
        {"type": role, "isSidechain": True, "message": {"role": role, "content": content}}
        for role, content in [
            ("user", "Study it"),
            ("assistant", [{"type": "text", "text": REPORT}]),
        ]
    ]
    transcript.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return {
        "hook_event_name": "SubagentStop",
        "session_id": "session",
        "cwd": str(project),
        "transcript_path": str(tmp_path / "session.jsonl"),
        "agent_id": "a1",
        "agent_type": "Explore",
        "agent_transcript_path": str(transcript),
        "last_assistant_message": REPORT,
    }


@pytest.mark.usefixtures("cold_starts")
def test_thirty_hooks_on_a_cold_machine_leave_one_daemon(home, project, covey):
    payload = {"hook_event_name": "SessionEnd", "session_id": "s", "cwd": str(project)}
    hooks = [start_hook(payload, "claude-code") for _ in range(30)]
    assert all(map(ends_quietly, hooks))
    covey("list")
    until(lambda: len(daemons_of(home)) == 1, "the spare daemons to leave")
    assert daemons_of(home)[0].pid == covey("status")["daemon"]["pid"]


def test_a_hook_is_quiet_whatever_it_is_given(covey):
    covey("list")
    payloads = [b"", b"{", b"[]", b"\xff\xfe", b"[" * 50_000, {"hook_event_name": 7, "cwd": []}]
    for payload in payloads:
        assert ends_quietly(start_hook(payload, "claude-code"))
    for arguments in ([], ["--help"], ["no-such-host"], ["../claude-code"]):
        assert ends_quietly(start_hook({}, *arguments))


def test_a_hook_is_quiet_when_its_input_never_ends_or_its_home_cannot_be_made(report, monkeypatch):
    with subprocess.Popen([BIN / "covey-hook", "claude-code"], stdin=subprocess.PIPE) as hook:
        assert hook.wait() == 0
    monkeypatch.setenv("COVEY_HOME", "/dev/null/covey")
    assert ends_quietly(start_hook(report, "claude-code"))


@needs_signals
def test_a_report_that_ends_while_the_daemon_hangs_is_captured_afterwards(covey, home, report):
    covey("list")
    os.kill(covey("status")["daemon"]["pid"], signal.SIGSTOP)
    assert ends_quietly(start_hook(report, "claude-code"))
    (pointer,) = (home / "spool").iterdir()
    assert b"withSpan" not in pointer.read_bytes()

    assert covey("stop")["stopped"]
    until(lambda: covey("status")["backlog"] == 0, "the backlog to empty")
    (memory,) = covey("list")["memories"]
    assert (memory["agent"], memory["why"]) == ("Explore", "traces break")


@pytest.mark.parametrize("broken", ["config.toml", "memory.db"])
def test_a_report_that_meets_a_broken_file_is_captured_once_that_is_mended(
    covey, home, report, broken
):
    home.mkdir()
    (home / broken).write_bytes(b"not what it should be " * 100)
    assert broken in covey("list", fails=True)["message"]
    assert ends_quietly(start_hook(report, "claude-code"))
    (home / broken).unlink()
    until(lambda: covey("list")["memories"], "the capture")


@pytest.mark.parametrize(("version", "replaced"), [("0.0.1", True), ("999.0.0", False)])
def test_only_a_newer_version_takes_over(covey, home, version, replaced):
    home.mkdir()
    with subprocess.Popen([sys.executable, "-c", OTHER_VERSION, home, version]) as other:
        until(lambda: running(str(home)), "the other daemon")
        covey("write", "Builds need protoc")
        assert (covey("status")["daemon"]["pid"] != other.pid) == replaced
        covey("stop")


def test_an_agent_that_runs_through_an_upgrade_hears_each_note_once(covey, home, project, no_model):
    heard = []

    def step(event="PostToolBatch"):
        calls = [{"tool_name": "Bash", "tool_input": {"command": "ls"}}]
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(project)}
        payload |= {"prompt": "Run the unit tests", "tool_calls": calls}
        with start_hook(payload, "claude-code") as hook:
            heard.append(hook.stdout.read().decode())
        return heard[-1]

    covey("write", "Run the unit tests with --runInBand")
    until(lambda: "--runInBand" in step("UserPromptSubmit"), "the brief")
    with subprocess.Popen([sys.executable, "-c", OTHER_VERSION, home, "999.0.0"]) as newer:
        until(lambda: getattr(running(str(home)), "pid", None) == newer.pid, "the upgrade")
        covey("write", "Export TZ=UTC before you run the unit tests")
        until(lambda: "TZ=UTC" in step(), "the news")
        step()
        covey("stop")
    assert ["".join(heard).count(note) for note in ("--runInBand", "TZ=UTC")] == [1, 1]


@needs_signals
def test_only_its_user_and_its_token_reach_the_daemon(covey, home):
    covey("list")
    address = Address(str(home))
    for path in (home, home / "daemon.address", address.endpoint):
        assert stat.S_IMODE(os.stat(path).st_mode) & 0o077 == 0
    address.token = "guessed"
    link = Link(address, "stop", "", 30)
    with pytest.raises(ConnectionError):
        link.receive()
    link.close()
    assert covey("status")["daemon"]["pid"] == address.pid


@pytest.mark.usefixtures("cold_starts")
def test_the_daemon_keeps_no_credentials_and_leaves_with_its_deep_home(covey, tmp_path):
    home = tmp_path / ("deep" * 30)
    unwanted = {"ANTHROPIC_API_KEY": "secret", "PYTHONDONTWRITEBYTECODE": "1"}
    wanted = {"LD_LIBRARY_PATH": str(tmp_path), "NO_PROXY": "*", "XDG_CONFIG_HOME": str(tmp_path)}
    covey("list", env={"COVEY_HOME": str(home), **unwanted, **wanted})
    (daemon,) = daemons_of(home)
    assert not unwanted.keys() & daemon.environ().keys()
    assert wanted.items() < daemon.environ().items()
    shutil.rmtree(home, ignore_errors=True)
    until(lambda: not daemons_of(home), "the daemon to leave")


@needs_signals
def test_each_acknowledged_write_is_there_once_after_random_kills(project, no_model):
    tally = survive(kills=6, seed=1)
    assert tally.acknowledged >= 8
    assert (tally.lost, tally.twice, tally.gaps) == (0, 0, 0)
