"""A small loan book with every kind of feature, and a classifier of every family to fit to it."""

from functools import cache

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, preprocessing, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from xgboost import XGBClassifier, XGBRegressor, XGBRFClassifier, XGBRFRegressor

from recourse_assets_tests.builders import make_dataset

NUMBERS = ["net income", "debts", "owner"]
LEVELS = ["job", "grade"]
JOBS = ["none", "shop", "office", "trade", "rare"]
FEATURES = {
    "net income": {"kind": "real", "description": "Net income"},
    "job": {"kind": "category", "levels": JOBS},
    "debts": {"kind": "integer", "reason": "Too many debts"},
    "owner": {"kind": "binary"},
    "grade": {"kind": "ordinal", "levels": ["low", "fair", "good"]},
}


def loan_table(blanks=True, rows=600):
    rng = np.random.default_rng(0)
    job, grade = rng.choice(5, rows, p=[0.25, 0.25, 0.25, 0.22, 0.03]), rng.integers(3, size=rows)
    income, debts = rng.normal(1, 2, rows).round(1), rng.integers(-2, 7, rows)
    owner = rng.integers(2, size=rows)
    merit = income - 0.5 * debts + owner + np.array([-2, 1, -1, 2, 0])[job] + grade - 1.5
    table = pd.DataFrame(
        {
            "net income": income,
            "job": np.array(JOBS)[job],
            "debts": debts,
            "owner": owner,
            "grade": np.array(FEATURES["grade"]["levels"])[grade],
        }
    )
    gone = rng.random(table.shape) < (0.08 if blanks else 0)
    merit += 2 * (debts == 0) - 3 * gone[:, 0] + rng.logistic(size=rows)
    return table.mask(gone).assign(y=(merit > 0).astype(int))


@cache
def loans(blanks=True, **settings):
    return make_dataset(loan_table(blanks), FEATURES, **settings)


def prepared(model, scaler=None, encoder=None, **options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), scaler or StandardScaler())
    encoder = encoder or OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((encoder, LEVELS), (numbers, NUMBERS), **options)
    return make_pipeline(columns, model)


def encoded_only(model, encoder, columns=LEVELS, **options):
    steps = make_column_transformer((encoder, columns), remainder="passthrough", **options)
    return make_pipeline(steps, model)


def xgb(kind=XGBClassifier, **options):
    return kind(**{"n_estimators": 8, "max_depth": 3, "n_jobs": 1} | options)


