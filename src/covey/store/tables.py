"""The storage contract in SQL, over either driver."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, TypeVar

from covey.model import Author, Event, EventType, Memory, timestamp
from covey.store import queries
from covey.store.contract import Selection, Transaction
from covey.store.driver import WAIT_SECONDS, Connection, Driver, Row, Value, busy
from covey.store.migrations import start_new_feed
from covey.store.rows import (
    as_json,
    bad_text,
    body_of,
    columns_of,
    events_in,
    memories_in,
    value_in,
)
from covey.store.unsent import UnsentRows

Id = TypeVar("Id", str, int)

_IDS_IN_A_STATEMENT = 500
_EVICTIONS_KEPT = 20_000
"""For how many changes an eviction stays in the feed, for indexes and mirrors to hear of it."""


class SqlReader:
    """`Reader` over anything that runs a statement."""

    def __init__(self, execute: Callable[[str, Sequence[Value]], Iterable[Row]]) -> None:
        self._execute = execute

    def head(self) -> int:
        return int(self._run(queries.HEAD)[0][0])

    def events(
        self, after: int, *, limit: int = 1000, scopes: Collection[str] | None = None
    ) -> list[Event]:
        sql = queries.EVENTS.format(scopes=queries.one_of("scope", scopes))
        rows = self._run(sql, queries.bounded(after), *(scopes or ()), queries.bounded(limit))
        return events_in(rows)

    def history(self, memory_id: str) -> list[Event]:
        return events_in(self._run(queries.HISTORY, memory_id))

    def times(self, seqs: Collection[int]) -> dict[int, str]:
        statements = ((queries.one_of("seq", batch), batch) for batch in _batches(seqs))
        found = (self._run(queries.EVENTS_AT.format(seqs=sql), *batch) for sql, batch in statements)
        return {event.seq: event.at for rows in found for event in events_in(rows)}

    def get(self, ids: Collection[str]) -> dict[str, Memory]:
        found: dict[str, Memory] = {}
        for batch in _batches(ids):
            sql = queries.GET.format(ids=queries.one_of("memory_id", batch))
            found |= {memory.id: memory for memory in memories_in(self._run(sql, *batch))}
        return {memory_id: found[memory_id] for memory_id in ids if memory_id in found}

    def find(self, selection: Selection, *, limit: int | None = None) -> list[Memory]:
        condition, values = queries.where(selection)
        sql = queries.FIND.format(selection=condition)
        rows = self._run(sql, *values, queries.LARGEST if limit is None else queries.bounded(limit))
        return memories_in(rows)

    def count(self, selection: Selection) -> int:
        condition, values = queries.where(selection)
        return int(self._run(queries.COUNT.format(selection=condition), *values)[0][0])

    def taken(self, field: Literal["digest", "key"], values: Collection[str]) -> set[str]:
        found: set[str] = set()
        for batch in _batches(values):
            sql = queries.TAKEN.format(column=field, values=queries.one_of(field, batch))
            found.update(value for (value,) in self._run(sql, *batch))
        return found

    def sources(self, selection: Selection) -> list[tuple[Memory, int]]:
        return self._groups("source_uri", selection)

    def sessions(self, selection: Selection) -> list[tuple[Memory, int]]:
        return self._groups("session", selection)

    def scopes(self) -> list[str]:
        return [scope for (scope,) in self._run(queries.SCOPES)]

    def episodes_past(self, size: int, *, limit: int) -> list[str]:
        excess, ids = int(self._run(queries.EPISODE_BYTES)[0][0]) - size, []
        for memory_id, own in self._run(queries.OLDEST_EPISODES, limit) if excess > 0 else ():
            ids.append(memory_id)
            if (excess := excess - own) <= 0:
                break
        return ids

    def features(
        self, scope: str, encoder: str, ids: Collection[str] | None = None
    ) -> Iterator[tuple[str, bytes | None]]:
        if ids is None:
            yield from self._all_features(scope, encoder)
        for batch in _batches(ids or ()):
            sql = queries.FEATURES.format(which=queries.one_of("id", batch))
            yield from ((id_, data) for id_, _, data in self._run(sql, encoder, scope, *batch))

    def record(self, space: str, key: str) -> Any:
        rows = self._run(queries.RECORD, space, key)
        return value_in(rows[0]) if rows else None

    def records_at(self, space: str, keys: Collection[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for batch in _batches(keys):
            sql = queries.RECORDS_AT.format(keys=queries.one_of("key", batch))
            found |= {row[1]: value_in(row) for row in self._run(sql, space, *batch)}
        return found

    def records(self, space: str, prefix: str = "") -> dict[str, Any]:
        rows = self._run(queries.RECORDS, space, *queries.prefix_range(prefix))
        return {row[1]: value_in(row) for row in rows}

    def everything(self) -> Iterator[Memory]:
        """Every memory, read a few at a time."""
        for batch in _batches([memory_id for (memory_id,) in self._run(queries.IDS)]):
            yield from self.get(batch).values()

    def _groups(self, column: str, selection: Selection) -> list[tuple[Memory, int]]:
        condition, values = queries.where(selection)
        rows = self._run(queries.GROUPS.format(selection=condition, column=column), *values)
        return [(memory, int(row[2])) for row in rows for memory in memories_in([row])]

    def _all_features(self, scope: str, encoder: str) -> Iterator[tuple[str, bytes | None]]:
        # In pages, since a slow consumer that held a snapshot would keep the log from emptying.
        sql = queries.FEATURES.format(which=queries.PAGE_AFTER)
        seen: set[str] = set()  # A memory that changes meanwhile comes up again, at its new `seq`.
        after = 0
        while rows := self._run(sql, encoder, scope, after):
            yield from ((id_, data) for id_, _, data in rows if id_ not in seen)
            seen.update(id_ for id_, _, _ in rows)
            after = rows[-1][1]

    def _run(self, sql: str, *values: Value) -> list[Row]:
        try:
            return list(self._execute(sql, values))
        except UnicodeError as error:
            raise bad_text(error) from None


class SqlTransaction(SqlReader):
    """`Transaction` over a connection that is already in one. Use it in a `with`."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(self._after_unsent)
        self._connection, self._unsent = connection, UnsentRows(connection)
        self._before: dict[str, Memory | None] | None = None
        self._head: int | None = None

    def __enter__(self) -> "SqlTransaction":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._unsent.send()

    def head(self) -> int:
        if self._head is None:  # No other writer can move it.
            self._head = super().head()
        return self._head

    @contextmanager
    def watching(self) -> Iterator[dict[str, Memory | None]]:
        self._before = {}
        try:
            yield self._before
        finally:
            self._before = None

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
        if self._before is not None and memory.id not in self._before:
            self._before[memory.id] = self.get([memory.id]).get(memory.id)
        memory = replace(memory, seq=seq or self.head() + 1, freshness="unknown")
        change = Event(
            seq=memory.seq,
            type=event,
            memory_id=memory.id,
            scope=memory.scope,
            at=at or timestamp(),
            related_id=related_id,
            # `by` is often a whole Memory or Caller, whose other fields must stay out of the feed.
            person=by.person,
            api_key=by.api_key,
            agent=by.agent,
            agent_id=by.agent_id,
            session=by.session,
        )
        body = body_of(memory)
        self._append(change)
        self._unsent.add(queries.PUT_MEMORIES, memory.id, columns_of(memory, digest, body))
        self._unsent.add(queries.PUT_BODIES, memory.id, (memory.id, body))
        self._unsent.add(queries.PUT_CITATIONS, memory.id, *[(memory.id, p) for p in memory.files])
        return memory

    def evict(self, ids: Collection[str], *, seq: int | None = None) -> None:
        for id_ in ids:
            for (scope,) in self._run(queries.SCOPE_OF, id_):
                # First, or deleting the latest event would hand its `seq` out again.
                place = seq or self.head() + 1
                self._append(
                    Event(seq=place, type="evicted", memory_id=id_, scope=scope, at=timestamp())
                )
                for statement in queries.DROP_MEMORY:
                    self._run(statement, id_)
        self._run(queries.DROP_EVICTIONS, self.head() - _EVICTIONS_KEPT)

    def put_features(self, memory_id: str, encoder: str, features: bytes) -> None:
        self._unsent.add(queries.PUT_FEATURES, memory_id, (memory_id, encoder, features))

    def drop_features(self, memory_id: str) -> None:
        self._run(queries.DROP_FEATURES, memory_id)

    def put_record(self, space: str, key: str, value: Any) -> None:
        if value is None:
            self._run(queries.DROP_RECORD, space, key)
        else:
            self._unsent.add(queries.PUT_RECORDS, (space, key), (space, key, as_json(value)))

    def _append(self, event: Event) -> None:
        columns = (event.seq, event.type, event.memory_id, event.scope)
        self._head = max(self.head(), event.seq)
        self._unsent.add(queries.APPEND_EVENTS, event.seq, (*columns, as_json(event)))

    def _after_unsent(self, sql: str, values: Sequence[Value]) -> Iterable[Row]:
        self._unsent.send()
        return self._connection.execute(sql, values)


