"""Release 0.1 kept the label store elsewhere if the home's path held `?` or a code like `%20`."""

import sqlite3
import warnings
from contextlib import closing
from pathlib import Path

from recourse_assets.labelling.store.copying import merge
from recourse_assets.labelling.store.database import LOCK_WAIT_SECONDS, StoreError
from recourse_assets.labelling.store.store import LabelStore
from recourse_assets.labelling.store.tables import VERSION_TABLE
from recourse_assets.storage.locations import LABELS_FILE, own_label_store, read_as_url, sqlite_url

MARK = "labels.recovered"


def recover_misplaced(home: Path) -> None:
    """Copies such a store into the home, once. The original stays: another home may share it."""
    misplaced = read_as_url(home / LABELS_FILE)
    if (home / MARK).exists():
        return
    if home.exists() and _is_label_store(misplaced):
        with LabelStore(sqlite_url(misplaced)) as old, LabelStore(own_label_store(home)) as own:
            merged = merge(old, own, replace_frozen=True)
        warnings.warn(
            f"An earlier release kept this home's label store in {misplaced}. Its references and "
            f"{merged.requests:,} requests were copied to {home / LABELS_FILE}; back that up.",
            stacklevel=2,
        )
    home.mkdir(parents=True, exist_ok=True)
    (home / MARK).touch()


def _is_label_store(file: Path) -> bool:
    """Opening it as one would add tables to whatever else is there."""
    if not file.is_file():
        return False
    with closing(sqlite3.connect(file, timeout=LOCK_WAIT_SECONDS)) as database:
        try:
            named = database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [VERSION_TABLE])
            return bool(named.fetchall())
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
                return False
            raise StoreError(
                f"{file} may hold this home's paid answers, but can't be read ({error}). "
                "Restore it from a backup, or move it away."
            ) from error
