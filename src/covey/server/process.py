"""Runs the team server until it is told to stop."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import uvicorn

from covey.ipc.log import LogFormatter
from covey.model import CoveyError
from covey.service import Service

if TYPE_CHECKING:
    from fastapi import FastAPI

_BACKLOG = 2048
_DRAIN_SECONDS = 5
# Longer than a proxy keeps an idle connection, so that it never reuses one as it closes.
_KEEP_ALIVE_SECONDS = 75

MakeApp = Callable[[Service], "FastAPI"]


def run(
    service: Service,
    host: str,
    port: int,
    *,
    rate: float,
    max_body: int,
    public_url: str | None,
    lore: bool,
    ready: Callable[[str], None],
    workers: int = 1,
) -> None:
    """`ready` gets the address once connections are taken. 0 `workers` is one for each core."""
    make_app = partial(_app, rate=rate, max_body=max_body, public_url=public_url, lore=lore)
    others = (workers or os.cpu_count() or 1) - 1
    with closing(service), _listen(host, port) as listener:
        service.local.store.head()  # A store that cannot open fails here, and in no worker.
        with _workers(others, service, listener, make_app):
            server = _server(service, make_app)
            ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
            with suppress(KeyboardInterrupt):  # Ctrl-C is how a person ends it, and no failure.
                server.run([listener])


def _app(service: Service, **options: Any) -> "FastAPI":
    # Not at the top: Prometheus's library decides on import whether processes share its counts.
    from covey.server.app import create_app

    return create_app(service, **options)


def _server(service: Service, make_app: MakeApp) -> uvicorn.Server:
    handler = logging.StreamHandler()
    handler.setFormatter(LogFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    config = uvicorn.Config(
        make_app(service),
        log_config=None,
        access_log=False,
        server_header=False,
        backlog=_BACKLOG,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    service.start_chores(shared_only=True)
    # A thread that holds a lock would otherwise wait 5 ms after each call into C.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # Or each full collection stops all requests to walk every library.
    return uvicorn.Server(config)


@contextmanager
def _workers(
    count: int, service: Service, listener: socket.socket, make_app: MakeApp
) -> Iterator[None]:
    """More processes on the same port and store. Each is a replica, with its own indexes."""
    if not count:
        yield
        return
    # uvicorn raises the signal again once it has drained, which would skip the clearing up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="covey-metrics-") as counts:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = counts
        arguments = (service.home, service.database_url, listener, make_app)
        spawning = multiprocessing.get_context("spawn")
        started = [spawning.Process(target=_work, args=arguments) for _ in range(count)]
        for worker in started:
            worker.start()
        try:
            yield
        finally:
            for worker in started:
                worker.terminate()
            for worker in started:
                worker.join()


def _work(home: Path, database_url: str | None, listener: socket.socket, make_app: MakeApp) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with closing(Service(home, database_url)) as service, suppress(KeyboardInterrupt):
        _server(service, make_app).run([listener])


def _end_with_parent() -> None:
    """A server that was killed must not leave a worker on its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise CoveyError(
            "address_unavailable",
            f"Cannot listen on {host} port {port}: {error.strerror}. "
            "Choose another with --host or --port.",
        ) from None
    # Connections inherit it. Without it each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
