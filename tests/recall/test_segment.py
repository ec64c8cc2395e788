import random

import numpy as np

from covey.recall.index import mapped, postings, row_vectors
from covey.recall.index.features import Features
from covey.recall.index.scope_index import ScopeIndex
from covey.recall.index.snapshots import Snapshot, Snapshots
from covey.text.embedder import DIMENSIONS

TERMS = np.array([0, *range(8, 160, 8), 2**32 - 4], np.uint32)
IDS = [f"m{number}" for number in range(30)] + ["m1-and-far-longer-than-the-rest", "mémoire"]


def features(chance):
    terms = np.array(chance.sample(TERMS.tolist(), chance.randrange(6)), np.uint32)
    vector = chance.choice([b"", chance.randbytes(DIMENSIONS)])
    counts = bytes(chance.randrange(1, 256) for _ in terms)
    return Features(False, terms.tobytes(), counts, b"", vector=vector)


def test_a_segment_holds_what_was_put_through_changes_and_saves(library, tmp_path, monkeypatch):
    monkeypatch.setattr(postings, "_RECENT_POSTINGS", 10)
    monkeypatch.setattr(postings, "_AT_ONCE", 7)
    monkeypatch.setattr(row_vectors, "_AT_ONCE", 3)
    monkeypatch.setattr(mapped, "_MOST_KEPT_BYTES", 0)
    files, chance = Snapshots(tmp_path, library.store, "english"), random.Random(0)
    index, held, probe = ScopeIndex(), {}, np.ones(DIMENSIONS, np.int8)
    for step in range(150):
        new = {key: features(chance) for key in chance.sample(IDS, 2)}
        gone = chance.sample(IDS, chance.randrange(3))
        index.put(new)
        index.remove(gone)
        held = {key: each for key, each in (held | new).items() if key not in gone}
        if step % 10 == 5:
            frozen = ScopeIndex(*(segment.frozen() for segment in index.segments))
            index.remove(held)  # which must not reach the copy
            assert files.save("team:a", Snapshot(frozen, 0))
            index = files.open("team:a").index

        segment = index.notes
        assert sorted(segment.rows) == sorted(key for key in IDS if key in segment.rows)
        assert (set(segment.rows), len(segment.rows)) == (set(held), len(held))
        expected = sorted(
            (term, key, count)
            for key, each in held.items()
            for term, count in zip(np.frombuffer(each.terms, np.uint32), each.counts, strict=True)
        )
        found = zip(*segment.postings(TERMS), strict=True)
        assert sorted((TERMS[at], segment.ids[row], count) for at, row, count in found) == expected
        assert segment.spread(TERMS).tolist() == [sum(e[0] == t for e in expected) for t in TERMS]
        cosines = segment.cosines(np.array([segment.rows[key] for key in held], np.intp), probe)
        sums = [np.frombuffer(each.vector, np.int8).sum() for each in held.values()]
        assert np.sign(cosines).tolist() == np.sign(sums).tolist()
