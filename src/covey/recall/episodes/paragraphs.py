"""An episode as the pieces that may be quoted from it. None is ever cut in mid-sentence."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from covey.model import Memory
from covey.model.episode import split_turns
from covey.recall.index.features import hashes
from covey.text import count_tokens, sentences, terms

_PARAGRAPH_CHARS, _ITEMS_CHARS = 480, 280
_PROSE_CHARS = 1200
"""An item stands alone, but half of a paragraph of prose may be half of a rule."""
_ITEM = re.compile(r"\n(?=(?:[-*•]|\d+\.) |\|)")
_BLOCK = re.compile(r"(?m)^ *```(?s:.*?)(?:^ *``` *$|\Z)|(?:^(?! *```)[^\S\n]*\S.*\n?)+")
_FENCE = re.compile(r"(?m)^ *```\w*")
_MARKUP = re.compile(r"(?m)^#+ |^[-|: ]{3,}$|(?<![^\s(])\*\*([\w`\"][^*\n]*)(?<! )\*\*(?![\w*])")
"""A heading's mark, a table's rule, and bold text. `2**n` and `***` are none of these."""
_LEAD_IN_CHARS = 80
_TRAILERS = re.compile(r"(?:[A-Z]\w+(?:-\w+)+: .*\n?)+")
_REASON = re.compile(
    r"(?i)\b(?:because|since|so that|otherwise|instead|rather|avoid|never|not|unless|must"
    r"|exactly|revert\w*)\b|n['’]t\b|, so\b"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Paragraph:
    """A paragraph, a block of code, or some whole sentences of a long one."""

    turn: int
    speaker: str
    text: str
    tokens: int
    terms: frozenset[int]
    reasons: int
    code: bool
    last_turn: bool
    place: int
    """Within its turn, from 0."""
    rest: int
    """How many follow it in its turn."""


def paragraphs(episode: Memory) -> tuple[Paragraph, ...]:
    """In the order said."""
    return _paragraphs(episode.text)


def opening(episode: Memory, chars: int) -> Paragraph | None:
    """The first of `paragraphs`, if the user said it and its first line has at most `chars`."""
    asked = episode.text[: 2 * _PARAGRAPH_CHARS].partition("\n\nAgent: ")[0]
    short = asked.startswith("User: ") and len(asked.partition("\n")[0]) <= chars
    return next(_each_paragraph(asked), None) if short else None


def reasons_in(text: str) -> int:
    """How often a text gives a reason or sets a limit, in English. This only ever adds weight."""
    return len(_REASON.findall(text))


def _pieces(said: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is code. A heading stays with what it heads."""
    heading = ""
    for block in _BLOCK.findall(said):
        code = block.lstrip().startswith("```")
        text = (_FENCE.sub("", block) if code else _MARKUP.sub(r"\1", block)).strip()
        if len(text) < _LEAD_IN_CHARS and block.lstrip().startswith(("#", "**")) and not heading:
            heading = text
        elif text and not _TRAILERS.fullmatch(text):
            for piece in _split(text):
                yield " ".join(f"{heading} {piece}".split()), code
                heading = ""
    if heading:
        yield heading, False


@lru_cache(maxsize=100)
def _paragraphs(text: str) -> tuple[Paragraph, ...]:
    return tuple(_each_paragraph(text))


def _each_paragraph(text: str) -> Iterator[Paragraph]:
    turns = split_turns(text)
    for turn, (speaker, said) in enumerate(turns):
        pieces = list(_pieces(said))
        for place, (piece, code) in enumerate(pieces):
            yield Paragraph(
                turn=turn,
                speaker=speaker,
                text=piece,
                tokens=count_tokens(piece),
                terms=frozenset(hashes(set(terms(piece))).tolist()),
                reasons=reasons_in(piece),
                code=code,
                last_turn=turn == len(turns) - 1,
                place=place,
                rest=len(pieces) - 1 - place,
            )


def _split(text: str) -> Iterator[str]:
    """A long list by its items, a long table by its rows, and long prose by its sentences."""
    if len(text) <= _PARAGRAPH_CHARS:
        yield text
        return
    for items in _joined(_ITEM.split(text), _ITEMS_CHARS):
        short = len(items) <= _PROSE_CHARS
        yield from [items] if short else _joined(sentences(items), _PARAGRAPH_CHARS)


def _joined(parts: Iterable[str], chars: int) -> Iterator[str]:
    joined = ""
    for part in parts:
        if joined and len(joined) + len(part) > chars:
            yield joined
            joined = ""
        joined += f"\n{part}"
    yield joined
