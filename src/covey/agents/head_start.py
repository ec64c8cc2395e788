"""The model reads a subagent's task while its host is still starting that agent."""

from concurrent.futures import Future, ThreadPoolExecutor, wait

from covey.agents.brief.builder import may_recall
from covey.agents.state import Task
from covey.agents.state.store import safe
from covey.model import Caller
from covey.recall import Query
from covey.service import Service


class HeadStart:
    """The tasks being read. The index keeps the result, and a failure shows at the brief."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._readers = ThreadPoolExecutor(2, "head-start")
        self._reading: dict[Task, Future[None]] = {}

    def begin(self, caller: Caller, task: Task) -> None:
        task = safe(task)
        if task.text and task not in self._reading:
            reading = self._reading[task] = self._readers.submit(self._read, caller, task)
            reading.add_done_callback(lambda _: self._reading.pop(task, None))

    def join(self, task: Task, patience: float) -> None:
        """Wait for a reading that is under way, rather than do it twice."""
        if (reading := self._reading.get(task)) and not reading.cancel():
            wait([reading], patience)

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)

    def _read(self, caller: Caller, task: Task) -> None:
        ctx = self._service.context(caller)
        if may_recall(ctx):
            query = Query(text=task.text, description=task.description, session=caller.session)
            ctx.backend(ctx.scopes[0]).index.encoded(query)
