"""Values and changes as a person would say them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from recourse_assets.config.features import Feature


def value_in_words(value: Any, feature: Feature, digits: int = 6) -> str:
    if pd.isna(value):
        return "unknown"
    if feature.kind == "binary":
        return "yes" if value else "no"
    if not feature.is_number:
        return str(value)
    whole_digits = len(f"{abs(value):.0f}")
    return f"{value:,.{max(digits, whole_digits + 2)}g}"


def changes_in_words(
    before: Mapping[str, Any], after: Mapping[str, Any], features: Mapping[str, Feature]
) -> list[str]:
    """One phrase for each feature that differs: "Hours worked a week: from 40 to 45"."""
    phrases = []
    for name, feature in features.items():
        old, new = (value_in_words(row[name], feature) for row in (before, after))
        if old == new:  # A change too small to show gets more digits.
            old, new = (value_in_words(row[name], feature, 12) for row in (before, after))
        if old != new:
            phrases.append(f"{feature.description}: from {old} to {new}")
    return phrases
