import numpy as np
import pandas as pd
import pytest
from lightgbm import early_stopping
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, QuantileTransformer
from sklearn.svm import LinearSVC

from recourse_assets import RecourseError
from recourse_assets.classifiers.files import load_classifier
from recourse_assets.classifiers.readers import xgboost as xgboost_reader
from recourse_assets.classifiers.reading import read_model
from recourse_assets.datasets.encoding import decode, encode
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.classifiers import zoo


def awkward_rows(scorer, data):
    """The table, then the table with one number on or beside a split point, or zero."""
    rng, table = np.random.default_rng(1), encode(data.X, data.features)
    blocks = [table]
    for position, feature in enumerate(data.features.values()):
        if feature.is_number:
            points = scorer.form.split_points(position)
            points = np.append(points[np.abs(points) > 1e-30], 0)
            above = np.where(points, np.nextafter(points, np.inf), 0)
            values = np.r_[points, above, points.round(1), points - 100, points + 100]
            if feature.kind == "integer":
                values = np.r_[np.floor(values), np.ceil(values)]
            blocks.append(np.tile(table, (4, 1)))
            blocks[-1][:, position] = rng.choice(values, len(blocks[-1]))
    return np.vstack(blocks)


def assert_read_exactly(model, data, favourable=1, given=lambda frame: frame):
    scorer = read_model(model, data, favourable)
    assert scorer.form is not None, scorer.why_opaque
    rows = awkward_rows(scorer, data)
    frame = decode(rows, data.features)
    truth = model.predict_proba(given(frame))[:, favourable]
    read = scorer.form.margins(rows)
    assert truth.std() > 0.01
    np.testing.assert_allclose(scorer.link(read), truth, atol=2e-6)
    np.testing.assert_allclose(scorer.score(frame), truth, atol=1e-12)


@pytest.mark.parametrize("name", zoo.MODELS)
def test_form_matches_predict_proba_on_and_beside_split_points(name):
    assert_read_exactly(zoo.fitted(name), zoo.loans())


@pytest.mark.parametrize("name", ["logistic", "xgboost", "forest", "lightgbm"])
def test_first_class_may_be_the_favourable_one(name):
    assert_read_exactly(zoo.fitted(name), zoo.loans(), favourable=0)


def test_favourable_class_is_found_whatever_the_labels():
    table = zoo.loan_table(blanks=False)
    table["y"] = table["y"].map({1: "accept", 0: "refuse"})
    data = make_dataset(table, zoo.FEATURES, favourable="accept")
    model = zoo.prepared(zoo.logistic()).fit(data.X, table["y"])
    assert read_model(model, data).score(data.X) == pytest.approx(model.predict_proba(data.X)[:, 0])


def test_xgboost_with_level_names_beyond_ascii():
    table = zoo.loan_table().replace("shop", "café")
    data = make_dataset(table, zoo.FEATURES | {"job": {"kind": "category"}})
    assert_read_exactly(zoo.MODELS["xgboost"]().fit(data.X, data.y), data)


def test_early_stopping_leaves_later_trees_out():
    data = zoo.loans()
    train, check = (data.X[:300], data.y[:300]), (data.X[300:], data.y[300:])
    options = {"n_estimators": 60, "learning_rate": 0.9, "early_stopping_rounds": 3}
    model = zoo.xgb(enable_categorical=True, **options).fit(*train, eval_set=[check], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    assert_read_exactly(model, data)
    model = zoo.lgbm(learning_rate=1.5)
    model.fit(
        *train, eval_X=check[0], eval_y=check[1], callbacks=[early_stopping(2, verbose=False)]
    )
    assert model.best_iteration_ < 8
    assert_read_exactly(model, data)


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "histogram"])
def test_model_has_its_own_order_of_columns_and_categories(name):
    def own(frame):
        jobs = frame["job"].cat.reorder_categories(zoo.JOBS[::-1])
        return frame.assign(job=jobs)[["debts", "job", "net income"]]

    data = zoo.loans()
    assert_read_exactly(zoo.MODELS[name]().fit(own(data.X), data.y), data, given=own)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("make", [zoo.xgb, zoo.lgbm, zoo.forest])
def test_model_fitted_on_an_array_of_codes(make):
    data = zoo.loans()
    model = make().fit(encode(data.X, data.features), data.y)
    assert_read_exactly(model, data, given=lambda frame: encode(frame, data.features))


def test_pipeline_fitted_on_an_array_of_names():
    data = zoo.loans(blanks=False)
    model = zoo.encoded_only(zoo.logistic(), OneHotEncoder(), [1, 4]).fit(data.X.to_numpy(), data.y)
    assert_read_exactly(model, data, given=pd.DataFrame.to_numpy)


@pytest.mark.parametrize("encoded", [["grade"], []])
def test_model_knows_levels_as_numbers(encoded):
    table = zoo.loan_table(blanks=False).drop(columns="job")
    table["grade"] = table["grade"].map({"low": 10, "fair": 20, "good": 50})
    features = {name: zoo.FEATURES[name] for name in zoo.NUMBERS}
    data = make_dataset(table, features | {"grade": {"kind": "category"}})
    model = zoo.encoded_only(zoo.logistic(), OneHotEncoder(handle_unknown="ignore"), encoded)
    model.fit(table.drop(columns="y"), table["y"])
    assert_read_exactly(model, data, given=lambda frame: frame.astype({"grade": int}))


