"""Each group's costs in order, which reduces a choice of people to one count a group.

Swapping a funded person for a cheaper one of the same group changes no rate and saves money, so
an optimum always funds the cheapest few of each group.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recourse_assets.allocation.population import Population
from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.groups.attributes import Attribute

ROUNDING = 1e-13
GAP_ROUNDING = 1e-12
"""Forgiven in a gap that is summed person by person."""


def spending_limit(budget: float) -> float:
    """The budget, forgiving the last digits of a sum: 0.3 buys 0.1 and 0.2."""
    return budget * (1 + ROUNDING)


def running_total(costs: Floats) -> Floats:
    """The cost of the first 0, 1, 2, ... people, without the drift of a plain running sum."""
    total = np.zeros(len(costs) + 1)
    np.cumsum(costs, out=total[1:])
    lost = np.diff(total)
    np.subtract(costs, lost, out=lost)
    total[1:] += np.cumsum(lost, out=lost)
    return total


def affordable(total: Floats, budget: float) -> int:
    """How many people from the start of a running total the budget pays for."""
    return int(np.searchsorted(total, spending_limit(budget), side="right")) - 1


def rate_difference(approved: Ints, size: Ints, other_approved: Ints, other_size: Ints) -> Floats:
    """One rate minus another. Whole numbers up to the one division, so equal gaps compare equal."""
    return (approved * other_size - other_approved * size) / (size * other_size)


@dataclass(frozen=True, eq=False)
class Options:
    """Ways to spend, side by side. `counts` has a row a group and a column an option."""

    counts: Ints
    gap: Floats
    funded: Ints
    spend: Floats

    def __len__(self) -> int:
        return len(self.gap)

    def __getitem__(self, which: Ints | Mask | slice) -> Self:
        return type(self)(*(values[..., which] for values in vars(self).values()))

    def __add__(self, other: Self) -> Self:
        both = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*(np.concatenate(values, axis=-1) for values in both))


class Pool:
    """The people who could be funded, sorted by cost within each group."""

    def __init__(self, people: Population, attribute: Attribute) -> None:
        members = [attribute.members == code for code in range(len(attribute.labels))]
        eligible = people.eligible
        self.people, self.attribute, self.counted = people, attribute, attribute.counted
        # The group that a signed gap starts from. Only a pair of groups has one.
        is_signed = self.counted.sum() == 2 and attribute.stated == attribute.reference
        self.advantaged = attribute.reference if is_signed else None
        self.size = np.array([np.count_nonzero(member) for member in members])
        self.approved = np.array([np.count_nonzero(member & people.approved) for member in members])
        self.rows = [np.flatnonzero(member & eligible) for member in members]
        self.available = np.array([len(rows) for rows in self.rows])
        self._unsorted = [people.cost.take(rows) for rows in self.rows]
        self.costs = [np.sort(costs) for costs in self._unsorted]
        self.totals = [running_total(costs) for costs in self.costs]

    def options(self, counts: Ints) -> Options:
        """What comes of funding the cheapest `counts[g]` people of each group g."""
        spend = self.totals[0].take(counts[0])
        for total, count in zip(self.totals[1:], counts[1:], strict=True):
            spend += total.take(count)
        return Options(counts, self.gaps(counts), counts.sum(axis=0), spend)

    def gaps(self, counts: Ints) -> Floats:
        """The highest approval rate minus the lowest, for each column of `counts`."""
        size = np.maximum(self.size, 1)
        approved = counts + self.approved[:, None]
        if not self.counted.all():
            size, approved = size[self.counted], approved[self.counted]
        if len(size) == 2:
            return np.abs(rate_difference(approved[0], size[0], approved[1], size[1]))
        rates = approved / size[:, None]
        high, low, each = rates.argmax(axis=0), rates.argmin(axis=0), np.arange(counts.shape[1])
        return rate_difference(approved[high, each], size[high], approved[low, each], size[low])

    def cheapest(self, counts: Ints) -> Mask:
        """Marks the cheapest `counts[g]` people of each group g; earlier rows win ties."""
        chosen = np.zeros(len(self.people.cost), bool)
        for code in np.flatnonzero(counts):
            costs, unsorted, count = self.costs[code], self._unsorted[code], counts[code]
            cut = costs[count - 1]
            taken = unsorted < cut
            taken[np.flatnonzero(unsorted == cut)[: count - np.searchsorted(costs, cut)]] = True
            chosen[self.rows[code]] = taken
        return chosen
