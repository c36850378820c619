"""Everything that is searched for a batch of people, before any of it is put in words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.costs.base import AdditiveCost, Cost
from recourse_assets.decision.approval import Decision
from recourse_assets.decision.limits import Limits
from recourse_assets.planning.obstacles import ObstacleFinder, Obstacles
from recourse_assets.planning.unpriced import priced_limits, withdraw_proofs
from recourse_assets.search.best_effort import BestEffortSearcher
from recourse_assets.search.findings import Findings, search_batch, search_tiers
from recourse_assets.search.tasks import Found, Task, Tick


@dataclass(frozen=True, eq=False)
class Solution:
    findings: Findings
    obstacles: Obstacles
    why_unproven: str
    unpriced: Mask
    """For each person, the features with a move whose stated price is blank."""
    tiers: tuple[Ints, Found] | None = None

    @cached_property
    def plans(self) -> list[Found]:
        """Cheapest first. After a search that proved nothing, a later plan may cost less."""
        plans = self.findings.plans
        if len(plans) == 1:
            return plans
        order = np.argsort([plan.cost for plan in plans], axis=0, kind="stable")
        # Proven plans are in order already, and must not swap places over a rounding of costs.
        settled = np.all([plan.proven | ~plan.has_plan for plan in plans], axis=0)
        order[:, settled] = np.c_[: len(plans)]
        ordered = [Found.nothing(*plan.chosen.shape) for plan in plans]
        for place, sources in zip(ordered, order, strict=True):
            for source in np.unique(sources):
                place[sources == source] = plans[source][sources == source]
        ordered[0].proven[:], ordered[0].bound[:] = plans[0].proven, plans[0].bound
        return ordered


class PlanSolver:
    """It keeps what its searches prepare, and nothing of the people."""

    def __init__(self, decision: Decision, cost: Cost, threads: int) -> None:
        self.decision, self._cost = decision, cost
        self._searcher = BestEffortSearcher(decision, cost, threads)
        self._find_obstacles = ObstacleFinder(decision, threads)

    def solve(
        self, start: Floats, limits: Limits, names: Any, alternatives: int, tick: Tick
    ) -> Solution:
        """`names` are what errors call the people."""
        decision, searcher = self.decision, self._searcher
        limits, unpriced = priced_limits(self._cost, decision.data, start, names, limits)
        findings = search_batch(searcher, decision, Task.of(start, limits), alternatives, tick)
        tiers = search_tiers(searcher, decision, findings) if decision.data.config.tiers else None
        if unpriced.any():
            for found in [*findings.plans, *(tiers or ())[1:]]:
                withdraw_proofs(found, unpriced)
            findings.highest.score[unpriced.any(axis=1)] = np.nan
        return Solution(
            findings, self._find_obstacles(findings), self._why_unproven, unpriced, tiers
        )

    @cached_property
    def _why_unproven(self) -> str:
        if self.decision.scorer.form is None:
            why = self.decision.scorer.why_opaque.rstrip(".")
            return f"Not proven, as the classifier can't be read: {why}."
        if not isinstance(self._cost, AdditiveCost):
            return "Not proven, as the cost doesn't add up by feature."
        return "Not proven, as a limit was reached."
