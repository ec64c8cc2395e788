"""A transcript's origin and turns, in whichever dialect it is written."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path

from covey.model import timestamp
from covey.sources.transcripts import claude_code, codex
from covey.sources.transcripts.rows import Row, read_rows, text_at
from covey.sources.transcripts.turns import Dialect, Origin, Turn

DIALECTS: tuple[Dialect, ...] = (claude_code, codex)
_MOST_HELD = 20
_BOOKKEEPING = ("sessionId", "leafUuid", "messageId", "payload")


def read_origin(path: Path) -> Origin | None:
    """Whose transcript it is, from its first rows. None if this is no transcript."""
    found = None
    for row, _ in islice(read_rows(path), 200):
        if origin := next(filter(None, (dialect.origin(path, row) for dialect in DIALECTS)), None):
            return origin
        if "type" in row and any(name in row for name in _BOOKKEEPING):
            found = Origin()
    return found


def read_transcript(path: Path | str, offset: int = 0, *, holding: bytes = b"") -> Iterator[Turn]:
    """The turns after `offset`. A missing file has none; a damaged row is passed over.

    Older transcripts do not say that a message ended a turn, so what follows it decides. One that
    is the last in the file is given as `final`, but not as `certain`.
    """
    held: list[Turn] = []
    for row, end in read_rows(Path(path), offset, holding=holding):
        turn = next(filter(None, (dialect.turn(row) for dialect in DIALECTS)), None)
        if turn is None:
            continue
        turn = replace(turn, at=_time(row), offset=end)
        if held and turn.role in ("context", "summary") and len(held) < _MOST_HELD:
            held.append(turn)
            continue
        if held:
            ended = turn.role != "assistant" and turn.final
            yield replace(held[0], final=ended, certain=True)
            yield from held[1:]
        held = [] if turn.certain else [turn]
        if turn.certain and (turn.role != "assistant" or turn.text or turn.calls):
            yield turn
    if held:
        yield replace(held[0], final=True)
        yield from held[1:]


def _time(row: Row) -> str | None:
    try:
        return timestamp(datetime.fromisoformat(text_at(row, "timestamp")))
    except (ValueError, OverflowError):
        return None
