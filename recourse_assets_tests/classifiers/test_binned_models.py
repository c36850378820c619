"""Scorecards, CatBoost and explainable boosting machines, against their own libraries."""

import json
import warnings
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

import recourse_assets as ra
from recourse_assets.classifiers import rewriting
from recourse_assets.classifiers.cell_trees import as_trees
from recourse_assets.classifiers.cells import Axis, CellTable
from recourse_assets.classifiers.files import load_classifier
from recourse_assets.classifiers.forms import Linear, Trees
from recourse_assets.classifiers.reading import read_model
from recourse_assets.classifiers.structure import LEAF
from recourse_assets.datasets.encoding import decode, encode
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.classifiers import binned_zoo, zoo
from recourse_assets_tests.classifiers.binned_zoo import catboost, ebm, fit, fitted, scorecard
from recourse_assets_tests.classifiers.test_reading import awkward_rows

pytestmark = pytest.mark.filterwarnings("ignore:.*If that is a code")
PDO = {"pdo": 20, "odds": 50, "scorecard_points": 600}
SCALINGS = [
    {},
    {"scaling_method": "pdo_odds", "scaling_method_params": PDO, "reverse_scorecard": True},
    {"scaling_method": "pdo_odds", "scaling_method_params": PDO, "rounding": True},
    {
        "scaling_method": "min_max",
        "scaling_method_params": {"min": 300, "max": 850},
        "intercept_based": True,
        "reverse_scorecard": True,
        "rounding": True,
    },
]


def assert_form_gives(scores_of, model, data, kind=Linear | Trees):
    """On the table and beside every split point, the form is right to float64's last digits."""
    scorer = read_model(model, data, 1 if data.config.score == "probability" else None)
    assert isinstance(scorer.form, kind), scorer.why_opaque
    rows = awkward_rows(scorer, data)
    rows = rows[~np.isnan(rows[:, ~scorer.takes_blank]).any(axis=1)]
    truth = scorer.sign * scores_of(decode(rows, data.features))
    assert truth.std() > 0.01
    np.testing.assert_allclose(scorer.link(scorer.form.margins(rows)), truth, rtol=1e-9, atol=1e-9)
    return scorer


def chances(model, given=lambda X: X):
    return lambda X: model.predict_proba(given(X))[:, 1]


@pytest.mark.parametrize("name", binned_zoo.CLASSIFIERS)
def test_form_matches_predict_proba(name):
    model, kind = fitted(name), Linear if name in binned_zoo.LINEAR else Trees
    if "xgboost" in name or "beside slopes" in name:  # These work in float32.
        scorer, X = read_model(model, zoo.loans(), 1), zoo.loans().X
        margins = scorer.form.margins(encode(X, zoo.loans().features))
        np.testing.assert_allclose(scorer.link(margins), chances(model)(X), atol=2e-6)
    else:
        assert_form_gives(chances(model), model, zoo.loans(), kind)


@pytest.mark.parametrize("name", binned_zoo.REGRESSORS)
def test_form_matches_a_regressors_prediction(name):
    data = zoo.loans(approve="below" if "ebm" in name else "above", **zoo.VALUE)
    assert_form_gives(fitted(name).predict, fitted(name), data)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_points_are_the_scorecards_own(scaling):
    card = fit(scorecard(**scaling))
    approve = "below" if scaling.get("rounding") and "reverse_scorecard" not in scaling else "above"
    data = zoo.loans(score="points", cutoff=500, approve=approve)
    assert_form_gives(card.score, card, data, Linear)


def test_special_codes_have_their_own_points_and_draw_no_warning(recwarn):
    process = binned_zoo.binning(special_codes=[0, -7, -8, -9], binning_fit_params=None)
    card = fit(scorecard(process=process), metric_special="empirical")
    form = assert_form_gives(chances(card), card, zoo.loans()).form
    below, code, above = form.terms(np.outer([-1e-9, 0, 1e-9], np.ones(5)))[:, 2]
    assert code not in (below, above)
    assert not [warning for warning in recwarn if "other values" in str(warning.message)]


