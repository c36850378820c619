"""The allocation paper's second method: plans guided by interventional TreeSHAP."""

from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints
from recourse_assets.classifiers.attribution.shapley import approved_background, explainer
from recourse_assets.classifiers.forms import Scorer
from recourse_assets.costs.base import Cost
from recourse_assets.costs.distances import distance
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.search.generators.running import Method, run_method
from recourse_assets.search.generators.space import Space, least_of_each, log_odds, with_each

VALUES_TRIED = 101


def interventional_tree(
    classifier: Any,
    people: pd.DataFrame,
    data: Dataset,
    cost: Cost | None = None,
    cutoff: float = 0.5,
    **options: Any,
) -> pd.DataFrame:
    """Changes features in the order of their Shapley values, the most harmful first.

    Each goes to its cheapest value that brings approval, which ends the plan, or else to the one
    that scores highest. `cost` defaults to the total log-percentile shift. The table is that of
    `find_plans`, as are the `options`: margin, favourable, max_changes, overrides and progress.
    """
    cost = distance("percentile", data) if cost is None else cost
    return run_method(_prepare, classifier, people, data, cost, cutoff, **options)


def _prepare(scorer: Scorer, data: Dataset, aim: float) -> Method:
    explain = explainer(scorer, approved_background(scorer, data, aim))

    def method(space: Space) -> None:
        harm = np.where(space.free, explain(space.before).round(12), np.inf)
        chosen, height = space.before.copy(), log_odds(scorer.score_encoded(space.before))
        for turn in np.argsort(harm, axis=1, kind="stable").T:
            waiting = np.isinf(space.best_cost) & space.free[np.arange(len(turn)), turn]
            for feature in np.unique(turn[waiting]):
                _move(space, np.flatnonzero(waiting & (turn == feature)), feature, chosen, height)

    return method


def _move(space: Space, who: Ints, feature: int, chosen: Floats, height: Floats) -> None:
    """Tries one feature's values, and updates `chosen` and its log-odds `height` in place."""
    levels = list(space.data.features.values())[feature].levels
    low, high = space.ends[:, who, feature, None]
    wanted = low + (high - low) * np.linspace(0, 1, max(VALUES_TRIED, len(levels)))
    values = space.snap_feature(who, feature, wanted)
    values[:, 1:][values[:, 1:] == values[:, :-1]] = np.nan
    parent, plans = with_each(chosen[who], np.full(values.shape[1], feature), values)
    trials = space.attempt(who[parent], plans)
    reached = log_odds(trials.score)
    helps = trials.legal & (reached > height[trials.who])
    top = height.copy()
    np.maximum.at(top, trials.who[helps], reached[helps])
    best = least_of_each(trials.who, trials.cost, helps & (reached == top[trials.who]))
    chosen[trials.who[best]], height[:] = plans[best], top
