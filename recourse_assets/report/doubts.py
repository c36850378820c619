"""Warnings about a learned cost that no check raises."""

from collections.abc import Iterator

from recourse_assets.report.cost_charts import rows_of
from recourse_assets.report.records import Notice, Result
from recourse_assets.report.wording import LEARNED, Glossary, clip, cost_name, decimal

LEAST_AGREEMENT = 0.3
"""Of Spearman's rho. Two unrelated orders of a few features often reach this."""


def doubts(audit: Result, glossary: Glossary) -> Iterator[Notice]:
    """When the cost's order of the features is unrelated to the experts', or its reverse."""
    cost, agreement = audit.facts.get("cost"), audit.facts.get("feature_cost")
    if cost not in LEARNED or agreement is None or agreement >= LEAST_AGREEMENT:
        return
    text = (
        f"The {cost_name(cost).lower()} ranks the features against the experts: their orders "
        f"agree at {decimal(agreement)}, where 1 is the same, 0 unrelated and −1 the reverse."
    )
    broken = rows_of(audit, "statements").query("kind == 'ranking' and not holds")
    for worst in broken.nsmallest(1, "measured")["statement"]:
        text += f" The experts say that {clip(glossary.sentence(worst), 300)}, and it does not."
    yield Notice("doubt", f"{text} Its plans may not be the easiest, so have them reviewed.")
