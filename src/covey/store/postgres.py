"""The back end for a team server with replicas.

Nothing outlives a transaction on the server (no session settings, locks or prepared statements),
so it also works behind PgBouncer in transaction mode.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import DiagnosticField, ExecStatus, Format, TransactionStatus
from psycopg.pq.abc import PGresult
from psycopg_pool import ConnectionPool, PoolTimeout

from covey.model import CoveyError
from covey.store import migrations, queries
from covey.store.driver import WAIT_SECONDS, Row, Value, busy
from covey.store.tables import refill_columns

Result = TypeVar("Result")

_NAME = "The database at COVEY_DATABASE_URL"
_CONNECTIONS = 10
_CONNECT_SECONDS = 5
# The "C" collation orders by code point, as SQLite does; a prefix search depends on that.
_TYPES = {"text": 'TEXT COLLATE "C"', "integer": "BIGINT", "bytes": "BYTEA"}
_DEFAULTS: dict[str, str | int | None] = {
    "application_name": "covey",
    "client_encoding": "utf8",
    "connect_timeout": _CONNECT_SECONDS,
    # Or a server that vanished without closing its sockets would hang its callers for hours.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": WAIT_SECONDS * 1000,
}
# A sequence would hand out `seq` before the commit, so that a reader could pass a slow writer and
# never see its event. Writers queue on one lock instead, and READ COMMITTED lets each see the
# last. The idle timeout takes the lock back from a replica that froze while it held it.
_BEGIN = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '{WAIT_SECONDS}s';
    SET LOCAL idle_in_transaction_session_timeout = '{2 * WAIT_SECONDS}s';
    SELECT pg_advisory_xact_lock({int.from_bytes(b"covey")})
"""
_HAS_FORMAT = "SELECT to_regclass('covey_format') IS NOT NULL"
_CREATE_FORMAT = "CREATE TABLE covey_format AS SELECT 0 AS version"
_FORMAT = "SELECT version FROM covey_format"
_PUT_FORMAT = "UPDATE covey_format SET version = ?"
_VACUUM = "VACUUM (SKIP_LOCKED) events, memories, bodies, citations, features, records"


class _Connection:
    """It calls libpq with no cursor between, which would cost more than most statements do."""

    def __init__(self, connection: psycopg.Connection[Row]) -> None:
        self.raw = connection
        self._values = Transformer(connection)

    def execute(self, sql: str, values: Sequence[Value] = (), /) -> list[Row]:
        # Text columns reject NUL. The JSON bodies hold it escaped, so memories keep theirs.
        values = [v.replace("\0", "\ufffd") if isinstance(v, str) else v for v in values]
        codec = self._values
        sent = codec.dump_sequence(values, [PyFormat.AUTO] * len(values))
        result = self.raw.pgconn.exec_params(
            _numbered(sql), sent, codec.types, codec.formats, Format.BINARY
        )
        codec.set_pgresult(_checked(result))
        return codec.load_rows(0, result.ntuples, tuple)

    def run_script(self, sql: str) -> None:
        _checked(self.raw.pgconn.exec_(sql.encode()))

    def begin(self) -> None:
        self.run_script(_BEGIN)

    def commit(self) -> None:
        # COMMIT would roll back in silence if the caller had swallowed a failed statement.
        self.run_script("SELECT 1; COMMIT")

    def end(self) -> None:
        """Take back whatever was not committed."""
        if self.raw.pgconn.transaction_status != TransactionStatus.IDLE:
            with suppress(psycopg.Error):  # The connection may be what failed.
                self.run_script("ROLLBACK")


def _numbered(sql: str) -> bytes:
    first, *rest = sql.replace(queries.BODY, "body").split("?")
    return "".join([first, *[f"${n}{part}" for n, part in enumerate(rest, 1)]]).encode()


def _checked(result: PGresult) -> PGresult:
    if result.status in (ExecStatus.TUPLES_OK, ExecStatus.COMMAND_OK):
        return result
    try:
        kind = psycopg.errors.lookup((result.error_field(DiagnosticField.SQLSTATE) or b"").decode())
    except KeyError:  # A connection that is lost gives no code.
        kind = psycopg.OperationalError
    cause = result.error_field(DiagnosticField.MESSAGE_PRIMARY) or result.error_message
    raise kind(cause.decode(errors="replace"))


