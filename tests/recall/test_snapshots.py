import shutil
from contextlib import closing
from dataclasses import replace

import pytest

from covey.model import Author
from covey.recall import Index, Query
from covey.recall.index import postings, saved, upkeep
from covey.recall.index.features import hashes
from covey.store import open_store
from covey.text import terms

WEBHOOKS = "Webhook handlers are wrapped in withSpan, because traces break without it"
SUBJECTS = ["invoice", "webhook", "cart", "login", "export", "zanzibar"]


@pytest.fixture
def kept(library, no_model, tmp_path, monkeypatch):
    """A library whose index has been saved. `restarted()` gives that of a new process."""
    monkeypatch.setattr(upkeep, "_LEAST_CHANGES", 3)
    monkeypatch.setattr(postings, "_RECENT_POSTINGS", 10)
    library.folder = tmp_path / "index"
    library.restarted = lambda: Index(library.store, folder=library.folder)
    library.index = library.restarted()
    library.notes = [library.add(f"The {each} job retries each webhook") for each in SUBJECTS]
    library.index.maintain()
    (library.file,) = library.folder.iterdir()
    return library


def verdicts(library, index):
    ranked = (library.rank(text, index=index) for text in ("webhook", "cart job", "zanzibar"))
    return [[(each.memory.id, each.score, each.reason) for each in found] for found in ranked]


def test_a_start_reads_the_file_and_the_feed_and_not_the_whole_scope(kept, monkeypatch):
    kept.forget(kept.notes[0])
    kept.put(replace(kept.notes[1], why="the cart is locked"), "confirmed")
    kept.add(WEBHOOKS)
    expected = verdicts(kept, Index(kept.store))
    monkeypatch.delattr(saved.SavedFeatures, "batches")
    assert verdicts(kept, kept.index) == verdicts(kept, kept.restarted()) == expected
    assert kept.restarted().status().pending == 6
    kept.index.maintain()  # saves it again, without the rows that were removed
    assert verdicts(kept, kept.index) == verdicts(kept, kept.restarted()) == expected


def test_what_was_embedded_after_the_save_is_not_lost(kept, monkeypatch):
    monkeypatch.delenv("COVEY_MODEL_DIR")
    monkeypatch.setattr(upkeep, "_LEAST_CHANGES", 1000)
    kept.index = kept.restarted()
    assert not kept.index.maintain()
    assert kept.found("customer sign-in", index=kept.restarted())[0] == kept.notes[3].id
    assert kept.restarted().status().pending == 0


def test_while_memories_wait_for_the_model_not_every_step_saves(kept, monkeypatch):
    monkeypatch.delenv("COVEY_MODEL_DIR")
    monkeypatch.setattr(upkeep, "_STEP", 2)
    monkeypatch.setattr(upkeep, "_LEAST_CHANGES", 1)
    kept.index, files = kept.restarted(), [kept.file.read_bytes()]
    for more in (True, True, False):
        assert kept.index.maintain() == more
        files.append(kept.file.read_bytes())
    assert files[0] != files[1] == files[2] != files[3]


@pytest.mark.parametrize("harm", ["deleted", "empty", "cut short", "header", "arrays"])
def test_a_lost_or_damaged_file_is_made_again(kept, harm):
    expected, whole = verdicts(kept, Index(kept.store)), kept.file.read_bytes()
    shutil.rmtree(kept.folder)
    harmed = {
        "empty": b"",
        "cut short": whole[:-100],
        "header": whole[:-60] + b"\xff" * 8 + whole[-52:],
        "arrays": whole[:128] + b"\xff" * 64 + whole[192:],
    }
    if harm in harmed:
        kept.folder.mkdir()
        kept.file.write_bytes(harmed[harm])
    index = kept.restarted()
    index.maintain()
    assert verdicts(kept, index) == expected
    assert kept.file.read_bytes() == whole


def test_a_file_from_before_a_database_was_copied_back_is_not_used(kept, home, tmp_path):
    kept.store.scrub()  # which empties the log into the database
    shutil.copytree(home, tmp_path / "earlier")
    for subject in SUBJECTS:
        kept.add(f"The {subject} table is sharded")
    kept.index.maintain()
    with closing(open_store(tmp_path / "earlier")) as store:
        earlier = type(kept)(store)
        later = [earlier.add(f"The {each} page is cached").id for each in SUBJECTS * 2]
        found = Index(store, folder=kept.folder).rank(Query(text="cached"), [kept.scope])
    assert {each.memory.id for each in found} == set(later)


@pytest.mark.parametrize("by", ["this process", "another"])
def test_a_purge_leaves_no_trace_of_its_words_on_disk(kept, by):
    trace = hashes(terms("zanzibar")).tobytes()
    assert trace in kept.file.read_bytes()
    with kept.store.transaction() as transaction:
        transaction.put(replace(kept.notes[-1], text="", status="forgotten"), "purged", Author())
    if by == "this process":
        kept.index.erase(kept.scope)
        assert not kept.file.exists()
    (kept.index if by == "this process" else kept.restarted()).maintain()
    assert trace not in kept.file.read_bytes()


def test_a_folder_that_cannot_be_written_costs_only_speed(kept, caplog):
    index = Index(kept.store, folder=kept.file / "below a file")
    assert not index.maintain()
    assert "Could not save the index" in caplog.text
    assert verdicts(kept, index) == verdicts(kept, kept.index)
