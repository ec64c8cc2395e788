"""The Python client."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Self, TypedDict, TypeVar, Unpack
from uuid import uuid4

import msgspec

from covey.client import documents
from covey.client.local import DaemonTransport, Identity, Transport
from covey.model import Changed, Changes, CoveyError, Memories, Pack, Shown, Written, limits
from covey.model.documents import Added

Path = str | os.PathLike[str]
Result = TypeVar("Result")


class Filters(TypedDict, total=False):
    """What narrows `list` and `change_many`. `covey.model.Filters` explains each."""

    tier: str
    kind: str
    author: str
    source: str
    file: str
    session: str
    older_than: str
    newer_than: str
    use: str
    pinned: bool
    guarded: bool


class Covey:
    """The shared memory: this machine's daemon, or the team server at `url`.

    Writes go to the first of `scope`, and reads cover them all. Without any, the settings decide,
    and by default that is the project at `folder`, the working directory. At a `url` the key's
    grants decide. Failures raise `CoveyError`. Threads may share one instance.
    """

    def __init__(
        self,
        scope: str | Sequence[str] | None = None,
        *,
        agent: str | None = None,
        session: str | None = None,
        folder: Path | None = None,
        url: str | None = None,
        api_key: str | None = None,
    ) -> None:
        scopes = (scope,) if isinstance(scope, str) else tuple(scope or ())
        identity = Identity(scopes, agent, session)
        self._transport: Transport
        if url is None and api_key is None:
            self._transport = DaemonTransport(
                identity, folder=os.fspath(folder) if folder else None
            )
        else:
            from covey.client.remote import HttpTransport  # httpx is slow to import.

            self._transport = HttpTransport.for_identity(identity, url, api_key)

    def write(
        self,
        text: str,
        *,
        why: str | None = None,
        when: str | None = None,
        expires: str | datetime | None = None,
        kind: str | None = None,
        topic: str | None = None,
        key: str | None = None,
        pinned: bool = False,
        files: Sequence[Path] = (),
        supersedes: str | None = None,
        at: str | datetime | None = None,
        scope: str | None = None,
        expected_seq: int | None = None,
        idempotency_key: str | None = None,
    ) -> Written:
        """Remember a claim. Once this returns it is durable, and every later read sees it."""
        return self._call(
            Written,
            "write",
            text=text,
            why=why,
            when=when,
            expires=expires,
            kind=kind,
            topic=topic,
            key=key,
            pinned=pinned,
            files=files,
            supersedes=supersedes,
            at=at,
            scope=scope,
            expected_seq=expected_seq,
            idempotency_key=idempotency_key or uuid4().hex,
        )

    def write_many(self, memories: Iterable[Mapping[str, Any]]) -> list[Written]:
        """Each item has the arguments of `write`. One result for each, in order.

        They go in batches of 10,000, and a batch with one bad item stores nothing.
        """
        items: list[dict[str, object]] = []
        batch = uuid4().hex
        for item in memories:
            if not isinstance(item, Mapping):
                raise CoveyError("invalid_argument", 'Give each memory as {"text": …}.')
            items.append({"idempotency_key": f"{batch}/{len(items)}", **item})
        return [
            written
            for start in range(0, len(items), limits.BATCH)
            for written in self._call(
                list[Written], "write_many", memories=items[start : start + limits.BATCH]
            )
        ]

    def add(self, *paths: Path | Iterable[Path], scope: str | None = None) -> Added:
        """Add documents, or folders of them. At a `url`, each file is uploaded.

        A bad file is listed in `skipped`, and raises only if no other came in.
        """
        return documents.add(self._transport, paths, scope)

    def pack(
        self,
        query: str,
        *,
        files: Sequence[Path] = (),
        budget: int | None = None,
        min_seq: int | Sequence[int] | None = None,
        limit: int | None = None,
        scopes: str | Sequence[str] = (),
        explain: bool = False,
    ) -> Pack:
        """The text to hand to an agent for a task. It is empty when nothing is relevant."""
        return self._call(
            Pack,
            "pack",
            query=query,
            files=files,
            budget=budget,
            min_seq=min_seq,
            limit=limit,
            scopes=scopes,
            explain=explain,
        )

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        files: Sequence[Path] = (),
        scopes: str | Sequence[str] = (),
    ) -> Memories:
        """The best matches, however weak."""
        return self._call(Memories, "search", query=query, limit=limit, files=files, scopes=scopes)

    def show(self, id: str) -> Shown:
        """One memory of any status, with its history."""
        return self._call(Shown, "show", id=id)

    def correct(self, /, id: str, **fields: object) -> Written:
        """Write a new version with another `text`, `why`, `when`, `expires`, `kind` or `files`.

        With `expected_seq`, the `seq` at which it was read, a change since then refuses this.
        """
        return self._call(Written, "correct", id=id, idempotency_key=uuid4().hex, **fields)

    def forget(self, id: str, *, purge: bool = False, expected_seq: int | None = None) -> Changed:
        """Take a memory out of recall. `purge` also erases its text, for good."""
        return self._call(Changed, "forget", id=id, purge=purge, expected_seq=expected_seq)

    def pin(self, id: str, pinned: bool = True) -> Changed:
        """Put a note in every brief, or stop that."""
        return self._call(Changed, "pin", id=id, pinned=pinned)

    def change_many(self, action: str, *ids: str, **filters: Unpack[Filters]) -> Changes:
        """`forget`, `purge`, `pin`, `unpin` or `approve` by ids or by the filters of `list`."""
        return self._call(Changes, "change_many", action=action, ids=ids, **filters)

    def undo(self, *ids: str, expected_seq: int | None = None) -> Changes:
        """Take back each memory's last change, with all else that the same step changed."""
        return self._call(Changes, "undo", ids=ids, expected_seq=expected_seq)

    def call(self, operation: str, /, **arguments: object) -> Any:
        """Any other operation, by name. The result is what its command prints with `--json`."""
        return self._transport.call(operation, **arguments)

    def close(self) -> None:
        """End its connections to a server. A `with` block does the same."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, shape: type[Result], operation: str, /, **arguments: object) -> Result:
        # An older server refuses an argument that it does not know, even an empty one.
        given = {name: value for name, value in arguments.items() if value is not None}
        return msgspec.convert(self._transport.call(operation, **given), shape)

    # Last, because it hides the built-in `list` from the annotations below it.
    def list(
        self,
        *,
        status: str = "active",
        limit: int = 100,
        key_prefix: str | None = None,
        scopes: str | Sequence[str] = (),
        **filters: Unpack[Filters],
    ) -> Memories:
        """The latest change first."""
        return self._call(
            Memories,
            "list",
            status=status,
            limit=limit,
            key_prefix=key_prefix,
            scopes=scopes,
            **filters,
        )
