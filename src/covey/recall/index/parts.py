"""A long query cut into parts, so that a question does not drown in what was pasted around it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from covey.text import is_common, sentences, terms

WHOLE_CHARS = 1100
"""About what the model can read at once."""
PART_CHARS = 550
_MOST_PARTS = 16
_PAGE_CHARS = 4000
_NUMBER = re.compile(r"\w*\d\w*")
_AROUND_A_WORD = ".,;:!?()\"'`。，！？、"


class Part(NamedTuple):
    """Some paragraphs or lines of a query."""

    text: str
    pasted: bool
    """True for a log, a trace or code, and False for what someone wrote."""


def split(text: str) -> list[Part]:
    """What was written before what was pasted, and of each the ends and those that say most."""
    if len(text) <= WHOLE_CHARS:
        return [Part(text, False)]
    # A log says the same again and again, with other numbers.
    pieces = list({_NUMBER.sub("0", piece): piece for piece in _pieces(text)}.values())
    parts: list[Part] = []
    for place, piece in enumerate(pieces):
        pasted = not _is_prose(piece)
        # A task is stated at the start, or after what was pasted, however that may read.
        apart = len(text) > _PAGE_CHARS and place in (1, len(pieces) - 1)
        fits = parts and len(parts[-1].text) + len(piece) <= PART_CHARS
        if fits and parts[-1].pasted == pasted and not apart:
            parts[-1] = Part(f"{parts[-1].text}\n{piece}", pasted)
        else:
            parts.append(Part(piece, pasted))
    ends = [parts[0], parts[-1]] if len(text) > _PAGE_CHARS else [parts[0]]
    others = sorted(parts, key=lambda part: (part.pasted, -_substance(part.text)))
    chosen = list(dict.fromkeys([*ends, *others]))[:_MOST_PARTS]
    return sorted(chosen, key=lambda part: part.pasted and part not in ends)


def _pieces(text: str) -> Iterator[str]:
    """Paragraphs, or the sentences and lines of one that is too long."""
    for paragraph in filter(str.strip, re.split(r"\n\s*\n", text)):
        for piece in [paragraph] if len(paragraph) <= PART_CHARS else sentences(paragraph):
            yield from (piece[at : at + WHOLE_CHARS] for at in range(0, len(piece), WHOLE_CHARS))


def _is_prose(text: str) -> bool:
    """In any language, most of what stands between its spaces is plain words."""
    words = [word.strip(_AROUND_A_WORD) for word in text.split()]
    plain = sum(word.isalpha() or not word.isascii() for word in words)
    return plain >= (0.6 if text.rstrip().endswith(tuple(".?!。？")) else 0.8) * len(words)


def _substance(text: str) -> float:
    found = terms(text)
    telling = {term for term in set(found) if term.isalpha() and not is_common(term)}
    return len(telling) / (len(found) + 10)
