"""CatBoost's JSON model. It rounds to float32, and a value on a split point goes left.

It keeps categories only as hashes, and splits on counters of them. Neither is redone here: a copy
of the model with one stump for each such split tells where CatBoost itself sends a row.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.levels import YES_NO_SPELLINGS
from recourse_assets.classifiers.links import EXP, IDENTITY, LOGISTIC
from recourse_assets.classifiers.readers.base import Intake, Reader
from recourse_assets.classifiers.structure import (
    LEAF,
    Ensemble,
    Lookups,
    Nodes,
    Unreadable,
    library_class,
)
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError

_CHANCES = ("Logloss", "CrossEntropy")
_FIRST_KEYS = (b'"ctr_data"', b'"features_info"')
_NO_LEVEL = "a level that nobody has"
_YES_NO: Sequence[Sequence[str]] = [(str(no), str(yes)) for no, yes in [(0, 1), *YES_NO_SPELLINGS]]


class CatBoostReader(Reader):
    suffixes = (".cbm", ".json")

    def opens(self, path: Path) -> bool:
        """A `.json` file may also be XGBoost's."""
        if path.suffix.lower() != ".json" or not path.is_file():
            return path.suffix.lower() == ".cbm"
        with path.open("rb") as file:
            return file.read(256).lstrip(b"{ \t\r\n").startswith(_FIRST_KEYS)

    def load(self, path: Path, data: Dataset) -> Any:
        from catboost import CatBoost

        return CatBoost().load_model(str(path), format=path.suffix.lower()[1:])

    def save(self, model: Any, stem: Path) -> Path:
        model.save_model(str(path := stem.with_suffix(".cbm")))
        return path

    def recognises(self, model: Any) -> bool:
        kinds = ("CatBoost", "CatBoostClassifier", "CatBoostRegressor")
        return library_class(model, "catboost") in kinds

    def adapt(self, model: Any, data: Dataset) -> Any:
        """A plain `CatBoost` predicts its margin, whatever it was trained for."""
        if library_class(model, "catboost") != "CatBoost" or not model.is_fitted():
            return model
        from catboost import CatBoostClassifier, CatBoostRegressor

        loss = model._object._get_loss_function_name()
        kind = CatBoostClassifier if len(model.classes_) or loss in _CHANCES else CatBoostRegressor
        return kind(loss_function=loss).load_model(blob=bytes(model._serialize_model()))

    def column_names(self, model: Any) -> Sequence[str] | None:
        names = _names(model)
        return None if names == [str(column) for column in range(len(names))] else names

    def column_count(self, model: Any) -> int:
        return len(_names(model))  # A loaded model's `n_features_in_` is 0.

    def intake(self, estimator: Any, columns: Sequence[Feature | None]) -> Intake:
        named = estimator.get_cat_feature_indices()
        features = {column: spec for column in named if columns and (spec := columns[column])}
        if not features or not _has_only_plain_columns(estimator):
            return Intake(unnamed_categories=frozenset(named))
        model = _Model(estimator)
        categories = {column: model.spelling(column, spec) for column, spec in features.items()}
        return Intake(only_numbers=True, categories=categories, unnamed_categories=frozenset(named))

    def structure(self, estimator: Any) -> Ensemble:
        if not _has_only_plain_columns(estimator):
            raise Unreadable("CatBoost's text and embedding features are not read")
        scale, bias = estimator.get_scale_and_bias()
        if len(estimator.get_leaf_values()) > estimator.get_tree_leaf_counts().sum():
            raise Unreadable("CatBoost's leaves hold several values each, as under MultiClass")
        link = LOGISTIC
        if not hasattr(estimator, "predict_proba"):
            link = EXP if estimator._get_default_prediction_type() == "Exponent" else IDENTITY
        model = _Model(estimator)
        return Ensemble(
            base=float(np.sum(bias)),
            trees=[model.nodes(tree, scale) for tree in model.trees],
            rounds_to=np.float32,
            link=link,
            computed=model.tests(),
            to_shrink="fit it with max_ctr_complexity=1, so that counters don't combine features",
        )

    def threshold(self, estimator: Any) -> float | None:
        is_set = "binclass_probability_threshold" in estimator.get_metadata()
        return float(estimator.get_probability_threshold()) if is_set else None


