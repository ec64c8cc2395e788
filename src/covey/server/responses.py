"""JSON in and out, errors included."""

import logging
from collections.abc import Mapping
from typing import Any

import msgspec
from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from covey.model import CoveyError
from covey.server.auth import authenticator_of
from covey.service import Context

log = logging.getLogger(__name__)


def answer(result: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(result), status, headers, "application/json")


async def perform(ctx: Context, operation: str, arguments: Mapping[str, object]) -> Response:
    return answer(await run_in_threadpool(ctx.call, operation, arguments))


async def arguments_in(request: Request) -> dict[str, Any]:
    return arguments_of(await request.body())


def arguments_of(body: bytes) -> dict[str, Any]:
    body = body.removeprefix(b"\xef\xbb\xbf")  # PowerShell writes this mark.
    try:
        return msgspec.json.decode(body or b"{}", type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise CoveyError(
            "invalid_json", 'The body is not a JSON object in UTF-8. Send one, as {"text": "…"}.'
        ) from None


def for_callers(error: CoveyError) -> CoveyError:
    """The server's own faults name its paths and its database, which are for its log alone."""
    if not error.internal:
        return error
    log.error("%s: %s", error.code, error.message)
    return CoveyError(
        "server_unavailable",
        f"The server cannot answer now ({error.code}). Try again; its log has the cause.",
    )


async def refuse(request: Request, raised: Exception) -> Response:
    error = for_callers(_named(raised))
    status = error.status
    headers = dict(raised.headers or {}) if isinstance(raised, HTTPException) else {}
    if status == 401:
        headers["WWW-Authenticate"] = authenticator_of(request).challenge(request)
    if status in (429, 503):
        headers["Retry-After"] = "1"
    return answer(error.as_dict(), status, headers)


def _named(error: Exception) -> CoveyError:
    match error:
        case CoveyError():
            return error
        case HTTPException(__cause__=CoveyError() as cause):  # Met while FastAPI read a form.
            return cause
        case HTTPException(status_code=404):
            return CoveyError("not_found", "There is no such route. /openapi.json lists them.")
        case HTTPException(status_code=405):
            return CoveyError(
                "method_not_allowed", "This route takes another method. See /openapi.json."
            )
        case HTTPException():
            return CoveyError("invalid_request", f"{error.detail}. See /openapi.json.")
        case RequestValidationError():
            first = error.errors()[0]
            return CoveyError(
                "invalid_argument", f"`{first['loc'][-1]}`: {first['msg']}. Correct that value."
            )
    return CoveyError("internal_error", "The server failed unexpectedly. Its log has the cause.")
