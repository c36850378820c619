"""Dagster's Celery executor, which here ends a run with a reason where it would wait for ever."""
# mypy: disable-error-code="import-untyped"

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import dagster as dg
from celery.exceptions import DuplicateTaskNameWarning, TaskRevokedError, WorkerLostError
from celery.result import AsyncResult

from recourse_assets.defs.cluster.agreement import announce
from recourse_assets.defs.cluster.broker import BEAT_SECONDS, Broker
from recourse_assets.defs.cluster.dagster_internals import CeleryLoop
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.partition import Watcher
from recourse_assets.pipeline.project import Project

PATIENCE_SECONDS = 30
"""How long a run outlasts the absence of every worker, as while they restart."""


def celery_executor(project: Project) -> dg.ExecutorDefinition:
    """It takes no run config, which Dagster stores and shows, because the URL has a password."""

    @dg.executor(name="celery", requirements=dg.multiple_process_executor_requirements())
    def on_workers(_: dg.InitExecutorContext) -> dg.Executor:
        return _Executor(project)

    return on_workers


def watching_the_run(context: dg.OpExecutionContext) -> Watcher:
    """Stops a step at its next sign of progress once its run has ended, as by Ctrl-C."""
    instance, run_id, looked = context.instance, context.run_id, time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal looked
        if time.monotonic() - looked > BEAT_SECONDS:
            looked, run = time.monotonic(), instance.get_run_by_id(run_id)
            if run is None or run.is_finished:
                raise dg.DagsterExecutionInterruptedError

    return lambda work: progress


def require_workers(broker: Broker) -> None:
    if not broker.workers():
        raise RecourseError(
            f"No worker is listening to the broker at {broker.place}. Start one with "
            "`recourse worker`, and run again."
        )


class _Executor(CeleryLoop):
    def __init__(self, project: Project) -> None:
        self._project, self._broker = project, Broker(project.locations.broker or "")
        self._workers_seen = time.monotonic()
        super().__init__(self._broker.celery_arguments())

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        announce(self._project, plan_context.run_id)
        self._broker.remember(plan_context.run_id)
        yield from super().execute(plan_context, execution_plan)

    def send(self, run_id: str, step_key: str, submit: Callable[[], AsyncResult]) -> "_SentStep":
        # Celery takes minutes to give up on a broker that has gone.
        self._require_broker_and_workers(run_id)
        # Dagster declares its task anew for every step.
        with warnings.catch_warnings(action="ignore", category=DuplicateTaskNameWarning):
            result = submit()
        return _SentStep(step_key, result, partial(self._has_ended, result, run_id))

    def _has_ended(self, result: AsyncResult, run_id: str) -> bool:
        self._require_broker_and_workers(run_id)
        with self._broker.reachable():
            return bool(result.ready())

    def _require_broker_and_workers(self, run_id: str) -> None:
        """That the broker still has the run's steps, and that someone is left to take them."""
        self._broker.require_memory_of(run_id)
        silence = time.monotonic() - self._workers_seen
        if silence > BEAT_SECONDS and self._broker.workers():
            self._workers_seen = time.monotonic()
        elif silence > PATIENCE_SECONDS:
            require_workers(self._broker)


class _SentStep:
    """What Dagster's loop polls, in place of Celery's result.

    A step that fails returns its events like any other. A task that raises is a worker's fault,
    after which the loop would spin for ever if other steps were due, so `ready` raises instead.
    """

    def __init__(self, key: str, result: AsyncResult, has_ended: Callable[[], bool]) -> None:
        self._key, self._result, self._has_ended = key, result, has_ended
        self._revoked = False

    def revoke(self) -> None:
        """Workers drop the steps of a run that has ended, so they need not be told."""
        self._revoked = True

    def ready(self) -> bool:
        if self._revoked:
            return True
        if not self._has_ended():
            return False
        if isinstance(error := self._result.result, WorkerLostError):
            raise RecourseError(
                f"Step {self._key} killed the process that ran it, twice ({error}). "
                "Check that the workers have enough memory."
            )
        if isinstance(error, Exception):
            raise error
        return True

    def get(self) -> list[str]:
        if self._revoked:
            raise TaskRevokedError
        return list(self._result.result)
