"""A model gets the columns that it was fitted on, and its own decisions are ours."""

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from recourse_assets import RecourseError
from recourse_assets.classifiers.reading import read_model
from recourse_assets.datasets.encoding import encode
from recourse_assets_tests.datasets.lending import lending, table

RAW = table().astype(int).assign(dti=lambda rows: 100 * rows.debt / rows.income)
RAW["settled"] = (RAW.home_own == 1) & RAW.clear.between(7, 24) & (RAW.clear != 12)
OUTCOME = RAW.y | RAW.home_own & (RAW.age > 30)
OWN = ["income", "debt", "term", "clear", "age", "home_own", "home_rent"]


def linear():
    return make_pipeline(StandardScaler(), LogisticRegression())


def forest():
    return RandomForestClassifier(10, max_depth=6, random_state=0)


def booster():
    return XGBClassifier(n_estimators=5, max_depth=3, n_jobs=1)


@pytest.mark.parametrize("make", [linear, forest, booster])
@pytest.mark.parametrize(
    ("columns", "named", "inputs"),
    [
        (["dti", "home_rent", "age", "home_own"], True, ()),
        (["dti", "home_own", "home_rent", "age"], False, ("dti", "home", "age")),
        (OWN[:5], False, OWN[:5]),
    ],
)
def test_derived_values_and_dummies_are_read_exactly(make, columns, named, inputs):
    data, X = lending(inputs=inputs), RAW[columns] if named else RAW[columns].to_numpy(float)
    model = make().fit(X, OUTCOME)
    scorer, theirs = read_model(model, data, 1), model.predict_proba(X)[:, 1]
    rows = data.derive(encode(data.X, data.features))
    assert scorer.score(RAW.assign(dti=0)) == pytest.approx(theirs)
    assert scorer.score_encoded(rows) == pytest.approx(theirs)
    assert scorer.link(scorer.form.margins(rows)) == pytest.approx(theirs, abs=1e-6)


@pytest.mark.parametrize("columns", [OWN, [*OWN, "dti"]])
def test_an_array_is_matched_by_its_width(columns):
    derived = {name: {"formula": "100 * debt / income"} for name in ("dti", "b", "c")}
    data = lending(derived=derived)
    X = RAW[columns + ["dti"] * 2 * (columns != OWN)].to_numpy(float)
    model = forest().fit(X, OUTCOME)
    assert read_model(model, data, 1).score(RAW) == pytest.approx(model.predict_proba(X)[:, 1])


@pytest.mark.parametrize(("width", "fault"), [(7, "could be more than one"), (3, "is none")])
def test_an_array_that_fits_no_single_layout_is_refused(width, fault):
    data = lending(derived={"dti": {"formula": "100 * debt / income"}})
    with pytest.raises(RecourseError, match=f"{fault}.*`inputs`"):
        read_model(forest().fit(RAW[OWN[:width]].to_numpy(), OUTCOME), data, 1)


def test_a_model_never_reads_an_action():
    model = forest().fit(RAW[["income"]].assign(wait=RAW.age), OUTCOME)
    with pytest.raises(RecourseError, match="not features: wait"):
        read_model(model, lending(), 1)


MARGIN = {"response_method": "decision_function"}


@pytest.mark.parametrize("approve", ["above", "below"])
@pytest.mark.parametrize(
    "wrapper",
    [
        # Many of the forest's scores lie on these thresholds.
        FixedThresholdClassifier(RandomForestClassifier(10, random_state=0), threshold=0.7),
        FixedThresholdClassifier(
            RandomForestClassifier(10, random_state=0), threshold=0.9, pos_label=0
        ),
        FixedThresholdClassifier(linear(), threshold=-0.4, pos_label=0, **MARGIN),
        FixedThresholdClassifier(
            GradientBoostingClassifier(loss="exponential", n_estimators=9), threshold=0.6, **MARGIN
        ),
        make_pipeline(StandardScaler(), TunedThresholdClassifierCV(LogisticRegression(), cv=2)),
    ],
)
def test_a_wrapper_approves_exactly_the_scores_above_its_threshold(wrapper, approve):
    X = RAW[["income", "debt", "age"]]
    model = wrapper.fit(X[::2], OUTCOME[::2])
    scorer = read_model(model, lending(approve=approve), 1)
    assert scorer.form is not None
    assert np.array_equal(scorer.score(RAW) > scorer.threshold, model.predict(X) == 1)


def test_a_wrapper_around_a_fitted_model_needs_no_fitting():
    model = FixedThresholdClassifier(linear().fit(RAW[["dti"]], OUTCOME), threshold=0.7)
    scorer = read_model(model, lending(), 1)
    assert scorer.form is not None
    assert scorer.threshold == np.nextafter(0.7, 0)


def test_a_threshold_that_no_cutoff_stands_for_is_refused():
    inner = make_pipeline(StandardScaler(), SGDClassifier("modified_huber", random_state=0))
    model = FixedThresholdClassifier(inner, threshold=2, **MARGIN).fit(RAW[["dti"]], OUTCOME)
    with pytest.raises(RecourseError, match="give a cutoff"):
        read_model(model, lending(), 1)
    assert read_model(model, lending(cutoff=0.6), 1).threshold is None