def test_native_files_are_read(tmp_path):
    data = zoo.loans()
    zoo.fitted("lightgbm").booster_.save_model(tmp_path / "model.txt")
    zoo.fitted("xgboost").save_model(tmp_path / "model.json")
    for file in ("model.txt", "model.json"):
        assert_read_exactly(load_classifier(tmp_path / file, data), data)


def test_refitting_in_place_is_noticed():
    data = zoo.loans()
    model = zoo.MODELS["xgboost"]().fit(data.X, data.y)
    first = read_model(model, data, 1).form
    assert read_model(model, data, 1).form is first
    assert_read_exactly(model.fit(data.X[:200], data.y[:200]), data)


def test_rows_that_the_model_refuses_score_nan_and_are_never_approved():
    data = zoo.loans(blanks=False)
    common = data.X["job"] != "rare"
    model = zoo.encoded_only(zoo.logistic(), OneHotEncoder()).fit(data.X[common], data.y[common])
    scorer = read_model(model, data, 1)
    assert not scorer.takes_blank.any()
    assert scorer.takes_level[1].tolist() == [True, True, True, True, False]
    people = data.X.assign(debts=data.X["debts"].mask(data.X.index == 0))
    assert np.isnan(scorer.score(people)).tolist() == (~common | (data.X.index == 0)).tolist()
    for last in (zoo.logistic(), zoo.forest()):
        model = zoo.encoded_only(last, OneHotEncoder()).fit(data.X[common], data.y[common])
        form = read_model(model, data, 1).form
        assert (form.margins(encode(data.X[~common], data.features)) < -1000).all()


class Cautious(LogisticRegression):
    def predict_proba(self, X):
        return (super().predict_proba(X) + 0.5) / 2


@pytest.mark.parametrize(
    ("model", "why"),
    [
        (zoo.prepared(KNeighborsClassifier()), "KNeighborsClassifier"),
        (zoo.prepared(Cautious()), "Cautious"),
        (zoo.prepared(zoo.logistic(), PolynomialFeatures()), "PolynomialFeatures"),
        (zoo.prepared(zoo.logistic(), QuantileTransformer(n_quantiles=9)), "QuantileTransformer"),
        (zoo.encoded_only(zoo.xgb(), OneHotEncoder(), [*zoo.LEVELS, "debts"]), "'debts'"),
        (zoo.lgbm(linear_tree=True), "linear_tree"),
    ],
)
def test_other_models_are_opaque_and_say_why(model, why):
    data = zoo.loans()
    scorer = read_model(model.fit(data.X, data.y), data, 1)
    assert scorer.form is None
    assert why in scorer.why_opaque
    np.testing.assert_allclose(scorer.score(data.X), model.predict_proba(data.X)[:, 1])


def test_guard_catches_a_split_rule_that_is_off_by_one_float(monkeypatch):
    def sends_ties_left(tree, weight, read=xgboost_reader._nodes):
        nodes = read(tree, weight)
        nodes.threshold[:] = np.nextafter(nodes.threshold.astype(np.float32), np.float32(np.inf))
        return nodes

    monkeypatch.setattr(xgboost_reader, "_nodes", sends_ties_left)
    data = zoo.loans()
    scorer = read_model(zoo.xgb().fit(data.X[["net income"]], data.y), data, 1)
    assert scorer.form is None
    assert "differs from its own scores" in scorer.why_opaque


def test_a_classifier_that_does_not_fit_the_dataset_is_refused():
    data = zoo.loans(blanks=False)
    numbers = data.X[zoo.NUMBERS]
    other_words = data.X.assign(job=data.X["job"].str.upper())
    for model, message in [
        (LinearSVC(), "no predict_proba"),
        (zoo.logistic(), "not fitted"),
        (zoo.prepared(zoo.logistic()), "fitted"),
        (zoo.logistic().fit(numbers.assign(age=1), data.y), "not features: age"),
        (zoo.logistic().fit(numbers.to_numpy(), data.y), "3 unnamed columns"),
        (zoo.prepared(zoo.logistic()).fit(other_words, data.y), "knows 'job' by values"),
    ]:
        with pytest.raises(RecourseError, match=message):
            read_model(model, data, 1)


def test_columns_that_a_pipeline_drops_need_not_be_features():
    data = zoo.loans(blanks=False)
    model = make_pipeline(make_column_transformer(("passthrough", zoo.NUMBERS)), zoo.logistic())
    assert_read_exactly(model.fit(data.X.assign(case=1), data.y), data)


def test_a_number_that_an_encoder_refuses_is_the_users_to_fix():
    data = zoo.loans(blanks=False)
    model = zoo.encoded_only(zoo.logistic(), OneHotEncoder(), [*zoo.LEVELS, "debts"])
    scorer = read_model(model.fit(data.X, data.y), data, 1)
    assert "declare it as an ordinal" in scorer.why_opaque
    with pytest.raises(RecourseError, match="unknown categories"):
        scorer.score(data.X.assign(debts=99))
