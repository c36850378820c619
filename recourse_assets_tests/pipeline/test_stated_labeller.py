import shutil

import numpy as np
import pytest

from recourse_assets import RecourseError
from recourse_assets.comparisons.pairs import side
from recourse_assets.config import project as configs
from recourse_assets.pipeline.project import Project
from recourse_assets.pipeline.recipes import materialise
from recourse_assets_tests.pipeline.steps import label, rebuilt
from recourse_assets_tests.report.reading import Page

PRICES = {"savings": "2 * abs(step)", "debts": "abs(step) * (1 + debts)"}
PLANS = ["raw_dataset", "classifier", "recourse_plans"]


@pytest.fixture
def lender(workspace):
    entry = {"kind": "stated", "unit": "weeks", "prices": PRICES, "max_pairs": 200}
    workspace.set("labellers.time", entry)
    return workspace


def weeks(before, after):
    savings, debts = (abs(after[name] - before[name]) for name in PRICES)
    return 2 * savings + debts * (1 + before["debts"])


@pytest.mark.system
def test_a_run_prices_plans_as_stated_and_shows_the_unit(lender):
    ranking = {"hardest_first": ["housing", "debts", "savings"]}
    lender.set("datasets.loans.experts.ranking", ranking)
    result = lender.recourse("run", "--labeller", "time")
    assert result.code == 0, result.err
    assert "proven cheapest, at " in result.out and " weeks)" in result.out
    assert "plain distance" not in result.out

    plans = lender.partition("time").get("recourse_plans").table("plans")
    plans = plans[plans["status"] == "optimal"]
    assert len(plans) > 10
    np.testing.assert_allclose(plans["cost"], weeks(side(plans, "from"), side(plans, "to")))

    page = Page((lender.home / "report.html").read_text())
    assert page.is_clean()
    assert "prices that the config states, in weeks" in page.text
    assert "Savings in thousands: 2 * abs(step)" in page.text
    assert "of 1 expert statement " in page.text
    assert "are not money" not in page.text.partition("The limits of this report")[0]
    assert {"Cost of the plan (weeks)", "Budget (weeks)"} <= set(page.plotted_text())


def test_only_pairs_whose_changes_all_have_a_price_are_labelled(lender):
    pairs = label(lender.partition("time")).table("pairs")
    a, b = ([side(pairs, f"{who}_{end}") for end in ("from", "to")] for who in "ab")
    priced = (a[0]["housing"] == a[1]["housing"]) & (b[0]["housing"] == b[1]["housing"])
    assert 0 < priced.sum() < len(pairs)
    assert pairs["harder"].notna().equals(priced)
    expected = np.sign(weeks(*a) - weeks(*b)).map({1: "a", 0: "tie", -1: "b"})
    assert pairs["harder"][priced].tolist() == expected[priced].tolist()


def test_new_prices_make_new_plans_and_a_pin_still_wins(lender):
    rebuilt(lender.partition("time"), PLANS)
    assert not rebuilt(lender.partition("time"), PLANS)
    lender.set("labellers.time.prices.savings", "3 * step")
    assert rebuilt(lender.partition("time"), PLANS) == {"recourse_plans"}

    lender.set("labellers.l1.learn", True)
    label(lender.partition("l1"))
    models = materialise(lender.partition("l1"), "cost_models")
    (lender.folder / "pinned.safetensors").write_bytes(models.file("effort.safetensors"))
    lender.set("datasets.loans.cost.pinned.time", "pinned.safetensors")
    facts = materialise(lender.partition("time"), "recourse_plans").facts
    assert (facts["cost"], facts["unit"]) == ("pinned", "")


def test_prices_for_another_dataset_are_skipped(lender):
    elsewhere = lender.partition("time", "german")
    assert "don't fit german. There is no feature" in label(elsewhere).skipped
    assert "don't fit german" in materialise(elsewhere, "recourse_plans").skipped


@pytest.mark.parametrize(
    ("prices", "message"),
    [
        ({"savings": "step"}, "no price for 'debts'"),
        ({"savings": "step", "dets": "1"}, "Did you mean 'debts'"),
        ({"savings": "step", "debts": "step"}, "'debts' is -1"),
    ],
)
def test_prices_that_fit_no_dataset_are_a_mistake(lender, prices, message):
    lender.set("labellers.time.prices", prices)
    with pytest.raises(RecourseError, match=f"labellers.time, on loans: .*{message}"):
        rebuilt(lender.partition("time"), PLANS)


def test_bundled_prices_run_unasked_only_where_they_fit(workspace, tmp_path, monkeypatch):
    bundled = tmp_path / "bundled"
    bundled.mkdir()
    for name in ("german.toml", "labellers.toml"):
        shutil.copy(configs.BUNDLED / name, bundled)
    entry = '[labellers.flat]\nkind = "stated"\nprices = { savings = 1, debts = 1 }'
    (bundled / "flat.toml").write_text(entry)
    monkeypatch.setattr(configs, "BUNDLED", bundled)
    project = Project.open(workspace.config)
    assert "flat" in project.labellers_for("loans")
    assert "flat" not in project.labellers_for("german")
