"""The chapter on allocation: the groups, the methods, the weight λ and the frontier."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recourse_assets.report import style
from recourse_assets.report.charts import Chart, whole_numbers
from recourse_assets.report.records import Evidence, Result
from recourse_assets.report.summary import budget_unit, in_money
from recourse_assets.report.wording import LEARNED, amount, clip, count, points, share

if TYPE_CHECKING:
    from matplotlib.axes import Axes

METHODS = {
    "aviator": "Best balance",
    "avatar": "Group behind first",
    "masage": "Nearest the cutoff",
    "cheapest": "Cheapest first",
}
GAP = "Gap (percentage points)"
SHOWN_SHARE = 0.9  # of the plans; the dearest few would squeeze the rest into a corner

Column = tuple[str, Callable[[Any], str]]
"""A stored column, and how to word its values."""


def chapter(evidence: Evidence) -> dict[str, Any]:
    allocation = evidence.allocation
    assert allocation is not None
    facts, groups = allocation.facts, allocation.tables["groups"]
    grouped = facts["gap_before"] is not None
    charts = [key_chart(allocation)]
    if grouped and facts["with_plan"]:
        charts += [_approvals(allocation), _weights(allocation), _frontier(allocation)]
    columns = _group_columns(evidence, allocation)
    advantaged = evidence.table and evidence.table.facts["advantaged"]
    return {
        "facts": facts,
        "grouped": grouped,
        "signed": len(groups) == 2 and advantaged in set(groups["group"]) and advantaged,
        "unit": budget_unit(allocation),
        "in_money": in_money(allocation),
        "method": METHODS[facts["method"]],
        "charts": list(filter(None, charts)),
        "group_head": ["Group", *columns],
        "group_rows": [
            [clip(row["group"]), *(words(row[name]) for name, words in columns.values())]
            for _, row in groups.iterrows()
        ],
        "dearest": _dearest(groups),
    }


def key_chart(allocation: Result) -> Chart | None:
    """The gap against the budget; without groups, the approvals."""
    if not allocation.facts["with_plan"]:
        return None
    return _approvals(allocation) if allocation.facts["gap_before"] is None else _gaps(allocation)


def _group_columns(evidence: Evidence, allocation: Result) -> dict[str, Column]:
    cost = evidence.plans.facts["cost"] if evidence.plans else ""
    columns: dict[str, Column] = {
        "People": ("people", count),
        "Approved now": ("rate_before", share),
        "Approved after": ("rate_after", share),
        "Helped": ("funded", count),
        "Spent": ("spend", amount),
        "Rejected with no plan": ("no_plan_share", share),
        f"Median {'learned' if cost in LEARNED else 'plan'} cost": ("median_plan_cost", amount),
    }
    if cost != "l1":
        columns["Median L1 cost"] = ("median_l1_cost", amount)
    if in_money(allocation):
        columns["Median cost in money"] = ("median_cost", amount)
    return columns


def _dearest(groups: pd.DataFrame) -> list[str]:
    """The group whose plans cost most, by their own cost and by L1; empty where those agree."""
    costs = groups.set_index("group")[["median_plan_cost", "median_l1_cost"]].dropna()
    if (costs.nunique() < 2).any():
        return []
    names = costs.idxmax().tolist()
    return names if names[0] != names[1] else []


def _gaps(allocation: Result) -> Chart:
    at = _at_the_budget(allocation)
    return _sweep(
        allocation,
        lambda rows: 100 * rows["gap"],
        "The gap, by budget",
        "Nearer zero is more equal.",
        "; ".join(f"{name} {points(row.gap)} points" for name, row in at.items()),
        GAP,
    )


def _approvals(allocation: Result) -> Chart:
    at = _at_the_budget(allocation)
    return _sweep(
        allocation,
        lambda rows: rows["funded"],
        "Extra approvals, by budget",
        "Higher means more people approved.",
        "; ".join(f"{name} {count(row.funded)}" for name, row in at.items()),
        "People helped",
    )


def _methods(allocation: Result) -> dict[str, pd.DataFrame]:
    """With no groups to balance, the best balance is the cheapest first."""
    sweep, names = allocation.tables["sweep"], dict(METHODS)
    if allocation.facts["gap_before"] is None:
        names["aviator"] = names.pop("cheapest")
    rows = {name: sweep[sweep["method"] == method] for method, name in names.items()}
    return {name: each for name, each in rows.items() if len(each)}


def _at_the_budget(allocation: Result) -> dict[str, Any]:
    return {
        name: rows.loc[(rows["budget"] - allocation.facts["budget"]).abs().idxmin()]
        for name, rows in _methods(allocation).items()
    }


def _sweep(
    allocation: Result,
    value: Callable[[pd.DataFrame], pd.Series],
    title: str,
    reading: str,
    figures: str,
    y_label: str,
) -> Chart:
    methods, budget = _methods(allocation), allocation.facts["budget"]
    budgets = allocation.tables["sweep"]["budget"]
    end = max(budgets.quantile(SHOWN_SHARE, interpolation="higher"), budget)

    def draw(axes: "Axes") -> None:
        axes.axhline(0, color=style.GREY, linewidth=0.8)
        axes.axvline(budget, color=style.INK, linewidth=0.8)
        for place, (name, rows) in enumerate(methods.items()):
            rows = rows[rows["budget"] <= end]
            look: dict[str, Any] = {"linestyle": style.DASHES[place], "zorder": 9 - place}
            axes.plot(rows["budget"], value(rows), label=name, **look)
        axes.set_xlim(left=0)
        if y_label != GAP:
            whole_numbers(axes, "y")

    return Chart(
        title,
        f"{reading} Each line is one way of choosing people; the upright line is the budget used.",
        f"{title}. At a budget of {amount(budget)}: {figures}.",
        draw,
        f"Budget ({budget_unit(allocation)})",
        y_label,
        legend_rows=(len(methods) + 1) // 2,
    )


def _weights(allocation: Result) -> Chart:
    """Evenly spaced, because no scale holds both 0 and values that span five powers of ten."""
    rows, used = allocation.tables["lambdas"], allocation.facts["lam"]
    places, gaps = np.arange(len(rows)), 100 * rows["gap"].to_numpy()
    multiples = rows["lam"] / (used or rows["lam"][rows["lam"] > 0].min())
    changes = rows["funded"].diff().ne(0).to_numpy()

    def draw(axes: "Axes") -> None:
        axes.axhline(0, color=style.GREY, linewidth=0.8)
        axes.axvline(int((rows["lam"] - used).abs().argmin()), color=style.INK, linewidth=0.8)
        axes.plot(places, gaps, "o-", markersize=4)
        for place in places[changes]:
            words = style.plain_number(rows["funded"].iloc[place])
            above: dict[str, Any] = {"textcoords": "offset points", "ha": "right", "fontsize": 7.5}
            axes.annotate(words, (place, gaps[place]), (2, 5), **above)
        axes.set_xticks(places, [f"{each:.3g}".replace("e+03", "k") for each in multiples], size=8)
        axes.margins(x=0.1, y=0.15)
        axes.grid(False, axis="x")

    first, last = rows.iloc[0], rows.iloc[-1]
    return Chart(
        "The weight on approvals (λ)",
        "With the same budget, a higher weight helps more people (the numbers) and minds the gap "
        "less. The upright line is the weight in use.",
        f"With no weight on approvals, {count(first.funded)} are helped and the gap is "
        f"{points(first.gap)} points; with the most, {count(last.funded)} and {points(last.gap)}.",
        draw,
        f"Weight, as a multiple of {'the one in use' if used else 'the least above 0'}",
        GAP,
    )


def _frontier(allocation: Result) -> Chart:
    rows, facts = allocation.tables["frontier"], allocation.facts

    def draw(axes: "Axes") -> None:
        marker = "o" if len(rows) < 20 else ""
        gaps = 100 * rows["gap"].abs()
        axes.plot(gaps, rows["funded"], marker=marker, markersize=4, label="Best possible")
        chosen = 100 * abs(facts["gap_after"]), facts["funded"]
        axes.plot(*chosen, "D", color=style.ORANGE, label="This allocation", clip_on=False)
        axes.set_xlim(left=0)
        whole_numbers(axes, "y")

    first, last = rows.iloc[0], rows.iloc[-1]
    return Chart(
        "Approvals against the gap",
        "The line is the most people that this budget can help for each size of gap. Up and to "
        "the left is better.",
        f"This budget can help from {count(first.funded)} people at a gap of "
        f"{points(abs(first.gap))} points to {count(last.funded)} at {points(abs(last.gap))}.",
        draw,
        "Size of the gap (percentage points)",
        "People helped",
        legend_rows=1,
    )
