"""A whole cluster on this machine: Postgres, Redis, workers and the UI.

The home's SQLite label store is merged into Postgres at the start, and Postgres into it at the
end. In between, the cluster's URLs are published in the home, where every command finds them.
"""

import json
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from recourse_assets.defs.cluster import processes, servers
from recourse_assets.defs.cluster.broker import Broker
from recourse_assets.defs.cluster.processes import RunningProgram
from recourse_assets.defs.serving import require_free
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.store import LabelStore
from recourse_assets.labelling.store.copying import merge
from recourse_assets.storage.atomic import write_atomically
from recourse_assets.storage.locations import (
    ARTIFACTS,
    BROKER,
    DAGSTER_DATABASE,
    LABEL_STORE,
    ClusterFolder,
    own_label_store,
)

RECOURSE = [sys.executable, "-m", "recourse_assets.cli"]
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
STOP_SECONDS = 300


class LocalCluster:
    def __init__(self, home: Path, say: Callable[[str], None]) -> None:
        self._home, self._folder, self._say = home, ClusterFolder(home), say
        self._path = self._folder.path
        self._starter = self._path / "starter.json"

    def serve(self, workers: int, port: int) -> None:
        """Until Ctrl-C, or until the end of a part that the others can't do without."""
        if taken := [name for name in (BROKER, DAGSTER_DATABASE, LABEL_STORE) if os.getenv(name)]:
            raise RecourseError(
                f"`recourse cluster` starts servers of its own. Unset {' and '.join(taken)}, or "
                "use your servers with `recourse worker` and `recourse ui`."
            )
        servers.find_postgres(), servers.find_redis()
        for number in STOP_SIGNALS:
            signal.signal(number, _interrupt_once)
        with suppress(KeyboardInterrupt), self._alone():
            require_free(port)
            self._say("Starting Postgres, Redis, the workers and the UI.")
            try:
                with ExitStack() as started:
                    self._run(started, workers, port)
            finally:
                _ignore_interrupts()
                self._hand_back()

    def stop(self) -> None:
        """End the home's cluster, or finish the ending of one that was killed."""
        if starter := processes.recorded_process(self._starter):
            starter.terminate()
            processes.wait_for([starter], STOP_SECONDS)
        with self._alone():
            self._hand_back()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Holds the home's cluster lock, with nothing left running from an earlier start."""
        self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            held = FileLock(self._folder.lock).acquire(timeout=1)
        except Timeout:
            raise RecourseError(
                f"A cluster is running on {self._home} already. `recourse cluster --stop` ends it."
            ) from None
        with held:
            processes.record_process(self._starter, os.getpid())
            try:
                self._stop_clients()
                processes.stop(self._path.glob("*.pid"))
                yield
            finally:
                self._starter.unlink()

    def _run(self, started: ExitStack, count: int, port: int) -> None:
        def start(name: str, *arguments: str) -> RunningProgram:
            program = processes.running(name, [*RECOURSE, *arguments], self._path)
            return started.enter_context(program)

        database = started.enter_context(servers.postgres(self._path))
        _merge(own_label_store(self._home), database.url)
        queue = started.enter_context(servers.redis(self._path))
        settings = {BROKER: queue.url, DAGSTER_DATABASE: database.url, LABEL_STORE: database.url}
        settings[ARTIFACTS] = os.getenv(ARTIFACTS, "")
        write_atomically(self._folder.published, json.dumps(settings).encode())
        names = [f"worker-{number + 1}" for number in range(count)]
        workers = [start(name, "worker", "--name", name) for name in names]
        ui = start("ui", "ui", "--port", str(port))
        started.callback(self._stop_clients)

        broker = Broker(queue.url)
        for worker in workers:
            worker.wait_until(lambda: broker.workers() >= count or _any_ended(workers))
        ui.wait_until(lambda: socket.create_connection((servers.HOST, port)).close())
        self._say(
            f"The cluster is ready, with {count} worker{'s' * (count > 1)} and the UI on "
            f"http://{servers.HOST}:{port}. Every command on this home now uses it.\n"
            f"Logs are in {self._path}. Stop it with Ctrl-C."
        )
        self._watch([database.program, queue.program, ui], workers)

    def _watch(self, essential: list[RunningProgram], workers: list[RunningProgram]) -> None:
        while True:
            for worker in [each for each in workers if each.has_ended]:
                workers.remove(worker)
                if not workers:
                    raise worker.fault("has ended, and was the last worker")
                self._say(f"{worker.name} has ended, and the others take over. See {worker.log}.")
            for program in essential:
                if program.has_ended:
                    raise program.fault("has ended")
            time.sleep(1)

    def _stop_clients(self) -> None:
        """All at once, and before the servers, in which they have their last answers to store."""
        processes.stop([*self._path.glob("worker-*.pid"), *self._path.glob("ui.pid")])

    def _hand_back(self) -> None:
        """On a new port, so that no run that is still going can add to what is being copied."""
        if self._folder.published.exists():
            with servers.postgres(self._path) as database:
                _merge(database.url, own_label_store(self._home))
            self._folder.published.unlink()


def _merge(source: str, target: str) -> None:
    with LabelStore(source) as one, LabelStore(target) as other:
        merge(one, other, replace_frozen=True)


def _any_ended(programs: list[RunningProgram]) -> bool:
    return any(program.has_ended for program in programs)


def _interrupt_once(*_: object) -> None:
    _ignore_interrupts()
    raise KeyboardInterrupt


def _ignore_interrupts() -> None:
    """So that stopping isn't cut short. Programs started later would inherit SIG_IGN."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
