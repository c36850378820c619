"""What `find_plans` promises beyond the optimum: honest statuses, steady answers, clear errors."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import recourse_assets as ra
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.moves import changed
from recourse_assets.planning import planner
from recourse_assets.search.exact import driving
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.classifiers import zoo
from recourse_assets_tests.search.brute_force import (
    assert_matches_brute_force,
    loans_with,
    own_changes,
)


@pytest.fixture(scope="module")
def loans():
    data = loans_with({"net income": {"max_step": 1}, "debts": {"max_step": 2}})
    return zoo.fitted("xgboost"), data.X.head(40), data, ra.distance("l1", data)


@pytest.fixture(scope="module")
def tangle():
    """Six features that all interact, which takes the search thousands of boxes."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(5, size=(1500, 6)), columns=list("abcdef"))
    y = rng.random(len(table)) < 0.2
    data = make_dataset(table.assign(y=y * 1), {name: {"kind": "integer"} for name in table})
    model = XGBClassifier(n_estimators=60, max_depth=4, n_jobs=1).fit(data.X, data.y)
    return model, data.X.head(6), data, ra.distance("l1", data), 0.8


def after(plans, data, prefix=""):
    return encode(plans, {f"{prefix}to.{name}": spec for name, spec in data.features.items()})


def test_long_searches_match_brute_force(tangle):
    assert assert_matches_brute_force(ra.find_plans(*tangle), *tangle)


@pytest.mark.parametrize("node_limit", [1, 150, 400])
def test_a_node_limit_gives_the_best_so_far_and_a_true_bound(tangle, node_limit):
    best, cut = ra.find_plans(*tangle), ra.find_plans(*tangle, node_limit=node_limit)
    stopped = cut.status != "optimal"
    assert stopped.any()
    assert cut.status[stopped].isin(["best_found", "unknown"]).all()
    assert cut.note[stopped].str.contains("limit").all()
    assert (cut.bound <= best.cost + 1e-8).all()
    assert not (cut.cost < best.cost - 1e-8).any()
    assert cut.cost[~stopped].to_numpy() == pytest.approx(best.cost[~stopped].to_numpy())
    assert (cut.score_after.dropna() > 0.8).all()


