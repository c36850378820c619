"""Plots of what a cost believes. `audit` is the result of `metric_table`."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recourse_assets.report import style
from recourse_assets.report.charts import Chart, bars
from recourse_assets.report.records import Result
from recourse_assets.report.wording import (
    LEARNED,
    Glossary,
    amount,
    cost_name,
    cost_unit,
    count,
    quoted,
    share,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_FEATURES = 12
MOST_TRENDS = 4
BARRED = " (no plan may ask for this)"
VISIBLE_TREND = 1.05  # the dearest start over the cheapest


def rows_of(audit: Result, table: str, cost: str | None = None) -> pd.DataFrame:
    """By default those of the cost that prices the plans."""
    rows = audit.tables[table]
    return rows[rows["cost"] == (cost or audit.facts["cost"])]


def shown_features(audit: Result, glossary: Glossary) -> dict[str, str]:
    """Columns and their names: what a plan may change, then what is fixed, each hardest first."""
    ranked = rows_of(audit, "ranking")["feature"].tolist()
    allowed = _both_ends([name for name in ranked if not glossary.is_fixed(name)], MOST_FEATURES)
    fixed = _both_ends(list(filter(glossary.is_fixed, ranked)), MOST_FEATURES - len(allowed))
    names = {name: glossary.name(name) for name in allowed}
    return names | {name: f"Fixed: {glossary.name(name)}" for name in fixed}


def _both_ends(names: list[str], most: int) -> list[str]:
    if len(names) <= most:
        return names
    return names[: most - most // 2] + names[len(names) - most // 2 :]


def feature_chart(audit: Result, glossary: Glossary) -> Chart | None:
    cost = audit.facts["cost"]
    everything = rows_of(audit, "ranking").set_index("feature")["mean_cost"]
    if everything.empty:
        return None
    shown = shown_features(audit, glossary)
    own, names = everything[list(shown)], list(shown.values())
    series = {cost_name(cost): own}
    reading = "A longer bar is harder. A step is one standard deviation, or a switch of category."
    if cost != "l1":
        plain = rows_of(audit, "ranking", "l1").set_index("feature")["mean_cost"]
        series["L1 distance, rescaled"] = (
            plain[own.index] * everything.mean() / plain[everything.index].mean()
        )
        reading += " L1 is scaled to the same average."
    if len(own) < len(everything):
        reading += f" These are the hardest and the easiest of {len(everything)}."
    return Chart(
        "The cost of changing each feature",
        reading,
        "The cost of one step: "
        + "; ".join(f"{name} {amount(value)}" for name, value in zip(names, own, strict=True)),
        lambda axes: bars(axes, names, series, amount),
        f"Cost of one step ({cost_unit(audit.facts)})",
        height=0.2 + 0.4 * len(own),
        legend_rows=len(series) - 1,
    )


def trend_charts(audit: Result, glossary: Glossary) -> list[Chart]:
    """The steepest trends, with the moves that a plan may ask for first."""
    trends = []
    for (name, way), curve in rows_of(audit, "curves").groupby(["feature", "direction"]):
        low, high = curve["mean_cost"].min(), curve["mean_cost"].max()
        if high > VISIBLE_TREND * low:
            trends.append((not glossary.allows(name, way), low / high, name, way, curve))
    trends.sort(key=lambda trend: trend[:2])
    return [
        _trend_chart(*trend[2:], glossary, cost_unit(audit.facts)) for trend in trends[:MOST_TRENDS]
    ]


def _trend_chart(name: str, way: str, curve: pd.DataFrame, glossary: Glossary, unit: str) -> Chart:
    starts, costs = curve["start"].to_numpy(), curve["mean_cost"].to_numpy()
    levels = glossary.features[name].levels if name in glossary.features else ()
    ends, short = starts[[0, -1]], style.label(glossary.name(name), 34)
    words = style.labels([levels[int(end)] if levels else _number(end) for end in ends], 24)
    first, last = map(quoted, words) if levels else words

    def draw(axes: "Axes") -> None:
        axes.plot(starts, costs, "o-", markersize=3.5)
        axes.set_ylim(0, 1.12 * costs.max())
        if levels:
            axes.set_xticks(ends, words)
            for tick, side in zip(axes.get_xticklabels(), ("left", "right"), strict=True):
                tick.set(horizontalalignment=side)
        elif np.all(starts == starts.round()):
            axes.locator_params("x", integer=True)

    return Chart(
        glossary.move(name, way) + ("" if glossary.allows(name, way) else BARRED),
        f"The same step costs {amount(costs[0])} starting at {first}, and "
        f"{amount(costs[-1])} starting at {last}. Under L1 the line would be level.",
        f"The cost of one step against its start: {', '.join(map(amount, costs))}.",
        draw,
        f"{short if short == glossary.name(name) else 'Value'} (at the start)",
        unit[0].upper() + unit[1:],
        height=1.15,
    )


def _number(value: float) -> str:
    return count(value) if value.is_integer() else amount(value)


def learning_chart(learning: Result, audit: Result) -> Chart | None:
    curve, agreement = learning.tables["learning_curve"], learning.tables["agreement"]
    if len(curve) < 2:
        return None
    plain = agreement.loc[agreement["cost"] == "l1", "agreement"].dropna()
    student = audit.facts["cost"] not in LEARNED

    def draw(axes: "Axes") -> None:
        middle, error = 100 * curve["agreement"], 196 * curve["error"]
        top = np.minimum(middle + error, 100)
        axes.fill_between(curve["labels"], middle - error, top, alpha=0.2, linewidth=0)
        axes.plot(curve["labels"], middle, "o-", markersize=4, label="Learned cost")
        if len(plain) and not student:
            level = 100 * plain.iloc[0]
            axes.axhline(level, color=style.AMBER, linestyle="--", label=cost_name("l1"))
        axes.set(xlim=(0, None), ylim=(min(50, axes.get_ylim()[0]), 101))

    return Chart(
        "How fast a student learns the distance" if student else "Would more labels help?",
        "A line that still climbs on the right would gain from more labels. The band is a 95% "
        "interval, and guessing scores 50%.",
        "Agreement with unseen labels: "
        + "; ".join(f"{share(r.agreement)} from {count(r.labels)}" for r in curve.itertuples()),
        draw,
        "Labels learned from",
        "Agreement (%)",
        height=1.7,
        legend_rows=1,
    )
