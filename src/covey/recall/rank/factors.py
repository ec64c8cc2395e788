"""The named numbers that the gate weighs. To try a new one, add it here and run the fit."""

import math

import numpy as np

from covey.recall.index.features import Numbers
from covey.recall.rank.measure import Measurements
from covey.recall.rank.signals import Signals
from covey.recall.rank.weights import Factors

_USUAL_LENGTH = 40
"""In terms, of a note."""
_YOUNG_SIZE, _SMALL_SIZE, _GROWN_SIZE = 30, 150, 500
_LARGEST_SIZE = 20_000
"""The fit has seen no larger store, and a score must not go on falling beyond what it has seen."""
_POOR, _CLEAR = -4, 1
"""Matches, in log-odds, beyond which a rival tells no more."""
_USUAL_LIKENESS = 0.25


def match_factors(measured: Measurements, signals: Signals) -> Factors:
    """How each memory fits one part of the query."""
    return {
        "keywords": signals.keywords,
        "meaning": signals.meaning,
        "distinction": signals.distinction,
        "note_coverage": signals.note_coverage,
        # A long text meets more of any query.
        "length": _length(measured),
        "like_a_cue": measured.cues.likeness,
    }


def send_factors(
    measured: Measurements, matches: Numbers, order: Numbers, recency: Numbers
) -> Factors:
    """What surrounds each match: its rivals, the query and the store.

    `matches` has a row for each part of the query, and `order` is what the memories rank by.
    """
    match = matches.max(axis=0)
    return {
        **_store_factors(measured),
        "match": match,
        "third_match": _third(match[: measured.competitors]),
        "place": np.log1p(ahead(order, measured.competitors).clip(0, 5)),
        "like_the_best": _like_the_best(measured, order),
        "recent": recency.clip(0),  # age alone holds no note back
    }


def topic_factors(measured: Measurements, matches: Numbers) -> Factors:
    """What shows whether the query is about this project at all. One number each.

    One part on the subject is enough, whatever was pasted around it.
    """
    rivals, parts, store = slice(measured.competitors), measured.parts, _store_factors(measured)
    grown = measured.size / (_GROWN_SIZE + measured.size)
    brevity = min(part.brevity for part in parts)
    technical = max(part.technical for part in parts)
    familiarity = max(part.familiarity for part in parts)
    coverage = max(float(part.query_coverage[rivals].max()) for part in parts)
    return {
        **store,
        "grown_store": grown,
        "best_match": float(matches[:, rivals].max()),
        "kinship": max(part.kinship for part in parts),
        "familiarity": familiarity,
        # Long notes, and many, hold more of any query's words.
        "rivals_length": float(_length(measured)[rivals].mean()),
        "familiar_in_grown_store": familiarity * grown,
        "coverage_in_grown_store": coverage * grown,
        "brevity": brevity,
        "brief_in_young_store": brevity * store["young_store"],
        "brief_in_grown_store": brevity * grown,
        # This tells a few words of work from small talk. In a long task it shows no subject.
        "technical": technical,
        "brief_and_technical": brevity * technical,
    }


def _length(measured: Measurements) -> Numbers:
    length: Numbers = np.log((measured.lengths / _USUAL_LENGTH).clip(0.5, 2))
    return length


def _store_factors(measured: Measurements) -> dict[str, float]:
    size = min(measured.size, _LARGEST_SIZE)
    return {
        "routine": min(max(measured.routine + 1, 0), 4),
        "young_store": _YOUNG_SIZE / (_YOUNG_SIZE + size),
        "large_store": math.log(max(size / _SMALL_SIZE, 1)),
    }


def _third(matches: Numbers) -> float:
    return min(max(float(np.sort(matches)[-3]), _POOR), _CLEAR) if len(matches) > 2 else _POOR


def ahead(order: Numbers, competitors: int) -> Numbers:
    """How many rank before each memory."""
    behind = np.sort(order[:competitors]).searchsorted(order, "right")
    return np.asarray(competitors - behind, np.float64)


def _like_the_best(measured: Measurements, order: Numbers) -> Numbers:
    """The notes that one task needs are mostly on one subject, and chance matches are not."""
    best = order[: measured.competitors].argmax()
    likeness = measured.likeness_to(int(best))
    likeness[best] = 0
    return np.where(likeness == 0, 0, np.minimum(likeness, 2 * _USUAL_LIKENESS) - _USUAL_LIKENESS)
