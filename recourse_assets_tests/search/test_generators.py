from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import recourse_assets as ra
from recourse_assets.classifiers.reading import read_model
from recourse_assets.datasets.encoding import decode, encode
from recourse_assets.decision.approval import Aim, Decision
from recourse_assets.decision.limits import limits_of
from recourse_assets.planning.generators import (
    actionable_recourse,
    interventional_tree,
    keane_smyth,
    wachter,
)
from recourse_assets.search.generators.heuristic import best_found
from recourse_assets.search.generators.space import Space
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.classifiers import zoo
from recourse_assets_tests.search.brute_force import every_plan, own_changes

FEATURES = {
    "savings": {"kind": "real", "step": 0.5, "range": [0, 6]},
    "study": {"kind": "integer", "action": "up", "max_step": 3},
    "age": {"kind": "integer", "action": "fixed"},
    "job": {"kind": "category", "moves": {"a": ["b", "c"], "b": ["c"]}},
    "owner": {"kind": "binary"},
}
TIED = {
    "max_changes": 2,
    "links": [{"feature": "study", "moves": "age"}],
    "rules": [{"feature": "savings", "at_most": "study", "plus": 2}],
}
METHODS = [keane_smyth, partial(wachter, candidates=40, steps=5), interventional_tree]


class Formula:
    def __init__(self, merit):
        self.merit = merit

    def predict_proba(self, X):
        chance = expit(np.asarray(self.merit(X), dtype=float))
        return np.column_stack([1 - chance, chance])


CURVED = Formula(
    lambda X: (
        np.sqrt(X["savings"].fillna(0)) * (1 + X["owner"])
        + 0.6 * X["study"]
        + 1.3 * (X["job"] == "c")
        - 0.05 * X["age"]
        - 4.01
    )
)


def dataset(**plans):
    rng, rows = np.random.default_rng(0), 500
    table = pd.DataFrame(
        {
            "savings": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(0, 24, rows) / 4),
            "study": rng.integers(0, 7, rows),
            "age": rng.integers(20, 25, rows),
            "job": rng.choice(["a", "b", "c"], rows),
            "owner": rng.integers(0, 2, rows),
        }
    )
    table["y"] = (CURVED.predict_proba(table)[:, 1] > 0.5).astype(int)
    return make_dataset(table, FEATURES, plans=plans)


def rejected(data, count=30):
    return data.X[data.y == 0].head(count)


def brute_force(model, people, data, cost):
    least = []
    for start in encode(people, data.features):
        chosen, after = every_plan(data, start, data.features, data.config.plans.max_changes)
        works = model.predict_proba(decode(after, data.features))[:, 1] > 0.5
        before = decode(np.tile(start, (len(chosen), 1)), data.features)
        least.append(cost(before, decode(chosen, data.features))[works].min(initial=np.inf))
    return np.array(least)


def checked_costs(after, model, people, data, cost, **rules):
    """Each plan's cost, or infinity, once it is seen to be allowed and approved."""
    found, costs = ~np.isnan(after).all(axis=1), np.full(len(after), np.inf)
    start, after = encode(people[found], data.features), after[found]
    assert (model.predict_proba(decode(after, data.features))[:, 1] > 0.5).all()
    costs[found] = cost(
        people[found], decode(own_changes(data, start, after, **rules), data.features)
    )
    return costs


def heuristic(model, people, data, cost, limits=None, starts=None):
    """Where its plans lead."""
    start, decision = encode(people, data.features), Decision(read_model(model, data, 1), data)
    space = Space(decision, cost, Aim(), start, limits or limits_of(data, len(start)))
    chosen = best_found(space, np.full(start.shape, np.nan) if starts is None else starts)
    return decision.follow(start, chosen, decision.for_plans.values)


def destinations(plans, data):
    return encode(plans.rename(columns=lambda name: name.removeprefix("to.")), data.features)


@pytest.mark.parametrize("plans", [{}, TIED])
@pytest.mark.parametrize("distance", ["l1", "l2"])
def test_heuristic_comes_close_to_brute_force(plans, distance):
    data = dataset(**plans)
    people, cost = rejected(data), ra.distance(distance, data)
    after = heuristic(CURVED, people, data, cost)
    found = checked_costs(after, CURVED, people, data, cost)
    least = brute_force(CURVED, people, data, cost)
    possible = np.isfinite(least)
    assert np.isfinite(found).tolist() == possible.tolist()
    assert 1 - 1e-9 <= (found[possible] / least[possible]).mean() < 1.02


