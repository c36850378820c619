"""The exact search against brute force, for every rule and every family of model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import recourse_assets as ra
from recourse_assets.classifiers.reading import read_model
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.approval import Decision
from recourse_assets.decision.limits import limits_of
from recourse_assets.decision.moves import may_make
from recourse_assets.search.exact import leaves, preparing
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.classifiers import zoo
from recourse_assets_tests.search.brute_force import (
    BentCost,
    assert_matches_brute_force,
    every_plan,
    loans_with,
)

INCOME = "net income"
FEATURE_RULES = {
    "fixed": {INCOME: {"action": "fixed"}, "job": {"action": "fixed"}},
    "one way": {"debts": {"action": "up"}, INCOME: {"action": "down"}, "owner": {"action": "down"}},
    "out of range": {"debts": {"range": [0, 3]}, INCOME: {"range": [0.2, 1.6]}},
    "largest step": {"debts": {"max_step": 3}, INCOME: {"max_step": 0.9}, "grade": {"max_step": 1}},
    "step": {"debts": {"step": 3, "max_step": 4}, INCOME: {"step": 0.75}},
    "moves": {
        "job": {"moves": {"none": ["office", "rare"], "office": ["shop", "none"]}},
        "grade": {"action": "up", "moves": {"low": ["good"]}},
    },
}
TIES = {
    "few changes": {"max_changes": 2},
    "link": {"links": [{"feature": "grade", "moves": "debts", "by": 2}]},
    "rounded link": {"links": [{"feature": INCOME, "moves": "debts", "by": 0.7}]},
    "chain of links": {
        "links": [
            {"feature": "owner", "moves": "debts", "by": 1.5},
            {"feature": "debts", "moves": INCOME, "by": -0.25},
        ]
    },
    "rule": {"rules": [{"feature": INCOME, "at_most": "debts"}]},
    "two rules": {
        "rules": [
            {"feature": "grade", "at_most": "debts", "times": 0.5, "plus": 1},
            {"feature": INCOME, "at_most": "grade", "times": 2},
        ]
    },
}
BOTH_KINDS = ["logistic", "xgboost"]
FAMILIES = [
    "discriminant",
    "xgboost, sparse",
    "lightgbm, zero is blank",
    "tree",
    "forest, yes/no encoded",
    "extra trees",
    "boosting",
    "histogram",
]


def check(model, data, people=12, seed=0, cost=None, cutoff=0.5, **options):
    scores = model.predict_proba(data.X)[:, options.get("favourable", 1)]
    rejected = data.X[scores <= cutoff].sample(people, random_state=seed)
    cost = cost or BentCost(data, seed)
    plans = ra.find_plans(model, rejected, data, cost, cutoff, threads=1, **options)
    return assert_matches_brute_force(plans, model, rejected, data, cost, cutoff, **options)


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_of_model(name):
    data = loans_with({INCOME: {"max_step": 1.5}, "debts": {"max_step": 2}})
    assert check(zoo.fitted(name), data, people=5, alternatives=2)


@pytest.mark.parametrize("name", BOTH_KINDS)
@pytest.mark.parametrize("rule", [*FEATURE_RULES, *TIES])
def test_each_rule_alone(name, rule):
    data = loans_with(FEATURE_RULES.get(rule), plans=TIES.get(rule, {}))
    assert check(zoo.fitted(name), data, people=8, cutoff=0.7)


@pytest.mark.parametrize("seed", range(3))
def test_rules_combined_under_the_shared_bound(shared_bound, seed):
    assert check(zoo.fitted("xgboost"), mixed_rules(seed), 8, seed, alternatives=3, margin=0.2)


def mixed_rules(seed):
    rng, rules, ties = np.random.default_rng(seed), {}, {}
    for name in rng.choice(list(FEATURE_RULES), 2, replace=False):
        for feature, keys in FEATURE_RULES[name].items():
            rules[feature] = rules.get(feature, {}) | keys
    for name in rng.choice(list(TIES), 3, replace=False):
        ties |= TIES[name]
    for link in ties.get("links", ()):
        if rules.get(link["moves"], {}).get("action") in ("up", "down"):
            rules[link["moves"]]["action"] = "fixed"
    return loans_with(rules, plans=ties)


@pytest.mark.parametrize("name", BOTH_KINDS)
@pytest.mark.parametrize("seed", range(8))
def test_rules_combined(name, seed):
    assert check(zoo.fitted(name), mixed_rules(seed), 8, seed, alternatives=3, margin=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_the_stated_rules_allow_just_the_listed_plans(seed):
    data = mixed_rules(seed)
    most = data.config.plans.max_changes
    free = loans_with({INCOME: {"step": 0.25}, "debts": {"range": [-3, 7]}})
    decision = Decision(read_model(zoo.fitted("logistic"), data), data)
    for start in encode(data.X.sample(4, random_state=seed), data.features):
        tried = every_plan(free, start, free.features, None)[0]
        starts, limits = np.tile(start, (len(tried), 1)), limits_of(data, len(tried))
        plans = decision.assess_plans(starts, tried, limits)
        kept = plans.values[may_make(data, starts, tried, limits) & plans.consistent]
        listed = every_plan(data, start, data.features, most)[1]
        np.testing.assert_allclose(*(np.unique(np.nan_to_num(x), axis=0) for x in (kept, listed)))


@pytest.mark.parametrize("name", BOTH_KINDS)
def test_overrides_tighten_and_loosen(name):
    data = loans_with({"job": {"action": "fixed"}, "debts": {"max_step": 1}})
    rng = np.random.default_rng(0)
    options = {
        "action.job": ["any", None],
        "action.grade": ["fixed", "down", None],
        "max_step.debts": [4, np.nan],
        "min.debts": [1, -4, np.nan],
        f"max.{INCOME}": [0.7, 6, np.nan],
        "max_changes": [0, 1, 2, np.nan, np.nan],
    }
    overrides = pd.DataFrame({key: rng.choice(values, 500) for key, values in options.items()})
    assert check(zoo.fitted(name), data, people=25, overrides=overrides)


@pytest.mark.parametrize("name", BOTH_KINDS)
@pytest.mark.parametrize("distance", ["l0", "l1", "mad", "percentile"])
def test_distances_with_the_first_class_favourable(name, distance):
    data = loans_with()
    cost = ra.distance(distance, data)
    assert check(zoo.fitted(name), data, 5, cost=cost, cutoff=0.8, favourable=0, alternatives=2)


@pytest.mark.parametrize("name", BOTH_KINDS)
def test_a_fine_grid_under_a_rule_and_a_link(name):
    rules = {INCOME: {"step": 0.0625}, "owner": {"action": "fixed"}, "job": {"action": "fixed"}}
    data = loans_with(rules, plans=TIES["rule"] | TIES["rounded link"])
    assert check(zoo.fitted(name), data, people=10, cutoff=0.6)


@pytest.mark.parametrize("mask_bytes", [leaves.MASK_BYTES, 2**12])
def test_a_deep_forest_whose_votes_tie_on_the_cutoff(either_bound, monkeypatch, mask_bytes):
    monkeypatch.setattr(leaves, "MASK_BYTES", mask_bytes)
    monkeypatch.setattr(preparing, "_masks_of", {})
    data = loans_with()
    model = zoo.prepared(RandomForestClassifier(4, random_state=0)).fit(data.X, data.y)
    assert min(tree.get_n_leaves() for tree in model[-1].estimators_) > 64
    assert check(model, data, people=15)


@pytest.mark.parametrize("name", ["xgboost", "xgboost, linear", "logistic", "lightgbm"])
def test_a_cutoff_at_or_just_under_a_plans_own_score(name):
    data, model = loans_with(), zoo.fitted(name)
    cost, scorer = BentCost(data), read_model(model, data)
    people = data.X[scorer.score(data.X) < 0.4].head(3)
    # In float64 the last digit depends on a row's place in its batch, so stay clear of it.
    hair = 1e-14 if name == "logistic" else 0
    for index, plan in ra.find_plans(model, people, data, cost).iterrows():
        for cutoff in (plan.score_after + hair, np.nextafter(plan.score_after - hair, 0)):
            person = people.loc[[index]]
            again = ra.find_plans(model, person, data, cost, cutoff)
            assert_matches_brute_force(again, model, person, data, cost, cutoff)
            assert (again.cost.item() == plan.cost) == (cutoff < plan.score_after)


def test_countless_ties_are_proven_and_cost_what_the_best_steps_do():
    """Every step costs the same here, so taking the most useful steps first is exact."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 20, (1500, 20))).add_prefix("c")
    features = {name: {"kind": "integer", "action": "up", "max_step": 2} for name in table}
    data = make_dataset(table.assign(y=table.sum(axis=1) + rng.normal(0, 10, 1500) > 190), features)
    model = LogisticRegression(max_iter=1000).fit(data.X, data.y)
    people = data.X[model.decision_function(data.X) < 0].head(30)
    plans = ra.find_plans(model, people, data, ra.distance("l1", data), node_limit=20_000)

    expected = []
    for values, margin in zip(people.to_numpy(), model.decision_function(people), strict=True):
        gains = np.sort(np.repeat(model.coef_[0], np.minimum(2, 19 - values)))[::-1]
        enough = np.flatnonzero(margin + gains.cumsum() > 0)
        expected.append((enough[0] + 1) / 19 if len(enough) else np.nan)
    assert list(plans["status"]) == ["impossible" if np.isnan(c) else "optimal" for c in expected]
    np.testing.assert_allclose(plans["cost"], expected)
