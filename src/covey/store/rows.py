"""Memories and events as rows, and back. One damaged row never keeps the others in."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields
from operator import attrgetter
from typing import Any, TypeVar

import msgspec

from covey.model import CoveyError, Event, Memory
from covey.store.driver import Row, Value, damaged

Shape = TypeVar("Shape")

_STORED_FIELDS = [field.name for field in fields(Memory) if field.name != "freshness"]
_stored_values = attrgetter(*_STORED_FIELDS)
_UNKNOWN_TIME = "1970-01-01T00:00:00.000Z"
_DAMAGE = (msgspec.DecodeError, TypeError, UnicodeDecodeError)
_noted: ContextVar[list[str]] = ContextVar("damaged")


@contextmanager
def noting_damage() -> Iterator[list[str]]:
    """Collects the ids of the memories that this thread's reads leave out as damaged."""
    noted: list[str] = []
    token = _noted.set(noted)
    try:
        yield noted
    finally:
        _noted.reset(token)


def memories_in(rows: Iterable[Row]) -> list[Memory]:
    """From rows that begin with a body and its id."""
    found = []
    for body, memory_id, *_ in rows:
        memory = _decoded(body, Memory)
        if memory and memory.id == memory_id:
            found.append(memory)
        elif memory_id not in (noted := _noted.get([])):
            noted.append(memory_id)
    return found


def events_in(rows: Iterable[Row]) -> list[Event]:
    """A damaged one is made again from its columns, so that the feed has no gap."""
    return [
        _decoded(body, Event)
        or Event(seq=seq, type=type_, memory_id=memory_id, scope=scope, at=_UNKNOWN_TIME)
        for body, seq, type_, memory_id, scope in rows
    ]


def value_in(row: Row) -> Any:
    """A record's value. Going on without it could revive a revoked key, so damage is an error."""
    try:
        return msgspec.json.decode(row[0])
    except _DAMAGE as error:
        raise unreadable() from error


def unreadable() -> CoveyError:
    return damaged("The store", "a row cannot be read")


def bad_text(error: UnicodeError) -> CoveyError:
    if isinstance(error, UnicodeDecodeError):
        return unreadable()
    return CoveyError(
        "invalid_text", "The text is not valid Unicode. Send it again, encoded as UTF-8."
    )


def as_json(value: object) -> str:
    try:
        return msgspec.json.encode(value).decode("utf-8")
    except UnicodeError as error:
        raise bad_text(error) from None


def body_of(memory: Memory) -> str:
    values = zip(_STORED_FIELDS, _stored_values(memory), strict=True)
    return as_json({name: value for name, value in values if value is not None and value != ()})


def _decoded(body: bytes | str, shape: type[Shape]) -> Shape | None:
    try:
        return msgspec.json.decode(body, type=shape)
    except _DAMAGE:
        return None


def columns_of(memory: Memory, digest: str | None, body: str) -> tuple[Value, ...]:
    """The values for `queries.PUT_MEMORIES`."""
    return (
        memory.id,
        digest,
        memory.seq,
        memory.scope,
        memory.status,
        memory.tier,
        memory.kind,
        memory.topic,
        memory.agent,
        memory.session,
        memory.key,
        memory.source.type,
        memory.source.uri,
        memory.pinned,
        memory.disputed or bool(memory.conflicts),
        memory.person,
        memory.api_key,
        memory.at,
        memory.expires,
        memory.superseded_by,
        memory.guard is not None,
        bool(memory.uses or memory.helped),
        len(body.encode()),
    )
