"""The methods that line people up in a fixed order and fund them until the money runs out."""

from collections.abc import Callable
from functools import cached_property
from math import inf

import numpy as np

from recourse_assets.allocation.goals import Goal, best
from recourse_assets.allocation.pool import Options, Pool, affordable, running_total
from recourse_assets.arrays import Ints
from recourse_assets.errors import RecourseError

EPSILON = 0.025


class Queue:
    """The rows of the people with a plan, in the order in which a baseline funds them."""

    def __init__(self, pool: Pool, rows: Ints) -> None:
        self._pool = pool
        self.rows = rows
        self.total = running_total(pool.people.cost[rows])

    def stop(self, goal: Goal | None, budget: float) -> int:
        """How many to fund: all that the budget allows, or as many as suit a goal for the gap."""
        most = affordable(self.total, budget)
        return most if goal is None else int(best(goal, self._stops[: most + 1]).funded[0])

    @cached_property
    def _stops(self) -> Options:
        group = np.append(-1, self._pool.attribute.members[self.rows])
        counts = np.cumsum(group == np.arange(len(self._pool.size))[:, None], axis=1)
        return Options(counts, self._pool.gaps(counts), np.arange(len(group)), self.total)


def masage(pool: Pool) -> Ints:
    """Nearest the cutoff first: from the groups behind until they draw level, then from all."""
    score = pool.people.score
    if score is None or np.isnan(score[pool.people.eligible]).any():
        raise RecourseError(
            "masage goes by distance from the cutoff; pass score, which is higher for those nearer "
            "to approval, with a value for every rejected person who has a plan"
        )
    rows = pool.people.eligible_by(-score)
    if not len(rows):
        return rows
    leader = _leader(pool)
    shortfall = -(-pool.approved[leader] * pool.size // pool.size[leader]) - pool.approved
    first = np.zeros(len(rows), bool)
    for places, count in zip(_places(pool, rows), shortfall * pool.counted, strict=True):
        first[places[: max(count, 0)]] = True
    return np.concatenate([rows[first], rows[~first]])


def avatar(pool: Pool) -> Ints:
    """The cheapest of the group furthest behind while it trails by over ε, else the cheapest."""
    rows = pool.people.cheapest_first
    if len(pool.size) == 1:
        return rows
    size, approved, leader = pool.size.tolist(), pool.approved.tolist(), _leader(pool)
    leader_can_change = pool.advantaged is None
    waiting = [iter(places.tolist()) for places in _places(pool, rows)]
    heads = [next(places, inf) for places in waiting]
    counted = pool.counted.tolist()

    def standing(code: int) -> float:
        """A group that isn't counted, or has nobody left to fund, is never the one behind."""
        return approved[code] / size[code] if counted[code] and heads[code] < inf else inf

    rates = list(map(standing, range(len(size))))
    order = []
    for _ in range(len(rows)):
        code = rates.index(min(rates))
        lag = approved[leader] * size[code] - approved[code] * size[leader]
        if rates[code] == inf or lag / (size[leader] * size[code]) <= EPSILON:
            code = heads.index(min(heads))
        order.append(heads[code])
        heads[code] = next(waiting[code], inf)
        approved[code] += 1
        rates[code] = standing(code)
        overtakes = approved[code] * size[leader] > approved[leader] * size[code]
        if leader_can_change and counted[code] and overtakes:
            leader = code
    return rows[np.array(order, np.int64)]


BASELINES: dict[str, Callable[[Pool], Ints]] = {
    "masage": masage,
    "avatar": avatar,
    "cheapest": lambda pool: pool.people.cheapest_first,
}


def _places(pool: Pool, rows: Ints) -> list[Ints]:
    """Where each group's people stand in a queue."""
    group = pool.attribute.members[rows]
    return [np.flatnonzero(group == code) for code in range(len(pool.size))]


def _leader(pool: Pool) -> int:
    advantaged = pool.advantaged
    rates = np.where(pool.counted, pool.approved / pool.size, -1)
    return int(np.argmax(rates)) if advantaged is None else advantaged
