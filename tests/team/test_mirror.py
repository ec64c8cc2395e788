"""Colleagues' laptops, each a service of its own, against a real server."""

import json
import signal
import sys
from unittest.mock import Mock

import pytest

from covey import CoveyError
from covey.model import Caller, Draft
from covey.recall import Query
from covey.store import back_up, restore
from covey.team.replica import Replica
from tests.support.claude import until
from tests.support.sandbox import commit

SPAN = "Webhook handlers are wrapped in withSpan"
TASK = "Find how webhook handlers are wrapped"


def refusal(action, *arguments, **options):
    with pytest.raises(CoveyError) as raised:
        action(*arguments, **options)
    return raised.value.code


def test_a_write_on_one_laptop_is_read_at_once_on_another_under_the_same_seq(laptop, server):
    ada, bob = laptop("ada"), laptop("bob")
    done = ada.call("write", text=SPAN)
    hidden = server.call(server.key("far", "team:far"), "write", text="Not for them")

    pack = bob.call("pack", query="anything", min_seq=[done["seq"], hidden["seq"]])
    assert [(m["id"], m["seq"], m["api_key"]) for m in pack["memories"]] == [
        (done["id"], done["seq"], ada.name)
    ]
    assert pack["omitted"] == [{"seq": hidden["seq"], "reason": "not readable"}]
    assert not bob.on_disk("Not for them")


def test_freshness_is_judged_in_the_readers_own_checkout(laptop, project):
    commit(project, {"stripe.ts": "export const hook = withSpan(handle)\n"})
    ada, bob = laptop("ada"), laptop("bob")
    ada.write(SPAN, files=["stripe.ts"])
    (bob.project / "stripe.ts").unlink()

    assert [machine.memories()[0]["freshness"] for machine in (ada, bob)] == ["fresh", "gone"]


def test_a_finding_and_its_correction_reach_a_running_agent_on_another_laptop(laptop):
    ada, bob = laptop("ada"), laptop("bob")
    running = bob.conversation().spawn(TASK)
    ada.conversation().spawn("Study Stripe.").stop(f"Learned:\n- convention: {SPAN}")

    assert SPAN in until(running.step, "the finding")
    ada.write("Webhook handlers are wrapped in traced", supersedes=ada.memories()[0]["id"])
    assert "wrapped in traced" in until(running.step, "the correction")


def test_personal_scopes_stay_local_also_under_a_grant_of_everything(laptop, server):
    ada = laptop("ada", read=["*"], write=["*"])
    ada.write("I like tabs", scope="user:ada")

    assert server.call(ada.key, "list", scopes=["user:ada"])["memories"] == []
    server.kill()
    assert len(ada.call("search", query="tabs", scopes=["user:ada"])["memories"]) == 1


