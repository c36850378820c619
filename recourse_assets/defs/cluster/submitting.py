"""Running a job on the workers from a command, and following it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from typing import Any

import dagster as dg

from recourse_assets.defs.build import assemble
from recourse_assets.defs.cluster.agreement import config_digest
from recourse_assets.defs.cluster.broker import Broker
from recourse_assets.defs.cluster.dagster_internals import PortableJob, Repository, repository_from
from recourse_assets.defs.cluster.executor import require_workers
from recourse_assets.defs.cluster.services import require_services
from recourse_assets.defs.jobs import FULL
from recourse_assets.defs.partitions import names_in
from recourse_assets.pipeline.partition import Progress, Watcher, unwatched
from recourse_assets.pipeline.project import Project
from recourse_assets.report.files import ASSET, copy_into


def repository(project: Project) -> Repository:
    """Names no path. Dagster caches what it points to, so it changes when the config does."""
    return repository_from(definitions, config_digest(project))


def definitions(_digest: str) -> dg.Definitions:
    return assemble(Project.open())


def execute_on_workers(
    project: Project,
    name: str,
    watcher: Watcher,
    *,
    instance: dg.DagsterInstance,
    run_config: Mapping[str, Any],
    partition_key: str | None,
    tags: Mapping[str, str],
    asset_selection: list[dg.AssetKey] | None,
) -> dg.JobExecutionResult:
    require_workers(Broker(project.locations.broker or ""))
    job = PortableJob(repository(project), name, frozenset(asset_selection or ()) or None)
    if partition_key:
        tags = {**tags, **job.definition.get_tags_for_partition_key(partition_key, None)}
    run = job.create_run(instance, run_config, tags)
    title = " / ".join(names_in(partition_key)) if partition_key else name
    try:
        events = list(_followed(job.execute(run, instance), title, watcher))
        ended = instance.get_run_by_id(run.run_id) or run
    except Exception:
        require_services(project.locations)  # If a server has gone, this says which.
        raise
    if ended.tags.get("dagster/failure_reason") == "UNEXPECTED_TERMINATION":
        raise KeyboardInterrupt  # Dagster has caught it, to end the run in order.
    if name == FULL.report and ended.is_success:
        # The worker has written the report into its own home.
        copy_into(project.locations.home, project.artifacts.get((ASSET,)))
    return dg.JobExecutionResult(job.definition, nullcontext(), events, ended)  # type: ignore[arg-type]


def _followed(
    events: Iterable[dg.DagsterEvent], title: str, watcher: Watcher
) -> Iterator[dg.DagsterEvent]:
    """Shows the asset that was sent last, and how many of the steps sent for it have ended."""
    asset = ""
    progress: Progress = unwatched
    sent: set[str] = set()
    ended: set[str] = set()
    for event in events:
        if step := event.step_key:
            if step not in sent and (latest := step.partition(".")[0]) != asset:
                asset, progress = latest, watcher(f"{title}: {latest}")
            sent.add(step)
            if event.is_step_success:
                ended.add(step)
            own = {key for key in sent if key.partition(".")[0] == asset}
            progress(len(own & ended), len(own))
        yield event
