"""The values that each person might choose, with their prices.

A cost never falls as a step grows, so in each cell of a tree model only the value nearest the
person matters. Under a linear model, a link or a rule, every value on the grid does.
"""

import numpy as np

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.costs.base import AdditiveCost, PriceList
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode
from recourse_assets.errors import RecourseError
from recourse_assets.search.exact.records import BLANK, PLACE, Menu, Model
from recourse_assets.search.grid import Grid
from recourse_assets.search.models.forms import Linear, Scorer, margins
from recourse_assets.search.rules import may_choose, reach, values_between
from recourse_assets.search.tasks import Task

TIE_BREAK = 1e-9
"""The most that a step's length adds to its price, so that the shorter of two equals wins."""


def build_menu(scorer: Scorer, model: Model, data: Dataset, cost: AdditiveCost, task: Task) -> Menu:
    places = np.zeros(task.start.shape, dtype=PLACE)
    places["value"], places["low"], places["high"] = task.start, task.limits.low, task.limits.high
    price_list = cost.price_list(decode(task.start, data.features))
    cells, values, prices = [], [], []
    for column, name in enumerate(data.features):
        start = task.start[:, column]
        places["cell"][:, column] = _cells(model, column, start)
        column_cells, ends = _destinations(model, data, column, task)
        allowed = may_choose(data, name, start, ends, task.limits) & (ends != start[:, None])
        if model.axes["levels"][column]:
            allowed &= scorer.takes_level[column, column_cells]
        elif not _is_dense(model, column):
            allowed &= column_cells != places["cell"][:, column, None]
            allowed &= _lies_in_cells(model, column, ends, column_cells)
        cells.append(column_cells)
        values.append(np.broadcast_to(ends, allowed.shape))
        prices.append(np.full(allowed.shape, np.inf))
        if allowed.any():
            np.copyto(prices[-1], _prices(price_list, data, name, start, ends), where=allowed)
            _check_prices(name, prices[-1][allowed])

    form = scorer.form
    assert form is not None
    base = np.full(len(task), float(form.base))
    if isinstance(form, Linear):
        base = margins(form, task.start)
        places["pull"] = _pulls(form, model, task.start)
    return Menu(
        places,
        base,
        np.array(task.limits.max_changes),
        np.ascontiguousarray(task.taken),
        np.cumsum([0, *map(len, cells)]),
        np.concatenate(cells),
        np.ascontiguousarray(np.hstack(values)),
        np.hstack(prices),
    )


def menu_width(model: Model, data: Dataset, task: Task) -> int:
    """At least as many columns as the menu of any of these people has."""
    width = 0
    for column in range(len(data.features)):
        shared = _is_dense(model, column) or model.axes["levels"][column]
        width += len(_all_values(data, column, task)) if shared else model.axes["cells"][column]
    return int(width)


def _is_dense(model: Model, column: int) -> bool:
    tied = (model.links["cause"], model.links["effect"], model.rules["small"], model.rules["large"])
    return len(model.first_leaves) == 0 or any(column in columns for columns in tied)


def _thresholds(model: Model, column: int) -> Floats:
    axis = model.axes[column]
    return model.thresholds[axis["threshold"] :][: max(axis["cells"] - 1, 0)]


def _cells(model: Model, column: int, values: Floats) -> Ints:
    levels = model.axes["levels"][column]
    cells = values if levels else np.searchsorted(_thresholds(model, column), values)
    return np.where(np.isnan(values), BLANK, cells).astype(np.int64)


def _lies_in_cells(model: Model, column: int, ends: Floats, cells: Ints) -> Mask:
    edges = np.concatenate([[-np.inf], _thresholds(model, column), [np.inf]])
    return (edges[cells] < ends) & (ends <= edges[cells + 1])


def _all_values(data: Dataset, column: int, task: Task) -> Floats:
    """The values from the least that anyone may choose to the greatest."""
    name, start = list(data.features)[column], task.start[:, column]
    low, high = reach(data, name, start, task.limits)
    movers = (low <= high) & ((low != start) | (high != start))
    if not movers.any():
        return np.empty(0)
    return values_between(data, name, low[movers].min(), high[movers].max())


def _destinations(model: Model, data: Dataset, column: int, task: Task) -> tuple[Ints, Floats]:
    """Rising values of one feature, in one row for all or a row a person, and their cells."""
    if _is_dense(model, column) or model.axes["levels"][column]:
        values = _all_values(data, column, task)
        return _cells(model, column, values), values[None, :]
    name, start = list(data.features)[column], task.start[:, column]
    grid, thresholds = Grid.of(data.features[name]), _thresholds(model, column)
    counts = np.concatenate([[-np.inf], grid.count_below(thresholds), [np.inf]])
    firsts, lasts = grid.value(counts[:-1] + 1), grid.value(counts[1:])
    low, high = reach(data, name, start, task.limits)
    movers = (low <= high) & ((low != start) | (high != start))
    least, most = low[movers].min(initial=np.inf), high[movers].max(initial=-np.inf)
    cells = np.flatnonzero((firsts <= lasts) & (least <= lasts) & (firsts <= most) & movers.any())
    nearest = np.clip(np.clip(start, low, high)[:, None], firsts[cells], lasts[cells])
    return cells, nearest


def _prices(price_list: PriceList, data: Dataset, name: str, start: Floats, ends: Floats) -> Floats:
    feature, column = data.features[name], data.reference.columns[name]
    if feature.levels:
        prices = price_list(name, np.array(feature.levels, dtype=object)[ends[0].astype(int)])
    else:
        prices = price_list(name, ends[0] if len(ends) == 1 else ends)
    length = np.abs(ends - start[:, None])
    return prices + TIE_BREAK * length / (length + (column.high - column.low or 1))


def _check_prices(name: str, prices: Floats) -> None:
    if not (prices >= 0).all():
        raise RecourseError(
            f"The cost gives a change of {name!r} a negative or undefined price; "
            "every change must cost 0 or more."
        )


def _pulls(form: Linear, model: Model, start: Floats) -> Floats:
    known = ~np.isnan(start)
    pulls = known * np.where(model.axes["levels"], 0, form.slope)
    for link in model.links[::-1]:
        pulls[:, link["cause"]] += known[:, link["cause"]] * link["by"] * pulls[:, link["effect"]]
    return pulls
