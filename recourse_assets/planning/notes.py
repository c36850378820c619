"""What a row of the table has to say in words: why it has no score, no proof or no plan."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Mask
from recourse_assets.costs.base import AdditiveCost, Cost
from recourse_assets.datasets.encoding import decode_values
from recourse_assets.decision.approval import Decision
from recourse_assets.planning.obstacles import Obstacles
from recourse_assets.search.findings import Findings

THE_SCORE = "The score"
SHORT_OF_MARGIN = "This plan passes the cutoff, but not the whole margin."


def notes_on(
    findings: Findings,
    people: pd.DataFrame,
    decision: Decision,
    obstacles: Obstacles,
    why_unproven: str,
) -> np.ndarray:
    scorer, data, notes = decision.scorer, decision.data, np.full(len(people), "", dtype=object)

    def add(rows: Mask, text: Any) -> None:
        if rows.any():
            notes[rows] += np.where(notes[rows] == "", "", " ").astype(object) + text

    def add_list(members: Mask, names: Sequence[str], sentence: str) -> None:
        opening, closing = sentence.split("{}")
        rows = members.any(axis=1).astype(bool)
        add(rows, opening + listed_names(members[rows], names) + closing)

    for column, (name, feature) in enumerate(data.with_derived.features.items()):
        values = findings.before.values[:, column]
        blank = np.isnan(values)
        if feature.has_levels:
            given = people[name] if name in people else pd.Series(decode_values(values, feature))
            unseen = blank & given.notna().to_numpy()
            refused = np.isin(values, np.flatnonzero(~scorer.takes_level[column]))
            for rows, fate in ((unseen, "counts as a blank"), (refused, "can't be scored")):
                levels = given[rows].astype(str).to_numpy(dtype=object)
                add(rows, f"{name} is '" + levels + f"', a level that is new and so {fate}.")
        if not scorer.takes_blank[column]:
            fix = "supply what its formula reads" if name in data.derived else "supply it"
            add(blank, f"The classifier can't score a person without {name}; {fix}.")
    in_no_bin = scorer.in_no_bin(findings.before.values)
    add_list(in_no_bin, list(data.with_derived.features), "No bin holds the person's {}.")
    add(np.isnan(findings.before.score) & (notes == ""), "The classifier gave no score.")

    first, highest = findings.plans[0], findings.highest
    add(findings.margin < data.config.margin, SHORT_OF_MARGIN)
    add(findings.before.rejected & ~first.proven, why_unproven)
    add(highest.has_plan & ~highest.proven, "A limit was reached, so best_score may be too low.")

    rules = _rule_names(decision)
    add_list(obstacles.unreachable, rules, "No allowed change overcomes this: {}.")
    add_list(
        obstacles.conflicting, rules, "This can't be overcome without breaking another rule: {}."
    )
    if decision.policy:
        add(obstacles.score, "No plan that meets the policy brings the score past the cutoff.")
    add_list(obstacles.against_score, rules, "The nearest plan that passes it is declined for: {}.")
    steps = [f"{name} ({feature.step or 0:,.15g})" for name, feature in data.features.items()]
    add_list(obstacles.coarse, steps, "A plan lies between the steps of {}; shorten the `step`.")
    notes[notes == ""] = None
    return notes


def blocked_by(obstacles: Obstacles, decision: Decision) -> np.ndarray:
    rules = obstacles.unreachable | obstacles.conflicting | obstacles.against_score
    members = np.column_stack([obstacles.score, rules])
    names = listed_names(members, [THE_SCORE, *_rule_names(decision)])
    return np.where(members.any(axis=1), names, None)  # type: ignore[call-overload]


def listed_names(members: Mask, names: Sequence[str]) -> np.ndarray:
    """For each row, the names of its True columns."""
    words, some = np.full(len(members), "", dtype=object), members.any(axis=1)
    sets, which = np.unique(members[some], axis=0, return_inverse=True)
    lists = ["; ".join(np.array(names)[each]) for each in sets]
    words[some] = np.array(lists, dtype=object)[which.ravel()]
    return words


def why_unproven(decision: Decision, cost: Cost) -> str:
    if decision.scorer.form is None:
        why = decision.scorer.why_opaque.rstrip(".")
        return f"Not proven, as the classifier can't be read: {why}."
    if not isinstance(cost, AdditiveCost):
        return "Not proven, as the cost doesn't add up by feature."
    return "Not proven, as a limit was reached."


def _rule_names(decision: Decision) -> list[str]:
    return [rule.wording + f" ({rule.code})" * bool(rule.code) for rule in decision.policy]
