"""The rules that an agent is told: all of a few, or of many those that its work calls for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from covey.agents.brief.builder import BriefBuilder, because
from covey.agents.brief.rulebook import RuleBooks
from covey.agents.host import Action
from covey.agents.state import extend
from covey.model import Memory
from covey.recall import Candidate
from covey.recall.index.features import Numbers
from covey.recall.pack.reach import within
from covey.recall.rules.activities import Role, role_of, shown_in
from covey.recall.rules.need import Needs, Situation

_FEW = 1.3
"""Rules are few up to this many budgets. All are then offered, the least likely last."""
_AT_THE_START = 0.8
"""The share of the budget that a task may take. The rest waits for what the agent then does."""
_SHORTEST_RULE = 20
_DOING_CHARS = 600

# In log-odds.
_WORTH_SENDING, _WORTH_SENDING_SPARINGLY = -2.9, -0.8
_NEW_EVIDENCE = 0.4
_ITS_OWN_PATHS = 1.0
_THIS_CONVERSATION = 1.5


class _Applicable:
    """The rules that hold where one agent works, less those that it has from its host."""

    def __init__(self, brief: BriefBuilder) -> None:
        ctx, files, paths = brief.ctx, brief.instruction_files, brief.paths
        self._brief, self.book = brief, ctx.service.singleton(RuleBooks).current(ctx)
        every = (*files.lacked(self.book.rules.values()), *files.sections)
        self.rules = [rule for rule in every if not rule.reach or within(rule.reach, paths)]
        self.budget = ctx.cap(ctx.settings.rule_budget)

    @property
    def tokens(self) -> int:
        return sum(map(self.book.cost, self.rules))

    def are_all_for(self, situation: Situation) -> bool:
        """Whether they are so few that an agent gets every one."""
        few = len(self.rules) < self.budget / 8 and self.tokens <= self.budget * _FEW
        return few and situation.role != "reads"

    def needs(self, situation: Situation) -> Needs:
        ctx, agent = self._brief.ctx, self._brief.agent
        if text := agent.task.text or agent.task.description:
            query = replace(self._brief.ask(text, agent.task.description), files=())
            situation = replace(situation, task=ctx.backend(ctx.scopes[0]).index.encoded(query))
        needs = self.book.scorer(ctx, self.rules).weigh(situation)
        more = [
            _ITS_OWN_PATHS * bool(rule.reach)
            + _THIS_CONVERSATION * (bool(rule.session) and rule.session == agent.session)
            for rule in self.rules
        ]
        return replace(needs, odds=needs.odds + more)

    def likeliest(
        self, needs: Needs, floor: Numbers | float = -np.inf
    ) -> Iterator[tuple[int, Memory]]:
        """Each rule at or over its floor, with its row."""
        order = np.argsort(-needs.odds, kind="stable")
        return ((row, self.rules[row]) for row in order[(needs.odds >= floor)[order]].tolist())

    def floors(self, situation: Situation) -> Numbers:
        """An instruction file has hundreds of lines, of which a user would repeat only a few."""
        strict = [
            situation.role == "reads" or (rule.source.type == "instructions" and not rule.reach)
            for rule in self.rules
        ]
        return np.where(strict, _WORTH_SENDING_SPARINGLY, _WORTH_SENDING)


def add_rules(brief: BriefBuilder) -> None:
    """The rules for an agent's type and task."""
    if brief.rule_room < _SHORTEST_RULE or not (held := _Applicable(brief)).rules:
        return
    situation = _situation(brief)
    if held.are_all_for(situation):
        if held.tokens < held.budget - _SHORTEST_RULE:
            brief.offer(because("one of a few rules, which all who write code get", held.rules))
        else:
            needs = held.needs(situation)
            brief.offer(_candidate(rule, needs, row) for row, rule in held.likeliest(needs))
        return
    # What it was told keeps its place, or each prompt would dig for less likely rules.
    matching = {each.memory.id: each.memory for each in brief.rules}
    room = held.budget * _AT_THE_START - sum(map(held.book.cost, matching.values()))
    needs = held.needs(situation)
    for row, rule in held.likeliest(needs, held.floors(situation)):
        if rule.id not in matching and (cost := held.book.cost(rule)) <= room:
            room -= cost
            brief.offer([_candidate(rule, needs, row)])


def add_rules_for(brief: BriefBuilder, done: Sequence[Action], files: Sequence[str]) -> None:
    """The rules that these calls make likelier. `files` are those that it had not yet opened."""
    agent = brief.agent
    before = _situation(brief)
    commands = [action.command[:_DOING_CHARS] for action in done if action.command]
    edits = [action.new[:_DOING_CHARS] for action in done if action.edited]
    extend(agent.activities, shown_in("\n".join([*commands, *files])))
    agent.writes |= bool(edits)
    if not (commands or edits or files) or brief.rule_room < _SHORTEST_RULE:
        return
    held, has = _Applicable(brief), set(agent.has)
    if all(rule.id in has for rule in held.rules):
        return
    now = replace(_situation(brief), doing="\n".join([*commands, *files, *edits]))
    if held.are_all_for(now):
        add_rules(brief)
        return
    needs = held.needs(now)
    moved = needs.odds - held.needs(before).odds >= _NEW_EVIDENCE
    for row, rule in held.likeliest(needs, held.floors(now)):
        if moved[row] or (rule.reach and within(rule.reach, files)):
            brief.offer([_candidate(rule, needs, row)])


def _situation(brief: BriefBuilder) -> Situation:
    agent, task = brief.agent, brief.agent.task
    shown = shown_in(f"{agent.type}\n{task.description}\n{task.text}")
    role: Role = "writes" if agent.writes else role_of(agent.type)
    return Situation(role=role, activities={*shown, *agent.activities}, task=None)


def _candidate(rule: Memory, needs: Needs, row: int) -> Candidate:
    score = float(1 / (1 + np.exp(-needs.odds[row])))
    return Candidate(memory=rule, score=score, relevant=True, reason=needs.reason(row))
