"""Scorecards, CatBoost and explainable boosting machines, fitted to the zoo's loan book."""

import warnings
from functools import cache

import numpy as np
from catboost import CatBoostClassifier, CatBoostRegressor
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from optbinning import BinningProcess, Scorecard
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    Binarizer,
    KBinsDiscretizer,
    MinMaxScaler,
    OneHotEncoder,
    StandardScaler,
)

from recourse_assets_tests.classifiers import zoo

CODES = [-2, 0]
"""Of `debts`, as the scorecards are told. One lies within a bin, and one outside all."""


def binning(names=tuple(zoo.FEATURES), metric=None, **options):
    empirical = {"metric_special": "empirical", "metric_missing": "empirical", "metric": metric}
    settings = {
        "categorical_variables": [name for name in names if name in zoo.LEVELS],
        "binning_fit_params": {"debts": {"special_codes": CODES}} if "debts" in names else None,
        "max_n_prebins": 6,
        "binning_transform_params": dict.fromkeys(names, empirical) if metric else None,
    }
    return BinningProcess(list(names), **settings | options)


def scorecard(estimator=None, process=None, **options):
    return Scorecard(process or binning(), estimator or zoo.logistic(), **options)


def bins(encode, count=4, **options):
    return KBinsDiscretizer(count, encode=encode, strategy="uniform", **options)


def catboost(kind=CatBoostClassifier, **options):
    small = {"iterations": 10, "depth": 3, "learning_rate": 0.4, "cat_features": zoo.LEVELS}
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    return kind(**small | {"one_hot_max_size": 9} | quiet | options)


def ebm(kind=ExplainableBoostingClassifier, **options):
    small = {"max_rounds": 30, "learning_rate": 0.2, "max_bins": 12, "max_interaction_bins": 6}
    plain = {"outer_bags": 1, "smoothing_rounds": 0, "interaction_smoothing_rounds": 0}
    return kind(**small | plain | {"n_jobs": 1, "interactions": 0} | options)


LINEAR = {
    "scorecard": scorecard,
    "scorecard, some variables": lambda: scorecard(
        process=binning(
            ["grade", "debts", "owner", "net income"],
            special_codes={"no file": [-2], "new": -1},
            binning_fit_params=None,
            selection_criteria={"iv": {"strategy": "highest", "top": 3}},
        )
    ),
    "woe": lambda: make_pipeline(binning(metric="woe"), StandardScaler(), zoo.logistic()),
    "bin names, encoded": lambda: make_pipeline(
        binning(metric="bins"), OneHotEncoder(handle_unknown="ignore"), zoo.logistic()
    ),
    "woe of some columns": lambda: make_pipeline(
        make_column_transformer((binning(["debts", "job"]), ["job", "debts"])), zoo.logistic()
    ),
    "one-hot bins": lambda: zoo.prepared(zoo.logistic(), bins("onehot")),
    "dense bins of scaled numbers": lambda: zoo.prepared(
        zoo.logistic(), make_pipeline(MinMaxScaler(), StandardScaler(), bins("onehot-dense"))
    ),
    "bins beside slopes": lambda: zoo.prepared(
        zoo.logistic(),
        make_union(bins("ordinal", dtype=np.float32), Binarizer(threshold=1), StandardScaler()),
    ),
    "ebm": ebm,
    "ebm, scaled": lambda: zoo.prepared(ebm(), sparse_threshold=0),
}
TREES = {
    "event rates, forest": lambda: make_pipeline(binning(metric="event_rate"), zoo.forest()),
    "bin indices, lightgbm": lambda: make_pipeline(
        binning(metric="indices"), zoo.lgbm(zero_as_missing=True)
    ),
    "one-hot bins, xgboost": lambda: zoo.prepared(zoo.xgb(), bins("onehot"), sparse_threshold=1),
    "ebm, pairs": lambda: ebm(interactions=[(0, 2), (1, 2), (1, 4), (0, 3), (0, 1, 3)]),
}
CATBOOST = {
    "catboost": catboost,
    "catboost, depthwise": lambda: catboost(grow_policy="Depthwise", nan_mode="Max"),
    "catboost, counters": lambda: catboost(grow_policy="Lossguide", one_hot_max_size=1),
    "catboost, combined counters": lambda: catboost(
        one_hot_max_size=4, max_ctr_complexity=3, model_size_reg=0, depth=5, iterations=30
    ),
}
REGRESSORS = {
    "continuous scorecard": lambda: scorecard(LinearRegression()),
    "ebm regressor": lambda: ebm(ExplainableBoostingRegressor, interactions=2),
    "ebm regressor, gamma": lambda: ebm(ExplainableBoostingRegressor, objective="gamma_deviance"),
    "catboost regressor": lambda: catboost(CatBoostRegressor),
    "catboost regressor, tweedie": lambda: catboost(
        CatBoostRegressor, loss_function="Tweedie:variance_power=1.5"
    ),
}
CLASSIFIERS = LINEAR | TREES | CATBOOST


def people(name=""):
    """CatBoost refuses a blank category."""
    return zoo.loans().X.dropna(subset=zoo.LEVELS if "catboost" in name else [])


def fit(model, X=None, y=None, **options):
    X = people(type(model).__name__.lower()) if X is None else X
    with warnings.catch_warnings(action="ignore"):
        return model.fit(X, (zoo.loans().y if y is None else y).loc[X.index], **options)


@cache
def fitted(name):
    model = (CLASSIFIERS | REGRESSORS)[name]()
    return fit(model, people(name), zoo.amounts() if name in REGRESSORS else None)
