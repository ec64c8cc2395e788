"""Large stores for timing. Their notes are recombined from the findings sets, so they say nothing
about quality.

Set COVEY_BENCHMARK_STORES to a folder, and `stock` keeps what it fills there for later runs.
"""

import json
import os
import random
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from itertools import chain, cycle, islice
from pathlib import Path
from string import digits
from unittest import mock

import msgspec
import numpy as np
from filelock import FileLock

from benchmarks.kit import ROOT
from covey.model import Author, Memory, new_id, timestamp
from covey.model.episode import Said, join_turns
from covey.model.memory import _ID_ALPHABET
from covey.recall import Features, Index
from covey.recall.index.features import ENCODER, extract, from_bytes, hashes, to_bytes
from covey.store import Selection, Store, Transaction, migrations, open_store, sqlite
from covey.store.tables import SqlTransaction
from covey.text import terms
from covey.text.embedder import DIMENSIONS, Embedder

SCOPE = "project:large"
CONFIG = f'scope = "{SCOPE}"\n'
"""For a sandbox whose store comes from `stock`."""

_KEPT = os.environ.get("COVEY_BENCHMARK_STORES")  # read now, since a sandbox clears it
_ORIGINALS = {"note": 10_000, "episode": 20_000}
"""Past this many in a scope, a memory is a copy of one of those, which takes far less time."""
_BATCH = 50_000
_KINDS = ("convention", "decision", "preference", "finding", "dead end")
_AGENTS = ("Explore", "Plan", "general-purpose", "reviewer", "test-writer", "main")
_NAME = re.compile(r" \(see \w+\)")
_embed = cache(Embedder.embed)


@cache
def rows(name: str) -> list[dict]:
    """Every row of `memories` or `queries` in the findings sets."""
    files = sorted((ROOT / "benchmarks" / "data").glob(f"*/{name}.jsonl"))
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def notes(seed: int = 0) -> Iterator[dict]:
    """Endless distinct arguments for `write`, with a vocabulary that grows as a real one does."""
    chance = random.Random(seed)
    claims = [row["text"] for row in rows("memories")]
    reasons = [row.get("why") or row["text"].split(". ")[-1] for row in rows("memories")]
    words = sorted({word for claim in claims for word in re.findall(r"[a-z]{4,}", claim)})
    while True:
        name = f"{chance.choice(words)}_{chance.choice(words)}_{chance.getrandbits(20):x}"
        yield {
            "text": f"{chance.choice(claims)} (see {name})",
            "why": chance.choice(reasons),
            "kind": chance.choice(_KINDS),
            "files": (f"src/{chance.choice(words[:60])}/{chance.choice(words)}.py",),
        }


def stock(home: Path, size: int, *, episodes: int = 0) -> None:
    """Replace the store, while no daemon runs, by one with so many notes and episodes in SCOPE."""
    for path in home.glob("memory.db*"):
        path.unlink()
    shutil.rmtree(home / "index", ignore_errors=True)
    if not _KEPT:
        fill(home, SCOPE, size)
        fill_episodes(home, SCOPE, episodes)
        return
    shelf = Path(_KEPT, f"{ENCODER.replace('/', '')}-format{migrations.latest()}")
    kept = shelf / f"{size}+{episodes}"
    with FileLock(f"{kept}.lock"):
        if not kept.exists():
            draft = Path(f"{kept}.partial")
            shutil.rmtree(draft, ignore_errors=True)
            if start := _nearest(shelf, size, episodes):
                shutil.copytree(start, draft)
            fill(draft, SCOPE, size)
            if not start or start.name != kept.name:
                fill_episodes(draft, SCOPE, episodes)
            draft.rename(kept)
        with closing(open_store(kept)) as store:
            _settle(kept, store)  # the index's files may be of an older form
        shutil.copytree(kept, home, dirs_exist_ok=True)
    for copied in filter(Path.is_file, home.rglob("*")):
        with copied.open("r+b") as file:
            os.fsync(file.fileno())  # or the first write that is timed would wait for all of it


def _nearest(shelf: Path, size: int, episodes: int) -> Path | None:
    """The same store in an earlier format, which migrates as it opens, or else a smaller one."""
    stem = shelf.name.rstrip(digits)
    for number in range(migrations.latest() - 1, 0, -1):
        if (same := shelf.with_name(f"{stem}{number}") / f"{size}+{episodes}").exists():
            return same
    smaller = [each for each in shelf.glob("*+0") if int(each.name[:-2]) <= size]
    return max(smaller, key=lambda each: int(each.name[:-2]), default=None)


def fill(home: Path, scope: str, size: int) -> None:
    """Grow a scope to `size` notes, straight into the store."""
    with closing(open_store(home)) as store:
        have = store.count(Selection(scopes=[scope], tier="note"))
        made = enumerate(islice(notes(seed=have), max(min(size, _ORIGINALS["note"]) - have, 0)))
        fields = [note | {"agent": _AGENTS[number % len(_AGENTS)]} for number, note in made]
        writing = partial(_roomy, home)
        _put(writing, _originals(store, scope, fields))
        _put(writing, islice(_copies(store, scope, "note"), max(size - have - len(fields), 0)))
        _settle(home, store)


