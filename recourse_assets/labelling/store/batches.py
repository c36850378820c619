"""Message Batches that were sent, or were about to be, and that the provider may still hold."""

from collections.abc import Sequence

import sqlalchemy as sa

from recourse_assets.labelling.store.database import Database
from recourse_assets.labelling.store.ledger import in_parts
from recourse_assets.labelling.store.records import Batch
from recourse_assets.labelling.store.tables import (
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

    def holding(self, keys: Sequence[str]) -> dict[str, str]:
        """For each of these questions that waits in a batch, the batch's holder."""
        waiting = requests.c.state == OPEN, requests.c.holder.in_(sa.select(batches.c.holder))
        query = sa.select(questions.c.key, requests.c.holder, requests.c.state).join(
            requests, questions.c.request == requests.c.id
        )
        with self._database.reading() as connection:
            if not connection.scalar(sa.select(sa.exists().where(*waiting))):
                return {}
            in_batches = set(connection.scalars(sa.select(batches.c.holder)))
            return {
                key: holder
                for part in in_parts(keys)
                for key, holder, state in connection.execute(query.where(questions.c.key.in_(part)))
                if state == OPEN and holder in in_batches
            }

    def unfinished(self, keys: Sequence[str], accounts: Sequence[str] = ()) -> list[Batch]:
        """The batches that hold one of these questions, or some of the accounts' money."""
        wanted: sa.ColumnElement[bool] = batches.c.holder.in_(set(self.holding(keys).values()))
        if accounts:
            reserving = requests.c.state == OPEN, requests.c.account.in_(accounts)
            wanted |= batches.c.holder.in_(sa.select(requests.c.holder).where(*reserving))
        alive = sa.select(leases.c.holder).where(leases.c.expires_at >= self._database.now)
        query = sa.select(batches, batches.c.holder.not_in(alive)).where(wanted)
        with self._database.reading() as connection:
            return [Batch._make(row) for row in connection.execute(query)]

    def collected(self, accounts: Sequence[str]) -> list[str]:
        """The provider's ids of these accounts' batches that have no result left to store."""
        waiting = sa.select(requests.c.holder).where(requests.c.state == OPEN)
        theirs = sa.select(requests.c.holder).where(requests.c.account.in_(accounts))
        query = sa.select(batches.c.provider_id).where(
            batches.c.provider_id.is_not(None),
            batches.c.holder.not_in(waiting),
            batches.c.holder.in_(theirs),
        )
        with self._database.reading() as connection:
            return list(connection.scalars(query))

    def is_waiting(self, holder: str) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(sa.select(sa.exists().where(_open_under(holder)))))

    def forget(self, provider_id: str) -> None:
        """Once the provider no longer holds it."""
        with self._database.writing() as connection:
            connection.execute(batches.delete().where(batches.c.provider_id == provider_id))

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

    def write_off(self, holder: str) -> None:
        """Give up on a batch whose results are gone, and count it at its worst case."""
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
