"""From measurements to verdicts: the order of a shortlist, what to send whole and what to name.

Amounts here are log-odds. 0 is a match of 0.5, and 1 more takes that to 0.73.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from covey.recall.index.features import Numbers
from covey.recall.query import Candidate, Query
from covey.recall.rank.factors import ahead, match_factors, send_factors, topic_factors
from covey.recall.rank.measure import Measurements
from covey.recall.rank.standing import cites, plain_evidence, recency, standing
from covey.recall.rank.weights import KEYWORDS, Factors, Table, Weights, fitted, weighed

THRESHOLD = 0.5
MOST_LEADS = 3
_NEAR_MISS, _POOREST_LEAD = 2.5, -2.5
"""How far a lead may fall short of being sent, and the least match that is worth naming."""
_FEW, _FEW_SEND, _FEW_TOPIC = 12, 2.2, 4
"""A few notes cannot show what their project is about and seldom match by chance, so one that
stands clear gets the benefit of the doubt. Set by hand: first notes are shorter than the fit's."""
_CROWDING, _MOST_CROWDING = 0.3, 2
_FAR_DOWN = "far down the list"


@dataclass(frozen=True, slots=True)
class Ranking:
    """A shortlist in order, before any verdict."""

    order: Numbers
    """Depends on neither the store's size nor the kind of task, so stores can be merged by it."""
    plain: Numbers
    """The odds from plain evidence, which has to show more with each place down the list."""
    send: Factors
    topic: Factors


@dataclass(frozen=True, slots=True)
class Gate:
    """The weights for memories that the model has read, and for those that it has not."""

    with_model: Weights
    keywords: Weights

    @classmethod
    def of(cls, model: str) -> "Gate":
        return cls(fitted()[model], fitted()[KEYWORDS])

    def rank(self, query: Query, measured: Measurements) -> Ranking:
        own, tables = standing(query, measured), (self.with_model.match, self.keywords.match)
        matches = own + np.array(
            [
                _either(part.embedded, match_factors(measured, part), *tables) - part.penalty
                for part in measured.parts
            ]
        )
        plain = plain_evidence(query, measured) + own
        recent = recency(measured.memories, measured.competitors)
        order = (np.logaddexp(matches.max(axis=0), plain) + recent).round(6)
        behind = order[: measured.competitors].max() - order
        crowding = _CROWDING * (np.log1p(ahead(order, measured.competitors)) + behind)
        plain -= crowding.clip(0, _MOST_CROWDING)
        send = send_factors(measured, matches, order, recent)
        return Ranking(order, plain, send, topic_factors(measured, matches))

    def verdicts(
        self, query: Query, measured: Measurements, threshold: float | None = None
    ) -> list[Candidate]:
        """Best first."""
        threshold = THRESHOLD if threshold is None else threshold
        ranking = self.rank(query, measured)
        embedded = np.any([part.embedded for part in measured.parts], axis=0)
        send = _either(embedded, ranking.send, self.with_model.send, self.keywords.send)
        topic = _either(embedded, ranking.topic, self.with_model.topic, self.keywords.topic)
        # With no embedding and no word in common, nothing speaks for a memory.
        evident = embedded | np.any([part.covered > 0 for part in measured.parts], axis=0)
        send = np.where(evident, send, -30)
        near = _probability(np.minimum(send + _NEAR_MISS, topic)) >= threshold
        near &= ranking.send["match"] >= _POOREST_LEAD
        clear = np.clip(ranking.send["match"] - ranking.send["third_match"] - 0.5, 0, 1)
        few = clear / (1 + (measured.size / _FEW) ** 2)
        send += few * np.where(embedded, _FEW_SEND, _FEW_SEND / 2)
        topic += few * _FEW_TOPIC
        chances = _probability(np.maximum(np.minimum(send, topic), ranking.plain))
        named, astray = near & (chances < threshold), _probability(send) >= threshold
        scores, cited = _probability(ranking.order), cites(query, measured.memories)
        candidates = [
            Candidate(
                memory=memory,
                score=float(scores[at]),
                relevant=bool(chances[at] >= threshold),
                reason=_reason(chances[at], threshold, cited[at], astray[at]),
                lead=bool(named[at]),
            )
            for at, memory in enumerate(measured.memories)
        ]
        rest = [
            Candidate(memory=each, score=0, relevant=False, reason=_FAR_DOWN)
            for each in measured.rest
        ]
        return _few_leads(in_order(candidates)) + rest


def with_second_chance(first: Sequence[Candidate], second: Sequence[Candidate]) -> list[Candidate]:
    """The first verdicts, but for each memory that is sent or named in the second, if better."""
    best = {each.memory.id: each for each in first}
    for each in (each for each in second if each.relevant or each.lead):
        rival = best.get(each.memory.id, each)
        best[each.memory.id] = max(rival, each, key=lambda one: (one.relevant, one.lead, one.score))
    return _few_leads(in_order(best.values()))


def in_order(candidates: Iterable[Candidate]) -> list[Candidate]:
    """By score. Ties keep their order, which is the first pass's."""
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _few_leads(ordered: list[Candidate]) -> list[Candidate]:
    for at in [at for at, each in enumerate(ordered) if each.lead][MOST_LEADS:]:
        ordered[at] = replace(ordered[at], lead=False)
    return ordered


def _either(embedded: np.ndarray, factors: Factors, with_model: Table, keywords: Table) -> Numbers:
    if embedded.all():
        return weighed(factors, with_model) + np.zeros(len(embedded))
    return np.where(embedded, weighed(factors, with_model), weighed(factors, keywords))


def _probability(odds: Numbers) -> Numbers:
    probability: Numbers = 1 / (1 + np.exp(-odds))
    return probability


def _reason(chance: float, threshold: float, cited: bool, astray: bool) -> str:
    if chance >= threshold:
        return f"{'cites a file in hand' if cited else 'matches the task'} ({chance:.2f})"
    why = "the task seems to be on something else" if astray else "too weak a match"
    return f"{why} ({chance:.2f}, needs {threshold:.2f})"
