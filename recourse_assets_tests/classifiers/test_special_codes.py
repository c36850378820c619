"""A special code is no amount to the logistic regression trained here, which is still proven."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import recourse_assets as ra
from recourse_assets.classifiers.files import classifier_from_bytes, classifier_to_bytes
from recourse_assets.classifiers.reading import read_model
from recourse_assets_tests.builders import make_dataset

WORTH = {-9: 1.5, 0: -2.0, 999_999: -1.0}


def log_odds(people):
    months = people["months"].map(WORTH).fillna((people["months"] - 20) / 8)
    return months + (people["savings"] - 10) / 4


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    months = np.where(rng.random(4000) < 0.4, rng.choice([*WORTH], 4000), rng.integers(1, 40, 4000))
    table = pd.DataFrame({"months": months, "savings": rng.integers(0, 21, 4000)})
    features = {
        "months": {"kind": "integer", "action": "up", "special": [*WORTH]},
        "savings": {"kind": "integer", "action": "up"},
    }
    return make_dataset(table.assign(y=(log_odds(table) > rng.logistic(size=4000)) * 1), features)


@pytest.fixture(scope="module")
def model(data):
    return classifier_from_bytes(classifier_to_bytes(ra.train_classifier(data, kind="logistic")))


def test_each_code_and_the_slope_are_learned(model):
    people = pd.DataFrame({"months": [*WORTH, 5, 35], "savings": 10})
    np.testing.assert_allclose(
        model.predict_proba(people)[:, 1], expit(log_odds(people)), atol=0.06
    )


def assert_plans_are_those_of_enumeration(model, data, months):
    people = pd.DataFrame({"months": months, "savings": 1})
    cost = ra.stated_cost(data, {"months": "step", "savings": "1.7 * step"})
    plans = ra.find_plans(model, people, data, cost)
    assert set(plans["status"]) == {"optimal"}
    for start, price in zip(months, plans["cost"], strict=True):
        waits = range(40 - start) if 0 < start < 40 else [0]
        wait, saved = np.reshape(np.meshgrid(waits, range(20)), (2, -1))
        passes = model.predict(pd.DataFrame({"months": start + wait, "savings": 1 + saved})) == 1
        assert price == pytest.approx((wait + 1.7 * saved)[passes].min())


def test_its_plans_are_proven(data, model):
    assert_plans_are_those_of_enumeration(model, data, [*WORTH, np.nan, 1, 12])


def test_a_users_imputer_of_a_number_is_read_unless_the_number_was_scaled(data):
    def fitted(*steps):
        rows = data.X["months"].between(1, 40)
        return make_pipeline(*steps, LogisticRegression()).fit(data.X[rows], data.y[rows])

    imputer = SimpleImputer(missing_values=7, strategy="constant", fill_value=39)
    assert_plans_are_those_of_enumeration(fitted(imputer, StandardScaler()), data, [1, 8, 12])
    assert read_model(fitted(StandardScaler(), imputer), data, 1).form is None
