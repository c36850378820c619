"""The chapter on groups: how each fares, what blocks it, and what an easier decision would do."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from recourse_assets.config.groups import UNKNOWN
from recourse_assets.report.records import Evidence, Facts
from recourse_assets.report.wording import BLANK, amount, clip, count, points, quoted, share

MOST_COLUMNS = 6
MOST_HURDLES = 15
MOST_FINDINGS = 6

Words = Callable[[float], str]
Table = tuple[list[str], list[list[Any]]]
"""Its head and its rows."""


def chapter(evidence: Evidence) -> dict[str, Any]:
    assert evidence.allocation is not None
    facts, tables = evidence.allocation.facts, evidence.allocation.tables
    if "group_figures" not in tables:
        return {"attributes": [], "is_older": "blind_funded" not in facts}
    figures, hurdles = tables["group_figures"], tables.get("hurdles")
    attributes = [
        _attribute(name, rows, hurdles, facts)
        for name, rows in figures.groupby("attribute", sort=False)
    ]
    return {
        "attributes": attributes,
        "easings": None if hurdles is None else _easings(hurdles, figures),
        "leaves_some_out": not figures["counted"].all(),
    }


def _group_name(row: Any) -> str | tuple[str, str]:
    """With a hint, if it is the reference or isn't counted."""
    if not row.counted:
        is_small = row.group.casefold() != UNKNOWN
        return clip(row.group), "too small to count" if is_small else "not counted"
    return (clip(row.group), "reference") if row.group == row.reference else clip(row.group)


def _attribute(
    name: str, rows: pd.DataFrame, hurdles: pd.DataFrame | None, facts: Facts
) -> dict[str, Any]:
    measures = {
        measure: each.set_index("group", drop=False) for measure, each in rows.groupby("measure")
    }
    groups = measures["approved"].sort_values(["counted", "people"], ascending=False)
    findings = list(_findings(measures, facts))
    return {
        "name": name,
        "by_chances": "approved_by_regression" in measures,
        "compares": groups["counted"].sum() > 1,
        "findings": findings[:MOST_FINDINGS],
        "more_findings": len(findings[MOST_FINDINGS:]),
        "figures": _figures(groups, measures, facts),
        "hurdles": None if hurdles is None else _hurdles(hurdles, name, groups),
    }


def _cost_titles(facts: Facts) -> dict[str, str]:
    units = {
        "plan_cost": ("cost", facts["plan_unit"]),
        "cost": ("price", facts["unit"] * facts["priced"]),
    }
    return {key: word + f" in {unit}" * bool(unit) for key, (word, unit) in units.items()}


def _figures(groups: pd.DataFrame, measures: dict[str, pd.DataFrame], facts: Facts) -> Table:
    columns: list[tuple[str, str, tuple[str, Words]]] = [
        ("Approved", "approved", ("value", share)),
        ("Gap (points)", "approved", ("gap", points)),
        ("Gap by regression", "approved_by_regression", ("gap", points)),
        ("Declined with no plan", "no_plan", ("value", share)),
        *(
            (f"Median {title}", key, ("value", amount))
            for key, title in _cost_titles(facts).items()
        ),
    ]
    columns = [each for each in columns if each[1] in measures]
    rows = [
        [
            _group_name(row),
            count(row.people),
            *(_estimate(measures[key].loc[row.group], *how) for _, key, how in columns),
        ]
        for row in groups.itertuples()
    ]
    return ["Group", "People", *(title for title, *_ in columns)], rows


def _estimate(row: pd.Series, figure: str, words: Words) -> str:
    low, high = (row["gap_low"], row["gap_high"]) if figure == "gap" else (row["low"], row["high"])
    if pd.isna(row[figure]) or (figure == "gap" and row["group"] == row["reference"]):
        return BLANK
    return (
        f"{words(row[figure])} ({'too few' if pd.isna(low) else f'{words(low)} to {words(high)}'})"
    )


