"""The quick first pass over whole segments: which memories are worth measuring closely."""

import math
from collections.abc import Sequence

import numpy as np

from covey.recall.index.encoded_query import EncodedQuery, QueryPart
from covey.recall.index.features import Features, Hashes, Numbers, as_cue
from covey.recall.index.segment import Rows, Segment, vectors_of
from covey.text.embedder import Vectors, quantized

_WIDTH = 100
"""How many rows each of the two searches hands to exact cosines."""
_MOST_POSTINGS = 50_000
_PRIOR_SIZE = 20
"""Rarity is judged as if a store held this many more memories, so that it works in a store of 1."""
_LEAST_RARITY = 0.3
"""Or a subject would drop out of briefs just because many notes are about it."""
_K1, _B = 1.2, 0.75  # BM25's usual constants


class TermStatistics:
    """How terms are spread over the segments that one reader searches."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = segments
        self.size = sum(len(segment.rows) for segment in segments)
        total_length = sum(segment.total_length for segment in segments)
        self._usual_length = max(total_length, 1) / max(self.size, 1)
        self._directions: dict[QueryPart, Vectors] = {}

    def spread(self, terms: Hashes) -> Rows:
        spread = np.zeros(len(terms), np.intp)
        for segment in self.segments:
            spread += segment.spread(terms)
        return spread

    def rarity(self, spread: Rows) -> Numbers:
        """About 1 for a term that one memory holds, whatever the size of the store."""
        size = self.size + _PRIOR_SIZE + 1
        return np.maximum(np.log(size / (spread + 0.5)) / math.log(size), _LEAST_RARITY)

    def saturated(self, counts: Rows, lengths: Rows) -> Numbers:
        """What BM25 gives for a term's count in a memory of some length."""
        return counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * lengths / self._usual_length))

    def direction(self, part: QueryPart) -> Vectors:
        """The meaning of a whole part, led by its rarest terms."""
        if part not in self._directions:
            read = slice(len(part.vectors))
            shares = self.rarity(self.spread(part.terms[read])) * part.emphasis[read]
            self._directions[part] = quantized(shares @ part.vectors)
        return self._directions[part]


def shortlist(encoded: EncodedQuery, statistics: TermStatistics, count: int) -> list[str]:
    """About the best `count` memories, best first."""
    scores: dict[str, float] = {}
    for part in encoded.parts:
        terms, worth = _rarest(part, encoded.paths, statistics)
        direction = statistics.direction(part)
        for segment in statistics.segments:
            which, holders, counts = segment.postings(terms)
            gains = worth[which] * statistics.saturated(
                np.maximum(counts, 1), segment.lengths[holders]
            )
            # Whole numbers add up alike in any order, and the order depends on history.
            words = np.bincount(holders, np.rint(gains * 1e6), len(segment.ids))
            if direction.any():
                width = max(count, _WIDTH)
                rows = np.union1d(segment.highest(words, width), segment.near(direction, width))
                rough = 1 + segment.cosines(rows, direction) + words[rows] / 1e6 / 2
            else:
                rows = np.sort(segment.highest(words, count))
                rough = 1 + words[rows] / 1e6 / 2
            best = segment.highest(rough, count, rows)
            for row, score in zip(
                best.tolist(), rough[rows.searchsorted(best)].tolist(), strict=True
            ):
                scores[segment.ids[row]] = max(score, scores.get(segment.ids[row], 0))
    return sorted(scores, key=lambda key: (-scores[key], key))[:count]


def similarities(features: Sequence[Features]) -> Numbers:
    """The cosine of each pair: of their vectors where both have one, or else of their terms."""
    vectors = vectors_of(features).astype(np.float64)
    norms = np.linalg.norm(vectors, axis=1)
    scales = np.outer(norms, norms)
    table: Numbers = vectors @ vectors.T / np.maximum(scales, 1)
    terms = [set(np.frombuffer(each.terms, np.uint32).tolist()) for each in features]
    for one, other in zip(*np.nonzero(scales == 0), strict=True):
        sizes = len(terms[one]) * len(terms[other])
        table[one, other] = len(terms[one] & terms[other]) / math.sqrt(sizes or 1)
    return table.clip(0, 1)


def _rarest(part: QueryPart, paths: Hashes, statistics: TermStatistics) -> tuple[Hashes, Numbers]:
    """Terms and their worth, less the commonest, which cost most to look up and tell least."""
    terms = np.concatenate([part.terms, as_cue(part.terms), paths])
    scaled = part.focus / keyword_scale(part)
    emphasis = np.concatenate([scaled, scaled / 2, np.full(len(paths), 2)])
    spread = statistics.spread(terms)
    order = np.lexsort((terms, spread))
    kept = order[spread[order].cumsum() - spread[order] < _MOST_POSTINGS]
    return terms[kept], emphasis[kept] * statistics.rarity(spread[kept])


def keyword_scale(part: QueryPart) -> float:
    """A long query shares more words with anything."""
    return math.sqrt((part.emphasis**2).sum() + 1)
