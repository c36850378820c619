"""A table over cells as one shallow tree, in which equal neighbours share a leaf."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats, Ints
from recourse_assets.classifiers.cells import Axis, CellTable
from recourse_assets.classifiers.forms import Trees
from recourse_assets.classifiers.scoring import Domain
from recourse_assets.classifiers.structure import LEAF


def as_trees(tables: Sequence[CellTable], domain: Domain) -> Trees:
    """The form whose margin is the sum of the tables. A node comes before its children."""
    builder = _Builder()
    roots = [builder.table(*_in_best_order(table)) for table in tables]
    feature, left, right, threshold, blank_goes_left, value = map(
        np.array, zip(*builder.nodes, strict=True)
    )
    left_levels = np.zeros((len(feature), domain.takes_level.shape[1]), dtype=bool)
    for node, levels in builder.left_levels.items():
        left_levels[node, levels] = True
    return Trees(
        *(0.0, np.array(roots), feature, left, right, threshold, left_levels, blank_goes_left),
        value=value,
        has_levels=domain.has_levels,
    )


class _Builder:
    """Halves the first axis until only equal slices are together, then goes on within each."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.left_levels: dict[int, Ints] = {}

    def table(self, axes: Sequence[Axis], values: Floats) -> int:
        if not axes:
            self.nodes.append((LEAF, LEAF, LEAF, 0.0, False, float(values)))
            return len(self.nodes) - 1
        group = _groups(axes[0], values)
        member = np.unique(group, return_index=True)[1].tolist()

        def halve(first: int, last: int) -> int:
            if first == last:
                return self.table(axes[1:], values[member[first]])
            node, middle = len(self.nodes), (first + last) // 2
            self.nodes.append(None)
            left, right = halve(first, middle), halve(middle + 1, last)
            threshold = part(node, middle)
            self.nodes[node] = (axes[0].feature, left, right, threshold, blank <= middle, 0.0)
            return node

        part, blank = self._parting(axes[0], group[:-1]), int(group[-1])
        return halve(0, len(member) - 1)

    def _parting(self, axis: Axis, group: Ints) -> Callable[[int, int], float]:
        """Makes a node send the groups up to a given one left, and gives its threshold."""

        def by_levels(node: int, last: int) -> float:
            self.left_levels[node] = np.flatnonzero(group <= last)
            return 0.0

        if axis.thresholds is None:
            return by_levels
        tops = dict(zip(group.tolist(), (*axis.thresholds, np.inf), strict=True))
        return lambda node, last: tops[last]


def _groups(axis: Axis, values: Floats) -> Ints:
    """Numbers the slices along the first dimension so that those that can merge are equal.

    Levels merge with any equal one, numbers only with a neighbour. The last slice is a blank's.
    """
    slices = values.reshape(len(values), -1)
    if axis.thresholds is None:
        return np.unique(slices, axis=0, return_inverse=True)[1].ravel()
    runs = np.r_[0, (slices[1:-1] != slices[:-2]).any(axis=1).cumsum()]
    like_blank = runs[(slices[:-1] == slices[-1]).all(axis=1)]
    return np.append(runs, like_blank[0] if len(like_blank) else runs[-1] + 1)


def _in_best_order(table: CellTable) -> tuple[list[Axis], Floats]:
    """The axes with fewest groups first, so that the finest is merged separately in each slice."""
    counts = [
        _groups(axis, np.moveaxis(table.values, place, 0)).max()
        for place, axis in enumerate(table.axes)
    ]
    order = np.argsort(counts, kind="stable")
    return [table.axes[place] for place in order], table.values.transpose(order)