def _findings(measures: dict[str, pd.DataFrame], facts: Facts) -> Iterator[str]:
    """Only differences from the reference whose interval leaves out 0."""

    def beyond_chance(measure: str, words: Words) -> Iterator[tuple[Any, str, str]]:
        if (rows := measures.get(measure)) is None:
            return
        clear = rows[rows["counted"] & ((rows["gap_low"] > 0) | (rows["gap_high"] < 0))]
        for row in clear.sort_values("gap", key=abs, ascending=False).itertuples():
            both = f"{words(row.value)} against {words(rows['value'][row.reference])}"
            yield row, f"for {quoted(row.group)} than for {quoted(row.reference)}", both

    stated = set()
    for row, whom, both in beyond_chance("approved", share):
        stated.add(row.group)
        yield f"Approval is {'less' if row.gap > 0 else 'more'} common {whom}: {both}."
    for row, whom, _ in beyond_chance("approved_by_regression", share):
        if row.group not in stated:
            way = "less" if row.gap > 0 else "more"
            yield f"By regression, approval is {points(abs(row.gap))} points {way} common {whom}."
    for row, whom, both in beyond_chance("no_plan", share):
        yield f"A decline leaves no plan {'less' if row.gap > 0 else 'more'} often {whom}: {both}."
    for measure, title in _cost_titles(facts).items():
        for row, whom, both in beyond_chance(measure, amount):
            way = "lower" if row.gap > 0 else "higher"
            finding = f"The median plan’s {title} is {way} {whom}: {both}."
            if any(stuck := measures["no_plan"]["value"][[row.group, row.reference]]):
                shares = " and ".join(map(share, stuck))
                finding += f" That leaves out the {shares} of the declined who have no plan."
            yield finding


def _hurdles(hurdles: pd.DataFrame, attribute: str, groups: pd.DataFrame) -> Table | None:
    """Shares of each group's people, for the largest groups and the commonest hurdles."""
    sizes = groups.loc[groups["counted"], "people"].head(MOST_COLUMNS)
    own = hurdles[(hurdles["attribute"] == attribute) & hurdles["group"].isin(sizes.index)]
    own = own[(own["kind"] != "eased") & (own["total"] > 0)]
    rows = []
    by_size = own.sort_values(["change", "total"], ascending=[True, False], kind="stable")
    for (name, is_fixed), each in by_size.groupby(["name", "change"], sort=False):
        people = each.groupby(["group", "kind"])["people"].first()
        parts = (
            [("blocks", "blocked")] if is_fixed else [("declines", "fail"), ("blocks", "blocked")]
        )
        cells = [
            "\n".join(
                f"{share(people.get((group, kind), 0) / size)} {word}" for kind, word in parts
            )
            for group, size in sizes.items()
        ]
        rows.append([(clip(name), "fixed") if is_fixed else clip(name), *cells])
    return (["Hurdle", *map(clip, sizes.index)], rows[:MOST_HURDLES]) if rows else None


def _easings(hurdles: pd.DataFrame, figures: pd.DataFrame) -> Table | None:
    """Each attribute's widest gap, as it is and after each easing."""

    def widest(rows: pd.DataFrame) -> pd.Series:
        compared = rows[rows["counted"] & (rows["group"] != rows["reference"])]
        return compared.groupby("attribute", sort=False)["gap"].agg(lambda gaps: max(gaps, key=abs))

    now, eased = (
        widest(figures[figures["measure"] == "approved"]),
        hurdles[hurdles["kind"] == "eased"],
    )
    easings = list(eased[eased["total"] > 0].groupby(["name", "change", "total"], sort=False))
    least = min(
        sorted((total for (*_, total), _ in easings), reverse=True)[:MOST_HURDLES], default=0
    )
    rows = [
        [(clip(name), change), count(total), *map(points, widest(each))]
        for (name, change, total), each in easings
        if total >= least
    ]
    head = ["Change", "More approved", *(f"Gap by {clip(name)}" for name in now.index)]
    return (head, [["As it is", BLANK, *map(points, now)], *rows]) if rows and len(now) else None
