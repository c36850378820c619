"""From a classifier's form and a dataset's ties to the `Model` that the kernels read."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import logit

from recourse_assets.classifiers.forms import REFUSED, Linear, Scorer, Trees, linear_terms
from recourse_assets.config.planning import causes_first
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.search.exact.leaves import LeafMasks, leaf_masks
from recourse_assets.search.exact.records import AXIS, CUT, LINK, RULE, Model, Records

FLOAT32_ERROR = 2.0**-24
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
            level_terms[column, :count] = form.level_terms[column, :count]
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


def rounding_error(scorer: Scorer, model: Model, data: Dataset) -> float:
    """How far the margin inside `predict_proba` may lie from the one that the kernels add up."""
    assert scorer.form is not None
    if isinstance(scorer.form, Trees):
        # Libraries add leaves in float32, and each addition rounds a partial sum.
        sizes = np.abs(model.leaf_values) * (model.leaf_values > REFUSED / 2)
        largest = np.maximum.reduceat(sizes, model.first_leaves)
        additions = min(len(largest), 4 * np.sqrt(len(largest))) + 2
        return float(FLOAT32_ERROR * additions * (1 + abs(scorer.form.base) + largest.sum()))
    # A linear model may work in either precision, so watch it on some rows.
    rows = np.nan_to_num(encode(data.reference.rows.head(256), data.features))
    terms = linear_terms(scorer.form, rows)
    scores = scorer.score_encoded(rows)
    errors = (logit(scores) if scorer.link == "logit" else scores) - terms.sum(1) - scorer.form.base
    telling = np.abs(scores - 0.5) < 0.49
    seen, size = np.abs(errors[telling]), np.abs(terms[telling]).sum(axis=1)
    return float(8 * seen.max(initial=0) + 1e-13 * (1 + size.max(initial=0)))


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
