"""A prepared memory, with the terms on which it is written."""

from dataclasses import dataclass

from covey.model import Memory


@dataclass(frozen=True, slots=True)
class Entry:
    """A prepared memory, on its way into a store."""

    memory: Memory
    """Its `supersedes` is a whole id. The status `quarantined` asks for quarantine."""
    idempotency_key: str | None = None
    explicit: bool = True
    """False for captures and imports, which never revive what was forgotten or superseded."""
    blind: bool = False
    """Its writer may not read the scope, so it meets only that writer's own memories."""
    expected_seq: int | None = None
    whole: bool = False
    """These two are as in `Draft`."""
    embed_later: bool = False
    """True to store it with its terms alone. A chore, or the next reader, embeds it."""

    def may_meet(self, other: Memory) -> bool:
        own = (other.api_key, other.agent) == (self.memory.api_key, self.memory.agent)
        return other.scope == self.memory.scope and (own or not self.blind)
