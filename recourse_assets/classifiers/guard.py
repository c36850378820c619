"""Checks a form against `predict_proba`, so that a misread model is never used in a proof."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.forms import Linear, Trees, margins, unseen_as_blank
from recourse_assets.classifiers.scoring import Domain
from recourse_assets.classifiers.structure import Unreadable
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode

PROBES = 1024
TOLERANCE = 1e-5  # XGBoost adds its leaves up in float32


def check_form(
    form: Trees | Linear,
    link: str,
    predict: Callable[[Floats], Floats],
    domain: Domain,
    data: Dataset,
) -> None:
    rows = _probe_rows(form, domain, data)
    read = margins(form, rows)
    error = np.abs((expit(read) if link == "logit" else read) - predict(rows)).max()
    if not error <= TOLERANCE:
        raise Unreadable(f"its structure, as read, differs from predict_proba by up to {error:.2g}")


def _probe_rows(form: Trees | Linear, domain: Domain, data: Dataset) -> Floats:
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
            if isinstance(form, Trees):
                values = np.append(values, _beside_splits(form, position, feature.kind))
        awkward = rng.choice(values, PROBES)
        if domain.takes_blank[position]:
            awkward[rng.random(PROBES) < 0.1] = np.nan
        rows[:, position] = np.where(rng.random(PROBES) < share, awkward, rows[:, position])
    return rows


def _beside_splits(trees: Trees, feature: int, kind: str) -> Floats:
    points = np.unique(trees.threshold[trees.feature == feature])
    points = points[np.isfinite(points)]
    if kind == "integer":
        return np.concatenate([np.floor(points), np.floor(points) + 1])
    # Libraries flush the very smallest numbers to zero at different points.
    beside = np.concatenate([points, np.nextafter(points, np.inf)])
    return np.where(np.abs(beside) < 1e-30, 0.0, beside)
