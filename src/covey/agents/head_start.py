"""A subagent's task is matched with memory while its host is still starting that agent."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait

from covey.agents.brief.builder import may_recall
from covey.agents.brief.matches import Matches
from covey.agents.state import Task
from covey.agents.state.store import safe
from covey.model import Caller
from covey.recall import Query
from covey.service import Service

_MOST_WAITING = 24
"""Past this, the oldest launch is taken for one that no agent will start from."""


class HeadStart:
    """The tasks being matched. A failure shows at the brief, which then does the work itself."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._readers = ThreadPoolExecutor(2, "head-start")
        self._lock = threading.Lock()
        self._matching: dict[Task, Future[Matches | None]] = {}

    def begin(self, caller: Caller, task: Task) -> None:
        """`caller` is the agent that is about to start, as far as it is known."""
        if (task := safe(task)).text:
            with self._lock:
                self._matching[task] = self._readers.submit(self._match, caller, task)
                if len(self._matching) > _MOST_WAITING:
                    self._matching.pop(next(iter(self._matching))).cancel()

    def take(self, task: Task, patience: float) -> Matches | None:
        """Waits for work that is under way, rather than do it twice."""
        with self._lock:
            matching = self._matching.pop(task, None)
        if matching is None or matching.cancel() or not wait([matching], patience).done:
            return None
        return None if matching.exception() else matching.result()

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)

    def _match(self, caller: Caller, task: Task) -> Matches | None:
        ctx = self._service.context(caller)
        query = Query(text=task.text, description=task.description, session=caller.session)
        return Matches.find(ctx, query) if may_recall(ctx) else None
