"""Whether plans hold still under the other costs that the labels leave possible."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.costs.base import Cost
from recourse_assets.costs.inputs import moved
from recourse_assets.datasets.encoding import decode
from recourse_assets.decision.approval import Aim, Decision
from recourse_assets.decision.limits import limits_of
from recourse_assets.search.best_effort import BestEffortSearcher
from recourse_assets.search.tasks import Found, Task

PEOPLE = 60
_NODE_LIMIT = 5000


class Steadiness(NamedTuple):
    """Means over the people and the other costs."""

    people: int
    changed: float
    """The share of plans that move other features."""
    excess: float
    """How much more today's plan costs than the best, as a share of the best."""


def steadiness(decision: Decision, cost: Cost, others: Sequence[Cost]) -> Steadiness | None:
    """Of the plans for some declined training rows. None if nobody has one."""
    data, rows = decision.data, decision.reference
    quick = data.config.plans.model_copy(update={"node_limit": _NODE_LIMIT, "time_limit": None})
    decision = decision.with_settings(plans=quick)

    def cheapest(under: Cost, people: Floats) -> Found:
        task = Task.of(people, limits_of(data, len(people)))
        return BestEffortSearcher(decision, under, threads=1).cheapest(task, Aim())

    declined = rows.values[rows.rejected, : len(data.features)][:PEOPLE]
    if not len(declined) or not (found := cheapest(cost, declined)).has_plan.any():
        return None
    people, today = declined[found.has_plan], found.chosen[found.has_plan]
    changed, excess = [], []
    for other in others:
        best = cheapest(other, people)
        paid = other(*(decode(each, data.features) for each in (people, today)))
        cheaper = best.has_plan & (best.cost < paid)
        excess.append(np.where(cheaper, paid / best.cost - 1, 0))
        changed.append(cheaper & (moved(people, today) != moved(people, best.chosen)).any(axis=1))
    return Steadiness(len(people), float(np.mean(changed)), float(np.mean(excess)))
