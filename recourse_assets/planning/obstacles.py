"""What stands in the way of the people for whom it is proven that no plan exists."""

from dataclasses import dataclass

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.config.features import Feature
from recourse_assets.config.planning import declared_range
from recourse_assets.decision.approval import BARE_CUTOFF, Decision
from recourse_assets.decision.grid import Grid
from recourse_assets.decision.moves import changed, may_make
from recourse_assets.search.best_effort import exact_searcher
from recourse_assets.search.findings import Findings
from recourse_assets.search.tasks import Found, Task

FINEST_STEPS = 2000
"""In a feature's range, when looking for a plan between its steps."""


@dataclass(frozen=True, eq=False)
class Obstacles:
    """One row a person, all False unless they are `impossible`. Rules are the policy's."""

    unreachable: Mask
    """The rules that no allowed plan meets."""
    conflicting: Mask
    """Broken rules that can each be met, but not along with the others."""
    score: Mask
    """Whether the policy can be met, and the score then can't pass."""
    against_score: Mask
    """If the score alone can pass, the rules that the nearest such plan breaks."""
    coarse: Mask
    """The features between whose steps a plan lies."""


def find_obstacles(decision: Decision, findings: Findings, threads: int) -> Obstacles:
    task, stuck, broken = findings.task, findings.impossible, findings.before.broken

    def cheapest(easier: Decision, who: Mask) -> Found:
        found = Found.nothing(*task.start.shape)
        if who.any():
            found[who] = exact_searcher(easier, None, threads).cheapest(task[who], BARE_CUTOFF)
        return found

    by_policy = stuck & ~findings.highest.has_plan & broken.any(axis=1)
    by_score = stuck & ~by_policy
    unreachable, against_score = np.zeros((2, *broken.shape), dtype=bool)
    for column, rule in enumerate(decision.policy):
        alone = cheapest(decision.policy_alone(rule), by_policy & broken[:, column])
        unreachable[:, column] = alone.proven & ~alone.has_plan
    if decision.data.config.policy and by_score.any():
        lawless = cheapest(decision.with_settings(policy=()), by_score)
        rows = lawless.has_plan
        plans = decision.assess_plans(task.start[rows], lawless.chosen[rows], task.limits[rows])
        against_score[rows] = plans.broken

    coarse = np.zeros(task.start.shape, dtype=bool)
    if finer := _with_finer_steps(decision, task[stuck]):
        between = cheapest(finer, stuck)
        rows = between.has_plan
        coarse[rows] = _off_steps(decision, finer, task[rows], between.chosen[rows])
    conflicting = broken & (by_policy & ~unreachable.any(axis=1))[:, None]
    return Obstacles(unreachable, conflicting, by_score, against_score, coarse)


def _with_finer_steps(decision: Decision, task: Task) -> Decision | None:
    """None if these people may move nothing that has a coarse step."""
    data, movable = decision.data, np.any(task.limits.rise + task.limits.fall > 0, axis=0)
    finer = {
        name: feature.model_copy(update={"step": step})
        for (name, feature), moves in zip(data.features.items(), movable, strict=True)
        if moves and feature.step and (step := _finest_step(feature)) < feature.step
    }
    if not finer or decision.scorer.form is None:
        return None
    return Decision(decision.scorer, data.with_rules(features={**data.features, **finer}))


def _finest_step(feature: Feature) -> float:
    low, high = declared_range(feature) or (0, 0)
    least = max((high - low) / FINEST_STEPS, 1 if feature.kind == "integer" else 1e-9)
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
    return float(steps[steps >= least][0])


def _off_steps(decision: Decision, finer: Decision, task: Task, chosen: Floats) -> Mask:
    """The changes of these plans that fail once they are rounded to their step, either way."""
    off = np.zeros(chosen.shape, dtype=bool)
    for column, feature in enumerate(decision.data.features.values()):
        grid, own = Grid.of(feature), chosen[:, column].copy()
        off[:, column] = changed(task.start[:, column], own) & (grid.floor(own) != own)
        for rounded in (grid.floor(own), grid.ceil(own)) if off[:, column].any() else ():
            trial = chosen.copy()
            trial[:, column] = rounded
            works = off[:, column] & may_make(finer.data, task.start, trial, task.limits)
            works[works] = finer.assess_plans(
                task.start[works], trial[works], task.limits[works]
            ).passes()
            chosen[works], off[works, column] = trial[works], False
    return off
