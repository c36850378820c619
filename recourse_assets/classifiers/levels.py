"""How a model spells a feature's levels."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from recourse_assets.config.features import Feature
from recourse_assets.errors import RecourseError


def shares_a_value(feature: Feature, values: Sequence[Any]) -> bool:
    ours = ("0", "1", "False", "True") if feature.kind == "binary" else feature.levels
    return not {level_key(level) for level in ours}.isdisjoint(map(level_key, values))


def level_key(value: Any) -> float | str:
    with suppress(ValueError):
        if np.isfinite(number := float(str(value))):
            return number
    return str(value)


def spelling(
    name: str, feature: Feature, known: Sequence[Any], as_number: bool, by_name: bool
) -> tuple[Any, ...]:
    """A model fitted on the user's own file may know the level "3" as the number 3."""
    positions = tuple(range(len(feature.levels)))
    if known and not feature.is_number and not shares_a_value(feature, known):
        if not by_name and feature.has_levels and set(map(level_key, known)) <= set(positions):
            own = {level_key(value): value for value in known if isinstance(value, str)}
            return tuple(own.get(at, str(at)) for at in positions) if own else positions
        raise RecourseError(
            f"The classifier knows {name!r} by values such as {str(known[0])!r}, none of which the "
            "dataset has. Declare the feature as a category, with the values it was fitted on."
        )
    if not feature.has_levels:
        return ()
    keys = tuple(level_key(level) for level in feature.levels)
    if known:
        own = {level_key(value): value for value in known}
        textual = isinstance(known[0], str)
        spelled = tuple(
            level if level in known else own.get(key, level if textual else key)
            for key, level in zip(keys, feature.levels, strict=True)
        )
        return () if spelled == feature.levels else spelled
    if as_number and all(isinstance(key, float) for key in keys):
        return keys
    return positions if as_number and not by_name else ()
