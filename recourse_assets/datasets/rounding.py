"""Comparing computed numbers with those that someone rounded and wrote down."""

import numpy as np

from recourse_assets.arrays import Floats, Mask

_MOST_DECIMALS = 6
_SINGLE_PRECISION = 1e-6


def last_place(written: Floats) -> float:
    """0.01 if no number has more than two decimals."""
    known = written[np.isfinite(written)]
    for decimals in range(_MOST_DECIMALS):
        if np.allclose(known, known.round(decimals), rtol=_SINGLE_PRECISION / 10, atol=0):
            return 10.0**-decimals
    return 10.0**-_MOST_DECIMALS


def agrees(written: Floats, exact: Floats, place: float) -> Mask:
    """Whether `written` could be `exact`, rounded to a multiple of `place`. No blank agrees."""
    return np.abs(exact - written) <= 0.501 * place + _SINGLE_PRECISION * np.abs(written)
