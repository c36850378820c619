"""Trees as nodes over cells, for the kernels that walk them."""

import numpy as np

from recourse_assets.classifiers.forms import LEAF, Trees
from recourse_assets.search.exact.leaves import split_layers
from recourse_assets.search.exact.records import NODE, NONE, Forest, Model


def forest_of(trees: Trees, model: Model) -> Forest:
    nodes = np.zeros(len(trees.feature), dtype=NODE)
    nodes["input"] = np.where(trees.feature == LEAF, NONE, trees.feature)
    nodes["left"], nodes["right"] = trees.left, trees.right
    nodes["blank_left"] = trees.blank_goes_left
    by_levels = np.isin(trees.feature, np.flatnonzero(model.axes["levels"]))
    nodes["cell"][by_levels] = np.arange(by_levels.sum())
    for column in np.flatnonzero(~model.axes["levels"]):
        axis, splits = model.axes[column], trees.feature == column
        thresholds = model.thresholds[axis["threshold"] :][: axis["cells"] - 1]
        nodes["cell"][splits] = np.searchsorted(thresholds, trees.threshold[splits])

    depths = np.zeros(len(nodes), dtype=np.int64)
    for depth, layer in enumerate(split_layers(trees), start=1):
        depths[trees.left[layer]] = depths[trees.right[layer]] = depth
    return Forest(
        roots=trees.roots.astype(np.int64),
        folds=np.repeat(np.arange(len(model.bases)), np.diff(model.first_trees)),
        nodes=nodes,
        values=trees.value.astype(float),
        left_levels=np.ascontiguousarray(trees.left_levels[by_levels]),
        first_cells=np.cumsum([0, *(model.axes["cells"] + 1)]),
        leaves=int((trees.feature == LEAF).sum()),
        path_lengths=int(depths[trees.feature == LEAF].sum()),
        depth=int(depths.max()),
    )