class SqlStore(SqlReader):
    """`Store` over a driver."""

    def __init__(self, driver: Driver) -> None:
        super().__init__(driver.read)
        self._driver = driver
        self._turn = threading.Lock()

    @property
    def id(self) -> str:
        # Read each time, since a restore changes it under a store that is open.
        return str(self._run(queries.STORE_ID)[0][0])

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        # Threads queue here, so that waiting writers do not use up the readers' connections.
        if not self._turn.acquire(timeout=WAIT_SECONDS):
            raise busy()
        try:
            with self._driver.writing() as connection, SqlTransaction(connection) as transaction:
                yield transaction
        finally:
            self._turn.release()

    def clear(self) -> None:
        """Delete everything, and start a new feed. For a copy of another store."""
        with self._turn, self._driver.writing() as connection:
            for statement in queries.EMPTY:
                connection.execute(statement)
            start_new_feed(connection)

    def scrub(self) -> None:
        self._driver.scrub()

    def shrink(self) -> None:
        self._driver.shrink()

    def close(self) -> None:
        self._driver.close()


def refill_columns(connection: Connection) -> None:
    """Copy each body's fields to the columns, after a migration has added some."""
    for memory in SqlReader(connection.execute).everything():
        columns = columns_of(memory, None, body_of(memory))
        connection.execute(queries.with_rows(queries.PUT_MEMORIES, 1, len(columns)), columns)


def _batches(ids: Collection[Id]) -> Iterator[list[Id]]:
    distinct = sorted(set(ids))
    for start in range(0, len(distinct), _IDS_IN_A_STATEMENT):
        yield distinct[start : start + _IDS_IN_A_STATEMENT]
