"""The values that a plan should name for a number: a menu, or round steps."""

import math

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.datasets.outliers import without_outliers
from recourse_assets.datasets.rounding import last_place

_LONGEST_MENU = 12
_SHARE_OF_A_MENU_VALUE = 0.005
_FEWEST_ROWS_OF_A_MENU_VALUE = 5
_STEPS_ACROSS = 30


def destinations(values: Floats) -> dict[str, object]:
    """The key `values` or `step`."""
    usual = without_outliers(values)
    menu = _menu(usual)
    return {"values": list(map(_plain, menu))} if menu else {"step": _round_step(usual)}


def longest_rise(values: Floats) -> float:
    """About a standard deviation, in whole steps."""
    usual = without_outliers(values)
    step = _round_step(usual)
    return _plain(step * max(1, round(float(f"{usual.std():.1g}") / step)))


def _menu(values: Floats) -> list[float]:
    """The few values that nearly all rows hold, unless they are just the start of a count."""
    distinct, rows = np.unique(values, return_counts=True)
    common = rows >= max(_FEWEST_ROWS_OF_A_MENU_VALUE, _SHARE_OF_A_MENU_VALUE * len(values))
    if not 2 <= common.sum() <= _LONGEST_MENU or (np.diff(distinct[common]) == 1).any():
        return []
    # Where most rows hold one value, such as 0, it is the others that tell.
    left_out = rows[~common].sum()
    is_menu = left_out <= min(0.05 * len(values), 0.25 * (len(values) - rows.max()))
    return distinct[common].tolist() if is_menu else []


def _round_step(values: Floats) -> float:
    """1 or 5 times a power of ten, but never finer than the table's own numbers."""
    distinct = np.unique(values)
    low, high = np.quantile(distinct, (0.1, 0.9))
    longest = (high - low) / _STEPS_ACROSS or 1
    power = 10.0 ** math.floor(math.log10(longest))
    step = 5 * power if 5 * power <= longest else power
    whole = not (distinct % 1).any() and np.abs(distinct).max() < 2**53
    finest = np.gcd.reduce(distinct.astype(np.int64)) if whole else last_place(distinct)
    return _plain(max(step, finest))


def _plain(number: float) -> float:
    """Without the digits that arithmetic or single precision added, and whole if it can be."""
    return int(number) if number % 1 == 0 else float(f"{number:.7g}")
