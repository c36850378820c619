"""What a search is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, Protocol, Self

import numpy as np

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.decision.approval import Aim
from recourse_assets.decision.limits import Limits

Tick = Callable[[int], None]
"""Told how many more people are done."""


@dataclass(frozen=True, eq=False)
class Ledger:
    """The work that each person's searches have taken. A selection writes to the same totals."""

    totals: Ints
    rows: Ints

    @classmethod
    def empty(cls, people: int) -> Self:
        return cls(np.zeros(people, dtype=np.int64), np.arange(people))

    def spent(self, person: int) -> int:
        return int(self.totals[self.rows[person]])

    def charge(self, person: int, work: int) -> None:
        self.totals[self.rows[person]] += work

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.totals, self.rows[rows])


@dataclass(frozen=True, eq=False)
class Task:
    """People who need a plan, encoded, one row each."""

    start: Floats
    limits: Limits
    taken: Mask
    """(people, earlier plans, features): a new plan may not change all of an earlier one's."""
    ledger: Ledger
    prepared: dict["Searcher", Any] = field(default_factory=dict, init=False, repr=False)
    """What a searcher keeps between its searches for a lone person."""

    @classmethod
    def of(cls, start: Floats, limits: Limits) -> Self:
        taken = np.zeros((len(start), 0, start.shape[1]), dtype=bool)
        return cls(start, limits, taken, Ledger.empty(len(start)))

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Any) -> Self:
        start = self.start[rows]
        if len(start) == len(self) == 1:
            return self
        return type(self)(start, self.limits[rows], self.taken[rows], self.ledger[rows])


@dataclass(frozen=True, eq=False)
class Found:
    """One plan a person, checked with the classifier. A row without a plan is NaN."""

    chosen: Floats
    """The person's own changes, without all that follows from them."""
    cost: Floats
    score: Floats
    proven: Mask
    """The plan is the cheapest, or there is none."""
    bound: Floats
    """Where that is not proven, no plan costs less than this."""

    @classmethod
    def nothing(cls, people: int, features: int) -> Self:
        chosen, (cost, score) = np.full((people, features), np.nan), np.full((2, people), np.nan)
        return cls(chosen, cost, score, np.zeros(people, dtype=bool), np.zeros(people))

    @property
    def has_plan(self) -> Mask:
        return ~np.isnan(self.score)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    def __setitem__(self, rows: Any, other: Self) -> None:
        for each in fields(self):
            getattr(self, each.name)[rows] = getattr(other, each.name)


class Searcher(Protocol):
    def cheapest(self, task: Task, aim: Aim, tick: Tick | None = None) -> Found:
        """The cheapest plans that are approved, with a score above `aim`."""

    def highest(self, task: Task) -> Found:
        """The plans that keep the policy and score highest, at any cost."""
