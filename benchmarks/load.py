"""Clients that load a team server, and the CPU time that it takes."""

import http.client
import json
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain

import psutil

Request = tuple[str, dict]
"""An operation and its arguments."""


@dataclass(frozen=True)
class Crowd:
    request: Callable[[], Request]
    clients: int
    rate: float | None = None
    """Requests a second, of all together. With None, each asks again once it has its answer."""


def load(port: int, key: str, crowds: Sequence[Crowd], seconds: float) -> list[list[float]]:
    """For each crowd, the milliseconds of each answer. What is still unsent at the end is dropped.

    At a set rate, requests fall due at random and are timed from then. So a stall counts against
    all that it holds up, and a server that cannot keep the rate answers fewer.
    """
    started = time.monotonic()

    def client(crowd: Crowd) -> list[float]:
        times = []
        count = round(seconds * crowd.rate / crowd.clients) if crowd.rate else 0
        plan = sorted((started + random.uniform(0, seconds) for _ in range(count)), reverse=True)
        # Lighter than httpx, which would take as much of the cores as the server does.
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.connect()
            while (now := time.monotonic()) < started + seconds and (plan or not crowd.rate):
                due = plan.pop() if plan else now
                time.sleep(max(due - now, 0))
                _send(connection, key, *crowd.request())
                times.append((time.monotonic() - due) * 1000)
        return times

    with ThreadPoolExecutor(sum(crowd.clients for crowd in crowds)) as pool:
        running = [[pool.submit(client, crowd) for _ in range(crowd.clients)] for crowd in crowds]
    return [list(chain.from_iterable(each.result() for each in some)) for some in running]


def cpu_seconds(process: psutil.Process) -> float:
    """With that of its children, living or ended."""
    seconds = sum(process.cpu_times()[:4])
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:2])
    return seconds


def _send(connection: http.client.HTTPConnection, key: str, name: str, arguments: dict) -> None:
    body, headers = json.dumps(arguments).encode(), {"Authorization": f"Bearer {key}"}
    connection.request("POST", f"/v1/operations/{name}", body, headers)
    response = connection.getresponse()
    answer = response.read()
    if response.status != 200:
        raise RuntimeError(f"{name} gave {response.status}: {answer.decode()}")
