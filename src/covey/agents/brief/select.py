"""The brief for a task: pinned notes, what matches it in memory and instruction files, rules."""

from covey.agents.brief.builder import RULE_KINDS, BriefBuilder, because
from covey.agents.brief.continuity import add_agreements, add_open_ends, asks_what_is_left
from covey.agents.brief.episodes import add_episodes
from covey.agents.brief.matches import Matches
from covey.agents.brief.rules import add_rules
from covey.agents.brief.use import faded
from covey.agents.state import Task
from covey.store.contract import Selection

_MOST_PINNED = 100
_MOST_DECISIONS = 20


def add_brief(brief: BriefBuilder, task: Task | None = None, ahead: Matches | None = None) -> None:
    """For `task` or, without one, for the agent's own if it has not had that brief yet."""
    agent = brief.agent
    if task is None or not task.text:
        task = Task() if agent.briefed else agent.task
    # What was gathered before, such as news, gives way to a pinned note but not to an old match.
    earlier, brief.offers = brief.offers, []
    add_pinned(brief)
    brief.offers += earlier
    _add_matches(brief, task, ahead)
    add_rules(brief)
    agent.briefed = bool(agent.task.text)


def add_brief_again(brief: BriefBuilder) -> None:
    """After a compaction: what was settled, the task's brief, and what it had been told."""
    _add_decisions(brief)
    add_agreements(brief)
    add_brief(brief)
    _add_earlier(brief)


def add_opening(brief: BriefBuilder) -> None:
    """At the start of a conversation: pins, rules and, on a resume, how the last ones ended."""
    add_pinned(brief)
    add_rules(brief)
    if brief.agent.resumed:
        add_open_ends(brief)


def add_pinned(brief: BriefBuilder) -> None:
    """The pinned notes, the oldest first."""
    pinned = brief.ctx.select(Selection(statuses=["active"], pinned=True), limit=_MOST_PINNED)
    brief.offer(because("pinned", sorted(pinned, key=lambda memory: memory.recorded_at)))


def _add_matches(brief: BriefBuilder, task: Task, ahead: Matches | None) -> None:
    if not (task.text or task.description):
        return
    query = brief.ask(task.text or task.description, task.description)
    ahead = ahead if ahead and ahead.hold_for(brief.ctx, query) else None
    notes = ahead.notes if ahead else brief.ctx.rank(query)
    # What it was told keeps its place in the ranking, or each prompt would dig for weaker notes.
    found = faded(brief.ctx, notes) + brief.instruction_files.lacking(query)
    brief.query = query.text
    brief.offer(sorted(found, key=lambda candidate: -candidate.score))
    if not brief.agent.id and asks_what_is_left(task.text):
        add_open_ends(brief)
    else:
        add_episodes(brief, query, ahead.stretches if ahead else None)


def _add_decisions(brief: BriefBuilder) -> None:
    """What this conversation has settled, which a summary of it tends to lose."""
    kinds = ("decision", *RULE_KINDS)
    selection = Selection(statuses=["active"], session=brief.agent.session, kinds=kinds)
    for memory in brief.ctx.select(selection, limit=_MOST_DECISIONS):
        brief.offer(because(f"a {memory.kind} of this run", [memory]))


def _add_earlier(brief: BriefBuilder) -> None:
    """What it was told before a compaction, then the rest of what this conversation learned."""
    told = brief.ctx.get_many(brief.agent.told[-50:]).values()
    active = (each for each in told if each.status == "active" and each.tier != "episode")
    brief.offer(because("told before the compaction", active))
    selection = Selection(statuses=["active"], session=brief.agent.session, tier="note")
    learned = brief.ctx.select(selection, limit=_MOST_DECISIONS)
    brief.offer(because("learned in this run", learned))
