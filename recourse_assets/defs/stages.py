"""One stage after another: the nightly schedule, and the sensors that start what follows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import dagster as dg

from recourse_assets.defs.dagster_internals import BACKFILL_TAG, backfills_ended_since
from recourse_assets.defs.deployment import Deployment
from recourse_assets.defs.housekeeping import HOST_TAG
from recourse_assets.defs.jobs import FULL, NIGHTLY, WHOLE, Stages
from recourse_assets.defs.partitions import PARTITION_TAG, partition_key
from recourse_assets.pipeline.graph import STEPS

AFTER_TAG = "recourse/after"
"""On a run of the second stage: the run of the first that it follows."""
RECENT_RUNS = 200
_OFTEN: dict[str, Any] = {
    "minimum_interval_seconds": 10,
    "default_status": dg.DefaultSensorStatus.RUNNING,
}


def nightly_schedule(
    deployment: Deployment, status: dg.DefaultScheduleStatus
) -> dg.ScheduleDefinition:
    project = deployment.project

    @dg.schedule(
        name=deployment.name("nightly"),
        job_name=deployment.name(NIGHTLY.datasets),
        cron_schedule=project.config.nightly.cron,
        execution_timezone=project.config.nightly.timezone,
        default_status=status,
    )
    def nightly() -> Iterator[dg.RunRequest]:
        """Evaluate the newest tables and classifiers with the stored labels. Buys nothing."""
        for dataset in project.nightly_selection():
            yield dg.RunRequest(run_key=dataset, partition_key=dataset)

    return nightly


def stage_sensors(deployment: Deployment, jobs: Mapping[str, Any]) -> list[dg.SensorDefinition]:
    project = deployment.project

    def at_night(dataset: str) -> list[str]:
        return project.nightly_selection().get(dataset, [])

    return [
        _later_stages(deployment, jobs, "nightly_stages", NIGHTLY, at_night),
        _later_stages(deployment, jobs, "later_stages", WHOLE, project.labellers_for),
        _report_after_backfills(deployment, jobs[FULL.report]),
    ]


def _later_stages(
    deployment: Deployment,
    jobs: Mapping[str, Any],
    name: str,
    stages: Stages,
    labellers: Callable[[str], list[str]],
) -> dg.SensorDefinition:
    first_job, report = jobs[stages.datasets], jobs[stages.report]
    config = deployment.project.config
    plans = {each: stages.job_for(settings) for each, settings in config.labellers.items()}

    def plans_due(first: dg.DagsterRun, later: Sequence[dg.DagsterRun]) -> Iterator[dg.RunRequest]:
        dataset, after = first.tags.get(PARTITION_TAG, ""), {AFTER_TAG: first.run_id}
        if not first.is_success or dataset not in config.datasets:
            return
        started = {run.tags[PARTITION_TAG] for run in later if run.tags[AFTER_TAG] == first.run_id}
        for labeller in labellers(dataset):
            if (key := partition_key(dataset, labeller)) not in started:
                run_key, job = f"{first.run_id} {key}", jobs[plans[labeller]]
                yield dg.RunRequest(run_key, job_name=job.name, partition_key=key, tags=after)

    @dg.sensor(
        name=deployment.name(name),
        description=f"After {first_job.name}: start each dataset's plans, and then the report.",
        jobs=[*(jobs[job] for job in sorted(set(plans.values()))), report],
        **_OFTEN,
    )
    def later_stages(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """The cursor is the newest run of the first stage that a report has followed."""
        ours = dg.RunsFilter(job_name=first_job.name)
        records = [
            record
            for record in context.instance.get_run_records(ours, limit=RECENT_RUNS)
            # A command starts its later stages itself.
            if record.storage_id > int(context.cursor or 0)
            and HOST_TAG not in record.dagster_run.tags
        ]
        if not records:
            return dg.SensorResult(skip_reason=f"There is no new run of {first_job.name}.")
        firsts = [record.dagster_run for record in records]
        following = dg.RunsFilter(tags={AFTER_TAG: [run.run_id for run in firsts]})
        later = context.instance.get_runs(following)
        newest = {run.tags.get(PARTITION_TAG): run for run in reversed(firsts)}
        if due := [request for run in newest.values() for request in plans_due(run, later)]:
            return dg.SensorResult(due)
        if not all(run.is_finished for run in (*firsts, *later)):
            return dg.SensorResult(skip_reason="The report waits for runs that have not ended.")
        request = dg.RunRequest(firsts[0].run_id, job_name=report.name)
        return dg.SensorResult([request], cursor=str(records[0].storage_id))

    return later_stages


def _report_after_backfills(deployment: Deployment, job: Any) -> dg.SensorDefinition:
    report, results = deployment.key("report"), set(map(deployment.key, STEPS))
    jobs = {deployment.name(each) for each in (FULL.datasets, FULL.labellers, NIGHTLY.labellers)}

    def is_unreported(runs: Sequence[dg.DagsterRun]) -> bool:
        assets = {asset for run in runs for asset in run.asset_selection or ()}
        ours = assets & results or any(run.job_name in jobs for run in runs)
        return bool(ours) and report not in assets

    @dg.sensor(name=deployment.name("report_after_backfills"), job=job, **_OFTEN)
    def report_after_backfills(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest]:
        """Write the report when a backfill ends without one, as it does if a partition fails."""
        instance = context.instance
        written = instance.get_latest_materialization_event(report)
        for backfill in backfills_ended_since(instance, written.timestamp if written else 0):
            if is_unreported(instance.get_runs(dg.RunsFilter(tags={BACKFILL_TAG: backfill}))):
                yield dg.RunRequest(backfill)
                return

    return report_after_backfills
