import json

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from recourse_assets.allocation.allocate import METHODS, Allocator
from recourse_assets.allocation.tables import allocation_tables
from recourse_assets.config.allocation import AllocationSettings
from recourse_assets.errors import RecourseError
from recourse_assets_tests.allocation.cases import population


def make_people(groups=2):
    people = pd.DataFrame(population(0, 600, groups), index=np.arange(600)[::-1] * 3)
    return people.assign(
        group=people["group"].map("g{}".format),
        cost=people["cost"].mask(people["approved"], 0),
        score=np.random.default_rng(0).random(600),
        plan_cost=people["cost"] / 10,
        l1_cost=1 / people["cost"],
    )


def build(people, advantaged=None, **settings):
    columns = {name: people.get(name) for name in ("cost", "approved", "score", "group")}
    allocator = Allocator(**columns, advantaged=advantaged)
    tables, headline = allocation_tables(allocator, people, AllocationSettings(**settings))
    assert json.loads(json.dumps(headline, allow_nan=False)) == headline
    assert {type(value) for value in headline.values()} <= {int, float, bool, str, type(None)}
    for table in tables.values():
        table.to_parquet()
    return tables, headline


@pytest.mark.parametrize("groups", [2, 4])
def test_the_tables_agree_with_the_chosen_people(groups):
    people = make_people(groups)
    tables, headline = build(people, "g1", budget=400)
    chosen = tables["chosen"]["chosen"]
    rates = (people["approved"] | chosen).groupby(people["group"]).mean()
    ahead, behind = (rates["g1"], rates["g0"]) if groups == 2 else (rates.max(), rates.min())
    assert headline["gap_after"] == pytest.approx(ahead - behind)
    assert headline["ratio_after"] == pytest.approx(behind / ahead)
    assert headline["spend"] == people["cost"][chosen].sum() <= 400

    rejected = people[~people["approved"]].groupby("group")
    by_group = tables["groups"].set_index("group")
    assert by_group["rate_after"].to_dict() == rates.to_dict()
    for column in ("cost", "plan_cost", "l1_cost"):
        assert by_group[f"median_{column}"].to_dict() == rejected[column].median().to_dict()

    sweep = tables["sweep"].set_index(["method", "budget"])
    assert sweep.loc[("aviator", 400), "approvals"] == (people["approved"] | chosen).sum()
    assert set(tables["sweep"]["method"]) == set(METHODS)
    assert (tables["sweep"]["spend"] <= tables["sweep"]["budget"]).all()
    assert tables["lambdas"]["funded"].is_monotonic_increasing
    assert tables["frontier"]["funded"].iloc[-1] == sweep.loc[("cheapest", 400), "funded"]


def test_the_default_budget_is_a_tenth_of_the_plans_at_the_median_cost():
    people = make_people()
    costs = people["cost"][~people["approved"]].dropna()
    assert build(people)[1]["budget"] == np.ceil(len(costs) / 10) * costs.median()


def test_a_gap_goal_alone_sets_the_budget():
    _, headline = build(make_people(), "g1", max_gap=0.05)
    assert headline["budget"] == headline["spend"] == headline["closing_budget"] > 0
    assert 0.04 < headline["gap_after"] <= 0.05


def test_a_budget_with_a_limit_on_the_gap_has_one_answer():
    people = make_people()
    tables, headline = build(people, "g1", budget=3000, max_gap=0.02)
    sweep = tables["sweep"].set_index(["method", "budget"])["funded"]
    assert sweep["aviator", 3000] == headline["funded"] == headline["bound"]
    assert sweep["cheapest", 3000] == headline["blind_funded"] == tables["chosen"]["blind"].sum()

    prices = tables["gap_prices"].set_index("target").query("met")
    assert (prices["gap"].abs() <= prices.index).all() and prices["budget"].is_monotonic_increasing
    assert prices.loc[0.02, "budget"] == build(people, "g1", max_gap=0.02)[1]["spend"]


def test_without_a_group_there_is_no_gap():
    tables, headline = build(make_people().drop(columns="group"), budget=100)
    assert headline["gap_before"] is headline["closing_budget"] is headline["ratio_after"] is None
    assert tables["sweep"]["gap"].isna().all()
    assert tables["groups"][["group", "people"]].to_numpy().tolist() == [["everyone", 600]]
    assert tables["groups"]["median_cost"].notna().all()


@pytest.mark.parametrize("groups", [1, 2, 3])
@pytest.mark.parametrize(
    "change", [{"approved": True}, {"cost": np.nan}, {"approved": False, "cost": np.nan}]
)
def test_nobody_to_fund_is_no_error(change, groups):
    people = make_people(groups).assign(**change)
    tables, headline = build(people if groups > 1 else people.drop(columns="group"))
    assert (headline["with_plan"], headline["funded"], headline["budget"]) == (0, 0, 0)
    assert len(tables["groups"]) == groups


def test_an_empty_table_is_no_error():
    assert build(make_people().drop(columns="group").iloc[:0])[1]["people"] == 0


def test_a_blank_group_is_named():
    people = make_people()
    people.loc[people.index[7], "group"] = None
    with pytest.raises(RecourseError, match="group is blank for 1 of 600 people"):
        build(people)


def test_the_config_takes_one_goal():
    with pytest.raises(ValidationError, match="keep only one"):
        AllocationSettings(lam=0.1, max_gap=0.1)
