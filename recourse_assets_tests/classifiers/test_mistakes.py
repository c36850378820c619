"""A classifier that was fitted on something else never gives confident plans in silence."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from recourse_assets import RecourseError
from recourse_assets.classifiers.reading import read_model
from recourse_assets_tests.builders import make_dataset

pytestmark = pytest.mark.quick

INCOME = {"income": {"kind": "integer"}}


@pytest.mark.parametrize("model", [LogisticRegression(), DecisionTreeClassifier()])
def test_scaling_done_outside_the_model_is_warned_of(model, recwarn):
    rng = np.random.default_rng(0)
    income = rng.integers(1000, 5000, 80)
    table = pd.DataFrame({"income": income, "y": 1 * (income + rng.normal(0, 900, 80) > 3000)})
    data = make_dataset(table, INCOME)
    read_model(model.fit(data.X, data.y), data, 1)
    assert not recwarn
    with pytest.warns(UserWarning, match="fitted on other values"):
        read_model(model.fit((data.X - 3000) / 1000, data.y), data, 1)


def test_a_weak_model_of_the_raw_target_is_not_read_backwards():
    table = pd.DataFrame({"income": range(20), "y": [1, 0, 1, 0, 0, 1, 0, 0, 0, 1] + [0] * 10})
    data = make_dataset(table, INCOME, favourable=0)
    with pytest.raises(RecourseError, match="Pass favourable=0"):
        read_model(LogisticRegression().fit(data.X, table.y), data)
    model = LogisticRegression().fit(data.X, data.y)
    assert read_model(model, data).score(data.X) == pytest.approx(model.predict_proba(data.X)[:, 1])


def test_levels_coded_by_hand_are_not_guessed_at():
    table = pd.DataFrame({"job": ["clerk", "none"] * 10, "y": [1, 0] * 10})
    data = make_dataset(table, {"job": {"kind": "category"}})
    model = XGBClassifier(n_estimators=2, n_jobs=1, enable_categorical=True)
    with pytest.raises(RecourseError, match="fitted with 'job' as numbers"):
        read_model(model.fit(pd.DataFrame({"job": [1, 0] * 10}), data.y), data, 1)
