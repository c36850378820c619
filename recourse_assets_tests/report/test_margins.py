"""What the margin costs, against a whole run without one."""

import pytest

from recourse_assets.pipeline import recourse_plans
from recourse_assets.report.wording import amount
from recourse_assets_tests.pipeline.steps import rebuilt
from recourse_assets_tests.report.reading import read_report

pytestmark = pytest.mark.usefixtures("no_drawing")


def under_a_margin(workspace):
    """The plans, with what they cost before as `bare` and whether they are `chosen`."""
    bare = workspace.partition("officer").get("recourse_plans").table("plans")["cost"]
    workspace.set("datasets.loans.margin", 0.2)
    partition = workspace.partition("officer")
    rebuilt(partition, ["recourse_plans", "fairness_allocation"])
    chosen = partition.get("fairness_allocation").table("chosen")["chosen"]
    plans = partition.get("recourse_plans").table("plans").assign(bare=bare, chosen=chosen)
    return plans.dropna(subset="plan")


def test_the_margin_and_its_price_stand_beside_the_plans_and_the_budget(built):
    plans, text = under_a_margin(built), read_report(built).text
    assert "proven cheapest for the score that it aims at" in text
    assert "Plans aim at a score 0.2 above the cutoff" in text
    assert f"For {(plans['aim'] < 0.69).sum()} people it was out of reach" in text
    before, _, after = text.partition("What a budget buys")
    for part, rows in ((before, plans), (after, plans[plans["chosen"]])):
        cheaper = (rows["bare"] < rows["cost"]).sum()
        assert f"Of the {len(rows)} plans, {cheaper} could be cheaper" in part
        bare, kept = amount(rows["bare"].mean()), amount(rows["cost"].mean())
        assert f"{bare} cost units instead of {kept}" in part


def test_many_plans_are_sampled_and_too_few_give_no_figure(built, monkeypatch):
    monkeypatch.setattr(recourse_plans, "PEOPLE_WITHOUT_MARGIN", 25)
    plans, text = under_a_margin(built), read_report(built).text
    sample = built.partition("officer").get("recourse_plans").table("bare_costs")
    assert sample["bare_cost"].tolist() == pytest.approx(plans["bare"][sample.index].tolist())
    assert f"Of a sample of 25 of the {len(plans)} plans" in text
    assert text.count("could be cheaper") == 1
