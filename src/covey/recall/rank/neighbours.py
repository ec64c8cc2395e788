"""What was said just before or after a good match: the answer to a question, the rest of a list."""

from collections.abc import Sequence
from dataclasses import replace

from covey.model import Memory
from covey.recall.query import Candidate
from covey.recall.rank.gate import in_order
from covey.store.contract import Reader

_LEADERS = 5
_BEFORE, _AFTER = 0.25, 0.5
"""How far each neighbour moves. An answer follows its question."""


def with_neighbours(candidates: Sequence[Candidate], store: Reader) -> list[Candidate]:
    """A neighbour moves part way up to its leader. That is for search, and never opens the gate."""
    found = {candidate.memory.id: candidate for candidate in candidates}
    for leader in candidates[:_LEADERS]:
        for memory in _neighbours(leader.memory, store):
            unranked = Candidate(
                memory=memory, score=candidates[-1].score, relevant=False, reason="beside a match"
            )
            own = found.get(memory.id, unranked)
            if not own.relevant and own.score < leader.score:
                lift = _AFTER if memory.seq > leader.memory.seq else _BEFORE
                found[memory.id] = replace(own, score=_lifted(own.score, leader.score, lift))
    return in_order(found.values())


def _neighbours(memory: Memory, store: Reader) -> list[Memory]:
    if memory.at == memory.recorded_at:  # dated by covey's clock, so a shared date is chance
        return []
    events = store.events(max(memory.seq - 2, 0), limit=3, scopes=[memory.scope])
    beside = store.get([event.memory_id for event in events if abs(event.seq - memory.seq) == 1])
    return [
        other
        for other in beside.values()
        if (other.status, other.at, other.source.uri) == ("active", memory.at, memory.source.uri)
        and other.tier in ("note", "passage")
    ]


def _lifted(own: float, leader: float, lift: float) -> float:
    """A step in log-odds."""
    yes = own ** (1 - lift) * leader**lift
    no = (1 - own) ** (1 - lift) * (1 - leader) ** lift
    return float(yes / (yes + no))
