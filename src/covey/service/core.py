"""The one service behind the hooks, the command line, MCP, REST and the page."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

from covey import settings
from covey.access import Rights
from covey.learn import Backend, StoreWriter
from covey.learn.purging import purge_quotes
from covey.model import Author, Caller, CoveyError, Memory
from covey.recall import Index
from covey.service.chores import Chores
from covey.service.context import Context, Progress
from covey.service.project_aliases import ProjectAliases
from covey.service.registry import Chore, registry
from covey.store import open_store
from covey.store.home import Home
from covey.team.mirrors import MOVED, Mirrors
from covey.text import DEFAULT_MODEL

Singleton = TypeVar("Singleton")
_NO_RIGHTS = Rights(read=((),), write=((),), admin=False)


class Service:
    """One home's stores and chores. It opens each on first use, so a fault fails only requests."""

    def __init__(self, home: Path, database_url: str | None = None) -> None:
        self.home = home
        self.database_url = database_url
        self._singletons: dict[object, object] = {}
        self._making = threading.RLock()
        self._databases: dict[str, Backend] = {}
        self._connecting = threading.Lock()
        self._chores = Chores(self)
        self.runs_chores = False

    @property
    def local(self) -> Backend:
        """This machine's own store."""
        return self.singleton(Service._open_local)

    @property
    def aliases(self) -> ProjectAliases:
        return self.singleton(Service._open_aliases)

    @property
    def mirrors(self) -> Mirrors:
        return self.singleton(Service._open_mirrors)

    @property
    def model(self) -> str:
        return settings.load(self.home).settings.model or DEFAULT_MODEL

    @property
    def databases(self) -> list[Backend]:
        """The PostgreSQL stores that callers have named."""
        return list(self._databases.values())

    def backend_at(self, database_url: str | None) -> Backend:
        """The store that a caller's COVEY_DATABASE_URL names or, without one, the local one."""
        if not database_url:
            return self.local
        with self._connecting:
            if database_url not in self._databases:
                self._databases[database_url] = self._open(database_url)
            return self._databases[database_url]

    def context(
        self, caller: Caller, *, rights: Rights | None = None, progress: Progress | None = None
    ) -> Context:
        # Code that passes on a key's caller and forgets its rights must not give it everything.
        usual = _NO_RIGHTS if caller.api_key else Rights()
        return Context(self, caller, rights or usual, progress)

    def call(self, name: str, caller: Caller, arguments: Mapping[str, object]) -> object:
        return self.context(caller).call(name, arguments)

    def singleton(self, kind: Callable[["Service"], Singleton]) -> Singleton:
        """The one `kind(service)`, made on first use. If it has a `close`, that is called last."""
        if kind not in self._singletons:
            with self._making:
                if kind not in self._singletons:
                    self._singletons[kind] = kind(self)
        return cast(Singleton, self._singletons[kind])

    def start_chores(self, *extra: Chore, shared_only: bool = False) -> None:
        self.runs_chores = True
        declared = (chore for chore in registry().chores if chore.shared or not shared_only)
        self._chores.start([*declared, *extra])

    def erase_traces(self, *memories: Memory) -> None:
        """Clear purged memories' words from their conversations, and from all else kept here."""
        for backend in (self.local, *self.databases):
            memories = (*memories, *purge_quotes(backend.store, memories))
            for scope in {memory.scope for memory in memories}:
                backend.index.erase(scope)
        for erase in registry().erasers:
            erase(self, *memories)

    def wake(self) -> None:
        self._chores.wake()

    def close(self) -> None:
        self._chores.close()
        for singleton in reversed([*self.databases, *self._singletons.values()]):
            if close := getattr(
                singleton.store if isinstance(singleton, Backend) else singleton, "close", None
            ):
                close()

    def _open_local(self) -> Backend:
        if self.database_url:  # No store file makes the folder, in which a purge looks for traces.
            with suppress(OSError):
                self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._open(self.database_url)

    def _open(self, database_url: str | None) -> Backend:
        model = self.model
        store = open_store(self.home, database_url)
        try:
            # One folder for each store, since a database may have the same scopes as this machine.
            folder = self.home / f"index-{store.id}" if database_url else Home(self.home).index
            index = Index(store, model, folder)
        except CoveyError:
            store.close()
            raise
        return Backend(store, index, StoreWriter(store, index))

    def _open_mirrors(self) -> Mirrors:
        return Mirrors(self.home, lambda: self.model, self._purged_on_server)

    def _purged_on_server(self, memory: Memory) -> None:
        self.erase_traces(memory)
        for original in self.local.store.records(MOVED, f"{memory.id} ").values():
            self.local.writer.forget(original, Author(), purge=True)

    def _open_aliases(self) -> ProjectAliases:
        return ProjectAliases(self.local.store)
