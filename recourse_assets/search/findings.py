"""All the searches that some people need: for each aim, for the best score, for alternatives."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.decision.approval import Aim, Assessment, Decision
from recourse_assets.decision.moves import changed
from recourse_assets.search.tasks import Found, Searcher, Task, Tick

MARGIN_SHARES = (1, 0.5, 0)
"""Someone who can't reach the whole margin aims at half of it, and then at the bare cutoff."""


@dataclass(frozen=True, eq=False)
class Findings:
    """All that the searches found out about some people."""

    task: Task
    before: Assessment
    margin: Floats
    """The part of the margin that each person's plans keep; NaN without a plan."""
    plans: list[Found]
    highest: Found

    @property
    def impossible(self) -> Mask:
        return self.before.rejected & self.plans[0].proven & ~self.plans[0].has_plan


def search_batch(
    searcher: Searcher, decision: Decision, task: Task, alternatives: int, tick: Tick
) -> Findings:
    config, before = decision.data.config, decision.assess(task.start)
    tick(int((~before.rejected).sum()))
    first, margin = _within_margin(searcher, task, before.rejected, Aim(config.margin), tick)
    findings = Findings(task, before, margin, [first], Found.nothing(*task.start.shape))
    if (stuck := findings.impossible).any():
        findings.highest[stuck] = searcher.highest(task[stuck])
    while len(findings.plans) < alternatives:
        findings.plans.append(_next_alternative(searcher, task, findings.plans, margin))
    return findings


def search_tiers(searcher: Searcher, decision: Decision, findings: Findings) -> tuple[Ints, Found]:
    def search(who: Mask, aim: Aim) -> Found:
        return _within_margin(searcher, findings.task, who, aim)[0]

    return plans_to_tiers(search, decision, findings)


def plans_to_tiers(
    search: Callable[[Mask, Aim], Found], decision: Decision, findings: Findings
) -> tuple[Ints, Found]:
    """For the approved, the position of the next of the config's tiers or -1, and a plan to it."""
    config, before = decision.data.config, findings.before
    scores = config.sign * np.array(list(config.tiers.values()))
    ahead = np.where(before.passes()[:, None] & (before.score[:, None] <= scores), scores, np.inf)
    tier = np.where(np.isfinite(ahead).any(axis=1), ahead.argmin(axis=1), -1)
    found = Found.nothing(*findings.task.start.shape)
    for position, score in enumerate(scores):
        if (who := tier == position).any():
            found[who] = search(who, Aim(config.margin, score))[who]
    return tier, found


def _within_margin(
    searcher: Searcher, task: Task, who: Mask, whole: Aim, tick: Tick | None = None
) -> tuple[Found, Floats]:
    """Plans that keep as much of the margin as they can, and how much that is."""
    found, kept = Found.nothing(*task.start.shape), np.full(len(task), np.nan)
    waiting, in_doubt = who.copy(), np.zeros(len(task), dtype=bool)
    for margin in dict.fromkeys(share * whole.margin for share in MARGIN_SHARES):
        if waiting.any():
            found[waiting] = searcher.cheapest(task[waiting], replace(whole, margin=margin), tick)
        kept[waiting & found.has_plan], tick = margin, None
        waiting &= ~found.has_plan
        in_doubt |= waiting & ~found.proven
    # A plan for a lower aim is not the proven answer while a higher aim may be within reach.
    found.proven[in_doubt & found.has_plan] = False
    return found, kept


def _next_alternative(searcher: Searcher, task: Task, plans: list[Found], kept: Floats) -> Found:
    taken = np.stack([changed(task.start, plan.chosen) for plan in plans], axis=1)
    task, found = replace(task, taken=taken), Found.nothing(*task.start.shape)
    for margin in np.unique(kept[plans[-1].has_plan]):
        rows: Mask = plans[-1].has_plan & (kept == margin)
        found[rows] = searcher.cheapest(task[rows], Aim(margin))
    return found