def test_heuristic_ignores_order_and_chunks():
    data = dataset(**TIED)
    people, cost = rejected(data), ra.distance("l2", data)
    whole = heuristic(CURVED, people, data, cost)
    np.testing.assert_array_equal(heuristic(CURVED, people[::-4], data, cost), whole[::-4])
    assert heuristic(CURVED, people[:0], data, cost).shape == (0, 5)


def test_heuristic_crosses_flat_ground_and_keeps_personal_limits():
    data = dataset()
    both = Formula(lambda X: 2 * ((X["savings"] >= 5) & (X["study"] >= 4)) - 1)
    people = pd.DataFrame({"savings": [1, 1], "study": 2, "age": 20, "job": "a", "owner": 0})
    limits = limits_of(data, 2, overrides=pd.DataFrame({"max.savings": [np.nan, 4]}))
    after = heuristic(both, people, data, ra.distance("l1", data), limits=limits)
    np.testing.assert_array_equal(after, [[5, 4, 20, 0, 0], [np.nan] * 5])


def test_heuristic_improves_on_a_start_that_it_could_not_have_found():
    data = dataset()
    needle = Formula(
        lambda X: 2 * ((X["savings"] == 2.5) & (X["study"] == 3) & (X["job"] == "b")) - 1
    )
    people = pd.DataFrame({"savings": [1], "study": 2, "age": 20, "job": "a", "owner": 0})
    starts = np.array([[2.5, 3, 20, 1, 1]])
    after = heuristic(needle, people, data, ra.distance("l1", data), starts=starts)
    assert after.tolist() == [[2.5, 3, 20, 1, 0]]


@pytest.mark.parametrize("method", METHODS)
def test_generators_give_allowed_plans_and_claim_no_proof(method):
    data = dataset(**TIED)
    people, cost = data.X.head(60), ra.distance("l2", data)
    plans = method(CURVED, people, data, cost)
    assert plans.dtypes.equals(ra.find_plans(CURVED, people[:1], data, cost).dtypes)
    assert set(plans["status"]) == {"approved", "best_found", "unknown"}
    mine = plans["status"] == "best_found"
    most = 2 if method is interventional_tree else 1
    after = destinations(plans[mine], data)
    costs = checked_costs(after, CURVED, people[mine], data, cost, max_changes=most)
    assert plans["cost"][mine].to_numpy() == pytest.approx(costs)
    assert method(CURVED, people[::-5], data, cost).equals(plans[::-5])
    assert method(CURVED, people[:0], data, cost).empty


@pytest.mark.parametrize("method", METHODS[:2])
@pytest.mark.parametrize(("cheap", "dear"), [("savings", "study"), ("study", "savings")])
def test_the_cost_decides_which_feature_changes(method, cheap, dear):
    def cost(before, after):
        steps = (after[[cheap, dear]] - before[[cheap, dear]]).abs()
        others = (after[["job", "owner"]] != before[["job", "owner"]]).any(axis=1)
        return (steps[cheap] + 20 * steps[dear] + 100 * others).to_numpy()

    data = dataset()
    person = pd.DataFrame({"savings": [2], "study": 3, "age": 20, "job": "a", "owner": 1})
    plan = method(CURVED, person, data, cost).iloc[0]
    assert plan[f"to.{cheap}"] > person[cheap][0]
    assert plan[f"to.{dear}"] == person[dear][0]


def test_interventional_tree_moves_the_most_harmful_feature_even_if_dearer():
    data = dataset()
    model = Formula(lambda X: 2 * X["owner"] + 0.3 * X["savings"].fillna(0) - 1.6)
    person = pd.DataFrame({"savings": [5], "study": 3, "age": 20, "job": "a", "owner": 0})
    plan = interventional_tree(model, person, data, ra.distance("l1", data), favourable=1).iloc[0]
    assert (plan["to.owner"], plan["to.savings"]) == (1, 5)


def test_actionable_recourse_is_exact_under_the_percentile_shift():
    data = dataset()
    model, people = zoo.xgb(enable_categorical=True).fit(data.X, data.y), rejected(data, 8)
    plans = actionable_recourse(model, people, data)
    least = brute_force(model, people, data, ra.distance("percentile", data))
    assert "optimal" in set(plans["status"]) <= {"approved", "optimal", "impossible"}
    assert plans["cost"].fillna(np.inf).to_numpy() == pytest.approx(least)
