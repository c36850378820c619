from dataclasses import replace
from itertools import product
from math import factorial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.preprocessing import OneHotEncoder

from recourse_assets.classifiers.attribution import trees
from recourse_assets.classifiers.attribution.shapley import explainer
from recourse_assets.classifiers.reading import read_model
from recourse_assets.datasets.encoding import decode, encode
from recourse_assets.decision.approval import Decision
from recourse_assets.planning.blanks import blanks_warning, decisive_blanks
from recourse_assets.planning.reasons import Reasons
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.classifiers import zoo


def shapley_by_definition(worth_of_rows, people, background):
    width = people.shape[1]
    coalitions = np.array(list(product([False, True], repeat=width)))
    mixed = np.where(coalitions[:, None, None], people[:, None], background)
    worth = worth_of_rows(mixed.reshape(-1, width)).reshape(mixed.shape[:3]).mean(axis=2)
    values = np.zeros(people.shape)
    for members, worths in zip(coalitions, worth, strict=True):
        for feature in range(width):
            others = members.sum() - members[feature]
            weight = factorial(others) * factorial(width - others - 1) / factorial(width)
            values[:, feature] += weight * worths * (1 if members[feature] else -1)
    return values


@pytest.mark.parametrize("table_slots", [8, 0])
@pytest.mark.parametrize("name", ["logistic", "xgboost", "lightgbm", "forest", "xgboost, sparse"])
def test_attribution_equals_the_definition(name, table_slots, monkeypatch):
    monkeypatch.setattr(trees, "MOST_TABLE_SLOTS", table_slots)
    monkeypatch.setattr(trees, "LEAST_TABLE_ROWS", 1)
    data, model = zoo.loans(), zoo.fitted(name)
    scorer = read_model(model, data, 1)
    people, background = encode(data.X[:20], data.features), Decision(scorer, data).background()

    def margin(rows):
        chance = model.predict_proba(decode(rows, data.features))[:, 1].astype(float)
        return scorer.link.inverse(chance)

    truth = shapley_by_definition(margin, people, background)
    np.testing.assert_allclose(explainer(scorer, background)(people), truth, atol=1e-5)


def uncalibrated_log_odds(model, people):
    return logit(model.estimator.predict_proba(people)[:, 1].astype(float))


@pytest.mark.parametrize(
    ("name", "settings", "merit"),
    [
        ("isotonic of frozen xgboost", {}, uncalibrated_log_odds),
        ("falling sigmoid of logistic", {}, lambda model, X: -uncalibrated_log_odds(model, X)),
        ("forest regressor", zoo.VALUE, lambda model, X: model.predict(X)),
        (
            "lightgbm regressor, poisson",
            zoo.VALUE | {"approve": "below"},
            lambda model, X: -np.log(model.predict(X)),
        ),
    ],
)
def test_attribution_of_other_scores_equals_the_definition(name, settings, merit):
    data, model = zoo.loans(**settings), zoo.fitted(name)
    scorer, people = read_model(model, data, 1), encode(data.X[:20], data.features)
    background = Decision(scorer, data).background()
    truth = shapley_by_definition(
        lambda rows: merit(model, decode(rows, data.features)), people, background
    )
    np.testing.assert_allclose(explainer(scorer, background)(people), truth, atol=1e-5)


@pytest.mark.parametrize("name", ["isotonic folds of logistic", "sigmoid folds of xgboost"])
def test_attribution_over_folds_follows_that_of_the_calibrated_score(name):
    data = zoo.loans()
    scorer = read_model(zoo.fitted(name), data, 1)
    people = encode(data.X[scorer.score(data.X) < 0.5][:40], data.features)
    background = Decision(scorer, data).background()
    truth = shapley_by_definition(scorer.score_encoded, people, background)
    values = explainer(scorer, background)(people)
    assert (values.argmin(axis=1) == truth.argmin(axis=1)).mean() >= 0.9
    assert np.corrcoef(values.ravel(), truth.ravel())[0, 1] > 0.97


def test_sampled_attribution_is_close_and_adds_up():
    data = zoo.loans()
    scorer = replace(read_model(zoo.fitted("xgboost"), data, 1), form=None)
    people, background = encode(data.X[:20], data.features), Decision(scorer, data).background()
    truth = shapley_by_definition(scorer.score_encoded, people, background)
    sampled = explainer(scorer, background)(people)
    np.testing.assert_allclose(sampled, truth, atol=0.04)
    np.testing.assert_allclose(sampled.sum(axis=1), truth.sum(axis=1), atol=1e-9)


