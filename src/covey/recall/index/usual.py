"""What texts on any software project have in common, against which a subject stands out."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np
from numpy.typing import NDArray

from covey.recall.index.features import Hashes, Numbers, hashes
from covey.text.embedder import DIMENSIONS, Vectors

Units = NDArray[np.float32]
"""Vectors of one length, in whole numbers, whose products add up alike in any order."""
_LENGTH = 1000


class Usual:
    """The usual words, and each model's usual meaning."""

    def __init__(self, words: Mapping[float, str], centres: Mapping[str, Sequence[int]]) -> None:
        """`words` lists terms under the share of projects that use them."""
        terms = {term: share for share, listed in words.items() for term in listed.split()}
        found = hashes(terms)
        order = np.argsort(found)
        self._terms, self._shares = found[order], np.array(list(terms.values()))[order]
        self._centres = {model: np.array(each, np.float32) for model, each in centres.items()}

    def particular(self, terms: Hashes) -> Numbers:
        """For each term, the share of projects that do without it."""
        places = self._terms.searchsorted(terms).clip(max=len(self._terms) - 1)
        return 1 - np.where(self._terms[places] == terms, self._shares[places], 0)

    def centre(self, model: str | None) -> Units:
        """The mean of the notes' `units`. Zeros without a model."""
        return self._centres.get(model or "", np.zeros(DIMENSIONS, np.float32))


class Saved(msgspec.Struct, frozen=True):
    """What `python -m benchmarks.fit` writes to usual.json."""

    words: dict[float, str]
    centres: dict[str, list[int]]


def saved() -> Saved:
    return msgspec.json.decode(files(__package__).joinpath("usual.json").read_bytes(), type=Saved)


@cache
def usual() -> Usual:
    read = saved()
    return Usual(read.words, read.centres)


def units(vectors: Vectors | Numbers | Units) -> Units:
    floats = vectors.astype(np.float32)
    lengths = np.sqrt(np.vecdot(floats, floats))[..., None]
    whole: Units = np.rint(floats * (_LENGTH / np.maximum(lengths, 1e-9)))
    return whole


def centred(vectors: Vectors | Numbers, centre: Units) -> Units:
    """What sets each row apart from the usual meaning. A row of zeros stays so."""
    return units(units(vectors) - centre * vectors.any(axis=-1, keepdims=True))


def alike(some: Units, other: Units) -> Numbers:
    """Their cosines."""
    return np.asarray(some @ other, np.float64) / _LENGTH**2
