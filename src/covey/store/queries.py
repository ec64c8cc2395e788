"""Every statement that both databases share. `{…}` stands for SQL that covey made, never data."""

import re
from collections.abc import Collection, Iterator

from covey.model import timestamp
from covey.store.contract import Selection
from covey.store.driver import Value

BODY = "CAST(body AS BLOB)"
"""As text, one byte that is not UTF-8 would fail a whole statement in SQLite."""
_EVENT = f"{BODY}, seq, type, memory_id, scope"

STORE_ID = "SELECT id FROM store"
PUT_STORE_ID = "UPDATE store SET id = ?"

HEAD = "SELECT coalesce(max(seq), 0) FROM events"
EVENTS = f"SELECT {_EVENT} FROM events WHERE seq > ? AND {{scopes}} ORDER BY seq LIMIT ?"
HISTORY = f"SELECT {_EVENT} FROM events WHERE memory_id = ? ORDER BY seq"
EVENTS_AT = f"SELECT {_EVENT} FROM events WHERE {{seqs}}"
PURGED = "SELECT DISTINCT memory_id FROM events WHERE type IN ('purged', 'redacted')"
APPEND_EVENTS = "INSERT INTO events (seq, type, memory_id, scope, body) VALUES {rows}"

GET = f"SELECT {BODY}, memory_id FROM bodies WHERE {{ids}}"
# Choose among the narrow rows first, so that only the bodies that are wanted are read.
FIND = f"""
    SELECT (SELECT {BODY} FROM bodies WHERE memory_id = chosen.id), id
    FROM (SELECT id, seq FROM memories WHERE {{selection}} ORDER BY seq DESC LIMIT ?) AS chosen
    ORDER BY seq DESC
"""
COUNT = "SELECT count(*) FROM memories WHERE {selection}"
TAKEN = "SELECT DISTINCT {column} FROM memories WHERE {values}"
GROUPS = f"""
    SELECT (SELECT {BODY} FROM bodies WHERE memory_id = memories.id), id, found.size
    FROM (
        SELECT max(seq) AS latest, count(*) AS size FROM memories
        WHERE {{selection}} AND {{column}} IS NOT NULL GROUP BY scope, {{column}}
    ) AS found JOIN memories ON memories.seq = found.latest
    ORDER BY found.latest DESC
"""
# Hop from one scope to the next in the index, where DISTINCT would read every row.
SCOPES = """
    WITH RECURSIVE found (scope) AS (
        SELECT min(scope) FROM memories
        UNION ALL
        SELECT (SELECT min(scope) FROM memories WHERE scope > found.scope)
        FROM found WHERE scope IS NOT NULL
    )
    SELECT scope FROM found WHERE scope IS NOT NULL
"""

_COLUMNS = (
    *("seq", "scope", "status", "tier", "kind", "topic", "agent", "session", "key"),
    *("source_type", "source_uri", "pinned", "contested", "person", "api_key", "said_at"),
    *("expires", "superseded_by", "guarded", "used", "size"),
)
PUT_MEMORIES = f"""
    INSERT INTO memories (id, digest, {", ".join(_COLUMNS)}) VALUES {{rows}}
    ON CONFLICT (id) DO UPDATE SET digest = coalesce(excluded.digest, memories.digest),
        {", ".join(f"{column} = excluded.{column}" for column in _COLUMNS)}
"""
IDS = "SELECT id FROM memories"
PUT_BODIES = """
    INSERT INTO bodies (memory_id, body) VALUES {rows}
    ON CONFLICT (memory_id) DO UPDATE SET body = excluded.body
"""
DROP_CITATIONS = "DELETE FROM citations WHERE {ids}"
PUT_CITATIONS = "INSERT INTO citations (memory_id, path) VALUES {rows} ON CONFLICT DO NOTHING"

EPISODE_BYTES = "SELECT coalesce(sum(size), 0) FROM memories WHERE tier = 'episode'"
# What is left of a purged one stays: it keeps the words out of backups and of later imports.
OLDEST_EPISODES = """
    SELECT id, size FROM memories WHERE tier = 'episode' AND digest <> '' ORDER BY said_at LIMIT ?
"""
SCOPE_OF = "SELECT scope FROM memories WHERE id = ?"
DROP_MEMORY = (
    "DELETE FROM memories WHERE id = ?",
    "DELETE FROM events WHERE memory_id = ? AND type <> 'evicted'",
    *(f"DELETE FROM {table} WHERE memory_id = ?" for table in ("bodies", "citations", "features")),
)
DROP_EVICTIONS = "DELETE FROM events WHERE type = 'evicted' AND seq < ?"
EMPTY = tuple(
    f"DELETE FROM {table}"
    for table in ("events", "memories", "bodies", "citations", "features", "records")
)

