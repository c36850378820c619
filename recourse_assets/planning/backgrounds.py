"""What reasons compare a person with, from the whole table and with no seed.

It is one small array, so that a bundle can hold it: the rows that Shapley values are taken against,
then each input's best amount, then the Shapley value below which each input counts as a reason.
"""

from typing import NamedTuple, Self

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.attribution.shapley import explainer
from recourse_assets.classifiers.attribution.stand_ins import in_fixed_order, stand_ins
from recourse_assets.classifiers.forms import Linear
from recourse_assets.datasets.encoding import Encoded, encode, encode_amounts
from recourse_assets.decision.approval import Assessment, Decision
from recourse_assets.errors import RecourseError

_MOST_ROWS_SCORED = 20_000


class Background(NamedTuple):
    rows: Floats
    best: Floats
    par: Floats

    @classmethod
    def from_array(cls, array: Floats) -> Self:
        return cls(array[:-2], array[-2], array[-1])

    def as_array(self) -> Floats:
        return np.vstack(self)


def background_of(decision: Decision) -> Background:
    data, form = decision.data, decision.scorer.form
    table = encode(data.X, data.features)
    if isinstance(form, Linear):
        return _of_a_sum(decision, form, decision.assess(table))
    if data.config.reasons != "below_approved":
        raise RecourseError(
            f'reasons = "{data.config.reasons}" needs a scorecard or a linear model, whose score '
            f"is a sum of one term an input. Remove it from [datasets.{data.name}]."
        )
    sample = decision.assess(in_fixed_order(table)[:_MOST_ROWS_SCORED])
    is_number = np.array([each.is_number for each in data.with_derived.features.values()])
    rows = stand_ins(decision.high_scorers(sample), is_number)
    best = _best_amounts(decision, rows, explainer(decision.scorer, rows)(rows))
    return Background(rows, best, par=np.zeros(len(best)))


def _of_a_sum(decision: Decision, form: Linear, table: Assessment) -> Background:
    """Exact: against any one row, an input's Shapley value is its term less a constant."""
    approved, everyone = decision.high_scorers(table), table.values[~np.isnan(table.score)]
    terms = form.terms(everyone)
    best = _best_amounts(decision, everyone, terms)
    par = {
        "below_approved": form.terms(approved).mean(axis=0),
        "below_mean": terms.mean(axis=0),
        "below_max": terms.max(axis=0),
    }[decision.data.config.reasons]
    return Background(best[None], best, par - form.terms(best[None])[0])


def _best_amounts(decision: Decision, rows: Floats, worth: Floats) -> Floats:
    """Each column's value of the greatest worth, other than a blank or a special code."""
    inputs = decision.data.with_derived.features
    known = ~np.isnan(encode_amounts(Encoded(rows, inputs), inputs))
    return rows[np.where(known, worth, -np.inf).argmax(axis=0), np.arange(len(inputs))]
