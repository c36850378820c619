"""The chapter on where the figures come from, and how they have moved."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from recourse_assets.config.decision import as_written
from recourse_assets.report import style
from recourse_assets.report.charts import Chart
from recourse_assets.report.records import Evidence
from recourse_assets.report.wording import count, decimal, points, share

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LATEST_EVALUATIONS = 10
PLOTTED_EVALUATIONS = 120
MOST_NOTES = 30


def chapter(evidence: Evidence) -> dict[str, Any]:
    history = evidence.history.tables["history"] if evidence.history else pd.DataFrame()
    notes = [notice.text for notice in evidence.notices if notice.kind == "note"]
    return {
        "stated_cutoff": as_written(evidence.settings.cutoff),
        "notes": notes[:MOST_NOTES],
        "more_notes": max(0, len(notes) - MOST_NOTES),
        "evaluations": len(history),
        "history_rows": [_row(row) for row in history[::-1][:LATEST_EVALUATIONS].itertuples()],
        "charts": [_history_chart(history.tail(PLOTTED_EVALUATIONS))] if len(history) > 2 else [],
    }


def _row(row: Any) -> list[str]:
    return [
        f"{pd.Timestamp(row.evaluated):%Y-%m-%d %H:%M}",
        f"{count(row.rejected)} of {count(row.people)}",
        share(row.no_plan),
        points(row.gap),
        decimal(row.auc),
        f"{count(row.still_pass)} of {count(row.issued_plans)}"
        if row.issued_plans
        else "none issued",
    ]


def _history_chart(history: pd.DataFrame) -> Chart:
    series = {
        "Rejected": history["rejected"] / history["people"],
        "Of those, with no plan": history["no_plan"],
        "Gap between groups": history["gap"].astype(float),
        "Plans that still pass": history["still_pass"] / history["issued_plans"],
    }
    series = {name: values for name, values in series.items() if values.notna().any()}
    days = history["evaluated"].str[:10].tolist()

    def draw(axes: "Axes") -> None:
        for (name, values), dashes in zip(series.items(), style.DASHES, strict=False):
            axes.plot(100 * values.to_numpy(), linestyle=dashes, label=name)
        axes.set_xticks([0, len(days) - 1], [days[0], days[-1]])
        axes.margins(x=0.12)

    return Chart(
        "The headline figures over time",
        "Level lines mean that little has changed. A step marks new people, rules or models.",
        f"From {days[0]} to {days[-1]}: "
        + "; ".join(f"{n} {share(v.iloc[0])} to {share(v.iloc[-1])}" for n, v in series.items()),
        draw,
        "Evaluations, in order",
        "Share (%)",
        legend_rows=(len(series) + 1) // 2,
    )
