"""Clearing up after runs that ended, or were killed."""

import shutil
import socket
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import dagster as dg
import psutil

from recourse_assets.defs.dagster_internals import forget_checks
from recourse_assets.defs.jobs import ASSETS_OF, STAGE_TAG, nothing_changed, staleness_marked
from recourse_assets.defs.partitions import PARTITION_TAG
from recourse_assets.pipeline.project import Project

HOST_TAG = "recourse/host"
"""On a run that a command started: its machine."""
MOST_FORGOTTEN_AT_ONCE = 100
"""A sensor has a minute."""


def housekeeping_sensor(
    name: str, project: Project, chore: Callable[[dg.DagsterInstance, Project], None]
) -> dg.SensorDefinition:
    @dg.sensor(
        name=name,
        description=chore.__doc__,
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def housekeeping(context: dg.SensorEvaluationContext) -> None:
        chore(context.instance, project)

    return housekeeping


def clear_up(instance: dg.DagsterInstance, project: Project) -> None:
    """Fail runs whose process is gone, which would block the queue, and forget old runs."""
    unfinished = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
    for run in instance.get_runs(dg.RunsFilter(statuses=unfinished)):
        if _was_killed(run, instance):
            instance.report_run_failed(run, "The run's process is gone. Run it again to resume.")
    remove_handovers(instance, project)
    for run in _superseded(instance, project.config.nightly.keep_runs)[:MOST_FORGOTTEN_AT_ONCE]:
        _forget(run.run_id, instance)
        project.artifacts.remove(("handovers", run.run_id))


def remove_handovers(instance: dg.DagsterInstance, project: Project) -> None:
    """Remove what the steps of successful runs passed to each other."""
    for run_id in project.artifacts.children(("handovers",)):
        ended = instance.get_run_by_id(run_id)
        # A failed run's handovers stay, for "Re-execute from failure".
        if ended and ended.is_success:
            project.artifacts.remove(("handovers", run_id))


def _superseded(instance: dg.DagsterInstance, keep: int) -> list[dg.DagsterRun]:
    """Those with `keep` newer runs of the same work and ending, so no asset loses its last."""
    stages = dg.RunsFilter(
        tags={STAGE_TAG: [*ASSETS_OF, nothing_changed.name, staleness_marked.name]}
    )
    newer: Counter[object] = Counter()
    old = []
    for run in instance.get_runs(stages):
        assets = frozenset(run.asset_selection or ())
        work = (run.job_name, run.tags.get(PARTITION_TAG), assets, run.status)
        if run.is_finished and newer[work] >= keep:
            old.append(run)
        newer[work] += 1
    return old


def _forget(run_id: str, instance: dg.DagsterInstance) -> None:
    """Dagster empties a run's own database, but leaves the file, and the run's logs."""
    forget_checks(instance, run_id)
    instance.delete_run(run_id)
    for file in Path(instance.root_directory, "history", "runs").glob(f"{run_id}.db*"):
        file.unlink(missing_ok=True)
    shutil.rmtree(Path(instance.storage_directory(), run_id), ignore_errors=True)


def _was_killed(run: dg.DagsterRun, instance: dg.DagsterInstance) -> bool:
    if run.tags.get(HOST_TAG, socket.gethostname()) != socket.gethostname():
        return False
    starts = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.RUN_START)
    pid = starts[-1].get_dagster_event().pid if starts else None
    if pid is None:
        return False
    try:
        alive = psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        alive = False
    # The run may have ended properly since it was listed.
    current = instance.get_run_by_id(run.run_id)
    return not alive and current is not None and not current.is_finished
