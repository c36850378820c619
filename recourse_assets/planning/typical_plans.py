"""Plans under many guesses at the cost, which show how far plans go before any is learned."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.costs.base import PriceList
from recourse_assets.costs.distances import SumOfTerms, distance
from recourse_assets.decision.approval import Aim, Decision
from recourse_assets.decision.limits import limits_of
from recourse_assets.search.best_effort import BestEffortSearcher
from recourse_assets.search.tasks import Task

_GUESSES, _PEOPLE_A_GUESS = 16, 20
_LOG_SPREAD = 1.5
_NODE_LIMIT = 2000


def typical_plans(decision: Decision, people: Floats) -> tuple[Floats, Floats]:
    """Those of some declined `people` who have a plan, and the values that it chooses."""
    data, rng = decision.data, np.random.default_rng(decision.data.config.seed)
    quick = data.config.plans.model_copy(update={"node_limit": _NODE_LIMIT, "time_limit": None})
    decision, l1 = decision.with_settings(plans=quick), distance("l1", data)
    assert isinstance(l1, SumOfTerms)
    starts, chosen = [people[:0]], [people[:0]]
    for _ in range(_GUESSES if len(people) else 0):
        weights = pd.Series(rng.lognormal(0, _LOG_SPREAD, len(data.features)), list(data.features))
        some = people[rng.permutation(len(people))[:_PEOPLE_A_GUESS]]
        searcher = BestEffortSearcher(decision, _Weighted(l1, weights), threads=1)
        found = searcher.cheapest(Task.of(some, limits_of(data, len(some))), Aim())
        starts.append(some[found.has_plan])
        chosen.append(found.chosen[found.has_plan])
    return np.vstack(starts), np.vstack(chosen)


@dataclass(frozen=True, eq=False)
class _Weighted:
    distance: SumOfTerms
    weights: pd.Series

    def __call__(self, before: pd.DataFrame, after: pd.DataFrame) -> Floats:
        return self.distance.explain(before, after).to_numpy() @ self.weights.to_numpy()

    def price_list(self, people: Any) -> PriceList:
        prices = self.distance.price_list(people)
        return lambda name, destinations: self.weights[name] * prices(name, destinations)
