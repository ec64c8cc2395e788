"""How likely each paragraph of some stretches is to hold what a task needs.

`python -m benchmarks.fit_quotes` writes worth.json, the weight of each factor in log-odds.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import msgspec
import numpy as np

from covey.model import Memory
from covey.recall.episodes.paragraphs import Paragraph, paragraphs
from covey.recall.episodes.stretches import Stretch
from covey.recall.index.features import Numbers
from covey.recall.rank.weights import Table, weighed

_LONG = 30
"""An episode with more paragraphs than this counts as no longer."""


class Piece(NamedTuple):
    """A paragraph, and where it was said."""

    stretch: Stretch
    episode: Memory
    paragraph: Paragraph


def pieces_of(stretches: Sequence[Stretch]) -> list[Piece]:
    return [
        Piece(stretch, episode, paragraph)
        for stretch in stretches
        for episode in stretch.episodes
        for paragraph in paragraphs(episode)
    ]


def worth_of(pieces: Sequence[Piece]) -> Numbers:
    """The chance of each."""
    chances: Numbers = 1 / (1 + np.exp(-weighed(factors_of(pieces), fitted())))
    return chances


@cache
def fitted() -> Table:
    raw = files(__package__).joinpath("worth.json").read_bytes()
    return msgspec.json.decode(raw, type=dict[str, float])


def factors_of(pieces: Sequence[Piece]) -> dict[str, Numbers]:
    """For each name, a number for each piece."""
    said = [piece.paragraph for piece in pieces]
    weights = pieces[0].stretch.weights
    shared = [each.terms.intersection(weights) for each in said]
    spread = Counter(term for own in shared for term in own)
    size = len(pieces) + 20
    # Every episode here is on the subject, so a word that all of them use tells them no apart.
    rarity = {
        t: weights[t] * math.log(size / (n + 0.5)) / math.log(size) for t, n in spread.items()
    }
    scale = math.hypot(*weights.values(), 0.5)
    lengths = Counter(piece.episode.id for piece in pieces)
    answers = [each.last_turn and each.speaker in ("Agent", "Report") for each in said]
    named = {
        "episode's score": [piece.stretch.scores[piece.episode.id] for piece in pieces],
        "stretch's score": [piece.stretch.score for piece in pieces],
        "best score": [max(piece.stretch.score for piece in pieces)] * len(pieces),
        "words shared": [math.sqrt(sum(weights[term] for term in own) / scale) for own in shared],
        "rarest word shared": [max(map(rarity.__getitem__, own), default=0) for own in shared],
        "reasons": [math.sqrt(min(each.reasons, 3)) for each in said],
        "length": [math.log(each.tokens + 5) for each in said],
        "paragraphs beside it": [math.log(min(lengths[p.episode.id], _LONG)) for p in pieces],
        "last word": [piece.episode is piece.stretch.last for piece in pieces],
        "by the user": [each.speaker == "User" for each in said],
        "in the answer": answers,
        "a task": [each.speaker == "Task" for each in said],
        "code": [each.code for each in said],
        "in a commit": [piece.episode.kind == "commit" for piece in pieces],
    }
    return {name: np.array(numbers, np.float64) for name, numbers in named.items()}
