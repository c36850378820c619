"""What stands in the way of the people for whom it is proven that no plan exists."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recourse_assets.arrays import Floats, Mask
from recourse_assets.config.features import Feature
from recourse_assets.config.planning import declared_range
from recourse_assets.decision.approval import BARE_CUTOFF, Decision
from recourse_assets.decision.grid import Grid
from recourse_assets.decision.moves import changed, may_make
from recourse_assets.search.best_effort import exact_searcher
from recourse_assets.search.findings import Findings
from recourse_assets.search.tasks import Found, Searcher, Task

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

    @classmethod
    def none(cls, findings: Findings) -> Self:
        rules = np.zeros((3, *findings.before.broken.shape), dtype=bool)
        people = np.zeros(findings.task.start.shape, dtype=bool)
        return cls(rules[0], rules[1], np.zeros(len(people), dtype=bool), rules[2], people)


@dataclass(frozen=True, eq=False)
class ObstacleFinder:
    """Asks easier questions: of one rule alone, of the score alone, and with finer steps."""

    decision: Decision
    threads: int

    def __call__(self, findings: Findings) -> Obstacles:
        obstacles, stuck = Obstacles.none(findings), findings.impossible
        if not stuck.any():
            return obstacles
        task, broken = findings.task, findings.before.broken
        by_policy = stuck & ~findings.highest.has_plan & broken.any(axis=1)
        obstacles.score[:] = stuck & ~by_policy
        for column in np.flatnonzero(broken[by_policy].any(axis=0)):
            alone = _cheapest(self._rules_alone[column], task, by_policy & broken[:, column])
            obstacles.unreachable[:, column] = alone.proven & ~alone.has_plan
        only_together = by_policy & ~obstacles.unreachable.any(axis=1)
        obstacles.conflicting[only_together] = broken[only_together]

        if self.decision.data.config.policy and obstacles.score.any():
            nearest = _cheapest(self._score_alone, task, obstacles.score)
            rows = nearest.has_plan
            plans = self.decision.assess_plans(
                task.start[rows], nearest.chosen[rows], task.limits[rows]
            )
            obstacles.against_score[rows] = plans.broken
        movable = (task.limits.rise + task.limits.fall > 0) & self._is_coarse
        if (suspects := stuck & movable.any(axis=1)).any():
            between = _cheapest(self._between_steps, task, suspects)
            if (rows := between.has_plan).any():
                chosen = between.chosen[rows]
                obstacles.coarse[rows] = _off_steps(self.decision, self._finer, task[rows], chosen)
        return obstacles

    @cached_property
    def _rules_alone(self) -> list[Searcher]:
        return [self._searcher(self.decision.policy_alone(rule)) for rule in self.decision.policy]

    @cached_property
    def _score_alone(self) -> Searcher:
        return self._searcher(self.decision.with_settings(policy=()))

    @cached_property
    def _between_steps(self) -> Searcher:
        return self._searcher(self._finer)

    @cached_property
    def _is_coarse(self) -> Mask:
        features, is_read = self.decision.data.features.values(), bool(self.decision.scorer.form)
        return is_read & np.array([_finest_step(spec) < (spec.step or 0) for spec in features])

    @cached_property
    def _finer(self) -> Decision:
        data = self.decision.data
        features = {
            name: spec.model_copy(update={"step": _finest_step(spec)}) if coarse else spec
            for (name, spec), coarse in zip(data.features.items(), self._is_coarse, strict=True)
        }
        return Decision(self.decision.scorer, data.with_rules(features=features))

    def _searcher(self, easier: Decision) -> Searcher:
        return exact_searcher(easier, None, self.threads)


def _cheapest(searcher: Searcher, task: Task, who: Mask) -> Found:
    found = Found.nothing(*task.start.shape)
    found[who] = searcher.cheapest(task[who], BARE_CUTOFF)
    return found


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