class Postgres:
    """The driver for PostgreSQL, with a pool of connections."""

    def __init__(self, url: str) -> None:
        conninfo = _conninfo(url)
        # Not from the pool, which would report a wrong password or name as a timeout.
        with (
            _plain_errors(),
            psycopg.connect(conninfo, autocommit=True, prepare_threshold=None) as connection,
        ):
            _migrate(_Connection(connection))
        self._pool: ConnectionPool[psycopg.Connection[Row]] = ConnectionPool(
            conninfo,
            kwargs={"autocommit": True, "prepare_threshold": None},
            min_size=1,
            max_size=_CONNECTIONS,
            timeout=_CONNECT_SECONDS,
            # Give up early and start afresh on demand: its pauses grow to minutes in an outage.
            reconnect_timeout=_CONNECT_SECONDS / 2,
            open=True,
        )

    def read(self, sql: str, values: Sequence[Value], /) -> list[Row]:
        with self._lent(lambda connection: connection.execute(sql, values)) as (_, rows):
            return rows

    @contextmanager
    def writing(self) -> Iterator[_Connection]:
        with self._lent(_Connection.begin) as (connection, _):
            # A newer replica may have upgraded the database since this one started.
            migrations.refuse_newer(connection.execute(_FORMAT)[0][0], _NAME)
            yield connection
            connection.commit()

    def scrub(self) -> None:
        with self._lent(lambda connection: connection.run_script(_VACUUM)):
            pass

    def shrink(self) -> None:
        self.scrub()

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _lent(self, first: Callable[[_Connection], Result]) -> Iterator[tuple[_Connection, Result]]:
        """A connection on which `first` has run. That must be safe to do twice."""
        with _plain_errors():
            for last_try in (False, True):
                connection = _Connection(self._pool.getconn())
                try:
                    try:
                        result = first(connection)
                    except psycopg.Error:
                        if last_try or not connection.raw.broken:
                            raise
                    else:
                        yield connection, result
                        return
                finally:
                    connection.end()
                    self._pool.putconn(connection.raw)
                # After a restart all are dead, and the pool's own `check=` would pause after each.
                self._pool.check()


def _migrate(connection: _Connection) -> None:
    """Under the writers' lock, so that replicas which start together migrate once."""
    connection.begin()
    if not connection.execute(_HAS_FORMAT)[0][0]:
        connection.run_script(_CREATE_FORMAT)
    version = connection.execute(_FORMAT)[0][0]
    migrations.refuse_newer(version, _NAME)
    if version < migrations.latest():
        for script in migrations.scripts_after(version, _TYPES):
            connection.run_script(script)
        refill_columns(connection)
        connection.execute(_PUT_FORMAT, (migrations.latest(),))
    if version == 0:
        migrations.start_new_feed(connection)
    connection.commit()


def _conninfo(url: str) -> str:
    invalid = CoveyError(
        "bad_setting",
        "COVEY_DATABASE_URL is not a PostgreSQL address. Write it as "
        "postgresql://user:password@host:5432/database, with any @ / or % in the password "
        "as %40 %2F or %25.",
    )
    try:
        parts = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise invalid from None  # The parser's own message quotes the password.
    # An unescaped password spills into these, which a failure to connect would then quote.
    if any("@" in str(parts.get(name)) for name in ("host", "port", "dbname")):
        raise invalid
    return make_conninfo("", **{**_DEFAULTS, **parts})


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except psycopg.errors.LockNotAvailable as error:
        raise busy() from error
    except psycopg.errors.ProgramLimitExceeded:
        raise CoveyError(
            "too_large", "A key or path is over PostgreSQL's limit of 2,700 bytes. Shorten it."
        ) from None
    except psycopg.errors.DuplicateTable as error:
        raise _unavailable(error, "Give covey an empty database of its own.") from None
    except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction) as error:
        raise _unavailable(error, "Use the primary server, as the database's owner.") from None
    except PoolTimeout as error:
        raise _unavailable(error, "Check that PostgreSQL is running and not overloaded.") from None
    except psycopg.Error as error:
        raise _unavailable(error, "Check the address, and that PostgreSQL is running.") from None


def _unavailable(error: psycopg.Error, fix: str) -> CoveyError:
    # Only the first line, since the details after it can quote a memory's text.
    cause = str(error).partition("\n")[0]
    return CoveyError("store_unavailable", f"{_NAME} cannot be used ({cause}). {fix}")
