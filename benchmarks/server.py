"""A team server: what each request costs, and packs while writes go on, with one worker and two.

The clients run on the same machine as the server and the database, and share its cores.
"""

import os
import random
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import psutil

from benchmarks.database import Database
from benchmarks.kit import Options, sandbox, table
from benchmarks.load import Crowd, Request, cpu_seconds, load
from benchmarks.stores import SCOPE, notes, rows, stock
from benchmarks.timing import percentile
from covey.recall.index.features import ENCODER
from covey.store import open_store
from covey.team.wire import PROTOCOL
from tests.support.team import TeamServer

_WRITERS, _WRITES = 40, 210
"""Clients, and their requests a second. The goal is 200."""
_READERS = 50
_PACKS = {5: 7, 25: 4}
"""Their requests a second, and for how many times as long as the other loads."""
_BUSY = 16
"""Clients that never pause."""


def run(options: Options) -> None:
    size = options.size or (1000 if options.quick else 100_000)
    seconds = 1 if options.quick else 4
    costs, mixed, most = [], [], []
    with sandbox() as box, Database.running() as database:
        stock(box.home, size)
        database.load("stocked", box.home)
        for store, on in (("SQLite", None), ("PostgreSQL", database)):
            for workers in (1, 2):
                with serving(box.home, on, workers) as trial:
                    packs = trial.most(trial.asking, seconds)
                    if workers == 1:
                        costs += [[store, *row] for row in trial.costs(seconds)]
                    for rate, length in _PACKS.items():
                        mixed.append([store, workers, *trial.mixed(rate, length * seconds)])
                    writes = trial.most(trial.writing, seconds)
                    most.append([store, workers, packs, writes, trial.embedding(2 * seconds)])
    header = ["Store", "Work", "Median, ms", "Server's CPU, ms", "PostgreSQL's"]
    table(f"One client, one worker and {size:,} memories in one scope", header, costs)
    header = ["Store", "Workers", "Writes a second", "Median, ms", "p99", "Packs a second"]
    table(
        f"{_WRITERS} clients offer {_WRITES} writes a second, while {_READERS} more ask for packs",
        [*header, "Median, ms", "p99", "Left to embed", "Cores", "MB"],
        mixed,
    )
    header = ["Store", "Workers", "Packs", "Writes", "Embeddings"]
    table(f"The most in a second, of one kind at a time, with {_BUSY} clients", header, most)


class Trial:
    """Loads for one running server."""

    def __init__(self, server: TeamServer, database: Database | None) -> None:
        self._server, self._key = server, server.key("bench", SCOPE, "project:*")
        self._process = psutil.Process(server.process.pid)
        self._database = database
        self._tasks = [row["query"] for row in rows("queries") if len(row["query"]) < 400]
        self._notes, self._taking = notes(seed=random.getrandbits(32)), threading.Lock()
        self._numbers = count()

    def asking(self) -> Request:
        # No two are the same, or the cache of embedded queries would answer.
        return "pack", {"query": f"{random.choice(self._tasks)} ({next(self._numbers)})"}

    def writing(self) -> Request:
        with self._taking:
            return "write", next(self._notes)

    def settle(self) -> None:
        """Until every worker has started, loaded the model and opened its index."""
        for _ in range(2):
            self.load(0.5, Crowd(self.asking, _BUSY))
            while True:
                before = self._cpu()[0]
                time.sleep(0.5)
                if self._cpu()[0] - before < 0.05:
                    break

    def load(self, seconds: float, *crowds: Crowd) -> list[list[float]]:
        return load(self._server.port, self._key, crowds, seconds)

    def most(self, request: Callable[[], Request], seconds: float) -> int:
        started = time.monotonic()
        (times,) = self.load(seconds, Crowd(request, _BUSY))
        return round(len(times) / (time.monotonic() - started))

    def costs(self, seconds: float) -> Iterator[list[object]]:
        head = self._server.call(self._key, "pack", query="Where does the feed end?")["seq"]
        laptop = {"encoder": ENCODER, "protocol": PROTOCOL}
        for label, crowd in {
            "A laptop asks what is new": Crowd(lambda: ("changes", laptop | {"after": head}), 1),
            "It gets 10 changes": Crowd(lambda: ("changes", laptop | {"after": head - 10}), 1),
            "Pack": Crowd(self.asking, 1),
            "Write, and its embedding": Crowd(self.writing, 1, rate=25),
        }.items():
            before = self._cpu()
            (times,) = self.load(seconds, crowd)
            while self.unembedded():
                time.sleep(0.1)
            spent = [1000 * (now - then) for then, now in zip(before, self._cpu(), strict=True)]
            yield [label, percentile(times, 0.5), *(each / len(times) or None for each in spent)]

    def mixed(self, packs: int, seconds: float) -> list[object]:
        crowds = Crowd(self.writing, _WRITERS, _WRITES), Crowd(self.asking, _READERS, packs)
        started, before = time.monotonic(), sum(self._cpu())
        both = self.load(seconds, *crowds)
        took, spent = time.monotonic() - started, sum(self._cpu()) - before
        figures = [(len(t) / took, percentile(t, 0.5), percentile(t, 0.99)) for t in both]
        processes = [self._process, *self._process.children()]
        megabytes = sum(each.memory_info().rss for each in processes) // 10**6
        return [*figures[0], *figures[1], self.unembedded(), spent / took, megabytes]

    def embedding(self, seconds: float) -> int:
        """How many a second the server embeds, of those that wait, with nothing else to do."""
        before, started = self.unembedded(), time.monotonic()
        while (left := self.unembedded()) and time.monotonic() < started + seconds:
            time.sleep(0.25)
        return round((before - left) / (time.monotonic() - started))

    def unembedded(self) -> int:
        metrics = self._server.request(None, "GET", "/metrics").text
        return int(float(re.search(r"^covey_unembedded (.+)", metrics, re.MULTILINE)[1]))

    def _cpu(self) -> tuple[float, float]:
        database = cpu_seconds(self._database.process) if self._database else 0
        return cpu_seconds(self._process), database


@contextmanager
def serving(stocked: Path, database: Database | None, workers: int) -> Iterator[Trial]:
    """A server with the model, on a copy of the stocked store."""
    home, url = Path(tempfile.mkdtemp(dir=stocked.parent)), database and database.clone("stocked")
    if url:
        with closing(open_store(home, url)) as store:
            if (stocked / "index").exists():
                shutil.copytree(stocked / "index", home / f"index-{store.id}")
    else:
        shutil.copytree(stocked, home, dirs_exist_ok=True)
    os.sync()  # Or the first commits would wait for the copy to reach the disk.
    options, env = ("--rate", 0, "--workers", workers), {"HF_HOME": os.environ["HF_HOME"]}
    with TeamServer(home, *options, database_url=url, env=env) as server:
        trial = Trial(server, database)
        trial.settle()
        yield trial
        server.process.terminate()
        server.process.wait()
    shutil.rmtree(home)
