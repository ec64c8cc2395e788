"""Carries purges over to the backups in covey's home, and leaves the rest of each one whole."""

import logging
import mmap
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from covey.model import Author, CoveyError
from covey.store import migrations, queries, sqlite
from covey.store.contract import Reader, Transaction
from covey.store.driver import Connection
from covey.store.home import Home
from covey.store.tables import SqlReader, SqlTransaction

log = logging.getLogger(__name__)


def erase_from_backups(home: Home, store: Connection) -> None:
    backups = sorted(path for path in home.backups.glob("*.db*") if path.is_file())
    purged = [memory_id for (memory_id,) in store.execute(queries.PURGED)] if backups else []
    if not purged:
        return
    current = SqlReader(store.execute)
    for backup in backups:
        if backup.exists() and not _rewrite(backup, current, purged) and _names(backup, purged):
            log.warning("Deleted %s: it held a purged memory and could not be edited.", backup)
            backup.unlink()


def _rewrite(backup: Path, current: Reader, purged: Collection[str]) -> bool:
    """False for a file that this version cannot edit: damaged, half-written or newer."""
    # Damage can leave text in pages that no table reaches any more.
    if backup.suffix != ".db" or backup.stem.endswith("-damaged"):
        return False
    try:
        with sqlite.inspecting(backup) as connection:
            migrations.refuse_newer(sqlite.format_of(connection), backup)
        with sqlite.plain_errors(backup), closing(sqlite.connect(backup)) as connection:
            with sqlite.transaction(connection):
                sqlite.migrate(connection, backup)
                with SqlTransaction(connection) as tables:
                    _erase(connection, tables, current, purged)
            sqlite.empty_log(connection)
    except CoveyError as error:
        if error.code not in ("store_damaged", "store_too_new"):
            raise
        return False
    return True


def _erase(
    connection: Connection, backup: Transaction, current: Reader, purged: Collection[str]
) -> None:
    held = []
    saved = backup.get(purged)
    for now in current.get(saved).values():
        old = saved[now.id]
        bare = replace(old, heading=now.heading, task=now.task, cues=now.cues)
        if old.text and not now.text:
            backup.put(now, "purged", Author(), digest="")
        elif now.text and bare != old:
            backup.put(bare, "redacted", Author())
        else:
            continue
        backup.drop_features(now.id)
        held.append(now.id)
    if not held:
        return
    for space, key, value in list(connection.execute(queries.ALL_RECORDS)):
        if any(memory_id in f"{key} {value}" for memory_id in held):
            backup.put_record(space, key, current.record(space, key))


def _names(path: Path, ids: Collection[str]) -> bool:
    """Whether a file's bytes hold one of the ids, which stand beside every copy of the text."""
    if path.stat().st_size == 0:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(data.find(memory_id.encode()) >= 0 for memory_id in ids)
