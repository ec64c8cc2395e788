"""The events in an agent's life, for any host. Each returns the text to put before the agent."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial

from covey.agents import launches
from covey.agents.brief import guards, select, tool_calls, updates, user_lines
from covey.agents.brief.builder import BriefBuilder, may_recall
from covey.agents.brief.instruction_files import InstructionFiles
from covey.agents.capture.collector import DraftCollector
from covey.agents.capture.transcript import assign, follow, keep
from covey.agents.capture.transcript_lag import TranscriptLag
from covey.agents.head_start import HeadStart
from covey.agents.host import Action, Host
from covey.agents.state import Agent, AgentKey, Delivery, Launch, Task, Trigger, ago, extend
from covey.agents.state.store import AgentStore, safe, safe_name
from covey.agents.sweep import finish, look_in
from covey.ipc.ask import PATIENCE_SECONDS
from covey.ipc.link import DEADLINE
from covey.model import MAIN, Author, Caller, timestamp
from covey.service import Context, Service
from covey.sources.transcripts import spoken
from covey.text import terms

log = logging.getLogger(__name__)

_PRINT_SECONDS = 0.05
_BRIEF_SECONDS = 0.4
"""What is kept back, after a wait for the agent's task, to brief it."""
_SERVER_SECONDS = 0.8
"""With less than this left, a brief does not wait for a team server."""
_STORE_SECONDS = 0.8
"""How long an agent waits for its findings to be stored, so that the next one gets them."""
_TASK_TERMS = 3
_MOST_LOADED = 200
_HEARING = ("prompt", "start", "step")
"""The events at which an agent hears what the others have found."""


