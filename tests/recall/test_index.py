import json
import random
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import pytest

from covey.model import Author, CoveyError, Memory
from covey.recall import Index, IndexStatus, Query
from covey.recall.index import cache, postings, saved, shortlist
from covey.store import open_store
from covey.text import model_folder
from covey.text.embedder import Embedder

DATA = Path(__file__).parents[2] / "benchmarks" / "data" / "storefront"
NOTES, TASKS = (
    [json.loads(line)[field] for line in (DATA / name).read_bytes().splitlines()]
    for name, field in (("memories.jsonl", "text"), ("queries.jsonl", "query"))
)
WEBHOOKS = "Webhook handlers are wrapped in withSpan, because traces break without it"


def verdicts(candidates):
    return [(each.memory.id, each.score, each.relevant, each.reason) for each in candidates]


def drain(index):
    counts = [index.status().pending]
    while index.maintain():
        counts.append(index.status().pending)
    return [*counts, index.status().pending]


def test_what_another_process_writes_and_forgets_is_seen_at_once(either, home):
    assert either.found("webhook") == []
    with closing(open_store(home)) as store:
        other = type(either)(store)
        note = other.add(WEBHOOKS)
        assert either.found("webhook") == [note.id]
        other.forget(note)
    assert either.found("webhook") == []


def test_other_scopes_stay_out_even_when_asked_for_by_id(either):
    secret = either.add(WEBHOOKS, scope="team:other", files=("a.py",))
    assert either.found("webhook") == either.found("webhook", among=[secret.id]) == []
    assert either.index.citing([either.scope], ["a.py"]) == []
    assert either.index.citing(["team:other"], ["a.py"]) == [secret]


def test_verdicts_do_not_depend_on_what_the_process_has_been_through(either, monkeypatch):
    # Small limits, so that a small store goes through merges, reloads and cuts among ties.
    monkeypatch.setattr(postings, "_RECENT_POSTINGS", 100)
    monkeypatch.setattr(saved, "BATCH", 7)
    monkeypatch.setattr(shortlist, "_WIDTH", 1)
    monkeypatch.setattr(shortlist, "_MOST_POSTINGS", 60)
    chance, kept = random.Random(1), []
    for text in [*NOTES[:60], *[WEBHOOKS] * 40]:
        kept.append(either.add(text))
        if len(kept) > 1 and chance.random() < 0.2:
            either.forget(kept.pop(chance.randrange(len(kept))))
        if chance.random() < 0.3:
            kept[0] = either.put(replace(kept[0], why=chance.choice(NOTES)), "confirmed")
        either.rank("webhook")
    fresh = Index(either.store)
    for task in ["webhook", *TASKS[:8]]:
        assert verdicts(either.rank(task)) == verdicts(either.rank(task, index=fresh))


def test_among_skip_and_limit_alter_no_verdict(either):
    for text in NOTES[:60]:
        either.add(text)
    everything = verdicts(either.rank(TASKS[0], limit=60))
    ids = [memory_id for memory_id, *_ in everything]
    assert verdicts(either.rank(TASKS[0], among=ids[1::3])) == everything[1::3]
    assert verdicts(either.rank(TASKS[0], skip=ids[:2], limit=3)) == everything[2:5]


def test_a_long_list_is_given_whole(library, no_model):
    ids = {library.add(f"Webhook number {number}").id for number in range(300)}
    assert set(library.found("webhook", limit=1000)) == ids


def test_a_restart_embeds_no_memory_again_and_a_task_is_embedded_once(library, monkeypatch):
    note = library.add(WEBHOOKS)
    read, embed = [], Embedder.embed
    monkeypatch.setattr(
        Embedder, "embed", lambda self, text: read.append(text) or embed(self, text)
    )
    restarted = Index(library.store)
    assert library.sent("webhook", index=restarted) == [note.id]
    assert library.sent("webhook", index=restarted, among=[note.id]) == [note.id]
    assert (drain(restarted), read) == ([0, 0], ["webhook"])


def test_keywords_serve_until_the_model_arrives_and_then_every_scope_is_embedded(
    library, monkeypatch, tmp_path
):
    fetched = model_folder()
    monkeypatch.setenv("COVEY_MODEL_DIR", str(tmp_path))
    login = library.add("Shoppers sign in with a link sent by email")
    for text in NOTES[:40]:
        library.add(text, scope="team:other")
    assert library.index.status() == IndexStatus(model="english", mode="keywords", pending=41)
    assert not library.index.maintain()
    assert (library.sent("email link"), library.found("customer login")) == ([login.id], [])

    (tmp_path / "all-MiniLM-L6-v2").symlink_to(fetched)
    assert library.sent("email link") == [login.id]
    assert drain(library.index) == [41, 9, 0]
    assert library.found("customer login") == [login.id]
    assert Index(library.store).status() == IndexStatus(model="english", mode="hybrid", pending=0)


