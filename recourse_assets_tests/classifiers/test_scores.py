"""Scores other than a plain probability of approval: calibrated, regressed, or best when low."""

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.neighbors import KNeighborsRegressor

from recourse_assets import RecourseError
from recourse_assets.classifiers.forms import Folds
from recourse_assets.classifiers.quality import favourable_class
from recourse_assets.classifiers.readers.sklearn import ScikitLearnReader
from recourse_assets.classifiers.reading import on_any_row, read_model
from recourse_assets.classifiers.trainers import train_classifier
from recourse_assets.datasets.encoding import decode
from recourse_assets.decision.approval import Decision
from recourse_assets.decision.quality import holdout_quality
from recourse_assets_tests.classifiers import zoo
from recourse_assets_tests.classifiers.test_reading import awkward_rows
from recourse_assets_tests.classifiers.zoo import VALUE


def assert_within_stated_errors(scorer, data, users_scores):
    """The library's own numbers lie as near the form's as the search is told that they do."""
    assert scorer.form is not None, scorer.why_opaque
    rows = awkward_rows(scorer, data)
    truth = scorer.sign * users_scores(decode(rows, data.features)).astype(float)
    np.testing.assert_array_equal(scorer.score_encoded(rows), truth)
    parts = scorer.form.members if isinstance(scorer.form, Folds) else [(scorer.form, scorer.link)]
    shifts = np.array([[-1], [1]]) * scorer.margin_error
    low, high = np.mean([link(form.margins(rows) + shifts) for form, link in parts], axis=0)
    low, high = low - scorer.score_error, high + scorer.score_error
    assert np.all((low <= truth) & (truth <= high))
    assert np.median(high - low) < 1e-3 * truth.std()
    read = scorer.link(scorer.form.margins(rows))
    assert np.all((low <= read) & (read <= high))


@pytest.mark.parametrize("name", zoo.CALIBRATED)
def test_calibrated_models_are_read(name):
    model, data = zoo.fitted(name), zoo.loans()
    scorer = read_model(model, data, 1)
    assert_within_stated_errors(scorer, data, lambda X: model.predict_proba(X)[:, 1])
    assert isinstance(scorer.form, Folds) == ("folds" in name)


@pytest.mark.parametrize(("approve", "favourable"), [("above", 0), ("below", 0), ("below", 1)])
@pytest.mark.parametrize(
    "name",
    ["logistic", "xgboost", "forest", "isotonic folds of lightgbm", "falling sigmoid of xgboost"],
)
def test_approval_below_goes_by_the_other_classs_probability(name, approve, favourable):
    model, data = zoo.fitted(name), zoo.loans(approve=approve)
    scorer, shown = read_model(model, data, favourable), favourable ^ (approve == "below")
    assert scorer.sign == {"above": 1, "below": -1}[approve]
    assert_within_stated_errors(scorer, data, lambda X: model.predict_proba(X)[:, shown])


@pytest.mark.parametrize(
    ("name", "approve"),
    [(name, "above") for name in zoo.REGRESSORS]
    + [(name, "below") for name in ("poisson regressor", "xgboost regressor")],
)
def test_regressors_are_read(name, approve):
    model, data = zoo.fitted(name), zoo.loans(approve=approve, **VALUE)
    assert_within_stated_errors(read_model(model, data), data, model.predict)


@pytest.mark.parametrize(
    ("model", "settings", "why"),
    [
        (zoo.calibrated(zoo.prepared(zoo.forest()), "temperature"), {}, 'use method="sigmoid"'),
        (zoo.prepared(KNeighborsRegressor()), VALUE, "KNeighborsRegressor"),
        (zoo.lgbm(LGBMRegressor, reg_sqrt=True), VALUE, "regression sqrt"),
    ],
)
def test_what_has_no_link_is_opaque(model, settings, why):
    data = zoo.loans(**settings)
    scorer = read_model(model.fit(data.X, data.y), data)
    assert scorer.form is None
    assert why in scorer.why_opaque


def test_guard_checks_what_the_calibrator_is_given(monkeypatch):
    monkeypatch.setattr(ScikitLearnReader, "margin_per_decision", lambda *_: 1.001)
    data = zoo.loans()
    model = zoo.calibrated(zoo.prepared(zoo.logistic()), "sigmoid").fit(data.X[:99], data.y[:99])
    assert "differs from its own scores" in read_model(model, data, 1).why_opaque


@pytest.mark.parametrize(
    ("name", "settings", "favourable", "advice"),
    [
        ("ridge regressor", {}, None, 'Set score = "value" and a cutoff'),
        ("xgboost regressor", {}, None, 'Set score = "value" and a cutoff'),
        ("lightgbm regressor", {}, None, 'Set score = "value" and a cutoff'),
        ("logistic", VALUE, None, 'Set score = "probability"'),
        ("ridge regressor", VALUE, 0, 'set approve = "below"'),
    ],
)
def test_a_score_of_another_kind_is_refused_with_advice(name, settings, favourable, advice):
    with pytest.raises(RecourseError, match=advice):
        read_model(zoo.fitted(name), zoo.loans(**settings), favourable)


def test_a_value_that_runs_against_the_outcome_draws_a_warning():
    with pytest.warns(UserWarning, match='approve = "above"'):
        read_model(zoo.fitted("ridge regressor"), zoo.loans(approve="below", **VALUE))


def test_only_a_probability_is_trained_here():
    with pytest.raises(RecourseError, match="Set `classifier` to the file of your own model"):
        train_classifier(zoo.loans(**VALUE))
    data = zoo.loans(approve="below", cutoff=0.2)
    scorer = read_model(train_classifier(data, kind="logistic"), data)
    assert roc_auc_score(1 - data.y, scorer.sign * scorer.score(data.X)) > 0.8


@pytest.mark.parametrize(
    ("name", "settings", "merit"),
    [
        ("ridge regressor", VALUE, lambda model, X: model.predict(X) - 5000),
        ("ridge regressor", VALUE | {"approve": "below"}, lambda model, X: 5000 - model.predict(X)),
        (
            "logistic",
            {"approve": "below", "cutoff": 0.2},
            lambda model, X: 0.2 - model.predict_proba(X)[:, 0],
        ),
    ],
)
def test_quality_is_that_of_the_users_decision(name, settings, merit):
    data = zoo.loans(**settings)
    y, merits = data.y[data.holdout], merit(zoo.fitted(name), data.X[data.holdout])
    model = on_any_row(zoo.fitted(name), data)
    scorer = read_model(zoo.fitted(name), data, favourable_class(model, data))
    assert holdout_quality(Decision(scorer, data)) == pytest.approx(
        {"accuracy": accuracy_score(y, merits > 0), "auc": roc_auc_score(y, merits), "rows": len(y)}
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"score": "points"}, "needs a cutoff"),
        ({"cutoff": 640}, "between 0 and 1"),
        ({"cutoff": 0.1, "margin": 0.1, "approve": "below"}, "must stay above 0"),
    ],
)
def test_the_cutoff_must_suit_the_score(settings, message):
    with pytest.raises(ValueError, match=message):
        zoo.loans(**settings)
