"""Re-evaluation every night: a schedule starts the first stage and a sensor chains the rest."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from recourse_assets.defs.jobs import NIGHTLY
from recourse_assets.defs.partitions import partition_key
from recourse_assets.pipeline.project import Project

NIGHT_TAG = "recourse/night"
DATASETS_TAG = "recourse/datasets"
PARTITION_TAG = "dagster/partition"


def nightly_schedule(project: Project) -> dg.ScheduleDefinition:
    @dg.schedule(
        job_name=NIGHTLY.datasets,
        cron_schedule=project.config.nightly.cron,
        execution_timezone=project.config.nightly.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def nightly(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
        """Evaluate the newest tables and classifiers with the stored labels. Buys nothing."""
        datasets = list(project.nightly_selection())
        night = context.scheduled_execution_time.isoformat()
        tags = {NIGHT_TAG: night, DATASETS_TAG: str(len(datasets))}
        for dataset in datasets:
            yield dg.RunRequest(run_key=dataset, partition_key=dataset, tags=tags)

    return nightly


def nightly_sensor(project: Project, jobs: list[Any]) -> dg.SensorDefinition:
    @dg.sensor(
        jobs=[job for job in jobs if job.name in (NIGHTLY.labellers, NIGHTLY.report)],
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def nightly_stages(context: dg.SensorEvaluationContext) -> list[dg.RunRequest]:
        """Start each dataset's plans once it is ready, and the report once everything has ended."""
        scheduled = dg.RunsFilter(
            job_name=NIGHTLY.datasets, tags={"dagster/schedule_name": "nightly"}
        )
        latest = context.instance.get_runs(scheduled, limit=1)
        if not latest:
            return []
        night = latest[0].tags[NIGHT_TAG]
        runs = context.instance.get_runs(dg.RunsFilter(tags={NIGHT_TAG: night}))
        return [
            dg.RunRequest(
                f"{night} {key}", job_name=job, partition_key=key, tags={NIGHT_TAG: night}
            )
            for job, key in _runs_due(list(runs), project)
        ]

    return nightly_stages


def _runs_due(runs: list[dg.DagsterRun], project: Project) -> list[tuple[str, str | None]]:
    """The job and partition of each run that should follow the night's `runs` so far."""
    if any(run.job_name == NIGHTLY.report for run in runs):
        return []
    first_stage = [run for run in runs if run.job_name == NIGHTLY.datasets]
    ready = {run.tags[PARTITION_TAG] for run in first_stage if run.is_success}
    wanted = [
        partition_key(dataset, labeller)
        for dataset, labellers in project.nightly_selection().items()
        for labeller in labellers
        if dataset in ready
    ]
    started = {run.tags.get(PARTITION_TAG) for run in runs}
    if waiting := [key for key in wanted if key not in started]:
        return [(NIGHTLY.labellers, key) for key in waiting]
    all_launched = len(first_stage) >= int(first_stage[0].tags[DATASETS_TAG])
    return [(NIGHTLY.report, None)] if all_launched and all(r.is_finished for r in runs) else []
