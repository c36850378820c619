"""How well some numbers tell the favourable rows from the others."""

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats


def separation(favourable: Floats, others: Floats) -> tuple[float, float]:
    """The AUC, and how many standard errors it lies above 0.5 (the Mann-Whitney test)."""
    good, bad = len(favourable), len(others)
    if not (good and bad):
        return 0.5, 0.0
    ranks = pd.Series(np.concatenate([favourable, others])).rank().to_numpy()
    excess = ranks[:good].mean() - ranks.mean()
    standard_error = ranks.std() * np.sqrt(bad / (good * (good + bad - 1)))
    return float(0.5 + excess / bad), float(excess / standard_error if standard_error else 0)
