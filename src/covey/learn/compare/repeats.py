"""Whether a note says nothing but what another says, in other words.

A wrong yes loses a fact, so only changes that keep the meaning are allowed: another spelling,
a listed synonym, the passive, a phrase moved to the front. Cosines play no part, because
`ascending` and `descending` are closer than most true paraphrases.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import dropwhile, pairwise
from typing import NamedTuple

from covey.learn.compare import english
from covey.learn.compare.claims import Word, is_participle, read_words, without_reason

Reading = tuple[str, ...]

_QUOTED = re.compile(r"[`\"“]([^`\"“”]+)[`\"”]")
_IDENTIFIER = re.compile(r"\b[a-z]++(?:_|[A-Z])\w*")
_LINKS = {english.stem(word) for word in ("because", "so", "if", "unless")}
_RESPELLED = 16
"""So many words may differ between a short text and its rewording, with those of both counted."""
_DEMANDS = ("must", "should")
_FRONTED = english.CONDITIONS | _LINKS


class _Readings(NamedTuple):
    """The orders in which a text's words can stand and still mean what it means."""

    direct: frozenset[Reading]
    turned: frozenset[Reading]
    """With the clause turned around. Two of these may be equal by chance, and so prove nothing."""


def repeats(old: str, new: str) -> bool:
    if not _names(new) <= _names(old):
        return False
    near = (text for text in {old, without_reason(old)} if not _are_far_apart(text, new))
    alike = [text for text in near if _content(text) == _content(new)]
    if not alike or _differ_in_a_name(old, new):
        return False
    said = _readings(new)
    return any(
        said.direct & (known.direct | known.turned) or said.turned & known.direct
        for known in map(_readings, alike)
    )


@lru_cache(maxsize=256)
def _names(text: str) -> frozenset[str]:
    """No rewording brings a new identifier, so most pairs end here, unread."""
    return frozenset(_IDENTIFIER.findall(text))


@lru_cache(maxsize=256)
def _content(text: str) -> frozenset[str]:
    """Texts that differ in this differ in every reading, and it costs far less to find."""
    words = (word for word in read_words(text) if word.raw not in ("all", "where"))
    return frozenset(word.stem for word in words if word.kind != "grammar")


