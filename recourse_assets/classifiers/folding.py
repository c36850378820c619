"""Folds the preprocessing into an estimator's structure, which gives a form over the features."""

from dataclasses import replace
from functools import singledispatch

import numpy as np

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.cell_trees import as_trees
from recourse_assets.classifiers.cells import Axis, CellTable, tabulate, with_terms
from recourse_assets.classifiers.columns import Columns
from recourse_assets.classifiers.forms import REFUSED, Linear, Trees
from recourse_assets.classifiers.pipelines import Shape
from recourse_assets.classifiers.rewriting import add_nodes, graft, route_gaps, unfolded
from recourse_assets.classifiers.scoring import Domain
from recourse_assets.classifiers.structure import (
    LEAF,
    Ensemble,
    Lookups,
    Nodes,
    Structure,
    Terms,
    Unreadable,
    Weights,
    join,
    just_below,
)


@singledispatch
def fold(model: Structure, columns: Columns, flip: bool) -> Trees | Linear:
    """The form of the model's margin, or of its negative if `flip`."""
    raise NotImplementedError(type(model))


@fold.register
def _fold_weights(model: Weights, columns: Columns, flip: bool) -> Linear:
    sign, domain = -1.0 if flip else 1.0, columns.domain
    plain = ~(columns.is_binned | columns.is_coded)
    columns.require(np.flatnonzero(model.weights * plain), Shape.AFFINE)
    weights = np.zeros((len(columns.feature), len(domain.typical)))
    weights[np.arange(len(weights)), columns.feature] = sign * model.weights
    steps = _step_terms(weights * columns.is_binned[:, None], columns)
    weights[columns.is_binned] = 0

    def terms(values: Floats) -> Floats:
        return np.nan_to_num(values) @ weights

    is_number = np.array([spec.is_number for spec in columns.data.features.values()])
    at_levels = terms(columns.at_levels)
    # Unused numbers stay put, as an encoder may refuse their other values.
    ends = np.where(is_number & weights.any(axis=0), columns.ranges, domain.typical)
    at_low, at_high = terms(columns.of_rows(ends))
    low, high = columns.ranges
    slope = np.where(is_number, (at_high - at_low) / (high - low), at_levels[1] - at_levels[0])
    slope[domain.has_levels] = 0
    at_zero = np.where(is_number, at_low - slope * low, at_levels[0])
    level_terms = (at_levels - at_zero).T[:, : domain.takes_level.shape[1]]
    form = Linear(
        base=sign * model.base + at_zero.sum(),
        slope=slope,
        thresholds=(np.zeros(0),) * len(slope),
        cell_terms=np.where(domain.takes_level, level_terms * domain.has_levels[:, None], REFUSED),
        blank_terms=np.where(domain.takes_blank, terms(columns.at_blank) - at_zero, 0.0),
        has_levels=domain.has_levels,
    )
    for feature in np.unique(columns.feature[columns.is_coded]).tolist():
        sources = (source for source in columns.wiring.sources if source.feature == feature)
        codes = np.unique([float(code) for source in sources for code in source.codes])
        rows = np.tile(domain.typical, (len(codes), 1))
        rows[:, feature] = codes
        on_the_line = at_zero[feature] + slope[feature] * codes
        departures = terms(columns.of_rows(rows))[:, feature] - on_the_line
        steps.append(_only_at(feature, codes, departures))
    return with_terms(form, steps)


def _only_at(feature: int, values: Floats, terms: Floats) -> CellTable:
    """Zero, but for each of the rising `values`, which has a cell to itself."""
    thresholds = np.column_stack([just_below(values), values]).ravel()
    cells = np.zeros(len(thresholds) + 2)
    cells[1:-1:2] = terms
    return CellTable((Axis(feature, tuple(thresholds)),), cells)


def _step_terms(weights: Floats, columns: Columns) -> list[CellTable]:
    """One table a feature. `weights` has a row a column, and a column a feature."""
    weights = weights[:, weights.any(axis=0)]
    lookups = Lookups(
        [dict.fromkeys(np.flatnonzero(own)[:1]) for own in weights.T],
        lambda table: np.nan_to_num(columns.as_numbers(table)) @ weights,
    )
    return tabulate(lookups, columns)


