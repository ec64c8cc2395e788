"""The default back end: `memory.db` in covey's home, in WAL mode."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from covey.store import migrations, sqlite
from covey.store.driver import Row, Value
from covey.store.erasure import erase_from_backups
from covey.store.home import Home
from covey.store.tables import SqlStore

_IDLE_CONNECTIONS = 8


def open_embedded(folder: Path) -> SqlStore:
    return SqlStore(embedded_driver(folder))


def embedded_driver(folder: Path) -> "Embedded":
    """The driver of the store in a folder, which is made or upgraded as needed."""
    home = Home(folder.absolute())
    with home.locked(), sqlite.plain_errors(home.store):
        if home.store.exists():
            _upgrade(home)
        else:
            _create(home)
    return Embedded(home)


def _create(home: Home) -> None:
    # Built under another name, so that a half-made `memory.db` always means damage.
    with sqlite.draft(home.store) as draft:
        with closing(sqlite.connect(draft)) as connection:
            with sqlite.transaction(connection):
                sqlite.migrate(connection, draft)
                migrations.start_new_feed(connection)
            connection.pragma("journal_mode", "wal")
        home.set_aside()
        draft.replace(home.store)


def _upgrade(home: Home) -> None:
    with sqlite.inspecting(home.store) as connection:
        version = sqlite.format_of(connection)
    migrations.refuse_newer(version, home.store)
    with closing(sqlite.connect(home.store)) as connection:
        connection.pragma("journal_mode", "wal")  # A backup that was copied here by hand lacks it.
        if version < migrations.latest():
            with sqlite.transaction(connection):
                home.save_copy(home.new_backup(f"format-{version}"))
                sqlite.migrate(connection, home.store)


class Embedded:
    """The driver for SQLite. It pools connections, as most threads live for one request."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._path = home.store
        self._lock = threading.Lock()
        self._idle: list[apsw.Connection] = []
        self._inode: int | None = None

    def read(self, sql: str, values: Sequence[Value], /) -> list[Row]:
        # Every request runs many, and `_lent` would take longer than most of them.
        try:
            connection, inode = self._borrow()
            try:
                return connection.execute(sql, values).fetchall()
            finally:
                self._give_back(connection, inode)
        except apsw.Error:
            with sqlite.plain_errors(self._path):
                raise

    @contextmanager
    def writing(self) -> Iterator[apsw.Connection]:
        with self._lent() as connection, sqlite.transaction(connection):
            # A newer covey may have upgraded the store since this one opened it.
            migrations.refuse_newer(sqlite.format_of(connection), self._path)
            yield connection

    def scrub(self) -> None:
        with self._home.locked(), self._lent() as connection:
            erase_from_backups(self._home, connection)
            sqlite.empty_log(connection)

    def shrink(self) -> None:
        with self._home.locked(), self._lent() as connection:
            # A few free pages are soon used again, and a rewrite holds up every writer.
            if 4 * connection.pragma("freelist_count") > connection.pragma("page_count"):
                connection.execute("VACUUM")
                sqlite.empty_log(connection)

    def close(self) -> None:
        with self._lock:
            self._start_over(None)

    @contextmanager
    def _lent(self) -> Iterator[apsw.Connection]:
        with sqlite.plain_errors(self._path):
            connection, inode = self._borrow()
            try:
                yield connection
            finally:
                self._give_back(connection, inode)

    def _borrow(self) -> tuple[apsw.Connection, int]:
        try:
            inode = self._path.stat().st_ino
        except OSError as error:
            raise sqlite.unavailable(self._path, error.strerror) from error
        with self._lock:
            # A write to a file that was deleted or replaced would be acknowledged, and lost.
            if inode != self._inode:
                self._start_over(inode)
            if self._idle:
                return self._idle.pop(), inode
        return sqlite.connect(self._path), inode

    def _give_back(self, connection: apsw.Connection, inode: int) -> None:
        with self._lock:
            if inode == self._inode and len(self._idle) < _IDLE_CONNECTIONS:
                self._idle.append(connection)
                return
        connection.close()

    def _start_over(self, inode: int | None) -> None:
        self._inode = inode
        while self._idle:
            self._idle.pop().close()
