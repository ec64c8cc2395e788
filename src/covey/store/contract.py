"""What covey asks of a database. Ranking, scoping and packing are written once, above it."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from covey.model import Author, Event, EventType, Memory, Status, Tier


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """Which memories. A field left at None does not narrow; an empty collection matches none."""

    ids: Collection[str] | None = None
    scopes: Collection[str] | None = None
    statuses: Collection[Status] | None = None
    tier: Tier | None = None
    tiers: Collection[Tier] | None = None
    kind: str | None = None
    kinds: Collection[str] | None = None
    topic: str | None = None
    agent: str | None = None
    author: str | None = None
    """The name of a person, an API key or an agent type."""
    session: str | None = None
    key: str | None = None
    key_prefix: str | None = None
    id_prefix: str | None = None
    digest: str | None = None
    source_type: str | None = None
    source_uri: str | None = None
    source: str | None = None
    """A source's type, or any part of its `uri`, in any case."""
    file: str | None = None
    path: str | None = None
    """Any part of a cited path, such as a folder, in any case."""
    pinned: bool | None = None
    guarded: bool | None = None
    used: bool | None = None
    """An agent has opened or cited it, or said that it helped."""
    expired: bool | None = None
    said_before: str | None = None
    said_since: str | None = None
    superseded_by: str | None = None
    contested: bool | None = None
    """In conflict with another memory, or disputed."""
    before_seq: int | None = None


class Reader(Protocol):
    """The reads that a store and a transaction share."""

    def head(self) -> int:
        """The `seq` of the latest event, or 0."""

    def events(
        self, after: int, *, limit: int = 1000, scopes: Collection[str] | None = None
    ) -> list[Event]:
        """The feed in commit order. No event ever appears behind one that was already read."""

    def history(self, memory_id: str) -> list[Event]: ...

    def times(self, seqs: Collection[int]) -> dict[int, str]:
        """When each of these events happened."""

    def get(self, ids: Collection[str]) -> dict[str, Memory]:
        """Memories of any status by their whole ids. Unknown ids are left out.

        So is a damaged row, here and in `find`: `noting_damage` tells of those.
        """

    def find(self, selection: Selection, *, limit: int | None = None) -> list[Memory]:
        """The latest change first."""

    def count(self, selection: Selection) -> int: ...

    def taken(self, field: Literal["digest", "key"], values: Collection[str]) -> set[str]:
        """Those of these digests or keys that any memory has, in any scope and of any status."""

    def sources(self, selection: Selection) -> list[tuple[Memory, int]]:
        """For each scope and `source.uri`, its latest memory and its count. The latest first."""

    def sessions(self, selection: Selection) -> list[tuple[Memory, int]]:
        """Like `sources`, for each scope and conversation."""

    def scopes(self) -> list[str]: ...

    def episodes_past(self, size: int, *, limit: int) -> list[str]:
        """The ids of the oldest episodes, as many as keep the rest from fitting in `size` bytes."""

    def features(
        self, scope: str, encoder: str, ids: Collection[str] | None = None
    ) -> Iterator[tuple[str, bytes | None]]:
        """Each active memory's id, with what `encoder` made of it if that was saved."""

    def record(self, space: str, key: str) -> Any:
        """A small JSON value kept beside the memories (an alias, a cursor), or None."""

    def records_at(self, space: str, keys: Collection[str]) -> dict[str, Any]:
        """Like `record`, for many keys. Those without a value are left out."""

    def records(self, space: str, prefix: str = "") -> dict[str, Any]: ...


class Transaction(Reader, Protocol):
    """One writer's turn. It reads its own writes, and commits whole or not at all.

    Rows go to the database together, so it may refuse one only at the next read, or at the end.
    """

    def put(
        self,
        memory: Memory,
        event: EventType,
        by: Author,
        *,
        related_id: str | None = None,
        digest: str | None = None,
        at: str | None = None,
        seq: int | None = None,
    ) -> Memory:
        """Save a memory and append its event. Returns it with its new `seq`.

        `digest` is what `Selection.digest` finds it by; None keeps the one that it has.
        A copy of another feed gives its own `seq`, which must be past the head.
        """

    def watching(self) -> AbstractContextManager[dict[str, Memory | None]]:
        """Collects what each memory that is saved in the block was before it. None: it is new."""

    def evict(self, ids: Collection[str], *, seq: int | None = None) -> None:
        """Delete memories with their history. An `evicted` event tells of each, for a while."""

    def put_features(self, memory_id: str, encoder: str, features: bytes) -> None:
        """Save what the index needs, in place of what any encoder made before."""

    def drop_features(self, memory_id: str) -> None: ...

    def put_record(self, space: str, key: str, value: Any) -> None:
        """Save a JSON value. None deletes."""


class Store(Reader, Protocol):
    """Safe to share between threads, and to open from several processes."""

    @property
    def id(self) -> str:
        """Names this feed. A `seq` means nothing without it, and a restore changes it."""

    def transaction(self) -> AbstractContextManager[Transaction]:
        """Writers take turns. What was written is durable once the block has ended."""

    def scrub(self) -> None:
        """Erase overwritten text from the disk, and each `purged` memory from covey's backups."""

    def shrink(self) -> None:
        """Give the disk back the room of what was evicted, if that is worth a rewrite."""

    def close(self) -> None: ...