def test_a_memory_saved_without_features_is_found_and_then_embedded(library):
    note = replace(library.add("Dates are in UTC"), id="m1unencoded0", text=WEBHOOKS)
    with library.store.transaction() as transaction:
        transaction.put(note, "created", Author())
    assert library.sent("webhook") == [note.id]
    assert drain(library.index) == [1, 0]


@pytest.mark.parametrize("raw", [b"\xc1 rot", b"\x94\xc2\xc4\x01a\xc4\x00\xc4\x00"])
def test_damaged_features_are_made_again_from_the_memory(library, raw):
    note = library.add(WEBHOOKS)
    with library.store.transaction() as transaction:
        transaction.put_features(note.id, Index.encoder, raw)
    library.index = Index(library.store)
    assert library.index.status().pending == 1
    assert library.sent("webhook") == [note.id]
    assert drain(library.index) == [1, 0]


def test_changing_the_model_never_mixes_vectors_and_loses_nothing(library, monkeypatch, tmp_path):
    (tmp_path / "all-MiniLM-L6-v2").symlink_to(model_folder())
    monkeypatch.setenv("COVEY_MODEL_DIR", str(tmp_path))
    login = library.add("Shoppers sign in with a link sent by email")
    library.index.use_model("multilingual")
    assert library.index.status() == IndexStatus(model="multilingual", mode="keywords", pending=1)
    assert (library.sent("email link"), library.found("customer login")) == ([login.id], [])
    library.index.use_model("english")
    assert (library.index.status().pending, library.found("customer login")) == (0, [login.id])
    with pytest.raises(CoveyError, match="english, multilingual"):
        library.index.use_model("klingon")


def test_the_multilingual_model_re_indexes_and_reads_across_languages(library):
    if not model_folder("multilingual"):
        pytest.skip("the multilingual model (470 MB) has not been fetched")
    note = library.add("用户头像上传后要压缩到 200KB 以内，CDN 会拒绝更大的图片。")
    library.add(WEBHOOKS)
    library.index.use_model("multilingual")
    assert drain(library.index) == [2, 0]
    assert library.sent("Find out why uploading a user's picture fails") == [note.id]
    assert library.sent("Wie hoch ist die Zugspitze?") == []


@pytest.mark.parametrize("odd", ["", "   ", "the of", '"* OR (', "\ud83d", "🙂", "x" * 100_000])
def test_odd_queries_and_wordless_memories_are_harmless(either, odd):
    either.add("?!")
    either.add(WEBHOOKS)
    assert either.sent(odd) == []


def test_each_thread_reads_its_own_write(library):
    def write_and_read(number):
        note = library.add(f"Queue q{number}x drains hourly")
        return library.index.rank(Query(text=f"q{number}x"), [library.scope])[0].memory == note

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(write_and_read, range(36)))


def test_episodes_lie_apart_and_change_nothing_for_notes(library):
    note = library.add(WEBHOOKS, files=("a.py",))
    before = verdicts(library.rank("webhook"))
    said = {"tier": "episode", "files": ("a.py",), "heading": "Zanzibar"}
    episodes = [library.add(WEBHOOKS, session=session, **said) for session in ("s", "s", None)]
    drain(library.index)
    assert verdicts(library.rank("webhook")) == before
    assert library.found("webhook", among=[episodes[0].id]) == []
    assert library.index.citing([library.scope], ["a.py"]) == [note]
    with library.index.episodes(Query(text="Zanzibar"), [library.scope]) as view:
        (held,) = view.segments
        first, second, third = (held.conversations[held.rows[each.id]] for each in episodes)
        assert first == second != third
        assert not held.spread(view.query.terms).any()
        ((_, features),) = view.fetch([episodes[0].id])
    assert features.vector
    assert not features.signs


def test_notes_are_embedded_before_episodes_and_the_newest_first(library, monkeypatch):
    with library.store.transaction() as transaction:
        bare = Memory(id="m1unencoded0", scope=library.scope, text="note", at="", recorded_at="")
        transaction.put(bare, "created", Author())
    for year in ("2024", "2025", "2023"):
        library.add(year, tier="episode", at=f"{year}-01-01T00:00:00.000Z")
    read = []
    monkeypatch.setattr(Embedder, "embed", lambda _, text: read.append(text) or {})
    drain(library.index)
    assert read == ["note", "2025", "2024", "2023"]


