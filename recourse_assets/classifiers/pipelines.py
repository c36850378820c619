"""Which feature each of an estimator's input columns comes from, and by what kind of function.

Only the wiring is read here. The values always come from running the real steps.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.classifiers.readers import reader_of
from recourse_assets.classifiers.structure import Unreadable, library_class

# Wrappers whose `predict_proba` is that of the model inside.
_INNER_MODEL = {
    "GridSearchCV": "best_estimator_",
    "RandomizedSearchCV": "best_estimator_",
    "HalvingGridSearchCV": "best_estimator_",
    "HalvingRandomSearchCV": "best_estimator_",
    "FixedThresholdClassifier": "estimator_",
    "TunedThresholdClassifierCV": "estimator_",
    "FrozenEstimator": "estimator",
}


class Shape(IntEnum):
    """How a column depends on the feature's value, blanks aside. Each includes those before it."""

    SAME = 0
    AFFINE = 1
    RISING = 2
    ANY = 3


@dataclass(frozen=True)
class Source:
    feature: int
    shape: Shape = Shape.SAME
    step: str = ""
    """The step that gave it this shape."""
    known: tuple[Any, ...] = ()
    """The feature's values as the encoder that read them spells them."""
    name: str = ""
    """The name that the column came in with."""
    unit: tuple[float, float] = (0.0, 1.0)
    """The feature's values at which an affine column is 0 and 1."""
    edges: tuple[float, ...] | None = None
    """If the column is piecewise constant: the feature's values at which, about, it may jump."""
    codes: tuple[float, ...] = ()
    """If the column is affine but for a few of the feature's values: those."""

    def through(self, step: Any, shape: Shape) -> "Source":
        source = replace(self, codes=()) if shape > Shape.AFFINE else self
        if shape > self.shape:
            return replace(source, shape=shape, step=type(step).__name__)
        return source

    def marked(self, step: Any, shape: Shape) -> "Source":
        """After a step that singles out `missing_values`. If those are NaN, it has `shape`."""
        code = step.missing_values
        if pd.isna(code) or isinstance(code, str):
            return self.through(step, shape)
        in_own_units = self.unit == (0.0, 1.0) and (self.shape <= Shape.AFFINE or self.codes)
        codes = (*self.codes, code) if in_own_units else ()
        return replace(self.through(step, Shape.ANY), codes=codes)

    def binned(self, step: Any, shape: Shape, edges: Any) -> "Source":
        """After a step that is constant between `edges`, which are in the column's units."""
        if self.shape > Shape.AFFINE or edges is None:
            return self.through(step, shape)
        zero, one = self.unit
        edges = zero + (one - zero) * np.ravel(edges).astype(float)
        return replace(self.through(step, shape), edges=tuple(edges))


def layers(classifier: Any) -> Iterator[Any]:
    """The classifier, and then each model that the one before hands its work to."""
    yield classifier
    name = library_class(classifier)
    if name == "Pipeline":
        yield from layers(classifier.steps[-1][1])
    elif name in _INNER_MODEL and hasattr(classifier, _INNER_MODEL[name]):
        yield from layers(getattr(classifier, _INNER_MODEL[name]))
    elif name == "FixedThresholdClassifier":  # Around a fitted model, it needs no fitting.
        yield from layers(classifier.estimator)


def take_apart(classifier: Any) -> tuple[list[Any], Any]:
    """The preprocessing steps, in order, and the final estimator."""
    *outer, estimator = layers(classifier)
    pipelines = (layer for layer in outer if library_class(layer) == "Pipeline")
    steps = (step for pipeline in pipelines for _, step in pipeline.steps[:-1])
    return [step for step in steps if step not in (None, "passthrough")], estimator


def trace(steps: Sequence[Any], sources: list[Source]) -> list[Source]:
    """The sources of the columns that leave `steps`, given those of the columns that enter."""
    for step in steps:
        if step in (None, "passthrough"):
            continue
        if step == "drop":
            return []
        sources = _STEPS.get(library_class(step), _of_another_library)(step, sources)
    return sources


def _of_another_library(step: Any, sources: list[Source]) -> list[Source]:
    binned = []
    for bins in reader_of(step).bins(step, [source.name for source in sources]):
        source = sources[bins.column]
        known = bins.known if source.shape == Shape.SAME else source.known
        binned.append(replace(source.binned(step, Shape.ANY, bins.edges), known=known))
    return binned


