import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import recourse_assets as ra
from recourse_assets_tests.builders import make_dataset

FEATURES = {
    "income": {"kind": "integer", "action": "fixed"},
    "debt": {"kind": "integer", "action": "down", "step": 100, "range": [0, 2000]},
    "savings": {"kind": "integer", "step": 100, "range": [0, 1000]},
}
PRICES = {"debt": "-step / (income / 1000)", "savings": "2 + step / 100 if step > 0 else 0"}
LEVELS = {
    "home": {"kind": "category"},
    "grade": {"kind": "ordinal", "levels": ["C", "B", "A"], "action": "up"},
    "term": {"kind": "ordinal", "levels": ["12", "36", "60"]},
}


def loans(features=FEATURES, **settings):
    rng, rows = np.random.default_rng(0), 400
    table = pd.DataFrame(
        {
            "income": rng.choice([20_000, 50_000, 100_000], rows),
            "debt": 100 * rng.integers(0, 21, rows),
            "savings": 100 * rng.integers(0, 11, rows),
            "home": rng.choice(["own", "rent"], rows),
            "grade": rng.choice(["A", "B", "C"], rows),
            "term": rng.choice(["12", "36", "60"], rows),
        }
    )
    table["y"] = (table.savings - table.debt + rng.normal(0, 100, rows) > -300).astype(int)
    return make_dataset(table, features, **settings)


@pytest.fixture(scope="module")
def data():
    return loans()


@pytest.fixture(scope="module")
def tree(data):
    return DecisionTreeClassifier(max_depth=5, random_state=0).fit(data.X, data.y)


def test_a_price_reads_the_step_the_destination_and_the_start():
    data = loans(
        FEATURES | LEVELS,
        derived={"share": {"formula": "debt / income"}},
        actions={"wait": {"max": 12, "effects": {"savings": "savings + 10 * wait"}}},
    )
    prices = {
        "debt": "-step * share",
        "savings": 7,
        "home": "900 if home == 'rent' and to == 'own' else 50",
        "grade": "10 * step",
        "term": "abs(step)",
        "wait": "3 * step",
    }
    cost = ra.stated_cost(data, prices, unit="dollars")
    start = {"income": 20_000, "debt": 1000, "savings": 0, "wait": 0}
    start |= {"home": "rent", "grade": "C", "term": "60"}
    changes = [{}, {"debt": 600}, {"savings": 100}, {"home": "own"}, {"grade": "A"}]
    changes += [{"term": "36"}, {"wait": 4, "savings": 500}, {"income": 1}, {"debt": 1100}]
    after = pd.DataFrame([start | change for change in changes])
    before = pd.DataFrame([start] * len(changes))
    np.testing.assert_allclose(cost(before, after), [0, 20, 7, 900, 20, 24, 19, np.nan, np.nan])
    assert cost.price_list(before[:1])("home", np.array(["own", "rent"])).tolist() == [[900, 0]]
    assert cost.unit == "dollars"


@pytest.mark.parametrize("model", [DecisionTreeClassifier(max_depth=5), LogisticRegression()])
def test_plans_are_the_cheapest_by_enumeration(data, model):
    model.fit(data.X, data.y)
    people = data.X.head(40)
    plans = ra.find_plans(model, people, data, ra.stated_cost(data, PRICES))
    assert (plans["status"] == "optimal").sum() > 15
    for person, found in zip(people.itertuples(), plans["cost"], strict=True):
        ends = itertools.product(range(0, person.debt + 1, 100), range(0, 1001, 100))
        after = pd.DataFrame([(person.income, *end) for end in ends], columns=people.columns)
        saved = after.savings - person.savings
        costs = 1000 * (person.debt - after.debt) / person.income + (saved > 0) * (2 + saved / 100)
        assert found == pytest.approx(costs[model.predict_proba(after)[:, 1] > 0.5].min())


