"""Whether a note all but certainly contradicts an older one, which asks a person to judge.

Both must speak of one subject under the same conditions, and differ in one thing that cannot be
both ways: a negation, an opposite word, an order or a number. Anything looser is left to the agent
that is sent both notes, since only a reader can tell a change from a second fact.
"""

from itertools import product

from covey.learn.compare import english
from covey.learn.compare.claims import Clause, claim_of, clause_of, content_of

_MOST_DIFFERENCES = 8
"""More words than two verbs, two numbers and their labels come to. Most pairs end here."""


def contradicts(old: str, new: str) -> bool:
    old, new = claim_of(old), claim_of(new)
    if old == new or len(content_of(old) ^ content_of(new)) > _MOST_DIFFERENCES:
        return False
    return _clash(clause_of(old), clause_of(new))


def _clash(old: Clause, new: Clause) -> bool:
    shared, rest = old.content & new.content, old.content ^ new.content
    if not shared or new.adds:
        return False
    if _differ(_labels(old), _labels(new)):
        return False
    if _is_exchange(old, new):
        return True
    if _differ(old.subject - new.content, new.subject - old.content):
        return False
    if old.subject and new.subject and old.subject.isdisjoint(new.subject):
        return False
    opposite = _opposite_words(old, new)
    if (old.negated != new.negated) != bool(opposite):
        return len(rest - opposite) <= (len(shared) > 2)
    if opposite or not _differ(_values(old), _values(new)):
        return False  # Two opposites cancel out, and "uses React" leaves room for "uses Tailwind".
    wording = {old.verb or "", new.verb or "", *english.LIMITS, *_values(old), *_values(new)}
    return len(rest - wording) <= bool(old.verb and new.verb)


def _differ(first: frozenset[str], second: frozenset[str]) -> bool:
    return bool(first - second and second - first)


def _is_exchange(old: Clause, new: Clause) -> bool:
    """`A before B` against `B before A`."""
    first, second = (
        [w.stem for w in each.words if w.raw not in english.FILLERS] for each in (old, new)
    )
    if sorted(first) != sorted(second):
        return False
    for pivot in english.ORDERING.intersection(first):
        if set(first[: first.index(pivot)]) & set(second[second.index(pivot) :]) and set(
            first[first.index(pivot) :]
        ) & set(second[: second.index(pivot)]):
            return True
    return False


def _opposite_words(old: Clause, new: Clause) -> frozenset[str]:
    first, second = ({word.stem for word in each.words} for each in (old, new))
    for one, other in product(sorted(first - second), sorted(second - first)):
        prefixed = other == _unprefixed(one) or one == _unprefixed(other)
        if prefixed or frozenset((one, other)) in english.OPPOSITES:
            return frozenset((one, other))
    return frozenset()


def _unprefixed(stem: str) -> str:
    return english.NEGATIVE_PREFIX.sub("", stem)


def _labels(clause: Clause) -> frozenset[str]:
    """Numbers that name a thing, as in `worker 2` or `ticket 4411`."""
    return frozenset(word.stem for word in clause.words if word.kind == "number") - _values(clause)


def _values(clause: Clause) -> frozenset[str]:
    """Numbers that measure something, and versions."""
    words, found = clause.words, set()
    for at in range(max(len(words) - len(clause.predicate), 1), len(words)):
        word, before = words[at], words[at - 1]
        counted = (
            at + 1 < len(words) and words[at + 1].kind == "word" and words[at + 1].raw[-1] == "s"
        )
        noun = before.kind == "word" and before.raw.islower() and before.stem != clause.verb
        plain = word.raw.lstrip("#").isdigit()
        if word.kind == "number" and (
            not (plain and noun) or counted or before.stem in english.MEASURES
        ):
            found.add(word.stem)
    return frozenset(found)
