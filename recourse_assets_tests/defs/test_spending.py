"""Which launches buy, and which wait for the pool."""

from types import SimpleNamespace

import dagster as dg
import pytest
from dagster._core.test_utils import create_run_for_test

from recourse_assets.defs.choosing import is_swept_along
from recourse_assets.studies.catalogue import STUDIES
from recourse_assets_tests.pipeline.steps import label


@pytest.fixture
def paid(workspace, loopback_api):
    workspace.add_claude(loopback_api, max_pairs=20)
    label(workspace.partition())


def labelling(dagster, labeller, covered=()):
    tags = dagster.backfill("labelled_pairs", covered) if covered != () else None
    result = dagster.run("label_and_plan", f"loans|{labeller}", "labelled_pairs", tags=tags)
    assert result.success
    return result.dagster_run


def test_only_a_launch_that_picks_a_paid_labeller_buys(paid, dagster, workspace, loopback_api):
    labelling(dagster, "claude", covered=None)
    free = labelling(dagster, "l2")
    missing = workspace.partition().project.config.labellers.keys() - {"l2"}
    labelling(dagster, "claude", [f"loans|{name}" for name in missing])
    assert loopback_api.count == 0
    [(place, warning)] = dagster.warnings("labels_complete").items()
    assert place == ("labelled_pairs", "loans|claude")
    for words in ("20 unpaid requests", "about $0.0", "--dataset loans --labeller claude"):
        assert words in warning

    buying = labelling(dagster, "claude", ["loans|claude", "german|claude", "loans|l1"])
    assert (loopback_api.count, dagster.warnings("labels_complete")) == (20, {})
    assert buying.run_op_concurrency.all_pools == {"labelling"}
    assert free.run_op_concurrency is None

    workspace.set("labellers.claude.max_pairs", 30)
    dagster.reload()
    labelling(dagster, "claude", covered=None)
    assert loopback_api.count == 20
    assert workspace.partition("claude").get("labelled_pairs").facts["labelled"] == 20
    assert "10 unpaid requests" in dagster.warnings("labels_complete")[place]


def test_executing_a_left_out_run_again_picks_nothing(paid, dagster, workspace):
    first = create_run_for_test(dagster.instance, tags=dagster.backfill("labelled_pairs", None))
    job = dagster.definitions.resolve_job_def("label_and_plan")

    def is_left_out(**lineage):
        run = create_run_for_test(dagster.instance, **lineage)
        context = SimpleNamespace(run=run, instance=dagster.instance, job_def=job)
        return is_swept_along(context, dg.AssetKey("labelled_pairs"), workspace.partition("claude"))

    assert is_left_out(root_run_id=first.run_id, parent_run_id=first.run_id)
    assert not is_left_out()


@pytest.mark.system
def test_a_launch_of_every_study_runs_none(paid, dagster, workspace):
    result = dagster.run("run_study", "benchmark", tags=dagster.backfill("study", list(STUDIES)))
    assert result.success
    assert result.dagster_run.run_op_concurrency is None
    assert "`recourse study benchmark`" in dagster.warnings("was_run")["study", "benchmark"]
    assert not (workspace.home / "studies").exists()

    buy = {"ops": {"study": {"config": {"buy": True, "labellers": ["nobody"]}}}}
    chosen = dagster.run("run_study", "robustness", config=buy).dagster_run
    assert chosen.run_op_concurrency.all_pools == {"labelling"}
