"""Reasons as a validator would work them out, on a small scorecard and on trees."""

import numpy as np
import pandas as pd
import pytest

import recourse_assets as ra
from recourse_assets.classifiers.attribution.stand_ins import stand_ins
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.classifiers import zoo

CARD = pd.DataFrame(
    [
        ("age", "(-inf, 30)", 10),
        ("age", "[30, 60)", 40),
        ("age", "[60, inf)", 25),
        ("debt", "(-inf, 1000)", 50),
        ("debt", "[1000, inf)", 30),
        ("home", "own", 24),
        ("home", "rent", 0),
    ],
    columns=["variable", "bin", "points"],
)
# Ten people, with a mean of 34 points for age, 48 for debt and 6 for the home.
PEOPLE = pd.DataFrame(
    {
        "age": [20, 70, 70, 40, 40, 40, 40, 40, 40, 45],
        "debt": [1250, 0, 0, 0, 0, 0, 0, 0, 0, 10],
        "home": ["rent"] * 10,
        "y": [0, 1] * 5,
    }
)
TABLE = pd.concat([PEOPLE] * 3 + [PEOPLE.assign(home="own")], ignore_index=True)
FEATURES = {
    "age": {"kind": "integer", "description": "Age", "unit": "years"},
    "debt": {"kind": "integer", "description": "Debt", "unit": "$"},
    "home": {"kind": "category", "description": "Home"},
}
WORST = {"age": 20, "debt": 1250, "home": "rent"}
RENTS = "Home: rent, which counts against approval"


def planner(method, cutoff=100, **keys):
    features = {name: own | keys.get(name, {}) for name, own in FEATURES.items()}
    data = make_dataset(TABLE, features, score="points", cutoff=cutoff, reasons=method)
    return ra.Planner(CARD, data, ra.distance("l1", data))


def told(advice):
    return [(each.text, each.points and round(each.points, 9)) for each in advice.reasons]


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("below_max", [("Age: too low", 30), (RENTS, 24), ("Debt: too high", 20)]),
        ("below_mean", [("Age: too low", 24), ("Debt: too high", 18), (RENTS, 6)]),
        ("below_approved", [("Age: too low", None), (RENTS, None), ("Debt: too high", None)]),
    ],
)
def test_points_below_each_par_in_an_advice_a_table_and_a_bundle(method, expected, tmp_path):
    made = planner(method)
    made.save(tmp_path / "card.bundle")
    assert told(made.advise(WORST)) == expected
    assert told(ra.Planner.load(tmp_path / "card.bundle").advise(WORST)) == expected
    row = made.plans(WORST).iloc[0]
    assert [row[f"reason_{rank}"] for rank in (1, 2, 3)] == [text for text, _ in expected]
    assert row.get("points_1") == pytest.approx(expected[0][1])


def test_a_reason_has_the_amount_in_its_unit():
    reasons = planner("below_max").assess(WORST).reasons
    assert [each.value for each in reasons] == ["20 years", None, "$1,250"]


def test_the_lenders_words_are_used_only_for_the_case_that_they_name():
    made = planner(
        "below_max", age={"reason": {"low": "Too young"}}, home={"reason": {"rent": "A tenant"}}
    )
    assert told(made.assess(WORST | {"debt": 0})) == [("Too young", 30), ("A tenant", 24)]
    assert told(made.assess({"age": 70, "debt": 0, "home": "own"})) == [("Age: too high", 15)]


def test_words_for_an_unknown_case_are_refused_or_noted(tmp_path):
    with pytest.raises(ValueError, match="reason names 'lo'"):
        planner("below_max", age={"reason": {"lo": "Too young"}})
    made = planner("below_max", home={"reason": {"Rent": "A tenant"}, "labels": {"x": "y"}})
    assert "the reason of 'home' names 'Rent'" in "".join(made.data.notes)
    made.save(tmp_path / "card.bundle")


def test_inputs_with_one_code_are_one_reason():
    made = planner("below_max", home={"code": "R1"}, debt={"code": "R1"}, age={"code": "R2"})
    advice = made.assess(WORST)
    assert told(advice) == [(RENTS, 44), ("Age: too low", 30)]
    assert [each.code for each in advice.reasons] == ["R1", "R2"]


def test_someone_above_every_mean_gets_what_is_least_above_it():
    advice = planner("below_mean", cutoff=200).assess({"age": 40, "debt": 0, "home": "own"})
    assert told(advice) == [("Debt: the amount counts against approval", -2)]


def test_points_are_refused_for_a_model_that_is_no_sum():
    data = zoo.loans(reasons="below_max")
    with pytest.raises(ra.RecourseError, match="needs a scorecard"):
        ra.Planner(zoo.fitted("xgboost"), data, ra.distance("l1", data)).plans(data.X)


@pytest.mark.parametrize("name", ["logistic", "xgboost"])
def test_neither_the_seed_nor_the_tables_order_changes_a_reason(name):
    people, table = zoo.loans().X.head(150), zoo.loan_table()

    def reasons(rows, seed):
        data = make_dataset(rows, zoo.FEATURES, seed=seed)
        made = ra.Planner(zoo.fitted(name), data, ra.distance("l1", data))
        return made.plans(people).filter(like="reason_")

    first = reasons(table, 0)
    assert first["reason_2"].notna().any()
    pd.testing.assert_frame_equal(first, reasons(table[::-1], 1))


def test_stand_ins_keep_each_columns_distribution_and_are_nobody():
    rng = np.random.default_rng(0)
    income = rng.lognormal(size=5000)
    people = np.column_stack([income, income + rng.normal(size=5000), rng.random(5000) < 0.3])
    rows = stand_ins(people, np.array([True, True, False]))
    np.testing.assert_allclose(rows.mean(axis=0), people.mean(axis=0), atol=0.02)
    assert np.corrcoef(rows.T)[0, 1] > 0.7
    assert not (rows[:, None] == people).all(axis=2).any()


def test_nobody_who_meets_the_guidelines_is_told_otherwise():
    """A rare blank, which the model scores higher still, puts the approved's mean above a yes."""
    data = ra.load_dataset("mortgage")
    made = ra.Planner(ra.train_classifier(data), data, ra.distance("l1", data))
    people = data.X[data.X["meets_guidelines"] == 1].head(300).to_dict("records")
    codes = {reason.code for person in people for reason in made.assess(person).reasons}
    assert "C1" not in codes
    assert "V2" in codes
