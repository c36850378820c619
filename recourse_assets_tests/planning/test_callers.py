"""Plans come back as people went in, and can be handed straight to the model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import recourse_assets as ra
from recourse_assets_tests.builders import make_dataset

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "term": rng.choice([6, 12, 36], 200),
        "rate": rng.choice([0.5, 1.0, 2.5], 200),
        "insured": rng.random(200) < 0.5,
        "owns": rng.choice(["No", "Yes"], 200),
    }
)
MERIT = 2 * (TABLE.term == 12) - TABLE.rate + 2 * TABLE.insured + 2 * (TABLE.owns == "Yes") - 2
FEATURES = {name: {"kind": "binary" if name == "owns" else "category"} for name in TABLE}
DATA = make_dataset(TABLE.assign(y=1 * (MERIT + rng.logistic(size=200) > 0)), FEATURES)
COST = ra.distance("l1", DATA)


def fitted(people):
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), list(people)))
    return make_pipeline(encoder, LogisticRegression()).fit(people, DATA.y)


def after(plans):
    return plans[[f"to.{name}" for name in TABLE]].set_axis(TABLE.columns, axis="columns")


@pytest.mark.parametrize(
    "people",
    [
        TABLE,
        TABLE.astype(str),
        TABLE.astype("category"),
        TABLE.astype({"term": float, "insured": int}).assign(owns=TABLE.owns == "Yes"),
        TABLE.convert_dtypes(),
        DATA.X,
    ],
)
def test_the_model_approves_the_plans_as_they_come(people):
    model = fitted(people)
    plans = ra.Planner(model, DATA, COST).plans(people)
    assert plans["score_before"].to_numpy() == pytest.approx(model.predict_proba(people)[:, 1])
    assert model.predict(after(plans)).all()
    for name in TABLE:
        assert plans[f"from.{name}"].tolist() == people[name].tolist()
    assert plans["to.insured"].dtype in (people.insured.dtype, "category")


def test_one_person_gets_values_that_they_do_not_hold_in_their_own_types():
    model, person = fitted(TABLE), {"term": 6, "rate": 2.5, "insured": False, "owns": "No"}
    for one, label in ((person, 0), (pd.Series(person, name="Ada"), "Ada")):
        plans = ra.find_plans(model, one, DATA, COST, 0.95)
        assert plans.index.tolist() == [label]
        assert after(plans).iloc[0][["term", "insured", "owns"]].tolist() == [12, True, "Yes"]
        assert after(plans).dtypes.tolist()[:3] == TABLE.dtypes.tolist()[:3]


def test_someone_with_no_plan_has_blanks():
    plans = ra.find_plans(fitted(TABLE), TABLE.head(2), DATA, COST, 0.999999)
    assert after(plans).isna().all(axis=None)
