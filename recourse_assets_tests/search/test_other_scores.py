"""The exact search against brute force, for calibrated models, regressors and approval below."""

import numpy as np
import pytest

import recourse_assets as ra
from recourse_assets_tests.classifiers import zoo
from recourse_assets_tests.search.brute_force import (
    BentCost,
    assert_matches_brute_force,
    loans_with,
    users_scores,
)

FEW_MOVES = {"net income": {"max_step": 1.5}, "debts": {"max_step": 2}}


def check(name, cutoff, margin=0.0, favourable=1, **settings):
    data, model = loans_with(FEW_MOVES, cutoff=cutoff, **settings), zoo.fitted(name)
    merits = data.config.sign * (users_scores(model, data.X, data, favourable) - cutoff)
    rejected, cost = data.X[merits <= 0].sample(4, random_state=0), BentCost(data)
    options = {"margin": margin, "favourable": favourable, "alternatives": 2}
    plans = ra.find_plans(model, rejected, data, cost, cutoff, threads=1, **options)
    return assert_matches_brute_force(plans, model, rejected, data, cost, cutoff, **options)


@pytest.mark.parametrize(
    "name",
    [
        "isotonic folds of logistic",
        "sigmoid folds of xgboost",
        "temperature of frozen xgboost",
        "falling sigmoid of xgboost",
        "falling sigmoid of logistic",
    ],
)
def test_calibrated_models(name):
    assert check(name, 0.6, margin=0.1)


@pytest.mark.parametrize("approve", ["above", "below"])
@pytest.mark.parametrize(
    "name",
    ["poisson regressor", "forest regressor", "xgboost regressor, tweedie"],
)
def test_regressors(name, approve):
    assert check(name, 4500, margin=300, score="value", approve=approve)


@pytest.mark.parametrize("favourable", [0, 1])
@pytest.mark.parametrize("name", ["logistic", "isotonic folds of lightgbm"])
def test_a_probability_that_is_approved_below(name, favourable):
    assert check(name, 0.3, margin=0.05, favourable=favourable, approve="below")


@pytest.mark.parametrize(
    ("name", "approve"),
    [
        ("isotonic of frozen xgboost", "above"),
        ("isotonic of frozen logistic", "below"),
        ("isotonic folds of xgboost", "above"),
    ],
)
def test_a_cutoff_on_a_level_stretch_of_an_isotonic_curve(name, approve):
    data = zoo.loans(approve=approve)
    scores = users_scores(zoo.fitted(name), data.X, data)
    levels, counts = np.unique(scores[np.abs(scores - 0.5) < 0.4], return_counts=True)
    assert counts.max() > 5
    assert check(name, levels[counts.argmax()].item(), approve=approve)
