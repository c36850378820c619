"""How a model spells a feature's levels."""

from collections.abc import Sequence
from typing import Any

from recourse_assets.config.features import Feature
from recourse_assets.datasets.spelling import YES_NO, folded, level_key
from recourse_assets.errors import RecourseError

YES_NO_SPELLINGS = (
    (False, True),
    *((case("no"), case("yes")) for case in (str.lower, str.title, str.upper)),
    *((case("n"), case("y")) for case in (str.upper, str.lower)),
)


def shares_a_value(feature: Feature, values: Sequence[Any]) -> bool:
    if feature.kind == "binary":
        return any(folded(value) in YES_NO for value in values)
    return not set(map(level_key, feature.levels)).isdisjoint(map(level_key, values))


def typed_levels(feature: Feature) -> tuple[Any, ...]:
    """The levels as pandas would read them from a file, or nothing if any is a word."""
    keys = [level_key(level) for level in feature.levels]
    numbers = [key for key in keys if isinstance(key, float)]
    if len(numbers) < len(keys):
        return ()
    if all(level.isalpha() for level in feature.levels):
        return tuple(map(bool, numbers))
    return tuple(map(int, numbers) if all(map(float.is_integer, numbers)) else numbers)


def spelling(
    name: str, feature: Feature, known: Sequence[Any], as_number: bool, by_name: bool
) -> tuple[Any, ...]:
    """A model fitted on the user's own file may know the level "3" as the number 3."""
    positions = tuple(range(len(feature.levels)))
    if known and not feature.is_number and not shares_a_value(feature, known):
        if not by_name and feature.has_levels and set(map(level_key, known)) <= set(positions):
            own = {level_key(value): value for value in known if isinstance(value, str)}
            return tuple(own.get(place, str(place)) for place in positions) if own else positions
        raise RecourseError(
            f"The classifier knows {name!r} by values such as {str(known[0])!r}, none of which the "
            "dataset has. Declare the feature as a category, with the values it was fitted on."
        )
    if feature.kind == "binary" and known and isinstance(known[0], str):
        words = {YES_NO.get(folded(value)): value for value in known}
        return words.get(0, "no"), words.get(1, "yes")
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
    if as_number and typed_levels(feature):
        return keys
    return positions if as_number and not by_name else ()
