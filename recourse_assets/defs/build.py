"""All the definitions, for one project: on their own, or as a guest in someone's Dagster."""

import re
from collections.abc import Mapping
from dataclasses import replace

import dagster as dg

from recourse_assets.config.sources import GivenFrame
from recourse_assets.defs.assets import described, pipeline_assets
from recourse_assets.defs.cluster.services import require_extras
from recourse_assets.defs.deployment import Deployment
from recourse_assets.defs.housekeeping import clear_up, housekeeping_sensor, remove_handovers
from recourse_assets.defs.jobs import pipeline_jobs
from recourse_assets.defs.resources import (
    ARTIFACTS,
    HANDOVER,
    FrameIOManager,
    JsonIOManager,
    nobody_watching,
)
from recourse_assets.defs.stages import nightly_schedule, stage_sensors
from recourse_assets.defs.staleness import staleness_sensor
from recourse_assets.defs.studies import study_asset, study_job
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.partition import Watcher
from recourse_assets.pipeline.project import Project


def assemble(
    project: Project, watcher: Watcher = nobody_watching, caveat: str = ""
) -> dg.Definitions:
    deployment = Deployment(project, lambda context: watcher, caveat)
    # A process a step would spend more time importing than working.
    executor = dg.in_process_executor
    if project.locations.broker:
        require_extras("celery", "postgres")
        from recourse_assets.defs.cluster.executor import celery_executor, watching_the_run

        deployment = replace(deployment, watcher=watching_the_run)
        executor = celery_executor(project)
    own = dg.Definitions(
        assets=[study_asset(deployment)],
        jobs=[study_job],
        schedules=[nightly_schedule(deployment, dg.DefaultScheduleStatus.RUNNING)],
        sensors=[housekeeping_sensor("housekeeping", project, clear_up)],
        executor=executor,
    )
    return dg.Definitions.merge(_pipeline(deployment), own)


def assemble_as_guest(
    project: Project,
    prefix: tuple[str, ...],
    tables: Mapping[str, dg.AssetKey],
    applicants: Mapping[str, dg.AssetKey],
) -> dg.Definitions:
    """The host's runs, executor and resources stay the host's own affair."""
    if not all(re.fullmatch("[A-Za-z0-9_]+", part) for part in prefix):
        raise RecourseError(f"key_prefix is {list(prefix)}; use letters, digits and underscores.")
    project = _with_hosts_sources(project, tables, applicants)
    deployment = Deployment(project, prefix=prefix, tables=tables, applicants=applicants)
    guest = dg.Definitions(
        schedules=[nightly_schedule(deployment, dg.DefaultScheduleStatus.STOPPED)],
        sensors=[housekeeping_sensor(deployment.name("housekeeping"), project, remove_handovers)],
    )
    return dg.Definitions.merge(_pipeline(deployment), guest)


def _with_hosts_sources(
    project: Project, tables: Mapping[str, dg.AssetKey], applicants: Mapping[str, dg.AssetKey]
) -> Project:
    """With only the config's own datasets. The frames are named here, and loaded by a run."""
    config = project.config
    if not config.own_datasets:
        raise RecourseError(
            f"{config.path or 'There is no recourse.toml, so the config'} names no dataset. "
            "`recourse init` drafts one."
        )
    config = replace(config, datasets={name: config.datasets[name] for name in config.own_datasets})
    for name, key in tables.items():
        config = config.with_frames(name, table=GivenFrame(described(key)))
    for name, key in applicants.items():
        config = config.with_frames(name, applicants=GivenFrame(described(key)))
    return replace(project, config=config)


def _pipeline(deployment: Deployment) -> dg.Definitions:
    jobs, project = pipeline_jobs(deployment), deployment.project
    storage = {
        deployment.name(HANDOVER): JsonIOManager(project.artifacts),
        deployment.name(ARTIFACTS): FrameIOManager(project),
    }
    return dg.Definitions(
        assets=pipeline_assets(deployment),
        jobs=list(jobs.values()),
        sensors=[*stage_sensors(deployment, jobs), staleness_sensor(deployment)],
        resources=storage,
    )
