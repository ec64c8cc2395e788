"""Running agents under a clock that jumps, a disk that takes no writes, and unforeseen faults."""

import json
import time
from datetime import datetime, timedelta

import msgspec
import pytest

from covey.agents import sweep
from covey.agents.capture import transcript_lag
from covey.agents.state import Capture
from covey.agents.state.store import AgentStore
from covey.daemon.hooks import answer_hook, replay_spool
from covey.ipc.link import DEADLINE
from covey.ipc.spool import spool, spooled
from covey.model import Caller, CoveyError, Draft
from covey.service import Context

pytestmark = pytest.mark.usefixtures("no_model")

FINDING = "Webhook handlers are wrapped in withSpan"
REPORT = f"Learned:\n- convention: {FINDING}"


@pytest.fixture
def jump(monkeypatch):
    def by(days):
        class Clock(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + timedelta(days=days)

        for module in ("covey.model.memory", "covey.agents.state.agent"):
            monkeypatch.setattr(f"{module}.datetime", Clock)

    return by


def fail_writes(patch, error):
    def write(*_, **__):
        raise error

    patch.setattr(Context, "write", write)


@pytest.mark.parametrize("days", [-400, 400])
def test_a_clock_that_jumps_loses_no_capture_and_no_correction(
    machine, main, jump, monkeypatch, days
):
    old = machine.write("Deploys go out on Fridays", key="deploys")
    reader = main.spawn("When do deploys go out?")
    assert old in reader.brief
    with monkeypatch.context() as patch:
        fail_writes(patch, CoveyError("store_busy", "Try again."))
        main.spawn("Study the webhooks").stop(REPORT)
        machine.service.singleton(AgentStore).writer.submit(int).result()
    silent = main.spawn("Study the builds")
    silent.record("assistant", "Learned:\n- finding: Builds need protoc installed", final=True)

    jump(days)
    monkeypatch.setattr(sweep, "_RETRY_SECONDS", 0)
    new = machine.write("Deploys go out on Mondays", key="deploys")
    assert f"{old} is superseded by {new}" in reader.step()
    sweep.sweep(machine.service)
    assert machine.texts() == [
        "Builds need protoc installed",
        "Deploys go out on Mondays",
        FINDING,
    ]


def test_a_spooled_report_waits_while_nothing_can_be_written(machine, main):
    child = main.spawn("Study the webhooks")
    child.record("assistant", REPORT, final=True)
    payload = {
        "hook_event_name": "SubagentStop",
        "session_id": child.session,
        "agent_id": child.id,
        "agent_type": child.type,
        "agent_transcript_path": str(child.transcript),
    }
    spool(str(machine.home), "claude-code", str(machine.project), {}, payload)
    database = machine.service.singleton(AgentStore).database
    database.run("PRAGMA query_only = ON")
    replay_spool(machine.service)
    assert spooled(str(machine.home))

    database.run("PRAGMA query_only = OFF")
    replay_spool(machine.service)
    assert FINDING in machine.texts()
    assert not spooled(str(machine.home))


def test_an_unforeseen_fault_shows_in_status_without_the_words_it_quoted(
    machine, main, monkeypatch
):
    fail_writes(monkeypatch, ValueError("cannot take zebra"))
    main.spawn("Study the webhooks").stop(REPORT)
    machine.service.singleton(AgentStore).writer.submit(int).result()
    status = machine.call("status")
    assert status["backlog"] == 1
    assert "ValueError" in status["capture"]["last_error"]["message"]
    assert not machine.on_disk("zebra")


@pytest.mark.parametrize("broken", ['exclude = ["[z-a]"]', "exclude = ['customers\\']", "budget ="])
def test_a_broken_setting_keeps_a_finding_waiting(machine, main, broken):
    child = main.spawn("Study the webhooks")
    child.record("assistant", f"{REPORT} (src/export.py)", final=True)
    machine.configure(broken)
    payload = {
        "hook_event_name": "SubagentStop",
        "session_id": child.session,
        "agent_id": child.id,
        "agent_type": child.type,
        "agent_transcript_path": str(child.transcript),
    }
    caller = Caller(folder=str(machine.project), env={DEADLINE: str(time.time() + 60)})
    answer_hook(machine.service, "claude-code", caller, json.dumps(payload).encode())
    replay_spool(machine.service)
    assert spooled(str(machine.home))

    machine.configure("")
    machine.restart()
    replay_spool(machine.service)
    assert machine.texts() == [FINDING]


def test_a_waiting_capture_outlives_the_loss_of_live_db_and_of_another(machine, main, monkeypatch):
    with monkeypatch.context() as patch:
        fail_writes(patch, CoveyError("store_busy", "Try again."))
        main.spawn("Study the builds").stop("Learned: Builds need protoc")
        main.spawn("Study the webhooks").stop(REPORT)
        machine.restart()
    (machine.home / "live.db").write_bytes(b"not a database" * 500)
    min((machine.home / "backlog").iterdir()).write_bytes(b"\0")
    assert machine.texts() == [FINDING]
    assert machine.call("status")["backlog"] == 0


@pytest.mark.parametrize("version", [1, 99])
def test_a_capture_that_an_older_covey_left_waiting_is_stored(machine, version):
    capture = Capture(caller=Caller(folder=str(machine.project)), drafts=(Draft(text=FINDING),))
    database = machine.service.singleton(AgentStore).database
    database.run("INSERT INTO backlog (at, body) VALUES ('', ?)", msgspec.json.encode(capture))
    database.run("INSERT INTO facts VALUES ('last_error', x'00')")
    database.run(f"PRAGMA user_version = {version}")
    machine.restart()
    assert machine.call("status")["backlog"] == 1
    assert machine.texts() == [FINDING]


def test_a_fault_in_a_background_reader_is_logged(machine, main, monkeypatch, caplog):
    child = main.spawn("Study the webhooks")
    monkeypatch.setattr(transcript_lag, "follow", lambda *_, **__: 1 / 0)
    child.step(recorded=False)
    machine.restart()
    assert "ZeroDivisionError" in caplog.text
