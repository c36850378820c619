"""All the definitions, for one project."""

import dagster as dg

from recourse_assets.defs.assets import pipeline_assets
from recourse_assets.defs.cluster.services import require_extras
from recourse_assets.defs.housekeeping import housekeeping_sensor
from recourse_assets.defs.jobs import pipeline_jobs
from recourse_assets.defs.nightly import nightly_schedule, nightly_sensor
from recourse_assets.defs.partitions import partitions_of
from recourse_assets.defs.resources import JsonIOManager, nobody_watching
from recourse_assets.defs.studies import study, study_job
from recourse_assets.pipeline.partition import Watcher
from recourse_assets.pipeline.project import Project


def assemble(project: Project, watcher: Watcher = nobody_watching) -> dg.Definitions:
    jobs = pipeline_jobs()
    handover = JsonIOManager(project.artifacts)
    executor, watching = _execution(project, watcher)
    return dg.Definitions(
        assets=[*pipeline_assets(partitions_of(project.config)), study],
        jobs=[*jobs, study_job],
        schedules=[nightly_schedule(project)],
        sensors=[nightly_sensor(project, jobs), housekeeping_sensor(project)],
        resources={
            "project": project,
            "watcher": watching,
            "handover": handover,
            "io_manager": handover,  # Dagster's own would pickle to a local disk.
        },
        executor=executor,
    )


def _execution(project: Project, watcher: Watcher) -> tuple[dg.ExecutorDefinition, object]:
    """Where steps run, and what follows their progress there."""
    if not project.locations.broker:
        # A process a step would spend more time importing than working.
        return dg.in_process_executor, watcher
    require_extras("celery", "postgres")
    from recourse_assets.defs.cluster.executor import celery_executor, watching_the_run

    return celery_executor(project), watching_the_run