def lgbm(kind=LGBMClassifier, **options):
    few = {"min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1, "num_leaves": 8}
    return kind(n_estimators=8, n_jobs=1, verbose=-1, **few, **options)


def logistic():
    return linear_model.LogisticRegression(max_iter=1000)


def forest(kind=ensemble.RandomForestClassifier):
    return kind(5, max_depth=6, random_state=0)


def boosting(kind=ensemble.GradientBoostingClassifier, **options):
    return kind(n_estimators=8, random_state=0, **options)


def histogram(kind=ensemble.HistGradientBoostingClassifier, **options):
    return kind(max_iter=8, random_state=0, **options)


MODELS = {
    "logistic": lambda: prepared(logistic()),
    "logistic, dropped and rare levels": lambda: prepared(
        logistic(), preprocessing.RobustScaler(), OneHotEncoder(drop="first", min_frequency=40)
    ),
    "logistic, frames between steps": lambda: prepared(
        logistic(), preprocessing.MinMaxScaler(), OneHotEncoder(sparse_output=False)
    ).set_output(transform="pandas"),
    "logistic, selected columns": lambda: prepared(make_pipeline(SelectKBest(k=6), logistic())),
    "logistic, from a search": lambda: GridSearchCV(
        prepared(logistic()), {"logisticregression__C": [0.1, 1]}, cv=2
    ),
    "sgd": lambda: prepared(linear_model.SGDClassifier("log_loss", alpha=0.1, random_state=0)),
    "discriminant": lambda: prepared(LinearDiscriminantAnalysis(), sparse_threshold=0),
    "xgboost, linear": lambda: prepared(XGBClassifier(booster="gblinear", n_estimators=8)),
    "xgboost": lambda: xgb(enable_categorical=True, max_cat_to_onehot=4),
    "xgboost, dart": lambda: xgb(enable_categorical=True, booster="dart", rate_drop=0.5),
    "xgboost, pruned": lambda: prepared(xgb(tree_method="exact", gamma=4, base_score=0.2)),
    "xgboost, forest": lambda: prepared(XGBRFClassifier(n_estimators=5, max_depth=3)),
    "xgboost, scaled": lambda: prepared(xgb(), sparse_threshold=0),
    "xgboost, sparse": lambda: encoded_only(xgb(), OneHotEncoder(), sparse_threshold=1),
    "xgboost, sparse and scaled": lambda: prepared(
        xgb(), preprocessing.MinMaxScaler(), sparse_threshold=1
    ),
    "xgboost, own blank": lambda: encoded_only(xgb(missing=0), OrdinalEncoder()),
    "lightgbm": lgbm,
    "lightgbm, dart": lambda: lgbm(boosting_type="dart", sigmoid=0.7),
    "lightgbm, forest": lambda: lgbm(boosting_type="rf", subsample=0.7, subsample_freq=1),
    "lightgbm, zero is blank": lambda: lgbm(zero_as_missing=True),
    "lightgbm, no blanks": lambda: lgbm(use_missing=False),
    "lightgbm, sparse": lambda: prepared(lgbm(), sparse_threshold=1),
    "tree": lambda: encoded_only(tree.DecisionTreeClassifier(random_state=0), OrdinalEncoder()),
    "forest": lambda: prepared(forest()),
    "forest, yes/no encoded": lambda: encoded_only(
        forest(), OneHotEncoder(sparse_output=False), [*LEVELS, "owner"]
    ),
    "forest, quantiles": lambda: prepared(
        forest(), preprocessing.QuantileTransformer(n_quantiles=20), preprocessing.TargetEncoder()
    ),
    "forest, powers and bins": lambda: prepared(
        forest(),
        make_union(
            preprocessing.PowerTransformer(),
            preprocessing.Binarizer(),
            preprocessing.KBinsDiscretizer(3, encode="ordinal", strategy="uniform"),
        ),
    ),
    "extra trees": lambda: prepared(
        forest(ensemble.ExtraTreesClassifier), preprocessing.MaxAbsScaler()
    ),
    "boosting": lambda: prepared(boosting(), preprocessing.MinMaxScaler(clip=True)),
    "boosting, exponential": lambda: prepared(boosting(loss="exponential")),
    "boosting, from zero": lambda: prepared(boosting(init="zero")),
    "histogram": histogram,
    "histogram, encoded": lambda: encoded_only(
        histogram(categorical_features=[0], early_stopping=True), OrdinalEncoder()
    ),
}


def calibrated(model, method, **options):
    return CalibratedClassifierCV(model, method=method, cv=2, **options)


def frozen(model, method, backwards=False):
    """Fitted to the opposite outcome, a model gets a calibrator that falls."""
    outcome = 1 - loans().y if backwards else loans().y
    return calibrated(FrozenEstimator(model.fit(loans().X[:300], outcome[:300])), method)


def native_xgb(kind=XGBClassifier, **options):
    return xgb(kind, enable_categorical=True, **options)


CALIBRATED = {
    "sigmoid folds of logistic": lambda: calibrated(prepared(logistic()), "sigmoid"),
    "isotonic folds of logistic": lambda: prepared(calibrated(logistic(), "isotonic")),
    "sigmoid folds of the default": lambda: prepared(calibrated(None, "sigmoid")),
    "sigmoid folds of xgboost": lambda: calibrated(native_xgb(), "sigmoid"),
    "isotonic folds of xgboost": lambda: calibrated(prepared(xgb()), "isotonic"),
    "isotonic folds of lightgbm": lambda: calibrated(lgbm(sigmoid=0.7), "isotonic"),
    "isotonic folds of a forest": lambda: calibrated(prepared(forest()), "isotonic"),
    "temperature folds of histogram": lambda: calibrated(histogram(), "temperature"),
    "sigmoid of a lightgbm forest": lambda: calibrated(
        MODELS["lightgbm, forest"](), "sigmoid", ensemble=False
    ),
    "isotonic of exponential boosting": lambda: prepared(
        calibrated(boosting(loss="exponential"), "isotonic", ensemble=False)
    ),
    "isotonic of frozen xgboost": lambda: frozen(native_xgb(), "isotonic"),
    "isotonic of frozen logistic": lambda: frozen(prepared(logistic()), "isotonic"),
    "temperature of frozen xgboost": lambda: frozen(native_xgb(), "temperature"),
    "falling sigmoid of xgboost": lambda: frozen(native_xgb(), "sigmoid", backwards=True),
    "falling sigmoid of logistic": lambda: frozen(prepared(logistic()), "sigmoid", backwards=True),
}

VALUE = {"score": "value", "cutoff": 5000}
REGRESSORS = {
    "ridge regressor": lambda: prepared(linear_model.Ridge()),
    "poisson regressor": lambda: prepared(linear_model.PoissonRegressor()),
    "tweedie regressor, no link": lambda: prepared(linear_model.TweedieRegressor(power=0)),
    "forest regressor": lambda: prepared(forest(ensemble.RandomForestRegressor)),
    "boosting regressor": lambda: prepared(
        boosting(ensemble.GradientBoostingRegressor, loss="huber")
    ),
    "histogram regressor": lambda: histogram(ensemble.HistGradientBoostingRegressor),
    "histogram regressor, gamma": lambda: histogram(
        ensemble.HistGradientBoostingRegressor, loss="gamma"
    ),
    "xgboost regressor": lambda: native_xgb(XGBRegressor),
    "xgboost regressor, tweedie": lambda: native_xgb(XGBRegressor, objective="reg:tweedie"),
    "xgboost regressor, forest": lambda: prepared(xgb(XGBRFRegressor)),
    "xgboost regressor, linear": lambda: prepared(XGBRegressor(booster="gblinear", n_estimators=8)),
    "lightgbm regressor": lambda: lgbm(LGBMRegressor, objective="l1"),
    "lightgbm regressor, poisson": lambda: lgbm(LGBMRegressor, objective="poisson"),
}


def amounts():
    """What the regressors are fitted to: a positive sum of money, larger for good loans."""
    return 2000 + 5000 * loans().y + np.random.default_rng(0).uniform(0, 900, len(loans().y))


@cache
def fitted(name):
    if name in REGRESSORS:
        return REGRESSORS[name]().fit(loans().X, amounts())
    return (MODELS | CALIBRATED)[name]().fit(loans().X, loans().y)
