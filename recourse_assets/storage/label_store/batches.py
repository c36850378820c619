"""Message Batches that were sent, or were about to be, and whose results are not yet stored."""

import sqlalchemy as sa

from recourse_assets.storage.label_store.database import Database
from recourse_assets.storage.label_store.records import Account, Batch
from recourse_assets.storage.label_store.tables import (
    LOST,
    OPEN,
    batches,
    leases,
    questions,
    requests,
)


class Batches:
    def __init__(self, database: Database) -> None:
        self._database = database

    def unfinished(self, account: Account) -> list[Batch]:
        """Those that may hold this account's money, or its model's questions."""
        relevant = (requests.c.account == account.name) | (requests.c.model == account.model)
        holders = sa.select(requests.c.holder).where(requests.c.state == OPEN, relevant)
        alive = sa.select(leases.c.holder).where(leases.c.expires_at >= self._database.now)
        query = sa.select(batches, batches.c.holder.not_in(alive))
        with self._database.reading() as connection:
            rows = connection.execute(query.where(batches.c.holder.in_(holders)))
            return [Batch._make(row) for row in rows]

    def known_ids(self) -> set[str]:
        with self._database.reading() as connection:
            return set(connection.scalars(sa.select(batches.c.provider_id))) - {None}

    def holder_of(self, order: str) -> str | None:
        with self._database.reading() as connection:
            return connection.scalar(sa.select(requests.c.holder).where(requests.c.id == order))

    def confirm(self, holder: str, provider_id: str) -> None:
        with self._database.writing() as connection:
            mine = batches.update().where(batches.c.holder == holder)
            connection.execute(mine.values(provider_id=provider_id))

    def close(self, holder: str) -> None:
        """End a batch that ran. Any request without a stored result may have been billed."""
        with self._database.writing() as connection:
            connection.execute(requests.update().where(_open_under(holder)).values(state=LOST))

    def withdraw(self, holder: str) -> None:
        """Forget a batch that never reached the provider, and so cost nothing."""
        with self._database.writing() as connection:
            unconfirmed = (batches.c.holder == holder) & batches.c.provider_id.is_(None)
            if connection.execute(batches.delete().where(unconfirmed)).rowcount:
                orders = sa.select(requests.c.id).where(_open_under(holder))
                connection.execute(questions.delete().where(questions.c.request.in_(orders)))
                connection.execute(requests.delete().where(_open_under(holder)))


def _open_under(holder: str) -> sa.ColumnElement[bool]:
    return (requests.c.state == OPEN) & (requests.c.holder == holder)
