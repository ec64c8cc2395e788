"""How well each episode of a segment fits a query: by its words, its meaning and its files."""

import math

import numpy as np

from covey.recall.index.encoded_query import EncodedQuery, QueryPart
from covey.recall.index.features import Numbers
from covey.recall.index.segment import Rows, Segment
from covey.recall.index.shortlist import TermStatistics, keyword_scale

MATCH = 1.35
"""The score at which an episode is worth sending unasked."""
_WIDTH = 100
"""How many rows each of the two searches, by words and by meaning, hands to exact cosines."""
_MOST_POSTINGS = 50_000
_MEANING = 2.0
_UNREAD = 0.8
"""Where the model has not read both, a unit of the words' score stands for this much meaning."""
_FILE = 0.4
_K1, _B = 1.2, 0.75  # BM25's usual constants
_USUAL_TERMS = 130
"""A shorter episode gains nothing more by being short, or one-line commits would beat any talk."""


class Scores:
    """One query's scores in one segment. About 1.3 is a match, and 2 a strong one."""

    def __init__(self, query: EncodedQuery, segment: Segment, statistics: TermStatistics) -> None:
        self.segment, self._statistics = segment, statistics
        self._parts = [
            (self._words(part), statistics.direction(part), _MEANING * part.penalty / 10)
            for part in query.parts
        ]
        which, holders, _ = segment.postings(query.paths)
        rarity = statistics.rarity(statistics.spread(query.paths))
        self._files = np.bincount(holders, rarity[which], len(segment.ids))
        self._cited = np.unique(holders)

    def shortlist(self) -> Rows:
        """The rows that any part of the query, or a file in hand, points to."""
        found = [self.segment.highest(self._files[self._cited], _WIDTH, self._cited)]
        for words, direction, _ in self._parts:
            found.append(self.segment.highest(words, _WIDTH))
            if direction.any():
                found.append(self.segment.near(direction, _WIDTH))
        return np.unique(np.concatenate(found))

    def of(self, rows: Rows) -> Numbers:
        """Each row's score for the part of the query that it fits best."""
        fits = []
        for words, direction, penalty in self._parts:
            read = (self.segment.norms[rows] > 0) & direction.any()
            cosines = self.segment.cosines(rows, direction)
            meaning = np.where(read, _MEANING * cosines, np.minimum(_UNREAD * words[rows], 1))
            fits.append(words[rows] + meaning - penalty)
        scores: Numbers = np.max(fits, axis=0) + _FILE * self._files[rows].clip(max=1)
        return scores.round(6)

    def _words(self, part: QueryPart) -> Numbers:
        """BM25 for every row, less the commonest terms, which cost most and tell least."""
        spread = self._statistics.spread(part.terms)
        order = np.lexsort((part.terms, spread))
        kept = order[spread[order].cumsum() - spread[order] < _MOST_POSTINGS]
        worth = (self._statistics.rarity(spread) * part.emphasis)[kept] / keyword_scale(part)
        which, holders, counts = self.segment.postings(part.terms[kept])
        length = np.maximum(self.segment.lengths[holders] / _USUAL_TERMS, 0.5)
        gains = worth[which] * counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * length))
        # Whole numbers add up alike in any order, and the order depends on history.
        return np.bincount(holders, np.rint(gains * 1e6), len(self.segment.ids)) / 1e6


def chance(size: int) -> float:
    """What the best of so many episodes gains by accident, over the best of a few hundred."""
    return 0.05 * math.log(max(size / 500, 1))


def as_probability(score: float) -> float:
    """On the scale of a note's match, where 0.5 is just worth sending."""
    return 1 / (1 + math.exp(4 * (MATCH - score)))


def score_for(probability: float) -> float:
    """The score that a `threshold` setting asks for."""
    if not 0 < probability < 1:
        return math.inf if probability else 0
    return MATCH + math.log(probability / (1 - probability)) / 4
