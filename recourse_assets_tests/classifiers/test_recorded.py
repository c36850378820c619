"""A model that isn't the one in production is refused, with a cause whose remedy works."""

import re
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import recourse_assets as ra
from recourse_assets.pipeline.recipes import materialise
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.workspace import loans

rng = np.random.default_rng(0)
CODES = {"public": 0, "other": 1, "private": 2}
TABLE = pd.DataFrame(
    {
        "late": rng.choice([-9, 0, 0, 1, 2, 3, 4], 400),
        "pay": rng.integers(20, 90, 400),
        "sector": rng.choice(list(CODES), 400),
    }
)
MERIT = np.select([TABLE.late == 0, TABLE.late == -9], [2, -4], TABLE.late - 3)
Y = 1 * (MERIT + TABLE.pay / 20 - TABLE.sector.map(CODES) - 1 + rng.logistic(size=400) > 0)
NUMBERS = {"late": {"kind": "integer"}, "pay": {"kind": "integer"}}
X = TABLE[list(NUMBERS)]
LINEAR = LogisticRegression().fit(X, Y)
CHANCES = LINEAR.predict_proba(X)[:, 1]


def planner(model, scores, features=NUMBERS, **keys):
    data = make_dataset(TABLE.assign(y=Y, p=scores), features, recorded_score="p", **keys)
    return ra.Planner(model, data, ra.distance("l1", data))


def refused(cause):
    return pytest.raises(ra.RecourseError, match=f"recorded, .* here.*{re.escape(cause)}")


@pytest.mark.parametrize(
    "scores", [CHANCES.round(2), CHANCES.astype(np.float32), np.where(Y, CHANCES, np.nan)]
)
def test_scores_may_be_rounded_or_blank_but_not_off(scores):
    planner(LINEAR, scores)
    scores = scores.copy()
    scores[row := np.flatnonzero(Y)[3]] -= 0.02
    with pytest.raises(ra.RecourseError, match=rf"in 1 of \d+ rows \(the table, person {row + 1}:"):
        planner(LINEAR, scores)


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        (100 * CHANCES, "percentages"),
        (np.floor(100 * CHANCES) / 100, "cut short"),
        (600 + 20 * LINEAR.decision_function(X), "log-odds, points"),
        (rng.random(400), "No usual mistake"),
    ],
)
def test_a_column_in_other_terms_is_named(scores, cause):
    with refused(cause):
        planner(LINEAR, scores)


def test_the_other_class():
    with refused('approve = "below"'):
        planner(LINEAR, 1 - CHANCES)
    planner(LINEAR, 1 - CHANCES, approve="below")


def test_a_file_that_forgot_its_missing_value():
    model = xgboost.XGBClassifier(n_estimators=5, missing=0).fit(X, Y)
    model.save_model("m.json")
    with refused("xgboost.missing = 0"):
        planner("m.json", model.predict_proba(X)[:, 1])
    planner("m.json", model.predict_proba(X)[:, 1], xgboost={"missing": 0})


@pytest.mark.filterwarnings("ignore:.*stopped early")
def test_a_booster_that_stopped_early():
    booster = xgboost.train({"objective": "binary:logistic"}, xgboost.DMatrix(X, Y), 6)
    booster.set_attr(best_iteration="2")
    booster.save_model("m.json")
    scores = booster.predict(xgboost.DMatrix(X))
    with refused('xgboost.rounds = "all"'):
        planner("m.json", scores, classifier="m.json")
    planner("m.json", scores, classifier="m.json", xgboost={"rounds": "all"})


def test_codes_that_were_blanked():
    model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, Y)
    scores = model.predict_proba(X)[:, 1]
    with refused("`special`"), pytest.warns(UserWarning, match="fitted with -9 in 'late'"):
        planner(model, scores, missing=[-9])
    planner(model, scores, NUMBERS | {"late": {"kind": "integer", "special": [-9]}})


@pytest.mark.filterwarnings("error")
def test_a_model_fitted_on_the_blanks_draws_no_warning():
    blanked = X.replace(-9, np.nan)
    model = xgboost.XGBClassifier(n_estimators=9).fit(blanked, Y)
    planner(model, model.predict_proba(blanked)[:, 1], missing=[-9])


