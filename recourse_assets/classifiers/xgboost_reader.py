"""XGBoost's JSON model. It rounds to float32, and a value on a split point goes right."""

import json
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import logit

from recourse_assets.classifiers.forms import LEAF
from recourse_assets.classifiers.structure import Categories, Ensemble, Nodes, Unreadable, Weights


def read_xgboost(model: Any) -> Ensemble | Weights:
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


def xgboost_categories(model: Any) -> Categories:
    booster = model.get_booster()
    if "c" not in (booster.feature_types or ()):
        return {}
    stored = _learner(booster)["gradient_booster"]
    columns = stored.get("gbtree", stored)["model"].get("cats", {}).get("enc", [])
    return {at: names for at, column in enumerate(columns) if (names := _names(column))}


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
        codes={node: np.array(tree["categories"][at : at + size]) for node, at, size in lists},
    )