def _are_far_apart(old: str, new: str) -> bool:
    """No rewording respells most words of a long text, and those are slow to read."""
    first, second = set(old.lower().split()), set(new.lower().split())
    return len(first ^ second) > max(_RESPELLED, (len(first) + len(second)) * 2 // 3)


def _differ_in_a_name(old: str, new: str) -> bool:
    """`user` and `users` have one stem, but may be two tables."""
    first, second = set(_QUOTED.findall(old)), set(_QUOTED.findall(new))
    if first - second and second - first:
        return True
    first, second = ({word.strip(".,") for word in text.split()[1:]} for text in (old, new))
    changed = first ^ second
    return len(changed) == 2 and len({word.lower().removesuffix("s") for word in changed}) == 1


def _readings(text: str) -> _Readings:
    said = list(dropwhile(lambda word: word.raw == "all", read_words(text)))
    direct = list(_unfronted(_with_sorted_list(said)))
    turned = [each for words in direct for each in _turned(words)]
    return _Readings(_spellings(direct), _spellings(turned))


def _spellings(orders: list[list[Word]]) -> frozenset[Reading]:
    return frozenset(_stems(each) for words in orders for each in (words, _without_of(words))) - {
        ()
    }


def _with_sorted_list(words: list[Word]) -> list[Word]:
    """`Needs B and A` is `needs A and B`."""
    stems = [word.stem for word in words]
    if "and" not in stems or {"order", "then", "respectively"} & set(stems):
        return words
    last = stems.index("and") + 1
    verbs = [at for at in range(last - 2) if stems[at] in english.UNORDERED]
    if not verbs or last == len(words) or (words[last + 1 :] and words[last + 1].kind != "grammar"):
        return words
    first = verbs[-1] + 1 + (stems[verbs[-1] + 1] == "in")
    # Commas are gone by now, so a longer run could be one name of several words.
    if first != last - 2:
        return words
    low, high = sorted((words[first], words[last]))
    return [*words[:first], low, words[last - 1], high, *words[last + 1 :]]


def _unfronted(words: list[Word]) -> Iterator[list[Word]]:
    """`Before X, do Y` is `Do Y before X`. Where X ends is unknown, so each end is tried."""
    yield words
    if words and words[0].stem in _FRONTED:
        links = [at for at, word in enumerate(words) if at and word.stem in _LINKS]
        stop = links[0] if links else len(words)
        for end in range(2, min(stop - 1, 24)):
            if words[end - 1].kind != "grammar" and words[end].stem not in english.RELATIONS:
                yield words[end:stop] + words[:end] + words[stop:]


def _turned(words: list[Word]) -> Iterator[list[Word]]:
    """The same clause with its verb in the active voice, or with the sides of `is` exchanged."""
    at = next((at for at, word in enumerate(words[:12]) if word.raw in english.COPULAS), None)
    if at is None:
        yield from _used_by(words)
        return
    negated = at + 1 < len(words) and words[at + 1].stem == "not"
    head, rest = words[:at], words[at + 1 + negated :]
    if not rest or words[at].raw in ("was", "were", "been") or any(w.raw == "no" for w in head):
        return
    if is_participle(rest[0]):
        negation = [word for word in words[: at + 2] if word.stem == "not"]
        subject = [word for word in head if word.stem != "not" and word.raw not in _DEMANDS]
        yield from _active([*negation, rest[0]._replace(raw="")], subject, rest[1:])
    elif rest[0].raw == "where" and not negated:
        yield [*rest[1:], Word("in", "grammar", "in"), *head]
    elif "the" in (rest[0].raw, words[0].raw) and not negated:
        yield rest + head


def _active(verb: list[Word], subject: list[Word], rest: list[Word]) -> Iterator[list[Word]]:
    """`X is built by Y` is `build X with Y`, and `Y builds X`."""
    yield [*verb, *subject, *rest]
    if rest and rest[0].stem in ("by", "with"):
        end = next((n for n, w in enumerate(rest) if n and w.stem in english.RELATIONS), len(rest))
        yield [*rest[1:end], *verb, *subject, *rest[end:]]


def _used_by(words: list[Word]) -> Iterator[list[Word]]:
    """`We use X for Y` is `Y uses X`."""
    if [word.raw for word in words[:2]] == ["we", "use"]:
        for at, word in enumerate(words):
            if word.stem in ("for", "in"):
                yield [*words[at + 1 :], *words[1:at]]
                return


def _without_of(words: list[Word]) -> list[Word]:
    """`The timeout of the gateway` is `the gateway timeout`."""
    for at in range(2, len(words) - 2):
        if words[at].raw == "of" and words[at + 1].raw == "the":
            start, end = at, at + 2
            while start and words[start - 1].kind != "grammar":
                start -= 1
            while end < len(words) and words[end].kind != "grammar":
                end += 1
            return words[:start] + words[at + 2 : end] + words[start:at] + words[end:]
    return words


def _stems(words: list[Word]) -> Reading:
    """What is left when the words that only hold a sentence together are dropped."""
    kept = []
    for before, word in pairwise([Word("", "grammar", ""), *words]):
        if word.raw in ("was", "were"):
            kept.append("was")
        elif word.raw in _DEMANDS:
            # `Run X` and `you must run X` both ask; `it must pass` and `it passes` differ.
            kept += [] if before.raw in ("you", "we") else ["must"]
        elif is_participle(word) and english.stem(word.raw) != word.raw.lower():
            kept.append(f"{word.stem}ed")
        elif not _is_filler(word, before):
            kept.append("with" if word.stem == "by" else word.stem)
    return tuple(kept)


def _is_filler(word: Word, before: Word) -> bool:
    if before.stem == "not" and word.raw in ("always", "just", "currently"):
        return False
    return word.raw in english.FILLERS or word.raw in english.COPULAS
