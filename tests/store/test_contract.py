"""What every back end must do."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, replace

import pytest

from covey.model import Anchor, Caller, Event, Guard, Source
from covey.store import Selection, migrations, open_store
from covey.store.rows import body_of
from tests.store.samples import ADA, AT, add, memory, printed, python, refusal, texts, writers


@pytest.fixture(params=[None, "database_url", "bounced_url"], ids=["sqlite", "postgres", "bouncer"])
def url(request):
    return request.param and request.getfixturevalue(request.param)


FORMAT_1_COLUMNS = (
    "'project:shop', 'active', 'note', 'finding', NULL, NULL, NULL, NULL, 'd', 'write', NULL, "
    "FALSE, FALSE"
)


def test_a_new_store_is_empty_and_keeps_its_id(store, home, url):
    assert (store.head(), store.events(0), store.scopes(), texts(store)) == (0, [], [], [])
    with closing(open_store(home, url)) as again, closing(open_store(home / "other")) as other:
        assert again.id == store.id != other.id


def test_a_memory_comes_back_whole_except_for_freshness(store):
    given = memory(
        "'; DROP TABLE bodies; -- %s ? \0 认证 🐦",
        topic="a\0b",
        files=("src/a.py", "src/a.py"),
        anchors=(Anchor(path="src/a.py", fingerprint="f", identifiers=("withSpan",)),),
        source=Source(type="document", uri="guide.pdf", place="page 3"),
        conflicts=("m1",),
        helped=2,
        freshness="changed",
    )
    with store.transaction() as transaction:
        saved = transaction.put(given, "created", ADA)
    assert saved == replace(given, seq=1, freshness="unknown")
    assert store.get([given.id, "unknown"]) == {given.id: saved}
    assert store.find(Selection(topic="a\0b")) == [saved]


def test_each_change_appends_an_event_that_holds_no_text(store):
    first, other = add(store), add(store, scope="team:web")
    caller = Caller(person="bob", folder="/home/bob", env={"COVEY_CHANNEL": "x"})
    with store.transaction() as transaction:
        transaction.put(first, "conflict", caller, related_id=other.id, at=AT)
    assert store.head() == store.get([first.id])[first.id].seq == 3
    assert store.events(2) == [
        Event(
            seq=3,
            type="conflict",
            memory_id=first.id,
            scope=first.scope,
            at=AT,
            related_id=other.id,
            person="bob",
        )
    ]
    assert [event.seq for event in store.history(first.id)] == [1, 3]
    assert [event.seq for event in store.events(0, limit=2)] == [1, 2]
    assert [event.seq for event in store.events(0, scopes=["team:web"])] == [2]
    assert store.events(0, scopes=[]) == store.events(10**30) == []
    assert store.scopes() == ["project:shop", "team:web"]


def test_each_field_of_a_selection_narrows(store):
    plain = add(store, key="docs/aXb", files=("other.py",))
    odd = add(
        store,
        id="x1",
        scope="team:web",
        status="quarantined",
        tier="passage",
        kind="decision",
        topic="auth",
        agent="Plan",
        session="s1",
        key="docs/a_b/认证",
        digest="d1",
        source=Source(type="git", uri="commit/1"),
        files=("a.py", "b.py"),
        pinned=True,
        disputed=True,
        person="Grace",
        at="2026-04-01T00:00:00.000Z",
        expires="2026-04-02T00:00:00.000Z",
        superseded_by="x2",
        guard=Guard(files=("a.py",)),
        uses=1,
    )
    only_odd = {
        "ids": ["x1", "x9"],
        "tiers": ["passage", "episode"],
        "kinds": ["decision", "rule"],
        "author": "Grace",
        "source": "MIT/",
        "path": "B.p",
        "guarded": True,
        "used": True,
        "expired": True,
        "said_since": "2026-04",
        "superseded_by": "x2",
        "scopes": {"team:web", "team:none"},
        "statuses": ["quarantined", "forgotten"],
        "tier": "passage",
        "kind": "decision",
        "topic": "auth",
        "agent": "Plan",
        "session": "s1",
        "key": "docs/a_b/认证",
        "key_prefix": "docs/a_b/",
        "id_prefix": "x",
        "digest": "d1",
        "source_type": "git",
        "source_uri": "commit/1",
        "file": "b.py",
        "pinned": True,
        "contested": True,
    }
    assert {*only_odd, "before_seq", "said_before"} == set(asdict(Selection()))
    cases = [({name: value}, [odd]) for name, value in only_odd.items()] + [
        (only_odd, [odd]),
        ({}, [odd, plain]),
        ({"before_seq": 2}, [plain]),
        ({"before_seq": 0}, []),
        ({"before_seq": 10**30}, [odd, plain]),
        ({"pinned": False}, [plain]),
        ({"contested": False}, [plain]),
        ({"said_before": "2026-04"}, [plain]),
        ({"expired": False}, [plain]),
        ({"source": "Git"}, [odd]),
        ({"path": "_"}, []),
        ({"scopes": []}, []),
        ({"statuses": []}, []),
        ({"key_prefix": "%"}, []),
        ({"key_prefix": "DOCS"}, []),
    ]
    for fields, expected in cases:
        assert store.find(Selection(**fields)) == expected, fields
        assert store.count(Selection(**fields)) == len(expected), fields


def test_a_change_moves_a_memory_to_the_front_and_keeps_its_digest(store):
    first, _ = add(store, digest="d1", files=("old.py",)), add(store)
    with store.transaction() as transaction:
        changed = replace(first, files=("new.py",), conflicts=("m1",))
        changed = transaction.put(changed, "conflict", ADA)
    assert store.find(Selection(), limit=1) == [changed]
    assert store.find(Selection(digest="d1", file="new.py", contested=True)) == [changed]
    assert store.find(Selection(file="old.py")) == []


def test_features_are_those_of_active_memories_by_one_encoder(store):
    done, older, dropped = add(store), add(store), add(store)
    unwanted = [add(store, status="forgotten"), add(store, scope="team:web")]
    with store.transaction() as transaction:
        for each in (done, older, dropped, *unwanted):
            transaction.put_features(each.id, "new", b"\0\xff")
        transaction.put_features(older.id, "old", b"1")
        transaction.drop_features(dropped.id)
    expected = {done.id: b"\0\xff", older.id: None, dropped.id: None}
    assert dict(store.features("project:shop", "new")) == expected
    some = [older.id, *(each.id for each in unwanted)]
    assert list(store.features("project:shop", "old", some)) == [(older.id, b"1")]
    assert list(store.features("project:shop", "new", [])) == []


def test_long_reads_give_each_memory_once_while_others_write(store):
    with store.transaction() as transaction:
        memories = [transaction.put(memory(), "created", ADA) for _ in range(1010)]
    ids = [each.id for each in memories]
    stream = store.features("project:shop", "any")
    seen = [next(stream)]
    with store.transaction() as transaction:
        transaction.put(memories[0], "confirmed", ADA)
        transaction.put(memories[-1], "confirmed", ADA)
    assert sorted(id_ for id_, _ in [*seen, *stream]) == sorted(ids)
    assert list(store.get(ids)) == ids
    assert len(list(store.features("project:shop", "any", ids))) == len(ids)


def test_records_are_kept_by_space_and_key(store):
    with store.transaction() as transaction:
        for key, value in {"a/2": {"n": [1]}, "a/1": 0, "a0": "x", "a/gone": 1}.items():
            transaction.put_record("cursor", key, value)
        transaction.put_record("alias", "a/1", "other")
        transaction.put_record("cursor", "a0", "y")
        transaction.put_record("cursor", "a/gone", None)
    assert list(store.records("cursor", "a/").items()) == [("a/1", 0), ("a/2", {"n": [1]})]
    assert store.records("alias") == {"a/1": "other"}
    assert (store.record("cursor", "a0"), store.record("cursor", "a/gone")) == ("y", None)


def test_many_keys_digests_and_records_are_looked_up_at_once(store):
    with store.transaction() as transaction:
        for n in range(0, 1200, 2):
            transaction.put(memory(key=f"k{n}"), "created", ADA, digest=f"d{n}")
            transaction.put_record("cursor", f"r{n}", n)
    assert store.taken("key", [f"k{n}" for n in range(1200)]) == {
        f"k{n}" for n in range(0, 1200, 2)
    }
    assert store.taken("digest", ["d0", "d1", "k2"]) == {"d0"}
    assert store.records_at("cursor", ["r0", "r1", "r2"]) == {"r0": 0, "r2": 2}


def test_of_two_changes_to_a_memory_in_one_transaction_the_later_stands(store):
    with store.transaction() as transaction:
        first = transaction.put(memory(files=("old.py",)), "created", ADA)
        second = transaction.put(replace(first, files=("new.py",)), "confirmed", ADA)
    assert store.find(Selection(file="new.py")) == [second]
    assert store.find(Selection(file="old.py")) == []
    assert [event.seq for event in store.history(first.id)] == [1, 2]


def test_a_transaction_reads_its_own_writes_and_leaves_nothing_when_it_fails(store):
    with pytest.raises(ZeroDivisionError), store.transaction() as transaction:
        transaction.put(memory("lost"), "created", ADA)
        transaction.put_record("cursor", "a", 1)
        assert (texts(transaction), texts(store)) == (["lost"], [])
        raise ZeroDivisionError
    assert add(store, "kept").seq == 1
    assert (texts(store), store.records("cursor")) == (["kept"], {})


def test_text_that_is_not_unicode_is_refused(store):
    assert refusal(add, store, "half a pair \ud83d").code == "invalid_text"
    assert refusal(store.find, Selection(topic="\ud83d")).code == "invalid_text"
    assert store.head() == 0


def test_a_purge_can_be_scrubbed_while_a_reader_is_midway(store):
    first, second = add(store), add(store)
    stream = store.features("project:shop", "any")
    assert next(stream) == (first.id, None)
    store.scrub()
    assert list(stream) == [(second.id, None)]


def test_racing_writers_take_turns_and_a_reader_of_the_feed_misses_none(store, home, url):
    together = threading.Barrier(4)

    def write():
        with closing(open_store(home, url)) as replica:
            together.wait(60)
            for _ in range(25):
                with replica.transaction() as transaction:
                    transaction.put(memory(), "created", ADA)
                    transaction.put_record("sum", "n", (transaction.record("sum", "n") or 0) + 1)

    seen = [0]
    with ThreadPoolExecutor(4) as pool:
        running = [pool.submit(write) for _ in range(4)]
        while not all(each.done() for each in running):
            seen += [event.seq for event in store.events(seen[-1])]
    for each in running:
        each.result()
    seen += [event.seq for event in store.events(seen[-1])]
    assert seen == list(range(101))
    assert store.record("sum", "n") == 100


def test_processes_that_start_together_share_one_store_and_lose_nothing_when_killed(home, url):
    with writers(3, home, url) as processes:
        acknowledged = [each.stdout.readline().strip() for each in processes for _ in range(5)]
    acknowledged += [line for process in processes for line in printed(process)]
    with closing(open_store(home, url)) as store:
        assert list(store.get(acknowledged)) == acknowledged
        events = store.events(0, limit=10**6)
        assert [event.seq for event in events] == list(range(1, store.count(Selection()) + 1))


def test_a_writer_killed_midway_leaves_nothing_and_holds_nobody_up(store, home, url):
    code = (
        "with open_store(home, url).transaction() as t: print(t.put(memory(), 'created', ADA).seq)"
    )
    with python(code + "; input()", home, url) as process:
        assert process.stdout.readline() == "1\n"
        process.kill()
    assert add(store, "kept").seq == 1
    assert texts(store) == ["kept"]


def test_an_upgrade_runs_once_and_the_older_version_then_refuses(store, home, url, upgrade):
    add(store, "kept")
    upgrade("CREATE TABLE tags (name {text})")
    with ThreadPoolExecutor(3) as pool:
        for replica in pool.map(open_store, [home] * 3, [url] * 3):
            with closing(replica):
                assert (replica.id, texts(replica)) == (store.id, ["kept"])
    migrations.SCRIPTS.pop()
    assert refusal(add, store).code == "store_too_new"
    assert "Upgrade covey" in refusal(open_store, home, url).message


def test_a_failed_upgrade_changes_nothing(store, home, url, upgrade):
    add(store, "kept")
    upgrade("DELETE FROM bodies; DROP TABLE absent")
    with pytest.raises(Exception, match="absent"):
        open_store(home, url)
    migrations.SCRIPTS.pop()
    add(store, "added")
    assert texts(store) == ["kept", "added"]


def test_conversations_are_counted_with_their_latest_memory(store):
    *_, other, latest, _ = (add(store, session=name) for name in ("s1", "s2", "s1", None))
    assert store.sessions(Selection()) == [(latest, 2), (other, 1)]


def test_an_evicted_episode_leaves_one_event_and_its_seq_is_not_used_again(store):
    note, new = add(store, at="2020"), add(store, tier="episode", digest="d2")
    old = add(store, tier="episode", at="2021", digest="d1", files=("a.py",))
    assert store.episodes_past(10_000, limit=5) == []
    assert store.episodes_past(0, limit=5) == [old.id, new.id]
    with store.transaction() as transaction:
        transaction.evict([old.id])
    store.shrink()
    assert store.find(Selection()) == [new, note]
    assert [(event.type, event.seq) for event in store.history(old.id)] == [("evicted", 4)]


def test_format_1_gains_the_new_columns_from_its_bodies(home, url, monkeypatch):
    old = memory(person="grace", superseded_by="m2", helped=1)
    with monkeypatch.context() as released:
        released.setattr(migrations, "SCRIPTS", migrations.SCRIPTS[:1])
        with closing(open_store(home, url)) as store, store.transaction() as transaction:
            for sql, *values in (
                ("INSERT INTO bodies VALUES (?, ?)", old.id, body_of(old)),
                (f"INSERT INTO memories VALUES (1, ?, {FORMAT_1_COLUMNS})", old.id),
            ):
                transaction._run(sql, *values)
    wanted = Selection(author="grace", superseded_by="m2", used=True, said_since=old.at, digest="d")
    with closing(open_store(home, url)) as store:
        assert store.find(wanted) == [old]
