"""The outcome of a write."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from covey.checkout import locate
from covey.model import Author, CoveyError, Source
from covey.recall import Query
from tests.learn.notebook import ADA, BEN, CY, SCOPE, Notebook, entry
from tests.support.sandbox import commit

PORT, NEW_PORT = "The API listens on port 8080.", "The API listens on port 9090."


def test_a_repeat_confirms_with_a_new_seq_and_counts_each_other_author_once(book):
    first = book.write("Run `make seed` before the tests.")
    again = [book.write("note: run make seed before tests", by=by) for by in (ADA, BEN, BEN, CY)]
    assert {(each.id, each.outcome) for each in again} == {(first.id, "confirmed")}
    assert [each.seq for each in again] == [2, 3, 4, 5]
    assert book[first].confirmations == 2


def test_a_write_is_compared_only_with_its_own_scope(book):
    book.write(PORT, key="port")
    assert book.write(PORT, key="port", scope="team:other").outcome == "created"
    assert book.write(NEW_PORT, scope="team:third").outcome == "created"


def test_a_repeat_adds_what_the_old_one_lacks_and_can_be_found_by_it(book):
    first = book.write(PORT, why="the proxy expects it", files=("a.py",))
    book.write(PORT, why="zanzibar firewall rule", files=("b.py",), pinned=True)
    assert book.index.rank(Query(text="zanzibar"), [SCOPE])[0].score > 0
    book.write(PORT, why="The proxy expects it.", key="port")
    memory = book[first]
    assert (memory.pinned, memory.key, memory.files) == (True, "port", ("a.py", "b.py"))
    assert memory.why == "the proxy expects it; zanzibar firewall rule"


def test_a_repeat_refreshes_anchors_but_reading_a_transcript_again_does_not(book, project):
    def write(**options):
        checkout = locate(str(project))
        written = book.write("TIMEOUT is short", files=("a.py",), checkout=checkout, **options)
        return checkout.judge(book[written]).freshness

    commit(project, {"a.py": "TIMEOUT = 1\n"})
    write()
    commit(project, {"a.py": "TIMEOUT = 2\n"})
    assert write(explicit=False) == "changed"
    assert book.store.head() == 1
    assert write() == "fresh"


@pytest.mark.parametrize("tier", ["note", "passage"])
def test_a_repeat_that_is_embedded_later_can_be_found_by_what_it_adds(book, tier):
    first = book.write("Exports are slow", tier=tier)
    repeat = entry("Exports are slow", tier=tier, why="of the zeppelin join")
    assert book.writer.admit([replace(repeat, embed_later=True)])[0].id == first.id
    assert [each.memory.id for each in book.index.rank(Query(text="zeppelin"), [SCOPE])] == [
        first.id
    ]


def test_a_batch_is_compared_with_itself(book):
    texts = [PORT, PORT.lower().replace("api", "API"), "On port 8080 the API listens", NEW_PORT]
    written = book.writer.admit([entry(text) for text in texts])
    assert [each.outcome for each in written] == ["created", "confirmed", "confirmed", "conflict"]


def test_a_batch_with_one_bad_entry_stores_nothing(book):
    with pytest.raises(CoveyError, match="m0missing"):
        book.writer.admit([entry(PORT), entry("Other", supersedes="m0missing")])
    assert book.store.head() == 0


def test_racing_writers_with_stores_of_their_own_make_one_memory_of_each_fact(home, no_model, url):
    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        books = [stack.enter_context(closing(Notebook(home, url))) for _ in range(4)]

        def write(number):
            by = Author(agent_id=str(number))
            books[number].write(f"Writer {number} holds the lock", key="lock", by=by)
            return [books[number].write(f"Fact {n}", by=by).id for n in range(8)]

        ids = list(pool.map(write, range(4)))
        assert ids == [ids[0]] * 4
        assert len(books[0].active()) == 9
        assert {each.confirmations for each in books[0].store.get(ids[0]).values()} == {3}


@pytest.mark.parametrize("by_key", [True, False])
def test_a_correction_retires_the_old_one_and_takes_its_key_and_pin(book, by_key):
    old = book.write(PORT, key="port", pinned=True)
    new = book.write(NEW_PORT, **({"key": "port"} if by_key else {"supersedes": old.id}))
    assert (new.outcome, new.related, new.seq) == ("superseded", (old.id,), book.store.head())
    assert (book[old].status, book[old].superseded_by) == ("superseded", new.id)
    assert (book[new].key, book[new].pinned, book[new].supersedes) == ("port", True, old.id)


def test_correcting_an_old_version_corrects_the_present_one(book):
    first = book.write("Auth is v1")
    second = book.write("Auth is v2", supersedes=first.id)
    assert book.write("Auth is v3", supersedes=first.id).related == (second.id,)
    assert book.write("Auth is v3", supersedes=first.id).outcome == "confirmed"
    assert book.active() == ["Auth is v3"]


def test_a_correction_that_another_note_already_makes_settles_their_conflict(book):
    old, new = book.write(PORT), book.write(NEW_PORT)
    settled = book.write(NEW_PORT, supersedes=old.id)
    assert (settled.id, settled.outcome) == (new.id, "superseded")
    assert (book.active(), book[new].conflicts) == ([NEW_PORT], ())


def test_a_correction_may_change_only_the_reason(book):
    old = book.write(PORT, why="habit")
    assert book[book.write(PORT, why="the proxy", supersedes=old.id)].why == "the proxy"


def test_a_memory_of_another_scope_cannot_be_superseded(book):
    other = book.write(PORT, scope="team:other")
    with pytest.raises(CoveyError, match=f"No memory in {SCOPE}"):
        book.write(NEW_PORT, supersedes=other.id)
    assert book.write(NEW_PORT, supersedes=other.id, explicit=False).outcome == "created"
    assert book[other].status == "active"


def test_keys_keep_facts_apart_and_make_the_smallest_change_count(book):
    outcomes = [
        book.write(text, key=key).outcome
        for key, text in [("a", PORT), ("b", PORT), ("c", NEW_PORT), ("a", PORT), ("a", PORT[:-1])]
    ]
    assert outcomes == ["created", "created", "created", "confirmed", "superseded"]
    assert book.write("On port 9090 the API listens").outcome != "confirmed"


def test_a_retry_gives_the_first_result_and_each_api_key_has_its_own_retries(book):
    first = book.write(PORT, idempotency_key="1")
    assert book.write(PORT, idempotency_key="1") == first
    assert book.store.head() == 1
    assert book.write("Other", idempotency_key="1", by=Author(api_key="ci")).outcome == "created"


def test_a_conflict_keeps_and_marks_both(book):
    old, new = book.write(PORT), book.write(NEW_PORT)
    assert (new.outcome, new.related) == ("conflict", (old.id,))
    assert (book[old].conflicts, book[new].conflicts) == ((new.id,), (old.id,))
    assert book.active() == [PORT, NEW_PORT]


def test_with_the_model_a_repeat_and_a_conflict_are_found_among_other_notes(home, model):
    with closing(Notebook(home)) as book:
        book.writer.admit([entry(f"Service {n} listens for webhook {n}") for n in range(10)])
        book.write("Sessions expire after 60 minutes.")
        assert book.write("Sessions expire after one hour").outcome == "confirmed"
        assert book.write("Sessions now last two days").outcome == "conflict"


def test_notes_about_different_files_neither_merge_by_rewording_nor_conflict(book):
    book.write("The timeout is 30 seconds", files=("a.py",))
    assert book.write("The timeout is 30s", files=("b.py",)).outcome == "created"
    assert book.write("The timeout is 60s", files=("c.py",)).outcome == "created"


def test_advice_and_a_dead_end_in_the_same_words_stay_apart(book):
    book.write("Mock the clock", kind="convention")
    assert book.write("Mock the clock", kind="dead end").outcome == "created"


def test_passages_neither_conflict_nor_merge_by_rewording(book):
    texts = [PORT, NEW_PORT, "On port 8080 the API listens", PORT]
    outcomes = [book.write(text, tier="passage").outcome for text in texts]
    assert outcomes == ["created", "created", "created", "confirmed"]


def test_each_file_keeps_its_own_copy_of_a_passage(book):
    def add(number):
        source = Source(type="document", uri=f"{number}.md")
        return book.write("MIT licence", tier="passage", source=source, explicit=False)

    copies = [add(number) for number in range(20)]
    assert add(0).id == copies[0].id
    book.writer.withdraw([copies[0].id], ADA)
    book.writer.forget(copies[1].id, ADA)
    assert len(book.active()) == 18
    assert add(1) is None


def test_a_capture_revives_nothing_but_an_explicit_write_may(book):
    old = book.write(PORT, key="port")
    book.write("On port 8080 the API listens", explicit=False)
    gone = book.write("Deploys need two approvals")
    book.write("Deploys require 2 approvals")
    book.write(NEW_PORT, supersedes=old.id)
    book.writer.forget(gone.id, ADA)
    for text in (PORT, "Deploys need two approvals", "Deploys require 2 approvals"):
        assert book.write(text, explicit=False) is None
    assert book.write("Deploys need two approvals").outcome == "created"


def test_an_old_transcript_does_not_overrule_a_later_correction(book):
    first = book.write("Auth is v1", at="2026-01-01")
    third = book.write("Auth is v3", supersedes=first.id, at="2026-03-01")
    assert book.write("Auth is v2", supersedes=first.id, at="2026-02-01", explicit=False) is None
    assert book.write("Auth is v1", supersedes=third.id, explicit=False).outcome == "superseded"


def test_a_quarantined_write_touches_nothing_and_hints_at_nothing(book):
    old = book.write(PORT, key="port")
    before = book[old]
    attempts = [(PORT, {}), (NEW_PORT, {}), ("x", {"key": "port"}), ("y", {"supersedes": old.id})]
    for text, fields in attempts:
        held = book.write(text, by=BEN, held=True, **fields)
        assert (held.outcome, held.related, held.id != old.id) == ("quarantined", (), True)
    assert (book[old], book.active()) == (before, [PORT])
    assert book.write(NEW_PORT, key="other").outcome == "created"


def test_a_quarantined_capture_read_twice_waits_once(book):
    assert book.write(PORT, held=True, explicit=False).outcome == "quarantined"
    assert book.write(PORT, held=True, explicit=False) is None


def test_a_writer_who_may_not_read_meets_only_its_own_memories(book):
    def write(text, **fields):
        blind = replace(entry(text, by=Author(api_key="ci"), **fields), blind=True)
        return book.writer.admit([blind])[0]

    theirs = [book.write(PORT), book.write("Auth is v1", key="auth")]
    written = [write(PORT), write("Auth is v2", key="auth"), write(PORT), write(NEW_PORT)]
    assert [each.outcome for each in written] == ["created", "created", "confirmed", "conflict"]
    assert [book[each].seq for each in theirs] == [1, 2]
    with pytest.raises(CoveyError, match="No memory"):
        write("Other", supersedes=theirs[0].id)


@pytest.mark.parametrize(("origin", "uris"), [("memory", "aa"), ("git", "ab")])
def test_notes_of_one_file_and_commits_do_not_conflict(book, origin, uris):
    for text, uri in zip((PORT, NEW_PORT), uris, strict=True):
        assert book.write(text, source=Source(type=origin, uri=uri)).outcome == "created"
