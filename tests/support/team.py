"""A real `covey serve` on a free loopback port, with its own home."""

import json
import os
from contextlib import closing, contextmanager

import httpx

from covey.access import Keys
from covey.store import open_store
from tests.support import forks
from tests.support.sandbox import BIN


class TeamServer:
    """Use it in a `with`. It ranks by keywords alone, unless `env` names the model's cache."""

    def __init__(self, home, *options, database_url=None, env=None):
        self.home, self.database_url, self.port = home, database_url, 0
        home.mkdir(parents=True, exist_ok=True)
        self.env = {"COVEY_HOME": str(home), "COVEY_DATABASE_URL": database_url or ""}
        self._whole_env = {
            **{name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ},
            "HOME": str(home),
            "TMPDIR": str(home),
            **self.env,
            **(env or {}),
        }
        self._options, self.process = options, None
        self._http = httpx.Client(timeout=60, trust_env=False, headers={"User-Agent": "tests"})

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._http.close()

    def start(self):
        """After `kill`, it comes back on the same port."""
        command = [BIN / "covey", "serve", "--json", "--port", self.port, *self._options]
        ours, theirs = os.pipe()
        with (self.home / "server.log").open("ab") as log, open(theirs, "wb") as output:
            self.process = forks.start(
                [*map(str, command)], env=self._whole_env, stdout=output, stderr=log
            )
        with open(ours, "rb") as output:
            line = output.readline()
        assert b"url" in line, f"{line} {self.log}"
        self.url = json.loads(line)["url"]
        self.port = int(self.url.rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return (self.home / "server.log").read_text(encoding="utf-8")

    @contextmanager
    def keys(self):
        with closing(open_store(self.home, self.database_url)) as store:
            yield Keys(store)

    def key(self, name, *both, **grants):
        """A new key's secret. It reads and writes the patterns in `both`."""
        with self.keys() as keys:
            return keys.create(name, **{"read": both, "write": both, **grants})[0]

    def revoke(self, name):
        with self.keys() as keys:
            keys.revoke(name)

    def request(self, key, method, path, headers=None, **options):
        headers = {**({"Authorization": f"Bearer {key}"} if key else {}), **(headers or {})}
        return self._http.request(method, self.url + path, headers=headers, **options)

    def call(self, key, operation, /, **arguments):
        """The result of an operation that must succeed."""
        response = self.request(key, "POST", f"/v1/operations/{operation}", json=arguments)
        assert response.status_code == 200, response.text
        return response.json()
