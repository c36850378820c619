from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier, XGBRegressor

from recourse_assets import RecourseError
from recourse_assets.classifiers import files
from recourse_assets.classifiers.files import (
    classifier_from_bytes,
    classifier_to_bytes,
    load_classifier,
)
from recourse_assets.classifiers.outputs import Output
from recourse_assets.classifiers.quality import favourable_class
from recourse_assets.classifiers.reading import read_model
from recourse_assets.classifiers.trainers import train_classifier
from recourse_assets.decision.approval import Decision
from recourse_assets.decision.quality import holdout_quality
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.datasets.loans import saved

KINDS = ["logistic", "xgboost"]
NUMBERS = ["pay [net]", "debt"]


@pytest.fixture(scope="module")
def data():
    """Debt goes with the favourable outcome here, against its declared direction."""
    rng = np.random.default_rng(0)
    pay, debt = rng.normal(size=(2, 1500))
    grade, job = rng.choice(["low", "high"], 1500), rng.choice(["a", "b", "c"], 1500)
    y = 2 * pay + debt + (grade == "high") + (job == "b") + rng.logistic(size=1500) > 1
    pay[::17] = np.nan
    table = pd.DataFrame({"job": job, "pay [net]": pay, "grade": grade, "debt": debt, "y": y})
    features = {
        "job": {"kind": "category"},
        "pay [net]": {"kind": "real", "action": "up"},
        "grade": {"kind": "ordinal", "levels": ["low", "high"], "action": "up"},
        "debt": {"kind": "real", "action": "down"},
    }
    return make_dataset(table, features)


def configured(data, **keys):
    return replace(data, config=data.config.model_copy(update=keys))


@pytest.mark.parametrize("kind", KINDS)
def test_a_move_in_the_allowed_direction_never_lowers_the_score(data, kind):
    model, X = train_classifier(data, kind=kind), data.X
    before = model.predict_proba(X)[:, 1]
    moves = [{"pay [net]": X["pay [net]"] + 0.3}, {"grade": "high"}, {"debt": X["debt"] - 0.3}]
    gains = [model.predict_proba(X.assign(**move))[:, 1] - before for move in moves]
    assert min(gain.min() for gain in gains) >= -1e-7
    assert min(gain.mean() for gain in gains[:2]) > 0.01


def test_an_opposing_weight_gives_the_fit_without_that_feature(data):
    without = {name: spec for name, spec in data.features.items() if name != "debt"}
    held, dropped = (
        train_classifier(source, kind="logistic").predict_proba(data.X)
        for source in (data, replace(data, features=without))
    )
    np.testing.assert_allclose(held, dropped, atol=3e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_model_scores_the_same_and_takes_a_new_level_like_a_blank(data, kind):
    model = train_classifier(data, kind=kind)
    stored = classifier_from_bytes(classifier_to_bytes(model))
    np.testing.assert_array_equal(
        stored.predict_proba(data.X.assign(job="new").iloc[:, ::-1]),
        model.predict_proba(data.X.assign(job=data.X["job"].where([False] * 1500))),
    )


def test_a_newer_stored_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(files, "FORMAT_VERSION", 2)
        blob = classifier_to_bytes(LogisticRegression())
    with pytest.raises(RecourseError, match="Upgrade"):
        classifier_from_bytes(blob)


def test_a_fit_is_the_same_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(30_001, 30))).add_prefix("x")
    features = {name: {"kind": "real"} for name in table}
    data = make_dataset(table.assign(y=1 * (table["x0"] > rng.normal(size=len(table)))), features)
    weights = []
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            weights.append(train_classifier(data, kind="logistic")[-1].coef_)
    np.testing.assert_array_equal(*weights)


def test_training_needs_both_outcomes(data):
    with pytest.raises(RecourseError, match="don't hold both outcomes"):
        train_classifier(data, rows=np.flatnonzero(data.y))


def test_quality_agrees_with_scikit_learn(data):
    model = train_classifier(data)
    y, scores = data.y[data.holdout], model.predict_proba(data.X[data.holdout])[:, 1]
    strict = configured(data, cutoff=0.7)
    assert holdout_quality(Decision(read_model(model, strict, 1), strict)) == pytest.approx(
        {
            "accuracy": accuracy_score(y, scores > 0.7),
            "auc": roc_auc_score(y, scores),
            "rows": len(y),
        }
    )


