"""The episodes that fit a query best, and which of them may amend another."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from covey.model import Memory
from covey.recall.episodes.paragraphs import reasons_in
from covey.recall.episodes.scores import MATCH, Scores
from covey.recall.index.features import Features
from covey.recall.index.segment import cosines, vectors_of
from covey.recall.index.shortlist import TermStatistics
from covey.recall.rank.ranker import EpisodeView

_MOST_JUDGED = 32
_MOST_READ = 12
"""The episodes whose paragraphs are weighed. Four times in five, the needed one is among them."""
CLOSE = 0.75
"""The share of a better score with which an episode is still on the same subject."""
STILL_ON_IT = MATCH * 2 / 3
"""The score that is enough for a turn beside a match."""
_COMMIT, _FOR_A_REASON = 1.1, 0.45
_ALIKE, _SAME = 0.55, 0.7
"""The cosine between two episodes at which the later may amend the earlier: if it matches the query
nearly as well, and however it does."""


class Match(NamedTuple):
    score: float
    episode: Memory
    features: Features
    scores: Scores


def rank_episodes(view: EpisodeView, limit: int) -> list[tuple[Memory, float]]:
    """The episodes that fit best, however weakly, each with its score."""
    best = _best(view, TermStatistics(view.segments), None, limit)
    scores = {id_: score for score, id_, _ in best if score > 0}
    return [(memory, scores[memory.id]) for memory, _ in view.fetch(list(scores))]


def _best(
    view: EpisodeView, statistics: TermStatistics, among: Collection[str] | None, count: int
) -> list[tuple[float, str, Scores]]:
    def of_each_segment() -> Iterator[tuple[float, str, Scores]]:
        for segment in view.segments:
            scores = Scores(view.query, segment, statistics)
            if among is None:
                rows = scores.shortlist()
            else:
                rows = np.array([segment.rows[e] for e in among if e in segment.rows], np.intp)
            own = scores.of(rows)
            for place in np.flatnonzero(own >= np.sort(own)[-count:].min(initial=np.inf)):
                yield float(own[place]), segment.ids[rows[place]], scores

    return sorted(of_each_segment(), key=lambda each: (-each[0], each[1]))[:count]


def best_matches(
    view: EpisodeView,
    statistics: TermStatistics,
    among: Collection[str] | None,
    wanted: Callable[[Memory], bool],
    floor: float,
) -> list[Match]:
    """The best first, or none if no episode reaches the floor."""
    best = {id_: (score, own) for score, id_, own in _best(view, statistics, among, _MOST_JUDGED)}
    if not any(score >= floor for score, _ in best.values()):
        return []
    matches = [
        Match(best[episode.id][0] - _penalty(episode), episode, features, best[episode.id][1])
        for episode, features in view.fetch(list(best))
    ]
    matches.sort(key=lambda match: -match.score)
    read = list(islice((match for match in matches if wanted(match.episode)), _MOST_READ))
    if not read or read[0].score < floor:
        return []
    # One long conversation may take every place, and leave none to a few words that overrule it.
    amending = (each for each in _amending(read[0], matches) if wanted(each.episode))
    return [*read, *(each for each in islice(amending, 1) if each not in read)]


def _penalty(episode: Memory) -> float:
    """A commit that only says what changed matches any task on that code, which shows as much."""
    if episode.kind != "commit":
        return 0
    # For each hundred words, since any long message holds a few.
    reasons = reasons_in(episode.text) / max(len(episode.text.split()) / 100, 1)
    return _COMMIT - _FOR_A_REASON * min(reasons, 2)


def amendments(leaders: Sequence[Match]) -> dict[str, str]:
    """For each, the latest other match that is about the same thing, if that is later."""
    found = {}
    for own in leaders:
        if alike := [other.episode for other in _amending(own, leaders)]:
            found[own.episode.id] = max(alike, key=lambda other: (other.at, other.id)).id
    return found


def _amending(own: Match, others: Sequence[Match]) -> list[Match]:
    """Those of other conversations that are later, and about the same thing."""
    vectors = vectors_of([each.features for each in (own, *others)])
    return [
        other
        for other, cosine in zip(others, cosines(vectors[1:], vectors[0]), strict=True)
        if other.features.conversation != own.features.conversation
        and other.features.at > own.features.at
        and _may_amend(other, own, cosine)
    ]


def _may_amend(later: Match, earlier: Match, cosine: float) -> bool:
    if later.score < STILL_ON_IT:
        return False
    close = later.score >= CLOSE * earlier.score
    if not (later.features.vector and earlier.features.vector):
        # Two that both match and cannot be compared are taken for one subject.
        return close or later.score >= MATCH
    return cosine >= (_ALIKE if close else _SAME)
