"""All that the cluster takes from Dagster and dagster-celery beyond their public interfaces.

Any release of theirs may change these names, so no other module may use them.
"""
# mypy: disable-error-code="import-untyped"

from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any

import dagster as dg
from celery import Celery, Task
from celery.result import AsyncResult
from dagster._core.code_pointer import CustomPointer, ModuleCodePointer
from dagster._core.definitions.reconstruct import ReconstructableJob, ReconstructableRepository
from dagster._core.execution.api import execute_run_iterator
from dagster._core.execution.retries import RetryMode
from dagster._grpc.types import ExecuteStepArgs
from dagster._serdes import pack_value, unpack_value
from dagster_celery import core_execution_loop
from dagster_celery.executor import CeleryExecutor, _submit_task
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task
from dagster_shared.record import copy

Repository = ReconstructableRepository

# Each step waits for the loop's next turn, and most steps take less than its usual second.
core_execution_loop.TICK_SECONDS = 0.2  # type: ignore[assignment]


def repository_from(load: Callable[[str], dg.Definitions], argument: str) -> Repository:
    """Points to `load(argument)` by the name of its module, and so names no path."""
    pointer = ModuleCodePointer(load.__module__, load.__name__, None)
    return ReconstructableRepository(CustomPointer(pointer, [argument], []))


class PortableJob:
    """A job that other processes can load for themselves."""

    def __init__(
        self, repository: Repository, name: str, assets: Set[dg.AssetKey] | None = None
    ) -> None:
        self._job = ReconstructableJob(repository, name, asset_selection=assets)
        self._assets = assets
        self.definition = self._job.get_definition()

    def create_run(
        self, instance: dg.DagsterInstance, run_config: Mapping[str, Any], tags: Mapping[str, str]
    ) -> dg.DagsterRun:
        origin = self._job.get_python_origin()
        return instance.create_run_for_job(
            self.definition,
            run_config=run_config,
            tags=tags,
            job_code_origin=origin,
            asset_selection=self._assets,
        )

    def execute(
        self, run: dg.DagsterRun, instance: dg.DagsterInstance
    ) -> Iterator[dg.DagsterEvent]:
        return execute_run_iterator(self._job, run, instance)


class CeleryLoop(CeleryExecutor):
    """Dagster's Celery executor, with the sending of each step left to a subclass."""

    def __init__(self, celery_arguments: Mapping[str, Any]) -> None:
        super().__init__(RetryMode.ENABLED, **celery_arguments)

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        def submit(app: Celery, context: Any, step: Any, *routing: Any) -> Any:
            return self.send(
                context.run_id, step.key, lambda: _submit_task(app, context, step, *routing)
            )

        yield from core_execution_loop.core_celery_execution_loop(
            plan_context, execution_plan, step_execution_fn=submit
        )

    def send(self, run_id: str, step_key: str, submit: Callable[[], AsyncResult]) -> Any:
        """What the loop then polls, with `ready`, `get` and `revoke`."""
        return submit()


def worker_app(celery_arguments: Mapping[str, Any], base: type[Task]) -> Celery:
    """With Dagster's one task, as a subclass of `base`."""
    app = make_app(CeleryLoop(celery_arguments).app_args())
    create_task(app, base=base)
    return app


class StepMessage:
    """The arguments of that task."""

    def __init__(self, execute_step_args_packed: Any, executable_dict: Any) -> None:
        self._sent = unpack_value(execute_step_args_packed, as_type=ExecuteStepArgs)
        self._job = ReconstructableJob.from_dict(executable_dict)
        self.run_id = self._sent.run_id
        self.step_keys = self._sent.step_keys_to_execute or ()

    def redirected(self, instance: dg.DagsterInstance, repository: Repository) -> tuple[Any, Any]:
        """The same arguments, naming this instance and this code in place of the sender's."""
        sent = copy(self._sent, instance_ref=instance.get_ref())
        return pack_value(sent), self._job._replace(repository=repository).to_dict()