FEATURES = """
    SELECT id, seq, (SELECT data FROM features WHERE memory_id = id AND encoder = ?)
    FROM memories WHERE scope = ? AND status = 'active' AND tier <> 'data' AND {which}
"""
PAGE_AFTER = "seq > ? ORDER BY seq LIMIT 1000"
PUT_FEATURES = """
    INSERT INTO features (memory_id, encoder, data) VALUES {rows}
    ON CONFLICT (memory_id) DO UPDATE SET encoder = excluded.encoder, data = excluded.data
"""
DROP_FEATURES = "DELETE FROM features WHERE memory_id = ?"

RECORD = "SELECT value FROM records WHERE space = ? AND key = ?"
RECORDS_AT = "SELECT value, key FROM records WHERE space = ? AND {keys}"
RECORDS = "SELECT value, key FROM records WHERE space = ? AND key >= ? AND key < ? ORDER BY key"
ALL_RECORDS = "SELECT space, key, value FROM records"
PUT_RECORDS = """
    INSERT INTO records (space, key, value) VALUES {rows}
    ON CONFLICT (space, key) DO UPDATE SET value = excluded.value
"""
DROP_RECORD = "DELETE FROM records WHERE space = ? AND key = ?"

LARGEST = 2**63 - 1
_EQUAL = (
    *("tier", "kind", "topic", "agent", "session", "key", "digest"),
    *("source_type", "source_uri", "superseded_by"),
)
_FLAGS = ("pinned", "contested", "guarded", "used")
_HOLDS = "lower({}) LIKE lower(?) ESCAPE '!'"


def bounded(number: int) -> int:
    """A `seq` or limit within what both databases accept."""
    return min(max(number, 0), LARGEST)


def one_of(column: str, values: Collection[object] | None) -> str:
    """A condition with a placeholder for each value. None allows anything."""
    if values is None:
        return "TRUE"
    return f"{column} IN ({', '.join('?' * len(values))})" if values else "FALSE"


def with_rows(insert: str, count: int, width: int) -> str:
    """An insert with placeholders for so many rows."""
    return insert.format(rows=", ".join([f"(?{', ?' * (width - 1)})"] * count))


def prefix_range(prefix: str) -> tuple[str, str]:
    """Bounds in place of LIKE, which would read `%` and `_` as patterns and miss the index."""
    return prefix, prefix + "\U0010ffff"


def where(selection: Selection) -> tuple[str, list[Value]]:
    """A selection as a condition on `memories`, and its values."""
    conditions = list(_conditions(selection))
    values = [value for _, *own in conditions for value in own]
    return " AND ".join(str(sql) for sql, *_ in conditions) or "TRUE", values


def _conditions(selection: Selection) -> Iterator[tuple[Value, ...]]:
    """Each is its SQL, then its values."""
    for column, allowed in (
        ("id", selection.ids),
        ("scope", selection.scopes),
        ("status", selection.statuses),
        ("tier", selection.tiers),
        ("kind", selection.kinds),
    ):
        if allowed is not None:
            yield one_of(column, allowed), *allowed
    for column in _EQUAL:
        if (value := getattr(selection, column)) is not None:
            yield f"{column} = ?", value
    for condition, value in (
        ("id IN (SELECT memory_id FROM citations WHERE path = ?)", selection.file),
        ("seq < ?", selection.before_seq and bounded(selection.before_seq)),
        ("said_at < ?", selection.said_before),
        ("said_at >= ?", selection.said_since),
        ("? IN (person, api_key, agent)", selection.author),
    ):
        if value is not None:
            yield condition, value
    for condition, prefix in (
        ("key >= ? AND key < ?", selection.key_prefix),
        # As a plain range, SQLite would sooner read the whole scope in its order.
        ("id IN (SELECT id FROM memories WHERE id >= ? AND id < ?)", selection.id_prefix),
    ):
        if prefix is not None:
            yield condition, *prefix_range(prefix)
    for column in _FLAGS:
        if (flag := getattr(selection, column)) is not None:
            yield (column if flag else f"NOT {column}",)
    if selection.expired is not None:
        past = "expires <= ?" if selection.expired else "(expires IS NULL OR expires > ?)"
        yield past, timestamp()
    if (source := selection.source) is not None:
        yield f"(source_type = lower(?) OR {_HOLDS.format('source_uri')})", source, _part(source)
    if selection.path is not None:
        cites = f"SELECT 1 FROM citations WHERE memory_id = id AND {_HOLDS.format('path')}"
        yield f"EXISTS ({cites})", _part(selection.path)


def _part(text: str) -> str:
    """The LIKE pattern for any text that holds this one."""
    return "%" + re.sub("[!%_]", r"!\g<0>", text) + "%"
