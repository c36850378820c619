"""The chapter on allocation: what the budget does, what a gap costs, and the other methods."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recourse_assets.report import style
from recourse_assets.report.charts import Chart, whole_numbers
from recourse_assets.report.groups import Table
from recourse_assets.report.records import Evidence, Result
from recourse_assets.report.summary import (
    budget_unit,
    could_be_chance,
    counted_groups,
    has_many_gaps,
    in_money,
)
from recourse_assets.report.wording import (
    BLANK,
    amount,
    clip,
    count,
    counted,
    decimal,
    limit_points,
    points,
    quoted,
    share,
)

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


def chapter(evidence: Evidence) -> dict[str, Any]:
    allocation = evidence.allocation
    assert allocation is not None
    facts, groups, many_gaps = (
        allocation.facts,
        counted_groups(allocation),
        has_many_gaps(allocation),
    )
    grouped = facts["gap_before"] is not None
    charts = [key_chart(allocation)]
    if grouped and facts["with_plan"]:
        charts.append(_approvals(allocation))
        if not many_gaps:
            uses_weight = facts["max_gap"] is None and facts["method"] == "aviator"
            charts += [_weights(allocation) if uses_weight else None, _frontier(allocation)]
    advantaged = evidence.table and evidence.table.facts["advantaged"]
    is_pair = not many_gaps and len(groups) == 2
    is_blind = many_gaps and facts["max_gap"] is None
    return {
        "facts": facts,
        "grouped": grouped,
        "many_gaps": many_gaps,
        "is_exact": not many_gaps and facts["method"] == "aviator",
        "looks_at_groups": grouped and not is_blind and facts["method"] != "cheapest",
        "lowest_ratios": _lowest_ratios(allocation) if many_gaps else {},
        "signed": is_pair and advantaged in set(groups["group"]) and advantaged,
        "could_be_chance": could_be_chance(facts),
        "unit": budget_unit(allocation),
        "in_money": in_money(allocation),
        "method": METHODS["cheapest" if is_blind else facts["method"]],
        "charts": list(filter(None, charts)),
        "beside_blind": _beside_blind(allocation),
        "gap_prices": _gap_prices(allocation),
        "helped": _helped(allocation),
    }


def key_chart(allocation: Result) -> Chart | None:
    """The gap against the budget; without groups, the approvals."""
    if not allocation.facts["with_plan"]:
        return None
    return _approvals(allocation) if allocation.facts["gap_before"] is None else _gaps(allocation)


def _beside_blind(allocation: Result) -> Table | None:
    if "gaps" not in allocation.tables:
        return None
    facts = allocation.facts
    rows: list[list[Any]] = [
        ["People helped", BLANK, count(facts["funded"]), count(facts["blind_funded"])],
        ["Spent", BLANK, amount(facts["spend"]), amount(facts["blind_spend"])],
    ]
    for row in allocation.tables["gaps"].query("counted").itertuples():
        name = (
            f"Gap by {clip(row.attribute)}",
            f"{clip(row.reference)} less {clip(row.group)}, points",
        )
        rows.append([name, *map(points, (row.gap_before, row.gap, row.gap_blind))])
    return ["Outcome", "Now", "This allocation", "Group-blind"], rows


def _gap_prices(allocation: Result) -> Table | None:
    """For the targets that were missed, one row gives the nearest gap that wasn't."""
    if "gap_prices" not in allocation.tables:
        return None
    prices = allocation.tables["gap_prices"]
    rows: list[list[Any]] = []
    for row in prices[prices["met"]].itertuples():
        blind = (
            f"{amount(row.blind_budget)}, for {counted(int(row.blind_funded))}"
            if pd.notna(row.blind_budget)
            else "never gets there"
        )
        rows.append(
            [f"{limit_points(row.target)} points", amount(row.budget), count(row.funded), blind]
        )
    for row in prices[~prices["met"]].head(1).itertuples():
        hint = "the nearest found" if has_many_gaps(allocation) else "the nearest in reach"
        name = f"{amount(100 * abs(row.gap))} points", hint
        rows.append([name, amount(row.budget), count(row.funded), BLANK])
    budget = f"Least budget ({budget_unit(allocation)})"
    return ["Target gap", budget, "People", "Group-blind budget"], rows


def _lowest_ratios(allocation: Result) -> dict[str, str]:
    """The widest gap can be in a group's favour, so its ratio need not be the lowest."""
    rates = allocation.tables["groups"][["attribute", "group", "rate_before", "rate_after"]]
    rows, lowest = allocation.tables["gaps"].query("counted").merge(rates), {}
    for when, rate, gap in (
        ("before", "rate_before", "gap_before"),
        ("after", "rate_after", "gap"),
    ):
        if len(ratios := (rows[rate] / (rows[rate] + rows[gap])).dropna()):
            row = rows.loc[ratios.idxmin()]
            lowest[when] = (
                f"{decimal(ratios.min())}, for {quoted(row['group'])} by {clip(row['attribute'])}"
            )
    return lowest


def _helped(allocation: Result) -> Table:
    groups = allocation.tables["groups"]
    rows = [
        [
            (clip(row.group), clip(row.attribute))
            if has_many_gaps(allocation)
            else clip(row.group),
            count(row.people),
            *map(share, (row.rate_before, row.rate_after)),
            count(row.funded),
            amount(row.spend),
        ]
        for row in groups.itertuples()
    ]
    return ["Group", "People", "Approved now", "Approved after", "Helped", "Spent"], rows


def _gaps(allocation: Result) -> Chart:
    outcomes, widest = _at_the_budget(allocation), has_many_gaps(allocation)
    return _sweep(
        allocation,
        lambda rows: 100 * (abs(rows["gap"]) if widest else rows["gap"]),
        f"The {'widest gap' if widest else 'gap'}, by budget",
        "Nearer zero is more equal.",
        "; ".join(f"{name} {points(row.gap)} points" for name, row in outcomes.items()),
        GAP,
    )


def _approvals(allocation: Result) -> Chart:
    outcomes = _at_the_budget(allocation)
    return _sweep(
        allocation,
        lambda rows: rows["funded"],
        "Extra approvals, by budget",
        "Higher means more people approved.",
        "; ".join(f"{name} {count(row.funded)}" for name, row in outcomes.items()),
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
    facts, methods = allocation.facts, _methods(allocation)
    budget, budgets = facts["budget"], allocation.tables["sweep"]["budget"]
    end = facts.get("axis_end") or max(
        budgets.quantile(SHOWN_SHARE, interpolation="higher"), budget
    )
    chosen = pd.DataFrame({"gap": [facts["gap_after"]], "funded": [facts["funded"]]})
    least = allocation.tables["gap_prices"] if has_many_gaps(allocation) else None

    def draw(axes: "Axes") -> None:
        axes.axhline(0, color=style.GREY, linewidth=0.8)
        axes.axvline(budget, color=style.INK, linewidth=0.8)
        for place, (name, rows) in enumerate(methods.items()):
            rows = rows[rows["budget"] <= end]
            look: dict[str, Any] = {"linestyle": style.DASHES[place], "zorder": 9 - place}
            axes.plot(rows["budget"], value(rows), label=name, **look)
        if least is not None:
            axes.plot(least["budget"], value(least), "o", markersize=4, label="Least for a target")
        axes.plot(budget, value(chosen), "D", color=style.INK, zorder=10, label="This allocation")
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
        legend_rows=(len(methods) + 2 + (least is not None)) // 2,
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
