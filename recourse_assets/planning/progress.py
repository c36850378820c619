"""Telling a caller how far a search has got."""

from collections.abc import Callable
from dataclasses import dataclass

Progress = Callable[[int, int], None]
"""Told how many people are done, and how many there are."""


@dataclass
class ProgressCounter:
    """Turns ticks into calls of `progress`. Nobody is the last until their batch is finished."""

    progress: Progress | None
    total: int
    done: int = 0

    def add(self, people: int) -> None:
        self.report(max(self.done, min(self.done + people, self.total - 1)))

    def report(self, done: int) -> None:
        self.done = done
        if self.progress:
            self.progress(done, self.total)