class AgentEvents:
    """One call of a host's hook, for the agent that `caller` names by `session` and `agent_id`.

    `transcript` is that agent's own. A `late` call only captures, since nobody reads its answer.
    """

    def __init__(
        self,
        service: Service,
        host: Host,
        caller: Caller,
        *,
        transcript: str | None = None,
        late: bool = False,
    ) -> None:
        self._service, self._host, self._agent_store = service, host, service.singleton(AgentStore)
        self._transcript_lag = service.singleton(TranscriptLag)
        self._caller = replace(caller, agent=safe_name(caller.agent or MAIN))
        self._key = AgentKey(caller.session or "", caller.agent_id or "")
        self._transcript = None if "\0" in (transcript or "") else transcript
        self._late = late
        self._began = time.perf_counter()
        self._deadline = float(caller.env.get(DEADLINE) or time.time() + PATIENCE_SECONDS)
        self._storing: Future[bool] | None = None
        self._spoke = False
        self._last_event = ""

    def open(self, *, resumed: bool = False) -> str:
        """A conversation begins or is resumed."""
        with self._event("open") as agent:
            if not (agent.greeted or self._late):
                launches.skip_history(agent)
            agent.greeted, agent.ended_at, agent.resumed = True, agent.seen_at, resumed
            self._agent_store.roster.save(agent)
            if self._host.uninstructed and not self._late and may_recall(self._ctx):
                InstructionFiles(self._ctx, self._host, self._host.uninstructed[0]).warm()
            return self._say(agent, "start", select.add_opening)

    def prompt(self, text: str, *, by_user: bool = True) -> str:
        """The main agent has a message. One not `by_user` is no task, and resets nothing."""
        with self._event("prompt") as agent:
            collector = DraftCollector(self._ctx, agent)
            follow(agent, collector, reports=False)
            task = safe(Task(spoken(text))) if by_user else Task()
            if task.text:
                collector.prompt(text)
                agent.edited, agent.greeted, agent.resumed = [], True, False
                agent.activities = []
                agent.renew_budgets()
                guards.acknowledge(agent)
                # "Yes, go on" does not change what the agent is working on.
                if len(terms(task.text)) >= _TASK_TERMS or not agent.task.text:
                    agent.task, agent.briefed = task, False
            self._keep(agent, collector)
            if not self._host.keeps_briefs:
                agent.lose_context()
            return self._say(agent, "prompt", partial(select.add_brief, task=task), lambda: text)

    def launch(self, call_id: str, agent_type: str, task: Task, *, foreground: bool) -> None:
        """This agent is about to launch another, whose start will not name its task.

        `foreground` says that `launched` will not be called before that agent has started.
        """
        launch = Launch(
            call_id=call_id, parent=self._key, type=agent_type, task=task, foreground=foreground
        )
        if not self._late:
            child = replace(self._caller, agent=safe_name(agent_type))
            self._service.singleton(HeadStart).begin(child, task)
        self._agent_store.launches.announce(launch, self._left(_PRINT_SECONDS * 3))

    def launched(self, call_id: str, agent_id: str, agent_type: str, task: Task) -> None:
        """The host has said which agent a launch became."""
        launch = Launch(call_id=call_id, parent=self._key, type=agent_type, task=task)
        self._agent_store.launches.confirm(launch, agent_id)
        with self._agent_store.roster.hold(AgentKey(self._key.session, agent_id)) as child:
            if not child.greeted:
                self._describe(child)
                child.type = safe_name(agent_type)
            if child.guessed or not child.task.text:
                assign(child, task)
            child.parent = self._key.id
            self._agent_store.roster.save(child)

    def withdraw(self, call_ids: Collection[str]) -> None:
        """No agent will start from these launches: they are over, or were refused."""
        self._agent_store.launches.withdraw(self._key.session, call_ids)

    def start(self, task: Task | None = None, *, inherits: bool = False) -> str:
        """A subagent starts, on `task` or else on that of a `launch`. A second start is silent.

        One that `inherits` its parent's conversation already has what the parent was told.
        """
        with self._event("start") as agent:
            resumed, agent.greeted = agent.greeted, True
            if resumed:
                agent.recording.reported = 0
            elif task is not None:
                assign(agent, task)
            elif not (agent.task.text or self._late):
                launches.claim(self._agent_store, agent, self._left(_BRIEF_SECONDS))
            if inherits and not resumed:
                launches.inherit(self._agent_store, agent)
                if not self._late:
                    launches.skip_history(agent)
            self._agent_store.roster.save(agent)
            if resumed:
                return ""
            ahead = self._service.singleton(HeadStart).take(agent.task, self._left(_BRIEF_SECONDS))
            return self._say(agent, "start", partial(select.add_brief, ahead=ahead))

    def before(self, action: Action) -> str:
        """An edit or command is about to run. Returns a guard's reason to refuse it, or ""."""
        if self._late:
            return ""
        try:
            with self._event("before") as agent:
                refusal = may_recall(self._ctx) and guards.refuse(self._ctx, agent, action)
                return self._deliver(agent, *refusal) if refusal else ""
        except Exception:  # A guard fails open, whatever broke.
            log.warning("A guard could not be checked, so the call goes through.", exc_info=True)
            return ""

    def instructions_loaded(self, path: str) -> None:
        """The host has put an instruction file into this agent's context."""
        with self._agent_store.roster.hold(self._key) as agent:
            self._describe(agent)
            agent.type = self._caller.agent or MAIN
            extend(agent.loaded, [path], _MOST_LOADED)
            self._agent_store.roster.save(agent)

    def user_line(self) -> str:
        """What to show the user after the event, or "". Call it only if the host will show it."""
        if self._key.id or self._late or not self._last_event or not self._left(_PRINT_SECONDS):
            return ""
        with self._agent_store.roster.hold(self._key) as agent:
            if kept := user_lines.rules_kept(self._ctx, agent):
                self._agent_store.roster.save(agent)
        opening = self._last_event in ("open", "prompt")
        notice = user_lines.conversations_kept(self._ctx) if opening else ""
        return "\n".join(filter(None, [notice, kept]))

    def step(self, done: Sequence[Action]) -> str:
        """Tool calls have ended, and the agent is about to think again."""
        with self._event("step") as agent:
            agent.greeted = True
            guards.acknowledge(agent)
            if agent.id and (agent.guessed or not agent.task.text):
                launches.look_up(self._agent_store, self._host, agent)
            collector = DraftCollector(self._ctx, agent)
            collector.watch(done)
            last = follow(agent, collector, reports=False)
            self._keep(agent, collector)
            calls = {action.call_id for action in done if action.call_id}
            self._transcript_lag.expect(
                agent, calls, 0 if self._late else self._host.transcript_lag
            )
            behind = not agent.cursors or (bool(agent.task.text) and not agent.briefed)

            def gather(message: BriefBuilder) -> None:
                if behind:
                    select.add_brief(message)
                tool_calls.add_all(
                    message, self._agent_store.roster, done, last.text if last else ""
                )

            def seen() -> str:
                return " ".join(f"{a.intent} {a.command} {a.result[:50_000]}" for a in done)

            return self._say(agent, "catch-up" if behind else "tools", gather, seen)

    def compacted(self) -> str:
        """The agent's context was replaced by a summary."""
        with self._event("compacted") as agent:
            if (agent.compacted_at or "") > ago(5):
                return ""  # The same compaction, through a hook that is installed twice.
            agent.compacted_at = timestamp()
            agent.lose_context()
            self._agent_store.roster.save(agent)
            return self._say(agent, "compaction", select.add_brief_again)

    def summarized(self, text: str) -> None:
        """The host has written the summary that takes the place of the agent's context."""
        with self._event("summarized") as agent:
            collector = DraftCollector(self._ctx, agent)
            follow(agent, collector, reports=False)
            collector.summary(text)
            self._keep(agent, collector)

    def said(self, text: str) -> None:
        """A message of the agent's, for a host that has no transcript."""
        with self._event("said") as agent:
            collector = DraftCollector(self._ctx, agent)
            collector.remark(text)
            self._keep(agent, collector)

    def report(self, text: str) -> None:
        """A subagent has handed in its report through a tool, ahead of its last message."""
        with self._event("report") as agent:
            collector = DraftCollector(self._ctx, agent)
            follow(agent, collector, reports=False)
            collector.report(text)
            self._keep(agent, collector)

    def stop(self, message: str = "", task: Task | None = None) -> None:
        """A subagent has ended, or the main agent its turn. With no `message` it was cut off."""
        with self._event("stop") as agent:
            agent.greeted = True
            if task is not None:
                assign(agent, task)
            self._storing = finish(self._ctx, agent, message)

    def stopped(self, agent_id: str) -> None:
        """This agent has learned that another is over, which that one may never say itself."""
        with self._agent_store.roster.hold(AgentKey(self._key.session, agent_id)) as other:
            if other.ended_at is None and other.folder:
                ctx = self._service.context(self._agent_store.caller_for(other))
                self._storing = finish(ctx, other)
        self._await_store()

    def idle(self) -> None:
        """The host says that no subagent is at work, so each one's last message is its report."""
        for agent in self._agent_store.roster.of_session(self._key.session):
            if agent.id and agent.ended_at is None:
                self._storing = look_in(self._service, agent.key, patience=0) or self._storing
        self._await_store()

    def close(self) -> None:
        """The conversation is over, and with it every agent in it."""
        self.stop()
        for agent in self._agent_store.roster.of_session(self._key.session):
            self.stopped(agent.id)

    def calling(self, call_id: str) -> None:
        """The agent is about to call one of covey's MCP tools. See `caller_of`."""
        caller = self._caller
        by = Author(agent=caller.agent, agent_id=caller.agent_id, session=caller.session)
        self._agent_store.roster.note_call(call_id, by, caller.folder)

    @cached_property
    def _ctx(self) -> Context:
        return self._service.context(self._caller)

    @contextmanager
    def _event(self, name: str) -> Iterator[Agent]:
        self._last_event = name
        if name in _HEARING and not self._late:
            self._transcript_lag.wait(self._ctx.project, self._key, self._left(_SERVER_SECONDS))
        with self._agent_store.roster.hold(self._key) as agent:
            self._describe(agent)
            agent.type = self._caller.agent or MAIN
            agent.transcript = self._transcript or agent.transcript
            if not self._late:
                agent.seen_at, agent.ended_at = timestamp(), None
            if name not in ("compacted", "summarized"):
                agent.compacted_at = None
            yield agent
        self._await_store()
        if not self._late:
            elapsed = (time.perf_counter() - self._began) * 1000
            self._agent_store.receipts.time(name, elapsed, spoke=self._spoke)

    def _describe(self, agent: Agent) -> None:
        caller = self._agent_store.without_key(self._caller)
        agent.host, agent.project = self._host.name, self._ctx.project
        agent.person, agent.folder, agent.scopes = caller.person, caller.folder, caller.scopes
        agent.env, agent.unkept = dict(caller.env), not self._ctx.settings.capture
        agent.exclude = self._ctx.settings.exclude

    def _keep(self, agent: Agent, collector: DraftCollector) -> None:
        self._storing = keep(self._service, agent, collector)

    def _await_store(self) -> None:
        if self._storing and not self._agent_store.backlog.failing():
            wait([self._storing], min(_STORE_SECONDS, self._left(_BRIEF_SECONDS)))

    def _left(self, reserve: float) -> float:
        return max(0.0, self._deadline - time.time() - reserve)

    def _say(
        self,
        agent: Agent,
        trigger: Trigger,
        gather: Callable[[BriefBuilder], None],
        seen: Callable[[], str] = str,
    ) -> str:
        if self._late:
            return ""
        ctx = self._ctx
        message = BriefBuilder(ctx, self._host, agent, trigger)
        if may_recall(ctx):
            if trigger != "tools" and self._left(_SERVER_SECONDS):
                ctx.catch_up()
            updates.add_updates(message, seen)
            gather(message)
        return self._deliver(agent, *message.send())

    def _deliver(self, agent: Agent, text: str, delivery: Delivery | None) -> str:
        if delivery and not self._left(_PRINT_SECONDS):
            return ""  # The hook has given up. Unsaved, all this is said again at the next one.
        with self._agent_store.database.transaction():
            self._agent_store.roster.save(agent)
            if delivery:
                self._agent_store.receipts.add(agent.key, delivery)
                whole = [told.id for told in delivery.memories if not told.lead]
                self._agent_store.uses.sent(whole, agent.session)
        self._spoke = bool(text)
        return text
