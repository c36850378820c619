"""How a step's artifact is made, and whether the stored one will do."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from math import ceil
from typing import Any

from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.step import Step
from recourse_assets.storage.artifacts import Artifact, Contents
from recourse_assets.storage.fingerprints import code_version, fingerprint

# Every chunk reads the partition's inputs, so their number must not grow with the table.
MOST_CHUNKS = 64

Rows = tuple[int, int]
"""The first row of a chunk, and the one after its last."""
Receipt = dict[str, Any]
"""What a chunk tells the step that finishes, as JSON."""


@dataclass(frozen=True)
class Chunks:
    """Work that can be cut up, so that one large partition spreads over workers."""

    split: Callable[[Scope], list[Rows]]
    """No chunks at all when there is nothing to do."""
    work: Callable[[Scope, Rows], Receipt]
    finish: Callable[[Scope, list[Receipt]], Artifact]


@dataclass(frozen=True)
class Recipe:
    make: Callable[[Scope], Artifact] | Chunks
    skip: Callable[[Scope], str | None] = lambda scope: None
    """Why there is nothing to make."""
    also: Callable[[Scope], Any] = lambda scope: None
    """What it depends on that no declaration can name, such as a library's version."""


def recipe_of(step: Step) -> Recipe:
    recipe: Recipe = getattr(import_module(f"recourse_assets.{_module(step)}"), _name(step))
    return recipe


def code_of(step: Step) -> str:
    return code_version(_module(step))


def _module(step: Step) -> str:
    return f"pipeline.{step.recipe.partition(':')[0]}"


def _name(step: Step) -> str:
    return step.recipe.partition(":")[2]


def materialise(partition: Partition, asset: str, *, buy: bool = True) -> Artifact:
    """One step, from its inputs as they are stored. Only its chunks can spend."""
    scope = Scope.of(partition, asset)
    make = recipe_of(scope.step).make
    if not isinstance(make, Chunks):
        return make(scope)
    chunks = make.split(scope) if buy or not scope.step.spends else []
    return make.finish(scope, [make.work(scope, rows) for rows in chunks])


def fingerprint_of(scope: Scope, *volatile: Any) -> str:
    recipe = recipe_of(scope.step)
    if reason := recipe.skip(scope):
        return fingerprint(["skipped", reason])
    return fingerprint(scope.declared(), recipe.also(scope), volatile, code_of(scope.step))


def is_fresh(scope: Scope) -> bool:
    return bool(scope.project.artifacts.fresh(scope.key(scope.step.name), fingerprint_of(scope)))


def refresh(scope: Scope, build: Callable[[], Contents], *volatile: Any) -> Artifact:
    """The stored artifact if nothing that it depends on has changed, else a new one."""
    reason = recipe_of(scope.step).skip(scope)
    return scope.project.artifacts.refresh(
        scope.key(scope.step.name),
        fingerprint_of(scope, *volatile),
        (lambda: Contents(skipped=reason)) if reason else build,
    )


def storing(build: Callable[[Scope], Contents]) -> Callable[[Scope], Artifact]:
    """The `make` of a step that only has to build its contents."""
    return lambda scope: refresh(scope, lambda: build(scope))


def cut(rows: int, unit: int, most: int = MOST_CHUNKS) -> list[Rows]:
    """Even chunks whose size is a multiple of `unit`; one empty chunk for no rows."""
    size = unit * max(1, ceil(rows / unit / most))
    return [(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]