def test_points_that_run_the_other_way_and_undeclared_codes_draw_warnings():
    card = fit(scorecard(scaling_method="pdo_odds", scaling_method_params=PDO))
    with pytest.warns(UserWarning) as caught:
        read_model(card, zoo.loans(score="points", cutoff=500))
    backwards, code = (str(warning.message) for warning in caught)
    assert 'approve = "below"' in backwards
    assert "'debts' = -2" in code
    features = zoo.FEATURES | {"debts": {"kind": "integer", "special": [-2]}}
    with warnings.catch_warnings(action="error"):
        settings = {"score": "points", "cutoff": 500, "approve": "below"}
        read_model(card, make_dataset(zoo.loan_table(), features, **settings))


def test_a_saved_scorecard_is_read(tmp_path):
    joblib.dump(card := fitted("scorecard"), tmp_path / "card.joblib")
    data = zoo.loans(score="points", cutoff=0)
    assert_form_gives(card.score, load_classifier(tmp_path / "card.joblib", data), data)


def test_float32_numbers_are_binned_as_float32():
    data = zoo.loans(blanks=False)
    X = data.X[["net income"]].astype(np.float32)
    model = make_pipeline(binned_zoo.bins("onehot", 7), zoo.logistic()).fit(X, data.y)
    points = read_model(model, data, 1, like=X).form.split_points(0)
    around = pd.DataFrame({"net income": np.r_[points, np.nextafter(points, np.inf)]})
    bins = model[0].transform(around.astype(np.float32)).indices
    assert bins.tolist() == [*range(6), *range(1, 7)]


@pytest.mark.parametrize("suffix", ["cbm", "json"])
@pytest.mark.parametrize("name", ["catboost, combined counters", "catboost regressor, tweedie"])
def test_catboost_files_are_read(name, suffix, tmp_path):
    model, path = fitted(name), tmp_path / f"model.{suffix}"
    model.save_model(str(path), format=suffix)
    is_regressor = name in binned_zoo.REGRESSORS
    data = zoo.loans(**zoo.VALUE) if is_regressor else zoo.loans()
    scores_of = model.predict if is_regressor else chances(model)
    assert_form_gives(scores_of, load_classifier(path, data), data)
    if suffix == "json" and not is_regressor:
        counters = json.loads(path.read_text())["features_info"]["ctrs"]
        parts = {part["combination_element"] for each in counters for part in each["elements"]}
        assert parts == {"cat_feature_value", "float_feature", "cat_feature_exact_value"}


