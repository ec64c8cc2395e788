"""An inverted index: for each term, the rows that hold it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey.recall.index.features import Features, Hashes
from covey.recall.index.mapped import release

Rows = NDArray[np.intp]
Words = NDArray[np.uint32]
Run = NDArray[np.uint64]
"""Sorted postings. Each is a term's hash (32 bits), a row (24) and the term's count there (8)."""

_RECENT_POSTINGS = 20_000
_AT_ONCE = 1 << 18
_EMPTY: Run = np.zeros(0, np.uint64)


class Settled(NamedTuple):
    """A run in half the space, with each term's hash kept once."""

    postings: Words
    terms: Hashes
    starts: Words
    """Where each term's postings begin, and then where the last one's end."""

    def ranges(self, terms: Hashes) -> tuple[Rows, Rows]:
        first, last = (self.terms.searchsorted(terms, side) for side in ("left", "right"))
        starts = self.starts[first].astype(np.intp)
        return starts, self.starts[last] - starts

    def pieces(self) -> Iterator[tuple[int, int]]:
        """Spans of `terms` with few enough postings to work on at once. At least one."""
        marks = np.arange(_AT_ONCE, len(self.postings), _AT_ONCE, dtype=np.uint32)
        cuts = set(self.starts.searchsorted(marks).tolist()) - {len(self.terms)}
        for span in pairwise([0, *sorted(cuts), len(self.terms)]):
            yield span
            release(self.postings)

    def run(self, first: int, last: int, rows: NDArray[np.bool_]) -> Run:
        """The postings of a span of terms, for the rows that are marked."""
        starts = self.starts[first : last + 1]
        postings = self.postings[starts[0] : starts[-1]]
        wanted = rows.take(postings >> 8)
        if not wanted.any():
            return _EMPTY
        terms = np.repeat(self.terms[first:last], np.diff(starts))[wanted]
        return (terms.astype(np.uint64) << 32 | postings[wanted]).astype(np.uint64, copy=False)


_NOTHING = Settled(np.zeros(0, np.uint32), np.zeros(0, np.uint32), np.zeros(1, np.uint32))


class Postings:
    """A long run that is seldom rewritten, and so can be mapped from a file, and a short one.

    No array is changed in place, so a shallow copy stays as it was.
    """

    def __init__(self, settled: Settled = _NOTHING, rows: int = 0) -> None:
        self._settled, self._recent = settled, _EMPTY
        self._gone = np.zeros(rows, np.bool_)
        """For each row of the long run, whether it has been removed."""
        self._removed = _EMPTY
        """The postings of those rows, to count them out."""

    def add(self, features: Sequence[Features], first_row: int) -> None:
        """A memory's context is posted too, with counts of 0."""
        terms = np.frombuffer(b"".join(each.terms + each.context for each in features), np.uint32)
        padded = (each.counts + bytes(len(each.context) // 4) for each in features)
        counts = np.frombuffer(b"".join(padded), np.uint8)
        sizes = [(len(each.terms) + len(each.context)) // 4 for each in features]
        end = first_row + len(features)
        rows = np.repeat(np.arange(first_row, end, dtype=np.uint64), sizes)
        new = np.sort(terms.astype(np.uint64) << 32 | rows << 8 | counts)
        self._recent = _merged(self._recent, new)
        if len(self._recent) > max(_RECENT_POSTINGS, len(self._settled.postings) // 16):
            *postings, terms, starts = (array for _, array in _compacted(self._whole()))
            self._settled = Settled(np.concatenate(postings), terms, starts)
            self._recent, self._removed, self._gone = _EMPTY, _EMPTY, np.zeros(end, np.bool_)

    def remove(self, rows: Sequence[int], size: int) -> None:
        leaving = np.zeros(size, np.bool_)
        leaving[rows] = True
        self._recent = self._recent[~leaving[_rows(self._recent)]]
        if min(rows) < len(self._gone):
            self._gone = self._gone | leaving[: len(self._gone)]
            theirs = [self._settled.run(*span, leaving) for span in self._settled.pieces()]
            self._removed = _merged(self._removed, *theirs)

    def spread(self, terms: Hashes) -> Rows:
        """How many rows hold each term."""
        held = self._settled.ranges(terms)[1] + _ranges(self._recent, terms)[1]
        return held - _ranges(self._removed, terms)[1] if len(self._removed) else held

    def find(self, terms: Hashes) -> tuple[Rows, Rows, Rows]:
        """For each time that a row holds one of `terms`: which term, the row, and the count."""
        which, places = _places(*self._settled.ranges(terms))
        found = self._settled.postings[places]
        release(self._settled.postings)
        if len(self._removed):
            kept = ~self._gone[found >> 8]
            which, found = which[kept], found[kept]
        later, places = _places(*_ranges(self._recent, terms))
        postings = np.concatenate([found, self._recent[places].astype(np.uint32)], dtype=np.intp)
        return np.concatenate([which, later]), postings >> 8, postings & 0xFF

    def renumbered(self, kept: Rows, size: int) -> Iterator[tuple[str, Words]]:
        """The fields of one `Settled`, with the rows that are left numbered from 0."""
        shifts = np.zeros(size, np.uint32)
        shifts[kept] = (kept - np.arange(len(kept))) << 8
        return _compacted(run - shifts[_rows(run)] for run in self._whole())

    def _whole(self) -> Iterator[Run]:
        """Both runs as one, in pieces that share no term."""
        settled, recent, left = self._settled, self._recent, ~self._gone
        for first, last in settled.pieces():
            following = settled.terms[last : last + 1]
            end = _ranges(recent, following)[0][0] if len(following) else len(recent)
            yield _merged(settled.run(first, last, left), recent[:end])
            recent = recent[end:]


def _compacted(runs: Iterable[Run]) -> Iterator[tuple[str, Words]]:
    """The fields of a `Settled` in their order, the first in pieces."""
    terms, starts, size = [], [], 0
    for run in runs:
        hashes = (run >> 32).astype(np.uint32)
        firsts = np.flatnonzero(np.diff(hashes, prepend=-1))
        terms.append(hashes[firsts])
        starts.append((firsts + size).astype(np.uint32))
        size += len(run)
        yield "postings", run.astype(np.uint32)
    yield "terms", np.concatenate(terms)
    yield "starts", np.concatenate([*starts, np.array([size], np.uint32)])


def _rows(run: Run) -> NDArray[np.integer]:
    return run.astype(np.uint32) >> 8


def _places(starts: Rows, sizes: Rows) -> tuple[Rows, Rows]:
    """For each place in these ranges: which range, and the place."""
    shifts = np.repeat(starts - (sizes.cumsum() - sizes), sizes)
    return np.repeat(np.arange(len(sizes)), sizes), np.arange(len(shifts)) + shifts


def _ranges(run: Run, terms: Hashes) -> tuple[Rows, Rows]:
    lowest = terms.astype(np.uint64) << 32
    starts = run.searchsorted(lowest)
    return starts, run.searchsorted(lowest | 0xFFFFFFFF, "right") - starts


def _merged(*runs: Run) -> Run:
    merged = np.concatenate(runs)
    merged.sort(kind="stable")  # which merges sorted runs in one pass
    return merged