@pytest.mark.parametrize("name", ["m.json", "m.ubj", "m.txt", "m.skops", "m.joblib"])
def test_a_saved_model_scores_as_it_did_with_its_columns_in_another_order(german, name):
    X = german.X.iloc[:, ::-1]
    if name == "m.txt":
        model = LGBMClassifier(n_estimators=5, verbose=-1).fit(X, german.y)
        model.booster_.save_model(name)
    elif name in ("m.json", "m.ubj"):
        model = XGBClassifier(n_estimators=5, enable_categorical=True).fit(X, german.y)
        model.save_model(name)
    else:
        model = HistGradientBoostingClassifier(max_iter=5).fit(X, german.y)
        (skops.io.dump if name == "m.skops" else joblib.dump)(model, name)
    loaded = files.predicted(load_classifier(name, german), german.X, german, Output(1))
    np.testing.assert_allclose(loaded, model.predict_proba(X)[:, 1])


def test_an_unusable_model_file_says_why(heloc):
    XGBRegressor(n_estimators=1).fit(heloc.X, heloc.y).get_booster().save_model("amounts.json")
    joblib.dump({"model": 1}, "dict.joblib")
    for path, message in [
        ("absent.json", "no such file"),
        ("xgbost", "not a known kind"),
        (saved("{", "cut.json"), "can't be read"),
        (saved("{", "cut.skops"), "can't be read"),
        ("amounts.json", 'gives no probability. Set score = "value"'),
        ("dict.joblib", "is a dict"),
    ]:
        with pytest.raises(RecourseError, match=message):
            load_classifier(path, heloc)


def test_skops_loads_other_code_only_when_the_config_trusts_it(heloc):
    skops.io.dump(make_pipeline(FunctionTransformer(np.clip), LogisticRegression()), "m.skops")
    with pytest.raises(RecourseError, match=r"trusted_types = \['numpy.clip'\]"):
        load_classifier("m.skops", heloc)
    assert load_classifier("m.skops", configured(heloc, trusted_types=("numpy.clip",)))


def test_a_model_that_needs_another_column_names_it(heloc):
    model = LogisticRegression().fit(heloc.X.assign(extra=1), heloc.y)
    with pytest.raises(RecourseError, match="fitted with 'extra'"):
        favourable_class(model, heloc)


def fitted(data, labels):
    """A model that refuses blanks; `labels` are those of the other and the favourable outcome."""
    return LogisticRegression().fit(data.X[NUMBERS].fillna(0), np.array(labels)[data.y])


@pytest.mark.parametrize(
    ("labels", "keys", "column"),
    [
        ((0, 1), {"favourable": "Good"}, 1),
        (("poor", "good"), {"favourable": "Good"}, 0),
        ((2, 1), {"favourable": 1}, 0),
        ((1, 0), {"favourable": 0}, 0),
        ((0, 1), {"favourable": 0}, 1),
        ((True, False), {"favourable": "no"}, 0),
        ((1, 0), {"favourable": "Good", "favourable_class": 0}, 0),
    ],
)
def test_the_favourable_class_is_found(data, labels, keys, column):
    assert favourable_class(fitted(data, labels), configured(data, **keys)) == column


@pytest.mark.parametrize("labels", [(1, 0), ("no", "maybe")])
def test_a_doubtful_favourable_class_is_not_guessed(data, labels):
    with pytest.raises(RecourseError, match="Set favourable_class"):
        favourable_class(fitted(data, labels), configured(data, favourable="Good"))


def test_a_saved_model_that_the_table_cannot_vouch_for_needs_the_key(data, tmp_path):
    shuffled = replace(data, y=pd.Series(np.random.default_rng(1).permutation(data.y)))
    with pytest.raises(RecourseError, match="doesn't show whether class 0 or class 1"):
        favourable_class(
            fitted(data, (0, 1)), configured(shuffled, favourable=0, classifier=tmp_path / "m.json")
        )
