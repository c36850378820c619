"""Work that can be cut up, so that one large partition spreads over workers."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Any

from recourse_assets.pipeline.partition import Partition
from recourse_assets.storage.artifacts import Artifact

# Every chunk reads the partition's inputs, so their number must not grow with the table.
MOST_CHUNKS = 64

Rows = tuple[int, int]
"""The first row of a chunk, and the one after its last."""
Receipt = dict[str, Any]
"""What a chunk tells the step that finishes, as JSON."""


@dataclass(frozen=True)
class ChunkedStep:
    split: Callable[[Partition], list[Rows]]
    """No chunks at all when there is nothing to do."""
    work: Callable[[Partition, Rows], Receipt]
    finish: Callable[[Partition, list[Receipt]], Artifact]

    def __call__(self, at: Partition) -> Artifact:
        return self.finish(at, [self.work(at, rows) for rows in self.split(at)])


def cut(rows: int, unit: int) -> list[Rows]:
    """Even chunks whose size is a multiple of `unit`; one empty chunk for no rows."""
    size = unit * max(1, ceil(rows / unit / MOST_CHUNKS))
    return [(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]
