"""Interventional Shapley values for any scorer, against a background of other people.

A coalition's worth is the mean score of rows that take its features from the person and the
rest from a background row. A person's values add up to their score less the background's mean.
"""

from collections.abc import Callable

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.attribution.trees import tree_explainer
from recourse_assets.classifiers.forms import Folds, Form, Linear, Scorer
from recourse_assets.classifiers.links import Link

_CELLS_AT_ONCE = 2_000_000

Explainer = Callable[[Floats], Floats]
"""From encoded rows that the classifier can score to their Shapley values, in the same shape."""


def explainer(scorer: Scorer, background: Floats) -> Explainer:
    """Exact, in units of the margin, where the model has a form; else sampled, in score."""
    exact = form_explainer(scorer.form, background) if scorer.form else None
    return exact or (lambda rows: _sampled(scorer, background, rows))


def form_explainer(form: Form, background: Floats) -> Explainer | None:
    """None if its trees are too deep. Over folds, the mean of the members' values."""
    if isinstance(form, Linear):
        usual = form.terms(background).mean(axis=0)
        return lambda rows: form.terms(rows) - usual
    if not isinstance(form, Folds):
        return tree_explainer(form, background)
    parts = []
    for member, link in form.members:
        if (explain := form_explainer(member, background)) is None:
            return None
        parts.append(_through_link(explain, link, member.margins(background).mean()))
    return lambda rows: np.mean([part(rows) for part in parts], axis=0)


def _through_link(explain: Explainer, link: Link, usual: float) -> Explainer:
    """In proportion to the link's slope between the person's margin and the `usual` one."""

    def scaled(rows: Floats) -> Floats:
        values = explain(rows)
        run = values.sum(axis=1, keepdims=True)
        run[np.abs(run) < 1e-6] = 1e-6
        return values * (link(usual + run) - link(usual)) / run

    return scaled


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
