"""Everything that the `fairness_allocation` asset stores and the report draws."""

from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.allocation.allocate import METHODS, Allocator
from recourse_assets.allocation.goals import default_lam
from recourse_assets.allocation.pool import running_total
from recourse_assets.allocation.population import EVERYONE
from recourse_assets.allocation.result import Allocation
from recourse_assets.arrays import Floats
from recourse_assets.config.allocation import AllocationSettings

DEFAULT_SHARE = 0.1
DEFAULT_BUDGET_RULE = "enough for one in ten of the people with a plan, at the median cost"
CLOSED_GAP = 0.01
LAM_FACTORS = (0, 0.01, 0.1, 0.3, 1, 3, 10, 30, 100, 1000)
FRONTIER_POINTS = 200
FRONTIER_POINTS_MANY_GROUPS = 25  # Each is a search of its own.


def allocation_tables(
    people: pd.DataFrame, *, settings: AllocationSettings, advantaged: str | None
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables "sweep", "lambdas", "frontier", "groups" and "chosen", and the headline figures.

    `people` has a row a person and the columns approved, score, cost, plan_cost, l1_cost and,
    optionally, group. Without a group, gaps are NaN in the tables and None in the headline.
    """
    grouped = "group" in people
    allocator = Allocator(
        cost=people["cost"],
        approved=people["approved"],
        score=people["score"],
        group=people.get("group"),
        advantaged=advantaged if grouped else None,
    )
    rejected = people[~people["approved"].astype(bool)]
    costs = rejected["cost"].to_numpy(np.float64, na_value=np.nan)
    costs = np.sort(costs[np.isfinite(costs)])
    result, budget, rule = _headline_allocation(allocator, settings, costs)
    lam = default_lam(len(people)) if settings.lam is None else settings.lam
    lams = (
        {lam, *(default_lam(len(people)) * factor for factor in LAM_FACTORS)} if grouped else {lam}
    )
    points = FRONTIER_POINTS if len(result.per_group) <= 2 else FRONTIER_POINTS_MANY_GROUPS
    curves = {
        "sweep": _sweep(allocator, _budgets(costs, budget, settings.sweep_steps), lam, grouped),
        "lambdas": pd.DataFrame(
            {"lam": each, "budget": budget} | _figures(allocator.allocate(budget=budget, lam=each))
            for each in sorted(lams)
        ),
        "frontier": allocator.frontier(budget=budget, points=points),
    }
    tables = {name: t if grouped else t.assign(gap=np.nan) for name, t in curves.items()} | {
        "groups": _groups(result, rejected),
        "chosen": pd.DataFrame({"chosen": result.chosen}, index=people.index),
    }
    headline = {
        "people": len(people),
        "rejected": len(rejected),
        "with_plan": len(costs),
        "method": settings.method,
        "budget": budget,
        "budget_rule": rule,
        "lam": lam,
        "max_gap": settings.max_gap,
        "funded": result.funded,
        "spend": result.spend,
        "goal_met": result.goal_met,
        "message": result.message,
    }
    return tables, headline | _fairness(allocator, result, settings.max_gap)


def _headline_allocation(
    allocator: Allocator, settings: AllocationSettings, costs: Floats
) -> tuple[Allocation, float, str]:
    """The allocation that the settings ask for, its budget, and where that budget came from."""
    budget, rule = settings.budget, "set in the config"
    if budget is None and settings.max_gap is None:
        median = float(np.median(costs)) if len(costs) else 0.0
        budget, rule = float(np.ceil(DEFAULT_SHARE * len(costs))) * median, DEFAULT_BUDGET_RULE
    result = allocator.allocate(
        budget=budget,
        lam=settings.lam,
        max_gap=settings.max_gap,
        method=settings.method,
        solver=settings.solver,
    )
    if budget is None:
        return result, result.spend, "the least that brings the gap to max_gap, or nearest to it"
    return result, budget, rule


def _budgets(costs: Floats, headline: float, steps: int) -> list[float]:
    """What even shares of the plans cost, cheapest first: a few dear plans can't stretch these."""
    counts = np.linspace(0, len(costs), steps + 1).round().astype(np.int64)
    return sorted({headline, *running_total(costs)[counts].tolist()})


def _sweep(allocator: Allocator, budgets: list[float], lam: float, grouped: bool) -> pd.DataFrame:
    return pd.DataFrame(
        {"method": method, "budget": budget}
        | _figures(allocator.allocate(budget=budget, lam=lam, method=method))
        for method in (METHODS if grouped else ("aviator", "masage"))
        for budget in budgets
    )


def _figures(result: Allocation) -> dict[str, Any]:
    return {name: getattr(result, name) for name in ("spend", "funded", "gap", "approvals")}


def _groups(result: Allocation, rejected: pd.DataFrame) -> pd.DataFrame:
    costs = rejected[["cost", "plan_cost", "l1_cost"]].astype(float).replace(np.inf, np.nan)
    group = rejected["group"].to_numpy() if "group" in rejected else np.full(len(costs), EVERYONE)
    medians = costs.groupby(group).median().add_prefix("median_").reindex(result.per_group.index)
    return result.per_group.join(medians).reset_index().astype({"group": str})


def _fairness(allocator: Allocator, result: Allocation, max_gap: float | None) -> dict[str, Any]:
    grouped = len(result.per_group) > 1
    target = CLOSED_GAP if max_gap is None else max_gap
    closing = allocator.allocate(max_gap=target) if grouped else result
    figures = {
        "gap_before": result.gap_before,
        "gap_after": result.gap,
        "closing_target": target,
        "closing_met": closing.goal_met,
        "closing_budget": closing.spend,
        "closing_funded": closing.funded,
        "closing_gap": closing.gap,
    }
    for when, impact in (("before", result.impact_ratio_before), ("after", result.impact_ratio)):
        names = (f"ratio_{when}", f"ratio_{when}_low", f"ratio_{when}_high")
        figures |= dict(zip(names, impact, strict=True))
    return {name: v if grouped and not isnan(v) else None for name, v in figures.items()}
