"""A note read as a clause of plain words, so that two notes can be compared."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from covey.learn.compare import english

_UNSPACED = "\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_QUANTITY = re.compile(
    r"((?:0|[1-9]\d{0,11}|[1-9]\d{0,2}(?:,\d{3}){1,3})(?:\.\d{1,6})?)([A-Za-z%]*)"
)
_THOUSANDS = re.compile(r",(?=000)")
_NUMERIC = re.compile(r"[v#$~<>=-]{0,2}\d[\d.,:x]*[A-Za-z%+]{0,3}")
_LEAD = re.compile(r"^(?:note|fyi|nb|important|reminder|update|correction): ", re.IGNORECASE)
_REASON = re.compile(r",? (?:because|since(?! \w+\W*$))\b|, (?:as|so|which)\b|\(because\b")
_DASH = re.compile(r" [-–] (?=[a-z]{2})|—")
_SENTENCE = re.compile(r"(?<=[.!?;。])\s+|, but | [-–—] ")


class Word(NamedTuple):
    """One word, with the spelling that it is compared in."""

    stem: str
    kind: Literal["word", "name", "number", "grammar"]
    raw: str


@dataclass(frozen=True, slots=True)
class Clause:
    """One assertion, split as far as word lists can."""

    subject: frozenset[str]
    """Empty for a command."""
    verb: str | None
    predicate: tuple[Word, ...]
    words: tuple[Word, ...]
    content: frozenset[str]
    """The stems that carry meaning."""
    negated: bool
    adds: bool
    """It says `also`, and so leaves what was said before standing."""


@lru_cache(maxsize=256)
def claim_of(text: str) -> str:
    """What a note's first sentence asserts. Its reason is left out."""
    # What follows is detail: a commit's body, a list, a stack trace.
    line = _LEAD.sub("", text.partition("\n")[0], count=1)
    return without_reason(_SENTENCE.split(line, maxsplit=1)[0])


def without_reason(text: str) -> str:
    return _REASON.split(text, maxsplit=1)[0]


def read_words(text: str) -> list[Word]:
    """Each word in one spelling. Names and numbers stay as they were written."""
    text = unicodedata.normalize("NFC", text).replace("’", "'")
    text = _LEAD.sub("", text, count=1).replace(", as ", " because ")
    text = english.respelled(_DASH.sub(" ", text))
    words: list[Word] = []
    for token in text.split() if text.isascii() else _TOKEN.findall(text):
        raw = token.lstrip("`\"'“‘(").rstrip("`\"'”’).,;:!。，、").removesuffix("'s") or token
        if raw in english.UNITS and words and (amount := _amount(words[-1].stem + raw)):
            words[-1] = Word(amount, "number", f"{words[-1].raw} {raw}")
        elif raw not in ("。", "，", "、", ","):
            words.append(_word(raw, first=not words))
    return words


@lru_cache(maxsize=10_000)
def _word(raw: str, first: bool) -> Word:
    lower = raw.lower()
    if lower in english.NUMBERS:
        return Word(english.NUMBERS[lower], "number", raw)
    if _NUMERIC.fullmatch(raw):
        return Word(_amount(raw) or _THOUSANDS.sub("", raw), "number", raw)
    if not re.fullmatch(r"[^\W\d_][a-z]*(?:-[a-z]+)*|[^\W\d_]+", raw) or (
        raw[1:] != lower[1:] or (len(raw) == 1 and raw.isupper() and not first)
    ):
        return Word(raw, "name", raw)
    if lower in english.FILLERS or lower in english.COPULAS:
        return Word(lower, "grammar", lower)
    stem = "with" if lower == "using" else english.stem(lower)
    stem = english.SYNONYMS.get(stem, stem)
    grammar = stem in english.RELATIONS or stem == "not"
    return Word(stem, "grammar" if grammar else "word", lower if first else raw)


def _amount(text: str) -> str | None:
    """`1h` and `60minutes` are one amount."""
    match = _QUANTITY.fullmatch(text)
    if not match or match[2] not in english.UNITS:
        return None
    unit, size = english.UNITS[match[2]]
    return f"{(Decimal(match[1].replace(',', '')) * size).normalize():f} {unit}"


def is_participle(word: Word) -> bool:
    regular = word.raw.endswith("ed") and not word.raw.endswith("eed")
    return word.kind == "word" and (regular or word.raw in english.PARTICIPLES)


@lru_cache(maxsize=2048)
def content_of(claim: str) -> frozenset[str]:
    """The `content` of its clause, which costs less to find and to keep."""
    return _content(read_words(claim))


@lru_cache(maxsize=128)
def clause_of(claim: str) -> Clause:
    words = read_words(claim)
    start = _verb_position(words)
    predicate = words[2 if start is None else start :]
    verbs = [word for word in predicate if word.kind != "grammar" or word.raw in english.COPULAS]
    verbs = [word for word in verbs if word.raw != "now"]
    if len(verbs) > 1 and verbs[0].kind == "grammar" and is_participle(verbs[1]):
        del verbs[0]
    return Clause(
        subject=_content(words[: 2 if start is None else start]),
        verb=verbs[0].stem if verbs and start is not None else None,
        predicate=tuple(predicate),
        words=tuple(words),
        content=_content(words),
        negated=sum(word.stem in ("not", "avoid") for word in words) % 2 == 1,
        adds=any(word.raw in ("also", "still") for word in words),
    )


def _content(words: list[Word]) -> frozenset[str]:
    meaningful = {word.stem for word in words if word.kind != "grammar"}
    return frozenset(meaningful - english.CHANGE_WORDS - english.PRONOUNS - {"avoid"})


def _agree(noun: Word, verb: Word) -> bool:
    """`The test runs` and `the tests run`, but not `the test run`."""
    if verb.raw.endswith("ed") or (noun.kind != "word" and verb.raw.endswith("s")):
        return True
    return verb.raw.endswith("s") != noun.raw.endswith("s")


def _is_verb_after(word: Word, following: list[Word]) -> bool:
    """In `Docker builds use`, the verb is not `builds`."""
    return any(
        each.raw in english.AUXILIARIES
        or (word.raw.endswith("s") and each.stem in english.VERBS and each.raw[-1] not in "sdg")
        for each in following
    )


def _verb_position(words: list[Word]) -> int | None:
    """Where the subject ends, as far as word lists and endings can tell."""
    if not words or words[0].raw in ("we", "you", "always", "never", "do", "there"):
        return 0
    if words[0].stem in english.COMMANDS and not words[0].raw.endswith(("s", "ing", "ed")):
        finite = any(word.raw in english.AUXILIARIES for word in words[1:3])
        if not finite:
            return 0
    seen = [at for at, word in enumerate(words[:12]) if word.kind != "grammar"]
    guess = None
    for at in range(seen[0] + 1 if seen else 0, min(len(words), 12)):
        word, before = words[at], words[at - 1]
        if word.raw in english.AUXILIARIES or word.raw in ("now", "no", "never", "always"):
            return at if guess is None or at - guess < 2 else guess
        if word.kind != "word" or before.kind == "grammar" or not _agree(before, word):
            continue
        if word.stem in english.VERBS and not _is_verb_after(word, words[at + 1 : at + 2]):
            return at
        if guess is None and word.raw.endswith(("s", "ed")):
            guess = at
    return guess