def test_with_the_server_away_briefs_work_writes_fail_and_captures_arrive_once(laptop, server):
    ada = laptop("ada")
    ada.write(SPAN)
    server.kill()

    agent = ada.conversation().spawn(TASK)
    assert SPAN in agent.brief
    agent.stop("Learned:\n- decision: Deploys go out on Tuesdays")
    assert refusal(ada.write, "Use pnpm") == refusal(ada.texts) == "server_unreachable"
    status = ada.call("status")
    assert (status["backlog"], "Cannot reach" in status["server"]["state"]) == (1, True)

    ada.restart()
    server.start()
    until(lambda: len(ada.texts()) == 2 and not ada.call("status")["backlog"], "the capture")
    events = server.request(ada.key, "GET", "/v1/events").json()["events"]
    assert [event["type"] for event in events] == ["created", "created"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_hook_does_not_wait_for_a_server_that_hangs(laptop, server):
    ada = laptop("ada")
    ada.write(SPAN)
    server.process.send_signal(signal.SIGSTOP)
    try:
        assert SPAN in ada.conversation().spawn(TASK).brief
        [mirror] = ada.service.mirrors.all()
        assert mirror.error is None, "the hook outwaited the request's whole timeout"
        until(mirror.is_overdue, "a request that is overdue")
        ctx = ada.service.context(Caller(folder=str(ada.project)))
        assert refusal(ctx.write, [Draft(text=TASK)], explicit=False) == "server_unreachable"
        assert mirror.error is None, "the capture outwaited the request's whole timeout"
    finally:
        server.process.send_signal(signal.SIGCONT)


def test_a_purge_erases_the_words_from_every_laptop(laptop):
    ada, bob = laptop("ada"), laptop("bob")
    memory_id = ada.write(SPAN)
    assert SPAN in until(lambda: bob.texts() and bob.conversation().spawn(TASK).brief)
    assert refusal(bob.call, "forget", id=memory_id, purge=True) == "forbidden"

    ada.call("forget", id=memory_id, purge=True)
    assert bob.texts() == []
    assert not ada.on_disk(SPAN)
    assert not bob.on_disk(SPAN)


def test_a_revoked_key_loses_its_copy(laptop, server):
    ada = laptop("ada")
    ada.write(SPAN)
    assert ada.on_disk(SPAN)
    server.revoke(ada.name)

    assert refusal(ada.texts) == "unauthorized"
    assert not ada.on_disk(SPAN)
    assert SPAN not in ada.conversation().spawn(TASK).brief


def test_after_the_server_is_restored_a_laptop_starts_its_copy_again(laptop, server, tmp_path):
    ada = laptop("ada")
    ada.write(SPAN)
    back_up(server.home, tmp_path / "backup.db", None)
    ada.write("Written after the backup")
    server.kill()
    restore(server.home, tmp_path / "backup.db", None)
    server.start()

    assert ada.texts() == [SPAN]
    ada.write("Deploys go out on Tuesdays")
    assert len(ada.call("search", query="webhook deploys")["memories"]) == 2


def test_the_servers_rules_for_an_agent_type_bind_a_laptops_hooks(laptop, server):
    rules = '[agents.web]\nread = []\nwrite = "quarantine"\n'
    (server.home / "config.toml").write_text(rules, encoding="utf-8")
    ada = laptop("ada")
    ada.write(SPAN)
    web = ada.conversation().spawn(TASK, type="web")
    web.stop("Learned:\n- decision: Deploys go out on Tuesdays")

    assert SPAN not in web.brief
    [waiting] = until(lambda: ada.call("review")["quarantined"])
    assert ada.texts() == [SPAN]
    ada.call("settle", id=waiting, verdict="approve")
    assert len(ada.texts()) == 2


def test_a_move_is_repeatable_and_a_purge_reaches_the_original(laptop, server):
    ada, bob = laptop("ada", connect=False), laptop("bob")
    ada.call("guard", id=ada.write(SPAN, pinned=True), files=["*.ts"])
    ada.call("forget", id=ada.write("Forgotten before"))
    link = {"url": server.url, "key": ada.key}

    assert (ada.call("connect", **link)["left"], ada.texts()) == (1, [])
    assert [ada.call("connect", **link, move=True)["left"] for _ in range(2)] == [0, 0]
    [moved] = bob.memories()
    assert (moved["text"], moved["pinned"], moved["confirmations"]) == (SPAN, True, 0)
    assert moved["guard"]["files"] == ["*.ts"]
    ada.call("forget", id=moved["id"], purge=True)
    assert not ada.on_disk(SPAN)


def test_an_edited_note_file_is_followed_on_the_server(laptop):
    ada, bob = laptop("ada"), laptop("bob")
    notes = ada.project / "NOTES.md"
    for text in (SPAN, "Deploys go out on Tuesdays after the standup", SPAN):
        notes.write_text(f"- {text}\n", encoding="utf-8")
        ada.call("import", paths=[str(notes)])
        assert [text in each for each in bob.texts()] == [True]


def test_documents_and_exports_go_through_the_server(laptop, server):
    ada, bob, carol = laptop("ada"), laptop("bob"), laptop("carol", connect=False)
    guide = ada.project / "guide.md"
    for day in ("Monday", "Tuesday"):
        text = f"# Deploys\n\nDeploys go out on {day} after the standup, once the tests pass.\n"
        guide.write_text(text, encoding="utf-8")
        ada.call("add_files", paths=[str(guide)])
        assert [day in each for each in bob.texts()] == [True]
    carol.write(SPAN)
    page = carol.call("export")
    lines = map(json.dumps, [page["head"], *page["memories"], {"end": True}])
    (export := ada.project / "carol.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")

    assert [ada.call("import", paths=[str(export)])["added"] for _ in range(2)] == [1, 0]
    assert SPAN in [memory["text"] for memory in bob.call("export")["memories"]]


def exchange(desk, text):
    ctx = desk.service.context(Caller(folder=str(desk.project), session="monday"))
    return ctx.write([Draft(text=f"User: {text}", tier="episode")], explicit=False)[0].id


def test_conversations_stay_on_their_laptop_unless_shared(laptop, server):
    ada, bob = laptop("ada", connect=False), laptop("bob")
    before = exchange(ada, "keep the zebra retries at four")
    assert ada.call("connect", url=server.url, key=ada.key, move=True)["left"] == 0
    after = exchange(ada, "and the zebra timeout at ten")
    assert {each["id"] for each in ada.call("search", query="zebra")["memories"]} == {before, after}
    ada.call("forget", id=after[:8])
    assert ada.call("undo", ids=[after])["memories"][0]["status"] == "active"

    ada.configure('episodes = "shared"')
    shared = exchange(ada, "ship on Tuesdays")
    assert [each["id"] for each in bob.call("list", tier="episode")["memories"]] == [shared]
    assert ada.call("status")["episodes"] == 3


def test_a_list_over_two_stores_is_in_the_order_of_time(laptop):
    ada = laptop("ada")
    scopes = ["user:ada", ada.scope]
    ids = [ada.write(f"Fact {name}", scope=scopes[n % 2]) for n, name in enumerate("abcd")]
    ada.call("pin", id=ids[0])
    listed = ada.call("list", scopes=scopes, limit=3)["memories"]
    assert [each["id"] for each in listed] == [ids[0], ids[3], ids[2]]


def test_cues_endings_guards_and_undo_go_through_the_server(laptop):
    ada, bob = laptop("ada"), laptop("bob")
    done = ada.call("write", text=SPAN, when="traces are missing", expires="2999-01-01")
    ada.call("guard", id=done["id"], commands=["make hooks"])
    step = bob.call("change_many", action="forget", guarded=True)
    stale = {"id": done["id"], "expected_seq": done["seq"]}
    assert refusal(ada.call, "correct", text="Other", **stale) == "changed_since"
    assert ada.call("show", id=done["id"])["undoable"]
    ada.call("undo", ids=step["undo"])
    [note] = bob.memories()
    assert (note["when"], note["expires"][:4]) == ("traces are missing", "2999")
    assert note["guard"]["commands"] == ["make hooks"]


def test_a_copy_that_cannot_take_the_feed_is_not_called_connected(laptop, monkeypatch):
    ada = laptop("ada")
    monkeypatch.setattr(Replica, "take", Mock(side_effect=OSError(28, "No space left")))
    assert "No space left" in ada.call("status")["server"]["state"]
    monkeypatch.undo()
    assert ada.call("status")["server"]["state"] == "connected"


def test_a_request_outlives_the_clearing_of_its_copy(laptop, server):
    ada = laptop("ada")
    ada.write(SPAN)
    [mirror] = ada.service.mirrors.all()
    held = mirror.backend
    assert held.index.rank(Query(text=TASK), [ada.scope])
    server.revoke(ada.name)
    assert refusal(ada.texts) == "unauthorized"
    assert held is mirror.backend
    assert held.index.rank(Query(text=TASK), [ada.scope]) == []