@pytest.mark.parametrize(
    ("prices", "message"),
    [
        ({"debt": "step"}, r"'debt' is -100 for person \d+'s move from"),
        ({"savings": "step"}, "'savings' is -100"),
        ({"debt": "to"}, "'debt' falls to .* though a shorter step costs"),
        ({"debt": "0 if to == 700 else -step"}, "falls to 0 .* to 700,"),
        ({"debt": "abs(step + 500)"}, "falls to 300"),
        ({"savings": "sqrt(step)"}, "blank for everyone, on some allowed move down"),
        ({"savings": None}, "no price for 'savings'"),
        ({"dept": "1"}, "Did you mean 'debt'"),
        ({"debt": "-step / incom"}, "Did you mean 'income'"),
        ({"debt": "-step /"}, "prices.debt: The formula can't be read"),
        ({"debt": abs}, "prices.debt: should be a formula in quotes"),
        ({"home": "step"}, "category has no `step`"),
        ({"home": "1 if to == 'owned' else 2"}, "Did you mean 'own'"),
        ({"grade": "1 if to == 'A' else 2"}, "falls to 1 .* from 'C' to 'A'"),
        ({"wait": "wait"}, "Write `step`"),
    ],
)
def test_a_faulty_price_is_refused(prices, message):
    data = loans(FEATURES | LEVELS, actions={"wait": {"max": 3, "effects": {"debt": "debt"}}})
    given = PRICES | dict.fromkeys([*LEVELS, "wait"], "1") | prices
    with pytest.raises(ra.RecourseError, match=message):
        ra.stated_cost(data, {name: price for name, price in given.items() if price})


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"action.debt": "any"}, "'debt' is -5 for person ann's move from 1500 to 1600"),
        ({"action.income": "up"}, "Person ann may change 'income', which has no price"),
    ],
)
def test_personal_rules_are_checked_too(data, tree, override, message):
    people = pd.DataFrame({"income": 20_000, "debt": 1500, "savings": 0}, index=["bo", "ann"])
    overrides = pd.DataFrame(override, index=["ann"])
    with pytest.raises(ra.RecourseError, match=message):
        ra.find_plans(tree, people, data, ra.stated_cost(data, PRICES), overrides=overrides)


def test_a_blank_price_costs_only_that_person_their_proof(data, tree):
    people = pd.DataFrame(
        {"income": [20_000, np.nan, 0, 0, 0], "debt": [900, 900, 900, 2000, 100], "savings": 0}
    )
    plans = ra.find_plans(tree, people, data, ra.stated_cost(data, PRICES), alternatives=2)
    assert plans["status"].tolist() == [
        "optimal",
        "best_found",
        "best_found",
        "unknown",
        "approved",
    ]
    assert plans["to.debt"][1:3].tolist() == [900, 900]
    assert plans["note"].str.contains("price of changing debt").tolist() == [0, 1, 1, 1, 0]
    assert plans["bound"][1:4].eq(0).all()
    assert plans["best_score"].isna().all()
    assert "optimal" not in plans["alt2.status"][1:].tolist()


def test_waiting_is_priced_and_its_effects_are_free():
    features = FEATURES | {"savings": FEATURES["savings"] | {"action": "fixed"}}
    data = loans(
        features,
        actions={"wait": {"max": 10, "effects": {"savings": "savings + 100 * wait"}}},
        policy=[{"require": "savings >= 300", "reason": "Too little saved"}],
    )
    model = DecisionTreeClassifier(max_depth=1).fit(data.X, data.X["debt"] < 1000)
    people = pd.DataFrame({"income": [20_000, np.nan], "debt": 1100, "savings": 0})
    cost = ra.stated_cost(data, {"debt": PRICES["debt"], "wait": "4 * step"})
    plans = ra.find_plans(model, people, data, cost)
    assert plans.loc[0, ["status", "cost", "to.wait"]].tolist() == ["optimal", 10 + 12, 3]
    assert plans.loc[1, "status"] == "unknown"
    assert plans["blocked_by"].isna().all()


def test_the_audit_examines_the_moves_that_have_a_price():
    features = FEATURES | {"income": FEATURES["income"] | {"protected": True}}
    data = loans(features, experts={"ranking": {"hardest_first": ["income", "debt", "savings"]}})
    audit = ra.audit(ra.stated_cost(data, PRICES), data)
    assert audit.ranking["feature"].tolist() == ["debt", "savings"]
    assert audit.statements["statement"].tolist() == ["debt is harder to change than savings"]
    ratios = audit.protected.set_index(["feature", "direction"])["ratio"].to_dict()
    expected = {("debt", "down"): 20_000 / 100_000, ("savings", "up"): 1, ("savings", "down"): 1}
    assert ratios == pytest.approx(expected)