def test_replicas_that_keep_step_embed_different_memories(library, monkeypatch):
    with library.store.transaction() as transaction:
        for number in range(640):
            bare = Memory(id=f"m{number}", scope="team:a", text=f"n{number}", at="", recorded_at="")
            transaction.put(bare, "created", Author())
    other, read, meanwhile = Index(library.store), [], []

    def embed(_, text):
        read.append(text)
        if meanwhile:
            meanwhile.pop()()
        return {}

    monkeypatch.setattr(Embedder, "embed", embed)
    random.seed(0)
    while library.index.status().pending:
        meanwhile.append(other.maintain)  # a whole step of the other, amid each of this one's
        library.index.maintain()
    assert len(set(read)) == 640
    assert len(read) < 800


def test_a_replica_takes_in_what_another_embedded_after_its_readers_saw_it(library, monkeypatch):
    replica = Index(library.store)
    replica.maintain()
    monkeypatch.setattr(library.index, "encode", partial(library.index.encode, meaning=False))
    login = library.add("Shoppers sign in with a link sent by email")
    assert library.found("customer login", index=replica) == []
    drain(library.index)
    drain(replica)
    assert not replica.is_behind([library.scope], by=0)
    assert library.found("customer login", index=replica) == [login.id]


def test_a_brief_does_not_wait_for_another_projects_load(library, no_model, monkeypatch):
    note = library.add(WEBHOOKS)
    loading, answered, batches = threading.Event(), threading.Event(), saved.SavedFeatures.batches

    def slowly(self, scope):
        if scope == "project:large":
            loading.set()
            assert answered.wait(20)
        return batches(self, scope)

    monkeypatch.setattr(saved.SavedFeatures, "batches", slowly)
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(library.index.rank, Query(text="x"), ["project:large", library.scope])
        assert loading.wait(20)
        assert library.found("webhook") == [note.id]
        answered.set()
        other.result()


def test_an_idle_scope_is_dropped_and_read_again_when_asked_for(library, no_model, monkeypatch):
    note = library.add(WEBHOOKS)
    with library.index._state.cache.current([library.scope]) as indexes:
        loaded = weakref.ref(indexes.pop())
    monkeypatch.setattr(cache, "_MOST_ROWS", 0)
    library.index.maintain()
    assert loaded()
    monkeypatch.setattr(cache, "_IDLE_SECONDS", 0)
    library.index.maintain()
    assert not loaded()
    assert library.found("webhook") == [note.id]


def test_only_the_scopes_used_last_stay_open_through_a_pause(library, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_SCOPES", 2)
    opened = []
    for scope in ("team:a", "team:b", "team:c"):
        with library.index._state.cache.current([scope]) as indexes:
            opened.append(weakref.ref(indexes.pop()))
    library.index.maintain()
    assert all(each() for each in opened)
    monkeypatch.setattr(cache, "_PAUSE_SECONDS", 0)
    library.index.maintain()
    assert [bool(each()) for each in opened] == [False, True, True]


def test_similarities_set_a_rewording_above_another_claim(either):
    notes = [either.add(text) for text in (WEBHOOKS, "Wrap each webhook handler in withSpan")]
    unstored = replace(notes[0], id="m1unstored00", text="Dates are in UTC")
    same, reworded, other = either.index.similarities([*notes, unstored])[0]
    assert same == pytest.approx(1)
    assert reworded > 0.7 > 0.3 > other


def test_a_reader_embeds_the_newest_notes_that_wait_and_no_episode(library, monkeypatch):
    library.add("An exchange", tier="episode")
    monkeypatch.setattr(library.index, "encode", partial(library.index.encode, meaning=False))
    library.add(WEBHOOKS)
    login = library.add("Shoppers sign in with a link sent by email")
    assert library.found("customer login") == []
    assert library.index.embed_notes([library.scope], most=1)
    assert library.found("customer login") == [login.id]
    assert not library.index.embed_notes([library.scope], most=5)
    assert library.index.status().pending == 1


def test_vectors_of_the_former_encoder_serve_until_they_are_made_again(library):
    login = library.add("Shoppers sign in with a link sent by email")
    former = msgspec.msgpack.encode(msgspec.structs.astuple(library.index.encode(login))[:8])
    with library.store.transaction() as transaction:
        transaction.put_features(login.id, "features/4", former)
    assert library.found("customer login") == [login.id]
    assert drain(library.index) == [1, 0]
