"""The method of Wachter, Mittelstadt and Russell (2017), as in Appendix I.2 of the cost paper."""

import numpy as np

from recourse_assets.arrays import Floats, Ints
from recourse_assets.moved import forwarding
from recourse_assets.search.generators.space import Space, spans

__getattr__ = forwarding(__name__, "wachter")


def descend(space: Space, *, candidates: int, steps: int, seed: int) -> None:
    rng, (people, width) = np.random.default_rng(seed), space.before.shape
    who = np.repeat(np.arange(people), candidates)
    low, high = space.ends[:, who]

    def shared(draws: Floats) -> Floats:
        """Everyone gets the same draws, so that nobody's plan depends on who else is there."""
        return np.tile(draws, (people, 1))

    # Shrinking most changes lets any feature be a candidate's largest.
    before, pull = space.before[who], shared(rng.random((candidates, width)) ** 2)
    anywhere = low + shared(rng.random((candidates, width))) * (high - low)
    stepwise = [not spec.is_number for spec in space.data.features.values()]
    position = before + np.where(stepwise, pull > 0.5, np.sqrt(pull)) * (anywhere - before)
    cost, shortfall = _attempt(space, who, position)
    # Lambda is in units of the person's mean first cost, as costs come on any scale.
    unit = np.repeat(cost.reshape(people, candidates).mean(axis=1), candidates)
    for weight, stride in zip(
        np.geomspace(0.1, 1000, steps), np.geomspace(0.3, 0.01, steps), strict=True
    ):
        noise = shared(rng.normal(size=(candidates, width))) * stride * (high - low)
        moved = np.clip(position + noise, low, high)
        new_cost, new_shortfall = _attempt(space, who, moved)
        # A candidate that is dearer than the best plan goes unscored, and descends on cost alone.
        penalty = np.nan_to_num(new_shortfall**2 - shortfall**2)
        keep = new_cost - cost + weight * unit * penalty <= 0
        position[keep], cost[keep] = moved[keep], new_cost[keep]
        shortfall[keep] = new_shortfall[keep]


def _attempt(space: Space, who: Ints, position: Floats) -> tuple[Floats, Floats]:
    """The cost of each candidate, once snapped and clamped, and the height that it lacks."""
    before, snapped = space.before[who], space.snap(who, position)
    size = np.nan_to_num(np.abs(position - before) / spans(space.data)) * (snapped != before)
    rank = np.argsort(-size, axis=1, kind="stable").argsort(axis=1)
    clamped = np.where(rank < space.limits.max_changes[who, None], snapped, before)
    trials = space.attempt(who, clamped)
    return trials.cost, np.maximum(-trials.height, 0)
