"""A transaction's new rows, held back so that many go to the database in one statement."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from covey.store import queries
from covey.store.driver import Connection, Value
from covey.store.rows import bad_text

_ROWS_IN_A_STATEMENT = 100
_MOST_HELD = 500

Values = tuple[Value, ...]


class UnsentRows:
    """Whoever holds it calls `send` before any other statement, and before the commit."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._rows: dict[str, dict[object, Sequence[Values]]] = {}

    def add(self, insert: str, key: object, *rows: Values) -> None:
        """`key` says whose rows they are. PostgreSQL lets no statement change one row twice."""
        held = self._rows.get(insert, ())
        if key in held or len(held) == _MOST_HELD:
            self.send()
        self._rows.setdefault(insert, {})[key] = rows

    def send(self) -> None:
        unsent, self._rows = self._rows, {}
        if ids := [str(key) for key in unsent.get(queries.PUT_MEMORIES, ())]:
            cited = queries.DROP_CITATIONS.format(ids=queries.one_of("memory_id", ids))
            self._execute(cited, ids)
        for insert, rows in unsent.items():
            for some in _parts(chain.from_iterable(rows.values())):
                sql = queries.with_rows(insert, len(some), len(some[0]))
                self._execute(sql, list(chain.from_iterable(some)))

    def _execute(self, sql: str, values: Sequence[Value]) -> None:
        try:
            self._connection.execute(sql, values)
        except UnicodeError as error:
            raise bad_text(error) from None


def _parts(rows: Iterator[Values]) -> Iterator[list[Values]]:
    while some := list(islice(rows, _ROWS_IN_A_STATEMENT)):
        yield some
