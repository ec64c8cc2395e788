"""The close look at a shortlist: a few measures of how each memory fits one part of a query."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from covey.recall.index.encoded_query import QueryPart
from covey.recall.index.features import SIGN_BYTES, Features, Numbers, weights
from covey.recall.index.routine import meaning_of
from covey.recall.index.segment import Rows, blended
from covey.recall.index.shortlist import TermStatistics, keyword_scale
from covey.recall.index.usual import Units, alike, centred, units
from covey.text.embedder import DIMENSIONS

_SAME_TERM = 0.7
"""How alike two uses of one term are taken to be, where either has no vector."""
_SIGNS_LENGTH = 0.8 * DIMENSIONS**0.5
"""Signs keep about 0.8 of a vector's direction, and this scales them back to a cosine."""
_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32) * 2 - 1
"""For each byte, its bits as -1 and 1."""
_MAIN_TERMS = 8
_FEW = 2
_BY_CHANCE, _UNSEEN_RIVALS = 0.25, 3
"""How like a word the best of any note's words is, which stands in where rivals are few."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Signals:
    """How some memories fit one part of a query, with one number for each."""

    meaning: Numbers
    """The cosine between the memory and the query, less the usual meaning."""
    keywords: Numbers
    """BM25, scaled for the length of the query and the size of the store."""
    query_coverage: Numbers
    """How much of the query has a like word in the memory."""
    distinction: Numbers
    """How much better it meets the query's words than its rivals do."""
    note_coverage: Numbers
    """How well the memory's best few words are met by words of the query."""
    covered: Numbers
    """How much of the query it holds word for word, common words aside."""
    common_coverage: Numbers
    """The part of that which most of the store holds too."""
    embedded: NDArray[np.bool_]
    """True where both the query and the memory have embeddings. Else only shared terms count."""
    familiarity: float
    """How many of the rivals hold each of the query's particular words, on a log scale."""
    kinship: float
    """The cosine between the query and all the rivals together, less the usual meaning."""
    technical: float
    """The cosine between the query and the usual meaning."""
    brevity: float
    """From near 0 for a long query to 1 for one with no telling word."""
    penalty: float


