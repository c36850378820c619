"""Doing pieces of work in a process each, and hearing of them as if they ran in turn.

The processes are forked from a server that has only imported modules, so the imports are paid for
once, and no thread or connection is inherited.
"""

import gc
import multiprocessing
import os
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from multiprocessing import forkserver
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.partition import Progress, Watcher, unwatched

T = TypeVar("T")
Work = Callable[[Watcher], Iterable[T]]
"""It and its results are pickled."""


def start_importing(modules: Sequence[str]) -> None:
    """Returns at once."""
    # The server must find the modules that this process does, and not files in the user's folder.
    os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(sys.path))
    forkserver.set_forkserver_preload(["recourse_assets.pipeline.importing", *modules])
    forkserver.ensure_running()


def side_by_side(
    works: Mapping[str, Work[T]], at_once: int, watcher: Watcher, lost: Callable[[str, int], T]
) -> Iterator[T]:
    """The results in the order of `works`. A process that dies gives `lost(name, exit code)`."""
    processes = [_Process(name, work) for name, work in works.items()]
    waiting = deque(processes)
    running: dict[Any, _Process] = {}
    try:
        for first in processes:
            first.follow(watcher)
            while first.results or not first.has_ended:
                while waiting and len(running) < at_once:
                    running[waiting[0].start()] = waiting[0]
                    waiting.popleft()
                if first.results:
                    yield first.results.popleft()
                    continue
                for pipe in wait(running):
                    running[pipe].listen()
                    if running[pipe].has_ended:
                        del running[pipe]
            if code := first.process.exitcode:
                yield lost(first.name, code)
    finally:
        for each in running.values():
            each.process.kill()  # It would ignore SIGTERM if this process does.
            each.process.join()


class _Process:
    def __init__(self, name: str, work: Work[Any]) -> None:
        self.name, self.has_ended = name, False
        self.results: deque[Any] = deque()
        self._pipe, self._far_end = multiprocessing.Pipe(duplex=False)
        arguments = (work, self._far_end)
        self.process = multiprocessing.get_context("forkserver").Process(target=_do, args=arguments)
        self._doing = name
        self._watcher: Watcher = lambda doing: unwatched
        self._progress: Progress = unwatched

    def start(self) -> Connection:
        self.process.start()
        self._far_end.close()
        return self._pipe

    def follow(self, watcher: Watcher) -> None:
        self._watcher, self._progress = watcher, watcher(self._doing)

    def listen(self) -> None:
        try:
            kind, content = self._pipe.recv()
        except (EOFError, OSError):
            self._pipe.close()
            self.process.join()
            self.has_ended = True
            return
        match kind:
            case "doing":
                self._doing, self._progress = content, self._watcher(content)
            case "progress":
                self._progress(*content)
            case "warning":
                warnings.warn(content, stacklevel=1)
            case "result":
                self.results.append(content)
            case "mistake":
                raise RecourseError(content)


def _do(work: Work[Any], pipe: Connection) -> None:
    gc.freeze()
    gc.enable()
    threadpool_limits(1, "blas")  # Its threads would spin on the other processes' cores.
    one_at_a_time = threading.Lock()

    def tell(kind: str, content: Any) -> None:
        try:
            with one_at_a_time:
                pipe.send((kind, content))
        except BrokenPipeError:
            os._exit(1)  # The command was killed.

    def watch(doing: str) -> Progress:
        tell("doing", doing)
        return lambda done, total: tell("progress", (done, total))

    warnings.showwarning = lambda message, *where, **more: tell("warning", str(message))
    try:
        for result in work(watch):
            tell("result", result)
    except RecourseError as error:
        tell("mistake", str(error))
    except KeyboardInterrupt:
        sys.exit(1)
