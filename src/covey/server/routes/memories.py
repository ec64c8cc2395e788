"""The REST routes. Each passes its JSON to the operation of the same meaning."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Header, Request, Response
from fastapi.concurrency import run_in_threadpool

from covey.model import CoveyError, Filters, limits
from covey.server.auth import Authorized, Keyed, authorize
from covey.server.responses import answer, arguments_of, perform
from covey.server.schemas import described, returning
from covey.service import Context
from covey.service.registry import registry, served
from covey.team.released import result_for_client

_SMALL_BODY = 2**16
"""Bytes. A larger body is read only once its key is known to be valid."""

router = APIRouter()
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
RetryKey = Annotated[
    str | None, Header(description="A request that is sent again with this is stored once.")
]


def _route(operation: str) -> Callable[[Endpoint], Endpoint]:
    """Serve an endpoint at the method and path that its operation declares."""
    declared = registry().operations[operation].http
    assert declared, f"{operation} declares no route"
    method, path = declared
    extra = described(operation, body=method == "POST")
    return router.api_route(path, methods=[method], openapi_extra=extra)


@_route("write")
async def write(request: Request, _: Keyed, idempotency_key: RetryKey = None) -> Response:
    """Remember a claim. Once this answers it is durable, and every replica's reads see it."""
    return await _forward(request, "write", idempotency_key)


@_route("pack")
async def pack(request: Request, _: Keyed) -> Response:
    """The text to hand to an agent for a task. It is empty when nothing is relevant."""
    return await _forward(request, "pack")


@_route("search")
async def search(request: Request, _: Keyed) -> Response:
    """The best matches, however weak."""
    return await _forward(request, "search")


@_route("list")
async def list_memories(
    request: Request, ctx: Authorized, status: str = "active", limit: int = 100, offset: int = 0
) -> Response:
    """The latest change first.

    It also filters by `tier`, `kind`, `author`, `source`, `file`, `older_than`, `newer_than`,
    `use`, `pinned`, `guarded` and `conversation`.
    """
    query = request.query_params
    # In any query, `session` says who is asking.
    filters = {each.name: query.get(each.name) for each in fields(Filters)}
    filters |= {"status": status, "session": query.get("conversation")}
    return await perform(ctx, "list", {**filters, "limit": limit, "offset": offset})


@_route("show")
async def show(ctx: Authorized, id: str) -> Response:
    """One memory of any status, with its history."""
    return await perform(ctx, "show", {"id": id})


@_route("forget")
async def forget(
    ctx: Authorized, id: str, purge: bool = False, expected_seq: int | None = None
) -> Response:
    """Take a memory out of recall. `purge` also erases its text."""
    return await perform(ctx, "forget", {"id": id, "purge": purge, "expected_seq": expected_seq})


@_route("undo")
async def undo(request: Request, _: Keyed) -> Response:
    """Take back each memory's last change: a forget, a correction, a verdict or a pin."""
    return await _forward(request, "undo")


@router.post("/v1/operations/{name}", openapi_extra=returning(Any))
async def call(request: Request, _: Keyed, name: str, idempotency_key: RetryKey = None) -> Response:
    """Any operation, such as `write_many`, `review` or `settle`, with its arguments as the body."""
    return await _forward(request, name, idempotency_key)


async def _forward(request: Request, operation: str, retry_key: str | None = None) -> Response:
    """A trip to a thread costs more than a small request, so the key's check shares the work's."""
    small = int(request.headers.get("content-length", _SMALL_BODY)) < _SMALL_BODY
    ctx = None if small else await run_in_threadpool(authorize, request)
    body = await request.body()
    return await run_in_threadpool(
        lambda: _perform(request, ctx or authorize(request), operation, body, retry_key)
    )


def _perform(
    request: Request, ctx: Context, operation: str, body: bytes, retry_key: str | None
) -> Response:
    if operation not in served():
        raise CoveyError(
            "unknown_operation",
            f"A team server does not offer {operation[:80]!r}. It offers: {', '.join(served())}.",
        )
    arguments = arguments_of(body)
    if (agent := arguments.pop("agent", None)) is not None:
        ctx = _as_agent(ctx, agent)
    if retry_key and operation in ("write", "correct"):
        arguments["idempotency_key"] = arguments.get("idempotency_key") or retry_key
    if retry_key and operation == "write_many" and type(arguments.get("memories")) is list:
        for place, item in enumerate(arguments["memories"]):
            if isinstance(item, dict):
                item.setdefault("idempotency_key", f"{retry_key}/{place}")
    result = ctx.call(operation, arguments)
    return answer(result_for_client(result) if _is_old_client(request) else result)


def _is_old_client(request: Request) -> bool:
    """The Python client of covey 0.1 names only its library, and uses only this route."""
    unnamed = request.headers.get("user-agent", "").startswith("python-httpx/")
    return unnamed and request.url.path.startswith("/v1/operations/")


def _as_agent(ctx: Context, agent: object) -> Context:
    if not isinstance(agent, str):
        raise CoveyError("invalid_argument", "`agent` is the name of an agent type. Give text.")
    limits.within(len(agent), limits.LABEL_CHARS, "Characters in `agent`", "Shorten it.")
    return ctx.service.context(replace(ctx.caller, agent=agent), rights=ctx.rights)
