"""Pairs that follow the plans, and a cost that starts from stated prices."""

import numpy as np
import pytest

from recourse_assets.comparisons.pairs import side
from recourse_assets.pipeline.classifiers import stored_classifier
from recourse_assets.pipeline.pricing import stored_model
from recourse_assets.pipeline.recipes import materialise
from recourse_assets.pipeline.tables import stored_dataset
from recourse_assets_tests.fake_anthropic import KEY, FakeAnthropic
from recourse_assets_tests.pipeline.steps import label, rebuilt


@pytest.fixture
def focused(workspace):
    workspace.set("datasets.loans.comparisons.focus", "plans")
    return workspace


def drawn(workspace):
    partition = workspace.partition()
    for asset in ("raw_dataset", "classifier"):
        materialise(partition, asset)
    return materialise(partition, "synthetic_recourses")


def test_each_change_is_one_allowed_move_by_someone_declined(focused):
    table, partition = drawn(focused).table("recourses"), focused.partition()
    before, after = side(table, "from"), side(table, "to")
    model = stored_classifier(partition, stored_dataset(partition)).model
    assert len(table) == 150
    assert (model.predict_proba(before)[:, 1] <= 0.5).all()
    saved, repaid = after.savings - before.savings, before.debts - after.debts
    assert ((saved.between(1, 12) & (repaid == 0)) | (repaid.between(1, 2) & (saved == 0))).all()
    assert 0.3 < (saved > 0).mean() < 0.7
    assert before.housing.equals(after.housing)
    edges = materialise(partition, "comparison_graph").table("edges")
    assert set(edges.kind) == {"random", "start", "context"}


def test_only_resampling_draws_them_again(focused):
    first = drawn(focused).table("recourses")
    focused.set("datasets.loans.classifier", "xgboost")
    focused.set("datasets.loans.features.debts.action", "fixed")
    kept = drawn(focused)
    assert kept.table("recourses").equals(first)
    assert "recourse resample" in kept.facts["notes"][0]

    focused.set("datasets.loans.comparisons.recourses", 170)
    grown = drawn(focused).table("recourses")
    assert len(grown) == 170
    assert grown.head(150).equals(first)

    assert focused.recourse("resample", "--dataset", "loans").code == 0
    again = drawn(focused)
    assert again.table("recourses").pipe(lambda t: t["from.debts"].equals(t["to.debts"]))
    assert not again.facts["notes"]


def test_resampling_into_focus_asks_before_the_labels_are_replaced(workspace, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with FakeAnthropic() as api:
        workspace.add_claude(api, max_pairs=10)
        label(workspace.partition("claude"))
    assert " 0 requests" in workspace.recourse("resample", "--dataset", "loans").err
    workspace.set("datasets.loans.comparisons.focus", "plans")
    result = workspace.recourse("resample", "--dataset", "loans")
    assert (result.code, "10 requests are unpaid" in result.err) == (2, True)


def test_nothing_to_ask_is_refused_with_the_way_out(focused):
    for name in ("savings", "debts"):
        focused.set(f"datasets.loans.features.{name}.action", "fixed")
    result = focused.recourse("pairs", "--dataset", "loans", "--out", "pairs.csv")
    assert (result.code, 'focus = "all"' in result.err) == (2, True)


@pytest.mark.parametrize(
    "edits",
    [{"features.savings.action": "fixed", "features.debts.action": "fixed"}, {"cutoff": 1e-9}],
    ids=["nothing may move", "nobody is declined"],
)
def test_nothing_to_ask_does_not_stop_plans_under_a_distance(focused, edits):
    for key, value in edits.items():
        focused.set(f"datasets.loans.{key}", value)
    rebuilt(partition := focused.partition())
    assert "nothing to compare" in partition.get("labelled_pairs").skipped
    assert partition.get("history").facts["people"] == 600


def test_stated_prices_are_the_prior_of_a_learned_cost(workspace):
    workspace.set("labellers.l1", {"learn": True, "max_pairs": 2})

    def debts_against_savings(price):
        prices = {"savings": "step", "debts": f"{price} * abs(step)"}
        workspace.set("labellers.money", {"kind": "stated", "prices": prices})
        label(partition := workspace.partition())
        cost = stored_model(materialise(partition, "cost_models"), "effort")
        before = stored_dataset(partition).X.head(50)
        parts = cost.explain(
            before, before.assign(savings=before.savings + 1, debts=before.debts - 1)
        )
        return np.median(parts.debts / parts.savings)

    assert debts_against_savings(10_000) > 10 * debts_against_savings(1)
