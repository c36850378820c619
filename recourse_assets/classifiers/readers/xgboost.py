"""XGBoost's JSON model. It rounds to float32, and a value on a split point goes right."""

import json
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from recourse_assets.classifiers.forms import Form, Trees
from recourse_assets.classifiers.links import EXP, IDENTITY, LOGISTIC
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
from recourse_assets.datasets.spelling import listed
from recourse_assets.errors import RecourseError

_CLASSES = ("Booster", "XGBClassifier", "XGBRFClassifier", "XGBRegressor", "XGBRFRegressor")
_OBJECTIVES = (
    (LOGISTIC, "binary:logistic reg:logistic"),
    (EXP, "count:poisson reg:gamma reg:tweedie survival:cox survival:aft"),
    (IDENTITY, "reg:squarederror reg:squaredlogerror reg:pseudohubererror reg:absoluteerror"),
    (IDENTITY, "reg:quantileerror binary:logitraw rank:pairwise rank:ndcg rank:map"),
)
_LINKS = {name: link for link, names in _OBJECTIVES for name in names.split()}
_SAVED_BY_WRAPPER = "scikit_learn"  # an attribute in the file


class XGBoostReader(Reader):
    suffixes = (".json", ".ubj")
    trusted_types = (
        "xgboost.core.Booster",
        "xgboost.sklearn.XGBClassifier",
        "xgboost.sklearn.XGBRegressor",
    )

    def load(self, path: Path, data: Dataset) -> Any:
        from xgboost import Booster

        booster, settings = Booster(model_file=path), data.config.xgboost
        if not booster.attr(_SAVED_BY_WRAPPER) and (doubt := _which_rounds(booster, data)):
            warnings.warn(f"{path}: {doubt} Until then, the best round is the last.", stacklevel=2)
        return _wrapped(booster, data, settings.missing, settings.rounds or "best")

    def recognises(self, model: Any) -> bool:
        return library_class(model, "xgboost") in _CLASSES

    def adapt(self, model: Any, data: Dataset) -> Any:
        if library_class(model, "xgboost") == "Booster":
            if doubt := _which_rounds(model, data):
                raise RecourseError(doubt)
            settings = data.config.xgboost
            return _wrapped(model, data, settings.missing, settings.rounds or "all")
        lacks_chances = data.config.score == "probability" and not hasattr(model, "predict_proba")
        if lacks_chances and model.__sklearn_is_fitted__():
            return _wrapped(model.get_booster(), data, model.missing, "best")
        return model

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

    def doubts(self, estimator: Any, form: Form | None, data: Dataset) -> Iterator[str]:
        settings = data.config.xgboost
        own = np.nan if estimator.missing is None else estimator.missing
        ignored = {
            "missing": settings.missing not in (None, own),
            "rounds": settings.rounds == "all" and _stopped_early(estimator.get_booster()),
        }
        for key in filter(ignored.get, ignored):
            yield (
                f"xgboost.{key} is for a file or a Booster, and this {type(estimator).__name__} "
                "scores otherwise. Give its get_booster() in its place, or remove the setting."
            )
        if settings.missing is None and np.isnan(own) and isinstance(form, Trees):
            yield from _forgotten_blank(form, data)


def _forgotten_blank(trees: Trees, data: Dataset) -> Iterator[str]:
    """The splits of a feature send blanks both ways only if it had blanks in training."""
    numbers = [
        (place, name) for place, (name, spec) in enumerate(data.features.items()) if spec.is_number
    ]
    had_blanks = [
        name
        for place, name in numbers
        if len(set(trees.blank_goes_left[trees.feature == place])) == 2
    ]
    table = data.X[[name for name in had_blanks if data.X[name].notna().all()]]
    codes = [code for code in usual_blanks(data) if (table == code).any().all()]
    if codes and not table.empty:
        yield (
            f"The XGBoost model was fitted with blanks in {listed(table.columns)}, where the table "
            f"has none. If it takes a number for a blank, such as {codes[0]:g}, its file or "
            "Booster has forgotten that, and its plans are wrong. Then set xgboost.missing; "
            "`recorded_score` tells for sure."
        )


def _stopped_early(booster: Any) -> bool:
    best = booster.attr("best_iteration")
    return best is not None and int(best) + 1 < booster.num_boosted_rounds()


def usual_blanks(data: Dataset) -> list[float]:
    """The numbers that `missing` may have been, the likeliest first."""
    special = (code for spec in data.features.values() for code in spec.special)
    return list(dict.fromkeys([*special, -9999, -999, -99, -9, -1, 999999, 9999, 0]))


def _which_rounds(booster: Any, data: Dataset) -> str:
    """The question to the user, if early stopping leaves it open which trees decide."""
    if data.config.xgboost.rounds or not _stopped_early(booster):
        return ""
    best, count = booster.best_iteration + 1, booster.num_boosted_rounds()
    return (
        f"XGBoost stopped early: round {best} of {count} was the best. Set "
        f'xgboost.rounds in [datasets.{data.name}] to "all" if your decisions come from '
        'Booster.predict, or to "best" if from XGBClassifier or with an iteration_range.'
    )


def _wrapped(booster: Any, data: Dataset, missing: float | None, rounds: str) -> Any:
    """A copy of the booster in XGBoost's own wrapper, which stops at any best round."""
    from xgboost import XGBClassifier, XGBRegressor

    booster = booster.copy()
    booster.set_attr(**{_SAVED_BY_WRAPPER: None})
    if rounds == "all":
        booster.set_attr(best_iteration=None)
    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    chances = _LINKS.get(objective) == LOGISTIC and data.config.score == "probability"
    kind = XGBClassifier if chances or objective.startswith("multi:") else XGBRegressor
    model = kind(missing=np.nan if missing is None else missing)
    model.load_model(booster.save_raw())
    return model


def _structure(model: Any) -> Structure:
    learner = _learner(model.get_booster())
    objective, settings = learner["objective"]["name"], learner["learner_model_param"]
    if objective not in _LINKS or settings["num_target"] != "1":
        raise Unreadable(f"XGBoost's objective {objective} is not one that can be read")
    link = _LINKS[objective]
    base = float(link.inverse(np.float32(settings["base_score"].strip("[]"))))
    booster = learner["gradient_booster"]
    blank = np.nan if model.missing is None else float(np.float32(model.missing))
    if booster["name"] == "gblinear":
        if not np.isnan(blank) and blank != 0:
            raise Unreadable(f"XGBoost's linear booster takes {blank:g} for a blank")
        *weights, bias = booster["model"]["weights"]
        return Weights(base + bias, np.array(weights), link)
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
        link=link,
        listed_go_left=False,
        gap=None if np.isnan(blank) else (blank, blank),
        absent_is_blank=True,
        to_shrink="give XGBoost dense input (sparse_threshold=0), and leave blanks as NaN",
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
