"""A Celery worker, which runs Dagster's steps with this machine's own home and config."""
# mypy: disable-error-code="import-untyped"

import logging
import os
import socket
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import Task, signals
from celery.exceptions import Ignore, SecurityWarning
from celery.worker import state

from recourse_assets.defs.cluster.agreement import require_agreement
from recourse_assets.defs.cluster.broker import BEAT_SECONDS, Broker
from recourse_assets.defs.cluster.dagster_internals import StepMessage, worker_app
from recourse_assets.defs.cluster.submitting import repository
from recourse_assets.defs.instance import open_instance
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.project import Project
from recourse_assets.storage.locations import DAGSTER_DATABASE

log = logging.getLogger(__name__)


def work(project: Project, name: str | None, processes: int, say: Callable[[str], None]) -> int:
    """Runs until interrupted, and returns Celery's exit code."""
    open_instance(project.locations).dispose()
    broker = Broker(project.locations.broker or "")
    name = f"{name or os.getpid()}@{socket.gethostname()}"
    app = worker_app(broker.celery_arguments(), _Step)
    stopped = threading.Event()
    # In the main process, since a step's compiled code can keep its own threads waiting.
    heart = threading.Thread(target=_beat, args=(broker, name, stopped), daemon=True)

    @signals.worker_ready.connect(weak=False)
    def ready(**_: Any) -> None:
        heart.start()
        say(f"Worker {name} is listening to {broker.place}. Stop it with Ctrl-C.")

    # Celery warns root of pickles, which it is not allowed to accept here.
    warnings.simplefilter("ignore", SecurityWarning)
    log.setLevel(logging.INFO)
    alone = dict.fromkeys(["without_gossip", "without_mingle", "without_heartbeat"], True)
    worker = app.Worker(hostname=name, concurrency=processes, quiet=True, **alone)
    try:
        worker.start()
    finally:
        stopped.set()
        with suppress(RecourseError):
            broker.leave(name)
    return int(worker.exitcode or 0)


def _beat(broker: Broker, name: str, stopped: threading.Event) -> None:
    while not stopped.is_set():
        in_hand = list(state.requests.values())
        with suppress(RecourseError):  # Celery reports the outage, and reconnects.
            broker.beat(name, [request.message.delivery_tag for request in in_hand])
        stopped.wait(BEAT_SECONDS)


class _Step(Task):
    """Around Dagster's task, whose arguments name folders of the machine that sent them."""

    throws = (RecourseError,)
    # When only the step's process dies, as for want of memory, the step gets one more try.
    retry_on_worker_lost, max_retries, default_retry_delay = True, 1, 0

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        sent = StepMessage(*arguments, **named)
        project, worker = Project.open(), self.request.hostname
        with open_instance(project.locations) as instance:
            run = instance.get_run_by_id(sent.run_id)
            own_arguments = sent.redirected(instance, repository(project))
        if run is None:
            raise RecourseError(
                f"Worker {worker} does not know this run. Give every machine the same "
                f"{DAGSTER_DATABASE}."
            )
        if run.is_finished or self.AsyncResult(self.request.id).ready():
            raise Ignore
        require_agreement(project, run.run_id, worker)
        log.info("Run %s: %s", run.run_id[:8], ", ".join(sent.step_keys))
        return self.run(*own_arguments)
