"""How many of a table's answers lack a proof, and how far from the best they may be."""

import pandas as pd


def unproven_note(plans: pd.DataFrame) -> str | None:
    """None if every declined person's answer is proven."""
    found, unknown = plans[plans["status"] == "best_found"], (plans["status"] == "unknown").sum()
    excess = (found["cost"] / found["bound"] - 1)[found["bound"] > 0]
    sentences = []
    if len(found):
        sentences.append(f"Plans not proven cheapest: {len(found):,}.")
    if len(excess):
        which = "They" if len(excess) == len(found) else f"The {len(excess):,} with a bound"
        sentences.append(
            f"{which} cost at most {excess.max():.1%} more than the best, "
            f"and half at most {excess.median():.1%} more."
        )
    if unknown:
        sentences.append(f"People with neither a plan nor proof that there is none: {unknown:,}.")
    return " ".join([*sentences, "The column `note` says why."]) if sentences else None
