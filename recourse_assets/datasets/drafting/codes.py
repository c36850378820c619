"""Numbers that stand for "no value", such as -9, 666 and 999999."""

import re
from collections.abc import Mapping

import numpy as np

from recourse_assets.arrays import Floats

_NEGATIVE_CODE = re.compile(r"-(7+|8+|9+|9+[78])")
# Some programs write their code as 999999.4.
_LARGE_CODE = re.compile(r"99|99+[6-9]|9{5,}\.\d+|666+|777+|888+")
_MILLIONS = re.compile(r"10{6,}")
_TIMES_APART = 3


def find_codes(columns: Mapping[str, Floats]) -> dict[str, list[float]]:
    """Each column's codes: those that stand apart in it, and other columns' at either end of it."""
    known = {name: values[~np.isnan(values)] for name, values in columns.items()}
    own = {name: _own_codes(values) for name, values in known.items()}
    # An age may well be 99, and a change -9, whatever they mean in another column.
    shared = {code for codes in own.values() for code in codes if abs(code) >= 999}
    found = {}
    for name, values in known.items():
        rest = np.setdiff1d(values, own[name]).tolist()
        codes = {*own[name], *(shared & {*rest[:1], *rest[-1:]})}
        found[name] = [code if code % 1 else int(code) for code in sorted(codes)]
    return found


def _own_codes(values: Floats) -> list[float]:
    high = _far_above(values)
    values = values[~np.isin(values, high)]
    negative, rest = np.unique(values[values < 0]).tolist(), np.unique(values[values >= 0])
    if len(rest) < 2:
        return high
    lone_minus_one = negative == [-1] and rest[-1] > 10
    if lone_minus_one or all(_NEGATIVE_CODE.fullmatch(f"{value:.15g}") for value in negative):
        return negative + high
    return [-code for code in _far_above(-values)] + high


def _far_above(values: Floats) -> list[float]:
    """The greatest values, if they are spelt like codes and dwarf the two or more below them."""
    distinct, rows = np.unique(values, return_counts=True)
    codes: list[float] = []
    for index in range(len(distinct) - 1, 1, -1):
        text = f"{distinct[index]:.15g}"
        if not (_LARGE_CODE.fullmatch(text) or (_MILLIONS.fullmatch(text) and rows[index] > 2)):
            break
        if distinct[index] > _TIMES_APART * abs(distinct[index - 1]):
            codes = distinct[index:].tolist()
    return codes
