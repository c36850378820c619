"""Values and changes as a person would say them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from recourse_assets.datasets.config.features import Feature


def value_in_words(value: Any, feature: Feature) -> str:
    if pd.isna(value):
        return "unknown"
    if feature.kind == "binary":
        return "yes" if value else "no"
    return f"{value:,.10g}" if feature.is_number else str(value)


def changes_in_words(
    before: Mapping[str, Any], after: Mapping[str, Any], features: Mapping[str, Feature]
) -> list[str]:
    """One phrase for each feature that differs: "Hours worked a week: from 40 to 45"."""
    phrases = []
    for name, feature in features.items():
        old, new = (value_in_words(row[name], feature) for row in (before, after))
        if old != new:
            phrases.append(f"{feature.description}: from {old} to {new}")
    return phrases
