"""One reason in words."""

import math
from collections.abc import Sequence

from recourse_assets.config.features import Feature
from recourse_assets.datasets.encoding import readable
from recourse_assets.datasets.wording import digits_beside, value_for_applicant

LOW, HIGH, NEITHER = -math.inf, math.inf, 1e300
"""These stand for a number's amounts, by the side of its best amount on which they lie."""
_SIDES = {LOW: "low", HIGH: "high"}
_DERIVED_DIGITS = 4


def reason_in_words(feature: Feature, case: float, refused: bool) -> str:
    """`case` is the encoded value, or one of the three above."""
    if refused:
        text = f"{_described(feature, case)}, which the classifier can't score"
    elif math.isnan(case):
        text = _described(feature, case)
    elif own := _lenders_words(feature, case):
        text = own
    elif case in _SIDES:
        text = f"{feature.description}: too {_SIDES[case]}"
    elif case == NEITHER:
        text = f"{feature.description}: the amount counts against approval"
    else:
        text = f"{_described(feature, case)}, which counts against approval"
    return f"{text} (a protected feature)" if feature.protected else text


def amount_in_words(
    value: float, feature: Feature, is_derived: bool, limits: Sequence[float]
) -> str | None:
    """In its unit. None for what is no amount, and so is in the reason's own words."""
    if not feature.is_number or math.isnan(value) or value in feature.special:
        return None
    digits = digits_beside(limits, _DERIVED_DIGITS, value) if is_derived else None
    return value_for_applicant(value, feature, digits)


def _lenders_words(feature: Feature, case: float) -> str:
    """They describe a value, so they are not used where there is none."""
    if case in feature.special or (feature.has_levels and case < 0):
        return ""
    if isinstance(feature.reason, str):
        return feature.reason
    key = _SIDES.get(case) if feature.is_number else readable(case, feature)
    return feature.reason.get(str(key), "")


def _described(feature: Feature, case: float) -> str:
    if math.isnan(case):
        return f"{feature.description}: no value was given"
    if feature.has_levels and case < 0:
        return f"{feature.description}: a value that the table never had"
    if feature.is_number and case not in feature.special:
        return feature.description
    return f"{feature.description}: {value_for_applicant(readable(case, feature), feature)}"
