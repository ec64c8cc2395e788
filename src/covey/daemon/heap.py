"""Hands freed memory back to the system. Left alone, glibc keeps most of what a busy spell took."""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def trim() -> None:
    """A few milliseconds' work. It does nothing with another C library."""
    if _trim:
        _trim(0)
