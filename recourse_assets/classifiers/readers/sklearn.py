"""scikit-learn's linear models and trees. A value on a split point goes left."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.links import IDENTITY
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
    set_bits,
)
from recourse_assets.config.features import Feature


class ScikitLearnReader(Reader):
    trusted_types = (
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.tree._tree.Tree",
        "sklearn.utils.validation.check_array",
    )

    def recognises(self, model: Any) -> bool:
        return library_class(model) in _FAMILY_OF

    def intake(self, estimator: Any, columns: Sequence[Feature | None]) -> Intake:
        native = columns and getattr(estimator, "is_categorical_", None) is not None
        return Intake(only_numbers=True, categories=_categories(estimator) if native else {})

    def structure(self, estimator: Any) -> Structure:
        return _FAMILY_OF[library_class(estimator)](estimator)


def _linear(model: Any) -> Weights:
    if getattr(model, "loss", "log_loss") != "log_loss":
        raise Unreadable(f"the loss {model.loss} has no logistic link")
    weights = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    return Weights(float(np.ravel(model.intercept_)[0]), np.ravel(weights).astype(float))


def _forest(model: Any) -> Ensemble:
    """A forest, or a single tree: the score is the mean of the leaves' class shares."""
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    nodes = [_nodes(tree, tree.value[:, 0, 1] / len(trees)) for tree in trees]
    return Ensemble(0.0, nodes, rounds_to=np.float32, link=IDENTITY)


def _gradient_boosting(model: Any) -> Ensemble:
    if model.init not in (None, "zero"):
        raise Unreadable("the gradient booster starts from another estimator")
    base = 0.0 if model.init == "zero" else float(logit(model.init_.class_prior_[1]))
    scale = model.learning_rate * (2 if model.loss == "exponential" else 1)
    trees = [member.tree_ for member in model.estimators_[:, 0]]
    nodes = [_nodes(tree, tree.value[:, 0, 0] * scale) for tree in trees]
    return Ensemble(base, nodes, rounds_to=np.float32)


def _histogram_boosting(model: Any) -> Ensemble:
    # Inside the model, the columns of categories come first.
    columns = np.arange(model.n_features_in_)
    if model.is_categorical_ is not None:
        columns = np.argsort(~model.is_categorical_, kind="stable")
    trees = [_histogram_nodes(predictor, columns) for (predictor,) in model._predictors]
    return Ensemble(float(model._baseline_prediction.item()), trees)


_FAMILIES: Sequence[tuple[Callable[[Any], Structure], str]] = (
    (_linear, "LogisticRegression LogisticRegressionCV SGDClassifier LinearDiscriminantAnalysis"),
    (_forest, "DecisionTreeClassifier RandomForestClassifier"),
    (_forest, "ExtraTreeClassifier ExtraTreesClassifier"),
    (_gradient_boosting, "GradientBoostingClassifier"),
    (_histogram_boosting, "HistGradientBoostingClassifier"),
)
_FAMILY_OF = {name: read for read, names in _FAMILIES for name in names.split()}


def _categories(model: Any) -> Categories:
    known = model._preprocessor.named_transformers_["encoder"].categories_
    columns = np.flatnonzero(model.is_categorical_).tolist()
    return {
        column: list(values[pd.notna(values)])
        for column, values in zip(columns, known, strict=True)
    }


def _nodes(tree: Any, value: Floats) -> Nodes:
    return Nodes(
        column=np.where(tree.children_left < 0, LEAF, tree.feature),
        left=tree.children_left,
        right=tree.children_right,
        threshold=tree.threshold,
        blank_goes_left=tree.missing_go_to_left,
        value=value,
        heeds_gap=np.zeros(tree.node_count, dtype=bool),
    )


def _histogram_nodes(predictor: Any, columns: Any) -> Nodes:
    nodes = predictor.nodes
    return Nodes(
        column=np.where(nodes["is_leaf"], LEAF, columns[nodes["feature_idx"]]),
        left=nodes["left"],
        right=nodes["right"],
        threshold=nodes["num_threshold"],
        blank_goes_left=nodes["missing_go_to_left"],
        value=nodes["value"],
        heeds_gap=np.zeros(len(nodes), dtype=bool),
        codes={
            int(node): set_bits(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
            for node in np.flatnonzero(nodes["is_categorical"])
        },
    )
