"""A real PostgreSQL server for the session, and a real PgBouncer in front of it.

Use the fixture `database_url` for a fresh database, `bounced_url` for the same one through
PgBouncer in transaction mode, and `postgres` to stop or restart the server.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

# Read now, since each test runs with a clean environment.
_REQUIRED = bool(os.environ.get("CI"))
# Both programs refuse to run as root.
_USER = {"user": "nobody"} if hasattr(os, "geteuid") and os.geteuid() == 0 else {}


def find_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    path = os.pathsep.join([os.environ["PATH"], *map(str, debian), "/usr/sbin"])
    if found := shutil.which(name, path=path):
        return found
    give_up = pytest.fail if _REQUIRED else pytest.skip
    return give_up(f"{name} is absent; install the packages postgresql and pgbouncer")


class _Server:
    """A child process on a free loopback port, with a folder that its user may write to."""

    def __init__(self, password):
        self.password = password
        self.folder = Path(tempfile.mkdtemp(prefix="covey-postgres-"))
        if _USER:
            shutil.chown(self.folder, **_USER)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._process = None

    def url(self, database="postgres"):
        return f"postgresql://covey:{self.password}@127.0.0.1:{self.port}/{database}"

    def run(self, sql, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def stop(self, how=signal.SIGINT):
        if self._process:
            self._process.send_signal(how)
            self._process.wait(timeout=60)
            self._process = None

    def remove(self):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def _launch(self, *command):
        log = self.folder / "log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                command, cwd=self.folder, stdout=output, stderr=output, **_USER
            )
        deadline = time.monotonic() + 60
        while True:
            try:
                return self.run("SELECT 1")
            except psycopg.OperationalError:
                waiting = self._process.poll() is None and time.monotonic() < deadline
                assert waiting, log.read_text(encoding="utf-8")
                time.sleep(0.02)


class PostgresServer(_Server):
    # Without fsync a commit still survives the server's crash, though not the machine's.
    options = ("-F",)

    @classmethod
    @contextmanager
    def running(cls):
        """A new one, which is removed afterwards."""
        server = cls(secrets.token_hex(8))
        try:
            server.create()
            server.start()
            yield server
        finally:
            server.remove()

    def create(self):
        password_file = self.folder / "password"
        password_file.write_text(self.password, encoding="utf-8")
        options = ["-U", "covey", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync"]
        done = subprocess.run(
            [find_program("initdb"), *options, "--pwfile", password_file, "data"],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            **_USER,
        )
        assert done.returncode == 0, done.stderr

    def start(self):
        """Start it unless it is running."""
        if self._process is None:
            options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", *self.options]
            self._launch(find_program("postgres"), "-D", "data", *options)

    def restart(self, *, crash=False):
        self.stop(signal.SIGQUIT if crash else signal.SIGINT)
        self.start()

    def drop_connections(self):
        self.run(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity "
            "WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )


class PgBouncer(_Server):
    def stop(self, how=None):
        """It has no handler for SIGQUIT, which it ignores when a shell ran the tests with `&`."""
        super().stop(signal.SIGKILL)

    def start(self, postgres):
        (self.folder / "users").write_text(f'"covey" "{self.password}"\n', encoding="utf-8")
        settings = [
            "[databases]",
            f"* = host=127.0.0.1 port={postgres.port}",
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = scram-sha-256",
            "auth_file = users",
            "pool_mode = transaction",
            "default_pool_size = 4",
            # Hand out a different server connection each time, so that session state shows.
            "server_round_robin = 1",
        ]
        (self.folder / "pgbouncer.ini").write_text("\n".join(settings) + "\n", encoding="utf-8")
        self._launch(find_program("pgbouncer"), "pgbouncer.ini")


@pytest.fixture(scope="session")
def postgres():
    with PostgresServer.running() as server:
        yield server


@pytest.fixture
def database_url(postgres):
    name = f"test_{secrets.token_hex(6)}"
    postgres.run(f"CREATE DATABASE {name}")
    yield postgres.url(name)
    postgres.start()
    postgres.run(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def bounced_url(postgres, database_url):
    bouncer = PgBouncer(postgres.password)
    try:
        bouncer.start(postgres)
        yield bouncer.url(database_url.rpartition("/")[2])
    finally:
        bouncer.remove()
