"""optbinning's `Scorecard` and `BinningProcess`. A value on a split point is in the upper bin."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.links import IDENTITY
from recourse_assets.classifiers.readers.base import Intake, Reader
from recourse_assets.classifiers.readers.sklearn import ScikitLearnReader
from recourse_assets.classifiers.structure import (
    Bins,
    Lookups,
    Terms,
    Unreadable,
    Weights,
    just_below,
    library_class,
)
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset

_CONSTANT_IN_A_BIN = ("OptimalBinning", "ContinuousOptimalBinning", "MulticlassOptimalBinning")


class ScorecardNumber:
    """A scorecard that gives its points, or else its prediction of a continuous target."""

    def __init__(self, scorecard: Any, in_points: bool) -> None:
        self.scorecard, self.in_points = scorecard, in_points

    def predict(self, X: pd.DataFrame) -> Floats:
        return self.scorecard.score(X) if self.in_points else self.scorecard.predict(X)


class OptBinningReader(Reader):
    def recognises(self, model: Any) -> bool:
        return library_class(_bare(model), "optbinning") in ("Scorecard", "BinningProcess")

    def adapt(self, model: Any, data: Dataset) -> Any:
        if library_class(model, "optbinning") != "Scorecard":
            return model
        in_points = data.config.score == "points"
        gives_number = in_points or model._target_dtype == "continuous"
        return ScorecardNumber(model, in_points) if gives_number else model

    def column_names(self, model: Any) -> Sequence[str]:
        return list(getattr(_bare(model), "binning_process_", model).variable_names)

    def intake(self, estimator: Any, columns: Sequence[Feature | None]) -> Intake:
        known = {bins.column: bins.known for bins in _bins(_bare(estimator).binning_process_)}
        categories = {column: values for column, values in known.items() if values and columns}
        return Intake(only_numbers=True, categories=categories)

    def bins(self, step: Any, names: Sequence[str]) -> Sequence[Bins]:
        # It takes a frame's columns by name, and an array's by position.
        found, wanted = _bins(step), step.get_support(names=True)
        if not set(wanted) <= set(names):
            return found
        return [
            Bins(names.index(name), bins.edges, bins.known)
            for name, bins in zip(wanted, found, strict=True)
        ]

    def structure(self, estimator: Any) -> Terms:
        card = _bare(estimator)
        edges = [{bins.column: bins.edges} for bins in _bins(card.binning_process_)]
        if isinstance(estimator, ScorecardNumber) and estimator.in_points:
            return Terms(float(card.intercept_), Lookups(edges, card.transform), IDENTITY)
        reader, inner = ScikitLearnReader(), card.estimator_
        linear = reader.structure(inner) if reader.recognises(inner) else None
        if not isinstance(linear, Weights):
            raise Unreadable(f"the scorecard's {type(inner).__name__} is not one that can be read")
        lookups = Lookups(edges, partial(_weighted, card, linear.weights))
        return Terms(linear.base, lookups, linear.link)


def _bare(model: Any) -> Any:
    return model.scorecard if isinstance(model, ScorecardNumber) else model


def _weighted(card: Any, weights: Floats, X: pd.DataFrame) -> Any:
    return weights * card._transform(X, None, card._metric_special, card._metric_missing)


def _bins(process: Any) -> list[Bins]:
    """Of the selected variables, by their positions among all."""
    found = []
    for column in process.get_support(indices=True).tolist():
        binning = process.get_binned_variable(str(process.variable_names[column]))
        if library_class(binning, "optbinning") not in _CONSTANT_IN_A_BIN:
            raise Unreadable(f"{type(binning).__name__} is not constant within its bins")
        if binning.dtype == "categorical":
            found.append(Bins(column, None, tuple(v for group in binning.splits for v in group)))
            continue
        codes = _special_numbers(binning.special_codes)
        found.append(Bins(column, np.union1d(codes, just_below([*binning.splits, *codes]))))
    return found


def _special_numbers(codes: Any) -> list[float]:
    groups = codes.values() if isinstance(codes, dict) else [() if codes is None else codes]
    every = (code for group in groups for code in np.array(group, dtype=object).ravel())
    return [float(code) for code in every if not isinstance(code, str) and np.isfinite(code)]
