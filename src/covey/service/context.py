"""One request: who is asking, from which checkout, and what they may reach.

Operations get at memories only through here, so this is where access is checked.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING

from covey import settings
from covey.access import Rights, forbidden
from covey.checkout import Checkout, identify, locate
from covey.learn import Backend, MemoryWriter, StoreWriter
from covey.model import (
    Author,
    Caller,
    CoveyError,
    Draft,
    Event,
    Memory,
    Written,
    limits,
    not_found,
    timestamp,
)
from covey.recall import Candidate, Query
from covey.service.caller_scopes import CallerScopes
from covey.service.readers import BoundReader, latest_first
from covey.service.registry import Operation, registry
from covey.service.scope_router import ScopeRouter
from covey.service.writes import admit, entry_for
from covey.store import Selection, noting_damage

if TYPE_CHECKING:
    from covey.service.core import Service

Progress = Callable[[int, int | None, str], None]
_SHORTEST_ID = 4
_EMBEDDED_AT_ONCE = 4
_EMBEDDING_SECONDS = 60
_BRIEF_SECONDS = 0.5
# People run these to find out why a server is away, so they do not fail with it.
_PATIENCE = dict.fromkeys(("status", "receipts", "doctor"), 2.0)


class Context:
    """One caller's settings, rights and readers, for the length of a request."""

    def __init__(
        self, service: "Service", caller: Caller, rights: Rights, progress: Progress | None
    ) -> None:
        limits.within(len(caller.scopes), limits.SCOPES, "Scopes", "Name fewer.")
        self.service, self.caller, self._progress = service, caller, progress
        self.checkout: Checkout | None = (
            locate(caller.folder, service.aliases) if caller.folder else None
        )
        self.project = identify(self.checkout, service.aliases) if self.checkout else None
        roots = (self.checkout.root, self.checkout.main_root) if self.checkout else ()
        self.loaded = settings.load(service.home, *roots)
        self.settings = self.loaded.settings
        self.rights = reduce(Rights.narrowed, self.loaded.rules_for(caller.agent), rights)
        self.router = ScopeRouter(service, caller)

    @property
    def _names(self) -> CallerScopes:
        return CallerScopes(
            self.caller, self.loaded, self.rights, self.project, self._superprojects
        )

    @property
    def budget(self) -> int:
        """Tokens for one brief."""
        return self.cap(None)

    def cap(self, asked: int | None) -> int:
        """The budget asked for, or the usual one, within what this agent's rules allow."""
        if asked is None:
            own = self.loaded.own_rules(self.caller.agent).budget
            asked = self.settings.budget if own is None else own
        rules = self.loaded.rules_for(self.caller.agent)
        if grants := next(filter(None, map(self.router.grants, self._names.wanted())), None):
            rules = [*rules, grants.rules_for(self.caller.agent)]
        return min([asked, *(rule.budget for rule in rules if rule.budget is not None)])

    @cached_property
    def write_scope(self) -> str:
        return self._names.for_writing()

    @property
    def may_write(self) -> bool:
        return self.rights.may_write(self.write_scope)

    @property
    def scopes(self) -> tuple[str, ...]:
        """Those to read. One that the caller named and may not read is an error."""
        if self.caller.api_key and not self.caller.scopes:
            # A server has no project, so a key that names no scope reads all that it may.
            return self._names.granted(self.service.local.store.scopes)
        wanted = self._names.wanted()
        readable = tuple(filter(self.may_read, wanted))
        for scope in (scope for scope in wanted if scope not in readable):
            # An empty answer would hide that the key lacks the grant for this project.
            ungranted = self.router.strict and not readable and self.rights.may_read(scope)
            if self.caller.scopes or ungranted:
                raise forbidden(f"read {scope}")
        return readable

    def may_read(self, scope: str) -> bool:
        if not self.rights.may_read(scope):
            return False
        grants = self.router.grants(scope)
        return grants is None or grants.may_read(scope, self.caller.agent)

    def expand(self, template: str, project: str | None = None) -> str:
        return self._names.expand(template, project)

    def reading(self, scopes: Sequence[str]) -> "Context":
        """This request, with other scopes if any are named."""
        if not scopes:
            return self
        caller = replace(self.caller, scopes=tuple(scopes))
        other = Context(self.service, caller, self.rights, self._progress)
        other.router = self.router
        return other

    def call(self, name: str, arguments: Mapping[str, object]) -> object:
        operation = registry().operations.get(name)
        if operation is None or (operation.server_only and not self.caller.api_key):
            raise CoveyError(
                "unknown_operation", f"This covey has no operation {name[:80]!r}. Upgrade it."
            )
        return self.run(operation, arguments)

    def run(self, operation: Operation, arguments: Mapping[str, object]) -> object:
        self.router.wait(_PATIENCE.get(operation.name))
        return operation.run(self, **operation.check(arguments))

    def catch_up(self) -> None:
        """Give a team server a moment to answer, as a brief is worth it and other hooks are not."""
        self.router.wait(_BRIEF_SECONDS)

    def progress(self, done: int, total: int | None, label: str) -> None:
        if self._progress:
            self._progress(done, total, label)

    def backend(self, scope: str) -> Backend:
        return self.router.backend(scope)

    def backends(self) -> list[tuple[Backend, tuple[str, ...]]]:
        """Each store in use, with the scopes to read in it."""
        grouped = defaultdict(list)
        for scope in self.scopes:
            grouped[self.backend(scope)].append(scope)
        return [(backend, tuple(scopes)) for backend, scopes in grouped.items()]

    def episode_backends(self) -> list[tuple[Backend, tuple[str, ...]]]:
        """Each store that episodes are recalled from, with the scopes to read in it.

        This machine's store comes first, and holds them for a team server's scopes too.
        """
        if self.settings.episodes == "off":
            return []
        return [(each.backend, (*each.scopes, *each.episode_scopes)) for each in self.readers()]

    def readers(self) -> list[BoundReader]:
        """Each store in use, held to the scopes being read."""
        return self.router.readers(self.scopes)

    def all_readers(self) -> list[BoundReader]:
        """Each store, held to every scope that the caller's rights reach."""
        return self.router.readers(list(filter(self.may_read, self.router.known_scopes())))

    def backend_of(self, memory: Memory) -> Backend:
        """The store that holds a memory which this context gave."""
        return self.router.own if self.router.keeps(memory) else self.backend(memory.scope)

    def relative(self, paths: Sequence[str]) -> tuple[str, ...]:
        limits.within(len(paths), limits.FILES, "Files", "Name fewer.")
        return tuple((self.checkout and self.checkout.relative(path)) or path for path in paths)

    def rank(
        self,
        query: Query,
        *,
        limit: int = 20,
        among: Collection[str] | None = None,
        skip: Collection[str] = (),
    ) -> list[Candidate]:
        threshold = self.settings.threshold
        self._embed_waiting()
        candidates = [
            candidate
            for backend, scopes in self.backends()
            for candidate in backend.index.rank(
                query, scopes, limit=limit, among=among, skip=skip, threshold=threshold
            )
        ]
        now = timestamp()
        lasting = (each for each in candidates if not each.memory.has_expired(now))
        return sorted(lasting, key=lambda candidate: -candidate.score)[:limit]

    def select(self, selection: Selection, *, limit: int | None = None) -> list[Memory]:
        """Within the scopes being read, the latest change first. Expired notes are left out."""
        if selection.expired is None:
            selection = replace(selection, expired=False)
        return latest_first(self.readers(), selection, limit)

    def listing(self, selection: Selection, *, limit: int | None = None) -> list[Memory]:
        """Like `select`, but for a person, who also sees what has expired."""
        return latest_first(self.readers(), selection, limit)

    def count(self, selection: Selection) -> int:
        """How many memories `listing` would give."""
        return sum(reader.count(selection) for reader in self.readers())

    def get_many(self, ids: Collection[str]) -> dict[str, Memory]:
        """Those of any status that are in the scopes being read, in the order of `ids`."""
        found = {id_: each for reader in self.readers() for id_, each in reader.get(ids).items()}
        return {id_: found[id_] for id_ in ids if id_ in found}

    def history(self, memory: Memory) -> list[Event]:
        """The events of a memory that this context gave, oldest first."""
        return self.backend_of(memory).store.history(memory.id)

    def heads(self) -> dict[str, int]:
        """The latest `seq` of each store in use, by the store's id."""
        return {each.backend.store.id: each.backend.store.head() for each in self.readers()}

    def events(self, store_id: str, after: int, *, limit: int) -> list[Event]:
        """A page of one store's feed, within the scopes being read."""
        readers = (each for each in self.readers() if each.backend.store.id == store_id)
        return [event for reader in readers for event in reader.events(after, limit=limit)]

    def get(self, memory_id: str) -> Memory | None:
        """A readable memory of any status, by its whole id."""
        for backend, remote in self.router.backends():
            if memory := backend.store.get([memory_id]).get(memory_id):
                kept_here = memory.tier == "episode" and not remote and self.may_read(memory.scope)
                if kept_here or self._reaches(memory.scope, remote):
                    return memory
        return None

    def find(self, typed: str) -> Memory:
        """A readable memory, by its id or a beginning that only one has."""
        prefix = typed.strip(" []`").lower()
        if not (_SHORTEST_ID <= len(prefix) <= 64 and prefix.isascii() and prefix.isalnum()):
            raise not_found(typed[:80])
        if memory := self.get(prefix):
            return memory
        with noting_damage() as damaged:
            matches = latest_first(self.all_readers(), Selection(id_prefix=prefix), 2)
        if damaged and not matches:
            raise CoveyError(
                "store_damaged",
                f"The row of {damaged[0]} is damaged. `covey backup` saves all the others, and "
                "`covey restore` of that or an older backup mends the store.",
            )
        if len(matches) > 1:
            raise CoveyError("ambiguous_id", f"Several ids begin with {prefix}. Give the whole id.")
        if not matches:
            raise not_found(typed)
        return matches[0]

    def may_change(self, scope: str) -> bool:
        """True where the caller may forget, pin or rate there. A server has the last word."""
        grants = self.router.grants(scope)
        return self.rights.may_change(scope) and (grants is None or grants.may_change(scope))

    def writer(self, scope: str) -> MemoryWriter:
        """For changes to a scope's notes and passages, if the caller may make them."""
        self.rights.check_change(scope)
        return self.router.mirror.writer if self.router.is_remote(scope) else self._own_writer()

    def writer_of(self, memory: Memory) -> MemoryWriter:
        """The writer of the store that holds a memory which this context gave."""
        self.rights.check_change(memory.scope)
        return self._own_writer() if self.router.keeps(memory) else self.writer(memory.scope)

    def write(
        self, drafts: Iterable[Draft], *, explicit: bool = True, author: Author | None = None
    ) -> list[Written | None]:
        """One result for each draft. One bad explicit draft stops all; a bad capture gives None."""
        by = author or self.caller
        return admit(self, [entry_for(self, draft, explicit, by) for draft in drafts])

    def _embed_waiting(self) -> None:
        """So that a note which was just written is found by its meaning too.

        A command waits for all of a large write, and a hook takes the newest few. A server that is
        further behind takes none: its readers would queue for a task that has no end.
        """
        patient = self.router.strict and not self.caller.api_key
        deadline = time.monotonic() + (_EMBEDDING_SECONDS if patient else 0)
        for backend, scopes in self.backends():
            if self.caller.api_key and backend.index.is_behind(scopes, by=_EMBEDDED_AT_ONCE):
                continue
            while backend.index.embed_notes(scopes, most=_EMBEDDED_AT_ONCE):
                if time.monotonic() >= deadline:
                    break

    def _own_writer(self) -> MemoryWriter:
        own = self.router.own
        return StoreWriter(own.store, own.index, partial(self.rights.owns, self.caller.api_key))

    def _reaches(self, scope: str, remote: bool) -> bool:
        """Local memories in a scope that now lives on a server are out of use."""
        return self.router.is_remote(scope) == remote and self.may_read(scope)

    def _superprojects(self) -> list[str]:
        projects, checkout = [], self.checkout
        while checkout and (checkout := checkout.superproject):
            projects.append(identify(checkout, self.service.aliases))
        return projects
