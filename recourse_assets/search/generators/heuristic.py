"""Good plans for any classifier and any cost, from nothing but their answers.

A beam search changes one feature at a time until it is approved, and the plan is then pared
back. Later passes repeat this with finer steps, and from the best plan with one change undone.
Nothing is drawn for a person or shared between people, so order and chunks can't matter.
"""

import numpy as np

from recourse_assets.arrays import Floats, Ints
from recourse_assets.decision.grid import Grid
from recourse_assets.decision.moves import changed
from recourse_assets.search.generators.space import Space, Trials, least_of_each, with_each

PASSES = 4
_STRIDES = np.array([1, 4, 8, 16, 32, 64, 128, 192, 256, 384, 512, 768, 1024]) / 1024
_KEPT_SHARES = np.r_[0, 1 / 4, 1 - 0.5 ** np.arange(1, 15)]
_LEAPS = 48
_CELLS_AT_ONCE = 1_000_000  # people times options times features, which memory grows with

Menu = tuple[Ints, Floats]
"""The feature of each option, and its value for each person; NaN where a person lacks it."""


def best_found(everyone: Space, starts: Floats) -> Floats:
    """Each person's own changes in an approved plan, or a row of NaN.

    `starts` holds plans to improve on, in the same form.
    """
    plans, features = np.empty(starts.shape), everyone.data.features.values()
    options = sum(len(spec.levels) or 2 * len(_STRIDES) for spec in features)
    for rows, space in everyone.parts(max(1, _CELLS_AT_ONCE // (options * len(features)))):
        who = np.flatnonzero(~np.isnan(starts[rows]).all(axis=1))
        _search(space, space.attempt(who, starts[rows][who]))
        plans[rows] = space.best
    return plans


def _pare(space: Space, who: Ints) -> None:
    """Shortens or drops the changes of these people's best plans while they stay approved."""
    who = who[np.isfinite(space.best_cost[who])]
    while len(who):
        cost = space.best_cost[who]
        parent, plans = with_each(space.best[who], *_retreats(space, who, _KEPT_SHARES))
        space.attempt(who[parent], plans)
        who = who[space.best_cost[who] < cost]


def _search(space: Space, starts: Trials) -> None:
    who = np.arange(len(space.before))
    origin = space.attempt(who, space.before).height
    who = who[(origin <= 0) & space.free.any(axis=1)]
    if not len(who):
        return
    ends = space.ends.copy()
    menu = _menu(space, ends)
    if (short := starts.legal & (starts.height <= 0)).any():
        _climb(space, menu, origin, starts.who[short], starts.chosen[short])
    _climb(space, menu, origin, who, space.before[who])
    _climb(space, menu, origin, *_leap(space, who))
    _pare(space, who)
    who = who[np.isfinite(space.best_cost[who])]
    for done in range(1, PASSES):
        if not len(who):
            break
        cost = space.best_cost[who]
        _narrow(space, ends, who)
        parent, undone = with_each(space.best[who], *_retreats(space, who, np.array([0, 0.5])))
        if done == 1:
            parent, undone = np.r_[parent, : len(who)], np.vstack([undone, space.before[who]])
        _climb(space, _menu(space, ends), origin, who[parent], undone)
        who = who[space.best_cost[who] < cost]
        _pare(space, who)


def _climb(space: Space, menu: Menu, origin: Floats, who: Ints, chosen: Floats) -> None:
    """Beam search from the plans `chosen`. `origin` is everyone's height with no change."""
    features, values = menu
    height = space.height(space.assess(who, chosen))
    for _ in range(space.before.shape[1] + 4):
        parent, plans = with_each(chosen, features, values[who])
        who, floor = who[parent], height[parent]
        few = changed(space.before[who], plans).sum(axis=1) <= space.limits.max_changes[who]
        trials = space.attempt(who[few], plans[few])
        who, height = trials.who, trials.height
        rising = (height > floor[few]) & (trials.cost < space.best_cost[who])
        dearness = -(np.minimum(height, 0) - origin[who]) / np.maximum(trials.cost, 1e-12)
        beam = np.unique(
            np.r_[
                least_of_each(who, dearness, rising & trials.legal, count=2),
                least_of_each(who, -height, rising & trials.legal),
                # A plan that breaks a rule between features may be one change from keeping it.
                least_of_each(who, dearness, rising & ~trials.legal & (height > 0)),
            ]
        )
        if not len(beam):
            return
        who, chosen, height = who[beam], trials.chosen[beam], height[beam]


def _leap(space: Space, who: Ints) -> tuple[Ints, Floats]:
    """Tries many changes at once, which crosses ground where no single change helps.

    Returns the highest place reached by each person who still has no plan.
    """
    rng, width = np.random.default_rng(0), space.before.shape[1]
    shares = np.clip(rng.uniform(-0.5, 1.5, (_LEAPS, width)), 0, 1)
    named = [spec.kind == "category" for spec in space.data.features.values()]
    shares = np.where(named, rng.random(shares.shape), shares)
    leap, who = np.tile(np.arange(_LEAPS), len(who)), np.repeat(who, _LEAPS)
    low, high = space.ends[:, who]
    priority = np.where(space.free[who], rng.random(shares.shape)[leap], np.inf)
    count = np.minimum(space.limits.max_changes[who], 2 + leap % width)
    moves = priority.argsort(axis=1).argsort(axis=1) < count[:, None]
    wanted = np.where(moves, low + shares[leap] * (high - low), space.before[who])
    trials = space.attempt(who, space.snap(who, wanted))
    stuck = trials.legal & np.isinf(space.best_cost[who])
    highest = least_of_each(who, -trials.height, stuck)
    return who[highest], trials.chosen[highest]


def _menu(space: Space, ends: Floats) -> Menu:
    """Every level, and for numbers some strides towards each of `ends`."""
    everyone, options = np.arange(len(space.before)), {}
    for column, spec in enumerate(space.data.features.values()):
        if not space.free[:, column].any():
            continue
        start = space.before[:, column, None]
        if spec.has_levels:
            wanted = np.tile(np.arange(len(spec.levels), dtype=float), (len(start), 1))
        else:
            strides = (start + (end[:, column, None] - start) * _STRIDES for end in ends)
            wanted = np.hstack([start, *strides])
        options[column] = space.snap_feature(everyone, column, wanted)
    return _distinct(options)


def _retreats(space: Space, who: Ints, shares: Floats) -> Menu:
    """Values between the start and the best plan: `shares` of each change, and one step less."""
    options = {}
    for column, spec in enumerate(space.data.features.values()):
        start, end = space.before[who, column, None], space.best[who, column, None]
        if spec.kind == "category":
            options[column] = start
        elif space.free[:, column].any():
            grid = Grid.of(spec)
            back = grid.value(grid.count_below(end) - np.sign(end - start))
            back = np.clip(back, np.minimum(start, end), np.maximum(start, end))
            wanted = np.hstack([start + (end - start) * shares, back])
            options[column] = space.snap_feature(who, column, wanted)
    return _distinct(options)


def _narrow(space: Space, ends: Floats, who: Ints) -> None:
    """Pulls `ends` in to about where a change on its own costs as much as the best plan."""
    numbers = [spec.is_number for spec in space.data.features.values()]
    for end in ends:
        row, column = np.nonzero((space.free & numbers & changed(space.before, end))[who])
        person, line = who[row], np.arange(len(row))
        plans = space.before[person]
        near, far = plans[line, column], end[person, column]
        for _ in range(8):
            plans[line, column] = middle = (near + far) / 2
            affordable = space.price(person, space.snap(person, plans)) < space.best_cost[person]
            near, far = np.where(affordable, middle, near), np.where(affordable, far, middle)
        end[person, column] = far


def _distinct(options: dict[int, Floats]) -> Menu:
    for values in options.values():
        values.sort(axis=1)
        values[:, 1:][values[:, 1:] == values[:, :-1]] = np.nan
    features = np.repeat(list(options), [values.shape[1] for values in options.values()])
    return features, np.hstack(list(options.values()))
