"""One line of progress on standard error, for whatever is being worked on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import (
    BarColumn,
    SpinnerColumn,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.progress import Progress as Bar

if TYPE_CHECKING:
    from recourse_assets.pipeline.partition import Progress, Watcher


@contextmanager
def progress_bar() -> Iterator["Watcher"]:
    """Lines printed to standard error meanwhile appear above the bar."""
    console = Console(stderr=True, soft_wrap=True)
    bar = Bar(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )

    def watch(work: str) -> "Progress":
        for earlier in bar.task_ids:
            bar.remove_task(earlier)
        task = bar.add_task(work, total=None)
        return lambda done, total: bar.update(task, completed=done, total=total)

    with bar:
        yield watch
