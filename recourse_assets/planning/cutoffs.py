"""Reading a table of plans against its cutoff. This imports no search, so it is quick to load."""

from typing import Any

import numpy as np
import pandas as pd


def past_cutoff(plans: pd.DataFrame, cutoff: Any, sign: int) -> pd.Series:
    """How far each score is on the good side of the person's cutoff; -inf if either is blank.

    `cutoff` is read only if it is one number for everyone, as the table then has no column for it.
    """
    return (sign * (plans["score_before"] - plans.get("cutoff", cutoff))).fillna(-np.inf)
