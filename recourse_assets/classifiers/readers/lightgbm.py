"""LightGBM's text model. It compares in float64, and a value on a split point goes left."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats, Ints
from recourse_assets.classifiers.levels import shares_a_value
from recourse_assets.classifiers.links import EXP, IDENTITY, LOGISTIC
from recourse_assets.classifiers.readers.base import Intake, Reader
from recourse_assets.classifiers.structure import (
    LEAF,
    Categories,
    Ensemble,
    Nodes,
    Unreadable,
    library_class,
    scaled,
    set_bits,
)
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset

_ZERO = float(np.float32(1e-35))  # LightGBM takes anything this small for zero
_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NOTHING_MISSING, _ZERO_MISSING = 0, 1
_OBJECTIVES = (
    (LOGISTIC, "binary cross_entropy"),
    (EXP, "poisson gamma tweedie"),
    (IDENTITY, "regression regression_l1 huber fair quantile mape lambdarank rank_xendcg custom"),
)
_LINKS = {name: link for link, names in _OBJECTIVES for name in names.split()}


class BoosterModel:
    """A Booster with the part of scikit-learn's interface that plans need."""

    def __init__(self, booster: Any, columns: list[str] | None) -> None:
        self.booster_ = booster
        self.n_features_in_ = booster.num_feature()
        if columns:
            self.feature_names_in_ = np.array(columns, dtype=object)

    def predict(self, X: Any) -> Floats:
        # LightGBM goes by position, even in a frame.
        named = hasattr(self, "feature_names_in_")
        return self.booster_.predict(X[self.feature_names_in_] if named else X)


class BoosterClassifier(BoosterModel):
    @property
    def classes_(self) -> Ints:
        return np.arange(max(2, self.booster_.num_model_per_iteration()))

    def predict_proba(self, X: Any) -> Floats:
        chances = self.predict(X)
        return chances if chances.ndim == 2 else np.column_stack([1 - chances, chances])


class _OnOneThread(BoosterClassifier):
    def predict(self, X: Any) -> Floats:
        return self.booster_.predict(X, num_threads=1)


class LightGBMReader(Reader):
    suffixes = (".txt",)
    trusted_types = (
        "lightgbm.basic.Booster",
        "lightgbm.sklearn.LGBMClassifier",
        "lightgbm.sklearn.LGBMRegressor",
    )

    def load(self, path: Path, data: Dataset) -> Any:
        from lightgbm import Booster

        return Booster(model_file=path)

    def recognises(self, model: Any) -> bool:
        own = library_class(model, "lightgbm") in ("Booster", "LGBMClassifier", "LGBMRegressor")
        return own or isinstance(model, BoosterModel)

    def adapt(self, model: Any, data: Dataset) -> Any:
        name, wants_chances = library_class(model, "lightgbm"), data.config.score == "probability"
        if name == "LGBMRegressor" and wants_chances and model.__sklearn_is_fitted__():
            model = model.booster_
        elif name != "Booster":
            return model
        objective, _ = _objective(_blocks(model, rounds=1)[0])
        chances = _LINKS.get(objective) == LOGISTIC and wants_chances
        kind = BoosterClassifier if chances or "multiclass" in objective else BoosterModel
        if self.made_up(names := model.feature_name()):
            return kind(model, None)
        declared = {self.stored_name(name): name for name in data.features}
        return kind(model, [declared.get(name, name) for name in names])

    def for_arrays(self, model: Any) -> Any:
        return _OnOneThread(model.booster_, None)

    def stored_name(self, column: str) -> str:
        return column.replace(" ", "_")

    def made_up(self, names: Sequence[str]) -> bool:
        return list(names) == [f"Column_{position}" for position in range(len(names))]

    def intake(self, estimator: Any, columns: Sequence[Feature | None]) -> Intake:
        categories = _categories(estimator.booster_.pandas_categorical or [], columns)
        return Intake(only_numbers=True, categories=categories, wants_categoricals=True)

    def structure(self, estimator: Any) -> Ensemble:
        header, *trees = _blocks(estimator.booster_)
        objective, options = _objective(header)
        if objective not in _LINKS or "sqrt" in options:
            raise Unreadable(f"LightGBM's objective {header['objective']} can't be read")
        nodes = [_nodes(tree, _scale(header, len(trees))) for tree in trees]
        return Ensemble(0.0, nodes, link=_LINKS[objective], gap=(-_ZERO, _ZERO))

    def margin_per_decision(self, estimator: Any) -> float:
        header, *trees = _blocks(estimator.booster_)
        return _scale(header, len(trees))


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


def _blocks(booster: Any, rounds: int | None = None) -> list[dict[str, str]]:
    """The header, then the trees. Like `predict`, this stops at the best iteration."""
    text = booster.model_to_string(rounds).partition("\nend of trees")[0]
    return [_entries(block) for block in text.split("\nTree=")]


def _objective(header: dict[str, str]) -> tuple[str, dict[str, str]]:
    name, *options = header.get("objective", "custom").split()
    return name, dict(option.partition(":")[::2] for option in options)


def _scale(header: dict[str, str], trees: int) -> float:
    """From the sum of the leaves, which is the raw score, to the margin."""
    _, options = _objective(header)
    return float(options.get("sigmoid", 1)) / (trees if "average_output" in header else 1)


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
        value=np.concatenate([np.zeros(len(points)), scaled(leaves, scale)]),
        heeds_gap=then_leaves((missing == _ZERO_MISSING) & ~categorical, False),
        codes={
            int(node): set_bits(words[bounds[int(points[node])] : bounds[int(points[node]) + 1]])
            for node in np.flatnonzero(categorical)
        },
    )
