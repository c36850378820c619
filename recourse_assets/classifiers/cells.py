"""Functions that are constant on the cells of a few features, tabulated by running the model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from recourse_assets.arrays import Floats, Ints
from recourse_assets.classifiers.columns import Columns
from recourse_assets.classifiers.forms import Linear
from recourse_assets.classifiers.structure import Lookups, Unreadable

MOST_CELLS = 2_000_000
_ROWS_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class Axis:
    """A feature's cells: its levels, or else the stretches between its thresholds."""

    feature: int
    thresholds: tuple[float, ...] | None
    """Rising. A value on one is in the lower cell. None for a feature with levels."""


@dataclass(frozen=True, eq=False)
class CellTable:
    axes: tuple[Axis, ...]
    values: Floats
    """One dimension an axis, with one entry a cell and then one for a blank."""


def tabulate(
    lookups: Lookups, columns: Columns, to_shrink: str = "fit it with fewer bins"
) -> list[CellTable]:
    """Each function at a point of every cell. The real preprocessing and model give the values."""
    every_axes = _axes(lookups, columns)
    points = {axes: [_points(axis, columns) for axis in axes] for axes in every_axes}
    sizes = {axes: prod(map(len, lines)) for axes, lines in points.items()}
    if sum(sizes.values()) > MOST_CELLS:
        raise Unreadable(f"its tables have over {MOST_CELLS:,} cells; {to_shrink}")
    sharing: dict[tuple[Axis, ...], list[int]] = defaultdict(list)
    for function, axes in enumerate(every_axes):
        sharing[axes].append(function)

    # A call of the model costs far more than a row does, so small grids go in together.
    batches = defaultdict(list)
    for axes, end in zip(sizes, np.cumsum(list(sizes.values())), strict=True):
        batches[end // _ROWS_AT_ONCE].append(axes)
    tables: dict[int, CellTable] = {}
    for batch in batches.values():
        rows = np.vstack([_grid(axes, points[axes], columns.domain.typical) for axes in batch])
        values = np.asarray(lookups.evaluate(columns.transformed(rows)), dtype=float)
        for axes in batch:
            own, values = values[: sizes[axes]], values[sizes[axes] :]
            shape = [len(line) for line in points[axes]]
            tables |= {
                place: CellTable(axes, own[:, place].reshape(shape).copy())
                for place in sharing[axes]
            }
    return [tables[function] for function in range(len(every_axes))]


def with_terms(form: Linear, tables: Sequence[CellTable]) -> Linear:
    """Adds tables of one feature each to a form that has no thresholds yet."""
    thresholds, blank_terms = list(form.thresholds), form.blank_terms.copy()
    cells = [
        row.copy() if named else np.zeros(1)
        for row, named in zip(form.cell_terms, form.has_levels, strict=True)
    ]
    for table in tables:
        (axis,), terms = table.axes, table.values[:-1]
        blank_terms[axis.feature] += table.values[-1]
        if axis.thresholds is None:
            cells[axis.feature][: len(terms)] += terms
            continue
        old = thresholds[axis.feature]
        both = np.union1d(old, axis.thresholds)
        tops = np.append(both, np.inf)
        terms = terms[np.searchsorted(axis.thresholds, tops)]
        terms += cells[axis.feature][np.searchsorted(old, tops)]
        jumps = terms[:-1] != terms[1:]
        thresholds[axis.feature], cells[axis.feature] = both[jumps], terms[np.append(jumps, True)]
    width = max(form.cell_terms.shape[1], *map(len, cells))
    padded = np.array([np.pad(row, (0, width - len(row))) for row in cells])
    return replace(form, thresholds=tuple(thresholds), cell_terms=padded, blank_terms=blank_terms)


def _axes(lookups: Lookups, columns: Columns) -> list[tuple[Axis, ...]]:
    """For each function, its features and where it may jump in their own units."""
    wanted = [(column, edges) for own in lookups.edges for column, edges in own.items()]
    found = iter(columns.thresholds(wanted, lookups.rounds_to))
    every_axes = []
    for own in lookups.edges:
        by_feature: dict[int, set[float]] = defaultdict(set)
        for column in own:
            by_feature[int(columns.feature[column])].update(next(found).tolist())
        every_axes.append(
            tuple(
                Axis(feature, None if columns.domain.has_levels[feature] else tuple(sorted(points)))
                for feature, points in sorted(by_feature.items())
            )
        )
    return every_axes


def _points(axis: Axis, columns: Columns) -> Floats:
    """A value in each cell, then a blank. The typical value stands in for one that is refused."""
    domain, spec = columns.domain, list(columns.data.features.values())[axis.feature]
    typical = domain.typical[axis.feature]
    if axis.thresholds is None:
        levels: Ints = np.arange(len(spec.levels))
        points = np.where(domain.takes_level[axis.feature, levels], levels, typical)
    elif spec.kind == "binary":
        points = np.array([0.0, 1.0])
    else:
        points = _inside(np.array(axis.thresholds), *columns.ranges[:, axis.feature])
    return np.append(points, np.nan if domain.takes_blank[axis.feature] else typical)


def _inside(thresholds: Floats, low: float, high: float) -> Floats:
    """Points far from the thresholds where a cell has room, as libraries flush tiny numbers."""
    if not len(thresholds):
        return np.array([low])
    below, above = thresholds[:-1], thresholds[1:]
    middles = below / 2 + above / 2
    last = max(high, np.nextafter(thresholds[-1], np.inf))
    return np.r_[min(low, thresholds[0]), np.where(middles > below, middles, above), last]


def _grid(axes: Sequence[Axis], points: Sequence[Floats], typical: Floats) -> Floats:
    rows = np.tile(typical, (prod(map(len, points)), 1))
    for axis, values in zip(axes, np.meshgrid(*points, indexing="ij"), strict=True):
        rows[:, axis.feature] = values.ravel()
    return rows
