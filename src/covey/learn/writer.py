"""The writer of a store on this machine, or of a database that it reaches itself."""

from collections.abc import Collection, Iterable, Sequence

from covey.learn.admission import Admission
from covey.learn.amending import Owns, Step
from covey.learn.amendment import Amended, Amendment
from covey.learn.comparison import Comparer
from covey.learn.entry import Entry
from covey.learn.group_commit import GroupCommit
from covey.learn.memory_writer import MemoryWriter
from covey.learn.restoration import restore
from covey.model import Author, Event, Memory, Written, limits
from covey.recall import Index
from covey.store import Store

_FEW = 16


class StoreWriter(MemoryWriter):
    """Makes each call one transaction. `owns` holds a key that is no admin to its own memories."""

    def __init__(self, store: Store, index: Index, owns: Owns = lambda _: True) -> None:
        self._store, self._index, self._owns = store, index, owns
        self._together = GroupCommit(self._commit)

    def admit(self, entries: Sequence[Entry]) -> list[Written | None]:
        limits.within(len(entries), limits.BATCH, "Memories in one write", "Send them in parts.")
        if not entries:
            return []
        # One that must be embedded, or is one of many, would hold up all who share its turn.
        if len(entries) > _FEW or not all(entry.embed_later for entry in entries):
            return self._commit(entries)
        with self._index.busy():
            return self._together(entries)

    def amend(self, amendment: Amendment, by: Author) -> Amended:
        limits.within(len(amendment.ids), limits.BULK, "Memories in one change", "Choose fewer.")
        step = Step(self._store, self._index, amendment, by, self._owns)
        with self._store.transaction() as transaction:
            amended = step.run(transaction)
        if amendment.action == "purge":
            self._store.scrub()
            for scope in {memory.scope for memory in amended.erased}:
                self._index.erase(scope)
        return amended

    def restore(
        self,
        memories: Iterable[Memory],
        events: Iterable[Event],
        *,
        withdrawn: Collection[str] = (),
    ) -> int:
        """They keep their ids and history."""
        return restore(self._store, memories, events, withdrawn)

    def _commit(self, entries: Sequence[Entry]) -> list[Written | None]:
        compared = Comparer(self._store, self._index).compare(entries)
        with self._store.transaction() as transaction:
            admission = Admission(transaction, self._index)
            return admission.admit(list(zip(entries, compared, strict=True)))
