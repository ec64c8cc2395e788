"""Backing up and restoring the embedded store, while others go on using it."""

import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from covey.model import CoveyError
from covey.store import migrations, sqlite
from covey.store.contract import Selection
from covey.store.driver import damaged
from covey.store.embedded import open_embedded
from covey.store.home import Home, backup_name
from covey.store.rows import noting_damage
from covey.store.tables import SqlReader, SqlTransaction


@dataclass(frozen=True, slots=True, kw_only=True)
class Backup:
    """A copy of the store that has passed the checks of a restore."""

    path: str
    seq: int
    memories: int
    """How many are active."""
    skipped: tuple[str, ...] = ()
    """The ids of memories whose rows are damaged, and which the copy leaves out."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Restored(Backup):
    """The backup that is now the store."""

    replaced: str | None
    """Where the store that was there before is kept."""


def back_up(folder: Path, target: Path | None = None, database_url: str | None = None) -> Backup:
    """Copy the store to a new file or into a folder; by default, into the home's backups."""
    _refuse_postgres(database_url)
    home = Home(folder.absolute())
    if target is not None:
        target = _new_file(target.absolute())
    open_embedded(folder).close()
    with home.locked():
        path = target or home.new_backup("manual")
        with sqlite.draft(path) as draft:
            sqlite.copy(home.store, draft)
            skipped = _make_sound(draft, home.store)
            draft.replace(path)
        seq, memories = _measure(path)
    return Backup(path=str(path), seq=seq, memories=memories, skipped=skipped)


def restore(folder: Path, source: Path, database_url: str | None = None) -> Restored:
    """Make a backup the store, under a new id. What it replaces becomes a backup."""
    _refuse_postgres(database_url)
    home, source = Home(folder.absolute()), source.absolute()
    if not source.is_file():
        raise CoveyError(
            "invalid_backup",
            f"There is no file at {source}. Name one that `covey backup` made; "
            f"by default they are in {home.backups}.",
        )
    with home.locked(), sqlite.draft(home.new_backup("restoring")) as draft:
        _prepare(source, draft)
        seq, memories = _measure(draft)
        replaced = _replace(home, draft)
        shutil.rmtree(home.index, ignore_errors=True)
    kept = str(replaced) if replaced else None
    return Restored(path=str(source), seq=seq, memories=memories, replaced=kept)


def _refuse_postgres(database_url: str | None) -> None:
    if database_url:
        raise CoveyError(
            "not_supported",
            "COVEY_DATABASE_URL is set, so the store is in PostgreSQL. Back it up with pg_dump "
            "and restore it with pg_restore (see docs/storage.md), or unset the variable to work "
            "on this machine's own store.",
        )


def _new_file(target: Path) -> Path:
    try:
        if target.is_dir():
            return target / backup_name("manual")
        if target.exists():
            raise CoveyError("invalid_path", f"{target} already exists. Choose another name.")
        if not target.parent.is_dir():
            raise CoveyError("invalid_path", f"There is no folder {target.parent}. Make it first.")
    except OSError as error:
        raise sqlite.unavailable(target, error.strerror) from error
    return target


def _make_sound(copy: Path, store: Path) -> tuple[str, ...]:
    """Take the damaged memories out of a copy, so that it can be restored. Returns their ids."""
    with sqlite.plain_errors(store), closing(sqlite.connect(copy)) as connection:
        with (
            sqlite.transaction(connection),
            SqlTransaction(connection) as tables,
            noting_damage() as skipped,
        ):
            for _ in tables.everything():
                pass
            tables.evict(skipped)
        if not sqlite.is_sound(connection):
            raise damaged(store, "it fails its integrity check, so no backup was made")
    return tuple(skipped)


def _measure(path: Path) -> tuple[int, int]:
    with sqlite.inspecting(path) as connection:
        reader = SqlReader(connection.execute)
        return reader.head(), reader.count(Selection(statuses=["active"]))


def _prepare(source: Path, draft: Path) -> None:
    """Make `draft` a checked, up-to-date copy, before anything of the present store is touched."""
    try:
        sqlite.copy(source, draft)
        with sqlite.plain_errors(draft), closing(sqlite.connect(draft)) as connection:
            with sqlite.transaction(connection):
                sqlite.migrate(connection, source)
                migrations.start_new_feed(connection)
            if not sqlite.is_sound(connection):
                raise damaged(source, "it fails its integrity check")
            connection.pragma("journal_mode", "wal")
    except CoveyError as error:
        if error.code != "store_damaged":
            raise
        raise CoveyError(
            "invalid_backup",
            f"{source} is damaged, or is not a file that `covey backup` made. Nothing was changed. "
            "Choose another backup, or use `covey import` if this came from `covey export`.",
        ) from error


def _replace(home: Home, draft: Path) -> Path | None:
    if home.store.exists():
        try:
            return _overwrite(home, draft)
        except CoveyError as error:
            if error.code != "store_damaged":
                raise
    kept = home.set_aside()
    draft.replace(home.store)
    return kept


def _overwrite(home: Home, draft: Path) -> Path:
    """Swap the content in one transaction, which every open connection then sees."""
    with (
        sqlite.inspecting(home.store) as store,
        closing(sqlite.connect(draft)) as source,
        store.backup("main", source, "main") as swap,
    ):
        # Copying no page takes the write lock, so no write falls between the copy and the swap.
        swap.step(0)
        kept = home.save_copy(home.new_backup("replaced"))
        swap.step()
    return kept
