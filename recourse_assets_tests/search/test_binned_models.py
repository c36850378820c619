"""Plans for scorecards, CatBoost and explainable boosting machines, against brute force."""

from types import SimpleNamespace

import numpy as np
import pytest

import recourse_assets as ra
from recourse_assets.classifiers.files import load_classifier
from recourse_assets_tests.classifiers import binned_zoo, zoo
from recourse_assets_tests.classifiers.test_points_table import BY_BINS, PEOPLE, loans, saved
from recourse_assets_tests.search.brute_force import (
    BentCost,
    assert_matches_brute_force,
    loans_with,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*If that is a code")
SHORT_STEPS = {"net income": {"max_step": 1.5}, "debts": {"max_step": 2}}


def check(model, scores_of, data, X, people=6):
    """A row with no score counts as rejected, so brute force never takes it for a plan."""
    cutoff, cost = data.config.cutoff, BentCost(data)
    rejected = X[scores_of(X) <= cutoff].sample(people, random_state=0)
    plans = ra.find_plans(model, rejected, data, cost, cutoff, threads=1, alternatives=2)
    judge = model
    if data.config.score != "probability":
        judge = SimpleNamespace(predict=lambda rows: np.nan_to_num(scores_of(rows), nan=-1e9))
    assert assert_matches_brute_force(plans, judge, rejected, data, cost, cutoff, alternatives=2)


@pytest.mark.parametrize(
    "name", ["scorecard", "bins beside slopes", "ebm", *binned_zoo.TREES, *binned_zoo.CATBOOST]
)
def test_classifiers(name):
    model, data = binned_zoo.fitted(name), loans_with(SHORT_STEPS)
    check(model, lambda X: model.predict_proba(X)[:, 1], data, binned_zoo.people(name))


@pytest.mark.parametrize("name", ["ebm regressor", "catboost regressor"])
def test_regressors(name):
    model, data = binned_zoo.fitted(name), loans_with(SHORT_STEPS, **zoo.VALUE)
    check(model, model.predict, data, binned_zoo.people(name))


def test_whole_points_that_often_tie_with_the_cutoff():
    scale = {"scaling_method": "min_max", "scaling_method_params": {"min": 0, "max": 20}}
    card = binned_zoo.fit(binned_zoo.scorecard(**scale, rounding=True, reverse_scorecard=True))
    data = loans_with(score="points", cutoff=13)
    assert (card.score(data.X) == 13).mean() > 0.03
    check(card, card.score, data, data.X, people=15)


@pytest.mark.parametrize("cutoff", [540, 573, 603])
def test_a_table_whose_bins_leave_values_out(cutoff, tmp_path):
    text = BY_BINS.replace("debts,-2,5\n", "").replace("job,Other", "job,none | office")
    data = loans_with(score="points", cutoff=cutoff)
    card = load_classifier(saved(tmp_path, text), data)
    if cutoff < 603:
        check(card, card.predict, data, data.X, people=15)
    else:
        plans = ra.find_plans(card, PEOPLE.head(1), data, BentCost(data), cutoff)
        assert (plans["status"].item(), plans["best_score"].item()) == ("impossible", 603)


def test_a_value_that_no_bin_covers_is_named_and_gets_no_plan(tmp_path):
    data = loans()
    plans = ra.Planner(saved(tmp_path, BY_BINS), data, ra.distance("l1", data)).plans(PEOPLE)
    assert plans["status"].tolist() == [
        "approved",
        "optimal",
        "optimal",
        "impossible",
        *["unknown"] * 2,
    ]
    assert plans["reason_1"][4] == "debts, which the classifier can't score"
    assert plans["note"][4] == "No bin holds the person's debts."
