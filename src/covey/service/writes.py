"""A caller's drafts on their way into a store: the right scope, the right to write, quarantine."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from covey.learn import Entry, prepare
from covey.model import Author, CoveyError, Draft, Memory, Written

if TYPE_CHECKING:
    from covey.service.context import Context


def entry_for(
    ctx: "Context", draft: Draft, explicit: bool, author: Author, *, embed_later: bool = False
) -> Entry | None:
    """A bad explicit draft raises, and a bad capture gives None."""
    if draft.tier == "episode" and ctx.settings.episodes == "off":
        return None
    try:
        retired = _retired(ctx, draft, explicit)
        scope = _scope_of(ctx, draft, retired)
        ctx.rights.check_write(scope)
        key = ctx.caller.api_key
        if draft.supersedes is not None:
            draft = replace(draft, supersedes=retired.id if retired else None)
        memory = prepare(
            draft,
            scope=scope,
            author=replace(author, api_key=key) if key and key != author.api_key else author,
            checkout=ctx.checkout,
            exclude=ctx.settings.exclude,
        )
    except CoveyError as error:
        # A capture that met a broken store must be tried again, not dropped as bad.
        if explicit or error.retryable:
            raise
        return None
    if ctx.rights.quarantine:
        memory = replace(memory, status="quarantined")
    blind = not ctx.rights.may_read(scope)
    return Entry(
        memory, draft.idempotency_key, explicit, blind, draft.expected_seq, draft.whole, embed_later
    )


def admit(ctx: "Context", entries: Sequence[Entry | None]) -> list[Written | None]:
    """One transaction for each store. The server's goes first, since it is likelier to refuse."""
    parts = defaultdict(list)
    for place, entry in enumerate(entries):
        if entry:
            parts[_leaves(ctx, entry.memory)].append((place, entry))
    results: dict[int, Written | None] = {}
    for leaves, own in sorted(parts.items(), reverse=True):
        writer = (ctx.router.mirror if leaves else ctx.router.own).writer
        written = writer.admit([entry for _, entry in own])
        results.update(zip((place for place, _ in own), written, strict=True))
    return [results.get(place) for place in range(len(entries))]


def _leaves(ctx: "Context", memory: Memory) -> bool:
    """True if it goes to a team server. Conversations do so only when the user has asked."""
    private = memory.tier == "episode" and ctx.settings.episodes != "shared"
    return not private and ctx.router.is_remote(memory.scope)


def _retired(ctx: "Context", draft: Draft, explicit: bool) -> Memory | None:
    try:
        return ctx.find(draft.supersedes) if draft.supersedes else None
    except CoveyError as error:
        if explicit or error.code not in ("not_found", "ambiguous_id"):
            raise
        return None


def _scope_of(ctx: "Context", draft: Draft, retired: Memory | None) -> str:
    """A correction goes where the mistake is, if that is among the scopes being read."""
    if draft.scope is not None:
        return ctx.expand(draft.scope)
    if retired and retired.scope in ctx.scopes:
        return retired.scope
    if ctx.write_scope == "*" and (granted := ctx.rights.write[0]):
        raise CoveyError(
            "scope_required", f"Name a `scope` to write to. This key may use: {', '.join(granted)}."
        )
    return ctx.write_scope