class Scorecard:
    """A blank income counts as -3, and a blank number of debts as 4."""

    def predict_proba(self, X):
        merit = X["net income"].fillna(-3) - X["debts"].fillna(4) + 2 * X["owner"].fillna(1)
        return np.column_stack([expit(-merit), expit(merit)])


def applicants(*rows):
    frame = pd.DataFrame(rows, columns=zoo.NUMBERS, index=[f"p{n}" for n in range(len(rows))])
    return frame.assign(job="office", grade="fair")


def reasons_of(scorer, people, data, cutoff=0.5):
    decision = Decision(scorer, data).with_settings(cutoff=cutoff)
    return Reasons(decision).table(encode(people, data.features)).set_axis(people.index)


def blanks_of(scorer, people, data, cutoff):
    decision = Decision(scorer, data).with_settings(cutoff=cutoff)
    return pd.Series(decisive_blanks(decision, encode(people, data.features)))


def test_reasons_are_ranked_and_worded():
    features = zoo.FEATURES | {"owner": {"kind": "binary", "protected": True}}
    data = make_dataset(zoo.loan_table(), features)
    people = applicants((3, 30, 1), (np.nan, -2, 0), (-20, 6, 1))
    reasons = reasons_of(read_model(Scorecard(), data, 1), people, data)
    assert {person: row.dropna().tolist() for person, row in reasons.iterrows()} == {
        "p0": ["Too many debts"],
        "p1": [
            "Net income: no value was given",
            "owner: no, which counts against approval (a protected feature)",
        ],
        "p2": ["Net income: too low", "Too many debts"],
    }


@pytest.mark.parametrize("cutoff", [0.2, 0.8])
def test_every_rejected_person_has_a_reason_whoever_else_is_there(cutoff):
    data = zoo.loans()
    scorer = read_model(zoo.fitted("xgboost"), data, 1)
    rejected = data.X[scorer.score(data.X) <= cutoff]
    reasons = reasons_of(scorer, rejected, data, cutoff=cutoff)
    assert reasons["reason_1"].notna().all()
    assert reasons[::-3].equals(reasons_of(scorer, rejected[::-3], data, cutoff=cutoff))
    assert reasons_of(scorer, rejected[:0], data).shape == (0, 4)


def test_a_row_that_cannot_be_scored_says_why_and_the_rest_go_on():
    data = zoo.loans(blanks=False)
    model = zoo.encoded_only(zoo.logistic(), OneHotEncoder()).fit(data.X, data.y)
    people = applicants((np.nan, 1, 1), (1, 1, 1), (-9, 1, 1)).assign(job=["none", "poet", "trade"])
    assert reasons_of(read_model(model, data, 1), people, data)["reason_1"].tolist() == [
        "Net income: no value was given, which the classifier can't score",
        "job: a value that the table never had, which the classifier can't score",
        "Net income: too low",
    ]


def test_decisive_blanks_are_those_that_an_ordinary_value_would_turn():
    data, blank = zoo.loans(), np.nan
    cases = {
        (blank, 1, 1): "Net income",
        (blank, 30, 1): "",  # no ordinary income is enough
        (blank, -2, 1): "",  # approved as it is
        (-5, 3, 1): "",
        (blank, 1, blank): "Net income",  # owning is assumed already
        (blank, blank, 0): "Net income",
    }
    found = blanks_of(read_model(Scorecard(), data, 1), applicants(*cases), data, 0.5)
    assert found.fillna("").tolist() == list(cases.values())
    both = applicants((blank, blank, 0))
    found = blanks_of(read_model(Scorecard(), data, 1), both, data, 0.8)
    assert found.tolist() == ["Net income; debts"]


def test_warning_comes_when_a_tenth_of_the_rejected_hang_on_a_blank():
    blanks = pd.Series(["Income", "Income", "Age"] + [None] * 27, dtype="str")
    assert "3 of 30" in blanks_warning(blanks)
    assert '"Income"' in blanks_warning(blanks)
    assert blanks_warning(blanks[1:]) is None
    assert blanks_warning(blanks[:0]) is None
