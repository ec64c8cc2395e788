"""What every request passes through: the limit on its size, and the metrics."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from fastapi import Request
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from covey.model import CoveyError, limits
from covey.server.responses import refuse
from covey.service import Service


class _Unembedded(Collector):
    """It is the store's count, and so is read when asked for and not summed over workers."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with suppress(CoveyError):  # The other metrics matter most while the database is away.
            waiting = self._service.local.index.status().pending
            yield GaugeMetricFamily("covey_unembedded", "Found by their words alone.", waiting)


class Metrics:
    """Labelled by a route's template, so that no scope, key, id or text is ever in them."""

    def __init__(self, service: Service) -> None:
        self.registry = CollectorRegistry()
        self.registry.register(_Unembedded(service))
        ProcessCollector(registry=self.registry)
        own: CollectorRegistry | None = self.registry
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # Whichever worker is asked answers for all.
            MultiProcessCollector(self.registry)  # type: ignore[no-untyped-call]
            own = None
        self.requests = Counter(
            "covey_requests", "Requests answered.", ["route", "status"], registry=own
        )
        self.seconds = Histogram(
            "covey_request_seconds", "Time until an answer.", ["route"], registry=own
        )


class LimitsAndMetrics:
    """ASGI middleware that refuses a body past `max_body` and counts each answer."""

    def __init__(self, app: ASGIApp, metrics: Metrics, max_body: int) -> None:
        self._app, self._metrics, self._max_body = app, metrics, max_body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, received, answered = time.perf_counter(), 0, False
        declared = int(Request(scope).headers.get("content-length", 0))

        async def bounded() -> Message:
            nonlocal received
            self._check(declared)
            message = await receive()
            received += len(message.get("body", b""))
            self._check(received)
            return message

        async def counted(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                route = getattr(scope.get("route"), "path", "other")
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.labels(route).observe(time.perf_counter() - started)
            await send(message)

        try:
            await self._app(scope, bounded, counted)
        except Exception as error:
            if not answered:
                response = await refuse(Request(scope), error)
                await response(scope, receive, counted)
            raise

    def _check(self, size: int) -> None:
        limits.within(size, self._max_body, "Bytes in the request", "Send it in parts.")
