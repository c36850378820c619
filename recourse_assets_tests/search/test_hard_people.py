"""The shared bound, the local search and the limits, against every point of a small grid."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, product
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

import recourse_assets as ra
from recourse_assets.datasets.encoding import encode
from recourse_assets.planning.unproven import unproven_note
from recourse_assets.search.exact import driving
from recourse_assets.search.exact.sharing import gains, records
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.classifiers import zoo
from recourse_assets_tests.search.brute_force import BentCost

JOBS, GRADES = list("vwxyz"), ["low", "fair", "good"]
VALUES = {"a": range(8), "b": range(6), "c": range(5), "job": JOBS, "grade": GRADES}
FEATURES = {
    **{name: {"kind": "integer"} for name in "abc"},
    "job": {"kind": "category", "levels": JOBS},
    "grade": {"kind": "ordinal", "levels": GRADES},
}
GRID = pd.DataFrame(product(*VALUES.values()), columns=list(VALUES))
DERIVED = {
    "ratio": ("a / (b - 1)", GRID["a"] / (GRID["b"] - 1).replace(0, np.nan)),  # may be blank
    "gap": ("c - 0.3 * a", GRID["c"] - 0.3 * GRID["a"]),
}
PEOPLE = 120


def boosted():
    trees = LGBMClassifier(
        n_estimators=25, num_leaves=12, min_child_samples=5, verbose=-1, n_jobs=1
    )
    return one_hot(trees)


def one_hot(model):
    return zoo.encoded_only(model, OneHotEncoder(sparse_output=False), ["job", "grade"])


MODELS = {
    "boosted": boosted,
    "ratios": boosted,
    "folds": lambda: CalibratedClassifierCV(boosted(), cv=2),
    "stepped folds": lambda: CalibratedClassifierCV(boosted(), cv=2, method="isotonic"),
    "forest": lambda: one_hot(RandomForestClassifier(6, min_samples_leaf=4, random_state=0)),
    "linear": lambda: one_hot(LogisticRegression()),
}


@dataclass
class Case:
    model: object
    data: object
    cost: object
    cutoff: float
    people: pd.DataFrame
    costs: np.ndarray
    """From each person to each approved point."""
    changes: np.ndarray

    def plans(self, **options):
        options = {"threads": 1} | options
        return ra.find_plans(self.model, self.people, self.data, self.cost, self.cutoff, **options)

    def first(self, count):
        people, costs, changes = (each[:count] for each in (self.people, self.costs, self.changes))
        return replace(self, people=people, costs=costs, changes=changes)

    def best(self, max_changes=None):
        return np.where(self.changes <= (max_changes or 5), self.costs, np.inf).min(axis=1)


@cache
def case_of(name):
    """Labels follow a random table of pairs, so leaves need several moves, in any direction."""
    rng, derived = np.random.default_rng(0), DERIVED if name == "ratios" else {}
    table = GRID.sample(900, random_state=0)
    pairs = [table.groupby(list(pair)).ngroup() for pair in combinations(VALUES, 2)]
    table["y"] = 1 * (sum(rng.normal(size=48)[pair] for pair in pairs) > 0)
    formulas = {key: {"formula": text} for key, (text, _) in derived.items()}
    data = make_dataset(table, FEATURES, derived=formulas)
    model, cost = MODELS[name]().fit(data.X, data.y), BentCost(data)
    scores = model.predict_proba(GRID.assign(**{k: v for k, (_, v) in derived.items()}))[:, 1]
    distinct = np.unique(scores.round(9))
    cutoff = distinct[np.searchsorted(distinct, np.quantile(scores, 0.97)) - 2 :][:2].mean()
    people = GRID[scores <= cutoff].sample(PEOPLE, random_state=0)
    before, after = (
        pd.DataFrame(side, columns=GRID.columns).infer_objects()
        for side in zip(*product(people.to_numpy(), GRID[scores > cutoff].to_numpy()), strict=True)
    )
    changes = (encode(before, data.features) != encode(after, data.features)).sum(axis=1)
    costs, changes = (each.reshape(PEOPLE, -1) for each in (cost(before, after), changes))
    return Case(model, data, cost, cutoff, people, costs, changes)


def assert_proves_the_best(plans, best):
    assert list(plans["status"]) == list(np.where(np.isinf(best), "impossible", "optimal"))
    np.testing.assert_allclose(plans["cost"].fillna(np.inf), best, rtol=1e-8)


def assert_is_honest(plans, best):
    assert (plans["bound"] <= best + 1e-8).all()
    assert not (plans["cost"] < best - 1e-8).any()
    proven = (plans["status"] == "optimal").to_numpy()
    np.testing.assert_allclose(plans["cost"][proven], best[proven], rtol=1e-8)
    assert not proven.all()
    assert plans["note"][~proven].str.contains("limit").all()


@pytest.mark.parametrize("max_changes", [None, 2])
@pytest.mark.parametrize("name", [name for name in MODELS if name != "linear"])
def test_the_shared_bound_alone_proves_the_best(shared_bound, name, max_changes):
    case = case_of(name)
    assert_proves_the_best(case.plans(max_changes=max_changes), case.best(max_changes))


@pytest.mark.parametrize("calibration", [expit, np.floor])
@pytest.mark.parametrize("corner", [-3.0, -0.01, 1.5])
def test_a_folds_line_is_nowhere_below_its_score(monkeypatch, calibration, corner):
    monkeypatch.setattr(gains, "fold_score", lambda model, fold, margin: calibration(margin))
    folds = np.rec.array([(corner, corner + 5, 0)], dtype=records.FOLD)
    base = gains.weigh_folds.py_func(SimpleNamespace(folds=1, margin_error=0), folds)
    rises = np.linspace(0, 5, 5000)
    assert (base + folds.weight * rises >= calibration(corner + rises)).all()


@pytest.mark.parametrize("name", ["boosted", "ratios", "folds"])
def test_masks_then_shared_bound_with_local_search_between_short_turns(monkeypatch, name):
    monkeypatch.setattr(driving, "EASY_WORK", 10_000)
    monkeypatch.setattr(driving, "LONGER_FOR_FEW", 1)
    monkeypatch.setattr(driving, "WORK_A_TURN", 30_000)
    monkeypatch.setattr(driving, "LOCAL_FROM", 0)
    case = case_of(name).first(40)
    assert_proves_the_best(case.plans(), case.best())


@pytest.mark.parametrize(("name", "shares"), [("boosted", True), ("ratios", False)])
def test_five_features_stay_with_the_masks_only_behind_a_ratio(monkeypatch, name, shares):
    monkeypatch.setattr(driving, "EASY_WORK", 1000)
    monkeypatch.setattr(driving, "LONGER_FOR_FEW", 10**9)
    monkeypatch.setattr(driving, "advance_shared", shared := Mock(wraps=driving.advance_shared))
    case = case_of(name).first(10)
    assert_proves_the_best(case.plans(), case.best())
    assert shared.called == shares


@pytest.mark.parametrize("room", [50, 3000])
def test_lists_that_find_no_room_change_no_answer(shared_bound, monkeypatch, room):
    monkeypatch.setattr(records, "MOST_ENTRIES", room)
    case = case_of("boosted").first(40)
    assert_proves_the_best(case.plans(), case.best())


@pytest.mark.parametrize("name", ["boosted", "ratios", "folds", "forest"])
def test_after_one_box_the_local_search_comes_close(name):
    case = case_of(name).first(40)
    plans = case.plans(node_limit=1)
    assert_is_honest(plans, case.best())
    assert (plans["score_after"] > case.cutoff).mean() > 0.95
    assert np.isclose(plans["cost"], case.best()).mean() > 0.6


@pytest.mark.parametrize(("name", "work"), [("boosted", 100_000), ("linear", 1000)])
def test_the_default_limit_counts_work_and_another_limit_lifts_it(monkeypatch, name, work):
    monkeypatch.setattr(driving, "EASY_WORK", 10_000)
    monkeypatch.setattr(driving, "LONGER_FOR_FEW", 1)
    monkeypatch.setattr(driving, "WORK_LIMIT", work)
    case = case_of(name).first(16)
    plans = case.plans()
    assert_is_honest(plans, case.best())
    pd.testing.assert_frame_equal(plans, case.plans(threads=3))
    for limit in ({"node_limit": 10**6}, {"time_limit": 600}):
        assert_proves_the_best(case.plans(**limit), case.best())


def test_a_persons_later_searches_get_only_what_the_earlier_ones_left(monkeypatch):
    monkeypatch.setattr(driving, "WORK_LIMIT", 20_000)
    case, options = case_of("boosted").first(16), {"alternatives": 3, "margin": 0.02}
    plans = case.plans(**options)
    pd.testing.assert_frame_equal(plans, case.plans(**options, threads=3))

    limits = []
    monkeypatch.setattr(driving._Search, "_improve", lambda _, limit: limits.append(limit) or 0)
    unproven = case.people[plans["status"] == "best_found"].head(1)
    replace(case, people=unproven).plans(**options)
    assert limits[0] == 20_000
    assert 0 < sum(limits[1:]) < 10_000


def test_warming_up_leaves_nothing_to_compile(shared_bound):
    case = case_of("ratios").first(3)
    ra.Planner(case.model, case.data, case.cost).warm_up()
    case.plans(node_limit=2)
    for kernel in (driving.advance_masks, driving.advance_shared, driving.descend):
        assert len(kernel.signatures) == 1


@pytest.mark.parametrize("trees", [1, 3, 7])
def test_a_score_one_float_above_a_cutoff_that_is_the_persons_own(either_bound, trees):
    """The search's own sum of leaves can't tell the two scores apart, but the library's may."""
    table = pd.DataFrame({"a": [0, 1] * 10, "y": [0.0, 1.0] * 10})
    model = RandomForestRegressor(trees, bootstrap=False).fit(table[["a"]], table["y"])
    data = make_dataset(table, {"a": {"kind": "integer"}}, score="value", cutoff=1)
    people, outcomes = pd.DataFrame({"a": [0, 1]}), []
    for own in np.linspace(0.76, 0.99, 8):
        for tree in model.estimators_:
            tree.tree_.value[1:, 0, 0] = own
        model.estimators_[0].tree_.value[2, 0, 0] = np.nextafter(own, 1)
        while (scores := model.predict(people))[1] == scores[0]:
            tree.tree_.value[2, 0, 0] = np.nextafter(tree.tree_.value[2, 0, 0], 1)
        plans = ra.find_plans(model, people[:1], data, ra.distance("l1", data), scores[0])
        outcomes.append(plans["status"].item())
    assert set(outcomes) == {"optimal"}


def test_the_summary_counts_the_unproven_and_says_by_how_much():
    rows = [("optimal", 1, 1), ("best_found", 1.1, 1), ("best_found", 3, 2), ("best_found", 5, 0)]
    rows += [("unknown", np.nan, 2), ("approved", 0, np.nan)]
    plans = pd.DataFrame(rows, columns=["status", "cost", "bound"])
    assert unproven_note(plans) == (
        "Plans not proven cheapest: 3. The 2 with a bound cost at most 50.0% more than the best, "
        "and half at most 30.0% more. People with neither a plan nor proof that there is none: 1. "
        "The column `note` says why."
    )
    assert unproven_note(plans.iloc[[0, 5]]) is None
