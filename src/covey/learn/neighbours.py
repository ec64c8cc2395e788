"""The notes that a claim may repeat or contradict: those that hold most of its rarest terms.

All claims are looked up in one pass, since a pass costs little more for many than for one.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from covey.recall.index.features import Hashes, weights
from covey.recall.index.segment import Rows, Segment

_RAREST = 7
_MISSING = 4
"""How many of those a neighbour may lack: a verb, a value and its unit, a synonym."""
_MOST_POSTINGS = 5000
_ROW_BITS, _WORTH_BITS = 24, 12


def nearest(
    claims: Sequence[Hashes], segments: Sequence[Segment], count: int, *, rows: Rows | None = None
) -> list[list[str]]:
    """For each claim's distinct terms, the ids of its nearest notes, the nearest first.

    `rows` gives the claims' own places in the segment. Each then meets only the notes before it.
    """
    found: list[list[tuple[float, str]]] = [[] for _ in claims]
    for segment in segments:
        for claim, share, row in _nearest(claims, segment, count, rows):
            found[claim].append((share, segment.ids[row]))
    return [[key for _, key in sorted(each, key=lambda pair: -pair[0])[:count]] for each in found]


def _nearest(
    claims: Sequence[Hashes], segment: Segment, count: int, rows: Rows | None
) -> Iterable[tuple[int, float, int]]:
    """A claim's place, the share of its worth that a note holds, and that note's row."""
    terms = np.concatenate(claims)
    owners = np.repeat(np.arange(len(claims)), [len(claim) for claim in claims])
    spread = segment.spread(terms) - (rows is not None)
    kept = _rarest(owners, spread)
    terms, owners, size = terms[kept], owners[kept], len(segment.ids)
    rarity = np.log((size + 20) / spread[kept]) / np.log(size + 20)
    worth = (weights(terms) * rarity * (2**_WORTH_BITS - 2)).astype(np.int64) + 1

    # One sort brings together what a claim shares with a note, and the worth rides along.
    which, holders, _ = segment.postings(terms)
    shared = ((owners << _ROW_BITS + _WORTH_BITS) + worth)[which] + (holders << _WORTH_BITS)
    shared.sort()
    pairs = shared >> _WORTH_BITS
    if not len(pairs):
        return ()
    edges = np.concatenate([[0], np.flatnonzero(pairs[1:] != pairs[:-1]) + 1, [len(pairs)]])
    pairs, totals = pairs[edges[:-1]], np.append(0, (shared & 2**_WORTH_BITS - 1).cumsum())
    claim, row, sums = pairs >> _ROW_BITS, pairs & 2**_ROW_BITS - 1, np.diff(totals[edges])
    enough = np.diff(edges) >= (np.bincount(owners, minlength=len(claims)) - _MISSING)[claim]
    near = np.flatnonzero(enough & segment.notes[row] & (rows is None or row < rows[claim]))
    near = near[_leading(claim[near], sums[near], count)]
    claim, row = claim[near], row[near]
    share = sums[near] / np.bincount(owners, worth)[claim]
    # Of those that share as much, the shortest has the least else to say.
    order = np.lexsort((-row, segment.lengths[row], -share, claim))
    best = order[_places(claim[order]) < count]
    return zip(claim[best].tolist(), share[best].tolist(), row[best].tolist(), strict=True)


def _leading(groups: Rows, scores: Rows, count: int) -> Rows:
    """For sorted groups, the places of the `count` highest scores in each, and of their equals."""
    keys = (groups << 32) - scores
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    sizes = np.diff(starts, append=len(groups))
    last = np.sort(keys)[starts + np.minimum(sizes, count) - 1]
    return np.flatnonzero(keys <= np.repeat(last, sizes))


def _rarest(owners: Rows, spread: Rows) -> Rows:
    """The places of each claim's rarest terms. The others cost most to look up, and tell least."""
    held = np.flatnonzero(spread > 0)
    order = held[np.lexsort((spread[held], owners[held]))]
    places, before = _places(owners[order]), spread[order].cumsum() - spread[order]
    before -= before[np.arange(len(order)) - places]
    kept: Rows = order[(places < _RAREST) & (before < _MOST_POSTINGS)]
    return kept


def _places(groups: Rows) -> Rows:
    """For sorted numbers, the place of each among its equals."""
    return np.arange(len(groups)) - groups.searchsorted(groups)
