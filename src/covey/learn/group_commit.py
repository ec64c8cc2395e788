"""Writers that wait for their turn at the same time share one transaction, and so one sync."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from covey.model import CoveyError

Item = TypeVar("Item")
Result = TypeVar("Result")
_LONGEST_REST_SECONDS = 0.02


@dataclass(eq=False)
class _Call(Generic[Item, Result]):
    items: Sequence[Item]
    woken: threading.Event = field(default_factory=threading.Event)
    outcome: list[Result] | BaseException | None = None


class GroupCommit(Generic[Item, Result]):
    """The first in line commits for all who are in line. One who comes alone never waits."""

    def __init__(self, commit: Callable[[Sequence[Item]], list[Result]]) -> None:
        """`commit` stores all of its items or none, and gives a result for each."""
        self._commit = commit
        self._lock = threading.Lock()
        self._line: list[_Call[Item, Result]] = []
        self._rests_until = 0.0

    def __call__(self, items: Sequence[Item]) -> list[Result]:
        call = _Call[Item, Result](items)
        with self._lock:
            self._line.append(call)
            first = self._line[0] is call
        if not first:
            call.woken.wait()
        if call.outcome is None:
            self._lead()
        if isinstance(call.outcome, BaseException):
            raise call.outcome
        assert call.outcome is not None
        return call.outcome

    def _lead(self) -> None:
        if (rest := self._rests_until - time.monotonic()) > 0:
            time.sleep(rest)
        group, started = list(self._line), time.monotonic()
        self._settle(group)
        with self._lock:
            # Small commits, back to back, would take all the time that readers leave, and more.
            if len(self._line) > 1:
                now = time.monotonic()
                self._rests_until = now + min(now - started, _LONGEST_REST_SECONDS)
            del self._line[: len(group)]
            for call in (*self._line[:1], *group):
                call.woken.set()

    def _settle(self, group: list[_Call[Item, Result]]) -> None:
        try:
            results = iter(self._commit([item for call in group for item in call.items]))
        except BaseException as error:  # Whatever it is, those who wait must hear of it.
            of_the_store = isinstance(error, CoveyError) and error.retryable
            for call in group:
                if len(group) == 1 or of_the_store:
                    call.outcome = error
                else:  # One writer's bad memory must not fail the others.
                    self._settle([call])
        else:
            for call in group:
                call.outcome = [next(results) for _ in call.items]
