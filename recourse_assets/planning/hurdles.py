"""What stands between the declined and approval, and whom an easier decision would let through."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Mask
from recourse_assets.config.decision import PolicyRule
from recourse_assets.decision.approval import Assessment, Decision
from recourse_assets.formulas.parsing import Formula
from recourse_assets.formulas.program import evaluate
from recourse_assets.planning.notes import THE_SCORE

EASED_BY = 0.1
"""Of a rule's limit."""
LET_THROUGH = (0.1, 0.25)
"""The cutoff is eased to pass about these shares of those whom only the score declines."""


class Hurdle(NamedTuple):
    kind: str
    """Whom it "declines", whom it "blocks" from any plan, or who passes once it is "eased"."""
    name: str
    change: str
    concerns: Mask


def hurdles_of(
    decision: Decision, declined: pd.DataFrame, assessed: Assessment
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The hurdles, and a table with a column for each and a row for each of the `declined`."""
    found = [
        *_of_the_policy(decision, declined, assessed),
        *_of_the_score(decision, declined, assessed),
    ]
    concerns = {str(place): each.concerns for place, each in enumerate(found)}
    described = pd.DataFrame([each[:-1] for each in found], columns=Hurdle._fields[:-1])
    return described, pd.DataFrame(concerns, index=declined.index)


def _of_the_policy(
    decision: Decision, declined: pd.DataFrame, assessed: Assessment
) -> Iterator[Hurdle]:
    one_short = (assessed.score > assessed.cutoff) & (assessed.broken.sum(axis=1) == 1)
    for rule, broken in zip(decision.policy, assessed.broken.T, strict=True):
        name = rule.coded_wording
        yield Hurdle("declines", name, "", broken)
        yield Hurdle("blocks", name, "", _blocked_by(declined, name))
        if rule in decision.data.config.policy:
            if eased := _eased(decision, rule, assessed.values):
                yield Hurdle("eased", name, eased[0], one_short & broken & eased[1])
            yield Hurdle("eased", name, "dropped", one_short & broken)


def _blocked_by(declined: pd.DataFrame, name: str) -> Mask:
    names = "; " + declined["blocked_by"].fillna("") + "; "
    return names.str.contains(f"; {name}; ", regex=False).to_numpy(bool)


def _eased(decision: Decision, rule: PolicyRule, values: Floats) -> tuple[str, Mask] | None:
    """For a rule that compares an amount with a number: the eased limit, and who keeps it."""
    root, variables = rule.require.root, decision.data.variables
    if root.kind not in ("<", "<=", ">", ">="):
        return None
    amount, limit = root.operands
    is_level = amount.kind == "name" and variables[amount.text].has_levels
    if is_level or limit.kind != "number" or not limit.number:
        return None
    eased = limit.number + abs(limit.number) * (EASED_BY if "<" in root.kind else -EASED_BY)
    formula = replace(
        rule.require, root=replace(root, operands=(amount, replace(limit, number=eased)))
    )
    read = {name: values[:, variables[name].register] for name in formula.names}
    return f"eased from {limit.number:,.10g} to {eased:,.10g}", evaluate(
        formula, read, variables
    ) == 1


def _of_the_score(
    decision: Decision, declined: pd.DataFrame, assessed: Assessment
) -> Iterator[Hurdle]:
    shortfall = assessed.cutoff - assessed.score
    yield Hurdle("declines", THE_SCORE, "", shortfall >= 0)
    stuck = declined["status"].eq("impossible").to_numpy()
    blocked = _blocked_by(declined, THE_SCORE) if decision.policy else stuck
    yield Hurdle("blocks", THE_SCORE, "", blocked)
    yield from _fixed_features(decision, assessed, blocked)
    alone, cutoff = (shortfall >= 0) & ~assessed.broken.any(axis=1), decision.cutoff
    shifts = np.quantile(shortfall[alone], LET_THROUGH) if alone.any() else ()
    for shift in sorted({float(f"{each:.2g}") for each in shifts} - {0}):
        if isinstance(cutoff, Formula):
            change = f"eased by {shift:,.10g}"
        else:
            change = f"eased from {cutoff:,.6g} to {cutoff - decision.scorer.sign * shift:,.6g}"
        yield Hurdle("eased", "The cutoff", change, alone & (shortfall < shift))


def _fixed_features(decision: Decision, assessed: Assessment, blocked: Mask) -> Iterator[Hurdle]:
    """A blocked person counts under the fixed feature that gains them most if made typical."""
    config, features = decision.data.config, decision.data.features
    moved = {link.moves for link in config.plans.links}.union(
        *(action.effects for action in config.actions.values())
    )
    fixed = [
        (column, feature)
        for column, (name, feature) in enumerate(features.items())
        if feature.action == "fixed" and name not in moved
    ]
    if not (fixed and blocked.any()):
        return
    people, approved = assessed[blocked], pd.DataFrame(decision.high_scorers(decision.reference))
    gains = np.zeros((1 + len(fixed), len(people.score)))
    for gain, (column, feature) in zip(gains[1:], fixed, strict=True):
        usual = approved[column].quantile(interpolation="lower")
        usual = usual if feature.is_number else approved[column].mode().min()
        differs = people.values[:, column] != usual
        if differs.any():
            trial = people.values[differs, : len(features)]
            trial[:, column] = usual
            gain[differs] = np.nan_to_num(decision.assess(trial).score - people.score[differs])
    most = np.zeros(len(blocked), np.int64)
    most[blocked] = gains.argmax(axis=0)
    for place, (_, feature) in enumerate(fixed, start=1):
        yield Hurdle("blocks", feature.description, "fixed", most == place)
