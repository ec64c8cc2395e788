"""Operations that change memories."""

from typing import Annotated, Any

from msgspec import Meta

from covey.agents import erase
from covey.learn import Amendment
from covey.model import RANKED, Changed, CoveyError, Draft, Guard, Memory, Source, Written, limits
from covey.service import Context, operation, tool, writes
from covey.service.amendments import amend
from covey.service.registry import on_purge, registry

Id = Annotated[str, Meta(description="The memory's id, as shown in brackets")]

on_purge(erase)


@tool(
    "Save one lasting finding for the other agents on this project: a claim that stands alone, "
    "with its reason. Returns its id and a seq that `pack` accepts as min_seq."
)
@operation(served=True, http=("POST", "/v1/memories"))
def write(
    ctx: Context,
    *,
    text: Annotated[str, Meta(description="The claim, in a sentence or two")],
    why: Annotated[str | None, Meta(description="The reason or evidence")] = None,
    when: Annotated[
        str | None, Meta(description="The tasks and symptoms for which a later agent needs it")
    ] = None,
    expires: Annotated[str | None, Meta(description="When it ends: a date, or such as 3d")] = None,
    kind: Annotated[
        str | None, Meta(description="rule, convention, decision, finding or dead end")
    ] = None,
    topic: Annotated[str | None, Meta(description="A short label")] = None,
    key: Annotated[
        str | None, Meta(description="Names a fact; a later write with this key replaces it")
    ] = None,
    pinned: Annotated[bool, Meta(description="Put it in every brief")] = False,
    files: Annotated[tuple[str, ...], Meta(description="Paths that it is about")] = (),
    supersedes: Annotated[str | None, Meta(description="Id of a memory that it corrects")] = None,
    at: Annotated[str | None, Meta(description="When it was said, in ISO 8601")] = None,
    scope: Annotated[str | None, Meta(description="The scope, as word:name")] = None,
    reach: tuple[str, ...] = (),
    expected_seq: int | None = None,
    idempotency_key: str | None = None,
) -> Written:
    draft = Draft(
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
        reach=reach,
        expected_seq=expected_seq,
        idempotency_key=idempotency_key,
    )
    return _write(ctx, [draft])[0]


@operation(served=True)
def write_many(ctx: Context, *, memories: tuple[dict[str, Any], ...]) -> list[Written]:
    """Each item has the arguments of `write`. One that is bad stops them all."""
    limits.within(len(memories), limits.BATCH, "Memories in one write", "Send them in parts.")
    drafts = []
    for number, item in enumerate(memories, 1):
        try:
            drafts.append(Draft(**registry().operations["write"].check(item)))
        except CoveyError as error:
            raise CoveyError(error.code, f"Memory {number}: {error.message}") from None
    return _write(ctx, drafts)


def _write(ctx: Context, drafts: list[Draft]) -> list[Written]:
    """Answers once they are durable and found by their words, if something will embed them."""
    # A server's readers do not wait for a large write to be embedded, so its writer does.
    later = ctx.service.runs_chores and (len(drafts) == 1 or not ctx.caller.api_key)
    entries = [writes.entry_for(ctx, each, True, ctx.caller, embed_later=later) for each in drafts]
    return [written for written in writes.admit(ctx, entries) if written]


@operation(served=True)
def correct(
    ctx: Context,
    *,
    id: str,
    text: str | None = None,
    why: str | None = None,
    when: str | None = None,
    expires: str | None = None,
    kind: str | None = None,
    files: tuple[str, ...] | None = None,
    expected_seq: int | None = None,
    idempotency_key: str | None = None,
) -> Written:
    """Write a new version. A field that is given replaces the old, and an empty one clears it."""
    old = ctx.find(id)
    if old.tier not in RANKED:
        raise CoveyError(
            "invalid_argument", f"{old.id} is a record, which is never edited. Forget it instead."
        )
    draft = Draft(
        text=old.text if text is None else text,
        why=old.why if why is None else why,
        when=old.when if when is None else when,
        expires=old.expires if expires is None else expires,
        kind=kind or old.kind,
        files=old.files if files is None else files,
        reach=old.reach,
        task=old.task,
        tier=old.tier,
        heading=old.heading,
        source=old.source if old.tier == "passage" else Source(),
        scope=old.scope,
        supersedes=old.id,
        whole=True,
        expected_seq=expected_seq,
        idempotency_key=idempotency_key,
    )
    return _write(ctx, [draft])[0]


@tool("Remove a memory that is wrong and has no replacement.", destructive=True)
@operation(served=True, http=("DELETE", "/v1/memories/{id}"))
def forget(
    ctx: Context, *, id: Id, purge: bool = False, expected_seq: int | None = None
) -> Changed:
    asked = Amendment(action="purge" if purge else "forget", expected_seq=expected_seq)
    return amend_one(ctx, ctx.find(id), asked)


@operation(served=True)
def pin(ctx: Context, *, id: str, pinned: bool = True, expected_seq: int | None = None) -> Changed:
    asked = Amendment(action="pin" if pinned else "unpin", expected_seq=expected_seq)
    return amend_one(ctx, ctx.find(id), asked)


@operation(served=True)
def guard(
    ctx: Context,
    *,
    id: str,
    files: tuple[str, ...] = (),
    commands: tuple[str, ...] = (),
    expected_seq: int | None = None,
) -> Changed:
    """Refuse matching edits and commands once. With neither, it guards the files that it cites."""
    memory = ctx.find(id)
    stopped = Guard(files=files if files or commands else memory.files, commands=commands)
    return amend_one(
        ctx, memory, Amendment(action="guard", guard=stopped, expected_seq=expected_seq)
    )


@operation(served=True)
def unguard(ctx: Context, *, id: str, expected_seq: int | None = None) -> Changed:
    return amend_one(ctx, ctx.find(id), Amendment(action="unguard", expected_seq=expected_seq))


def amend_one(ctx: Context, memory: Memory, amendment: Amendment) -> Changed:
    return changed(amend(ctx, [memory], amendment)[0].memories[0])


def changed(memory: Memory) -> Changed:
    return Changed(id=memory.id, seq=memory.seq, status=memory.status)
