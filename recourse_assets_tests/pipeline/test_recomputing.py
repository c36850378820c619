import shutil
from types import SimpleNamespace

import pandas as pd
import pytest
import skops.io
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from recourse_assets.cli.summary import print_summary
from recourse_assets.pipeline import recourse_plans
from recourse_assets.pipeline.recipes import materialise
from recourse_assets.pipeline.scope import Scope
from recourse_assets.storage.artifacts import Contents
from recourse_assets_tests.pipeline.steps import ASSETS, rebuilt
from recourse_assets_tests.workspace import Workspace, loans

PLANS_ON = {"recourse_plans", "fairness_allocation", "history"}
COSTS_ON = {"labelled_pairs", "cost_models", "metric_table"}


@pytest.fixture(scope="module")
def finished_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        workspace = Workspace(folder).create()
        workspace.set("labellers.l1.learn", True)
        assert len(rebuilt(workspace.partition())) == 10
    return folder


@pytest.fixture
def finished(finished_folder, tmp_path):
    shutil.copytree(finished_folder, tmp_path, dirs_exist_ok=True)
    return Workspace(tmp_path)


def test_nothing_is_rebuilt_when_nothing_changed_even_in_another_folder(finished):
    assert rebuilt(finished.partition()) == set()


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("datasets.loans.allocation.budget", 3, {"fairness_allocation", "history"}),
        ("datasets.loans.margin", 0.1, PLANS_ON),
        ("datasets.loans.features.savings.max_step", 5, {"raw_dataset", *PLANS_ON}),
        ("datasets.loans.classifier", "xgboost", {"classifier", *PLANS_ON}),
        ("datasets.loans.cost.fair_bound", 2, {"metric_table"}),
        ("datasets.loans.drift.gap", 0.5, {"history"}),
        ("labellers.l1.max_pairs", 250, COSTS_ON),
        ("labellers.l1.learn", False, {"cost_models", "metric_table"}),
    ],
)
def test_a_setting_rebuilds_only_what_depends_on_it(finished, key, value, expected):
    finished.set(key, value)
    assert rebuilt(finished.partition()) == expected


@pytest.mark.parametrize(
    ("modules", "expected"),
    [
        (["report", "cli", "defs", "studies"], set()),
        (["search.exact.branching"], {"synthetic_recourses", "recourse_plans"}),
        (["allocation.two_groups"], {"fairness_allocation"}),
    ],
)
def test_new_code_rebuilds_only_what_runs_it(finished, edit_source, modules, expected):
    edit_source(*modules)
    assert rebuilt(finished.partition()) - {"history"} == expected


def test_each_step_declares_what_the_keys_of_a_lenders_decision_make_it_read(workspace):
    for key, value in {
        "derived.cover.formula": "savings / (1 + debts)",
        "actions.wait": {"max": 3, "effects": {"savings": "savings + wait"}},
        "features.debts.special": [7],
        "features.savings.unit": "$",
        "classifier": "xgboost",
    }.items():
        workspace.set(f"datasets.loans.{key}", value)
    before_plans = ASSETS[: ASSETS.index("recourse_plans")]
    assert rebuilt(workspace.partition(), before_plans) == set(before_plans)
    workspace.set("datasets.loans.derived.cover.formula", "savings / (2 + debts)")
    assert rebuilt(workspace.partition(), before_plans) == {
        "raw_dataset",
        "classifier",
        "metric_table",
    }


def test_new_rows_leave_the_pairs_and_costs_alone(finished):
    before = finished.partition().get("raw_dataset").table("outcomes")["holdout"]
    richer = loans(200, seed=1, first_id=600).assign(savings=lambda t: t.savings * 3, housing="van")
    finished.write_table(pd.concat([loans(), richer]))
    assert rebuilt(finished.partition()) == {"raw_dataset", "classifier", "metric_table", *PLANS_ON}
    assert finished.partition().get("raw_dataset").table("outcomes")["holdout"][:600].equals(before)


def test_the_distances_are_audited_again_on_new_rows(finished):
    finished.set("labellers.l1.learn", False)
    versions = set()
    for seed in (0, 1):
        finished.write_table(loans(seed=seed))
        materialise(finished.partition(), "raw_dataset")
        versions.add(materialise(finished.partition(), "metric_table").version)
    assert len(versions) == 2


def test_new_applicants_leave_the_classifier_alone(finished):
    finished.write_table(loans(40, seed=2, first_id=9000).drop(columns="BAD"), "today.csv")
    finished.set("datasets.loans.applicants", "today.csv")
    assert rebuilt(finished.partition()) == {"raw_dataset", *PLANS_ON}
    ids = finished.partition().get("recourse_plans").table("plans")["id"]
    assert list(ids) == [f"{9000 + row:05}" for row in range(40)]


def test_every_damaged_artifact_is_rebuilt_to_the_same_version(finished):
    assets = {"raw_dataset", "classifier", "comparison_graph", *COSTS_ON, *PLANS_ON} - {"history"}
    stored = {asset: finished.partition().get(asset) for asset in assets}
    for artifact in stored.values():
        artifact.store.files.pipe_file(artifact.path(next(iter(artifact.manifest.digests))), b"?")
    assert rebuilt(finished.partition()) == assets
    assert all(finished.partition().get(asset).version == stored[asset].version for asset in assets)


