"""Dagster's Celery executor, which here ends a run with a reason where it would wait for ever."""

import time
from collections.abc import Iterator
from typing import Any

import dagster as dg
from celery.exceptions import TaskRevokedError, WorkerLostError
from celery.result import AsyncResult
from dagster._core.execution.retries import RetryMode
from dagster_celery import core_execution_loop
from dagster_celery.executor import CeleryExecutor, _submit_task

from recourse_assets.defs.cluster.agreement import announce
from recourse_assets.defs.cluster.broker import BEAT_SECONDS, Broker
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.project import Project

PATIENCE_SECONDS = 30
"""How long a run outlasts the absence of every worker, as while they restart."""

# Each step waits for the loop's next turn, and most steps take less than its usual second.
core_execution_loop.TICK_SECONDS = 0.2


def celery_executor(project: Project) -> dg.ExecutorDefinition:
    """It takes no run config, which Dagster stores and shows, because the URL has a password."""

    @dg.executor(name="celery", requirements=dg.multiple_process_executor_requirements())
    def on_workers(_: dg.InitExecutorContext) -> dg.Executor:
        return _Executor(project)

    return on_workers


def require_workers(broker: Broker) -> None:
    if not broker.workers():
        raise RecourseError(
            f"No worker is listening to the broker at {broker.place}. Start one with "
            "`recourse worker`, and run again."
        )


class _Executor(CeleryExecutor):
    def __init__(self, project: Project) -> None:
        self._project, self._broker = project, Broker(project.locations.broker or "")
        self._workers_seen = time.monotonic()
        super().__init__(RetryMode.ENABLED, **self._broker.celery_arguments())

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        announce(self._project, plan_context.run_id)
        yield from core_execution_loop.core_celery_execution_loop(
            plan_context, execution_plan, step_execution_fn=self._submit
        )

    def _submit(self, app: Any, context: Any, step: Any, *routing: Any) -> "_SentStep":
        self._broker.workers()  # Celery takes minutes to give up on a broker that has gone.
        return _SentStep(step.key, _submit_task(app, context, step, *routing), self)

    def look_at(self, result: AsyncResult) -> bool:
        """Whether it is ready, as long as there is anyone left to work on it."""
        silence = time.monotonic() - self._workers_seen
        if silence > PATIENCE_SECONDS:
            require_workers(self._broker)
        if silence > BEAT_SECONDS and self._broker.workers():
            self._workers_seen = time.monotonic()
        with self._broker.reachable():
            return bool(result.ready())


class _SentStep:
    """What Dagster's loop polls, in place of Celery's result.

    A step that fails returns its events like any other. A task that raises is a worker's fault,
    after which the loop would spin for ever if other steps were due, so `ready` raises instead.
    """

    def __init__(self, key: str, result: AsyncResult, executor: _Executor) -> None:
        self._key, self._result, self._executor = key, result, executor
        self._revoked = False

    def revoke(self) -> None:
        """Workers drop the steps of a run that has ended, so they need not be told."""
        self._revoked = True

    def ready(self) -> bool:
        if self._revoked:
            return True
        if not self._executor.look_at(self._result):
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
