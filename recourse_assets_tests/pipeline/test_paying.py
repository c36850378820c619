import shutil
from unittest.mock import Mock

import pandas as pd
import pytest

from recourse_assets import RecourseError
from recourse_assets.labelling.labellers import read_labels
from recourse_assets.pipeline import estimates, labelled_pairs
from recourse_assets.pipeline.recipes import materialise
from recourse_assets_tests.pipeline.steps import label, rebuilt
from recourse_assets_tests.workspace import loans


@pytest.fixture
def api(workspace, loopback_api):
    workspace.add_claude(loopback_api)
    assert (
        label(workspace.partition("claude")).this_run["requests_this_run"]
        == loopback_api.count
        == 60
    )
    return loopback_api


@pytest.mark.quick
def test_a_wiped_home_a_grown_table_and_new_rules_buy_nothing(workspace, api):
    pairs = workspace.partition("claude").get("labelled_pairs").table("pairs")
    shutil.rmtree(workspace.home / "artifacts")
    workspace.write_table(pd.concat([loans(300, seed=3, first_id=600), loans()]))
    workspace.set("datasets.loans.features.debts.action", "any")
    workspace.set("datasets.loans.features.savings.range", [0, 30])
    again = label(workspace.partition("claude"))
    assert api.count == 60
    assert again.this_run["dollars_this_run"] == 0
    pd.testing.assert_frame_equal(again.table("pairs"), pairs)


def test_after_a_wipe_the_stored_answers_are_read_once(workspace, api, monkeypatch):
    shutil.rmtree(workspace.home / "artifacts")
    monkeypatch.setattr(labelled_pairs, "buy_labels", None)
    monkeypatch.setattr(labelled_pairs, "read_labels", reading := Mock(wraps=read_labels))
    assert label(workspace.partition("claude")).this_run["cache_hits_this_run"] == 60
    assert reading.call_count == 1


def test_a_grown_graph_keeps_its_pairs_even_once_wiped(workspace, api):
    workspace.set("datasets.loans.comparisons.recourses", 300)
    workspace.set("labellers.claude.max_pairs", 80)
    label(workspace.partition("claude"))
    shutil.rmtree(workspace.home / "artifacts")
    assert label(workspace.partition("claude")).facts["labelled"] == api.count == 80


def test_new_features_need_a_resample_once_labels_were_bought(workspace, api):
    workspace.set("datasets.loans.features.debts.kind", "real")
    with pytest.raises(RecourseError, match="recourse resample --dataset loans"):
        materialise(workspace.partition(), "raw_dataset")
    refused = workspace.recourse("resample", "--dataset", "loans")
    assert refused.code == 2
    assert "requests are unpaid" in refused.err
    assert workspace.recourse("resample", "--dataset", "loans", "--yes").code == 0
    assert not materialise(workspace.partition(), "raw_dataset").reused
    assert api.count == 60


def test_new_features_are_free_while_nothing_was_bought(workspace):
    label(workspace.partition())
    workspace.set("datasets.loans.features.debts.kind", "real")
    assert label(workspace.partition()).table("pairs")["a_to.debts"].dtype == float


def test_the_cap_keeps_what_was_bought_and_a_higher_one_goes_on(workspace, loopback_api):
    workspace.add_claude(loopback_api, max_usd=0.005, max_tokens=300)
    capped = label(workspace.partition("claude"))
    assert 0 < capped.facts["labelled"] == loopback_api.count < 60
    assert "raise max_usd" in capped.checks["labels_complete"].message
    assert not capped.checks["labels_complete"].passed
    workspace.set("labellers.claude.max_usd", 5)
    assert label(workspace.partition("claude")).facts["labelled"] == loopback_api.count == 60


def test_a_pinned_model_prices_plans_whatever_is_learned_later(workspace, api):
    rebuilt(workspace.partition("claude"))
    models = workspace.partition("claude").get("cost_models")
    (workspace.folder / "reviewed.safetensors").write_bytes(models.file("effort.safetensors"))
    workspace.set("datasets.loans.cost.pinned.claude", "reviewed.safetensors")
    rebuilt(workspace.partition("claude"))
    workspace.set("labellers.claude.max_pairs", 120)
    assert rebuilt(workspace.partition("claude")) == {
        "labelled_pairs",
        "cost_models",
        "metric_table",
    }


def test_trying_a_smaller_graph_loses_no_pair_that_was_paid_for(workspace, api):
    for recourses, unpaid in [(100, range(1, 60)), (150, [0]), (200, [0])]:
        workspace.set("datasets.loans.comparisons.recourses", recourses)
        assert estimates.unpaid(workspace.partition("claude")).requests in unpaid


def test_undoing_a_change_of_features_brings_back_the_pairs_that_were_paid_for(workspace, api):
    config = workspace.config.read_text()
    workspace.write_table(loans(700, seed=3))
    workspace.set("datasets.loans.features.debts.kind", "real")
    assert workspace.recourse("resample", "--dataset", "loans", "--yes").code == 0
    workspace.config.write_text(config)
    assert label(workspace.partition("claude")).facts["labelled"] == api.count == 60
