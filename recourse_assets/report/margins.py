"""What the margin is, and what it adds to the cost of plans."""

import pandas as pd

from recourse_assets.report.records import Evidence
from recourse_assets.report.wording import amount, cost_unit, count, counted, cutoff_text

FEWEST_MEASURED = 20
"""A smaller sample says too little about the rest."""


def margin_of(evidence: Evidence) -> float:
    """That of the stored plans. Release 0.1 didn't record it."""
    facts = evidence.plans.facts if evidence.plans else {}
    return float(facts.get("margin", evidence.settings.margin))


def for_plans(evidence: Evidence) -> list[str]:
    plans, margin = evidence.plans, margin_of(evidence)
    if not (plans and margin):
        return []
    facts = plans.facts
    side = facts.get("approve", evidence.settings.approve)
    sentences = [
        f"Plans aim at a score {cutoff_text(margin)} {side} the cutoff, so that more of them still "
        "work when the classifier is retrained. Nobody is rejected because of it."
    ]
    if short := facts.get("short_of_margin"):
        sentences.append(
            f"For {counted(short)} it was out of reach, so they aim half as far or just pass."
        )
    return sentences + _price(plans.bare_costs, facts["with_plan"], cost_unit(facts))


def for_the_budget(evidence: Evidence) -> list[str]:
    plans, chosen, margin = evidence.plans, evidence.chosen, margin_of(evidence)
    if not (plans and margin) or chosen is None or chosen.empty:
        return []
    costs = plans.bare_costs
    funded = None if costs is None else costs[costs.index.isin(chosen)]
    return [
        f"The plans of the chosen people aim {cutoff_text(margin)} past the cutoff, too.",
        *_price(funded, len(chosen), cost_unit(plans.facts)),
    ]


def _price(costs: pd.DataFrame | None, people: int, unit: str) -> list[str]:
    """`costs` are of all these people, or of a sample of them."""
    if costs is None or len(costs) < min(people, FEWEST_MEASURED) or costs.empty:
        return []
    cheaper = int((costs["bare_cost"] < costs["cost"] * (1 - 1e-9)).sum())
    among = f"the {counted(people, 'plan', 'plans')}"
    if len(costs) < people:
        among = f"a sample of {count(len(costs))} of {among}"
    if not cheaper:
        return [f"Aiming at the cutoff itself would make none of {among} cheaper."]
    kept, bare = costs["cost"].mean(), costs["bare_cost"].mean()
    return [
        f"Of {among}, {count(cheaper)} could be cheaper and still pass today. Without the margin "
        f"the mean cost would be {amount(bare)} {unit} instead of {amount(kept)}, so it makes "
        f"up {1 - bare / kept:.0%} of the cost."
    ]
