"""Calling the user's model, and finding out which blanks and levels it refuses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.classifiers.forms import unseen_as_blank
from recourse_assets.classifiers.outputs import NotAChance, Output
from recourse_assets.classifiers.wiring import Wiring
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode, encode
from recourse_assets.datasets.spelling import listed
from recourse_assets.errors import RecourseError

Predict = Callable[[Floats], Floats]
"""From encoded rows to their scores."""


@dataclass(frozen=True, eq=False)
class Domain:
    """The rows that a classifier can score."""

    typical: Floats
    """One such row, with no blanks."""
    has_levels: Mask
    takes_blank: Mask
    takes_level: Mask

    def holds(self, encoded: Floats) -> Mask:
        encoded = unseen_as_blank(encoded, self.has_levels)
        fine = np.all(~np.isnan(encoded[:, ~self.takes_blank]), axis=1)
        for feature in np.flatnonzero(~self.takes_level.all(axis=1)):
            fine &= ~np.isin(encoded[:, feature], np.flatnonzero(~self.takes_level[feature]))
        return fine

    def varied(self, features: Any, values: Any) -> Floats:
        """Copies of the typical row, each with one of `features` set to its entry in `values`."""
        rows = np.tile(self.typical, (len(features), 1))
        rows[np.arange(len(features)), features] = values
        return rows


def predictor(model: Any, wiring: Wiring, output: Output) -> Predict:
    return lambda encoded: output.scores(model, wiring.feed(encoded))


def score_within(domain: Domain, predict: Predict, encoded: Floats) -> Floats:
    """The scores, with NaN for the rows that the classifier would refuse."""
    fine = domain.holds(encoded)
    scores = np.full(len(encoded), np.nan)
    try:
        if fine.any():
            scores[fine] = predict(encoded if fine.all() else encoded[fine])
    except NotAChance:
        raise
    except ValueError as error:
        raise RecourseError(
            f"The classifier refused a value ({error}). It must score all that the rules allow: "
            "declare a number that it encodes as an ordinal, or narrow the feature's range."
        ) from error
    return scores


def find_domain(predict: Predict, data: Dataset, wiring: Wiring) -> Domain:
    counts = np.array([len(feature.levels) for feature in data.features.values()])
    is_level = np.arange(max(counts.max(), 1)) < counts[:, None]
    domain = Domain(_typical_row(data), counts > 0, np.ones(len(counts), bool), ~is_level)
    try:
        usual, _ = predict(np.tile(domain.typical, (2, 1)))
    except NotAChance:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        raise RecourseError(
            f"The classifier can't score a row ({cause}). {_advice(error, wiring)}"
        ) from error
    if np.isnan(usual):
        row = decode(domain.typical[None], data.features).iloc[0]
        raise RecourseError(
            "The classifier gives no score to the table's typical row "
            f"({', '.join(f'{name} = {value}' for name, value in row.items())}). A table of points "
            "needs a bin for each of those values."
        )
    domain.takes_blank[:] = _scorable(predict, domain.varied(range(len(counts)), np.nan))
    domain.takes_level[is_level] = _scorable(predict, domain.varied(*np.nonzero(is_level)))
    return domain


def _advice(error: Exception, wiring: Wiring) -> str:
    if type(error).__name__ == "NotFittedError":
        return "Fit it first."
    if wiring.lacking:
        return (
            f"These of its columns are not features: {', '.join(wiring.lacking)}. Declare each as "
            "a feature, as `derived`, or among a category's dummy `columns`."
        )
    if wiring.container_is_open:
        return (
            "It must take a DataFrame of many people, and give a number for each, or one column a "
            f"class. It was given {listed((column.name for column in wiring.inputs), 12)}; to give "
            "it others, list them as `inputs`."
        )
    return (
        "It must be fitted on the dataset's features, with any encoding in a Pipeline. If you "
        "coded levels by hand, put those codes in the table."
    )


def sample_rows(domain: Domain, data: Dataset, most: int = 300) -> Floats:
    """Rows of the table that the classifier can score, and the typical one."""
    rows = encode(data.reference.rows.head(most), data.features)
    return np.vstack([rows[domain.holds(rows)], domain.typical])


def complete_rows(data: Dataset, most: int = 50) -> Floats:
    """The typical row, and then rows of the table with its values in place of their blanks."""
    typical, rows = _typical_row(data), encode(data.reference.rows.head(most), data.features)
    return np.vstack([typical, np.where(np.isnan(rows), typical, rows)])


def _typical_row(data: Dataset) -> Floats:
    row: list[float] = []
    for name, feature in data.features.items():
        if feature.has_levels:
            counts = data.X[name].value_counts(sort=False)
            row.append(feature.levels.index(counts.idxmax()))
        else:
            quantiles = data.reference.columns[name].quantiles
            row.append(quantiles[len(quantiles) // 2])
    return np.array(row, dtype=float)


def _scorable(predict: Predict, rows: Floats) -> Mask:
    """Halves the rows until those that make the classifier raise stand alone."""
    if not len(rows):
        return np.zeros(0, dtype=bool)
    try:
        return np.isfinite(predict(rows))
    except Exception:
        if len(rows) == 1:
            return np.zeros(1, dtype=bool)
    return np.concatenate([_scorable(predict, half) for half in np.array_split(rows, 2)])
