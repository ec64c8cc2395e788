"""The little that differs between SQLite and PostgreSQL, once the SQL is shared."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from covey.model import CoveyError

Value = str | int | bytes | None
Row = tuple[Any, ...]

WAIT_SECONDS = 30
"""How long a writer waits for its turn."""


class Connection(Protocol):
    """One connection to either database."""

    def execute(self, sql: str, values: Sequence[Value] = (), /) -> Iterable[Row]:
        """Run one statement, whose placeholders are `?`."""


class Driver(Protocol):
    """Holds connections, and reports what goes wrong with them as `CoveyError`."""

    def read(self, sql: str, values: Sequence[Value], /) -> list[Row]:
        """Run one statement that changes nothing."""

    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction that no other writer overlaps, so that `seq` is in commit order."""

    def scrub(self) -> None:
        """Erase what is left of overwritten rows, as far as the database allows."""

    def shrink(self) -> None:
        """Give free pages back to the disk, if there are many."""

    def close(self) -> None: ...


def busy() -> CoveyError:
    return CoveyError(
        "store_busy",
        "The store is held by another task, such as a large import or a backup. "
        "Try again when that has finished.",
    )


def damaged(store: object, cause: object) -> CoveyError:
    return CoveyError(
        "store_damaged",
        f"{store} is damaged ({cause}), and was left as it is. "
        "Bring back a backup with `covey restore PATH`, or move the file away to start empty.",
    )
