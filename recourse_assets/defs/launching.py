"""Running the three stages from a command, without a daemon."""

import socket
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import dagster as dg

from recourse_assets.defs.connections import reusing_connections
from recourse_assets.defs.housekeeping import HOST_TAG, clear_up
from recourse_assets.defs.instance import open_instance
from recourse_assets.defs.jobs import ASSETS_OF, FULL, MISTAKE, NIGHTLY, Stages, nothing_changed
from recourse_assets.defs.partitions import partition_key
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.graph import assets_per, fits_models, learns_its_cost, needed_for
from recourse_assets.pipeline.partition import Partition, Watcher
from recourse_assets.pipeline.project import Project
from recourse_assets.pipeline.reports import draw_sections_of
from recourse_assets.pipeline.side_by_side import side_by_side
from recourse_assets.pipeline.unchanged import is_sound, stored_state, unchanged

# Dagster's own log goes to its event store, where the UI shows it.
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
STATE_TAG = "recourse/state"
"""On a run that succeeded: what it left stored. Dagster needn't be told of the same again."""

Result = dg.ExecuteInProcessResult | dg.JobExecutionResult


@dataclass(frozen=True)
class RunFailure:
    message: str
    mistake: bool
    """Whether the user can put it right."""


@dataclass(frozen=True)
class RunSummary:
    """How one run ended. The first three fields name assets."""

    rebuilt: list[str]
    reused: list[str]
    skipped: list[str]
    faults: list[RunFailure]
    dataset: str = ""
    labeller: str = ""
    seconds: float = 0.0


class Launcher:
    def __init__(self, project: Project, watcher: Watcher) -> None:
        self._project, self._watcher = project, watcher
        self._instance = open_instance(project.locations)
        self._idle: list[str] = []

    @cached_property
    def _definitions(self) -> dg.Definitions:
        from recourse_assets.defs.build import assemble  # Slow to import, and often not needed.

        return assemble(self._project, self._watcher)

    def stages(
        self,
        selection: Mapping[str, Sequence[str]],
        *,
        nightly: bool = False,
        processes: int = 1,
    ) -> Iterator[RunSummary]:
        """Each dataset, then its labellers, then the report, whatever has failed before."""
        jobs = NIGHTLY if nightly else FULL
        if processes > 1:
            self._definitions  # noqa: B018 (The report needs them, and there is time now.)
            project = replace(self._project)  # Without its connections.
            works = {d: partial(_alone, project, jobs, d, selection[d]) for d in selection}
            yield from side_by_side(works, processes, self._watcher, _lost)
        else:
            for dataset, labellers in selection.items():
                yield from self.dataset_stages(jobs, dataset, labellers)
        yield _timed(self._stage, jobs.report, Partition(self._project))
        self.record_idle_stages()
        clear_up(self._instance, self._project)

    def dataset_stages(
        self, jobs: Stages, dataset: str, labellers: Sequence[str]
    ) -> Iterator[RunSummary]:
        yield (prepared := _timed(self._stage, jobs.datasets, Partition(self._project, dataset)))
        for labeller in labellers:
            partition = Partition(self._project, dataset, labeller)
            job = jobs.job_for(partition.labeller_settings)
            if not prepared.faults:
                yield _timed(self._stage, job, partition)
            elif _can_plan_regardless(partition, prepared):
                yield _timed(self._plans_alone, job, partition)

    def _stage(self, job: str, partition: Partition) -> RunSummary:
        """A run, unless an earlier one left things as they still are and should be."""
        assets, names = ASSETS_OF[job], (partition.dataset, partition.labeller)
        if self._was_run(job, partition) and (found := unchanged(partition, assets)):
            self._idle.append(str(partition) or "report")
            skipped = [asset for asset in assets if found[asset].skipped]
            return RunSummary([], [a for a in assets if a not in skipped], skipped, [], *names)
        if not (partition.labeller and _learns_on_the_side(partition)):
            return self.run(job, *names)
        first, whole = self._plans_alone(job, partition).rebuilt, self.run(job, *names)
        reused = [asset for asset in whole.reused if asset not in first]
        return replace(whole, rebuilt=[*first, *whole.rebuilt], reused=reused)

    def _plans_alone(self, job: str, partition: Partition) -> RunSummary:
        assets = [asset for asset in ASSETS_OF[job] if asset in needed_for("history", partition)]
        return self.run(job, partition.dataset, partition.labeller, assets=assets)

    def _state(self, job: str, partition: Partition) -> dict[str, str]:
        return {STATE_TAG: stored_state(partition, ASSETS_OF[job])}

    def _was_run(self, job: str, partition: Partition) -> bool:
        with suppress(RecourseError):  # The run will report what can't be read.
            alike = dg.RunsFilter(tags=self._state(job, partition))
            return bool(self._instance.get_run_ids(alike, limit=1))
        return False

    def record_idle_stages(self) -> None:
        """One small run, so that the UI shows that they were looked at."""
        if self._idle:
            with reusing_connections():
                nothing_changed.execute_in_process(
                    QUIET | {"ops": {"found_up_to_date": {"config": self._idle}}},
                    self._instance,
                    tags={HOST_TAG: socket.gethostname()},
                )
        self._idle = []

    def run(
        self,
        job: str,
        dataset: str = "",
        labeller: str = "",
        config: dict[str, Any] | None = None,
        assets: Sequence[str] = (),
    ) -> RunSummary:
        """Of only these `assets` of the job, if any are named."""
        with reusing_connections():
            result = self._executing(job)(
                run_config=QUIET | (config or {}),
                instance=self._instance,
                partition_key=partition_key(dataset, labeller) or None,
                tags={HOST_TAG: socket.gethostname()},
                asset_selection=list(map(dg.AssetKey, assets)) or None,
            )
        if result.success and job in ASSETS_OF and not assets:
            state = self._state(job, Partition(self._project, dataset, labeller))
            self._instance.add_run_tags(result.run_id, state)
        built = [event.materialization for event in result.get_asset_materialization_events()]
        shown = {each.asset_key.path[-1]: each.metadata for each in built}
        done = {
            asset: shown[asset]["reused"].value for asset in shown if "skipped" not in shown[asset]
        }
        return RunSummary(
            rebuilt=[asset for asset, reused in done.items() if not reused],
            reused=[asset for asset, reused in done.items() if reused],
            skipped=[asset for asset in shown if asset not in done],
            faults=_faults(result),
            dataset=dataset,
            labeller=labeller,
        )

    def _executing(self, job: str) -> Callable[..., Result]:
        if self._project.locations.broker:
            from recourse_assets.defs.cluster.submitting import execute_on_workers

            return partial(execute_on_workers, self._project, job, self._watcher)
        in_process = self._definitions.resolve_job_def(job).execute_in_process
        return partial(in_process, raise_on_error=False)


