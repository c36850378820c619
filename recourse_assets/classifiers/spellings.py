"""Finding by trial how a model spells the levels that it doesn't record.

A function, or an encoder behind an opaque step, may know the level "12" as the number 12. Given
the other spelling it raises or, worse, scores every level alike.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.inputs import Input
from recourse_assets.classifiers.levels import YES_NO_SPELLINGS, typed_levels
from recourse_assets.classifiers.outputs import NotAChance, Output
from recourse_assets.classifiers.wiring import Wiring

Scores = Callable[[Wiring, Floats], Floats | None]


def respelled(wiring: Wiring, model: Any, output: Output, rows: Floats) -> Wiring:
    """The wiring under which the model scores `rows`, and tells apart all the levels that it can.

    If it scores them under none, that is `wiring` itself.
    """
    scores = partial(_scores, model, output)
    working = (each for each in _styles(wiring) if scores(each, rows[:1]) is not None)
    wiring = next(working, wiring)
    for place, column in enumerate(wiring.inputs):
        if spellings := _spellings(column):
            trials = (_with(wiring, {place: each}) for each in (column.spelling, *spellings))
            wiring = next((w for w in trials if _tells_apart(scores, w, column, rows)), wiring)
    return wiring


def _spellings(column: Input) -> list[tuple[Any, ...]]:
    """The choices for a column whose spelling is open. The empty one is that of `Dataset.X`."""
    if not column.spelling_is_open:
        return []
    if column.feature.kind == "binary":
        return [(), *YES_NO_SPELLINGS]
    return [(), typed] if (typed := typed_levels(column.feature)) else []


def _styles(wiring: Wiring) -> Iterator[Wiring]:
    """All levels spelled one way and all yes/no features one way, in a frame and then an array."""
    choices = {place: _spellings(column) for place, column in enumerate(wiring.inputs)}
    containers = (True, False) if wiring.container_is_open else (wiring.as_frame,)
    seen = set()
    for as_frame, answer, level in product(containers, range(1 + len(YES_NO_SPELLINGS)), (0, 1)):
        chosen = {
            place: spellings[level if wiring.inputs[place].feature.has_levels else answer]
            for place, spellings in choices.items()
            if spellings
        }
        if (style := (as_frame, *chosen.values())) not in seen:
            seen.add(style)
            yield replace(_with(wiring, chosen), as_frame=as_frame)


def _with(wiring: Wiring, spellings: dict[int, tuple[Any, ...]]) -> Wiring:
    inputs = (
        replace(column, spelling=spellings.get(place, column.spelling))
        for place, column in enumerate(wiring.inputs)
    )
    return replace(wiring, inputs=tuple(inputs))


def _tells_apart(scores: Scores, wiring: Wiring, column: Input, rows: Floats) -> bool:
    count = len(column.feature.levels) or 2
    varied = np.repeat(rows, count, axis=0)
    varied[:, column.position] = np.tile(np.arange(count), len(rows))
    found = scores(wiring, varied)
    # A network's rounding can depend on a row's place in the batch.
    return found is not None and not np.allclose(found, found[::count].repeat(count), atol=1e-6)


def _scores(model: Any, output: Output, wiring: Wiring, rows: Floats) -> Floats | None:
    try:
        found = output.scores(model, wiring.feed(rows))
    except NotAChance:
        raise
    except Exception:  # A user's model can fail in any way.
        return None
    return found if np.isfinite(found).all() else None
