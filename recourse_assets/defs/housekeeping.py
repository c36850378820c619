"""Clearing up after runs that ended, or were killed."""

import socket

import dagster as dg
import psutil

from recourse_assets.pipeline.project import Project

HOST_TAG = "recourse/host"


def housekeeping_sensor(project: Project) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
    def housekeeping(context: dg.SensorEvaluationContext) -> None:
        """Fail runs whose process is gone, which would otherwise block the queue for ever."""
        clear_up(context.instance, project)

    return housekeeping


def clear_up(instance: dg.DagsterInstance, project: Project) -> None:
    unfinished = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
    for run in instance.get_runs(dg.RunsFilter(statuses=unfinished)):
        if _was_killed(run, instance):
            instance.report_run_failed(run, "The run's process is gone. Run it again to resume.")
    for run_id in project.artifacts.children(("handovers",)):
        ended = instance.get_run_by_id(run_id)
        # A failed run's handovers stay, for "Re-execute from failure".
        if ended and ended.is_success:
            project.artifacts.remove(("handovers", run_id))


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