class Evidence:
    """The terms of some memories, side by side. Each is compared with the first `rivals`."""

    def __init__(
        self, features: Sequence[Features], statistics: TermStatistics, rivals: int, centre: Units
    ) -> None:
        self._features, self._statistics = features, statistics
        self._rivals, self._centre = rivals, centre
        sizes = np.array([len(each.counts) for each in features])
        self._terms = np.frombuffer(b"".join(each.terms for each in features), np.uint32)
        self._counts = np.frombuffer(b"".join(each.counts for each in features), np.uint8)
        self._owners = np.repeat(np.arange(len(features)), sizes)
        self._places = np.arange(len(self._terms)) - (sizes.cumsum() - sizes)[self._owners]
        self._distinct, self._back = np.unique(self._terms, return_inverse=True)
        rarity = statistics.rarity(statistics.spread(self._distinct))
        self._worth = (rarity * weights(self._distinct))[self._back]
        self.vectors = centred(blended(features), centre)
        self._together = units(self.vectors[:rivals].sum(axis=0))
        self.lengths = np.bincount(self._owners, self._counts, len(features)).astype(np.intp)
        self._signed = np.array([len(each.signs) // SIGN_BYTES for each in features])
        packed = np.frombuffer(b"".join(each.signs for each in features), np.uint8)
        self._signs = _SIGNS.take(packed, axis=0).reshape(-1, DIMENSIONS)

    def signals(self, part: QueryPart) -> Signals:
        spread = self._statistics.spread(part.terms)
        rarity = self._statistics.rarity(spread)
        worth, scale = rarity * part.focus, keyword_scale(part)
        theirs, ours = self._shared(part)
        owners = self._owners[theirs]

        counts = self._counts[theirs].astype(np.intp)
        gains = self._statistics.saturated(counts, self.lengths[owners])

        # A like word tells more where the query's word is itself a telling one.
        telling = (rarity * weights(part.terms)) ** 0.3
        query_coverage, note_coverage = self._likeness(part, telling)
        query_coverage[owners, ours] = np.maximum(query_coverage[owners, ours], _SAME_TERM)
        note_coverage[theirs] = np.maximum(note_coverage[theirs], _SAME_TERM * telling[ours])
        held = np.where(weights(part.terms) == 1, part.pointed, part.emphasis)
        shares = held * (weights(part.terms) == 1) / (held.sum() + 0.25)
        common = shares * (spread > max(self._statistics.size / 2, _FEW))

        by_chance = _UNSEEN_RIVALS * _BY_CHANCE * bool(len(part.vectors))
        by_rivals = query_coverage[: self._rivals].sum(axis=0)
        beyond = query_coverage - (by_rivals + by_chance) / (self._rivals + _UNSEEN_RIVALS)
        particular = part.emphasis * part.particular
        particular /= particular.sum() + 1
        holders = np.bincount(ours[owners < self._rivals], minlength=len(part.terms))
        whole = meaning_of(part.vectors, part.emphasis)
        return Signals(
            meaning=alike(self.vectors, centred(self._statistics.direction(part), self._centre)),
            keywords=self._each(owners, gains * worth[ours]) / scale,
            distinction=(np.maximum(beyond, 0) * worth).sum(axis=1) / scale,
            query_coverage=(query_coverage * worth).sum(axis=1) / (worth.sum() + 1),
            note_coverage=self._best_few(note_coverage * self._worth),
            covered=self._each(owners, shares[ours]),
            common_coverage=self._each(owners, common[ours]),
            embedded=(self._signed > 0) & (len(part.vectors) > 0),
            familiarity=float(particular @ np.log1p(holders)),
            kinship=float(alike(centred(whole, self._centre), self._together)),
            technical=float(alike(units(whole), units(self._centre))),
            brevity=1 / scale,
            penalty=part.penalty,
        )

    def _shared(self, part: QueryPart) -> tuple[Rows, Rows]:
        """For each term that a memory shares with the part, its place here and its place there."""
        starts, ends = (self._distinct.searchsorted(part.terms, side) for side in ("left", "right"))
        places = np.full(len(self._distinct), -1)
        places[starts[starts < ends]] = np.flatnonzero(starts < ends)
        ours = places[self._back]
        return np.flatnonzero(ours >= 0), ours[ours >= 0]

    def _each(self, owners: Rows, values: Numbers) -> Numbers:
        """A sum for each memory."""
        return np.bincount(owners, values, len(self._features)).astype(np.float64)

    def _likeness(self, part: QueryPart, telling: Numbers) -> tuple[Numbers, Numbers]:
        """For each query term its most alike term in each memory, and the other way round."""
        query_coverage = np.zeros((len(self._features), len(part.terms)))
        note_coverage = np.zeros(len(self._terms))
        if count := len(part.vectors) if len(self._signs) else 0:
            vectors = part.vectors.astype(np.float32)
            lengths = np.maximum(np.linalg.norm(vectors, axis=1), 1) * _SIGNS_LENGTH
            # By rows of the query's terms, along which numpy finds a maximum far sooner.
            dots = vectors @ self._signs.T  # whole numbers, so alike wherever a memory stands
            starts = (self._signed.cumsum() - self._signed)[self._signed > 0]
            best = np.maximum.reduceat(dots, starts, 1).T
            query_coverage[self._signed > 0, :count] = best / lengths
            dots *= (telling[:count] / lengths).astype(np.float32)[:, None]
            note_coverage[self._places < self._signed[self._owners]] = dots.max(axis=0)
        return query_coverage, note_coverage

    def _best_few(self, values: Numbers) -> Numbers:
        table = np.zeros((len(self._features), self._places.max(initial=0) + 1))
        table[self._owners, self._places] = values
        best: Numbers = np.sort(table)[:, -_MAIN_TERMS:].sum(axis=1) / _MAIN_TERMS
        return best
