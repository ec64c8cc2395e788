"""The storage contract and its two back ends.

`contract` is what the rest of covey sees. `tables` implements it with `queries`, `rows` and
`unsent`, over a `driver`: `embedded` (`sqlite` files in a `home`) or `postgres`. `migrations`
brings either up to date, and `backups` and `erasure` look after the embedded one's copies.
"""

from pathlib import Path

from covey.model import CoveyError
from covey.store.backups import Backup, Restored, back_up, restore
from covey.store.contract import Reader, Selection, Store, Transaction
from covey.store.embedded import open_embedded
from covey.store.rows import noting_damage
from covey.store.tables import SqlStore

__all__ = [
    "Backup",
    "Reader",
    "Restored",
    "Selection",
    "Store",
    "Transaction",
    "back_up",
    "noting_damage",
    "open_store",
    "restore",
]


def open_store(home: Path, database_url: str | None = None) -> Store:
    """The store in `home`, or the PostgreSQL database at the URL, made or upgraded as needed."""
    if not database_url:
        return open_embedded(home)
    try:
        from covey.store.postgres import Postgres
    except ImportError as error:
        raise CoveyError(
            "missing_extra",
            "COVEY_DATABASE_URL is set, but the PostgreSQL driver is not installed. "
            'In covey\'s source folder, run: uv tool install ".[postgres]"',
        ) from error
    return SqlStore(Postgres(database_url))
