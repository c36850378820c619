"""The chapter on plans: examples, what is asked for, what it costs, and who has no way."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recourse_assets.config.features import Feature
from recourse_assets.datasets.wording import value_for_applicant
from recourse_assets.planning.plan_parts import plan_parts
from recourse_assets.report import margins, style
from recourse_assets.report.charts import Chart, bars, label_rows
from recourse_assets.report.records import Evidence
from recourse_assets.report.wording import Glossary, amount, clip, cost_unit, share

if TYPE_CHECKING:
    from matplotlib.axes import Axes

EVERYONE = "Everyone"
MOST_ROWS = 10
MOST_REASONS = 6
PERCENTILES = (10, 25, 50, 75, 90)


def chapter(evidence: Evidence) -> dict[str, Any]:
    plans = evidence.plans
    assert plans is not None
    glossary = Glossary(evidence.features)
    features, actions = evidence.features, evidence.settings.actions
    fixed = [name for name, feature in features.items() if feature.action == "fixed"]
    effects = {name for action in actions.values() for name in action.effects}
    followers = effects.intersection(fixed)
    asked = plans.asked.filter([name for name in features if name not in followers])
    charts = [
        _asked_chart(asked / max(1, plans.facts["with_plan"]), glossary),
        spread_chart(plans.spread, cost_unit(plans.facts)),
    ]
    worded = [*features.values(), *evidence.settings.derived_features.values()]
    return {
        "facts": plans.facts,
        "parts_of": partial(shown_parts, features=worded),
        "longest": {n: value_for_applicant(a.max, a.as_feature(n)) for n, a in actions.items()},
        "charts": filter(None, charts),
        "margin": margins.for_plans(evidence),
        "reasons": tally(plans.reasons),
        "stuck_tallies": {
            "Missing value to ask for": tally(plans.stuck.blanks),
            "Main reason, where no plan exists": tally(plans.stuck.reasons),
            "What blocks every plan": tally(plans.stuck.blockers),
        },
        "fixed": [glossary.name(name) for name in fixed if name not in followers],
    }


def tally(counts: pd.Series) -> list[tuple[str, int]]:
    """The commonest, and the rest in one row, so that the rows add up. "" is none given."""
    named = counts.drop("", errors="ignore").head(MOST_REASONS)
    rows = [(clip(why, 240), int(people)) for why, people in named.items()]
    rest = int(counts.sum() - named.sum())
    return [*rows, ("All others", rest)] if rows and rest else rows


def shown_parts(plan: str, features: Iterable[Feature]) -> dict[str, list[str]]:
    """A long part loses its last phrases, and a long phrase its middle."""
    parts = {}
    for heading, phrases in plan_parts(plan, features).items():
        shown = [each if len(each) <= 300 else f"{clip(each)} {each[-80:]}" for each in phrases]
        rest = [f"and {len(shown) - MOST_ROWS} more"] * (len(shown) > MOST_ROWS)
        parts[heading] = shown[:MOST_ROWS] + rest
    return parts


def cost_spread(planned: pd.DataFrame) -> pd.DataFrame:
    """`Plans.spread`, from the columns group and cost of the people with a plan."""
    costs = planned["cost"].groupby(planned["group"].fillna(EVERYONE))
    columns = {f"p{percent}": costs.quantile(percent / 100) for percent in PERCENTILES}
    return pd.DataFrame({"plans": costs.size(), **columns})


def spread_chart(spread: pd.DataFrame, unit: str) -> Chart | None:
    if spread.empty:
        return None
    shown = spread.nlargest(MOST_ROWS, "plans")

    def draw(axes: "Axes") -> None:
        rows = np.arange(len(shown))
        axes.hlines(rows, shown["p10"], shown["p90"], color=style.GREY, linewidth=1.2)
        axes.hlines(rows, shown["p25"], shown["p75"], color=style.BLUE, linewidth=9)
        axes.plot(shown["p50"], rows, "o", color="white", markeredgecolor=style.INK, markersize=6)
        axes.set_xlim(left=0)
        groups = style.labels([str(group) for group in shown.index], 24)
        names = [
            f"{group}: median {amount(row.p50)} ({row.plans:,.0f} plans)"
            for group, row in zip(groups, shown.itertuples(), strict=True)
        ]
        label_rows(axes, names)

    largest = f" These are the {MOST_ROWS} groups with most plans." * (len(spread) > MOST_ROWS)
    return Chart(
        "What a plan costs" + ", by group" * (len(spread) > 1),
        "Further right is harder. The dot is the median, the bar holds the middle half of the "
        f"plans, and the line eight in ten.{largest}",
        "Median cost of a plan: "
        + "; ".join(f"{clip(group)} {amount(cost)}" for group, cost in shown["p50"].items()),
        draw,
        f"Cost of the plan ({unit})",
        height=0.3 + 0.45 * len(shown),
    )


def _asked_chart(shares: pd.Series, glossary: Glossary) -> Chart | None:
    asked = shares[shares > 0].nlargest(MOST_ROWS)
    if asked.empty:
        return None
    names = [glossary.name(name) for name in asked.index]
    most = f" These are the {MOST_ROWS} changed most often." * bool((shares > 0).sum() > MOST_ROWS)

    def draw(axes: "Axes") -> None:
        bars(axes, names, {"Plans": 100 * asked}, lambda percent: share(percent / 100))
        axes.set_xticks(
            [tick for tick in axes.get_xticks() if tick <= min(100, axes.get_xlim()[1])]
        )

    return Chart(
        "What the plans change",
        f"A longer bar is asked of more people. One plan can change several things.{most}",
        "Share of plans that change each feature: "
        + "; ".join(f"{name} {share(part)}" for name, part in zip(names, asked, strict=True)),
        draw,
        "Share of plans (%)",
        height=0.2 + 0.38 * len(asked),
    )