def _alone(
    project: Project, jobs: Stages, dataset: str, labellers: Sequence[str], watcher: Watcher
) -> Iterator[RunSummary]:
    launcher = Launcher(project, watcher)
    yield from launcher.dataset_stages(jobs, dataset, labellers)
    launcher.record_idle_stages()
    draw_sections_of(project, dataset)


def _lost(dataset: str, code: int) -> RunSummary:
    message = (
        f"The process for {dataset} ended with code {code}. If memory ran out, "
        "run again with --processes 1."
    )
    return RunSummary([], [], [], [RunFailure(message, mistake=False)], dataset)


def _timed(stage: Callable[..., RunSummary], job: str, partition: Partition) -> RunSummary:
    started = time.monotonic()
    return replace(stage(job, partition), seconds=time.monotonic() - started)


def _learns_on_the_side(partition: Partition) -> bool:
    return partition.labeller_settings.kind == "distance" and fits_models(partition)


def _can_plan_regardless(partition: Partition, prepared: RunSummary) -> bool:
    """Whether all that failed of the dataset serves only a model that the plans don't use."""
    needed = needed_for("history", partition).intersection(assets_per("dataset"))
    done = needed <= {*prepared.rebuilt, *prepared.reused}
    return (
        done and not learns_its_cost(partition) and all(is_sound(partition.get(a)) for a in needed)
    )


def _faults(result: Result) -> list[RunFailure]:
    if result.success:
        return []
    faults = [
        RunFailure(f"check {check.check_name} failed: {check.description}", mistake=False)
        for check in result.get_asset_check_evaluations()
        if not check.passed and check.severity is dg.AssetCheckSeverity.ERROR
    ]
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if own := failure.user_failure_data:
            faults.append(RunFailure(own.description or "", bool(own.metadata[MISTAKE].value)))
        elif not faults:
            faults.append(RunFailure(failure.error_display_string, mistake=False))
    for event in result.filter_events(lambda each: each.is_job_failure):
        ending = event.job_failure_data
        if (error := ending.error) and not ending.first_step_failure_event:
            message = error.message.strip()
            mistake = error.cls_name == RecourseError.__name__
            faults.append(RunFailure(message.partition(": ")[2] if mistake else message, mistake))
    return list(dict.fromkeys(faults)) or [RunFailure("The run failed; see `recourse ui`.", False)]
