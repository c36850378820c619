import numpy as np
import pandas as pd
import pytest

from recourse_assets import RecourseError
from recourse_assets.costs.base import AdditiveCost
from recourse_assets.costs.distances import DISTANCES, distance
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.costs.shop import JOBS, draw_people, fitted, shop

pytestmark = pytest.mark.quick


@pytest.fixture(scope="module")
def data():
    """`even` has range 100 and MAD 25; `rare` has range 10, MAD 0 and deviation about 3."""
    even = np.arange(101)
    table = pd.DataFrame({"even": even, "rare": 10 * (even > 90), "pet": "cat", "y": even % 2})
    table.loc[:30, "pet"] = "dog"
    kinds = {"even": "integer", "rare": "integer", "pet": "category"}
    return make_dataset(table, {name: {"kind": kind} for name, kind in kinds.items()})


def change(**ends):
    before = pd.DataFrame({"even": [20], "rare": [0], "pet": ["cat"]})
    return before, before.assign(**ends)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("l0", 2),
        ("l1", 0.7),
        ("l2", 0.5),
        ("mad", 30 / 25 + 4 / (10 * np.sqrt(10 * 91) / 101)),
        ("combo", (2 + 0.7 + 0.5 + 0.4) / 4),
        ("cdf", 30 / 101),
        ("percentile", np.log(80 / 50)),
    ],
)
def test_worked_case(data, name, expected):
    assert distance(name, data)(*change(even=50, rare=4)) == pytest.approx([expected], rel=5e-3)


@pytest.mark.parametrize("name", [*DISTANCES, "percentile"])
def test_blanks_extremes_and_unseen_levels(data, name):
    cost = distance(name, data)
    assert cost(*change()) == cost(*change(even=np.nan)) == 0
    assert 0 < cost(*change(even=1e9))[0] < np.inf
    fish, newt = change(pet="fish")[1], change(pet="newt")[1]
    assert cost(fish, newt) == cost(*change(pet="dog")) == 1
    assert cost(fish, fish) == 0
    assert isinstance(cost, AdditiveCost) == (name in ("l0", "l1", "mad", "percentile"))


@pytest.mark.parametrize("name", ["l0", "l1", "mad", "percentile", "effort"])
def test_price_list_matches_whole_costs(name):
    cost = fitted() if name == "effort" else distance(name, shop())
    people = draw_people(12, np.random.default_rng(1))
    people.loc[0, ["years", "job"]] = np.nan
    people.loc[1, "job"] = "pilot"
    prices = cost.price_list(people)
    for feature, ends in [
        ("years", np.array([0, 7, 99])),
        ("debt.k €", people[["debt.k €"]].to_numpy() + np.array([-2.5, 0, 4])),
        ("job", np.array(JOBS)),
        ("grade", np.array(["top", "low"])),
        ("owner", np.array([0, 1])),
    ]:
        each = [cost(people, people.assign(**{feature: end})) for end in ends.T]
        np.testing.assert_allclose(prices(feature, ends), np.column_stack(each), rtol=1e-12)


def test_bad_input_is_named(data):
    before, after = change(even=np.inf)
    with pytest.raises(RecourseError, match="'even' holds an infinity"):
        distance("l1", data)(before, after)
    with pytest.raises(RecourseError, match="1 rows and `after` has 0"):
        distance("l1", data)(before, after.head(0))
    with pytest.raises(RecourseError, match="no distance 'l3'"):
        distance("l3", data)
