"""The stored rules of some scopes, kept between hooks until the feed shows that one has changed."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from covey.agents.brief.builder import RULE_KINDS, is_rule
from covey.model import Memory, timestamp
from covey.recall import Features
from covey.recall.pack.frame import rule_line
from covey.recall.pack.packer import tokens_of
from covey.recall.rules.need import PHRASES, RuleScorer
from covey.service import Context, Service
from covey.store import Selection

_MOST_RULES = 500
_MOST_BOOKS = 8
_MOST_SCORERS = 3
_MOST_EVENTS = 200
"""Past this many changes, the rules are quicker to read again than the changes."""


@dataclass(slots=True)
class RuleBook:
    """Some scopes' rules by id, the oldest first, as they were at `heads`."""

    rules: dict[str, Memory]
    heads: dict[str, int]
    _costs: dict[str, int] = field(default_factory=dict)
    _scorers: dict[tuple[str, ...], RuleScorer] = field(default_factory=dict)

    def cost(self, rule: Memory) -> int:
        """The tokens that a rule takes in a brief."""
        if (tokens := self._costs.get(rule.id)) is None:
            tokens = tokens_of([rule_line(rule)])
            if rule.id in self.rules:
                self._costs[rule.id] = tokens
        return tokens

    def scorer(self, ctx: Context, rules: Sequence[Memory]) -> RuleScorer:
        """For those that hold for one agent, which may include sections of instruction files."""
        index = ctx.backend(ctx.scopes[0]).index
        model = index.embedder.name if index.embedder else ""
        key = (model, *(rule.id for rule in rules))
        if scorer := self._scorers.get(key):
            return scorer
        features = _features(ctx, rules)
        scorer = RuleScorer(rules, features, index.features(PHRASES))
        # The feed does not tell when the model has read a rule.
        if not model or all(each.model for each in features):
            self._scorers = dict([*self._scorers.items(), (key, scorer)][-_MOST_SCORERS:])
        return scorer


class RuleBooks:
    """The books that were used last."""

    def __init__(self, _: Service) -> None:
        self._lock = threading.Lock()
        self._books: dict[tuple[str, ...], RuleBook] = {}

    def current(self, ctx: Context) -> RuleBook:
        """The book of the scopes that a request reads."""
        heads = ctx.heads()
        key = (*heads, *ctx.scopes)
        book = self._books.get(key)
        if book is None or _is_outdated(book, ctx, heads):
            book = RuleBook(_stored(ctx), heads)
        with self._lock:
            book.heads = heads
            self._books.pop(key, None)
            self._books = dict([*self._books.items(), (key, book)][-_MOST_BOOKS:])
        return book


def _stored(ctx: Context) -> dict[str, Memory]:
    notes = Selection(statuses=["active"], tier="note", pinned=False)
    imported = replace(notes, source_type="instructions", kind="convention")
    return {
        rule.id: rule
        for selection in (replace(notes, kinds=RULE_KINDS), imported)
        for rule in reversed(ctx.select(selection, limit=_MOST_RULES))
        # An imported note with `when` is from a file that hosts load only on request.
        if rule.kind in RULE_KINDS or not rule.when
    }


def _is_outdated(book: RuleBook, ctx: Context, heads: dict[str, int]) -> bool:
    changed: set[str] = set()
    for store_id, after in book.heads.items():
        if heads[store_id] != after:
            events = ctx.events(store_id, after, limit=_MOST_EVENTS)
            if heads[store_id] < after or len(events) == _MOST_EVENTS:
                return True
            changed.update(event.memory_id for event in events)
    if changed and (
        changed & book.rules.keys() or any(map(is_rule, ctx.get_many(changed).values()))
    ):
        return True
    now = timestamp()
    return any(rule.has_expired(now) for rule in book.rules.values())


def _features(ctx: Context, rules: Sequence[Memory]) -> list[Features]:
    by_scope = defaultdict(list)
    for rule in rules:
        by_scope[rule.scope or ctx.scopes[0]].append(rule)
    features: dict[str, Features] = {}
    for scope, held in by_scope.items():
        found = ctx.backend(scope).index.features(held)
        features.update(zip((rule.id for rule in held), found, strict=True))
    return [features[rule.id] for rule in rules]