@fold.register
def _fold_terms(model: Terms, columns: Columns, flip: bool) -> Trees | Linear:
    sign, domain = -1.0 if flip else 1.0, columns.domain
    tables = [
        CellTable(table.axes, np.nan_to_num(sign * table.values, nan=REFUSED))
        for table in tabulate(model.lookups, columns)
    ]
    if all(len(table.axes) == 1 for table in tables):
        return with_terms(_constant(sign * model.base, domain), tables)
    trees = replace(as_trees(tables, domain), base=sign * model.base)
    return _without_refused_levels(trees, domain.takes_level)


def _constant(base: float, domain: Domain) -> Linear:
    count = len(domain.typical)
    return Linear(
        base=base,
        slope=np.zeros(count),
        thresholds=(np.zeros(0),) * count,
        cell_terms=np.where(domain.takes_level, 0.0, REFUSED),
        blank_terms=np.zeros(count),
        has_levels=domain.has_levels,
    )


@fold.register
def _fold_ensemble(model: Ensemble, columns: Columns, flip: bool) -> Trees:
    roots, nodes = join(model.trees)
    if model.absent_is_blank and columns.is_sparse:
        if model.gap not in (None, (0, 0)):
            raise Unreadable("XGBoost has both sparse input and its own value for a blank")
        model = replace(model, gap=(0.0, 0.0))
    is_split = nodes.column != LEAF
    computed = nodes.column >= len(columns.feature)
    column = np.where(is_split & ~computed, nodes.column, 0)
    on_table = computed | (is_split & columns.is_binned[column])
    on_number = is_split & columns.is_number[column] & ~on_table
    columns.require(np.unique(column[on_number]), Shape.RISING)
    if any(on_number[node] for node in nodes.codes):
        raise Unreadable("the model takes a number as categories; declare it as a category")

    every = np.arange(len(column))
    left_levels = np.column_stack(
        [_goes_left(model, nodes, every, values[column]) for values in columns.at_levels]
    )
    no_left, yes_left = left_levels[:, 0], left_levels[:, 1]
    threshold = np.select([no_left != yes_left, no_left], [0.5, np.inf], -np.inf)
    threshold[on_number] = columns.last_at_most(
        column[on_number], nodes.threshold[on_number], model.rounds_to
    )
    # An encoder may put yes below no, and then the children change places.
    swap = is_split & (columns.kind[column] == "binary") & yes_left & ~no_left & ~on_table
    by_level = is_split & columns.domain.has_levels[columns.feature[column]]
    trees = Trees(
        base=model.base,
        roots=roots,
        feature=np.where(is_split, columns.feature[column], LEAF),
        left=np.where(swap, nodes.right, nodes.left),
        right=np.where(swap, nodes.left, nodes.right),
        threshold=np.where(is_split & ~by_level, threshold, 0.0),
        left_levels=left_levels[:, : columns.domain.takes_level.shape[1]] & by_level[:, None],
        blank_goes_left=_goes_left(model, nodes, every, columns.at_blank[column]) ^ swap,
        value=nodes.value,
        has_levels=columns.domain.has_levels,
    )
    if on_table.any():
        trees = _with_tests(trees, model, nodes, np.flatnonzero(on_table), columns)
    if model.gap is not None:
        heeding = np.flatnonzero(on_number & nodes.heeds_gap)
        trees = _with_gaps(trees, model, nodes, heeding, columns)
    trees = unfolded(trees, model.to_shrink) if len(trees.feature) > len(column) else trees
    if flip:
        trees = replace(trees, base=-trees.base, value=-trees.value)
    return _without_refused_levels(trees, columns.domain.takes_level)


