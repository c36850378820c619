"""Values and changes as a person would say them.

Raters see them plain. Plans and reasons add a feature's `unit`, `labels` and `wording`.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from recourse_assets.config.features import Feature

_CURRENCIES = ("$", "€", "£", "¥", "₹")
_RANGE = re.compile(r"\b(?:to|from)\b|[<>≤≥]", re.IGNORECASE)


def value_in_words(value: Any, feature: Feature, digits: int = 6) -> str:
    if pd.isna(value):
        return "unknown"
    if feature.kind == "binary":
        return "yes" if value else "no"
    if not feature.is_number:
        return str(value)
    if value in feature.special:
        return f"no value (code {value:.15g})"
    return f"{value:,.{max(digits, _whole_digits(value) + 2)}g}"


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
            phrases.append(f"{feature.meaning}: from {old} to {new}")
    return phrases


def value_for_applicant(value: Any, feature: Feature, digits: int | None = None) -> str:
    """Its label, or the value in its unit: "$1,250", "4 months", "38.2%".

    `digits` rounds a computed value to so many significant digits, but never its whole part.
    """
    if pd.isna(value):
        return "unknown"
    for key, label in feature.labels.items():
        if key == value if feature.has_levels else float(key) == value:
            return label
    if not feature.is_number or value in feature.special:
        return value_in_words(value, feature)
    return _in_unit(value, feature.unit, digits)


def change_for_applicant(old: Any, new: Any, feature: Feature, digits: int | None = None) -> str:
    """ "Loan term: from 60 months to 36 months", "Wait 4 months", or the feature's `wording`."""
    # A change too small to show gets more digits: as few as will do, if the value is computed.
    for shown in range(digits, 13) if digits else (None, 12):
        start, end = (value_for_applicant(value, feature, shown) for value in (old, new))
        if start != end:
            break
    if feature.wording and not _goes_the_other_way(old, new, feature):
        is_amount = feature.is_number and not pd.isna(new - old)
        change = _in_unit(abs(new - old), feature.unit, digits) if is_amount else end
        slots = {"{from}": start, "{to}": end, "{change}": change}
        return re.sub("|".join(slots), lambda slot: slots[slot[0]], feature.wording)
    if feature.is_action:
        return f"{feature.description} {end}"
    if _RANGE.search(f"{start} {end}"):  # Or nobody could tell where "0 to 200" begins.
        start, end = f"“{start}”", f"“{end}”"
    return f"{feature.description}: from {start} to {end}"


def _goes_the_other_way(old: Any, new: Any, feature: Feature) -> bool:
    """Personal rules may allow that, and "Pay off {change}" must not word a rise."""
    way = {"up": 1, "down": -1}.get(feature.action, 0)
    return feature.is_number and way * (new - old) < 0


def effect_for_applicant(old: Any, new: Any, feature: Feature) -> str:
    """ "2 inquiries instead of 3", or "Age 32 years instead of 30 years"."""
    name, unit = feature.description, feature.unit.lower()
    first_word = name.partition(" ")[0].lower()
    counts = first_word == unit if unit else _singular(first_word) != first_word
    if feature.kind == "integer" and counts and not feature.labels:
        things = name[0].lower() + name[1:]
        return f"{_in_unit(new, things, None)} instead of {_in_unit(old, '', None)}"
    start, end = (value_for_applicant(value, feature) for value in (old, new))
    return f"{name} {end} instead of {start}"


def digits_beside(limits: Sequence[float], least: int, *values: float) -> int:
    """The fewest that round no value onto or past one of the rising `limits`: 43.004 is over 43."""

    def places(digits: int) -> list[int]:
        rounded = (float(f"{value:.{digits}g}") for value in values)
        return [bisect_left(limits, each) + bisect_right(limits, each) for each in rounded]

    exact = places(12)
    return next(digits for digits in range(least, 13) if places(digits) == exact)


def _in_unit(value: float, unit: str, digits: int | None) -> str:
    whole = _whole_digits(value)
    size = f"{abs(value):,.{max(digits, whole) if digits else max(6, whole + 2)}g}"
    sign = "-" if value < 0 else ""
    if unit.startswith(_CURRENCIES):
        cents = "0" if size[-2:-1] == "." else ""
        return f"{sign}{unit[0]}{size}{cents}{unit[1:]}"
    gap = " " if unit and not unit.startswith("%") else ""
    return f"{sign}{size}{gap}{_singular(unit) if size == '1' else unit}"


def _singular(unit: str) -> str:
    """Of the first word that looks like an English plural: "hours a week", "late payments"."""
    return re.sub(
        r"(?<=\w\w)(?:ies|(?<=ch|sh|ss|ax)es|(?<![sui])s)\b",
        lambda ending: "y" if ending[0] == "ies" else "",
        unit,
        count=1,
    )


def _whole_digits(value: float) -> int:
    return len(f"{abs(value):.0f}")
