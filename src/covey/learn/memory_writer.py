"""What every writer offers, whether its store is here or on a team server."""

from collections.abc import Collection, Iterable, Sequence
from typing import Protocol

from covey.learn.amendment import Action, Amended, Amendment, Labels, Verdict
from covey.learn.entry import Entry
from covey.model import Author, Event, Memory, Written


class MemoryWriter(Protocol):
    """A writer implements the first three. Each call happens whole or not at all."""

    def admit(self, entries: Sequence[Entry]) -> list[Written | None]:
        """One result for each entry. None: a capture or import that had nothing to add."""

    def amend(self, amendment: Amendment, by: Author) -> Amended:
        """Change memories that are stored."""

    def restore(
        self,
        memories: Iterable[Memory],
        events: Iterable[Event],
        *,
        withdrawn: Collection[str] = (),
    ) -> int:
        """Take an export in. Returns how many memories were new.

        `withdrawn` names the forgotten ones that their source may bring again.
        """

    def act(self, action: Action, memory_id: str, by: Author) -> Memory:
        """An amendment of one memory that needs nothing but its name."""
        return self.amend(Amendment(action=action, ids=(memory_id,)), by).memories[0]

    def forget(self, memory_id: str, by: Author, *, purge: bool = False) -> Memory:
        """Take a memory out of recall. A purge also erases its words from the disk."""
        return self.act("purge" if purge else "forget", memory_id, by)

    def withdraw(self, memory_ids: Iterable[str], by: Author) -> Amended:
        """Their source dropped them. Unlike what was forgotten, they may be imported again."""
        return self.amend(Amendment(action="withdraw", ids=tuple(memory_ids)), by)

    def rate(self, memory_id: str, by: Author, verdict: Verdict) -> Memory:
        return self.act(verdict, memory_id, by)

    def describe(self, memory_id: str, by: Author, labels: Labels) -> Memory:
        """Add to what a memory is found by. That is no news to agents, and is not undone."""
        return self.amend(
            Amendment(action="describe", ids=(memory_id,), labels=labels), by
        ).memories[0]
