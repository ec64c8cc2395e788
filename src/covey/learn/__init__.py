"""A draft becomes a memory, and a memory is changed.

`preparation` checks, anchors and redacts a draft (`paths`, `redaction`, `credentials`).
`comparison` holds that `entry` against its `neighbours` (`wording`, `compare`), and `admission`
stores it. Writers that wait at the same time go through both together, in a `group_commit`.
`amending` carries out an `amendment` with `changes`, `ratings`, `purging`, `quotes` and `undo`.
`restoration` takes an export in, and `eviction` bounds episodes. `writer` does all of this for one
`backend`, as a `memory_writer`.
"""

from covey.learn.amendment import Amended, Amendment, Labels
from covey.learn.backend import Backend
from covey.learn.entry import Entry
from covey.learn.memory_writer import MemoryWriter
from covey.learn.paths import is_excluded
from covey.learn.preparation import clean, prepare, without_private
from covey.learn.ratings import misleads
from covey.learn.redaction import redact
from covey.learn.writer import StoreWriter

__all__ = [
    "Amended",
    "Amendment",
    "Backend",
    "Entry",
    "Labels",
    "MemoryWriter",
    "StoreWriter",
    "clean",
    "is_excluded",
    "misleads",
    "prepare",
    "redact",
    "without_private",
]