def test_levels_in_another_order(recwarn):
    array = TABLE.assign(sector=TABLE.sector.map(CODES)).to_numpy(float)
    model = LogisticRegression().fit(array, Y)
    scores, sector = model.predict_proba(array)[:, 1], {"kind": "category"}
    with refused(f"sector.levels = {list(CODES)}"), pytest.warns(UserWarning, match="'sector'"):
        planner(model, scores, NUMBERS | {"sector": sector})
    planner(model, scores, NUMBERS | {"sector": sector | {"levels": list(CODES)}})
    assert not recwarn


def test_a_derived_value_that_production_rounds():
    ratios = (X.late / X.pay).round(2).to_frame("ratio")
    model = LogisticRegression().fit(ratios, Y)
    with refused("round(..., 2)"):
        planner(
            model, model.predict_proba(ratios)[:, 1], derived={"ratio": {"formula": "late/pay"}}
        )
    rounded = {"ratio": {"formula": "round(late / pay, 2)"}}
    planner(model, model.predict_proba(ratios)[:, 1], derived=rounded)


def test_the_scores_of_the_people_in_hand_are_checked_too():
    with pytest.raises(ra.RecourseError, match=r"the people, person 1: 0\.123 recorded"):
        planner(LINEAR, CHANCES).plans({"late": 0, "pay": 80, "p": 0.123})


def test_a_drafted_config_keeps_codes_and_a_mismatch_stops_the_commands(workspace):
    model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, Y)
    joblib.dump(model, "m.joblib")
    table = X.assign(BAD=1 - Y, score=model.predict_proba(X)[:, 1].round(4))
    workspace.write_table(table)
    workspace.config.unlink()
    options = ("--target", "BAD", "--favourable", "0", "--classifier", "m.joblib")
    assert "checked against score" in workspace.recourse("init", "loans.csv", *options).out
    assert workspace.partition().settings.features["late"].special == (-9,)
    assert workspace.recourse("plan", "--dataset", "loans").code == 0
    verdict = workspace.partition().get("classifier").checks["scores_match_recorded"]
    assert verdict.message == "Its scores match all 400 in 'score', to the nearest 0.0001."

    workspace.write_table(table.assign(score=1 - table.score), "today.csv")
    commands = [("plan",), ("allocate", "--budget", 1)]
    stopped = [workspace.recourse("plan", "today.csv", "--dataset", "loans")]
    workspace.set("datasets.loans.applicants", "today.csv")
    stopped += [workspace.recourse(*words, "--dataset", "loans") for words in commands]
    for result in stopped:
        assert result.code and not result.out
        assert "the other class" in result.err


@pytest.mark.parametrize(
    "edit", ["people.savings - 9", "people.savings.where(people.savings < 46, 0)"]
)
def test_plans_are_not_reused_once_the_models_code_has_changed(workspace, monkeypatch, edit):
    """The second edit changes nobody's score today, and only those of some plans."""

    def write_code(savings):
        Path("lender_code.py").write_text(
            f"def prepare(people):\n    return people[['debts']].assign(savings={savings})\n"
        )
        sys.modules.pop("lender_code", None)

    monkeypatch.syspath_prepend(workspace.folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write_code("people.savings")
    table = loans(80)
    prepare = FunctionTransformer(__import__("lender_code").prepare)
    people = table[["savings", "debts"]]
    joblib.dump(make_pipeline(prepare, LogisticRegression()).fit(people, 1 - table.BAD), "m.joblib")
    workspace.write_table(table)
    workspace.set("datasets.loans.features.savings.range", [0, 60])
    for key, value in {"classifier": "m.joblib", "cutoff": 0.99}.items():
        workspace.set(f"datasets.loans.{key}", value)

    def approved(plans):
        planned = plans[plans["status"] == "best_found"]
        after = planned[["to.savings", "to.debts"]].set_axis(people.columns, axis="columns")
        return joblib.load("m.joblib").predict_proba(after)[:, 1] > 0.99

    before = workspace.recourse("plan", "--dataset", "loans").table
    assert materialise(workspace.partition(), "recourse_plans").reused
    write_code(edit)
    assert not approved(before).all()
    assert approved(workspace.recourse("plan", "--dataset", "loans").table).all()
