"""The indexes of the scopes in use, each kept current from the feed."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager

from covey.recall.index import saved
from covey.recall.index.scope_index import ScopeIndex
from covey.recall.index.snapshots import Snapshot, Snapshots

_MOST_SCOPES = 8
"""So many of those used last stay open. Any other is closed once it has had a pause."""
_PAUSE_SECONDS = 10
_MOST_ROWS = 50_000
"""Past this many in all, even one of those is closed once it has long been idle."""
_IDLE_SECONDS = 300


class _Follower:
    """One scope's index and its place in the feed. Callers hold `lock`."""

    def __init__(self, features: saved.SavedFeatures, files: Snapshots, scope: str) -> None:
        self.lock = threading.Lock()
        self.index, self.seq = ScopeIndex(), 0
        self.used = time.monotonic()
        self._features, self._files, self._scope = features, files, scope
        self._store_id: str | None = None

    def catch_up(self) -> None:
        store = self._features.store
        if self._store_id != (store_id := store.id):  # the first read, or a restored backup
            if snapshot := self._files.open(self._scope):
                self.index, self.seq = snapshot.index, snapshot.seq
                self.read_embedded()
            else:
                self._load()
            self._store_id = store_id
        head = store.head()
        while self.seq < head:
            events = store.events(self.seq, limit=saved.BATCH, scopes=[self._scope])
            self.refresh({event.memory_id for event in events})
            self.seq = events[-1].seq if len(events) == saved.BATCH else head
        if self.index.mostly_emptied(slack=saved.BATCH):
            self._load()

    def refresh(self, ids: set[str]) -> None:
        found = self._features.of(self._scope, ids)
        self.index.remove(ids - found.keys())
        self.index.put(found)

    def _load(self) -> None:
        index, head = ScopeIndex(), self._features.store.head()
        for batch in self._features.batches(self._scope):
            index.put(batch)
        self.index, self.seq = index, head

    def read_embedded(self) -> None:
        """Take in what was embedded since it was read or saved, which the feed does not tell of.

        The newest are embedded first, so past a batch with nothing new there is no more.
        """
        for segment in self.index.segments:
            unread = segment.unread()
            for start in range(0, len(unread), saved.BATCH):
                found = self._features.of(self._scope, unread[start : start + saved.BATCH])
                self.index.put(read := {key: each for key, each in found.items() if each.model})
                if not read:
                    break


class IndexCache:
    """Each scope has a lock of its own, so that no brief waits for another project's load."""

    def __init__(self, features: saved.SavedFeatures, files: Snapshots) -> None:
        self._features, self._files = features, files
        self._lock = threading.Lock()
        self._followers: dict[str, _Follower] = {}

    @contextmanager
    def current(self, scopes: Collection[str]) -> Iterator[list[ScopeIndex]]:
        """The indexes of these scopes, with every committed change, for this thread alone."""
        followers = [self._follower(scope) for scope in sorted(set(scopes))]
        for follower in followers[1:]:  # one at a time: a long load must not hold a shared scope
            with follower.lock:
                follower.catch_up()
        with ExitStack() as held:
            for follower in followers:  # always in one order, or two readers could deadlock
                held.enter_context(follower.lock)
                if follower is followers[0]:  # only now, so that it is queued for once
                    follower.catch_up()
            yield [follower.index for follower in followers]

    def glance(self, scopes: Collection[str]) -> list[ScopeIndex]:
        """Without a wait. They may be behind the feed and in use, so only count their rows."""
        return [self._follower(scope).index for scope in set(scopes)]

    def refresh(self, scope: str, ids: set[str]) -> None:
        """Take in features that were saved anew, which the feed does not tell of."""
        if follower := self._followers.get(scope):
            with follower.lock:
                follower.catch_up()
                follower.refresh(ids)

    def read_embedded(self) -> None:
        """Take in what another process has embedded."""
        for follower in list(self._followers.values()):
            if any(segment.count_unread() for segment in follower.index):
                with follower.lock:
                    follower.read_embedded()

    def frozen(self, scope: str) -> Snapshot:
        """A scope's index as it is now, to save without holding up its readers."""
        follower = self._follower(scope)
        with follower.lock:
            follower.catch_up()
            return Snapshot(
                ScopeIndex(*(s.frozen() for s in follower.index.segments)), follower.seq
            )

    def reopen(self, scope: str) -> None:
        """Change over to the scope's file, which gives back the memory that its arrays took."""
        fresh = _Follower(self._features, self._files, scope)
        fresh.catch_up()
        with self._lock:
            self._followers[scope] = fresh

    def drop(self, scope: str) -> None:
        with self._lock:
            self._followers.pop(scope, None)

    def drop_idle(self) -> None:
        """Keep the memory in use bounded. A dropped scope is read again when it is asked for."""
        with self._lock:
            rows, now = 0, time.monotonic()
            latest = sorted(self._followers.items(), key=lambda each: -each[1].used)
            for place, (scope, follower) in enumerate(latest):
                rows, idle = rows + follower.index.size, now - follower.used
                surplus = place >= _MOST_SCOPES and idle >= _PAUSE_SECONDS
                heavy = rows > _MOST_ROWS and idle >= _IDLE_SECONDS
                # One that is still being read from the store would have to start again.
                if (surplus or heavy) and not follower.lock.locked():
                    del self._followers[scope]

    def _follower(self, scope: str) -> _Follower:
        with self._lock:
            if scope not in self._followers:
                self._followers[scope] = _Follower(self._features, self._files, scope)
            follower = self._followers[scope]
            follower.used = time.monotonic()
            return follower
