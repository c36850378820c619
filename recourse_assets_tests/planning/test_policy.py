"""A lender's whole decision, on cases that can be worked by hand."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import recourse_assets as ra
from recourse_assets.planning.durability import still_approved
from recourse_assets_tests.builders import make_dataset

FEATURES = {
    "debt": {"kind": "integer", "description": "Debt", "unit": "$", "action": "down", "step": 100},
    "income": {"kind": "integer", "description": "Income", "action": "fixed"},
    "inquiries": {"kind": "integer", "action": "fixed", "reason": "Too many", "code": "R7"},
    "bankrupt": {"kind": "binary", "action": "fixed"},
}
DECISION = {
    "derived": {
        "dti": {"formula": "100 * debt / income", "description": "Debt ratio", "unit": "%"}
    },
    "actions": {
        "wait": {
            "description": "Wait",
            "unit": "months",
            "max": 8,
            "effects": {"inquiries": "max(inquiries - floor(wait / 4), 0)"},
        }
    },
    "policy": [
        {"require": "dti < 43", "reason": "Debts are too high", "code": "D1"},
        {"require": "not bankrupt", "reason": "A bankruptcy", "code": "D2"},
    ],
}
PRICES = {"debt": "abs(step) / 100", "wait": "step"}


def lender(features=None, weights=(0, 0, -1, 0, 0), **settings):
    """The log-odds of approval are 2.5 less the inquiries."""
    rows = np.arange(200)
    table = pd.DataFrame({"debt": rows % 31 * 100, "income": 2000 + rows, "inquiries": rows % 7})
    table = table.assign(bankrupt=rows % 2, y=(table.inquiries < 3) * 1)
    features = {name: keys | (features or {}).get(name, {}) for name, keys in FEATURES.items()}
    data = make_dataset(table, features, **DECISION | settings)
    model = LogisticRegression(max_iter=1000).fit(data.X, data.y)
    model.coef_, model.intercept_ = np.array([weights], dtype=float), np.array([2.5])
    return model, data


def applicant(**values):
    return pd.DataFrame([{"debt": 500, "income": 2000, "inquiries": 0, "bankrupt": 0} | values])


def advice(person, *arguments, **settings):
    model, data = lender(*arguments, **settings)
    planner = ra.Planner(model, data, ra.stated_cost(data, PRICES), favourable=1)
    return planner.plans(person).iloc[0]


@pytest.mark.quick
def test_waiting_is_priced_and_worded():
    row = advice(applicant(inquiries=3))
    assert row.plan == "Wait 4 months. By then: 2 inquiries instead of 3"
    assert (row.status, row.cost, row["to.wait"], row["to.inquiries"]) == ("optimal", 4, 4, 2)


def test_a_broken_rule_declines_whatever_the_score_and_leads_the_reasons():
    row = advice(applicant(debt=1000))
    assert row.plan == "Debt: from $1,000 to $800. As a result: Debt ratio: from 50% to 40%"
    assert (row.reason_1, row.code_1, row["to.dti"]) == ("Debts are too high", "D1", 40)
    assert pd.isna(row.reason_2)
    row = advice(applicant(debt=1000, inquiries=4))
    assert [row.reason_1, row.reason_2, row.code_2] == ["Debts are too high", "Too many", "R7"]
    assert row.cost == 2 + 8


def test_an_impossible_says_what_blocks_it():
    row = advice(applicant(debt=1000, bankrupt=1))
    assert (row.status, row.blocked_by) == ("impossible", "A bankruptcy (D2)")
    assert row.note == "No allowed change overcomes this: A bankruptcy (D2)."
    row = advice(applicant(inquiries=5))
    assert (row.blocked_by, row.best_score) == ("The score", pytest.approx(1 / (1 + np.exp(0.5))))

    floor = {"require": "debt >= 900", "reason": "Too small"}
    row = advice(applicant(debt=1000), policy=[DECISION["policy"][0], floor])
    assert row.blocked_by == "Debts are too high (D1)"
    assert "without breaking another rule" in row.note
    row = advice(applicant(debt=1000), None, (-0.004, 0, 0, 0, 0), policy=[floor])
    assert row.blocked_by == "The score; Too small"


def test_a_step_that_hides_a_plan_is_named():
    person = applicant(debt=950)
    row = advice(person, {"debt": {"max_step": 120}})
    assert row.status == "impossible"
    assert "between the steps of debt (100)" in row.note
    assert advice(person, {"debt": {"max_step": 120, "step": 1}}).status == "optimal"
    assert "steps" not in advice(applicant(debt=990), {"debt": {"max_step": 120}}).note


def test_a_rule_on_a_blank_fails_unless_it_says_otherwise():
    model = DecisionTreeClassifier(max_depth=1)
    for blank, status in (("fail", "impossible"), ("pass", "approved")):
        data = lender(policy=[DECISION["policy"][0] | {"blank": blank}])[1]
        planner = ra.Planner(model.fit(data.X, data.y), data, ra.distance("l1", data))
        row = planner.plans(applicant(income=np.nan)).iloc[0]
        assert row.status == status
        if blank == "fail":
            assert row.reason_1.endswith("can't be checked without a value for: Income)")
            assert row.decisive_blanks == "Income"


def test_a_cutoff_by_formula_reads_the_values_after_the_plan():
    row = advice(applicant(inquiries=2), cutoff="0.6 if dti <= 20 else 0.8")
    assert (row.cutoff, row.aim, row["to.debt"], row["to.wait"]) == (0.8, 0.6, 400, 0)


def test_the_approved_get_a_plan_to_the_next_tier():
    tiers = {"top": 0.99, "prime": 0.9, "good": 0.8}
    rows = [advice(applicant(inquiries=count), tiers=tiers) for count in (3, 2, 1, 0)]
    assert [row.status for row in rows] == ["optimal", "approved", "approved", "approved"]
    assert [row.cost for row in rows] == [4, 0, 0, 0]
    assert pd.isna(rows[0]["tier.name"])
    assert [row["tier.name"] for row in rows[1:]] == ["good", "prime", "top"]
    assert [row["tier.status"] for row in rows[1:]] == ["optimal", "optimal", "impossible"]
    assert rows[1]["tier.plan"] == "Wait 4 months. By then: 1 inquiry instead of 2"


@pytest.mark.parametrize("generate", [ra.wachter, ra.interventional_tree])
def test_a_generator_gives_plans_to_tiers_too(generate):
    model, data = lender(tiers={"good": 0.8})
    arguments = applicant(inquiries=2), data, ra.distance("l1", data), data.config.cutoff
    row = generate(model, *arguments).iloc[0]
    assert (row.status, row["tier.name"], row["tier.status"]) == ("approved", "good", "best_found")
    assert row.score_before <= 0.8 < row["tier.score_after"]


def test_find_plans_warns_of_a_cutoff_that_it_does_not_use():
    model, data = lender(cutoff=0.8)
    arguments = model, applicant(inquiries=2), data, ra.distance("l1", data)
    with pytest.warns(UserWarning, match="cutoff is 0.8"):
        assert ra.find_plans(*arguments).status.item() == "approved"
    with warnings.catch_warnings(action="error"):
        assert ra.find_plans(*arguments, 0.5).status.item() == "approved"
        assert ra.find_plans(*arguments, data.config.cutoff).status.item() == "optimal"


def test_issued_plans_must_keep_todays_policy_and_are_not_waited_for_twice():
    model, data = lender()
    people = pd.concat([applicant(debt=1000), applicant(inquiries=3), applicant(bankrupt=1)])
    issued = ra.Planner(model, data, ra.distance("l1", data)).plans(people)
    assert list(still_approved(model, issued, data)) == [True, True, False]
    assert list(still_approved(model, issued, lender(policy=[{"require": "dti < 30"}])[1])) == [
        0,
        1,
        0,
    ]
    assert list(still_approved(model, issued, lender(cutoff=0.7)[1])) == [True, False, False]


def test_a_rule_that_is_met_exactly_holds_for_large_amounts():
    million = 1_000_000
    table = pd.DataFrame({"loan": np.arange(10, 100), "value": np.arange(50, 140)}) * million
    features = {
        "loan": {"kind": "integer", "action": "down", "step": million, "max_step": 7 * million},
        "value": {"kind": "integer", "action": "fixed"},
    }
    rules = [{"feature": "loan", "at_most": "value", "times": 0.7}]
    y = (table.loan <= 63 * million) * 1
    data = make_dataset(table.assign(y=y), features, plans={"rules": rules})
    model = DecisionTreeClassifier().fit(data.X.assign(value=0), data.y)
    person = pd.DataFrame({"loan": [70 * million], "value": 90 * million})
    plans = ra.find_plans(model, person, data, ra.distance("l1", data))
    assert plans["to.loan"].item() == 63 * million


def test_no_plan_reaches_a_code_among_ordinary_values():
    table = pd.DataFrame({"x": np.arange(200) % 20})
    feature = {"kind": "integer", "special": [7, 8]}
    data = make_dataset(table.assign(y=(table.x >= 7) * 1), {"x": feature})
    model = DecisionTreeClassifier().fit(data.X, data.y)
    plans = ra.find_plans(model, pd.DataFrame({"x": [3]}), data, ra.distance("l1", data))
    assert plans["to.x"].item() == 9
