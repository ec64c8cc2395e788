"""Large scopes' indexes on disk, mapped so that they open at once. They are only a cache.

A file holds the arrays one after another, then a header that says where each lies, then the
header's size and the checksums of the header and of the arrays.
"""

import hashlib
import logging
import mmap
import os
import struct
import tempfile
import zlib
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from covey.recall.index.features import ENCODER
from covey.recall.index.mapped import map_file
from covey.recall.index.scope_index import ScopeIndex
from covey.recall.index.segment import UNCHANGING, Segment
from covey.store.contract import Store

log = logging.getLogger(__name__)

_FORMAT = f"2 {ENCODER}"
_TRAILER = struct.Struct("<QII")
_ALIGNMENT = 64
_AT_ONCE = 1 << 22


class _Array(msgspec.Struct, frozen=True, array_like=True):
    offset: int
    type: str
    shape: tuple[int, ...]
    by_columns: bool


class _Header(msgspec.Struct, frozen=True):
    seq: int
    origin: str
    segments: list[dict[str, _Array]]


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A scope's index as it was at a place in the feed."""

    index: ScopeIndex
    seq: int


class Snapshots:
    """One store's files for one model. With no folder, nothing is kept."""

    def __init__(self, folder: Path | None, store: Store, model: str) -> None:
        self.folder, self._store, self._model = folder, store, model

    def open(self, scope: str) -> Snapshot | None:
        """None where there is no file, or one that is damaged or from another feed."""
        try:
            with self._path(scope).open("rb") as file:
                header = self._header(file)
                own, shared = map_file(file)
            segments = [
                Segment.from_arrays(
                    {
                        name: _view(shared if name in UNCHANGING else own, at)
                        for name, at in arrays.items()
                    }
                )
                for arrays in header.segments
            ]
        except (OSError, ValueError, TypeError):
            return None
        return Snapshot(ScopeIndex(*segments), header.seq)

    def save(self, scope: str, snapshot: Snapshot) -> bool:
        """Whether it was written. A full or read-only disk only makes the next start slower."""
        try:
            path = self._path(scope)
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            handle, name = tempfile.mkstemp(prefix=path.name, dir=path.parent)
            try:
                with os.fdopen(handle, "wb") as file:
                    self._write(file, snapshot)
                    file.flush()
                    os.fsync(file.fileno())
                Path(name).replace(path)
            finally:
                Path(name).unlink(missing_ok=True)
        except OSError as error:
            log.warning("Could not save the index of %s: %s", scope, error)
            return False
        return True

    def is_sound(self, scope: str) -> bool:
        """Whether the arrays are as they were written. It reads the whole file."""
        try:
            with self._path(scope).open("rb") as file:
                end, _, written = _trailer(file)
                file.seek(0)
                checksum = 0
                for start in range(0, end, _AT_ONCE):
                    checksum = zlib.crc32(file.read(min(_AT_ONCE, end - start)), checksum)
        except (OSError, ValueError):
            return False
        return checksum == written

    def delete(self, scope: str | None = None) -> None:
        """One scope's file or all of them, with any that a crash left half written."""
        for path in self.folder.glob(f"{_name(scope) if scope else ''}*") if self.folder else ():
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                log.warning("Could not delete a saved index: %s", error)

    def _path(self, scope: str) -> Path:
        if self.folder is None:
            raise FileNotFoundError("no folder for indexes")
        return self.folder / _name(scope)

    def _origin(self, seq: int) -> str:
        """A database that was copied back by hand keeps its id, and has other events since."""
        events = self._store.events(seq - 1, limit=1)
        last = [(event.seq, event.memory_id, event.at) for event in events]
        return f"{_FORMAT} {self._model} {self._store.id} {last}"

    def _header(self, file: IO[bytes]) -> _Header:
        start, checksum, _ = _trailer(file)
        file.seek(start)
        raw = file.read()[: -_TRAILER.size]
        if zlib.crc32(raw) != checksum:
            raise ValueError("damaged")
        header = msgspec.msgpack.decode(raw, type=_Header)
        if header.origin != self._origin(header.seq):
            raise ValueError("from another feed, model or version")
        return header

    def _write(self, file: IO[bytes], snapshot: Snapshot) -> None:
        segments: list[dict[str, _Array]] = []
        checksum = 0

        def write(data: bytes | memoryview) -> None:
            nonlocal checksum
            file.write(data)
            checksum = zlib.crc32(data, checksum)

        for segment in snapshot.index.segments:
            segments.append({})
            for name, pieces in groupby(segment.arrays(), itemgetter(0)):
                start, rows = file.tell(), 0
                for _, piece in pieces:
                    write(piece.ravel("K").data)
                    rows += len(piece)
                write(bytes(-file.tell() % _ALIGNMENT))
                shape, by_columns = (rows, *piece.shape[1:]), not piece.flags.c_contiguous
                segments[-1][name] = _Array(start, piece.dtype.str, shape, by_columns)
        header = msgspec.msgpack.encode(_Header(snapshot.seq, self._origin(snapshot.seq), segments))
        file.write(header + _TRAILER.pack(len(header), zlib.crc32(header), checksum))


def _name(scope: str) -> str:
    return hashlib.sha256(scope.encode()).hexdigest()[:24]


def _trailer(file: IO[bytes]) -> tuple[int, int, int]:
    """Where the header starts, its checksum, and that of the arrays."""
    end = file.seek(-_TRAILER.size, os.SEEK_END)
    size, of_header, of_arrays = _TRAILER.unpack(file.read())
    if not 0 < size <= end:
        raise ValueError("damaged")
    return end - size, of_header, of_arrays


def _view(mapped: mmap.mmap | bytearray, at: _Array) -> NDArray[Any]:
    return np.ndarray(at.shape, at.type, mapped, at.offset, order="F" if at.by_columns else "C")
