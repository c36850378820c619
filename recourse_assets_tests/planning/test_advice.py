"""One person at a time gets what the table of plans says."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import recourse_assets as ra
from recourse_assets_tests.datasets import lending
from recourse_assets_tests.planning.test_policy import PRICES, applicant, lender

LENDING_PRICES = {
    "income": "2 * step",
    "debt": "abs(step)",
    "term": "3",
    "home": "40",
    "wait": "step",
}


@cache
def lending_planner(classifier="xgboost"):
    policy = [{"require": "dti < 90", "reason": "Debts are too high", "code": "D1"}]
    data = lending.lending(
        policy=policy, classifier=classifier, tiers={"prime": 0.9}, plans={"alternatives": 2}
    )
    return ra.Planner(ra.train_classifier(data), data, ra.stated_cost(data, LENDING_PRICES))


def worked(**settings):
    model, data = lender(**settings)
    return ra.Planner(model, data, ra.stated_cost(data, PRICES), favourable=1)


def person(**values):
    return applicant(**values).iloc[0].to_dict()


def answer(advice):
    return advice.to_dict() | {"time": None}


@pytest.mark.parametrize("classifier", ["xgboost", "logistic"])
def test_advice_agrees_with_the_table(classifier):
    planner, people = lending_planner(classifier), lending.table(30)
    table = planner.plans(people)
    assert {"approved", "optimal"} <= set(table.status)
    for one, (_, row) in zip(people.to_dict("records"), table.iterrows(), strict=True):
        advice = planner.advise(one)
        assert (advice.status, advice.score) == (row.status, pytest.approx(row.score_before))
        reasons = row[["reason_1", "reason_2", "reason_3", "reason_4"]].dropna()
        assert [reason.text for reason in advice.reasons] == list(reasons)
        if row.status == "optimal":
            assert [plan.text for plan in advice.plans] == list(row[["plan", "alt2.plan"]].dropna())
            assert advice.plans[0].cost == pytest.approx(row.cost)
            assert advice.plans[0].values["dti"] == pytest.approx(row["to.dti"])


def test_a_worked_case_as_json():
    advice = json.loads(json.dumps(worked().advise(person(debt=1000, inquiries=4)).to_dict()))
    assert [reason["code"] for reason in advice["reasons"]] == ["D1", "R7"]
    (plan,) = advice["plans"]
    assert plan["cost"] == 2 + 8
    moves = [(each["name"], each["after"]) for each in plan["changes"] + plan["by_then"]]
    assert moves == [("debt", 800), ("wait", 8), ("inquiries", 2)]


def test_personal_rules_hold_for_one_call():
    planner, one = worked(), person(debt=1000)
    assert planner.advise(one, overrides={"action.debt": "fixed"}).status == "impossible"
    assert planner.advise(one).status == "optimal"


def test_a_code_for_missing_is_a_blank_as_in_a_file():
    planner = worked(missing={"debt": [-9]})
    assert planner.advise(person(debt=-9)).values["debt"] is None
    assert pd.isna(planner.plans(applicant(debt=-9)).iloc[0]["from.debt"])
    coded, blank = (planner.search(applicant(debt=debt)) for debt in (-9, float("nan")))
    pd.testing.assert_frame_equal(coded, blank)


def test_a_column_with_an_actions_name_gives_nobody_a_head_start():
    planner, people = worked(), applicant(debt=1000, inquiries=4)
    pd.testing.assert_frame_equal(planner.plans(people.assign(wait=8)), planner.plans(people))


def test_a_level_may_be_spelt_as_in_a_file():
    planner = lending_planner("logistic")
    people = planner.data.X.head(20)
    shouted = people.assign(home=people.home.str.upper() + " ")
    columns = ["status", "score_before", "plan"]
    pd.testing.assert_frame_equal(planner.plans(shouted)[columns], planner.plans(people)[columns])
    assert planner.advise(shouted.iloc[0]).values["home"] == people.home.iloc[0]


@pytest.mark.parametrize(
    "field, value", [("debt", "lots"), ("debt", [1]), ("income", 1e300), ("bankrupt", 2)]
)
def test_a_bad_value_is_put_down_to_its_field(field, value):
    with pytest.raises(ra.RecourseError, match=field) as caught:
        worked().advise(person() | {field: value})
    assert caught.value.field == field


def test_values_that_the_table_never_held_are_noted():
    planner, one = lending_planner(), {"income": 90, "debt": 5, "term": 36, "clear": -9, "age": 40}
    for ask in (planner.advise, planner.assess):
        assert "Check" not in (ask(one | {"home": "own"}).note or "")
        note = ask(one | {"income": 90_000, "debt": -1, "home": "boat"}).note
        assert "Check income: the table holds only 20 to 99. Check debt" in note
        assert "a level that is new" in note


def test_threads_get_the_answers_that_one_would():
    planner, people = lending_planner(), lending.table(12).to_dict("records")
    alone = [answer(planner.advise(one)) for one in people]
    with ThreadPoolExecutor(4) as pool:
        assert list(map(answer, pool.map(planner.advise, people * 3))) == alone * 3


def test_no_version_follows_the_seed():
    assert worked(seed=1).versions == worked(seed=2).versions


def test_each_version_follows_its_own_part():
    def versions(model, data, prices=PRICES):
        planner = ra.Planner(model, data, ra.stated_cost(data, prices), favourable=1)
        return planner.advise(person()).versions

    model, data = lender()
    first = versions(model, data)
    others = {
        "model": versions(LogisticRegression(max_iter=1000).fit(data.X, data.y), data),
        "rules": versions(*lender(cutoff=0.6)),
        "cost": versions(model, data, PRICES | {"wait": "2 * step"}),
    }
    for part, other in others.items():
        assert [name for name in first if first[name] != other[name]] == [part]