class _Model:
    """A fitted model's JSON. A test is a split that involves a category."""

    def __init__(self, estimator: Any) -> None:
        with TemporaryDirectory() as folder:
            path = Path(folder, "model.json")
            estimator.save_model(str(path), format="json")
            self._stored = json.loads(path.read_bytes())
        features = self._stored["features_info"]
        self._names = _names(estimator)
        self._numbers = {each["feature_index"]: each for each in features.get("float_features", ())}
        self._categories = {
            each["feature_index"]: each["flat_feature_index"]
            for each in features.get("categorical_features", ())
        }
        self.trees = self._stored.pop("oblivious_trees", None) or self._stored.pop("trees", [])
        splits = (split for tree in self.trees for split in _splits(tree))
        self._tests = {s["split_index"]: s for s in splits if s["split_type"] != "FloatFeature"}
        self._test_columns = {
            key: len(self._names) + place for place, key in enumerate(self._tests)
        }
        # Splits are numbered through the numbers' borders, the one-hot levels, then the counters'.
        plain = sum(len(each.get("borders") or ()) for each in self._numbers.values())
        plain += sum(len(c.get("values") or ()) for c in features.get("categorical_features", ()))
        counters = (ctr["elements"] for ctr in features.get("ctrs", ()) for _ in ctr["borders"])
        self._counters = dict(enumerate(counters, start=plain))
        self._stumps: Any = self._as_stumps() if self._tests else None

    def tests(self) -> Lookups | None:
        """Each is 1 where a row goes right."""
        if self._stumps is None:
            return None
        edges = [self._edges(split) for split in self._tests.values()]
        return Lookups(edges, self._stumps.calc_leaf_indexes, np.float32)

    def spelling(self, column: int, feature: Feature) -> Sequence[Any]:
        """The first way to write the feature's values by which the model tells any of them apart.

        It takes a value that it doesn't know without a word.
        """
        if feature.is_number:
            return ()
        ways = _YES_NO
        if feature.has_levels:
            ways = [feature.levels, tuple(map(str, range(len(feature.levels))))]
        own = [set(self._edges(split)) == {column} for split in self._tests.values()]
        if not any(own):
            return ways[0]
        for values in ways:
            rows = np.zeros((len(values) + 1, len(self._names)), dtype=object)
            rows[:, column] = [*values, _NO_LEVEL]
            outcomes = self._stumps.calc_leaf_indexes(rows)[:, own]
            if (outcomes != outcomes[-1]).any():
                return values
        raise RecourseError(
            f"The CatBoost model knows none of the values of {self._names[column]!r}, such as "
            f"{ways[0][0]!r}. Declare the feature as a category, with the values it was fitted on."
        )

    def nodes(self, tree: dict[str, Any], scale: float) -> Nodes:
        splits, left, right, values = _symmetric(tree) if "splits" in tree else _nested(tree)
        rules = [self._rule(split) if split else (LEAF, 0.0, False) for split in splits]
        column, threshold, blank_goes_left = map(np.array, zip(*rules, strict=True))
        heeds_gap = np.zeros(len(rules), dtype=bool)
        return Nodes(column, left, right, threshold, blank_goes_left, scale * values, heeds_gap)

    def _rule(self, split: dict[str, Any]) -> tuple[int, float, bool]:
        if split["split_type"] != "FloatFeature":
            return self._test_columns[split["split_index"]], 0.5, False
        number = self._numbers[split["float_feature_index"]]
        blank_goes_left = number["nan_value_treatment"] != "AsTrue"
        return number["flat_feature_index"], float(np.float32(split["border"])), blank_goes_left

    def _edges(self, test: dict[str, Any]) -> dict[int, Floats | None]:
        edges: dict[int, Any] = {}
        for part in self._counters.get(test["split_index"], [test]):
            if "float_feature_index" in part:
                column = self._numbers[part["float_feature_index"]]["flat_feature_index"]
                edges[column] = np.append(edges.get(column, []), np.float32(part["border"]))
            else:
                edges[self._categories[part["cat_feature_index"]]] = None
        return edges

    def _as_stumps(self) -> Any:
        from catboost import CatBoost

        stumps = [
            {"splits": [split], "leaf_values": [0, 1], "leaf_weights": [1, 1]}
            for split in self._tests.values()
        ]
        stored = self._stored | {"oblivious_trees": stumps, "scale_and_bias": [1, [0]]}
        with TemporaryDirectory() as folder:
            path = Path(folder, "stumps.json")
            path.write_text(json.dumps(stored))
            return CatBoost().load_model(str(path), format="json")


def _names(model: Any) -> list[str]:
    if not model.is_fitted():
        raise AttributeError("CatBoost has no trees yet")
    return list(model.feature_names_)


def _has_only_plain_columns(model: Any) -> bool:
    return not (model.get_text_feature_indices() or model.get_embedding_feature_indices())


def _splits(tree: dict[str, Any]) -> list[dict[str, Any]]:
    return list(tree["splits"] or ()) if "splits" in tree else [s for s in _nested(tree)[0] if s]


def _symmetric(tree: dict[str, Any]) -> tuple[list[Any], Any, Any, Floats]:
    """Each node's split, children and value. The last split is the top bit of a leaf's index."""
    leaves = tree["leaf_values"]
    splits = [s for depth, s in enumerate(_splits(tree)[::-1]) for _ in range(2**depth)]
    left = 2 * np.arange(len(splits) + len(leaves)) + 1
    return splits + [None] * len(leaves), left, left + 1, np.r_[np.zeros(len(splits)), leaves]


def _nested(tree: dict[str, Any]) -> tuple[list[Any], Any, Any, Floats]:
    nodes, left = [tree], []
    for node in nodes:
        left.append(len(nodes))
        nodes += [node["left"], node["right"]] if "split" in node else []
    values = np.array([node.get("value", 0.0) for node in nodes], dtype=float)
    return [node.get("split") for node in nodes], np.array(left), np.array(left) + 1, values
