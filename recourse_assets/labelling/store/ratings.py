"""Answers given on the rating page. One that is undone stays, marked, so no merge revives it."""

from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from recourse_assets.labelling.store.database import Database
from recourse_assets.labelling.store.records import new_id
from recourse_assets.labelling.store.tables import ratings


class Rating(NamedTuple):
    id: str
    rater: str
    pair: str
    harder: str


@dataclass(frozen=True)
class Ratings:
    """Those of one labeller, on one dataset."""

    database: Database
    dataset: str
    labeller: str

    def give(self, rater: str, pair: str, harder: str, shown: str) -> None:
        """In place of any earlier answer of theirs to that pair."""
        row = {"dataset": self.dataset, "labeller": self.labeller, "rater": rater, "pair": pair}
        row |= {"id": new_id(), "harder": harder, "shown": shown}
        with self.database.writing() as connection:
            connection.execute(self._withdrawal(rater, pair))
            connection.execute(
                ratings.insert().values(**row, given_at=self.database.now, withdrawn=False)
            )

    def withdraw(self, rater: str, pair: str) -> None:
        with self.database.writing() as connection:
            connection.execute(self._withdrawal(rater, pair))

    def standing(self) -> list[Rating]:
        """Oldest first. Where a merge has left two for one rater and pair, the later counts."""
        query = sa.select(*(ratings.c[name] for name in Rating._fields)).where(self._stands)
        with self.database.reading() as connection:
            rows = connection.execute(query.order_by(ratings.c.given_at, ratings.c.id))
            return list({(row.rater, row.pair): Rating(*row) for row in rows}.values())

    def shown(self) -> dict[str, str]:
        """What the rater saw, by the id of each answer that was ever given."""
        query = sa.select(ratings.c.id, ratings.c.shown).where(self._is_ours)
        with self.database.reading() as connection:
            return {row.id: row.shown for row in connection.execute(query)}

    def labellers(self) -> list[str]:
        """All that have answers for the dataset."""
        query = sa.select(ratings.c.labeller).where(ratings.c.dataset == self.dataset).distinct()
        with self.database.reading() as connection:
            return sorted(connection.scalars(query))

    @property
    def _is_ours(self) -> sa.ColumnElement[bool]:
        return (ratings.c.dataset == self.dataset) & (ratings.c.labeller == self.labeller)

    @property
    def _stands(self) -> sa.ColumnElement[bool]:
        return self._is_ours & ~ratings.c.withdrawn

    def _withdrawal(self, rater: str, pair: str) -> sa.Update:
        theirs = (ratings.c.rater == rater) & (ratings.c.pair == pair)
        return ratings.update().where(self._stands & theirs).values(withdrawn=True)
