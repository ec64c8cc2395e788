"""How likely an agent is to need each rule, in log-odds fitted on one labelled project."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from covey.model import Memory
from covey.recall.index.encoded_query import EncodedQuery
from covey.recall.index.features import Features, Numbers, hashes, weights
from covey.recall.index.routine import meaning_of
from covey.recall.rules.activities import ACTIVITIES, Role, shown_in
from covey.text import terms
from covey.text.embedder import DIMENSIONS

_BIAS, _ACTIVITY, _MEANING, _WORDS = -4.5, 2.4, 2.5, 1.4
_BY_ROLE: dict[Role, float] = {"writes": 1, "reviews": 0.3, "reads": 0}
"""How much of what is usual for an agent that changes code holds for each role."""
_LEAST_COSINE = 0.35
_FALL = 0.1
"""How far a rule's cosine to a phrase lies under the best rule's when it counts for a third."""
_NAMED = 0.4
"""What a rule counts for in an activity that it only names. No model is needed for that."""

_OWNERS = [place for place, each in enumerate(ACTIVITIES) for _ in each.phrases]
PHRASES = [
    Memory(id=f"phrase {phrase}", scope="", text=phrase, at="", recorded_at="")
    for each in ACTIVITIES
    for phrase in each.phrases
]
"""The activities' phrases in the form that an index gives features for."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Situation:
    """What is known of an agent's work."""

    role: Role
    activities: Collection[str]
    """The names of those that it has shown."""
    task: EncodedQuery | None
    doing: str = ""
    """Its latest commands, paths and edits."""


@dataclass(frozen=True, slots=True)
class Needs:
    """For each rule, the log-odds that it is needed, and the two kinds of evidence in them."""

    odds: Numbers
    by_activity: Numbers
    """A column for each activity."""
    by_subject: Numbers

    def reason(self, row: int) -> str:
        own = self.by_activity[row]
        about = ACTIVITIES[own.argmax()].name if own.max() > self.by_subject[row] else "this work"
        return f"a rule for {about}"


class RuleScorer:
    """Some rules, each placed among the activities."""

    def __init__(
        self, rules: Sequence[Memory], features: Sequence[Features], phrases: Sequence[Features]
    ) -> None:
        said = _units([each.vector for each in features])
        when = _units([each.when or each.vector for each in features])
        self._meanings = _normal(said + when).astype(np.float32)
        # The rule that is nearest to "running the tests" is the one for every test run.
        cosines = when @ _units([each.vector for each in phrases]).T
        nearness = np.exp((cosines - cosines.max(axis=0)) / _FALL) * (cosines > _LEAST_COSINE)
        self._belonging = np.zeros((len(rules), len(ACTIVITIES)))
        np.maximum.at(self._belonging.T, _OWNERS, nearness.T)
        for row, rule in zip(self._belonging, rules, strict=True):
            named = shown_in(rule.when or rule.text)
            np.maximum(row, [_NAMED * (each.name in named) for each in ACTIVITIES], out=row)
        held = [np.frombuffer(each.terms, np.uint32) for each in features]
        every = np.concatenate(held)
        order = np.argsort(every, kind="stable")
        self._terms = every[order]
        self._holders = np.repeat(np.arange(len(held)), list(map(len, held)))[order]

    def weigh(self, situation: Situation) -> Needs:
        usual = _BY_ROLE[situation.role]
        likely = [1 if a.name in situation.activities else a.usual * usual for a in ACTIVITIES]
        by_activity = _ACTIVITY * self._belonging * likely
        by_subject = _WORDS * self._shared_words(situation) + _MEANING * self._nearness(situation)
        return Needs(_BIAS + by_activity.max(axis=1) + by_subject, by_activity, by_subject)

    def _nearness(self, situation: Situation) -> Numbers:
        parts = situation.task.parts if situation.task else ()
        task = [meaning_of(part.vectors, part.emphasis) for part in parts] or [np.zeros(DIMENSIONS)]
        nearness: Numbers = (self._meanings @ np.array(task, np.float32).T).max(axis=1)
        return nearness

    def _shared_words(self, situation: Situation) -> Numbers:
        """The root of the summed worth of the terms in common. Those of few rules count most."""
        met = np.unique(hashes(terms(situation.doing)))
        met = np.union1d(met, situation.task.terms) if situation.task else met
        starts, ends = (self._terms.searchsorted(met, side) for side in ("left", "right"))
        count = len(self._belonging)
        worth = np.log1p(count / np.maximum(ends - starts, 1)) / np.log1p(count) * weights(met)
        shared = np.zeros(count)
        for at in np.flatnonzero(ends > starts):
            shared[self._holders[starts[at] : ends[at]]] += worth[at]
        return np.sqrt(shared)


def _units(vectors: Sequence[bytes]) -> Numbers:
    joined = b"".join(each or bytes(DIMENSIONS) for each in vectors)
    return _normal(np.frombuffer(joined, np.int8).reshape(-1, DIMENSIONS).astype(np.float64))


def _normal(vectors: Numbers) -> Numbers:
    units: Numbers = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return units
