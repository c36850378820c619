import numpy as np
import pandas as pd
import pytest

import recourse_assets as ra
from recourse_assets.datasets.outliers import without_outliers
from recourse_assets.decision.grid import step_of
from recourse_assets_tests.builders import make_dataset

INCOME = np.random.default_rng(0).uniform(10_000, 98_000, 600)


def incomes(values, **keys):
    table = pd.DataFrame({"income": values, "y": np.arange(len(values)) % 2})
    return make_dataset(table, {"income": {"kind": "real"} | keys})


@pytest.mark.parametrize("outliers", [[987_654_321.5], [-5e7, 3e6, 4e9]])
def test_an_outlier_sets_no_default_step_range_or_distance(outliers):
    clean, spoilt = incomes(INCOME), incomes([*outliers, *INCOME])
    assert spoilt.features["income"].range == clean.features["income"].range
    assert step_of(spoilt.features["income"]) == 100
    assert "lay far from the rest" in spoilt.notes[-1]
    before, after = pd.DataFrame({"income": [20_000]}), pd.DataFrame({"income": [30_000]})
    assert ra.distance("l1", spoilt)(before, after) == pytest.approx(10_000 / np.ptp(INCOME), 0.01)


def test_a_declared_range_is_kept():
    assert incomes([1e9, *INCOME], range=[0, 1e9]).features["income"].range == (0, 1e9)


@pytest.mark.parametrize(
    "values",
    [[0] * 5000 + list(INCOME[:40]), [1, 2, 3, 1000], list(range(200)) + [1e6] * 50],
    ids=["mostly zero", "too few to tell", "too many to be strays"],
)
def test_what_is_merely_large_is_no_outlier(values):
    assert len(without_outliers(np.array(values, dtype=float))) == len(values)


@pytest.mark.parametrize("name", ["adult", "german", "heloc"])
def test_the_papers_tables_have_none(name):
    data = ra.load_dataset(name)
    assert not any("lay far" in note for note in data.notes)
    assert all(each.span == each.high - each.low for each in data.reference.columns.values())
