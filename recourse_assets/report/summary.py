"""The three sentences that open a section, and its row in the overview."""

from math import isclose

import pandas as pd

from recourse_assets.report.records import Evidence, Facts, Plans, Result
from recourse_assets.report.wording import (
    BLANK,
    amount,
    clip,
    cost_unit,
    count,
    counted,
    limit_points,
    points,
    quoted,
    share,
)

OVERVIEW = (
    "Rejected",
    "With a way to approval",
    "Helped by the budget",
    "Gap (points)",
)


def three_sentences(evidence: Evidence) -> list[str]:
    """Fewer where results are missing."""
    sentences = (
        [_rejections(evidence.plans.facts) + _blanks(evidence.plans)] if evidence.plans else []
    )
    if allocation := evidence.allocation:
        sentences += [
            _groups(allocation),
            _budget(allocation) + _miss(allocation.facts) + _blind(allocation.facts),
        ]
    return sentences


def overview_row(evidence: Evidence) -> tuple[str, ...]:
    cells = [BLANK] * len(OVERVIEW)
    if evidence.plans:
        facts = evidence.plans.facts
        cells[:2] = f"{facts['rejected']:,} of {facts['people']:,}", count(facts["with_plan"])
    if evidence.allocation:
        facts = evidence.allocation.facts
        gaps = (facts["gap_before"], facts["gap_after"])
        gap = "no groups" if None in gaps else " → ".join(map(points, gaps))
        cells[2:] = count(facts["funded"]), gap
    return tuple(cells)


def in_money(allocation: Result) -> bool:
    """Whether the table gave the costs. Read off the result, as the config may have changed."""
    groups = allocation.tables["groups"]
    return not allocation.facts.get("priced") and not groups["median_cost"].equals(
        groups["median_plan_cost"]
    )


def budget_unit(allocation: Result) -> str:
    return "in money" if in_money(allocation) else cost_unit(allocation.facts)


def counted_groups(allocation: Result) -> pd.DataFrame:
    groups = allocation.tables["groups"]
    return groups[groups["counted"]] if "counted" in groups else groups


def has_many_gaps(allocation: Result) -> bool:
    """Whether there are several attributes, or chances. Those have no weight λ."""
    return "lambdas" not in allocation.tables


def could_be_chance(facts: Facts) -> bool:
    low, high = facts["ratio_before_low"], facts["ratio_before_high"]
    return low is not None and bool(facts["gap_before"]) and low <= 1 <= high


def _blanks(plans: Plans) -> str:
    counts = {"without a plan": plans.stuck.lacking, "with one": plans.lacking}
    if not plans.stuck.lacking:
        counts = {"with a plan": plans.lacking}
    who = " and ".join(f"{people:,} {words}" for words, people in counts.items() if people)
    return f" Supplying a missing value could be enough for {who}." if who else ""


def _rejections(facts: Facts) -> str:
    people, rejected, with_plan = facts["people"], facts["rejected"], facts["with_plan"]
    who = "classifier and the policy reject" if facts.get("declined") else "classifier rejects"
    if not rejected:
        return f"The {who} none of the {counted(people)}, so nobody needs a plan."
    start = f"The {who} {rejected:,} of {counted(people)} ({share(rejected / people)})"
    if not with_plan:
        return f"{start}, and no way to approval was found for any of them."
    if with_plan == rejected > 1:
        return f"{start}, and all of them have a way to approval."
    some = f"{with_plan:,} of them ({share(with_plan / rejected)})"
    return f"{start}, and {some} {'has' if with_plan == 1 else 'have'} a way to approval."


def _groups(allocation: Result) -> str:
    if allocation.facts["gap_before"] is None:
        return "No groups are compared, because the config names none or only one is present."
    groups, start = counted_groups(allocation), "The"
    if has_many_gaps(allocation):
        gaps = allocation.tables["gaps"].query("counted")
        widest = gaps.loc[gaps["gap_before"].abs().idxmax()]
        pair = groups["group"].isin([widest["group"], widest["reference"]])
        groups = groups[pair & (groups["attribute"] == widest["attribute"])]
        start = f"The widest gap is by {clip(widest['attribute'])}: the"
    groups = groups.sort_values("rate_before", kind="stable")
    low, high = groups.iloc[0], groups.iloc[-1]
    if low.rate_before == high.rate_before:
        return f"Every group has the same approval rate, {share(low.rate_before)}."
    best, worst = (f"{share(g.rate_before)} for {quoted(g.group)}" for g in (high, low))
    difference = high.rate_before - low.rate_before
    gap = f"a gap of {points(difference)} percentage points"
    if not isclose(round(high.rate_before, 3) - round(low.rate_before, 3), round(difference, 3)):
        gap += " (before rounding)"
    if could_be_chance(allocation.facts):
        gap += ", which could be chance"
    if len(groups) == 2:
        return f"{start} approval rate is {best} and {worst}, {gap}."
    return f"Across {len(groups)} groups the approval rate runs from {best} to {worst}, {gap}."


def _budget(allocation: Result) -> str:
    facts = allocation.facts
    if not facts["with_plan"]:
        return "There is nobody for a budget to help."
    start = f"A budget of {amount(facts['budget'])} {budget_unit(allocation)}"
    if not facts["funded"]:
        return f"{start} goes to nobody, so nothing changes."
    start += f" would help {counted(facts['funded'])} to approval"
    if facts["gap_before"] is None:
        return f"{start}."
    before, after = facts["gap_before"], facts["gap_after"]
    size = f"{points(abs(after))} points"
    if points(before) == points(after):
        return f"{start} and leave the gap as it is."
    if not has_many_gaps(allocation) and before * after < 0 and points(abs(after)) != points(0):
        return f"{start} and turn the gap the other way, to {size}."
    gap = "widest gap" if has_many_gaps(allocation) else "gap"
    return f"{start} and {'narrow' if abs(after) < abs(before) else 'widen'} the {gap} to {size}."


def _miss(facts: Facts) -> str:
    if facts["goal_met"] or not facts["with_plan"]:
        return ""
    return f" That misses the goal of {limit_points(facts['max_gap'])} points."


def _blind(facts: Facts) -> str:
    if facts.get("blind_gap") is None or not facts["blind_funded"]:
        return ""
    if (facts["blind_funded"], facts["blind_gap"]) == (facts["funded"], facts["gap_after"]):
        return " Choosing with no regard to groups does as well."
    outcome = f"{count(facts['blind_funded'])} and leave {points(abs(facts['blind_gap']))} points"
    return f" With no regard to groups, it would help {outcome}."
