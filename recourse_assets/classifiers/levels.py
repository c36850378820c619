"""Whether a value that a model knows is one of a feature's levels."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from recourse_assets.config.features import Feature


def shares_a_value(feature: Feature, values: Sequence[Any]) -> bool:
    ours = ("0", "1", "False", "True") if feature.kind == "binary" else feature.levels
    return not {level_key(level) for level in ours}.isdisjoint(map(level_key, values))


def level_key(value: Any) -> float | str:
    with suppress(ValueError):
        if np.isfinite(number := float(str(value))):
            return number
    return str(value)
