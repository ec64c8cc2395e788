"""Takes each connection to the daemon and passes it to a hook, an operation or MCP."""

import gc
import hmac
import json
import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from covey import __version__, hook  # noqa: F401  (caches the bytecode that a hook may not write)
from covey.daemon import heap, ui  # noqa: F401  (`ui` declares an operation)
from covey.daemon.database import with_libpq_variables
from covey.daemon.hooks import answer_hook, replay_spool
from covey.ipc.link import receive_frame, send_frame
from covey.model import Caller, CoveyError, limits
from covey.model.caller import caller_at
from covey.model.errors import unexpected
from covey.service import Service
from covey.service.chores import Activity
from covey.service.registry import Chore

log = logging.getLogger(__name__)

_GREETING_BYTES = 2**16
_CLIENT_SECONDS = 30.0
_DRAIN_SECONDS = 2.0
_PROGRESS_SECONDS = 0.1
_TICKS_A_TRIM = 5


class Reply:
    """The frames of one answer, which the request's thread and the heartbeat both send."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._sending = threading.Lock()
        self._progressed = 0.0

    def send(self, **message: object) -> None:
        with self._sending:
            send_frame(self._connection, msgspec.json.encode(message))

    def progress(self, done: int, total: int | None, label: str) -> None:
        """Raises once the caller has gone, which ends the long operation that it started."""
        if done == total or time.monotonic() - self._progressed > _PROGRESS_SECONDS:
            self._progressed = time.monotonic()
            self.send(progress=[done, total, label.encode(errors="replace").decode()])

    def beat(self) -> None:
        if self._sending.acquire(blocking=False):
            with suppress(OSError):
                send_frame(self._connection, b"")
            self._sending.release()


class Dispatcher:
    """Holds the daemon's service, and answers each connection on a thread of its own."""

    def __init__(self, home: Path, token: str, stopping: threading.Event) -> None:
        self._service = Service(home)
        self._token = token.encode()
        self._stopping = stopping
        self._working: dict[object, Reply | None] = {}
        self._hooks: dict[socket.socket, int] = {}
        self._ticks = 0
        self._activity = self._service.singleton(Activity)

    @property
    def idle_seconds(self) -> float:
        return time.monotonic() - self._activity.last

    @property
    def longest_hook_ticks(self) -> int:
        """The age of the oldest unanswered hook. No tick passes while the process is stopped."""
        return self._ticks - min(list(self._hooks.values()), default=self._ticks)

    def __enter__(self) -> "Dispatcher":
        threading.Thread(target=self._warm_up, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        deadline = time.monotonic() + _DRAIN_SECONDS
        while self._working and time.monotonic() < deadline:
            time.sleep(0.01)
        self._service.close()

    def accept(self, listener: socket.socket) -> None:
        while True:
            try:
                connection, _ = listener.accept()
                threading.Thread(target=self._attend, args=(connection,), daemon=True).start()
            except (OSError, RuntimeError):
                time.sleep(0.05)  # Out of file descriptors or threads, until some request ends.

    def tick(self) -> None:
        self._ticks += 1
        if self._ticks % _TICKS_A_TRIM == 0:
            heap.trim()
        for reply in list(self._working.values()):
            self._activity.note()
            if reply:
                reply.beat()

    def _warm_up(self) -> None:
        replay_spool(self._service)
        self._service.start_chores(Chore(replay_spool, every=2, on_wake=False, shared=False))
        # Garbage may pile up to a quarter of all that is tracked, most of which is the libraries.
        gc.freeze()

    @contextmanager
    def _at_work(self, reply: Reply | None = None) -> Iterator[None]:
        ticket = object()
        self._working[ticket] = reply
        self._activity.note()
        try:
            yield
        finally:
            del self._working[ticket]

    def _attend(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            connection.settimeout(_CLIENT_SECONDS)
            token, _, greeting = receive_frame(connection, limit=_GREETING_BYTES).partition(b"\0")
            # While stopping, hanging up sends the caller on to the next daemon, or to the spool.
            if not hmac.compare_digest(token, self._token) or self._stopping.is_set():
                return
            purpose, folder, *variables = os.fsdecode(greeting).split("\0")
            env = dict(variable.partition("=")[::2] for variable in variables)
            if purpose.startswith("hook "):
                # Its capture may be stored later, by a saved caller, which has no password.
                env.pop("COVEY_DATABASE_URL", None)
            caller = caller_at(folder, with_libpq_variables(env))
            match purpose.split(" ", 1):
                case ["hook", host]:
                    self._hook(connection, host, caller)
                case ["call"]:
                    self._call(connection, caller)
                case ["mcp"]:
                    self._mcp(connection, caller)
                case ["stop"]:
                    self._stopping.set()

    def _hook(self, connection: socket.socket, host: str, caller: Caller) -> None:
        self._hooks[connection] = self._ticks
        try:
            with self._at_work():
                payload = receive_frame(connection, limit=limits.REQUEST_BYTES)
                send_frame(connection, answer_hook(self._service, host, caller, payload))
        finally:
            del self._hooks[connection]

    def _call(self, connection: socket.socket, caller: Caller) -> None:
        body = receive_frame(connection, limit=limits.REQUEST_BYTES)
        reply = Reply(connection)
        with self._at_work(reply):
            try:
                caller, request = _request(body, caller)
                ctx = self._service.context(caller, progress=reply.progress)
                result = ctx.call(request["operation"], request["arguments"])
                if request["operation"] == "status" and isinstance(result, dict):
                    result["daemon"] = {"pid": os.getpid(), "version": __version__}
                reply.send(result=result)
            except CoveyError as error:
                reply.send(error=error.as_dict())
            except Exception as error:
                log.exception("an operation failed")
                reply.send(error=unexpected(error).as_dict())

    def _mcp(self, connection: socket.socket, caller: Caller) -> None:
        # A second's import, which hooks never need.
        from covey.server.mcp.tools import serve_socket

        caller, request = _request(receive_frame(connection, limit=limits.REQUEST_BYTES), caller)
        connection.settimeout(None)
        serve_socket(self._service, caller, connection, request["arguments"], self._at_work)


def _request(body: bytes, caller: Caller) -> tuple[Caller, dict[str, Any]]:
    try:
        request = json.loads(body)
    except RecursionError:
        raise limits.too_deep() from None
    identity = request["identity"]
    return caller.named(identity["scopes"], identity["agent"], identity["session"]), request
