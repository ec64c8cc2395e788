"""A segment's ids by row, and its rows by id. Those from a file stay arrays, to open at once."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from covey.recall.index.postings import Rows

_NO_IDS = np.zeros(0, "S1")
_NO_ROWS = np.zeros(0, np.intp)


class Ids:
    """The id of every row, the removed ones too."""

    def __init__(self, saved: NDArray[np.bytes_] = _NO_IDS) -> None:
        self.saved = saved
        self.later: list[str] = []

    def __len__(self) -> int:
        return len(self.saved) + len(self.later)

    def __getitem__(self, row: int | np.integer) -> str:
        later = row - len(self.saved)
        return self.later[later] if later >= 0 else self.saved.item(row).decode()

    def at(self, rows: Rows) -> NDArray[np.bytes_]:
        later = np.array([key.encode() for key in self.later], np.bytes_)
        return np.concatenate([self.saved, later])[rows]


class RowsById(Mapping[str, int]):
    """The row of each memory that is still here."""

    def __init__(self, saved: NDArray[np.bytes_] = _NO_IDS, order: Rows = _NO_ROWS) -> None:
        """`order` is the rows of `saved`, sorted by their ids."""
        self.ids, self._order = Ids(saved), order
        self._later: dict[str, int] = {}
        self._gone: set[int] = set()
        """Of the saved rows."""

    def __len__(self) -> int:
        return len(self._order) - len(self._gone) + len(self._later)

    def __iter__(self) -> Iterator[str]:
        return (self.ids[row] for row in self.all())

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and self._row(key) is not None

    def __getitem__(self, key: str) -> int:
        if (row := self._row(key)) is None:
            raise KeyError(key)
        return row

    def __copy__(self) -> "RowsById":
        other = RowsById(self.ids.saved, self._order)
        other.ids.later = list(self.ids.later)
        other._later, other._gone = dict(self._later), set(self._gone)
        return other

    def all(self) -> Rows:
        """In rising order."""
        saved = np.delete(np.arange(len(self._order)), list(self._gone))
        return np.concatenate([saved, np.fromiter(self._later.values(), np.intp)])

    def append(self, keys: Sequence[str]) -> None:
        """Give the next rows to ids that have none."""
        self._later.update((key, row) for row, key in enumerate(keys, len(self.ids)))
        self.ids.later += keys

    def remove(self, key: str) -> int | None:
        """The row that it had, if any."""
        if (row := self._row(key)) is not None and self._later.pop(key, None) is None:
            self._gone.add(row)
        return row

    def _row(self, key: str) -> int | None:
        if key in self._later or not len(self._order):
            return self._later.get(key)
        saved, wanted = self.ids.saved, key.encode("utf-8", "replace")
        # Cut to their width, or numpy would widen every saved id to compare them.
        place = saved.searchsorted(np.array(wanted, saved.dtype), sorter=self._order)
        row: int = self._order.item(place % len(saved))
        return row if saved.item(row) == wanted and row not in self._gone else None
