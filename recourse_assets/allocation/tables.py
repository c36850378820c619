"""Everything that the `fairness_allocation` asset stores and the report draws."""

from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.allocation.allocate import METHODS, Allocator
from recourse_assets.allocation.goals import default_lam
from recourse_assets.allocation.pool import running_total
from recourse_assets.allocation.result import Allocation
from recourse_assets.arrays import Floats
from recourse_assets.config.allocation import AllocationSettings
from recourse_assets.groups.estimates import medians

DEFAULT_SHARE = 0.1
DEFAULT_BUDGET_RULE = "enough for one in ten of the people with a plan, at the median cost"
CLOSED_GAP = 0.01
TARGETS = (0.2, 0.1, 0.05, 0.02, CLOSED_GAP)
ROOM = 1.25
"""Plots end this far past the dearest budget that the report names."""
NEAR_STEPS = 10
LAM_FACTORS = (0, 0.01, 0.1, 0.3, 1, 3, 10, 30, 100, 1000)
FRONTIER_POINTS = 200
FRONTIER_POINTS_MANY_GROUPS = 25  # Each is a search of its own.


def allocation_tables(
    allocator: Allocator, people: pd.DataFrame, settings: AllocationSettings
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables that docs/allocation.md lists, and the headline figures.

    `people` are the allocator's, with the columns cost, plan_cost and l1_cost. Without groups to
    compare, gaps are NaN in the tables and None in the headline.
    """
    grouped, population = allocator.has_gaps, allocator.people
    costs = population.cost[population.cheapest_first]
    result, budget, rule = _headline_allocation(allocator, settings, costs)
    blind = allocator.allocate(budget=budget, method="cheapest")
    lam = default_lam(len(people)) if settings.lam is None else settings.lam
    target = CLOSED_GAP if settings.max_gap is None else settings.max_gap
    prices = _gap_prices(allocator, result.gap_before, target) if grouped else pd.DataFrame()
    shown = ROOM * max([budget, *prices.get("budget", ())])
    budgets = _budgets(costs, budget, shown, settings.sweep_steps)
    curves = {"sweep": _sweep(allocator, budgets, settings)}
    if population.sole_attribute:
        points = FRONTIER_POINTS if len(result.per_group) <= 2 else FRONTIER_POINTS_MANY_GROUPS
        curves["lambdas"] = _lambdas(allocator, budget, lam)
        curves["frontier"] = allocator.frontier(budget=budget, points=points)
    tables = {name: t if grouped else t.assign(gap=np.nan) for name, t in curves.items()} | {
        "groups": _groups(allocator, result, people),
        "chosen": pd.DataFrame({"chosen": result.chosen, "blind": result.blind}, people.index),
    }
    if grouped:
        tables |= {"gaps": result.gaps.reset_index(), "gap_prices": prices}
    headline = {
        "people": len(people),
        "rejected": int((~population.approved).sum()),
        "with_plan": len(costs),
        "method": settings.method,
        "budget": budget,
        "budget_rule": rule,
        "lam": lam,
        "max_gap": settings.max_gap,
        "funded": result.funded,
        "spend": result.spend,
        "bound": result.bound,
        "bounds_spend": settings.budget is None and settings.max_gap is not None,
        "goal_met": result.goal_met,
        "message": result.message,
        "blind_funded": blind.funded,
        "blind_spend": blind.spend,
        "axis_end": shown,
    }
    return tables, headline | _fairness(result, blind, prices, target)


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


def _gap_prices(allocator: Allocator, gap: float, goal: float) -> pd.DataFrame:
    """The least spend for ever narrower gaps, and what it would take with no regard to groups."""
    rows: list[dict[str, Any]] = []
    for target in sorted({goal, *(each for each in TARGETS if each < abs(gap))}, reverse=True):
        if not rows or rows[-1]["met"]:  # Past what can be reached, the answer stays the same.
            least = allocator.allocate(max_gap=target)
            blind = allocator.allocate(max_gap=target, method="cheapest")
        rows.append(
            {
                "target": target,
                "met": least.goal_met,
                "budget": least.spend,
                "funded": least.funded,
                "gap": least.gap,
                "blind_budget": blind.spend if blind.goal_met else np.nan,
                "blind_funded": blind.funded if blind.goal_met else np.nan,
            }
        )
    return pd.DataFrame(rows)


def _budgets(costs: Floats, headline: float, shown: float, steps: int) -> list[float]:
    """What even shares of the plans cost, cheapest first, and some more where the gap closes."""
    counts = np.linspace(0, len(costs), steps + 1).round().astype(np.int64)
    near = np.linspace(0, shown, min(steps, NEAR_STEPS) + 1)
    return sorted({headline, *running_total(costs)[counts].tolist(), *near.tolist()})


def _sweep(
    allocator: Allocator, budgets: list[float], settings: AllocationSettings
) -> pd.DataFrame:
    """The chosen method keeps the headline's goal, so that the two agree at its budget."""
    methods = METHODS if allocator.has_gaps else ("aviator", "masage")
    rows = []
    for method in methods if allocator.people.sole_attribute else ("cheapest",):
        max_gap = settings.max_gap if method == settings.method else None
        for budget in budgets:
            found = allocator.allocate(
                budget=budget, lam=settings.lam, max_gap=max_gap, method=method
            )
            rows.append({"method": method, "budget": budget} | _figures(found))
    return pd.DataFrame(rows)


def _lambdas(allocator: Allocator, budget: float, lam: float) -> pd.DataFrame:
    usual = default_lam(len(allocator.people.cost))
    others = [usual * factor for factor in LAM_FACTORS] if allocator.has_gaps else []
    return pd.DataFrame(
        {"lam": each, "budget": budget} | _figures(allocator.allocate(budget=budget, lam=each))
        for each in sorted({lam, *others})
    )


def _figures(result: Allocation) -> dict[str, Any]:
    return {name: getattr(result, name) for name in ("spend", "funded", "gap", "approvals")}


def _groups(allocator: Allocator, result: Allocation, people: pd.DataFrame) -> pd.DataFrame:
    population = allocator.people
    attributes = [sole] if (sole := population.sole_attribute) else population.attributes
    table = result.per_group.reset_index().astype({"group": str})
    for name in ("cost", "plan_cost", "l1_cost"):
        costs = np.where(population.approved, np.nan, people[name].to_numpy(float, na_value=np.nan))
        table[f"median_{name}"] = np.concatenate([medians(a, costs).value for a in attributes])
    return table.assign(
        attribute=[each.name for each in attributes for _ in each.labels],
        counted=np.concatenate([each.counted for each in attributes]),
    )


def _fairness(
    result: Allocation, blind: Allocation, prices: pd.DataFrame, target: float
) -> dict[str, Any]:
    closing: dict[str, Any] = next(
        (row for row in prices.to_dict("records") if row["target"] == target), {}
    )
    figures = {
        "gap_before": result.gap_before,
        "gap_after": result.gap,
        "blind_gap": blind.gap,
        "closing_target": target,
        **{f"closing_{name}": closing.get(name) for name in ("met", "budget", "funded", "gap")},
    }
    for when, impact in (("before", result.impact_ratio_before), ("after", result.impact_ratio)):
        names = (f"ratio_{when}", f"ratio_{when}_low", f"ratio_{when}_high")
        figures |= dict(zip(names, impact, strict=True))
    return {name: v if closing and not pd.isna(v) else None for name, v in figures.items()}
