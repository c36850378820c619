"""All the searches that some people need: for each aim, for the best score, for alternatives."""

from dataclasses import dataclass, replace

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.classifiers.forms import Scorer
from recourse_assets.decision.moves import changed
from recourse_assets.search.tasks import Found, Searcher, Task, Tick


@dataclass(frozen=True, eq=False)
class Findings:
    """All that the searches found out about some people."""

    start: Floats
    score: Floats
    """NaN where the classifier refuses the row."""
    rejected: Mask
    full_aim: float
    aim: Floats
    plans: list[Found]
    highest: Found


def search_batch(
    searcher: Searcher,
    scorer: Scorer,
    task: Task,
    aims: tuple[float, ...],
    alternatives: int,
    tick: Tick,
) -> Findings:
    score = scorer.score_encoded(task.start)
    rejected = score <= aims[-1]
    tick(int((~rejected).sum()))

    first, aim = Found.nothing(*task.start.shape), np.full(len(task), np.nan)
    waiting, in_doubt = rejected.copy(), np.zeros(len(task), dtype=bool)
    for target in aims:
        if waiting.any():
            first[waiting] = searcher.cheapest(
                task[waiting], target, tick if target == aims[0] else None
            )
        aim[waiting & first.has_plan] = target
        waiting &= ~first.has_plan
        in_doubt |= waiting & ~first.proven
    # A plan for a lower aim is not the proven answer while a higher aim may be within reach.
    first.proven[in_doubt & first.has_plan] = False

    highest, stuck = Found.nothing(*task.start.shape), waiting & first.proven
    if stuck.any():
        highest[stuck] = searcher.highest(task[stuck])
    plans = [first]
    while len(plans) < alternatives:
        plans.append(_next_alternative(searcher, task, plans, aim))
    return Findings(task.start, score, rejected, aims[0], aim, plans, highest)


def _next_alternative(searcher: Searcher, task: Task, plans: list[Found], aim: Floats) -> Found:
    taken = np.stack([changed(task.start, plan.chosen) for plan in plans], axis=1)
    task, found = replace(task, taken=taken), Found.nothing(*task.start.shape)
    for target in np.unique(aim[plans[-1].has_plan]):
        rows: Mask = plans[-1].has_plan & (aim == target)
        found[rows] = searcher.cheapest(task[rows], target)
    return found
