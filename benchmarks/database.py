"""A throw-away PostgreSQL with its default settings, and a quick way to fill it."""

import secrets
from contextlib import closing
from pathlib import Path

import psutil
import psycopg

from covey.store import open_store, sqlite
from tests.support.postgres import PostgresServer

_TABLES = ("store", "events", "memories", "bodies", "citations", "features", "records")


class Database(PostgresServer):
    """The tests' server does not sync its commits, which would flatter the writes."""

    options = ()

    @property
    def process(self) -> psutil.Process:
        return psutil.Process(self._process.pid)

    def load(self, name: str, home: Path) -> None:
        """Make a database with every row of the SQLite store in `home`."""
        self.run(f"CREATE DATABASE {name}")
        open_store(home, self.url(name)).close()
        with (
            closing(sqlite.connect(home / "memory.db")) as source,
            psycopg.connect(self.url(name)) as target,
        ):
            for table in _TABLES:
                columns = ", ".join(row[1] for row in source.execute(f"PRAGMA table_info({table})"))
                target.execute(f"TRUNCATE {table}")
                with target.cursor().copy(f"COPY {table} ({columns}) FROM STDIN FREEZE") as copy:
                    for row in source.execute(f"SELECT {columns} FROM {table}"):
                        copy.write_row(row)
        self.run("ANALYZE", name)

    def clone(self, template: str) -> str:
        """The URL of a new copy of a database."""
        name = f"copy_{secrets.token_hex(4)}"
        self.run(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
        return self.url(name)
