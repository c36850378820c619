"""The table of advice, and how its plans are checked again later."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import recourse_assets as ra
from recourse_assets.classifiers.trainers import train_classifier
from recourse_assets.datasets.dataset import People
from recourse_assets.planning.durability import still_approved, survival_by_margin
from recourse_assets_tests.builders import make_dataset

pytestmark = pytest.mark.quick

FEATURES = {
    "study": {"kind": "integer", "description": "Years of study", "reason": "Too little study"},
    "age": {"kind": "integer", "description": "Age", "action": "fixed"},
    "savings": {"kind": "integer", "description": "Savings", "step": 1000, "max_step": 3000},
}
PEOPLE = People(
    pd.DataFrame(
        {"study": [8, 8, 12, 0, np.nan], "age": [30, 30, 30, 60, 30], "savings": [0] * 5},
        index=[7, 7, 3, 2, 1],
    ),
    ids=pd.Series(["007", "7", "c", "d", "e"], index=[7, 7, 3, 2, 1]),
)


def school(threshold=9.5, **plans):
    """Approval takes study + savings / 1000 above the threshold."""
    rows = np.arange(200)
    table = pd.DataFrame({"study": rows % 21, "age": 20 + rows % 41, "savings": rows % 6 * 1000})
    table = table.assign(y=(table.study + table.savings / 1000 > 9.5) * 1, who=rows)
    plans = {"links": [{"feature": "study", "moves": "age"}], "alternatives": 2} | plans
    data = make_dataset(table, FEATURES, id="who", unreviewed=True, plans=plans)
    model = LogisticRegression().fit(data.X, data.y)
    model.coef_, model.intercept_ = np.array([[1, 0, 0.001]]), np.array([-threshold])
    return model, data


def advice(people=PEOPLE, **plans):
    model, data = school(**plans)
    return ra.Planner(model, data, ra.distance("l1", data), favourable=1).plans(people)


def test_a_worked_case():
    table = advice()
    assert list(table.index) == [7, 7, 3, 2, 1]
    assert list(table.id) == list(PEOPLE.ids)
    assert list(table.status) == ["optimal", "optimal", "approved", "impossible", "unknown"]
    first = table.iloc[0]
    assert first.plan == "Years of study: from 8 to 10. As a result: Age: from 30 to 32"
    assert first.cost == pytest.approx(2 / 20)
    assert first["alt2.plan"] == "Savings: from 0 to 2,000"
    assert (first["from.age"], first["to.age"]) == (30, 32)
    assert list(table.reason_1.notna()) == [True, True, False, True, True]
    assert table.reason_1[2] == "Too little study"
    assert table.unreviewed.all()


def test_slices_join_into_the_whole():
    parts = [np.s_[:2], np.s_[2:2], np.s_[2:3], np.s_[3:]]
    tables = [advice(People(PEOPLE.X.iloc[rows], PEOPLE.ids.iloc[rows])) for rows in parts]
    assert all(table.dtypes.equals(tables[0].dtypes) for table in tables)
    pd.testing.assert_frame_equal(pd.concat(tables), advice())


def test_overrides_come_from_a_file_by_id(tmp_path):
    path = tmp_path / "overrides.csv"
    path.write_text("who,action.study,max.age\n007,fixed,\nd,,75\nabsent,up,\n")
    plans = advice(overrides=path).plan
    assert plans.iloc[0] == "Savings: from 0 to 2,000"
    assert plans.iloc[1].startswith("Years of study: from 8 to 10")
    assert plans.iloc[3].endswith("Age: from 60 to 70")
    with pytest.raises(ra.RecourseError, match="lack that column"):
        advice(replace(PEOPLE, ids=None), overrides=path)


@pytest.mark.parametrize(
    ("text", "message"),
    [("who,action.study\n7,up\n7,down\n", "line 3"), ("who,action.study\nq,stay\n", "person q")],
)
def test_a_fault_in_the_overrides_names_its_place(tmp_path, text, message):
    (tmp_path / "overrides.csv").write_text(text)
    with pytest.raises(ra.RecourseError, match=rf"overrides\.csv.*{message}"):
        advice(overrides=tmp_path / "overrides.csv")


def test_issued_plans_are_checked_against_a_stricter_model(tmp_path):
    advice().to_parquet(tmp_path / "issued.parquet")
    issued = pd.read_parquet(tmp_path / "issued.parquet")
    for threshold, expected in ((9.5, [1, 1, 1, 0, 0]), (10.5, [0, 0, 1, 0, 0])):
        model, data = school(threshold)
        assert list(still_approved(model, issued, data)) == expected
    with pytest.raises(ra.RecourseError, match="nothing of age"):
        still_approved(model, issued.drop(columns="to.age"), data)


def test_a_margin_buys_survival_at_a_cost(german):
    people, cost = german.X[german.holdout], ra.distance("l1", german)
    bare, wide = survival_by_margin(german, people, cost, [0, 0.15], retrainings=3).itertuples()
    assert bare.plans == wide.plans > 0
    assert wide.survive > bare.survive
    assert wide.median_cost > bare.median_cost


def test_german_plans_keep_instalments_bearable(german):
    table = ra.Planner(train_classifier(german), german, ra.distance("l1", german)).plans(german.X)
    loan = table[table.plan.str.contains("of the loan")]
    assert len(loan) > 50
    assert (loan["to.amount"] <= 400 * loan["to.duration"]).all()
    assert ((loan["to.amount"] % 100 == 0) | (loan["to.amount"] == loan["from.amount"])).all()
