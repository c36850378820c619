"""The label store itself."""

from typing import Self

import sqlalchemy as sa

from recourse_assets.labelling.store.batches import Batches
from recourse_assets.labelling.store.database import Database
from recourse_assets.labelling.store.ledger import Ledger
from recourse_assets.labelling.store.ratings import Ratings
from recourse_assets.labelling.store.tables import documents


class LabelStore:
    """Frozen documents, paid replies, spending and raters' answers, in SQLite or Postgres.

    Opening it brings its schema up to date. Any number of processes may use it at once. The
    claims of one that dies are free again after `lease_seconds`.
    """

    def __init__(self, url: str, *, lease_seconds: float = 10.0) -> None:
        self.database = Database(url)
        self.ledger = Ledger(self.database, lease_seconds)
        self.batches = Batches(self.database)
        try:
            self.database.migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.database.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ratings(self, dataset: str, labeller: str) -> Ratings:
        return Ratings(self.database, dataset, labeller)

    def freeze(self, key: str, document: str) -> str:
        """Store `document` if the key is new, and return what the key holds."""
        if (stored := self.frozen(key)) is not None:
            return stored
        with self.database.writing() as connection:
            if (stored := connection.scalar(_editions(key).limit(1))) is not None:
                return stored
            self._append(connection, key, document)
        return document

    def frozen(self, key: str) -> str | None:
        with self.database.reading() as connection:
            return connection.scalar(_editions(key).limit(1))

    def replace_frozen(self, key: str, document: str) -> None:
        """Make `document` the key's current edition. Earlier ones stay in `frozen_history`."""
        with self.database.writing() as connection:
            self._append(connection, key, document)

    def frozen_history(self, key: str) -> list[str]:
        """Every edition, newest first."""
        with self.database.reading() as connection:
            return list(connection.scalars(_editions(key)))

    def frozen_keys(self) -> list[str]:
        with self.database.reading() as connection:
            keys = sa.select(documents.c.key).distinct().order_by(documents.c.key)
            return list(connection.scalars(keys))

    def _append(self, connection: sa.Connection, key: str, document: str) -> None:
        edition = connection.scalar(sa.select(sa.func.count()).where(documents.c.key == key))
        row = {"key": key, "edition": edition, "text": document, "stored_at": self.database.now}
        connection.execute(documents.insert().values(row))


def _editions(key: str) -> sa.Select[str]:
    newest_first = documents.c.edition.desc()
    return sa.select(documents.c.text).where(documents.c.key == key).order_by(newest_first)
