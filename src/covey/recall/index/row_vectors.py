"""A segment's vectors: those in its file, which never change, and those that came since."""

from collections.abc import Iterable, Iterator

import numpy as np

from covey.recall.index.mapped import release
from covey.recall.index.postings import Rows
from covey.text.embedder import DIMENSIONS, Vectors

_AT_ONCE = 8192
_NONE: Vectors = np.zeros((0, DIMENSIONS), np.int8)


class RowVectors:
    """Zeros for a row that has none."""

    def __init__(self, saved: Vectors = _NONE) -> None:
        self._saved = saved
        self._later: dict[int, bytes] = {}

    def __copy__(self) -> "RowVectors":
        other = RowVectors(self._saved)
        other._later = dict(self._later)
        return other

    def put(self, rows: Iterable[int], vectors: Vectors) -> None:
        self._later.update(zip(rows, map(bytes, vectors), strict=True))

    def remove(self, rows: Iterable[int]) -> None:
        for row in rows:
            self._later.pop(row, None)

    def at(self, rows: Rows) -> Vectors:
        found, saved = np.zeros((len(rows), DIMENSIONS), np.int8), rows < len(self._saved)
        found[saved] = self._saved[rows[saved]]
        release(self._saved)
        later = {at: each for at, each in enumerate(map(self._later.get, rows.tolist())) if each}
        joined = np.frombuffer(b"".join(later.values()), np.int8)
        found[list(later)] = joined.reshape(-1, DIMENSIONS)
        return found

    def pieces(self, rows: Rows) -> Iterator[Vectors]:
        """At least one, which may be empty."""
        for start in range(0, len(rows) + 1, _AT_ONCE):
            yield self.at(rows[start : start + _AT_ONCE])
