"""Programs that are started together, and can be ended even after their starter was killed."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from recourse_assets.errors import RecourseError
from recourse_assets.storage.atomic import write_atomically

START_SECONDS = 180
STOP_SECONDS = 30
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class RunningProgram:
    name: str
    process: subprocess.Popen[bytes]
    log: Path

    @property
    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def fault(self, what: str) -> RecourseError:
        lines = self.log.read_text(errors="replace").strip().splitlines()[-4:]
        return RecourseError("\n  ".join([f"{self.name} {what}. The end of {self.log}:", *lines]))

    def wait_until(self, ready: Callable[[], object]) -> None:
        """`ready` says no by returning False, or by raising a RecourseError or an OSError."""
        deadline = time.monotonic() + START_SECONDS
        while not self.has_ended and time.monotonic() < deadline:
            with suppress(RecourseError, OSError):
                if ready() is not False:
                    return
            time.sleep(POLL_SECONDS)
        raise self.fault("did not start")


@contextmanager
def running(
    name: str, command: Sequence[str], folder: Path, **options: Any
) -> Iterator[RunningProgram]:
    """In a session of its own, so that Ctrl-C reaches only its starter, which stops it in turn."""
    log, record = folder / f"{name}.log", folder / f"{name}.pid"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **options,
        )
    try:
        record_process(record, process.pid)
        yield RunningProgram(name, process, log)
    finally:
        stop([record])
        process.wait()


def record_process(record: Path, pid: int) -> None:
    write_atomically(record, json.dumps({"pid": pid, "born": _birth(pid)}).encode())


def recorded_process(record: Path) -> psutil.Process | None:
    """None if it has ended, even when another process has its id by now."""
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        known = json.loads(record.read_bytes())
        if _birth(known["pid"]) == known["born"]:
            return psutil.Process(known["pid"])
    return None


def stop(records: Iterable[Path]) -> None:
    """Ctrl-C for each recorded program at once; later, kill -9 for all that is left of them."""
    records = list(records)
    leaders = list(filter(None, map(recorded_process, records)))
    everyone = list(leaders)
    for leader in leaders:
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            everyone += leader.children(recursive=True)
            os.killpg(leader.pid, signal.SIGINT)
    wait_for(leaders, STOP_SECONDS)
    for process in everyone:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(everyone, STOP_SECONDS)
    for record in records:
        record.unlink(missing_ok=True)


def wait_for(processes: Sequence[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _birth(pid: int) -> float:
    """Counted from the boot, which keeps it the same when the clock is set."""
    return round(psutil.Process(pid).create_time() - psutil.boot_time(), 2)
