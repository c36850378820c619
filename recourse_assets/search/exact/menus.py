"""The values that each person might choose, with their costs.

A cost never falls as a step grows, so in each of the model's cells only the value nearest the
person matters. For a feature that has a slope, or that a formula reads, every value does.
"""

import numpy as np

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.forms import Scorer
from recourse_assets.costs.base import AdditiveCost, PriceList
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import Encoded
from recourse_assets.decision.grid import Grid
from recourse_assets.decision.moves import check_value_count, may_choose, reach
from recourse_assets.errors import RecourseError
from recourse_assets.search.exact.records import BLANK, PLACE, VARIES, Menu, Model
from recourse_assets.search.tasks import Task

Destinations = tuple[Ints, Floats, Mask]
"""For one feature: rising cells; their values, in one row for all or a row a person; and who may
choose which."""


def build_menu(scorer: Scorer, model: Model, data: Dataset, cost: AdditiveCost, task: Task) -> Menu:
    places = np.zeros(task.start.shape, dtype=PLACE)
    places["value"], places["low"], places["high"] = task.start, task.limits.low, task.limits.high
    parts, is_free = [], np.any((task.limits.rise > 0) | (task.limits.fall > 0), axis=0)
    for column in range(len(data.features)):
        places["cell"][:, column] = _cells(model, column, task.start[:, column])
        if not is_free[column]:
            parts.append(_nowhere(task))
        elif model.axes["levels"][column]:
            parts.append(_every_level(scorer, model, data, column, task))
        elif _needs_every_value(model, column):
            parts.append(_every_value(model, data, column, task))
        else:
            parts.append(_nearest_values(model, data, column, task, places["cell"][:, column]))

    first_columns = np.cumsum([0, *(len(cells) for cells, _, _ in parts)])
    values, costs = np.empty((2, len(task), first_columns[-1]))
    price_list = cost.price_list(Encoded(task.start, data.features))
    for column, name in enumerate(data.features):
        cells, ends, allowed = parts[column]
        if len(cells):
            block = np.s_[:, first_columns[column] : first_columns[column + 1]]
            values[block], costs[block] = ends, _costs(price_list, data, name, ends, allowed)

    return Menu(
        places,
        np.array(task.limits.max_changes),
        np.ascontiguousarray(task.taken),
        first_columns,
        np.concatenate([cells for cells, _, _ in parts]),
        values,
        costs,
    )


def menu_width(model: Model, data: Dataset, task: Task) -> int:
    """At least as many columns as the menu of any of these people has."""
    return sum(
        _steps_in_reach(data, column, task)[1]
        if _needs_every_value(model, column)
        else int(model.axes["cells"][column])
        for column in range(len(data.features))
    )


def _needs_every_value(model: Model, column: int) -> bool:
    return bool(model.axes["in_formulas"][column] or model.slopes[:, column : column + 1].any())


def _nowhere(task: Task) -> Destinations:
    nothing = np.empty((len(task), 0))
    return np.empty(0, dtype=np.int64), nothing, nothing.astype(bool)


def _every_level(
    scorer: Scorer, model: Model, data: Dataset, column: int, task: Task
) -> Destinations:
    name, start = list(data.features)[column], task.start[:, column]
    levels = np.arange(len(data.features[name].levels), dtype=float)
    allowed = may_choose(data, name, start, levels[None], task.limits) & (levels != start[:, None])
    allowed &= scorer.takes_level[column, : len(levels)]
    wanted = allowed.any(axis=0)
    return _cells(model, column, levels[wanted]), levels[None, wanted], allowed[:, wanted]


def _every_value(model: Model, data: Dataset, column: int, task: Task) -> Destinations:
    """Each person's row runs up from their own least value."""
    name, start = list(data.features)[column], task.start[:, column, None]
    first, width = _steps_in_reach(data, column, task)
    high = reach(data, name, start[:, 0], task.limits)[1][:, None]
    shared = np.unique(first[~np.isnan(first)])
    counts = (shared if len(shared) == 1 else first)[:, None] + np.arange(width)
    ends = Grid.of(data.features[name]).value(counts)
    allowed = (ends <= high) & (ends != start) & ~np.isnan(first)[:, None]
    if len(ends) == 1 or not model.axes["direct"][column]:
        cells = _cells(model, column, ends[0])
    else:
        cells = np.full(width, VARIES)
    # A cost is asked only about values that exist.
    return cells, ends if len(ends) == 1 else np.where(allowed, ends, start), allowed


def _nearest_values(
    model: Model, data: Dataset, column: int, task: Task, own_cells: Ints
) -> Destinations:
    name, start = list(data.features)[column], task.start[:, column]
    low, high = reach(data, name, start, task.limits)
    grid, (least, most) = Grid.of(data.features[name]), _extremes(start, low, high)
    if least > most or not model.axes["direct"][column]:
        return _nowhere(task)
    counts = np.concatenate([[-np.inf], grid.count_below(_thresholds(model, column)), [np.inf]])
    firsts = np.maximum(grid.value(counts[:-1] + 1), least)
    lasts = np.minimum(grid.value(counts[1:]), most)
    cells = np.flatnonzero(firsts <= lasts)
    low, high = low[:, None], high[:, None]
    ends = np.maximum(np.maximum(start[:, None], low), firsts[cells])
    np.minimum(ends, lasts[cells], out=ends)
    np.minimum(ends, high, out=ends)
    return cells, ends, (ends >= low) & (ends >= firsts[cells]) & (cells != own_cells[:, None])


def _steps_in_reach(data: Dataset, column: int, task: Task) -> tuple[Floats, int]:
    """Each person's first count on the grid, NaN if they can't move, and the most that any has."""
    name, start = list(data.features)[column], task.start[:, column]
    grid, (low, high) = Grid.of(data.features[name]), reach(data, name, start, task.limits)
    first = np.where(_can_move(start, low, high), grid.count_below(low), np.nan)
    width = np.fmax.reduce(grid.count_below(high) - first + 1, initial=0)
    check_value_count(data, name, width)
    return first, int(width)


def _can_move(start: Floats, low: Floats, high: Floats) -> Mask:
    return (low <= high) & ((low != start) | (high != start))


def _extremes(start: Floats, low: Floats, high: Floats) -> tuple[float, float]:
    """The least and greatest value that anyone who can move may choose."""
    movers = _can_move(start, low, high)
    return low.min(where=movers, initial=np.inf), high.max(where=movers, initial=-np.inf)


def _thresholds(model: Model, column: int) -> Floats:
    axis = model.axes[column]
    return model.thresholds[axis["threshold"] :][: max(axis["cells"] - 1, 0)]


def _cells(model: Model, column: int, values: Floats) -> Ints:
    if not model.axes["direct"][column]:
        return np.zeros(len(values), dtype=np.int64)
    levels = model.axes["levels"][column]
    cells = values if levels else np.searchsorted(_thresholds(model, column), values)
    return np.where(np.isnan(values), BLANK, cells).astype(np.int64)


def _costs(price_list: PriceList, data: Dataset, name: str, ends: Floats, allowed: Mask) -> Floats:
    if levels := data.features[name].levels:
        prices = price_list(name, np.array(levels, dtype=object)[ends[0].astype(int)])
    else:
        prices = price_list(name, ends[0] if len(ends) == 1 else ends)
    costs = np.where(allowed, prices, np.inf)
    if not costs.min() >= 0:
        raise RecourseError(
            f"The cost gives a change of {name!r} a negative or undefined price; "
            "every change must cost 0 or more."
        )
    return costs
