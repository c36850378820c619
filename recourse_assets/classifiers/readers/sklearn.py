"""scikit-learn's linear models and trees. A value on a split point goes left."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.links import EXP, IDENTITY, LOGISTIC, Link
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
    scaled,
    set_bits,
)
from recourse_assets.config.features import Feature


class ScikitLearnReader(Reader):
    trusted_types = (
        "sklearn._loss.loss.HalfTweedieLossIdentity",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
        "sklearn.calibration._TemperatureScaling",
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

    def margin_per_decision(self, estimator: Any) -> float:
        return _margin_per_decision(estimator)


def _margin_per_decision(model: Any) -> float:
    return 2.0 if getattr(model, "loss", None) == "exponential" else 1.0


def _link(model: Any) -> Link:
    if hasattr(model, "predict_proba"):
        return LOGISTIC
    loss = getattr(model, "_base_loss", None) or getattr(model, "_loss", None)
    return EXP if type(getattr(loss, "link", None)).__name__ == "LogLink" else IDENTITY


def _linear(model: Any) -> Weights:
    if getattr(model, "loss", None) == "modified_huber":
        raise Unreadable("the loss modified_huber has no logistic link")
    weights = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    base = float(np.ravel(model.intercept_)[0])
    return Weights(base, np.ravel(weights).astype(float), _link(model))


def _forest(model: Any) -> Ensemble:
    """A forest, or a single tree: the score is the mean of the leaves' class shares or values."""
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    nodes = [_nodes(tree, scaled(tree.value[:, 0, -1], 1 / len(trees))) for tree in trees]
    return Ensemble(0.0, nodes, rounds_to=np.float32, link=IDENTITY)


def _gradient_boosting(model: Any) -> Ensemble:
    if model.init not in (None, "zero"):
        raise Unreadable("the gradient booster starts from another estimator")
    if model.init == "zero":
        base = 0.0
    elif hasattr(model, "classes_"):
        base = float(logit(model.init_.class_prior_[1]))
    else:
        base = float(model.init_.constant_.item())
    scale = model.learning_rate * _margin_per_decision(model)
    trees = [member.tree_ for member in model.estimators_[:, 0]]
    nodes = [_nodes(tree, tree.value[:, 0, 0] * scale) for tree in trees]
    return Ensemble(base, nodes, rounds_to=np.float32, link=_link(model))


def _histogram_boosting(model: Any) -> Ensemble:
    # Inside the model, the columns of categories come first.
    columns = np.arange(model.n_features_in_)
    if model.is_categorical_ is not None:
        columns = np.argsort(~model.is_categorical_, kind="stable")
    trees = [_histogram_nodes(predictor, columns) for (predictor,) in model._predictors]
    return Ensemble(float(model._baseline_prediction.item()), trees, link=_link(model))


_FAMILIES: Sequence[tuple[Callable[[Any], Structure], str]] = (
    (_linear, "LogisticRegression LogisticRegressionCV SGDClassifier LinearDiscriminantAnalysis"),
    (_linear, "LinearSVC RidgeClassifier RidgeClassifierCV"),  # under a calibrator
    (_linear, "LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV BayesianRidge"),
    (_linear, "HuberRegressor QuantileRegressor SGDRegressor LinearSVR"),
    (_linear, "PoissonRegressor GammaRegressor TweedieRegressor"),
    (_forest, "DecisionTreeClassifier DecisionTreeRegressor"),
    (_forest, "ExtraTreeClassifier ExtraTreeRegressor"),
    (_forest, "RandomForestClassifier RandomForestRegressor"),
    (_forest, "ExtraTreesClassifier ExtraTreesRegressor"),
    (_gradient_boosting, "GradientBoostingClassifier GradientBoostingRegressor"),
    (_histogram_boosting, "HistGradientBoostingClassifier HistGradientBoostingRegressor"),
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
