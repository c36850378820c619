import numpy as np
import pandas as pd
import pytest

from recourse_assets.allocation.allocate import METHODS, allocate
from recourse_assets.allocation.disparity import impact_ratio
from recourse_assets.errors import RecourseError

pytestmark = pytest.mark.quick

GOOD = {"cost": [0, 1, 2, np.nan], "group": list("mmff"), "approved": [1, 0, 0, 0], "budget": 2}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cost": [0, 1, -2, 1]}, "cost is negative for 1 of 4 people, first at position 2"),
        ({"cost": [0, 1, "dear", 1]}, "cost must hold numbers"),
        ({"cost": [0, 1]}, "cost has 2 values and approved has 4"),
        ({"cost": 3}, "cost must be a list"),
        ({"cost": np.ones((4, 1))}, "cost must be a list"),
        ({"cost": iter([0, 1, 2, 3])}, "cost must be a list"),
        ({"budget": -1}, "budget is -1"),
        ({"budget": np.nan}, "budget is nan"),
        ({"budget": "5"}, "budget is '5'"),
        ({"budget": None}, "give a budget, a max_gap or both"),
        ({"lam": -0.1}, "lam is -0.1"),
        ({"lam": 0.1, "max_gap": 0.1}, "give only one"),
        ({"max_gap": 5}, "2 points is 0.02"),
        ({"max_gap": 0.1, "group": None}, "give a group"),
        ({"group": list("mmmm")}, "only 'm'"),
        ({"group": [True] * 4}, "only True"),
        ({"group": ["m", None, "f", " "]}, "group is blank for 2 of 4 people, first at position 1"),
        ({"group": [1, 0, np.nan, 1]}, "group is blank"),
        ({"group": pd.array([True, False, None, True])}, "group is blank"),
        ({"advantaged": "male"}, "use one of 'f', 'm'"),
        ({"advantaged": "m", "group": None}, "there is no group"),
        ({"approved": [0.9, 0.2, 0, 1]}, "approved is neither true nor false for 2"),
        ({"approved": pd.array([True, None, False, False])}, "approved is neither"),
        ({"approved": ["yes", "no", "no", "no"]}, "approved is neither"),
        ({"method": "best"}, "use one of 'aviator'"),
        ({"solver": "cplex"}, "use one of 'exact'"),
        ({"method": "masage"}, "pass score"),
        ({"method": "masage", "score": [1, None, 0, 0]}, "pass score"),
        ({"cost": np.ones(51), "approved": np.ones(51), "group": range(51)}, "limit is 50"),
        (
            {"cost": pd.Series([0, 1, 2, 3])[::-1], "approved": pd.Series([1, 0, 0, 0])},
            "same rows in different orders",
        ),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(RecourseError, match=message):
        allocate(**GOOD | change)


@pytest.mark.parametrize(
    "change",
    [
        {"group": np.array(list("mmff")), "advantaged": "m"},
        {"group": pd.Categorical(list("mmff"), categories=list("xmf")), "advantaged": "m"},
        {"group": pd.Series([1, 1, 0, 0], index=list("wxyz")), "advantaged": "1"},
        {"group": [1, 1, "other", "other"], "advantaged": 1},
        {"group": pd.array([True, True, False, False])},
        {"cost": pd.array([None, 1, 2, None], dtype="Int64")},
        {"cost": (pd.NA, 1, 2, np.inf), "budget": np.float32(2)},
    ],
)
def test_columns_of_any_usual_type_give_the_same_answer(change):
    result = allocate(**GOOD | change)
    assert result.chosen.tolist() == [False, False, True, False]
    assert (result.gap_before, result.gap) == (0.5, 0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("group", [None, list("mmff"), list("mmfx")])
@pytest.mark.parametrize("change", [{"budget": 0}, {"approved": [1] * 4}, {"cost": [None] * 4}])
def test_nothing_to_fund_is_no_error(change, group, method):
    result = allocate(**GOOD | change | {"group": group}, method=method, score=[0.4] * 4)
    assert (result.chosen.any(), result.spend, result.gap) == (False, 0, result.gap_before)


def test_the_ratio_matches_koopmans_published_example():
    assert impact_ratio(36, 40, 16, 80) == pytest.approx((4.5, 2.94, 7.15), abs=0.005)


def test_the_ratio_has_an_interval_at_the_extremes():
    assert impact_ratio(20, 20, 30, 30) == pytest.approx((1, 20 / 23.8415, 33.8415 / 30), abs=1e-4)
    ratio, low, high = impact_ratio(0, 20, 15, 30)
    assert ratio == low == 0 < high < 0.5
    assert np.isnan(impact_ratio(3, 20, 0, 30)).all()


def test_the_interval_covers_the_true_ratio_95_times_in_100():
    rng = np.random.default_rng(0)
    draws = zip(rng.binomial(60, 0.2, 1000), rng.binomial(150, 0.4, 1000), strict=True)
    intervals = [impact_ratio(int(a), 60, int(b), 150) for a, b in draws]
    assert 0.93 < np.mean([low <= 0.5 <= high for _, low, high in intervals]) < 0.97


@pytest.mark.parametrize("dtype", [bool, "boolean", "category", object])
def test_true_marks_the_advantaged_group_in_any_container(dtype):
    group = pd.Series([np.False_, np.False_, np.True_, np.True_], dtype=dtype)
    assert allocate(**GOOD | {"group": group, "budget": 0}).gap == -0.5