def fill_episodes(home: Path, scope: str, count: int, *, without: str = "") -> None:
    """Add exchanges, each a task and some notes of one set, in conversations of ten."""
    chance, start = random.Random(count), datetime(2025, 1, 1, tzinfo=UTC)
    tasks = [task for task in rows("queries") if task["group"] != without]
    claims = defaultdict(list)
    for note in rows("memories"):
        claims[note["group"]].append(note["text"])

    def place(number: int) -> dict:
        return {
            "at": timestamp(start + timedelta(minutes=number)),
            "session": f"talk{number // 10}",
        }

    def exchange(number: int) -> dict:
        task = chance.choice(tasks)
        answer = "\n".join(chance.sample(claims[task["group"]], 3))
        turns = [Said("User", " ".join(task["query"].split())), Said("Agent", f"\n{answer}")]
        return {"text": join_turns(turns), "tier": "episode", "kind": "exchange"} | place(number)

    def moved(number: int, copy: tuple[Memory, Features]) -> tuple[Memory, Features]:
        memory = replace(copy[0], **place(number))
        blank = extract(replace(memory, text=""), None)
        return memory, msgspec.structs.replace(
            copy[1], at=blank.at, conversation=blank.conversation
        )

    first, writing = min(count, _ORIGINALS["episode"]), partial(_roomy, home)
    with closing(open_store(home)) as store:
        _put(writing, _originals(store, scope, map(exchange, range(first))))
        _put(writing, map(moved, range(first, count), _copies(store, scope, "episode")))
        _settle(home, store)


def _originals(
    store: Store, scope: str, wanted: Iterable[dict]
) -> Iterator[tuple[Memory, Features]]:
    """The model reads each line once, and a memory gets its lines' vectors with a little noise."""
    noise, index, now = np.random.default_rng(store.head()), Index(store), timestamp()

    def embed_by_lines(embedder: Embedder, text: str) -> dict[str, np.ndarray]:
        shift = noise.normal(0, 0.1, DIMENSIONS)
        lines = (_embed(embedder, line) for line in _NAME.sub("", text).splitlines() if line)
        return {term: vector + shift for line in lines for term, vector in line.items()}

    with mock.patch.object(Embedder, "embed", embed_by_lines):
        for fields in wanted:
            memory = Memory(id=new_id(), scope=scope, recorded_at=now, **{"at": now} | fields)
            yield memory, extract(memory, index.embedder)


def _copies(store: Store, scope: str, tier: str) -> Iterator[tuple[Memory, Features]]:
    """Of the scope's first memories, without end. Each gets a word of its own and some noise."""
    noise, chance = np.random.default_rng(store.head()), random.Random(store.head())
    saved = ((key, from_bytes(raw)) for key, raw in store.features(scope, ENCODER) if raw)
    wanted = (each for each in saved if each[1].episode == (tier == "episode"))
    found = dict(islice(wanted, _ORIGINALS[tier]))
    shifts = noise.integers(-6, 7, (1009, DIMENSIONS), np.int16)
    for key, memory in cycle(store.get(found).items()):
        word, features = f"x{chance.getrandbits(40)}", found[key]
        own, vector = hashes(terms(word)), np.frombuffer(features.vector, np.int8)
        shifted = (vector + chance.choice(shifts)[: len(vector)]).clip(-127, 127)
        # Not `new_id`, which asks the system for each letter.
        fresh = f"m{chance.randrange(10)}{''.join(chance.choices(_ID_ALPHABET, k=10))}"
        yield (
            replace(memory, id=fresh, text=f"{memory.text} {word}"),
            msgspec.structs.replace(
                features,
                terms=features.terms + own.tobytes(),
                counts=features.counts + b"\1" * len(own),
                vector=shifted.astype(np.int8).tobytes(),
            ),
        )


def _put(
    writing: Callable[[], AbstractContextManager[Transaction]],
    memories: Iterator[tuple[Memory, Features]],
) -> None:
    """Rows and events are as a write makes them."""
    for first in memories:
        with writing() as transaction:
            batch = chain([first], islice(memories, _BATCH - 1))
            for seq, (memory, features) in enumerate(batch, transaction.head() + 1):
                author = Author(agent=memory.agent)
                transaction.put(memory, "created", author, digest=memory.id, seq=seq)
                transaction.put_features(memory.id, ENCODER, to_bytes(features))


@contextmanager
def _roomy(home: Path) -> Iterator[Transaction]:
    """With a cache that holds every page it changes, where the store's own is kept small."""
    with closing(sqlite.connect(home / "memory.db")) as connection:
        connection.pragma("cache_size", -1_000_000)
        with sqlite.transaction(connection), SqlTransaction(connection) as transaction:
            yield transaction


def _settle(home: Path, store: Store) -> None:
    """Do what the daemon would have done meanwhile."""
    index = Index(store, folder=home / "index")
    while index.maintain():
        pass
