"""Checks a form against the model, so that a misread model is never used in a proof."""

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.forms import REFUSED, Form, unseen_as_blank
from recourse_assets.classifiers.scoring import Domain
from recourse_assets.classifiers.structure import Unreadable
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode

PROBES = 1024
TOLERANCE = 1e-5  # XGBoost adds its leaves up in float32


def check_scores(scores: Floats, low: Floats, high: Floats, *, are_chances: bool) -> None:
    """Refuses a form by which the model's `scores` should lie between `low` and `high`."""
    refused = np.isnan(scores) & (high < REFUSED / 2)
    scores, low, high = scores[~refused], low[~refused], high[~refused]
    size = 1 if are_chances else np.abs(scores).clip(np.abs(scores).mean())
    error = np.maximum(low - scores, scores - high)
    if not np.all(error <= TOLERANCE * size):
        raise Unreadable(
            f"its structure, as read, differs from its own scores by up to {error.max():.2g}"
        )


def probe_rows(form: Form, domain: Domain, data: Dataset) -> Floats:
    """Real rows, with from none to all of their values replaced by awkward ones."""
    rng = np.random.default_rng(0)
    real = unseen_as_blank(encode(data.reference.rows, data.features), domain.has_levels)
    real = np.vstack([real[domain.holds(real)], domain.typical])
    rows = real[rng.integers(len(real), size=PROBES)]
    share = np.linspace(0, 1, PROBES)
    for position, (name, feature) in enumerate(data.features.items()):
        if feature.has_levels:
            values = np.flatnonzero(domain.takes_level[position, : len(feature.levels)]) * 1.0
        elif feature.kind == "binary":
            values = np.array([0.0, 1.0])
        else:
            column = data.reference.columns[name]
            values = np.array([column.low, column.high, np.clip(0, column.low, column.high)])
            splits = _beside(form.split_points(position), feature.kind)
            values = np.concatenate([values, feature.special, splits])
        awkward = rng.choice(values, PROBES)
        if domain.takes_blank[position]:
            awkward[rng.random(PROBES) < 0.1] = np.nan
        rows[:, position] = np.where(rng.random(PROBES) < share, awkward, rows[:, position])
    return rows


def _beside(points: Floats, kind: str) -> Floats:
    if kind == "integer":
        return np.concatenate([np.floor(points), np.floor(points) + 1])
    # Libraries flush the very smallest numbers to zero at different points.
    beside = np.concatenate([points, np.nextafter(points, np.inf)])
    return np.where(np.abs(beside) < 1e-30, 0.0, beside)
