"""Running the three stages from a command, without a daemon."""

import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import dagster as dg

from recourse_assets.defs.assets import MISTAKE
from recourse_assets.defs.build import assemble
from recourse_assets.defs.housekeeping import HOST_TAG, clear_up
from recourse_assets.defs.instance import open_instance
from recourse_assets.defs.jobs import FULL, NIGHTLY
from recourse_assets.defs.partitions import partition_key
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.partition import Watcher
from recourse_assets.pipeline.project import Project

# Dagster's own log goes to its event store, where the UI shows it.
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}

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


class Launcher:
    def __init__(self, project: Project, watcher: Watcher) -> None:
        self._project, self._watcher = project, watcher
        self._definitions = assemble(project, watcher)
        self._instance = open_instance(project.locations)

    def stages(
        self, selection: Mapping[str, Sequence[str]], *, nightly: bool = False
    ) -> Iterator[RunSummary]:
        """Each dataset, then its labellers, then the report, whatever has failed before."""
        jobs = NIGHTLY if nightly else FULL
        for dataset, labellers in selection.items():
            prepared = self.run(jobs.datasets, dataset)
            yield prepared
            if not prepared.faults:
                yield from (self.run(jobs.labellers, dataset, labeller) for labeller in labellers)
        yield self.run(jobs.report)
        clear_up(self._instance, self._project)

    def run(
        self, job: str, dataset: str = "", labeller: str = "", config: dict[str, Any] | None = None
    ) -> RunSummary:
        result = self._executing(job)(
            run_config=QUIET | (config or {}),
            instance=self._instance,
            partition_key=partition_key(dataset, labeller) or None,
            tags={HOST_TAG: socket.gethostname()},
        )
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