def _rising(step: Any, sources: list[Source]) -> list[Source]:
    return [source.through(step, Shape.RISING) for source in sources]


def _scaler(step: Any, sources: list[Source]) -> list[Source]:
    if getattr(step, "clip", False):
        return _rising(step, sources)
    scaled = []
    units = np.asarray(step.inverse_transform(np.outer([0.0, 1.0], np.ones(step.n_features_in_))))
    for source, unit in zip(sources, units.T, strict=True):
        zero, one = source.unit
        source = replace(source, unit=tuple(zero + (one - zero) * unit))
        scaled.append(source.through(step, Shape.AFFINE))
    return scaled


def _column_transformer(step: Any, sources: list[Source]) -> list[Source]:
    positions = pd.Series(range(len(sources)), index=getattr(step, "feature_names_in_", None))
    parts = []
    for _, part, columns in step.transformers_:
        keys = [columns.start, columns.stop] if isinstance(columns, slice) else np.ravel(columns)
        if len(keys):
            by_name = any(isinstance(key, str) for key in keys)
            chosen = positions.loc[columns] if by_name else positions.iloc[columns]
            parts.append((part, [sources[column] for column in np.ravel(chosen)]))
    return _side_by_side(step, parts)


def _side_by_side(step: Any, parts: list[tuple[Any, list[Source]]]) -> list[Source]:
    if step.transformer_weights:
        raise Unreadable(f"the {type(step).__name__} has transformer_weights")
    return [source for part, sources in parts if sources for source in trace([part], sources)]


def _imputer(step: Any, sources: list[Source]) -> list[Source]:
    kept = step.keep_empty_features | pd.notna(step.statistics_)
    filled = [sources[column].marked(step, Shape.SAME) for column in np.flatnonzero(kept)]
    return filled + (_indicator(step.indicator_, sources) if step.add_indicator else [])


def _indicator(step: Any, sources: list[Source]) -> list[Source]:
    return [sources[column].marked(step, Shape.AFFINE) for column in step.features_]


def _encoder(step: Any, sources: list[Source]) -> list[Source]:
    one_hot = library_class(step) == "OneHotEncoder"
    widths = step._n_features_outs if one_hot else [1] * len(sources)
    encoded = []
    for source, values, width in zip(sources, step.categories_, widths, strict=True):
        known = tuple(values[pd.notna(values)]) if source.shape == Shape.SAME else source.known
        encoded += [replace(source.through(step, Shape.ANY), known=known)] * width
    return encoded


def _bins(step: Any, sources: list[Source]) -> list[Source]:
    binned = []
    for source, edges in zip(sources, step.bin_edges_, strict=True):
        shape, width = (
            (Shape.RISING, 1) if step.encode == "ordinal" else (Shape.ANY, len(edges) - 1)
        )
        binned += [source.binned(step, shape, edges[1:-1])] * width
    return binned


def _function(step: Any, sources: list[Source]) -> list[Source]:
    if step.func is not None:
        raise Unreadable(
            "a FunctionTransformer may do anything. If it computes ratios or the like, declare "
            "them as `derived` and fit the model on those, and plans are proven"
        )
    return sources


def _selector(step: Any, sources: list[Source]) -> list[Source]:
    return [sources[column] for column in step.get_support(indices=True)]


_STEPS: dict[str, Callable[[Any, list[Source]], list[Source]]] = {
    "Pipeline": lambda step, sources: trace([part for _, part in step.steps], sources),
    "FrozenEstimator": lambda step, sources: trace([step.estimator], sources),
    "ColumnTransformer": _column_transformer,
    "FeatureUnion": lambda step, sources: _side_by_side(
        step, [(part, sources) for _, part in step.transformer_list]
    ),
    "SimpleImputer": _imputer,
    "MissingIndicator": _indicator,
    "KBinsDiscretizer": _bins,
    "Binarizer": lambda step, sources: [
        source.binned(step, Shape.RISING, step.threshold) for source in sources
    ],
    "FunctionTransformer": _function,
    **dict.fromkeys(["OneHotEncoder", "OrdinalEncoder", "TargetEncoder"], _encoder),
    **dict.fromkeys(["StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"], _scaler),
    **dict.fromkeys(["QuantileTransformer", "PowerTransformer"], _rising),
    **dict.fromkeys(
        ["VarianceThreshold", "SelectKBest", "SelectPercentile", "SelectFromModel", "RFE", "RFECV"],
        _selector,
    ),
}
