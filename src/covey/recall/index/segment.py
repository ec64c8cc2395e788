"""Some memories' features as arrays, with a row for each."""

import copy
import zlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.recall.index.features import Features, Hashes, Numbers
from covey.recall.index.ids import Ids, RowsById
from covey.recall.index.postings import Postings, Rows, Settled
from covey.recall.index.row_vectors import RowVectors
from covey.text.embedder import DIMENSIONS, Vectors

__all__ = ["UNCHANGING", "Rows", "Segment", "blended", "cosines", "vectors_of"]

_SAMPLED = 16
_SMALL_COLUMNS = ("notes", "lengths", "norms", "conversations", "times", "_checksums", "_lots")
_COLUMNS = (*_SMALL_COLUMNS, "_unread", "_signs")
"""The attributes that hold a row for each memory, and spare rows after those."""
UNCHANGING = ("ids", "order", "vectors", *Settled._fields)
"""Those of a segment's `arrays` that it only reads."""


class Segment:
    """Rows are only added; a removed one stays, emptied. Callers take turns."""

    def __init__(self) -> None:
        self.rows = RowsById()
        self.total_length = 0
        self.notes = np.zeros(0, np.bool_)
        self.lengths = np.zeros(0, np.intp)
        self.norms = np.zeros(0, np.float64)
        """0 where there is no vector."""
        self.conversations = np.zeros(0, np.uint32)
        """The hash of an episode's conversation. 0 for a note, and for a removed row."""
        self.times = np.zeros(0, np.float64)
        """When an episode was said, in seconds since 1970."""
        self._unread = np.zeros(0, np.bool_)
        self._vectors = RowVectors()
        self._signs = np.zeros((0, DIMENSIONS // 64), np.uint64, order="F")
        self._checksums = np.zeros(0, np.uint32)
        self._lots = np.zeros(0, np.uint32)
        self._postings = Postings()

    @property
    def ids(self) -> Ids:
        return self.rows.ids

    def put(self, memories: Mapping[str, Features]) -> None:
        """Add memories, in place of any with their ids. One with the same terms keeps its row."""
        if not memories:
            return
        new = {
            key: features
            for key, features in memories.items()
            if key not in self.rows or self._checksums[self.rows[key]] != _checksum(features)
        }
        if new:
            self.remove(new)
            self._append(list(new), list(new.values()))
        rows = [self.rows[key] for key in memories]
        self.times[rows] = [each.at for each in memories.values()]
        self._unread[rows] = [not each.model for each in memories.values()]
        if len(new) < len(rows) or any(each.vector or each.when for each in new.values()):
            vectors = blended(memories.values())
            self.norms[rows] = _norms(vectors)
            self._vectors.put(rows, vectors)
            self._signs[rows] = np.packbits(vectors > 0, axis=1).view(np.uint64)

    def remove(self, ids: Collection[str]) -> None:
        rows = [row for row in map(self.rows.remove, ids) if row is not None]
        if rows:
            self.total_length -= int(self.lengths[rows].sum())
            for array in (self.notes, self.norms, self.conversations, self._unread):
                array[rows] = 0
            self._vectors.remove(rows)
            self._postings.remove(rows, len(self.ids))

    def unread(self, most: int | None = None) -> list[str]:
        """The ids of those that the model has yet to read, the latest said first."""
        rows = np.flatnonzero(self._unread)
        latest = rows[np.argsort(self.times[rows], kind="stable")[::-1]]
        return [self.ids[row] for row in latest[:most]]

    def count_unread(self) -> int:
        return int(np.count_nonzero(self._unread))

    def spread(self, terms: Hashes) -> Rows:
        """How many memories hold each term."""
        return self._postings.spread(terms)

    def postings(self, terms: Hashes) -> tuple[Rows, Rows, Rows]:
        """For each time that a memory holds one of `terms`: which term, the row, and the count."""
        return self._postings.find(terms)

    def near(self, vector: Vectors, count: int) -> Rows:
        """The rows whose signs agree most with the vector's: quick, and close to cosines."""
        size = len(self.ids)
        agreement = np.full(size, DIMENSIONS + 1, np.uint16)
        differing = np.empty(size, np.uint64)
        for column, signs in enumerate(np.packbits(vector > 0).view(np.uint64)):
            np.bitwise_xor(self._signs[:size, column], signs, out=differing)
            agreement -= np.bitwise_count(differing)
        agreement *= self.norms[:size] > 0
        return self.highest(agreement, count)

    def cosines(self, rows: Rows, vector: Vectors) -> Numbers:
        """0 for a row that has no vector."""
        return np.where(self.norms[rows] > 0, cosines(self._vectors.at(rows), vector), 0)

    def highest(self, scores: NDArray[np.number], count: int, rows: Rows | None = None) -> Rows:
        """The rows with the highest scores above 0. `rows` says whose they are, if not all."""
        # The best of a sample set a floor for the best of all, and few rows are above it.
        sample = scores[::_SAMPLED].astype(np.float32)
        floor = np.partition(sample, -count)[-count] * 0.999 if len(sample) > count > 0 else 0
        places = np.flatnonzero(scores > scores.dtype.type(max(floor, 0)))
        if len(places) > count:
            positive = scores[places].astype(np.float32)  # which numpy partitions fastest
            places = places[positive >= np.partition(positive, -count)[-count]]
        best = places if rows is None else rows[places]
        # A lot drawn from the id settles a tie, since row numbers depend on the process's history.
        return best[np.lexsort((self._lots[best], scores[places]))[::-1][:count]]

    def frozen(self) -> "Segment":
        """A copy to save while this one is in use. It shares the signs, which are large."""
        other = copy.copy(self)
        for name in ("rows", "_vectors", "_postings", "_unread", *_SMALL_COLUMNS):
            setattr(other, name, copy.copy(getattr(self, name)))
        return other

    def arrays(self) -> Iterator[tuple[str, NDArray[Any]]]:
        """All that `from_arrays` needs, with no trace of a removed row, and room for new ones.

        A large array comes in pieces, one after another under its name.
        """
        kept = self.rows.all()
        yield "ids", (ids := self.ids.at(kept))
        yield "order", ids.argsort()
        yield from self._postings.renumbered(kept, len(self.ids))
        yield from (("vectors", piece) for piece in self._vectors.pieces(kept))
        for name in _COLUMNS:
            yield name, _with_room(getattr(self, name), kept, len(kept) + len(kept) // 16)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Segment":
        """The arrays are used as they are, so they may be mapped from a file."""
        segment = cls()
        segment.rows = RowsById(arrays["ids"], arrays["order"])
        segment._vectors = RowVectors(arrays["vectors"])
        settled = Settled(*(arrays[name] for name in Settled._fields))
        segment._postings = Postings(settled, len(segment.ids))
        for name in _COLUMNS:
            setattr(segment, name, arrays[name])
        segment.total_length = int(segment.lengths.sum())
        return segment

    def _append(self, ids: list[str], features: list[Features]) -> None:
        start, end = len(self.ids), len(self.ids) + len(ids)
        if end > len(self.notes):
            for name in _COLUMNS:
                grown = _with_room(getattr(self, name), np.arange(start), end + end // 4)
                setattr(self, name, grown)
        self.rows.append(ids)
        lengths = [sum(each.counts) for each in features]
        self.total_length += sum(lengths)
        self.notes[start:end] = [not each.passage for each in features]
        self.lengths[start:end] = lengths
        self.conversations[start:end] = [zlib.crc32(e.conversation.encode()) for e in features]
        self._checksums[start:end] = [_checksum(each) for each in features]
        self._lots[start:end] = [zlib.crc32(key.encode("utf-8")) for key in ids]
        self._postings.add(features, start)


def vectors_of(features: Collection[Features], *, when: bool = False) -> Vectors:
    """Of what each says, or of its `when` line. Zeros where there is none."""
    joined = b"".join((e.when if when else e.vector) or bytes(DIMENSIONS) for e in features)
    return np.frombuffer(joined, np.int8).reshape(-1, DIMENSIONS)


def blended(features: Collection[Features]) -> Vectors:
    """One vector for each, halfway between what it says and when it matters."""
    claims = vectors_of(features)
    if not any(each.when for each in features):
        return claims
    whens = vectors_of(features, when=True)
    both: Vectors = ((claims.astype(np.int16) + whens) // 2).astype(np.int8)
    return np.where(whens.any(axis=1, keepdims=True), both, claims)


def cosines(vectors: Vectors, other: Vectors) -> Numbers:
    dots = vectors.astype(np.float32) @ other.astype(np.float32)
    result: Numbers = dots / np.maximum(_norms(vectors) * _norms(other[None]), 1)
    return result


def _norms(vectors: Vectors) -> Numbers:
    floats = vectors.astype(np.float32)
    norms: Numbers = np.sqrt(np.vecdot(floats, floats), dtype=np.float64)
    return norms


def _checksum(features: Features) -> int:
    return zlib.crc32(features.terms + features.counts + features.context)


def _with_room(array: NDArray[Any], rows: Rows, size: int) -> NDArray[Any]:
    """These rows and then zeros. Signs lie by columns, as `near` reads them."""
    by_columns = array.dtype == np.uint64
    larger = np.zeros((size, *array.shape[1:]), array.dtype, order="F" if by_columns else "C")
    np.take(array, rows, axis=0, out=larger[: len(rows)], mode="clip")
    return larger
