"""How well some numbers tell the favourable rows from the others."""

from typing import Literal

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Ints

_CLEAR_STANDARD_ERRORS = 2


def separation(favourable: Floats, others: Floats) -> tuple[float, float]:
    """The AUC, and how many standard errors it lies above 0.5 (the Mann-Whitney test)."""
    good, bad = len(favourable), len(others)
    if not (good and bad):
        return 0.5, 0.0
    ranks = pd.Series(np.concatenate([favourable, others])).rank().to_numpy()
    excess = ranks[:good].mean() - ranks.mean()
    standard_error = ranks.std() * np.sqrt(bad / (good * (good + bad - 1)))
    return float(0.5 + excess / bad), float(excess / standard_error if standard_error else 0)


def clear_trend(values: Floats, y: Ints) -> Literal["up", "down"] | None:
    """Which way goes with the favourable outcome, unless it could well be chance."""
    good, bad = (values[(y == outcome) & ~np.isnan(values)] for outcome in (1, 0))
    _, errors = separation(good, bad)
    return None if abs(errors) < _CLEAR_STANDARD_ERRORS else "up" if errors > 0 else "down"
