"""What follows what, without a command."""

from datetime import UTC, datetime

import dagster as dg
import pytest
from dagster._core.test_utils import create_run_for_test

from recourse_assets.pipeline import cost_models
from recourse_assets.pipeline.recipes import materialise
from recourse_assets.storage.artifacts import Contents


def pretend(dagster, job, request, status=dg.DagsterRunStatus.SUCCESS):
    return create_run_for_test(dagster.instance, job, tags=request.tags, status=status)


def followers(dagster, sensor):
    """All that the sensor starts, if each run succeeds."""
    started = []
    while requests := dagster.tick(sensor):
        started += [(each.job_name, each.partition_key) for each in requests]
        for each in requests:
            pretend(dagster, each.job_name, each)
    return started


def test_the_same_tick_runs_every_stage_each_time(dagster):
    moment = datetime(2030, 1, 1, 2, tzinfo=UTC)
    context = dg.build_schedule_context(
        dagster.instance, moment, repository_def=dagster.definitions.get_repository_def()
    )
    for _ in range(2):
        [request] = dagster.definitions.resolve_schedule_def("nightly").evaluate_tick(context)[0]
        pretend(dagster, "nightly_datasets", request)
        assert followers(dagster, "nightly_stages") == [
            ("nightly_plans", "loans|recorded-llm"),
            ("nightly_plans", "loans|l1"),
            ("write_report", None),
        ]


def test_a_night_reads_raters_answers(workspace, dagster):
    workspace.set("labellers.staff.kind", "raters")
    dagster.reload()
    pretend(dagster, "nightly_datasets", dg.RunRequest(tags={"dagster/partition": "loans"}))
    assert ("label_and_plan", "loans|staff") in followers(dagster, "nightly_stages")


def test_one_job_leads_to_the_report_and_to_no_paid_labeller(workspace, loopback_api, dagster):
    workspace.add_claude(loopback_api)
    dagster.reload()
    jobs = [job for job in dagster.definitions.resolve_all_job_defs() if job.name[0] != "_"]
    first, *others = sorted(jobs, key=lambda job: job.name)
    assert first.description.startswith("Start here")
    assert all(job.description for job in others)

    launch = dg.RunRequest(tags={"dagster/partition": "loans"})
    run = pretend(dagster, first.name, launch, dg.DagsterRunStatus.STARTED)
    assert followers(dagster, "later_stages") == []
    dagster.instance.report_run_failed(run)
    assert followers(dagster, "later_stages") == [("write_report", None)]
    pretend(dagster, first.name, launch)
    started = [partition for _, partition in followers(dagster, "later_stages")]
    assert started == ["loans|recorded-llm", "loans|l1", None]


@pytest.mark.system
def test_a_backfill_that_fails_gets_its_report(workspace, dagster):
    (workspace.folder / "loans.csv").unlink()
    tags = dagster.backfill("raw_dataset", ["loans"])
    assert not dagster.run("prepare_datasets", "loans", "raw_dataset", tags=tags).success
    assert dagster.tick("report_after_backfills") == []
    dagster.end_backfill(tags)
    assert len(dagster.tick("report_after_backfills")) == 1
    assert dagster.run("write_report").success
    assert "loans.csv" in (workspace.home / "report.html").read_text("utf-8")
    assert dagster.shown("report")["open"].url == "/report.html"


@pytest.mark.system
def test_the_night_reads_free_labels_that_were_never_read(workspace, dagster, monkeypatch):
    materialise(workspace.partition(dataset="german"), "raw_dataset")
    seen = []

    def fitted(scope):
        seen.append(scope.get("labelled_pairs").facts["labelled"])
        return Contents()

    monkeypatch.setattr(cost_models, "_fitted", fitted)
    assert dagster.run("nightly_plans", "german|recorded-llm", "cost_models").success
    assert seen == [dagster.shown("labelled_pairs")["dagster/row_count"].value]
    assert seen[0] > 100
