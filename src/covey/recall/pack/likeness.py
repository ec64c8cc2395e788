"""Whether two notes in one pack say the same, or speak to the same point.

A wrong "same" hides a fact from a reader, so words decide. Cosines cannot: `ascending` and
`descending` are closer than most true rewordings. A word that no list here has keeps two apart.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import product

from covey.model import Memory
from covey.text import is_common, terms

_WORD = re.compile(r"[\w./+#<>=!-]+")
_FILLER = frozenset({"a", "an", "the", "note", "also", "always", "all", "must", "should", "be"})
_DECISIVE = re.compile(
    r"\d|[不没沒无않]|ない|ません|^(?:no|not|never|t|cannot|without|except|unless|only|if|when"
    r"|after|or|avoid|stop|off|down|above|below|under|until|more|most|was|were|now|instead"
    r"|nicht|nie|kein\w*|ohne|ne|pas|jamais|sans|nunca|sin|não|non|не|нет|без)$"
)
_LINKING = frozenset(terms("always apply do ensure first make need note require run sure use"))
"""Words that come and go as a sentence is built another way."""
_RELATIONS = {"then": "before", "into": "to"} | {
    word: word for word in ("before", "to", "from", "over", "than", "on", "in", "for")
}
_PASSIVE = re.compile(r"\b(?:be|been|is|are) (?=(\w+))")
_SHARED_TERMS, _MOST_CHANGED = 3, 8
_CLOSE = 0.4
"""The share of their telling terms that two notes on one point have in common."""


def says_the_same(text: str, known: str) -> bool:
    """Whether a reader who has `known` loses nothing without the text."""
    return near_copy(text, known) or _rewords(text, known)


def close(memory: Memory, other: Memory) -> bool:
    """Whether two notes are about one point, on which the newer may overrule the older."""
    if {memory.tier, other.tier} != {"note"}:
        return False
    ours, theirs = ({t for t in _terms(m.text) if not is_common(t)} for m in (memory, other))
    return len(ours & theirs) > max(1, _CLOSE * len(ours | theirs))


def near_copy(text: str, other: str) -> bool:
    """Whether one text is the other with a few words added, none of which changes the claim."""
    words, others = _words(text), _words(other)
    if len(set(words) ^ set(others)) * 4 > len(words):
        return False
    shorter, longer = sorted([words, others], key=len)
    rest = iter(longer)
    if not all(word in rest for word in shorter):
        return False
    return not any(map(_DECISIVE.search, Counter(longer) - Counter(shorter)))


def _rewords(text: str, known: str) -> bool:
    """Whether a text builds another sentence from the known one's terms, numbers and negations."""
    ours, theirs = _terms(text), _terms(known)
    if len(set(ours) ^ set(theirs)) > _MOST_CHANGED:
        return False  # Each pair of them is compared below, which would hold up a hook.
    for term, other in product(set(ours) - set(theirs), set(theirs) - set(ours)):
        if _is_participle(term, other, text) or _is_participle(other, term, known):
            ours, theirs = (tuple(t for t in ts if t not in (term, other)) for ts in (ours, theirs))
    added, missing = set(ours) - set(theirs), set(theirs) - set(ours)
    if len(ours) - len(added) < _SHARED_TERMS or len(missing) > 1 or len(added) > len(missing):
        return False
    # It may shorten a term, or leave out one that qualifies the next: `database` migrations.
    if not all(map(_abbreviates, added, missing)) or (not added and theirs[-1] in missing):
        return False
    words, others = _words(text), _words(known)
    if any(map(_DECISIVE.search, set(words) ^ set(others))):
        return False
    if not added and _differ_in_one_spot(words, others):
        return False  # A correction keeps the sentence and changes one spot: `to` for `from`.
    if ours != theirs and {word[:5] for word in words} == {word[:5] for word in others}:
        return False  # Two things have changed places.
    first, second = _relations(words), _relations(others)
    return all(first[name] & second[name] for name in first.keys() & second.keys())


def _differ_in_one_spot(words: tuple[str, ...], others: tuple[str, ...]) -> bool:
    """Whether one run of words has been swapped for as many new ones."""
    if len(words) != len(others) or words == others:
        return False
    changed = [at for at, word in enumerate(words) if word != others[at]]
    spot = slice(changed[0], changed[-1] + 1)
    return set(words[spot]).isdisjoint(others[spot])


def _relations(words: tuple[str, ...]) -> dict[str, set[str]]:
    """For each word such as `before`, the terms that it points to."""
    found = {}
    for at, word in enumerate(words):
        if word in _RELATIONS and (later := _terms(" ".join(words[at + 1 : at + 6]))):
            found[_RELATIONS[word]] = {later[0]}
        if word in ("before", "first") and (earlier := _terms(" ".join(words[:at]))):
            found["first"] = set(earlier[-2:])
    return found


def _is_participle(term: str, verb: str, text: str) -> bool:
    """`rebuilt` for `rebuild`, which a stemmer does not join, where the text has `be rebuilt`."""
    stem = verb[:-1]
    if len(stem) <= 3 or not term.startswith(stem):
        return False
    return any(word.startswith(term) for word in _PASSIVE.findall(text.lower()))


def _abbreviates(term: str, other: str) -> bool:
    """`db` for `database`, or the other way round."""
    short, long = sorted((term, other), key=len)
    letters = iter(long)
    return short[0] == long[0] and len(short) * 2 < len(long) and all(c in letters for c in short)


@lru_cache(maxsize=256)
def _terms(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(term for term in terms(text) if term not in _LINKING))


@lru_cache(maxsize=256)
def _words(text: str) -> tuple[str, ...]:
    words = (word.rstrip("./!-") for word in _WORD.findall(text.lower()))
    return tuple(word for word in words if word and word not in _FILLER)[:300]
