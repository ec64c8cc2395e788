"""The team server: the service behind keys, with a router from each module in `routes/`."""

import importlib
import pkgutil

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from covey import __version__
from covey.model import CoveyError
from covey.server import chatgpt, routes
from covey.server.auth import Authenticator
from covey.server.limits_and_metrics import LimitsAndMetrics, Metrics
from covey.server.lore import routes as lore_routes
from covey.server.mcp import http
from covey.server.responses import refuse
from covey.server.schemas import document
from covey.service import Service

_DESCRIPTION = (
    "A memory shared by a team's agents. Send `Authorization: Bearer KEY`. Every route takes the "
    "query parameters `scope` (repeatable), `agent` and `session`."
)


def create_app(
    service: Service,
    *,
    rate: float,
    max_body: int,
    public_url: str | None = None,
    lore: bool = False,
) -> FastAPI:
    # FastAPI's own pages for the document would load scripts from another site.
    app = FastAPI(
        title="covey", version=__version__, description=_DESCRIPTION, docs_url=None, redoc_url=None
    )
    app.state.authenticator, app.state.metrics = Authenticator(service, rate), Metrics(service)
    app.add_middleware(LimitsAndMetrics, metrics=app.state.metrics, max_body=max_body)
    for kind in (CoveyError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, refuse)
    app.state.lore = lore
    if lore:
        app.include_router(lore_routes.router)  # First, since it shares a path with covey's own.
    if public_url:
        app.include_router(chatgpt.make_router(service.local.store, public_url))
    for module in pkgutil.iter_modules(routes.__path__):
        app.include_router(importlib.import_module(f"{routes.__name__}.{module.name}").router)
    app.include_router(http.router)
    whole = document(app)
    app.openapi = lambda: whole  # type: ignore[method-assign]  # FastAPI's documented way.
    return app
