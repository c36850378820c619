"""What the bundled datasets advise."""

import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from recourse_assets.comparisons.pairs import side
from recourse_assets.datasets.wording import change_for_applicant
from recourse_assets_tests.workspace import Workspace

README = Path(__file__).parents[1] / "README.md"


@pytest.fixture(scope="module")
def mortgage_plans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mortgage")
    with chdir(folder):
        result = Workspace(folder).recourse("plan", "--dataset", "mortgage")
    assert "mortgage / dollars" in result.err
    return result.table.set_index("row")


def test_the_readme_shows_a_plan_that_the_product_gives(mortgage_plans):
    row, shown = re.search(
        r"Application (\d+).*?```text(.*?)```", README.read_text(), re.S
    ).groups()
    person = mortgage_plans.loc[int(row)]
    assert person["status"] == "optimal"
    said = f"Declined: {person['reason_1']} ({person['code_1']}). Plan: {person['plan']}"
    assert shown.split() == said.split()


def test_the_money_in_mortgage_plans_adds_up(mortgage_plans):
    assert set(mortgage_plans["status"]) == {"approved", "optimal", "impossible"}
    plans = mortgage_plans[mortgage_plans["status"] == "optimal"]
    before, after = side(plans, "from"), side(plans, "to")
    paid, saved = after.put_down + after.pay_off, after.save * before.income / 10
    np.testing.assert_allclose(after.loan, before.loan - after.put_down)
    np.testing.assert_allclose(after.liquid_assets, before.liquid_assets + saved - paid, atol=1)
    assert (after.liquid_assets >= 0).all() and (after.loan > 0).all()
    assert (after.housing_expense < before.housing_expense).equals(after.put_down > 0)
    documents = 250 * (before.unverifiable - after.unverifiable)
    np.testing.assert_allclose(plans["cost"], paid + 500 * after.save + documents)


def test_a_rejection_gives_no_code_twice_and_no_ratio_a_tail_of_digits(mortgage_plans):
    codes = mortgage_plans.filter(like="code_")
    assert codes.nunique(axis="columns").equals(codes.count(axis="columns"))
    assert not mortgage_plans["plan"].str.contains(r"\.\d{5}").any()


def test_a_ratio_just_over_its_limit_is_not_shown_as_on_it(mortgage_plans):
    plans = mortgage_plans.query("status == 'optimal' and 43 < `from.debt_ratio` < 43.05")
    assert len(plans) and plans["plan"].str.contains(r"Debt to income: from 43\.0\d").all()


def test_plans_name_education_and_say_when_to_wait(adult, heloc):
    education = change_for_applicant(9, 13, adult.features["education_num"])
    assert education == "Education: from a high school diploma to a bachelor's degree"
    assert change_for_applicant(1, 0, heloc.features["NumTradesOpeninLast12M"]).startswith("Wait")
