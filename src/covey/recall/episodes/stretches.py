"""The first step: the stretches of conversation that are about a query, each to its last word."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from covey.model import Memory
from covey.recall.episodes.paragraphs import reasons_in
from covey.recall.episodes.scores import MATCH, Scores, chance
from covey.recall.index.features import Features
from covey.recall.index.segment import cosines, vectors_of
from covey.recall.index.shortlist import TermStatistics
from covey.recall.rank.ranker import EpisodeView

_MOST_JUDGED = 32
_MOST_READ = 12
"""The episodes whose paragraphs are weighed. Nine times in ten, the needed one is among them."""
_CLOSE = 0.75
"""The share of a better score with which an episode is still on the same subject."""
_STILL_ON_IT = MATCH * 2 / 3
"""The score that is enough for a turn beside a match."""
_SAME_SUBJECT = 0.4
"""Its least cosine with that match."""
_LONGEST_GAP, _MOST_PASSED_OVER = 1, 3
_COMMIT, _FOR_A_REASON = 1.1, 0.45
_ALIKE, _SAME = 0.55, 0.7
"""The cosine between two episodes at which the later may amend the earlier: if it matches the query
nearly as well, and however it does."""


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


class _Match(NamedTuple):
    score: float
    episode: Memory
    features: Features
    among: Scores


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
    matches = _matches(view, statistics, among, wanted, floor)
    conversations: dict[str, list[_Match]] = {}
    for match in matches:
        conversations.setdefault(match.features.conversation, []).append(match)
    leaders = [own[0] for own in conversations.values()]
    outlines, found = _outlined(view, conversations.values(), wanted)
    later, weights = _amendments(leaders), _weights(view, statistics)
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


def _matches(
    view: EpisodeView,
    statistics: TermStatistics,
    among: Collection[str] | None,
    wanted: Callable[[Memory], bool],
    floor: float,
) -> list[_Match]:
    """The best first, or none if no episode reaches the floor."""
    best = {id_: (score, own) for score, id_, own in _best(view, statistics, among, _MOST_JUDGED)}
    if not any(score >= floor for score, _ in best.values()):
        return []
    matches = [
        _Match(best[episode.id][0] - _penalty(episode), episode, features, best[episode.id][1])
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


def _outlined(
    view: EpisodeView, conversations: Collection[list[_Match]], wanted: Callable[[Memory], bool]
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


def _outline(matches: Sequence[_Match], passed: Collection[str]) -> _Outline:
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
        if alike[place] and own[place] >= (_STILL_ON_IT if beside else _CLOSE * max(score, MATCH)):
            last = place
    places = sorted({last, *(ids.index(match.episode.id) for match in matches)})
    return _Outline(
        scores={ids[place]: float(own[place]) for place in places},
        last=ids[last],
        replies={ids[place]: ids[place + 1] for place in places if place + 1 < len(ids)},
    )


def _amendments(leaders: Sequence[_Match]) -> dict[str, str]:
    """For each, the latest other match that is about the same thing, if that is later."""
    found = {}
    for own in leaders:
        if alike := [other.episode for other in _amending(own, leaders)]:
            found[own.episode.id] = max(alike, key=lambda other: (other.at, other.id)).id
    return found


def _amending(own: _Match, others: Sequence[_Match]) -> list[_Match]:
    """Those of other conversations that are later, and about the same thing."""
    vectors = vectors_of([each.features for each in (own, *others)])
    return [
        other
        for other, cosine in zip(others, cosines(vectors[1:], vectors[0]), strict=True)
        if other.features.conversation != own.features.conversation
        and other.features.at > own.features.at
        and _may_amend(other, own, cosine)
    ]


def _may_amend(later: _Match, earlier: _Match, cosine: float) -> bool:
    if later.score < _STILL_ON_IT:
        return False
    close = later.score >= _CLOSE * earlier.score
    if not (later.features.vector and earlier.features.vector):
        # Two that both match and cannot be compared are taken for one subject.
        return close or later.score >= MATCH
    return cosine >= (_ALIKE if close else _SAME)


def _weights(view: EpisodeView, statistics: TermStatistics) -> dict[int, float]:
    weights: dict[int, float] = {}
    for part in view.query.parts:
        worth = statistics.rarity(statistics.spread(part.terms)) * part.emphasis
        weights |= zip(part.terms.tolist(), worth.tolist(), strict=True)
    return weights
