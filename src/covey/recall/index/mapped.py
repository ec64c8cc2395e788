"""Arrays that lie in a file, and how they are kept from filling the process's memory."""

import mmap
import os
from typing import IO, Any

from numpy.typing import NDArray

_MOST_KEPT_BYTES = 64 << 20


def map_file(file: IO[bytes]) -> tuple[mmap.mmap | bytearray, mmap.mmap | bytearray]:
    """Twice: for arrays that are changed, in this process alone, and for those that never are."""
    if os.name == "nt":  # which can neither replace nor delete a file that is mapped
        file.seek(0)
        whole = bytearray(file.read())
        return whole, whole
    handle = file.fileno()
    return (
        mmap.mmap(handle, 0, access=mmap.ACCESS_COPY),
        mmap.mmap(handle, 0, access=mmap.ACCESS_READ),
    )


def release(array: NDArray[Any]) -> None:
    """Leave what was just read of a large array to the system's file cache.

    Reading one row maps its neighbours too, so a few searches would bring in the whole file.
    """
    large = array.nbytes > _MOST_KEPT_BYTES and not array.flags.writeable
    if large and isinstance(array.base, mmap.mmap):
        array.base.madvise(mmap.MADV_DONTNEED)