@pytest.mark.parametrize("loss", ["Logloss", "CrossEntropy"])
def test_catboost_with_scale_bias_and_no_wrapper(loss, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = fit(CatBoost(catboost(loss_function=loss).get_params()))
    model.set_scale_and_bias(0.7, -0.4)
    assert_form_gives(lambda X: model.predict(X, "Probability")[:, 1], model, zoo.loans())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("labels", [(0, 1), (False, True), (0.0, 1.0)])
def test_catboosts_own_threshold_is_the_default_cutoff(labels, tmp_path):
    data, X = zoo.loans(), binned_zoo.people("catboost")
    model = fit(catboost(), y=data.y.map(dict(enumerate(labels))))
    assert read_model(model, data).threshold is None
    model.set_probability_threshold(0.7)
    model.save_model(str(tmp_path / "model.cbm"))
    for given in (model, tmp_path / "model.cbm"):
        scorer = read_model(given, data)
        assert scorer.threshold == pytest.approx(0.7)
        assert np.array_equal(scorer.score(X) > scorer.threshold, chances(model)(X) > 0.7)


@pytest.mark.parametrize(
    "model",
    [
        zoo.prepared(catboost(cat_features=None), sparse_threshold=0),
        CalibratedClassifierCV(catboost(cat_features=None), cv=2),
    ],
)
def test_catboost_inside_scikit_learn(model):
    data = zoo.loans()
    X = data.X if hasattr(model, "steps") else data.X[zoo.NUMBERS]
    scorer = read_model(model.fit(X, data.y), data, 1)
    assert scorer.form is not None, scorer.why_opaque
    margins = scorer.form.margins(encode(data.X, data.features))
    np.testing.assert_allclose(scorer.link(margins), chances(model)(X), atol=1e-9)


@pytest.mark.filterwarnings("ignore:.*array")
@pytest.mark.parametrize("make", [catboost, ebm])
def test_fitted_on_an_array_of_codes(make):
    def codes(X):
        return X.assign(**{name: X[name].cat.codes for name in zoo.LEVELS}).to_numpy(object)

    data = zoo.loans(blanks=False)
    kinds = ["continuous", "nominal", "continuous", "continuous", "nominal"]
    model = make(cat_features=[1, 4]) if make is catboost else make(feature_types=kinds)
    model.fit(codes(data.X), data.y)
    scorer = read_model(model, data, 1)
    margins = scorer.form.margins(encode(data.X, data.features))
    np.testing.assert_allclose(scorer.link(margins), chances(model, codes)(data.X))


@pytest.mark.parametrize("spelled", [int, bool, str])
@pytest.mark.parametrize("make", [catboost, ebm])
def test_yes_or_no_as_a_category(make, spelled):
    def given(X):
        owner = (
            X["owner"].map({0: "No", 1: "Yes"}) if spelled is str else X["owner"].astype(spelled)
        )
        return X[["owner", "debts"]].assign(owner=owner.astype("category"))

    data = zoo.loans(blanks=False)
    model = catboost(cat_features=["owner"]) if make is catboost else ebm()
    scorer = read_model(model.fit(given(data.X), data.y), data, 1)
    assert scorer.form is not None, scorer.why_opaque
    margins = scorer.form.margins(encode(data.X, data.features))
    np.testing.assert_allclose(scorer.link(margins), chances(model, given)(data.X))


@pytest.mark.parametrize("make", [catboost, lambda: catboost(one_hot_max_size=1), ebm, scorecard])
def test_a_model_that_knows_other_levels_is_refused(make):
    X = binned_zoo.people("catboost")
    model = fit(make(), X.assign(job=X["job"].cat.rename_categories(list("abcde"))))
    with pytest.raises(ra.RecourseError, match="'job'"):
        read_model(model, zoo.loans(), 1)


@pytest.mark.parametrize(
    ("model", "why"),
    [
        (catboost(cat_features=[*zoo.LEVELS, "debts"]), "'debts' as categories"),
        (catboost(loss_function="MultiClass"), "several values"),
        (
            scorecard(process=binned_zoo.binning(categorical_variables=[*zoo.LEVELS, "debts"])),
            "'debts' as categories",
        ),
        (
            zoo.prepared(
                zoo.logistic(),
                make_pipeline(QuantileTransformer(n_quantiles=9), binned_zoo.bins("onehot")),
            ),
            "KBinsDiscretizer",
        ),
    ],
)
def test_what_cannot_be_read_says_why(model, why):
    data = zoo.loans(blanks=False)
    assert why in read_model(fit(model, data.X, data.y), data, 1).why_opaque


def test_too_many_combined_counters_are_opaque_with_a_remedy(monkeypatch):
    monkeypatch.setattr(rewriting, "MOST_NODES", 100)
    model = fitted("catboost, combined counters")
    assert "max_ctr_complexity=1" in read_model(model, zoo.loans(), 0).why_opaque


def test_equal_neighbours_share_a_leaf_of_a_balanced_tree():
    axes = (Axis(0, tuple(range(15))), Axis(1, None))
    by_level = np.array(
        [np.arange(17) // 2 % 8, np.zeros(17), np.arange(17) // 2 % 8, np.zeros(17)]
    )
    domain = SimpleNamespace(has_levels=np.array([False, True]), takes_level=np.ones((2, 3), bool))
    trees = as_trees([CellTable(axes, by_level.T)], domain)
    assert (trees.feature == LEAF).sum() == 1 + 8
    depth = np.zeros(len(trees.feature))
    for node in np.flatnonzero(trees.feature != LEAF):
        depth[[trees.left[node], trees.right[node]]] = depth[node] + 1
    assert depth.max() == 1 + 3
    rows = np.stack(np.meshgrid([*range(16), np.nan], [0, 1, 2, np.nan]), axis=-1).reshape(-1, 2)
    assert trees.margins(rows).tolist() == by_level.ravel().tolist()


def test_a_scorecards_reason_is_where_most_points_are_lost():
    card, data = fitted("scorecard"), make_dataset(zoo.loan_table(), zoo.FEATURES)
    usual = card.transform(data.X[chances(card)(data.X) > 0.5]).mean()
    people = data.X[chances(card)(data.X) <= 0.5].head(20)
    plans = ra.Planner(card, data, ra.distance("l1", data)).plans(people)
    for reason, worst in zip(
        plans["reason_1"], (card.transform(people) - usual).idxmin(axis=1), strict=True
    ):
        assert worst in reason.lower()
