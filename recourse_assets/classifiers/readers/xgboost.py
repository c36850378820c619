"""XGBoost's JSON model. It rounds to float32, and a value on a split point goes right."""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit

from recourse_assets.classifiers.readers.base import Intake, Reader
from recourse_assets.classifiers.structure import (
    LEAF,
    Categories,
    Ensemble,
    Nodes,
    Structure,
    Unreadable,
    Weights,
    library_class,
)
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError


class XGBoostReader(Reader):
    suffixes = (".json", ".ubj")
    trusted_types = ("xgboost.core.Booster", "xgboost.sklearn.XGBClassifier")

    def load(self, path: Path, data: Dataset) -> Any:
        from xgboost import XGBClassifier

        model = XGBClassifier(enable_categorical=True)
        model.load_model(path)
        if model.objective not in ("binary:logistic", "multi:softprob"):
            raise RecourseError(
                f"{path}: the objective {model.objective!r} gives no probability of approval. "
                "Train the model with 'binary:logistic'."
            )
        return model

    def recognises(self, model: Any) -> bool:
        return library_class(model, "xgboost") in ("XGBClassifier", "XGBRFClassifier")

    def intake(self, estimator: Any, columns: Sequence[Feature | None]) -> Intake:
        booster = estimator.get_booster()
        marked = [column for column, kind in enumerate(booster.feature_types or ()) if kind == "c"]
        return Intake(
            only_numbers=True,
            categories=_categories(booster) if marked and columns else {},
            unnamed_categories=frozenset(marked),  # as in older files
            wants_categoricals=True,
            takes_codes_for_numbers=True,
            prefers_array=True,  # It spends milliseconds on looking a frame over.
        )

    def structure(self, estimator: Any) -> Structure:
        return _structure(estimator)


def _structure(model: Any) -> Structure:
    learner = _learner(model.get_booster())
    objective, settings = learner["objective"]["name"], learner["learner_model_param"]
    if objective not in ("binary:logistic", "reg:logistic") or settings["num_target"] != "1":
        raise Unreadable(f"XGBoost's objective is {objective}, and only binary:logistic is read")
    base = float(logit(float(np.float32(settings["base_score"].strip("[]")))))
    booster = learner["gradient_booster"]
    blank = np.nan if model.missing is None else float(np.float32(model.missing))
    if booster["name"] == "gblinear":
        if not np.isnan(blank) and blank != 0:
            raise Unreadable(f"XGBoost's linear booster takes {blank:g} for a blank")
        *weights, bias = booster["model"]["weights"]
        return Weights(base + bias, np.array(weights))
    forest = booster.get("gbtree", booster)["model"]
    trees = forest["trees"]
    if "best_iteration" in learner["attributes"]:
        trees = trees[
            : forest["iteration_indptr"][int(learner["attributes"]["best_iteration"]) + 1]
        ]
    weights = booster.get("weight_drop") or forest.get("weight_drop") or [1.0] * len(trees)
    return Ensemble(
        base=base,
        trees=[_nodes(tree, weight) for tree, weight in zip(trees, weights, strict=False)],
        rounds_to=np.float32,
        listed_go_left=False,
        gap=None if np.isnan(blank) else (blank, blank),
        absent_is_blank=True,
    )


def _categories(booster: Any) -> Categories:
    stored = _learner(booster)["gradient_booster"]
    columns = stored.get("gbtree", stored)["model"].get("cats", {}).get("enc", [])
    return {column: names for column, names in enumerate(map(_names, columns)) if names}


def _names(column: dict[str, Any]) -> list[Any]:
    values = column["values"]
    if "offsets" not in column:
        return list(values)
    # XGBoost cuts names that aren't ASCII in the wrong places. Those go by the dataset's order.
    if not all(0 <= byte < 128 for byte in values):
        return []
    return [bytes(values[start:end]).decode() for start, end in pairwise(column["offsets"])]


def _learner(booster: Any) -> Any:
    return json.loads(booster.save_raw("json"))["learner"]


def _nodes(tree: dict[str, Any], weight: float) -> Nodes:
    left = np.array(tree["left_children"])
    # A leaf keeps its value in the place of a split point.
    points = np.array(tree["split_conditions"], dtype=np.float32)
    lists = zip(
        tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True
    )
    return Nodes(
        column=np.where(left < 0, LEAF, tree["split_indices"]),
        left=left,
        right=np.array(tree["right_children"]),
        threshold=np.nextafter(points, np.float32(-np.inf)).astype(float),
        blank_goes_left=np.array(tree["default_left"], dtype=bool),
        value=points.astype(float) * weight,
        heeds_gap=np.ones(len(left), dtype=bool),
        codes={
            node: np.array(tree["categories"][start : start + size]) for node, start, size in lists
        },
    )
