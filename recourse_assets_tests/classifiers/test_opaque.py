"""Models that are only called: functions, torch modules, ONNX and MLflow."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import recourse_assets as ra
from recourse_assets.classifiers.reading import read_model
from recourse_assets.storage.fingerprints import file_digest
from recourse_assets_tests.builders import make_dataset

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "pay": rng.integers(0, 9, 300),
        "debt": rng.integers(1, 9, 300),
        "term": rng.choice([6, 12, 36], 300),
        "home type": rng.choice(["own", "rent"], 300),
        "insured": rng.choice(["No", "Yes"], 300),
    }
)
KINDS = dict(zip(TABLE, ["integer", "integer", "category", "category", "binary"], strict=True))
NUMBERS = ["pay", "debt"]


def log_odds(people):
    return people.pay - people.debt + 2 * (people.term == 12) + (people.insured == "Yes") - 0.7


Y = (rng.random(300) < expit(log_odds(TABLE))) * 1


def dataset(names=KINDS, **keys):
    return make_dataset(TABLE.assign(y=Y), {name: {"kind": KINDS[name]} for name in names}, **keys)


def scores(model, data):
    return read_model(model, data).score(data.X)


class OneColumn:
    def predict_proba(self, people):
        return expit(log_odds(people)).to_numpy()[:, None]


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        (lambda people: expit(log_odds(people)), {}),
        (log_odds, {"output": "logit"}),
        (lambda people: expit(log_odds(people)), {"score": "value", "cutoff": 0.5}),
        (OneColumn(), {}),
    ],
)
def test_a_function_gets_levels_as_the_table_spells_them(model, keys):
    assert scores(model, dataset(**keys)) == pytest.approx(expit(log_odds(TABLE)))


def test_a_function_may_take_an_array_and_is_read_afresh():
    data, weights = dataset(NUMBERS), np.array([1.0, -1.0])

    def model(rows):
        return expit(rows[:, :2] @ weights)

    for _ in range(2):
        assert scores(model, data) == pytest.approx(expit(TABLE[NUMBERS] @ weights))
        weights /= 2


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        (log_odds, 'output = "logit"'),
        (lambda people: np.full((len(people), 2), 0.3), 'output = "logit"'),
        (lambda person: 0.5, "a number for each"),
        (LogisticRegression(), "Fit it first"),
        (LogisticRegression, "a fitted instance"),
        (LogisticRegression().fit(pd.get_dummies(TABLE), Y), "dummy `columns`"),
    ],
)
def test_a_refusal_says_what_to_do(model, advice):
    with pytest.raises(ra.RecourseError, match=advice):
        read_model(model, dataset())


@pytest.mark.parametrize("name", ["model.pkl", "model.pt"])
def test_another_kind_of_file_is_read_as_joblib(name):
    joblib.dump(network(ONE, torch.nn.Sigmoid()), name)
    with pytest.raises(ra.RecourseError, match=r"\.joblib"):
        read_model(name, dataset(NUMBERS))
    with torch.inference_mode():
        found = scores(Path(name).rename("model.joblib"), dataset(NUMBERS))
    assert found == pytest.approx(expit(TABLE.pay - TABLE.debt), abs=1e-6)


def test_a_function_of_fewer_columns_is_told_of_inputs():
    model = LogisticRegression().fit(TABLE[NUMBERS], Y)
    theirs = model.predict_proba(TABLE[NUMBERS])[:, 1]
    with pytest.raises(ra.RecourseError, match="list them as `inputs`"):
        read_model(lambda people: model.predict_proba(people), dataset())
    found = scores(lambda people: model.predict_proba(people), dataset(inputs=NUMBERS))
    assert found == pytest.approx(theirs)
    assert scores(model.predict_proba, dataset()) == pytest.approx(theirs)


def encoder():
    levels = OneHotEncoder(handle_unknown="ignore")
    return make_column_transformer(
        (levels, ["term", "home type"]), (StandardScaler(), NUMBERS), sparse_threshold=0
    )


def test_classes_in_the_place_of_chances_draw_a_warning(recwarn):
    model = LogisticRegression().fit(TABLE[NUMBERS], Y)
    read_model(model.predict, dataset(NUMBERS))
    assert not recwarn
    with pytest.warns(UserWarning, match="only 0 and 1, so the cutoff has no effect"):
        read_model(model.predict, dataset(NUMBERS, cutoff=0.8))


def test_a_function_that_refuses_the_order_of_the_columns_draws_a_warning():
    backwards = NUMBERS[::-1]
    model = XGBClassifier(n_estimators=3, n_jobs=1).fit(TABLE[backwards], Y)

    def function(people):
        return model.predict_proba(people)

    with pytest.warns(UserWarning, match="an array of 'pay', 'debt'.*`inputs`"):
        read_model(function, dataset(NUMBERS), 1)
    found = scores(function, dataset(NUMBERS, inputs=backwards))
    assert found == pytest.approx(function(TABLE[backwards])[:, 1])


def test_a_pipelines_own_ratio_points_to_derived():
    ratio = FunctionTransformer(lambda people: people.assign(pay=people.pay / people.debt))
    model = make_pipeline(ratio, encoder(), LogisticRegression()).fit(TABLE, Y)
    scorer = read_model(model, dataset())
    assert "`derived`" in scorer.why_opaque
    assert scorer.score(TABLE) == pytest.approx(model.predict_proba(TABLE)[:, 1])


def network(weights, *ending):
    layer = torch.nn.Linear(2, len(weights), bias=False)
    layer.weight.data = torch.tensor(weights)
    return torch.nn.Sequential(torch.nn.Dropout(0.5), layer, *ending)


ONE, TWO = [[1.0, -1.0]], [[0.0, 1.0], [1.0, 0.0]]


@pytest.mark.parametrize(
    ("weights", "ending", "is_guessed"),
    [
        (ONE, [torch.nn.Sigmoid(), torch.nn.Flatten(0)], False),
        (TWO, [torch.nn.Softmax(1)], False),
        (ONE, [], True),
        (TWO, [], True),
        (TWO, [torch.nn.LogSoftmax(1)], True),
    ],
)
def test_a_module_is_scored_in_eval_mode_and_left_as_it_was(weights, ending, is_guessed, recwarn):
    module, theirs = network(weights, *ending), expit(TABLE.pay - TABLE.debt)
    assert scores(module, dataset(NUMBERS)) == pytest.approx(theirs, abs=1e-6)
    assert module.training
    assert [str(each.message).count("taken for logits") for each in recwarn] == [1] * is_guessed
    recwarn.clear()
    stated = dataset(NUMBERS, output="logit" if is_guessed else "probability")
    assert scores(module, stated) == pytest.approx(theirs, abs=1e-6)
    assert not recwarn


def test_a_module_gets_plans_that_it_approves():
    data, module = dataset(NUMBERS), network(ONE, torch.nn.Sigmoid())
    people = data.X[data.X.pay < data.X.debt].head(3)
    plans = ra.find_plans(module, people, data, ra.distance("l1", data))
    assert set(plans["status"]) == {"best_found"}
    assert (plans["to.pay"] > plans["to.debt"]).all()


@pytest.mark.parametrize("by_column", [False, True])
def test_an_onnx_file_or_session_scores_as_its_model(by_column, tmp_path):
    from onnxruntime import InferenceSession
    from skl2onnx import to_onnx

    if by_column:
        X, labels = TABLE.drop(columns="insured"), np.where(Y, "good", "poor")
        X = X.astype(dict.fromkeys(NUMBERS, np.float32))
        model = make_pipeline(encoder(), LogisticRegression()).fit(X, labels)
        data, options, column = dataset(favourable_class="good"), None, 0
    else:
        X = TABLE[NUMBERS].to_numpy(np.float32)
        model = LogisticRegression().fit(X, Y)
        data, options, column = dataset(NUMBERS), {"zipmap": False}, 1
    path = tmp_path / "model.onnx"
    path.write_bytes(to_onnx(model, X[:1], options=options).SerializeToString())
    for form in (path, InferenceSession(path, providers=["CPUExecutionProvider"])):
        assert scores(form, data) == pytest.approx(model.predict_proba(X)[:, column], abs=1e-6)


@pytest.mark.system
def test_an_mlflow_folder_is_exact_if_its_flavour_is_read():
    import mlflow.sklearn
    import mlflow.xgboost

    model = make_pipeline(encoder(), LogisticRegression()).fit(TABLE, Y)
    mlflow.sklearn.save_model(model, "linear", pip_requirements=[], serialization_format="pickle")
    with pytest.warns(UserWarning, match="pickles run code"):
        scorer = read_model("linear", dataset())
    assert scorer.form is not None
    assert scorer.score(TABLE) == pytest.approx(model.predict_proba(TABLE)[:, 1])

    model = XGBClassifier(n_estimators=3, missing=0).fit(TABLE[NUMBERS], Y)
    mlflow.xgboost.save_model(model, "trees", pip_requirements=[])
    scorer = read_model("trees", dataset(xgboost={"missing": 0}))
    assert scorer.form is not None
    assert scorer.score(TABLE) == pytest.approx(model.predict_proba(TABLE[NUMBERS])[:, 1])


@pytest.mark.system
@pytest.mark.filterwarnings("ignore")
def test_an_mlflow_pyfunc_is_fed_by_its_signature_and_has_a_digest(tmp_path):
    import mlflow.pyfunc

    def predict(model_input):
        return expit(log_odds(model_input))

    folder, signature = (
        tmp_path / "own",
        mlflow.models.infer_signature(TABLE.astype({"pay": float})),
    )
    mlflow.pyfunc.save_model(folder, python_model=predict, signature=signature, pip_requirements=[])
    before = file_digest(folder)
    assert scores(folder, dataset()) == pytest.approx(expit(log_odds(TABLE)))
    assert file_digest(folder) == before
    (folder / "python_model.pkl").write_bytes(b"another")
    assert file_digest(folder) != before