def test_chunks_give_the_plans_of_one_piece_and_survive_an_interruption(finished, monkeypatch):
    partition = finished.partition()
    whole = partition.get("recourse_plans").table("plans")
    partition.project.artifacts.remove(partition.key("recourse_plans"))
    monkeypatch.setattr(recourse_plans, "PEOPLE_A_CHUNK", 250)
    step, scope = recourse_plans.RECOURSE_PLANS.make, Scope.of(partition, "recourse_plans")
    chunks = step.split(scope)
    assert chunks == [(0, 250), (250, 500), (500, 600)]
    step.work(scope, chunks[1])
    receipts = [step.work(scope, rows) for rows in chunks]
    assert [receipt["reused"] for receipt in receipts] == [False, True, False]
    pd.testing.assert_frame_equal(step.finish(scope, receipts).table("plans"), whole)


def test_history_warns_of_a_move_and_rechecks_the_issued_plans(finished):
    issued = finished.partition().get("recourse_plans").facts["with_plan"]
    assert finished.partition().get("history").facts["issued_plans"] == 0
    finished.recourse("plan", "--dataset", "loans", "--keep")
    assert materialise(finished.partition(), "history").facts["still_pass"] == issued > 0

    finished.write_table(loans().assign(BAD=lambda t: t.BAD | (t.savings < 30)))
    finished.recourse("plan", "--dataset", "loans", "--keep")
    rebuilt(finished.partition())
    history = finished.partition().get("history")
    assert len(history.table("history")) == 3
    assert not history.checks["figures_are_steady"].passed
    assert "no plan moved" in history.checks["figures_are_steady"].message
    batches = history.table("issued").set_index("plans")
    assert batches.loc[issued, "still_pass"] < issued / 2
    assert batches["classifier"].nunique() == 2
    assert batches["cost"].nunique() == 1


def test_history_outlives_its_own_artifact(finished):
    partition = finished.partition()
    first = partition.get("history").table("history").iloc[0]
    partition.project.artifacts.remove(partition.key("history"))
    rebuilt(partition)
    pd.testing.assert_series_equal(partition.get("history").table("history").iloc[0], first)


def test_a_replaced_saved_classifier_is_picked_up_and_judged_as_it_was_fitted(finished):
    """The table's category `grade` holds numbers, as the model's encoder saw them."""
    table = loans().assign(grade=lambda t: (t.savings > 20) + 1)
    finished.write_table(table)
    finished.set("datasets.loans.features.grade", {"kind": "category"})
    finished.set("datasets.loans.classifier", "model.skops")
    for ridge in (1, 0.01):
        encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["grade"]))
        model = make_pipeline(encoder, LogisticRegression(C=ridge)).fit(table[["grade"]], table.BAD)
        skops.io.dump(model, "model.skops")
        assert {"classifier", "recourse_plans"} <= rebuilt(finished.partition())
    held_out = table[finished.partition().get("raw_dataset").table("outcomes")["holdout"]]
    area = roc_auc_score(held_out.BAD, model.predict_proba(held_out[["grade"]])[:, 1])
    assert finished.partition().get("classifier").facts["auc"] == pytest.approx(area)


def test_labels_about_other_features_are_skipped_and_a_distance_still_plans(finished):
    finished.set("datasets.loans.features.sex", {"kind": "category", "action": "fixed"})
    partition = finished.partition()
    rebuilt(partition, ["raw_dataset", "classifier"])
    assert "features have changed" in materialise(partition, "cost_models").skipped
    assert materialise(partition, "recourse_plans").facts["with_plan"] > 0


@pytest.mark.parametrize(
    ("sexes", "gap"), [([], False), (["female"], False), (["female", "other"], True)]
)
def test_a_day_with_few_groups_is_still_allocated(finished, sexes, gap):
    finished.write_table(loans(20 * len(sexes), seed=4).assign(sex=sexes * 20), "today.csv")
    finished.set("datasets.loans.applicants", "today.csv")
    finished.set("datasets.loans.allocation", {"budget": 1, "max_gap": 1, "sweep_steps": 1})
    chosen = finished.recourse("allocate", "--dataset", "loans")
    facts = materialise(finished.partition(), "fairness_allocation").facts
    assert (chosen.code, len(chosen.table)) == (0, facts["funded"])
    assert bool(facts["funded"]) == bool(sexes)
    assert (facts["gap_before"] is not None) == gap
    assert ("no gap to close" in chosen.err) == ("no gap" in facts["notes"][0]) == (not gap)
    assert ("too few people are 'male'" in chosen.err) == gap


def test_the_summary_says_nothing_of_a_learned_cost_that_prices_no_plan(finished, capsys):
    partition = finished.partition()
    partition.project.artifacts.write(
        partition.key("cost_models"), "", Contents(facts={"notes": ["Unsure."]})
    )
    print_summary(partition.project, [SimpleNamespace(dataset="loans", labeller="l1", faults=[])])
    summary = capsys.readouterr().out
    assert "loans / l1" in summary
    assert "Unsure." not in summary
