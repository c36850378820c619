"""XGBoost's and LightGBM's own `Booster`, in memory and in files."""

import warnings
from functools import cache

import lightgbm
import numpy as np
import pytest
import xgboost

from recourse_assets import RecourseError
from recourse_assets.classifiers.files import load_classifier
from recourse_assets.classifiers.reading import read_model
from recourse_assets.datasets.encoding import encode
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.classifiers import zoo
from recourse_assets_tests.classifiers.test_scores import assert_within_stated_errors
from recourse_assets_tests.classifiers.zoo import VALUE


def matrix(X, y=None, **options):
    return xgboost.DMatrix(X, y, enable_categorical=True, **options)


def train_xgboost(table, objective="binary:logistic", rounds=6, **options):
    settings = {"objective": objective, "max_depth": 3, "nthread": 1, "eta": 0.9}
    return xgboost.train(settings, table, rounds, verbose_eval=False, **options)


def with_xgboost(**settings):
    return make_dataset(zoo.loan_table(), zoo.FEATURES, xgboost=settings)


def reversed_columns(X):
    return X.iloc[:, ::-1]


def as_array(X):
    return encode(X, zoo.loans().features)


@pytest.mark.parametrize(
    ("objective", "settings", "given"),
    [
        ("binary:logistic", {}, reversed_columns),
        ("reg:logistic", {}, as_array),
        ("binary:logistic", {"score": "value", "cutoff": 0.5}, reversed_columns),
        ("binary:logitraw", VALUE, reversed_columns),
        ("count:poisson", VALUE, reversed_columns),
    ],
)
def test_xgboost_booster_is_read(objective, settings, given):
    data = zoo.loans(**settings)
    booster = train_xgboost(matrix(given(data.X), data.y), objective)
    scorer = read_model(booster, data)
    assert_within_stated_errors(scorer, data, lambda X: booster.predict(matrix(given(X))))


@pytest.mark.parametrize(
    ("objective", "settings", "given"),
    [("binary", {}, reversed_columns), ("xentropy", {}, as_array), ("l2", VALUE, reversed_columns)],
)
def test_lightgbm_booster_is_read_in_memory_and_from_its_file(objective, settings, given):
    data, options = zoo.loans(**settings), {"num_leaves": 8, "verbose": -1, "num_threads": 1}
    table = lightgbm.Dataset(given(data.X), data.y)
    booster = lightgbm.train(options | {"objective": objective}, table, 6)
    booster.save_model("model.txt")
    for model in (booster, booster.predict, load_classifier("model.txt", data)):
        scorer = read_model(model, data)
        assert_within_stated_errors(scorer, data, lambda X: booster.predict(given(X)))
        assert scorer.margin_error < 1e-9  # It adds its leaves up in float64.


@pytest.mark.parametrize(
    "model",
    [
        zoo.native_xgb(xgboost.XGBRegressor, objective="reg:logistic", missing=0),
        zoo.lgbm(lightgbm.LGBMRegressor, objective="cross_entropy"),
    ],
)
def test_a_regressor_with_a_logistic_objective_gives_a_probability(model):
    data = zoo.loans()
    assert_within_stated_errors(read_model(model.fit(data.X, data.y), data), data, model.predict)


def test_the_missing_value_that_a_file_forgets_can_be_set():
    data = with_xgboost(missing=0)
    model = zoo.native_xgb(missing=0).fit(data.X, data.y)
    model.save_model("model.json")
    for kept in (load_classifier("model.json", data), model.get_booster()):
        scorer = read_model(kept, data)
        assert_within_stated_errors(scorer, data, lambda X: model.predict_proba(X)[:, 1])
    forgetful = load_classifier("model.json", zoo.loans())
    assert not np.allclose(forgetful.predict_proba(data.X), model.predict_proba(data.X))


@pytest.mark.parametrize("missing", [0, -1])
def test_a_forgotten_missing_value_draws_a_warning(missing):
    def numbers(**settings):
        table = zoo.loan_table(blanks=False)
        table["debts"] = table["debts"].clip(missing)
        return make_dataset(table, {name: zoo.FEATURES[name] for name in zoo.NUMBERS}, **settings)

    data = numbers()
    model = zoo.xgb(missing=missing, n_estimators=20).fit(data.X, data.y)
    with pytest.warns(UserWarning, match=f"blanks in .*'debts'.* such as {missing},"):
        read_model(model.get_booster(), data)
    with warnings.catch_warnings(action="error"):
        read_model(model, data)
        read_model(model.get_booster(), numbers(xgboost={"missing": missing}))
        read_model(zoo.xgb(n_estimators=20).fit(data.X, data.y).get_booster(), data)
        read_model(zoo.fitted("xgboost").get_booster(), zoo.loans())


def test_a_setting_that_a_wrapper_overrules_draws_a_warning():
    stopped_early().save_model("model.json")
    model = xgboost.XGBClassifier()
    model.load_model("model.json")
    for key, value in {"missing": 0, "rounds": "all"}.items():
        with pytest.warns(UserWarning, match=rf"xgboost\.{key} is for a file.*get_booster"):
            read_model(model, with_xgboost(**{key: value}))
    with warnings.catch_warnings(action="error"):
        read_model(model.get_booster(), with_xgboost(missing=0, rounds="all"))


@cache
def stopped_early():
    X, y = zoo.loans().X, zoo.loans().y
    check = [(matrix(X[300:], y[300:]), "check")]
    return train_xgboost(matrix(X[:300], y[:300]), rounds=60, evals=check, early_stopping_rounds=3)


@pytest.mark.parametrize("rounds", ["best", "all"])
def test_the_rounds_that_decide_can_be_set(rounds):
    booster, data = stopped_early(), with_xgboost(rounds=rounds)
    booster.save_model("model.json")
    kept = (0, booster.best_iteration + 1 if rounds == "best" else 0)
    for model in (booster, load_classifier("model.json", data)):
        assert_within_stated_errors(
            read_model(model, data),
            data,
            lambda X: booster.predict(matrix(X), iteration_range=kept),
        )


def test_which_rounds_decide_is_not_guessed_in_silence():
    booster, data = stopped_early(), zoo.loans()
    with pytest.raises(RecourseError, match=r"Set xgboost\.rounds"):
        read_model(booster, data)
    booster.save_model("model.json")
    with pytest.warns(UserWarning, match="the best round is the last"):
        assert load_classifier("model.json", data).best_iteration == booster.best_iteration
