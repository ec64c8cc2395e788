"""An index's background work: embedding what waits, and keeping large scopes on disk."""

import heapq
import random
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Mapping
from itertools import islice
from typing import NamedTuple

from covey.recall.index import saved
from covey.recall.index.cache import IndexCache
from covey.recall.index.features import ENCODER, Features, extract, to_bytes
from covey.recall.index.snapshots import Snapshots
from covey.text.embedder import Embedder

_STEP = 32
"""How many memories one step embeds."""
_SHARED_STEP = 256
"""Replicas draw their steps from this many, or they would all embed the same ones."""
_LEAST_CHANGES = 200
"""A scope is saved after this many changes, or after one for each `_ROWS_A_CHANGE` of its rows."""
_ROWS_A_CHANGE = 64
_SAVE_SECONDS = 60
"""The least time between saves while memories wait for the model, which outdates each file."""


class _Turn(NamedTuple):
    """The greatest is embedded first: notes before episodes, and the newest of each."""

    note: bool
    at: float
    arrival: int
    id: str
    scope: str


class Upkeep:
    """Follows the feed by itself, so that no brief waits for it. Safe to share between threads."""

    def __init__(self, features: saved.SavedFeatures, cache: IndexCache, files: Snapshots) -> None:
        self._features, self._cache, self._files = features, cache, files
        self._store = features.store
        self._lock = threading.Lock()
        self._on_disk = threading.Lock()
        self._store_id: str | None = None
        self._seq = self._arrivals = 0
        self._turns: dict[str, _Turn] = {}
        self._embedded = deque[tuple[str, set[str]]]()
        """Scopes and ids to look at again. A reader adds to it without waiting for the lock."""
        self._changes = Counter[str]()
        """For each scope, how much a start would have to read from the store."""
        self._saved_rows = Counter[str]()
        self._next_save = 0.0
        self._shared = False
        """Whether another process embedded any of the last step's memories."""
        self._unchecked: set[str] = set()
        """Scopes whose files have not been compared with their checksums."""

    def pending(self) -> int:
        """How many memories are still to be embedded."""
        with self._lock:
            self._catch_up()
            return len(self._turns)

    def step(self, embedder: Embedder | None, give_way: Callable[[], object]) -> bool:
        """A short piece of work. True while more remains."""
        self._cache.drop_idle()
        with self._lock:
            self._catch_up()
            turns = self._next_turns() if embedder else []
            unchecked, self._unchecked = self._unchecked, set()
        for scope in unchecked:
            if not self._files.is_sound(scope):
                self.erase(scope)
                self._cache.drop(scope)
        if embedder and turns:
            self._shared = self.embed({turn.id: turn.scope for turn in turns}, embedder, give_way)
        elif embedder:
            self._cache.read_embedded()
        waiting = bool(embedder and self.pending())
        due = [] if waiting and time.monotonic() < self._next_save else self._due()
        if due:
            self._save(due[0])
        if len(due) == 1:
            self._next_save = time.monotonic() + _SAVE_SECONDS
        return waiting or len(due) > 1

    def embed(
        self, batch: Mapping[str, str], embedder: Embedder, give_way: Callable[[], object] = bool
    ) -> bool:
        """Embed these ids, each given with its scope. True if another was first with any."""
        scopes = {scope: {key for key in batch if batch[key] == scope} for scope in batch.values()}
        unread = self._unread(scopes)
        memories = self._store.get([key for key in batch if key in unread])
        features = {}
        for key, memory in memories.items():
            give_way()
            features[key] = extract(memory, embedder)
        overtaken = len(self._unread(scopes)) < len(batch)
        if features:
            with self._store.transaction() as transaction:
                for key, memory in transaction.get(memories).items():
                    # One that changed meanwhile may have been purged, and must leave no trace.
                    if memory.status == "active" and memory.seq == memories[key].seq:
                        transaction.put_features(key, ENCODER, to_bytes(features[key]))
        for scope, ids in scopes.items():
            self._cache.refresh(scope, ids)
            self._embedded.append((scope, ids))
        return overtaken

    def erase(self, scope: str | None = None) -> None:
        """Delete a scope's file, or all files. A save that has begun ends first."""
        with self._on_disk:
            self._files.delete(scope)
            for each in [scope] if scope else list(self._saved_rows):
                self._changes[each] += self._saved_rows.pop(each, 0)

    def _next_turns(self) -> list[_Turn]:
        turns = heapq.nlargest(_SHARED_STEP if self._shared else _STEP, self._turns.values())
        return random.sample(turns, _STEP) if len(turns) > _STEP else turns

    def _unread(self, scopes: Mapping[str, set[str]]) -> set[str]:
        found = (self._features.of(scope, ids) for scope, ids in scopes.items())
        return {key for some in found for key in some if not some[key].model}

    def _due(self) -> list[str]:
        return [
            scope
            for scope, changes in list(self._changes.items() if self._files.folder else ())
            if changes >= max(_LEAST_CHANGES, self._saved_rows[scope] // _ROWS_A_CHANGE)
        ]

    def _save(self, scope: str) -> None:
        with self._on_disk:
            del self._changes[scope]
            snapshot = self._cache.frozen(scope)
            self._saved_rows[scope] = snapshot.index.size
            if self._files.save(scope, snapshot):
                self._cache.reopen(scope)

    def _catch_up(self) -> None:
        if self._store_id != (store_id := self._store.id):  # the first read, or a restored backup
            self._seq, self._turns = self._store.head(), {}
            self._changes.clear()
            self._saved_rows.clear()
            for scope in self._store.scopes():
                self._survey(scope)
            self._store_id = store_id
        self._seq = self._follow(self._seq, None)
        while self._embedded:
            self._refresh(*self._embedded.popleft())

    def _survey(self, scope: str) -> None:
        """Find what waits in a scope. Its file, if it has one, spares reading all of it."""
        if snapshot := self._files.open(scope):
            self._saved_rows[scope] = snapshot.index.size
            self._unchecked.add(scope)
            unread = iter(snapshot.index.unread())
            while batch := set(islice(unread, saved.BATCH)):
                self._add(scope, self._features.of(scope, batch))
            self._follow(snapshot.seq, [scope])
            return
        self.erase(scope)
        for found in self._features.batches(scope):
            self._add(scope, found)
            self._changes[scope] += len(found)

    def _follow(self, seq: int, scopes: Collection[str] | None) -> int:
        while events := self._store.events(seq, limit=saved.BATCH, scopes=scopes):
            changed = defaultdict(set)
            for event in events:
                changed[event.scope].add(event.memory_id)
            for scope, ids in changed.items():
                self._refresh(scope, ids)
            # Another process may have purged it, and could not reach this one's files.
            for scope in {event.scope for event in events if event.type == "purged"}:
                self.erase(scope)
            seq = events[-1].seq
        return seq

    def _refresh(self, scope: str, ids: set[str]) -> None:
        found = self._features.of(scope, ids)
        for key in ids:
            self._turns.pop(key, None)
        self._add(scope, found)
        self._changes[scope] += len(ids)

    def _add(self, scope: str, found: Mapping[str, Features]) -> None:
        for key, each in found.items():
            if not each.model:
                self._arrivals += 1
                self._turns[key] = _Turn(not each.episode, each.at, self._arrivals, key, scope)