def _goes_left(model: Ensemble, nodes: Nodes, splits: Ints, values: Floats) -> Mask:
    """Where each of `splits` sends its own entry of `values`, by the library's rule."""
    values = values.astype(model.rounds_to).astype(float)
    left = values <= nodes.threshold[splits]
    for place in np.flatnonzero(np.isin(splits, list(nodes.codes))):
        left[place] = (
            np.trunc(values[place]) in nodes.codes[splits[place]]
        ) == model.listed_go_left
    blank = np.isnan(values)
    if model.gap is not None:
        blank |= nodes.heeds_gap[splits] & (model.gap[0] <= values) & (values <= model.gap[1])
    return np.where(blank, nodes.blank_goes_left[splits], left)


def _with_tests(
    trees: Trees, model: Ensemble, nodes: Nodes, splits: Ints, columns: Columns
) -> Trees:
    """Replaces `splits`, whose columns are binned or computed, by tests of the features."""
    binned = np.flatnonzero(columns.is_binned).tolist()
    lookups = Lookups(
        [{column: None} for column in binned], lambda table: columns.as_numbers(table)[:, binned]
    )
    tables = dict(zip(binned, tabulate(lookups, columns), strict=True))
    if model.computed:
        computed = tabulate(model.computed, columns, model.to_shrink)
        tables |= dict(enumerate(computed, start=len(columns.feature)))
    places, tests = [], []
    for column, table in tables.items():
        own = splits[nodes.column[splits] == column]
        values, cells = np.unique(table.values, return_inverse=True)
        left = _goes_left(model, nodes, np.repeat(own, len(values)), np.tile(values, len(own)))
        ways, way = np.unique(left.reshape(len(own), len(values)), axis=0, return_inverse=True)
        places += [own[way.ravel() == number] for number in range(len(ways))]
        tests += [CellTable(table.axes, goes_left[cells] * 1.0) for goes_left in ways]
    return graft(trees, places, as_trees(tests, columns.domain), model.to_shrink)


def _with_gaps(
    trees: Trees, model: Ensemble, nodes: Nodes, splits: Ints, columns: Columns
) -> Trees:
    """Sends the numbers that the library takes for blanks the way of blanks, at `splits`."""
    assert model.gap is not None
    used, which = np.unique(nodes.column[splits], return_inverse=True)
    limits = np.repeat([np.nextafter(model.gap[0], -np.inf), model.gap[1]], len(used))
    after, until = columns.last_at_most(np.tile(used, 2), limits, model.rounds_to).reshape(2, -1)
    occurs = np.array(
        [_occurs(columns, *gap) for gap in zip(used, after, until, strict=True)], dtype=bool
    )
    after, until, left = after[which], until[which], nodes.blank_goes_left[splits]
    astray = occurs[which] & np.where(
        left, until > trees.threshold[splits], after < trees.threshold[splits]
    )
    if not astray.any():
        return trees
    return route_gaps(trees, splits[astray], after[astray], until[astray], left[astray])


def _occurs(columns: Columns, column: int, after: float, until: float) -> bool:
    """Whether a person or a plan could have a value in (after, until].

    A centred column is zero at the feature's mean, to the last bit. Nobody is there unless the
    mean is a short decimal or the table holds it, and routing it would multiply the leaves.
    """
    if columns.kind[column] == "integer":
        return bool(np.floor(until) > after)
    values = columns.data.X[list(columns.data.features)[columns.feature[column]]].to_numpy(float)
    values = np.append(values, [0.0, float(f"{(after + until) / 2:.12g}")])
    return bool(((after < values) & (values <= until)).any())


def _without_refused_levels(trees: Trees, takes_level: Mask) -> Trees:
    """Adds a stump for each feature with levels that the classifier can't score."""
    for feature in np.flatnonzero(~takes_level.all(axis=1)):
        root = len(trees.feature)
        trees = add_nodes(
            replace(trees, roots=np.append(trees.roots, root)),
            feature=[feature, LEAF, LEAF],
            left=[root + 1, LEAF, LEAF],
            right=[root + 2, LEAF, LEAF],
            left_levels=np.outer([True, False, False], takes_level[feature]),
            blank_goes_left=[True, False, False],
            value=[0.0, 0.0, REFUSED],
        )
    return trees
