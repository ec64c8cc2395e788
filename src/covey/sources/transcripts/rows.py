"""The rows of a JSON Lines file, and their fields, whatever shape they turn out to have."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

ROW_BYTES = 8 * 2**20
"""A longer row holds a pasted image or a tool's output, and is passed over."""

Row = Mapping[str, object]


def read_rows(path: Path, offset: int = 0, *, holding: bytes = b"") -> Iterator[tuple[Row, int]]:
    """Each whole JSON object in a JSON Lines file, with the offset after it.

    Only lines that are `holding` those bytes are parsed.
    """
    if not path.is_file():
        return
    with path.open("rb") as file:
        file.seek(offset)
        while line := file.readline(ROW_BYTES):
            if len(line) == ROW_BYTES:
                while line and not line.endswith(b"\n"):
                    line = file.readline(ROW_BYTES)
            elif holding in line and (row := parse_row(line.decode("utf-8-sig", "replace"))):
                yield row, file.tell()


def parse_row(text: str) -> Row:
    """The JSON object in a text, or an empty one."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def text_at(row: Row, name: str) -> str:
    return as_text(row.get(name))


def as_text(value: object) -> str:
    # JSON can hold half of a surrogate pair, which no database accepts.
    return value.encode("utf-8", "replace").decode("utf-8") if isinstance(value, str) else ""


def row_at(row: Row, name: str) -> Row:
    value = row.get(name)
    return value if isinstance(value, dict) else {}


def blocks(content: object) -> list[Row]:
    """The blocks of a message's content, which may also be a plain string."""
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}]


def text_of(content: object) -> str:
    """The text blocks of a message's content, joined."""
    texts = (text_at(b, "text") for b in blocks(content) if text_at(b, "type").endswith("text"))
    return "\n\n".join(filter(None, texts)).strip()
