"""From a classifier's form and a dataset's ties to the `Model` that the kernels read."""

from weakref import WeakKeyDictionary

import numpy as np

from recourse_assets.classifiers.forms import Linear, Trees
from recourse_assets.config.planning import causes_first
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.search.exact.leaves import LeafMasks, leaf_masks
from recourse_assets.search.exact.records import AXIS, CUT, LINK, RULE, Model, Records

_masks_of: WeakKeyDictionary[Trees, LeafMasks] = WeakKeyDictionary()


def prepare(form: Trees | Linear, data: Dataset) -> Model:
    features, columns = list(data.features.values()), data.reference.columns
    links, rules = _links(data), _rules(data)
    axes = np.zeros(len(features), dtype=AXIS)
    axes["span"] = [columns[name].high - columns[name].low or 1 for name in data.features]
    axes["levels"] = [feature.has_levels for feature in features]
    axes["unordered"] = [feature.kind == "category" for feature in features]
    axes["pushed"][links["effect"]] = True
    level_terms = np.zeros((len(features), max(len(feature.levels) for feature in features) + 1))
    if isinstance(form, Linear):
        for column, feature in enumerate(features):
            count = len(feature.levels)
            level_terms[column, :count] = form.cell_terms[column, :count]
        floats, ints = np.empty(0), np.empty(0, dtype=np.int64)
        cuts, masks = np.empty(0, dtype=CUT), ints.reshape(0, 0)
        return Model(axes, links, rules, level_terms, floats, ints, floats, cuts, masks, ints)

    leaves = _masks_of[form] = _masks_of.get(form) or leaf_masks(form, features)
    counts = np.array([len(thresholds) for thresholds in leaves.thresholds])
    axes["cells"], axes["threshold"] = counts + 1, np.cumsum(counts) - counts
    axes["cut"] = leaves.first_cuts
    return Model(
        axes,
        links,
        rules,
        level_terms,
        np.concatenate(leaves.thresholds),
        leaves.first_leaves,
        leaves.leaf_values,
        leaves.cuts,
        leaves.masks,
        leaves.excluded,
    )


def _links(data: Dataset) -> Records:
    names, rows = list(data.features), []
    for link in causes_first(data.config.plans.links):
        whole = data.features[link.moves].kind == "integer"
        rounds = whole and (data.features[link.feature].kind == "real" or link.by % 1 != 0)
        cause, effect = names.index(link.feature), names.index(link.moves)
        rows.append((cause, effect, link.by, whole, 0.5 if rounds else 0))
    return np.array(rows, dtype=LINK)


def _rules(data: Dataset) -> Records:
    position = list(data.features).index
    rules = data.config.plans.rules
    rows = [(position(r.feature), position(r.at_most), r.times, r.plus) for r in rules]
    return np.array(rows, dtype=RULE)
