"""LightGBM's text model. It compares in float64, and a value on a split point goes left."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.levels import shares_a_value
from recourse_assets.classifiers.readers.base import Intake, Reader
from recourse_assets.classifiers.structure import (
    LEAF,
    Categories,
    Ensemble,
    Nodes,
    Unreadable,
    library_class,
    set_bits,
)
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError

_ZERO = float(np.float32(1e-35))  # LightGBM takes anything this small for zero
_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NOTHING_MISSING, _ZERO_MISSING = 0, 1


class BoosterClassifier:
    """A LightGBM Booster with the part of scikit-learn's interface that plans need."""

    def __init__(self, booster: Any, columns: Iterable[str]) -> None:
        self.booster_ = booster
        self.feature_names_in_ = np.array(list(columns), dtype=object)
        self.classes_ = np.array([0, 1])

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        chance = self.booster_.predict(X[self.feature_names_in_])
        return np.column_stack([1 - chance, chance])


class LightGBMReader(Reader):
    suffixes = (".txt",)
    trusted_types = ("lightgbm.basic.Booster", "lightgbm.sklearn.LGBMClassifier")

    def load(self, path: Path, data: Dataset) -> Any:
        from lightgbm import Booster

        booster = Booster(model_file=path)
        if (objective := booster.params.get("objective", "")) not in ("binary", "cross_entropy"):
            raise RecourseError(
                f"{path}: the objective {objective!r} gives no probability of approval. "
                "Train the model with 'binary'."
            )
        if self.made_up(names := booster.feature_name()):
            return BoosterClassifier(booster, data.features)
        declared = {self.stored_name(name): name for name in data.features}
        return BoosterClassifier(booster, (declared.get(name, name) for name in names))

    def recognises(self, model: Any) -> bool:
        wrapped = isinstance(model, BoosterClassifier)
        return wrapped or library_class(model, "lightgbm") == "LGBMClassifier"

    def stored_name(self, column: str) -> str:
        return column.replace(" ", "_")

    def made_up(self, names: Sequence[str]) -> bool:
        return list(names) == [f"Column_{position}" for position in range(len(names))]

    def intake(self, estimator: Any, columns: Sequence[Feature | None]) -> Intake:
        categories = _categories(estimator.booster_.pandas_categorical or [], columns)
        return Intake(only_numbers=True, categories=categories, wants_categoricals=True)

    def structure(self, estimator: Any) -> Ensemble:
        return _structure(estimator)


def _categories(lists: list[list[Any]], columns: Sequence[Feature | None]) -> Categories:
    """LightGBM keeps the lists in column order, without saying which columns they belong to."""
    untouched = {column: feature for column, feature in enumerate(columns) if feature}
    named = [column for column, feature in untouched.items() if feature.has_levels]
    if len(named) == len(lists):
        return dict(zip(named, lists, strict=True))
    remaining, found = iter(untouched.items()), {}
    for values in lists:
        for column, feature in remaining:
            if shares_a_value(feature, values):
                found[column] = values
                break
    return found


def _structure(model: Any) -> Ensemble:
    # Like `predict`, this stops at the best iteration.
    text = model.booster_.model_to_string().partition("\nend of trees")[0]
    header, *trees = (_entries(block) for block in text.split("\nTree="))
    objective, *options = header.get("objective", "custom").split()
    if objective not in ("binary", "cross_entropy"):
        raise Unreadable(f"LightGBM's objective is {objective}, and only binary is read")
    scale = float(dict(option.split(":") for option in options).get("sigmoid", 1))
    if "average_output" in header:
        scale /= len(trees)
    return Ensemble(0.0, [_nodes(tree, scale) for tree in trees], gap=(-_ZERO, _ZERO))


def _entries(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def _nodes(tree: dict[str, str], scale: float) -> Nodes:
    if tree.get("is_linear") == "1":
        raise Unreadable("LightGBM's linear_tree has a slope in each leaf")

    def numbers(key: str, dtype: type = np.int64) -> Any:
        return np.array(tree.get(key, "").split(), dtype=dtype)

    leaves, points = numbers("leaf_value", float), numbers("threshold", float)
    decision = numbers("decision_type")
    categorical, missing = decision & _CATEGORICAL > 0, decision >> 2
    # A split that saw no blanks takes one for zero; a split on categories sends it right.
    blank_left = np.where(missing == _NOTHING_MISSING, points >= 0, decision & _DEFAULT_LEFT > 0)
    bounds, words = numbers("cat_boundaries"), numbers("cat_threshold")

    def then_leaves(splits: Any, filler: Any) -> Any:
        return np.concatenate([splits, np.full(len(leaves), filler)])

    def children(key: str) -> Any:
        child = numbers(key)
        return then_leaves(np.where(child < 0, len(points) + ~child, child), LEAF)

    return Nodes(
        column=then_leaves(numbers("split_feature"), LEAF),
        left=children("left_child"),
        right=children("right_child"),
        threshold=then_leaves(np.where(points == -_ZERO, np.nextafter(-_ZERO, -1), points), 0.0),
        blank_goes_left=then_leaves(blank_left & ~categorical, False),
        value=np.concatenate([np.zeros(len(points)), leaves * scale]),
        heeds_gap=then_leaves((missing == _ZERO_MISSING) & ~categorical, False),
        codes={
            int(node): set_bits(words[bounds[int(points[node])] : bounds[int(points[node]) + 1]])
            for node in np.flatnonzero(categorical)
        },
    )
