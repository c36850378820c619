"""The allocation paper's second method: plans guided by interventional TreeSHAP."""

import numpy as np

from recourse_assets.arrays import Floats, Ints
from recourse_assets.classifiers.attribution.shapley import explainer
from recourse_assets.decision.approval import Aim, Decision
from recourse_assets.moved import forwarding
from recourse_assets.search.generators.space import (
    Method,
    Space,
    least_of_each,
    with_each,
)

VALUES_TRIED = 101

__getattr__ = forwarding(__name__, "interventional_tree")


def most_harmful_first(decision: Decision, aim: Aim) -> Method:
    explain = explainer(decision.scorer, decision.background(aim))
    # A feature answers for the harm of whatever it moves.
    moves = decision.for_plans.sources(*decision.for_plans.values)

    def method(space: Space) -> None:
        chosen, before = space.before.copy(), decision.assess(space.before)
        harm = np.where(space.free, (explain(before.values) @ moves).round(12), np.inf)
        height = space.height(before)
        for turn in np.argsort(harm, axis=1, kind="stable").T:
            waiting = np.isinf(space.best_cost) & space.free[np.arange(len(turn)), turn]
            for feature in np.unique(turn[waiting]):
                _move(space, np.flatnonzero(waiting & (turn == feature)), feature, chosen, height)

    return method


def _move(space: Space, who: Ints, feature: int, chosen: Floats, height: Floats) -> None:
    """Tries one feature's values, and updates `chosen` and its `height` in place."""
    levels = list(space.data.features.values())[feature].levels
    low, high = space.ends[:, who, feature, None]
    wanted = low + (high - low) * np.linspace(0, 1, max(VALUES_TRIED, len(levels)))
    values = space.snap_feature(who, feature, wanted)
    values[:, 1:][values[:, 1:] == values[:, :-1]] = np.nan
    parent, plans = with_each(chosen[who], np.full(values.shape[1], feature), values)
    trials = space.attempt(who[parent], plans)
    reached = trials.height
    helps = trials.legal & (reached > height[trials.who])
    top = height.copy()
    np.maximum.at(top, trials.who[helps], reached[helps])
    best = least_of_each(trials.who, trials.cost, helps & (reached == top[trials.who]))
    chosen[trials.who[best]], height[:] = plans[best], top
