"""Both passes over a store, from an encoded query to all that the gate needs to know."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from covey.model import Memory
from covey.recall.index.encoded_query import EncodedQuery
from covey.recall.index.features import Features, Numbers
from covey.recall.index.segment import Rows, Segment
from covey.recall.index.shortlist import TermStatistics, shortlist
from covey.recall.index.usual import Units, alike
from covey.recall.rank.cues import CueSignals, cue_signals
from covey.recall.rank.signals import Evidence, Signals

_RIVALS = 32
_MOST_MEASURED = 256

Fetch = Callable[[Sequence[str]], Sequence[tuple[Memory, Features]]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Measurements:
    """A shortlist, with all that the gate needs to know of it."""

    memories: Sequence[Memory]
    competitors: int
    """Each memory is compared with this many of the first, however many more were asked for."""
    parts: Sequence[Signals]
    cues: CueSignals
    vectors: Units
    lengths: Rows
    routine: float
    size: int
    """How many memories were searched."""
    rest: Sequence[Memory]
    """Those so far down a long list that they were not measured."""

    def likeness_to(self, place: int) -> Numbers:
        """Each memory's cosine with one of them. 0 where either has no embedding."""
        return alike(self.vectors, self.vectors[place])


def measure(
    encoded: EncodedQuery,
    segments: Sequence[Segment],
    fetch: Fetch,
    count: int = 0,
    also: Collection[str] = (),
) -> Measurements | None:
    """Measure the best `count` memories, and `also` these. None if nothing matches at all."""
    statistics = TermStatistics(segments)
    ids = shortlist(encoded, statistics, max(count, _RIVALS))
    found = fetch(list(dict.fromkeys([*ids, *sorted(also)])))
    if not found:
        return None
    memories = [memory for memory, _ in found]
    features = [each for _, each in found[:_MOST_MEASURED]]
    competitors = max(min(len(ids), len(found), _RIVALS), 1)
    evidence = Evidence(features, statistics, competitors, encoded.centre)
    return Measurements(
        memories=memories[:_MOST_MEASURED],
        competitors=competitors,
        parts=[evidence.signals(part) for part in encoded.parts],
        cues=cue_signals(encoded.terms, features, statistics),
        vectors=evidence.vectors,
        lengths=evidence.lengths,
        routine=encoded.routine,
        size=statistics.size,
        rest=memories[_MOST_MEASURED:],
    )


def measure_among(
    encoded: EncodedQuery, memories: Sequence[tuple[Memory, Features]]
) -> Measurements | None:
    """As if these memories were a store of their own."""
    by_id = {memory.id: (memory, features) for memory, features in memories}
    segment = Segment()
    segment.put({memory.id: features for memory, features in memories})
    return measure(encoded, [segment], lambda ids: [by_id[key] for key in ids])
