"""The commands, the nightly check and the report all honour a lender's whole decision."""

import re

import numpy as np
import pytest
import skops.io
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

import recourse_assets as ra
from recourse_assets.cli import summary
from recourse_assets.comparisons.pairs import side
from recourse_assets.pipeline.allocations import candidates
from recourse_assets.pipeline.recipes import materialise
from recourse_assets.report.charts import Chart
from recourse_assets_tests.pipeline.steps import rebuilt
from recourse_assets_tests.report.reading import SCRIPT, read_report
from recourse_assets_tests.workspace import loans

PLANS = ["raw_dataset", "classifier", "recourse_plans"]
EVALUATION = [*PLANS, "fairness_allocation", "history"]
CUTOFF = "0.5 if housing == 'owns' else 0.3"
TOO_MANY = f"Too many debts {SCRIPT}"


def policy(most_debts):
    return [{"require": f"debts <= {most_debts}", "reason": TOO_MANY, "code": "D1"}]


@pytest.fixture
def lender(workspace, monkeypatch):
    """Its score is the chance of default. Only waiting ends a debt."""
    monkeypatch.setattr(Chart, "url", lambda chart: "data:,")
    wait = {"description": "Wait", "unit": "months", "max": 6, "step": 3}
    for key, value in {
        "approve": "below",
        "cutoff": CUTOFF,
        "tiers": {"prime": 0.1},
        "policy": policy(4),
        "features.debts.action": "fixed",
        "derived.cover": {"formula": "savings / (1 + debts)", "description": "Cover; net"},
        "actions.wait": wait | {"effects": {"debts": "max(debts - wait / 3, 0)"}},
        "inputs": ["savings", "debts", "housing"],
    }.items():
        workspace.set(f"datasets.loans.{key}", value)
    prices = {"savings": "abs(step)", "wait": "step"}
    workspace.set("labellers.time", {"kind": "stated", "unit": "months", "prices": prices})
    return workspace


def own_cutoff(people):
    return np.where(people["housing"] == "owns", 0.5, 0.3)


def plans_of(partition):
    return partition.get("recourse_plans").table("plans")


def save(workspace, model):
    skops.io.dump(model, workspace.folder / "model.skops")
    workspace.set("datasets.loans.classifier", "model.skops")


def test_the_results_and_the_report_follow_policy_actions_and_own_cutoffs(lender):
    partition, table = lender.partition("time"), loans()
    rebuilt(partition, EVALUATION)
    plans = plans_of(partition)
    passes, allowed = plans["score_before"] < own_cutoff(table), table["debts"] <= 4
    assert (plans["status"] == "approved").equals(passes & allowed)
    assert partition.get("recourse_plans").checks["plans_approved"].passed
    planned = plans[plans["status"] == "optimal"]
    assert (planned["to.debts"] <= 4).all()
    assert (planned["score_after"] < own_cutoff(side(planned, "to"))).all()

    held_out = partition.get("raw_dataset").table("outcomes")["holdout"]
    right = (passes == (table["BAD"] == 0))[held_out]
    assert partition.get("classifier").facts["accuracy"] == pytest.approx(right.mean())
    distance = own_cutoff(table) - plans["score_before"]
    np.testing.assert_allclose(candidates(partition)["score"], distance)

    page, stuck = read_report(lender), (table["debts"] > 6).sum()
    rising = (plans["tier.status"] == "optimal").sum()
    assert not page.every("script")
    for words in (
        f"The classifier and the policy reject {(~(passes & allowed)).sum()} of 600",
        f"{TOO_MANY} (D1) debts <= 4 {(~allowed).sum()}",
        f"The score below their own cutoff ({CUTOFF}) {(~passes).sum()}",
        f"{TOO_MANY} (D1) {stuck}",
        "cover = savings / (1 + debts)",
        "up to 6 months): debts = max(debts - wait / 3, 0)",
        f"{rising} of the approved have a plan to the next of these: “prime”, below 0.1",
        "As a result Cover; net: from",
    ):
        assert words in page.text
    assert re.search(r"Wait \d months By then Open debts \d instead of \d", page.text)
    asked = next(image["alt"] for image in page.every("img") if "Share of plans" in image["alt"])
    assert "Wait" in asked and "Savings" in asked
    assert "debts" not in asked and "cover" not in asked.lower()


def test_issued_plans_fail_once_a_rule_or_a_tier_is_tightened(lender):
    plans = lender.recourse("plan", "--dataset", "loans", "--labeller", "time", "--keep").table
    issued, rising = (plans[plans[name] == "optimal"] for name in ("status", "tier.status"))

    lender.set("datasets.loans.policy", policy(3))
    lender.set("datasets.loans.tiers.prime", 0.095)
    lender.set("datasets.loans.actions.gift", {"max": 1, "effects": {"savings": "savings + 1"}})
    lender.set("labellers.time.prices.gift", "2")
    rebuilt(lender.partition("time"), EVALUATION)
    hold = issued["to.debts"] <= 3
    reach = (rising["tier.to.debts"] <= 3) & (rising["tier.score_after"] < 0.095)
    assert 0 < hold.mean() < 1 and 0 < reach.mean() < 1
    past = lender.partition("time").get("history").facts
    assert past["issued_plans"] == len(issued) + len(rising)
    assert past["still_pass"] == hold.sum() + reach.sum()


def test_the_example_words_points_and_a_plan_that_only_mends_a_rule(workspace):
    table = loans()[["savings", "debts"]]
    save(workspace, LinearRegression().fit(table, 600 + 5 * table["savings"] - 20 * table["debts"]))

    def example(**settings):
        for key, value in settings.items():
            workspace.set(f"datasets.loans.{key}", value)
        rebuilt(workspace.partition(), PLANS)
        return next(summary._example([workspace.partition()]))

    words = example(score="points", cutoff=642)
    assert re.search(r"from \d{3} to 6\d\d; above 642 is approved\.$", words)
    words = example(cutoff=400, policy=policy(5))
    assert words.endswith(f"was already above 400. The policy declined them: {TOO_MANY}.")


def test_a_wrappers_threshold_is_the_cutoff_unless_the_config_states_one(workspace):
    table = loans()
    X = table[["savings", "debts"]]
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.3).fit(X, table["BAD"])
    save(workspace, model)
    rebuilt(workspace.partition(), PLANS)
    approved = plans_of(workspace.partition())["status"] == "approved"
    assert approved.tolist() == (model.predict(X) == 0).tolist()
    assert workspace.partition().get("classifier").facts["cutoff"] == pytest.approx(0.7)

    workspace.set("datasets.loans.cutoff", 0.5)
    rebuilt(workspace.partition(), PLANS)
    approved = plans_of(workspace.partition())["status"] == "approved"
    assert approved.tolist() == (model.predict_proba(X)[:, 0] > 0.5).tolist()
    (note,) = materialise(workspace.partition(), "classifier").facts["notes"]
    assert "its own threshold, 0.7, but the config's cutoff, 0.5, is used" in note


def test_the_bundle_plans_as_the_pipeline_did(lender, tmp_path):
    partition = lender.partition("time")
    for asset in PLANS:
        materialise(partition, asset)
    (path := tmp_path / "it.bundle").write_bytes(
        materialise(partition, "bundle").file("planner.bundle")
    )
    people, columns = partition.get("raw_dataset").table("people"), ["status", "plan", "reason_1"]
    assert ra.Planner.load(path).plans(people)[columns].equals(plans_of(partition)[columns])
