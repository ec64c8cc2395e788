"""The first step: the stretches of conversation that are about a query, each to its last word."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.model import Memory
from covey.recall.episodes.matches import CLOSE, STILL_ON_IT, Match, amendments, best_matches
from covey.recall.episodes.scores import MATCH, chance
from covey.recall.index.segment import vectors_of
from covey.recall.index.shortlist import TermStatistics
from covey.recall.rank.ranker import EpisodeView

_SAME_SUBJECT = 0.4
"""The least cosine with a match at which a later turn is on its subject."""
_LONGEST_GAP, _MOST_PASSED_OVER = 1, 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Stretch:
    """Episodes of one conversation that are on one subject."""

    best: Memory
    score: float
    episodes: tuple[Memory, ...]
    """In the order said, `best` and `last` among them."""
    last: Memory
    """The last word on what `best` is about."""
    scores: Mapping[str, float]
    """Of each episode, by its id."""
    replies: Mapping[str, Memory]
    """For an episode's id, the one after it. That may be "no, take that out"."""
    weights: Mapping[int, float]
    """What each of the query's terms is worth, by its hash."""
    later: str | None = None
    """The id of the best episode of a later stretch on the same subject."""


class _Outline(NamedTuple):
    """A stretch by its ids."""

    scores: dict[str, float]
    last: str
    replies: dict[str, str]

    @property
    def ids(self) -> set[str]:
        return {*self.scores, *self.replies.values()}


def find_stretches(
    view: EpisodeView,
    *,
    wanted: Callable[[Memory], bool],
    among: Collection[str] | None = None,
    least: float | None = MATCH,
) -> list[Stretch]:
    """The stretches of `wanted` episodes, the best first, if that one scores at `least`.

    With `among`, a stretch has to start from one of these episodes.
    """
    statistics = TermStatistics(view.segments)
    luck = chance(statistics.size)
    floor = -np.inf if least is None else least + luck
    matches = best_matches(view, statistics, among, wanted, floor)
    conversations: dict[str, list[Match]] = {}
    for match in matches:
        conversations.setdefault(match.features.conversation, []).append(match)
    leaders = [own[0] for own in conversations.values()]
    outlines, found = _outlined(view, conversations.values(), wanted)
    later, weights = amendments(leaders), _weights(view, statistics)
    return [
        Stretch(
            best=leader.episode,
            score=leader.score - luck,
            episodes=tuple(found[id_] for id_ in outline.scores if id_ in found),
            last=found.get(outline.last, leader.episode),
            scores={id_: score - luck for id_, score in outline.scores.items()},
            replies={id_: found[next_] for id_, next_ in outline.replies.items() if next_ in found},
            weights=weights,
            later=later.get(leader.episode.id),
        )
        for leader, outline in zip(leaders, outlines, strict=True)
    ]


def _outlined(
    view: EpisodeView, conversations: Collection[list[Match]], wanted: Callable[[Memory], bool]
) -> tuple[list[_Outline], dict[str, Memory]]:
    """The outline of each conversation's matches, and the wanted episodes of them all."""
    found = {match.episode.id: match.episode for own in conversations for match in own}
    outlines, passed = [_outline(own, ()) for own in conversations], set[str]()
    for _ in range(_MOST_PASSED_OVER + 1):
        outlines = [
            _outline(own, passed) if outline.ids & passed else outline
            for own, outline in zip(conversations, outlines, strict=True)
        ]
        others = {id_ for outline in outlines for id_ in outline.ids} - found.keys()
        fetched = [each for each, _ in view.fetch(list(others))]
        found |= {each.id: each for each in fetched if wanted(each)}
        # A failure is nobody's reply, and what cannot be sent must not hide the word before it.
        hiding = {each.id for each in fetched if each.kind == "failure"}
        if not (hiding := hiding.union(each.last for each in outlines) - found.keys()):
            break
        passed |= hiding
    return outlines, found


def _outline(matches: Sequence[Match], passed: Collection[str]) -> _Outline:
    """One conversation's matches, with the turns that carry on from the best of them."""
    score, best, features, scores = matches[0]
    if not best.session:
        return _Outline({best.id: score}, best.id, {})
    segment, vector = scores.segment, vectors_of([features])[0]
    conversation = segment.conversations[segment.rows[best.id]]
    rows = np.flatnonzero(segment.conversations[: len(segment.ids)] == conversation)
    if passed:
        rows = rows[[segment.ids[row] not in passed for row in rows]]
    rows = rows[np.lexsort((np.array([segment.ids[row] for row in rows]), segment.times[rows]))]
    ids, own = [segment.ids[row] for row in rows], scores.of(rows)
    unread = (segment.norms[rows] == 0) | (not vector.any())
    # The turn that settles a matter seldom repeats the task's words, but is like the talk before.
    alike = unread | (segment.cosines(rows, vector) >= _SAME_SUBJECT)
    last = ids.index(best.id)
    for place in range(last + 1, len(ids)):
        beside = place - last <= _LONGEST_GAP + 1
        if alike[place] and own[place] >= (STILL_ON_IT if beside else CLOSE * max(score, MATCH)):
            last = place
    places = sorted({last, *(ids.index(match.episode.id) for match in matches)})
    return _Outline(
        scores={ids[place]: float(own[place]) for place in places},
        last=ids[last],
        replies={ids[place]: ids[place + 1] for place in places if place + 1 < len(ids)},
    )


def _weights(view: EpisodeView, statistics: TermStatistics) -> dict[int, float]:
    weights: dict[int, float] = {}
    for part in view.query.parts:
        worth = statistics.rarity(statistics.spread(part.terms)) * part.emphasis
        weights |= zip(part.terms.tolist(), worth.tolist(), strict=True)
    return weights