def test_a_time_limit_stops_the_search(tangle, monkeypatch):
    clock = iter(range(10**6))
    monkeypatch.setattr(driving, "EASY_WORK", 0)
    monkeypatch.setattr(driving, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    assert "optimal" not in set(ra.find_plans(*tangle, time_limit=0.5, threads=1).status.head(1))


def test_order_batches_and_threads_change_nothing(loans, monkeypatch):
    model, people, data, cost = loans
    options = {"alternatives": 2, "margin": 0.1}
    whole = ra.find_plans(*loans, threads=1, **options)
    monkeypatch.setattr(planner, "BATCH", 15)
    calls = []
    shuffled = people.sample(frac=1, random_state=0).astype({"job": object}).iloc[:, ::-1]
    pieces = ra.find_plans(
        model, shuffled, data, cost, threads=3, progress=lambda *c: calls.append(c), **options
    )
    pd.testing.assert_frame_equal(pieces.loc[whole.index], whole, check_exact=True)
    assert calls == sorted(calls)
    assert calls[-1] == (40, 40)


def test_nobody_and_nobody_rejected(loans):
    model, people, data, cost = loans
    usual = ra.find_plans(*loans)
    empty, easy = ra.find_plans(model, people[:0], data, cost), ra.find_plans(*loans, 1e-6)
    assert empty.dtypes.equals(usual.dtypes)
    assert easy.dtypes.equals(usual.dtypes)
    assert set(easy.status) == {"approved"}
    assert (easy.cost == 0).all()
    np.testing.assert_array_equal(after(easy, data), encode(people, data.features))


def line(values, **feature):
    """A score of sigmoid(x - 5.5)."""
    table = pd.DataFrame({"x": np.arange(40) % 11, "y": np.arange(40) % 11 // 6})
    data = make_dataset(table, {"x": {"kind": "integer"} | feature})
    model = LogisticRegression().fit(data.X, data.y)
    model.coef_, model.intercept_ = np.array([[1.0]]), np.array([-5.5])
    return model, pd.DataFrame({"x": values}), data, ra.distance("l1", data)


def test_a_margin_out_of_reach_is_not_called_impossible():
    plans = ra.find_plans(*line([2, 3, 4, 5, 6], max_step=3), margin=0.4)
    assert list(plans.status) == ["impossible", "optimal", "optimal", "optimal", "approved"]
    assert list(plans["to.x"][1:]) == [6, 7, 8, 6]
    assert list(plans.aim[1:4]) == [0.5, 0.7, 0.9]
    assert list(plans.note.notna()) == [False, True, True, False, False]
    assert plans.best_score[0] == pytest.approx(1 / (1 + np.exp(0.5)))


def test_steps_land_on_round_values():
    assert ra.find_plans(*line([1.234], kind="real", step=0.7))["to.x"].item() == 5.6
    assert ra.find_plans(*line([1.234], kind="real"))["to.x"].item() == 5.51


def test_a_flat_cost_still_gives_the_shortest_step():
    model, people, data, _ = line([1])
    plans = ra.find_plans(model, people, data, ra.distance("l0", data))
    assert (plans["to.x"].item(), plans.cost.item()) == (6, 1)


def test_a_blank_that_the_model_refuses_stops_only_its_row():
    plans = ra.find_plans(*line([np.nan, 4]))
    assert list(plans.status) == ["unknown", "optimal"]
    assert "without x" in plans.note[0]


def test_a_new_level_is_named(loans):
    model, people, data, cost = loans
    plans = ra.find_plans(model, people.head(2).assign(job=["pilot", "shop"]), data, cost)
    assert list(plans.note.str.contains("'pilot'")) == [True, False]


@pytest.mark.parametrize("hidden", ["model", "cost"])
def test_without_a_proof_plans_are_valid_and_say_so(loans, hidden):
    model, people, data, cost = loans
    exact = ra.find_plans(model, people, data, cost, 0.7)
    if hidden == "model":
        model = SimpleNamespace(predict_proba=model.predict_proba, classes_=model.classes_)
    else:
        cost = ra.distance("l2", data)
    plans = ra.find_plans(model, people, data, cost, 0.7, alternatives=2)
    stuck = "unknown" if hidden == "model" else "impossible"
    expected = exact.status.replace({"optimal": "best_found", "impossible": stuck})
    assert {"best_found", stuck} < set(expected)
    assert list(plans.status) == list(expected)
    two = plans["alt2.status"].notna()
    start = encode(people[two], data.features)
    first, second = after(plans[two], data), after(plans[two], data, "alt2.")
    assert two.any()
    np.testing.assert_array_equal(own_changes(data, start, first), first)
    np.testing.assert_array_equal(own_changes(data, start, second), second)
    assert (changed(start, first) != changed(start, second)).any(axis=1).all()
    assert (plans.cost[two] <= plans["alt2.cost"][two]).all()
    assert (plans["alt2.score_after"][two] > 0.7).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoff": 50}, "cutoff is 50"),
        ({"cutoff": "0.5"}, "cutoff is '0.5'"),
        ({"favourable": -2}, "use 0 for '0', 1 for '1'"),
        ({"favourable": "good"}, "a column of predict_proba"),
        ({"overrides": {"max.x": 1}}, "`overrides` is a dict"),
        ({"overrides": pd.DataFrame({"max.x": [1]}, index=["0"])}, "no personal rule would apply"),
        ({"margin": 0.5}, "margin is 0.5"),
        ({"max_changes": 0}, "max_changes is 0"),
        ({"alternatives": 1000}, "at most 20"),
        ({"time_limit": 0}, "time_limit is 0"),
        ({"overrides": pd.DataFrame({"top.x": [1]})}, "unknown column 'top.x'"),
        ({"overrides": pd.DataFrame({"action.x": ["never"]})}, "person 0 is 'never'"),
        ({"overrides": pd.DataFrame({"max.x": ["ten"]})}, "use a number"),
        ({"overrides": pd.DataFrame({"min.x": [3], "max.x": [2]})}, "at or below max.x"),
        ({"overrides": pd.DataFrame({"max.x": [1, 2]}, index=[0, 0])}, "two rows"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ra.RecourseError, match=message):
        ra.find_plans(*line([1]), **options)


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        ("l1", "`cost` is a str"),
        (lambda before, after: 1.0, "one number a row"),
        (lambda before, after: after - before, "one number a row"),
        (lambda before, after: before.x - after.x, "cost is -5 from {'x': 1} to {'x': 6}"),
        (lambda before, after: after.x * np.nan, "cost is nan"),
    ],
)
def test_a_function_that_is_no_cost_is_refused(cost, message):
    with pytest.raises(ra.RecourseError, match=message):
        ra.find_plans(*line([1])[:3], cost)


def test_an_infinite_cost_forbids_a_plan():
    plans = ra.find_plans(*line([1, 4])[:3], lambda a, b: (b.x - a.x).where(a.x == 4, np.inf).abs())
    assert plans.status.tolist() == ["unknown", "best_found"]
    np.testing.assert_array_equal(plans[["cost", "to.x"]], [[np.nan, np.nan], [2, 6]])


def test_people_must_be_a_frame_with_yes_or_no_where_declared():
    data = make_dataset(pd.DataFrame({"x": [0, 1] * 9, "y": [0, 1] * 9}), {"x": {"kind": "binary"}})
    model, cost = LogisticRegression().fit(data.X, data.y), ra.distance("l1", data)
    for people, message in [
        (data.X.to_numpy(), "is a ndarray"),
        (data.X + 1, "Person 1 has 2 for"),
    ]:
        with pytest.raises(ra.RecourseError, match=message):
            ra.find_plans(model, people, data, cost)


def test_float32_people_are_scored_as_the_user_scores_them():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(11, size=(300, 2)) / 10, columns=["a", "b"])
    y = table.a + table.b + rng.normal(0, 0.2, 300) < 0.8
    rule = {"kind": "real", "step": 0.1, "max_step": 0.3}
    data = make_dataset(
        table.assign(y=y * 1), {"a": rule, "b": {"kind": "real", "action": "fixed"}}
    )
    people, cost = table.astype("float32"), ra.distance("l1", data)
    model = make_pipeline(StandardScaler(), XGBClassifier(n_estimators=10, n_jobs=1))
    plans = ra.find_plans(model.fit(people, data.y), people, data, cost)

    steps = np.arange(-3, 4) / 10
    moved = [table.assign(a=(table.a + step).round(1).clip(0, 1)) for step in steps]
    scores = np.array([model.predict_proba(rows.astype("float32"))[:, 1] for rows in moved])
    least = pd.DataFrame(np.where(scores > 0.5, np.abs(steps)[:, None], np.nan)).min()
    assert set(plans.status) == {"approved", "optimal", "impossible"}
    np.testing.assert_array_equal(plans.score_before, scores[3])
    np.testing.assert_allclose(plans.cost, least)


def test_infinite_values_and_endless_grids_are_refused():
    with pytest.raises(ra.RecourseError, match="infinite 'x'"):
        ra.find_plans(*line([-np.inf]))
    with pytest.raises(ra.RecourseError, match="longer `step`"):
        ra.find_plans(*line([1], kind="real", step=1e-9))


def test_a_model_without_splits_and_a_person_who_cannot_move():
    model, people, data, cost = line([1], action="fixed")
    stump = XGBClassifier(n_estimators=2, gamma=1e9, base_score=0.2, max_delta_step=0.01)
    for classifier, dataset in ((model, data), (stump.fit(data.X, data.y), line([1])[2])):
        plans = ra.find_plans(classifier, people, dataset, cost, alternatives=2)
        assert plans.status.item() == "impossible"
        assert plans.best_score.item() == plans.score_before.item()
