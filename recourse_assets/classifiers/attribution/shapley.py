"""Interventional Shapley values for any scorer, against a background of other people.

A coalition's worth is the mean score of rows that take its features from the person and the
rest from a background row. A person's values add up to their score less the background's mean.
"""

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.forms import Explainer, Scorer

_CELLS_AT_ONCE = 2_000_000


def explainer(scorer: Scorer, background: Floats) -> Explainer:
    """Exact, in units of the margin, where the model has a form; else sampled, in score."""
    exact = scorer.form.explainer(background) if scorer.form else None
    return exact or (lambda rows: _sampled(scorer, background, rows))


def _sampled(scorer: Scorer, background: Floats, rows: Floats) -> Floats:
    """Turns each background row into the person, a feature at a time, in a seeded order."""
    count, width = background.shape
    turn = np.random.default_rng(0).random((count, width)).argsort(axis=1)
    # An order and its reverse cancel much of each other's error.
    turn[1::2] = width - 1 - turn[: count - count % 2 : 2]
    from_person = turn[:, None, :] < np.arange(width + 1)[:, None]
    values = np.empty(rows.shape)
    size = max(1, _CELLS_AT_ONCE // from_person.size)
    for start in range(0, len(rows), size):
        mixed = np.where(from_person, rows[start : start + size, None, None], background[:, None])
        scores = scorer.score_encoded(mixed.reshape(-1, width)).reshape(mixed.shape[:3])
        gains = np.take_along_axis(np.diff(scores), turn[None], axis=2)
        values[start : start + size] = gains.mean(axis=1)
    return values
