"""The table that `find_plans` returns. Its column types never depend on who is in it."""

from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Mask
from recourse_assets.classifiers.forms import Scorer
from recourse_assets.costs.base import AdditiveCost, Cost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode_values
from recourse_assets.decision.moves import apply_links
from recourse_assets.search.findings import Findings
from recourse_assets.search.tasks import Found

WITH_PLAN = ("optimal", "best_found")


def alternative_prefix(number: int) -> str:
    """What the columns of a person's first, second, ... plan begin with."""
    return "" if number == 1 else f"alt{number}."


def value_columns(prefix: str, encoded: Floats, data: Dataset) -> dict[str, Any]:
    """Numbers as floats, so that a blank changes no type, and levels as categoricals."""
    return {
        prefix + name: decode_values(values, feature) if feature.has_levels else values
        for (name, feature), values in zip(data.features.items(), encoded.T, strict=True)
    }


def plan_table(
    findings: Findings, people: pd.DataFrame, scorer: Scorer, data: Dataset, cost: Cost
) -> pd.DataFrame:
    plans = _cheapest_first(findings.plans)
    first, approved = plans[0], ~findings.rejected & ~np.isnan(findings.score)
    status = np.select(
        [approved, first.has_plan & first.proven, first.has_plan, first.proven], [0, 1, 2, 3], 4
    )
    bound = np.where(first.proven, first.cost, np.fmin(first.bound, first.cost))
    after = apply_links(data, findings.start, first.chosen)
    columns = {
        "status": _texts(["approved", *WITH_PLAN, "impossible", "unknown"], status),
        "cost": np.where(approved, 0.0, first.cost),
        "score_before": findings.score,
        "score_after": np.where(approved, findings.score, first.score),
        **value_columns("to.", np.where(approved[:, None], findings.start, after), data),
        "aim": findings.aim,
        "bound": np.where(findings.rejected, bound, np.nan),
        "best_score": findings.highest.score,
        "note": pd.array(_notes(findings, people, scorer, data, cost), dtype="str"),
    }
    for number, plan in enumerate(plans[1:], start=2):
        prefix = alternative_prefix(number)
        status = np.where(plan.has_plan, ~plan.proven, 2)
        columns[f"{prefix}status"] = _texts([*WITH_PLAN, None], status)
        columns[f"{prefix}cost"], columns[f"{prefix}score_after"] = plan.cost, plan.score
        after = apply_links(data, findings.start, plan.chosen)
        columns |= value_columns(f"{prefix}to.", after, data)
    return pd.DataFrame(columns, index=people.index)


def _cheapest_first(plans: list[Found]) -> list[Found]:
    """After a search that proved nothing, a later plan may cost less than an earlier one."""
    if len(plans) == 1:
        return plans
    costs = np.array([plan.cost for plan in plans])
    order = np.argsort(costs, axis=0, kind="stable")
    # Proven plans are in order already, and must not swap places over a rounding of their costs.
    order[:, np.all([plan.proven | ~plan.has_plan for plan in plans], axis=0)] = np.c_[: len(plans)]
    ordered = [Found.nothing(*plan.chosen.shape) for plan in plans]
    for place, sources in zip(ordered, order, strict=True):
        for source in np.unique(sources):
            place[sources == source] = plans[source][sources == source]
    ordered[0].proven[:], ordered[0].bound[:] = plans[0].proven, plans[0].bound
    return ordered


def _notes(
    findings: Findings, people: pd.DataFrame, scorer: Scorer, data: Dataset, cost: Cost
) -> np.ndarray:
    notes = np.full(len(people), "", dtype=object)

    def add(rows: Mask, text: Any) -> None:
        if rows.any():
            notes[rows] += np.where(notes[rows] == "", "", " ").astype(object) + text

    for column, (name, feature) in enumerate(data.features.items()):
        values = findings.start[:, column]
        blank = np.isnan(values)
        if feature.has_levels:
            unseen = blank & people[name].notna().to_numpy()
            refused = np.isin(values, np.flatnonzero(~scorer.takes_level[column]))
            for rows, fate in ((unseen, "counts as a blank"), (refused, "can't be scored")):
                levels = people[name][rows].astype(str).to_numpy(dtype=object)
                add(rows, f"{name} is '" + levels + f"', a level that is new and so {fate}.")
        if not scorer.takes_blank[column]:
            add(blank, f"The classifier can't score a person without {name}; supply it.")
    add(np.isnan(findings.score) & (notes == ""), "The classifier gave no score.")

    first, highest = findings.plans[0], findings.highest
    add(findings.aim < findings.full_aim, "This plan passes the cutoff, but not the whole margin.")
    add(findings.rejected & ~first.proven, _why_unproven(scorer, cost))
    add(highest.has_plan & ~highest.proven, "A limit was reached, so best_score may be too low.")
    notes[notes == ""] = None
    return notes


def _why_unproven(scorer: Scorer, cost: Cost) -> str:
    if scorer.form is None:
        return f"Not proven, as the classifier can't be read: {scorer.why_opaque.rstrip('.')}."
    if not isinstance(cost, AdditiveCost):
        return "Not proven, as the cost doesn't add up by feature."
    return "Not proven, as a limit was reached."


def _texts(words: list[str | None], positions: np.ndarray) -> Any:
    return pd.array(words, dtype="str").take(positions)
