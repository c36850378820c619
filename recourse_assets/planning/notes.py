"""What a row of the table has to say in words: why it has no score, no proof or no plan."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Mask
from recourse_assets.datasets.encoding import decode_values
from recourse_assets.decision.approval import Decision
from recourse_assets.planning.obstacles import Obstacles
from recourse_assets.planning.solving import Solution

THE_SCORE = "The score"
SHORT_OF_MARGIN = "This plan passes the cutoff, but not the whole margin."


def notes_on(decision: Decision, solution: Solution, given: Mapping[str, Any]) -> np.ndarray:
    """`given` has the people's values as they came, by feature."""
    findings, obstacles, scorer = solution.findings, solution.obstacles, decision.scorer
    data, notes = decision.data, np.full(len(findings.task), "", dtype=object)

    def add(rows: Mask, text: Any) -> None:
        if rows.any():
            notes[rows] += np.where(notes[rows] == "", "", " ").astype(object) + text

    def add_list(members: Mask, names: Sequence[str], sentence: str) -> None:
        if members.any():
            (opening, closing), rows = sentence.split("{}"), np.any(members, axis=1)
            add(rows, opening + listed_names(members[rows], names) + closing)

    inputs = list(data.with_derived.features.items())
    odd = np.isnan(findings.before.values).any(axis=0) | ~scorer.takes_level.all(axis=1)
    for column in np.flatnonzero(odd):
        (name, feature), values = inputs[column], findings.before.values[:, column]
        blank = np.isnan(values)
        if feature.has_levels:
            own = np.asarray(
                given[name] if name in given else decode_values(values, feature), object
            )
            unseen = blank & pd.notna(own)
            refused = np.isin(values, np.flatnonzero(~scorer.takes_level[column]))
            for rows, fate in ((unseen, "counts as a blank"), (refused, "can't be scored")):
                levels = own[rows].astype(str).astype(object)
                add(rows, f"{name} is '" + levels + f"', a level that is new and so {fate}.")
        if not scorer.takes_blank[column]:
            fix = "supply what its formula reads" if name in data.derived else "supply it"
            add(blank, f"The classifier can't score a person without {name}; {fix}.")
    in_no_bin = scorer.in_no_bin(findings.before.values)
    add_list(in_no_bin, list(data.with_derived.features), "No bin holds the person's {}.")
    add(np.isnan(findings.before.score) & (notes == ""), "The classifier gave no score.")

    first, highest = findings.plans[0], findings.highest
    add(findings.margin < data.config.margin, SHORT_OF_MARGIN)
    unpriced = solution.unpriced & findings.before.rejected[:, None]
    add(findings.before.rejected & ~first.proven & ~unpriced.any(axis=1), solution.why_unproven)
    add_list(
        unpriced, list(data.features), "Not proven, as the price of changing {} is blank for them."
    )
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
    if not some.any():
        return words
    sets, which = np.unique(members[some], axis=0, return_inverse=True)
    lists = ["; ".join(np.array(names)[each]) for each in sets]
    words[some] = np.array(lists, dtype=object)[which.ravel()]
    return words


def _rule_names(decision: Decision) -> list[str]:
    return [rule.coded_wording for rule in decision.policy]
