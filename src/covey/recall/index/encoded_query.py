"""A query as the index sees it: one part, or several for a long task."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from covey.recall.index.features import Hashes, Numbers, hashes, path_hashes, weights
from covey.recall.index.parts import PART_CHARS, split
from covey.recall.index.routine import directions, meaning_of
from covey.recall.index.usual import Units, usual
from covey.recall.query import Query
from covey.text import sentences, terms
from covey.text.embedder import DIMENSIONS, Embedder, Vectors, quantized
from covey.text.networks import States
from covey.text.words import condensed

_EMBEDDED_CHARS = 1300
"""The model takes most of a brief's time. Parts past this are matched by their words alone."""
_QUESTION_CHARS = 80
"""So short a query is quickly read, and its small words tell more."""
_EACH_PART = 0.2
_OPENING = 0.6
_UNREAD = 0.7
_DESCRIBED = 0.2
"""A description repeats the task's main words, which lifts every match."""
_USUAL_WORD = 0.6
"""What a word that every project uses loses of its emphasis."""
_FIRST_WORDS = 8
"""A task names its subject first, and then says how to go about it."""


@dataclass(frozen=True, slots=True, eq=False)
class QueryPart:
    """The terms of one part of a query, and what they mean there."""

    terms: Hashes
    """Distinct, those that have `vectors` first."""
    emphasis: Numbers
    """More for a term that is repeated, and less for a common one."""
    vectors: Vectors
    penalty: float
    """In log-odds. Each further part is another chance of a match by accident."""
    particular: Numbers
    """The share of projects that do without each term."""

    @property
    def pointed(self) -> Numbers:
        """The emphasis, less for each term that any project uses."""
        return self.emphasis * (1 - _USUAL_WORD * (1 - self.particular))

    @property
    def focus(self) -> Numbers:
        """The same emphasis in all, moved to the terms that name the subject."""
        focus: Numbers = self.pointed * (1 + np.arange(len(self.terms)) / _FIRST_WORDS) ** -0.35
        return focus * math.sqrt((self.emphasis**2).sum() / ((focus**2).sum() or 1))


@dataclass(frozen=True, slots=True)
class EncodedQuery:
    """All that ranking needs of a query. It is the same for every store."""

    parts: tuple[QueryPart, ...]
    terms: Hashes
    paths: Hashes
    routine: float
    """The log-odds that it is a routine task. Minus infinity where no model can tell."""
    centre: Units
    """The usual meaning, by the model that read it."""

    def with_files(self, files: Sequence[str]) -> "EncodedQuery":
        """For a reader who has these in hand."""
        return replace(self, paths=np.unique(path_hashes(files)))


def encode_query(query: Query, embedder: Embedder | None) -> EncodedQuery:
    """Of its text and description. `with_files` adds the rest, which needs no model."""
    description = query.description[:PART_CHARS]
    pieces = split(query.text.strip())
    written = sum(not piece.pasted for piece in pieces)
    texts = [f"{description}\n{piece}".strip() for piece, _ in pieces]
    shown, room = {}, _EMBEDDED_CHARS
    for place, ((piece, _), said) in enumerate(zip(pieces, texts, strict=True)):
        if len(piece) <= room:
            shown[place] = said if len(said) <= _QUESTION_CHARS else condensed(said)
            room -= len(piece)
    embedded = _embedded(shown, embedder) if embedder else {}
    parts, read = [], []
    for place, (piece, pasted) in enumerate(pieces):
        chances = len(pieces) if pasted else written
        penalty = _EACH_PART * math.log(chances) + _DESCRIBED * bool(description)
        unread, meanings = embedder is not None and place not in shown, embedded.get(place, {})
        parts.append(_part(texts[place], meanings, penalty + _UNREAD * unread))
        if meanings:
            read.append(parts[-1])
        # Instructions that follow a task must not cost it the notes that it would get alone.
        if place == 0 and len(lines := sentences(piece)) > 1:
            parts.append(_part(f"{description}\n{lines[0]}", meanings, penalty + _OPENING))
    every_term = np.unique(np.concatenate([part.terms for part in parts]))
    centre = usual().centre(embedder.name if embedder else None)
    return EncodedQuery(tuple(parts), every_term, path_hashes(()), _routine(read, embedder), centre)


def _embedded(texts: Mapping[int, str], embedder: Embedder) -> dict[int, dict[str, States]]:
    """Two at a time, since an agent is waiting."""
    if len(texts) < 2:
        return {place: embedder.embed(text) for place, text in texts.items()}
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(texts, pool.map(embedder.embed, texts.values()), strict=True))


def _routine(read: Sequence[QueryPart], embedder: Embedder | None) -> float:
    """A task is only as routine as its least routine part."""
    if not (embedder and read and (direction := directions().get(embedder.name))):
        return -math.inf
    return min(direction.routine(meaning_of(part.vectors, part.emphasis)) for part in read)


def _part(text: str, meanings: Mapping[str, States], penalty: float) -> QueryPart:
    counts = Counter(terms(text))
    embedded = [term for term in counts if term in meanings]
    ordered = list(dict.fromkeys([*embedded, *counts]))
    found = hashes(ordered)
    return QueryPart(
        terms=found,
        emphasis=weights(found) * np.sqrt([counts[term] for term in ordered]),
        vectors=quantized(np.array([meanings[term] for term in embedded]).reshape(-1, DIMENSIONS)),
        penalty=penalty,
        particular=usual().particular(found),
    )
