"""Keane and Smyth's case-based method (2020), as in Appendix I.1 of the cost paper."""

import numpy as np
from scipy.spatial import KDTree

from recourse_assets.arrays import Floats
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.approval import Aim, Decision
from recourse_assets.moved import forwarding
from recourse_assets.search.generators.space import Method, Space, spans

TRAINING_ROWS = 30_000
UNLIKE_NEIGHBOURS = 20
SAME_WITHIN = 0.05
"""Two numbers count as the same within this share of the range."""

__getattr__ = forwarding(__name__, "keane_smyth")


def case_based(decision: Decision, aim: Aim, *, max_changes: int, neighbours: int) -> Method:
    data, (starts, ends) = decision.data, _cases(decision, aim, max_changes)
    count = min(neighbours, len(starts))
    if not count:
        return lambda space: None
    index = KDTree(_coordinates(starts, data))
    is_number = np.array([feature.is_number for feature in data.features.values()])

    def method(space: Space) -> None:
        case = index.query(_coordinates(space.before, data), k=count, p=1)[1].ravel()
        who = np.repeat(np.arange(len(space.before)), count)
        before = space.before[who]
        # A number takes the case's step, and anything else its destination.
        wanted = np.where(is_number, before + ends[case] - starts[case], ends[case])
        space.attempt(who, space.snap(who, np.where(np.isnan(wanted), before, wanted)))

    return method


def _cases(decision: Decision, aim: Aim, max_changes: int) -> tuple[Floats, Floats]:
    """Rejected rows, and where each goes: NaN for the features that stay."""
    data = decision.data
    rows = encode(data.X[~data.holdout].drop_duplicates(), data.features)
    rows = rows[:: -(-len(rows) // TRAINING_ROWS)]
    assessed = decision.assess(rows)
    passes = assessed.passes(aim)
    rejected, approved = rows[~passes & ~np.isnan(assessed.score)], rows[passes]
    count = min(UNLIKE_NEIGHBOURS, len(approved))
    if not count or not len(rejected):
        return rows[:0], rows[:0]
    index = KDTree(_coordinates(approved, data))
    nearest = index.query(_coordinates(rejected, data), k=np.arange(count) + 1, p=1)[1]
    features = data.features.values()
    slack = SAME_WITHIN * spans(data) * [feature.is_number for feature in features]
    differs = np.abs(approved[nearest] - rejected[:, None]) > slack
    fixed = np.array([feature.action == "fixed" for feature in features])
    changes = differs.sum(axis=2)
    usable = (changes >= 1) & (changes <= max_changes) & ~(differs & fixed).any(axis=2)
    row = np.flatnonzero(usable.any(axis=1))
    first = usable[row].argmax(axis=1)
    return rejected[row], np.where(differs[row, first], approved[nearest[row, first]], np.nan)


def _coordinates(rows: Floats, data: Dataset) -> Floats:
    """Points whose L1 distance is the steps' share of their ranges, with 1 for another category."""
    parts = []
    for (name, feature), values, size in zip(
        data.features.items(), rows.T, spans(data), strict=True
    ):
        if feature.kind == "category":
            parts.append((values[:, None] == np.arange(len(feature.levels))) / 2)
        else:
            filled = np.nan_to_num(values, nan=data.reference.columns[name].mean)
            parts += [filled / size, np.isnan(values)]
    return np.column_stack(parts)
