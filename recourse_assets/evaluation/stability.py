"""The population stability index: how far today's people have moved from the reference's."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from recourse_assets.arrays import Floats, Ints

DECILES = np.linspace(0, 1, 11)
Z_99 = 2.3263478740408408


class Stability(NamedTuple):
    stability_index: float
    by_chance: float
    """What samples of these sizes from one population stay under, 99 times in 100."""


def stability(
    reference: Floats, today: Floats, *, is_amount: bool = True, codes: Collection[float] = ()
) -> Stability:
    """Over the reference's deciles, or else each level. Blanks and each code have a bin apart."""
    if not (len(reference) and len(today)):
        return Stability(np.nan, np.nan)
    values = np.concatenate([reference, today])
    bins = _by_decile(values, reference, list(codes)) if is_amount else values
    _, bins = np.unique(bins, return_inverse=True)
    if not (freedom := bins.max()):
        return Stability(0.0, 0.0)
    # Half a person in every bin keeps an empty one from making the index infinite.
    counts = [
        np.bincount(each, minlength=freedom + 1) + 0.5 for each in np.split(bins, [len(reference)])
    ]
    then, now = (each / each.sum() for each in counts)
    # Wilson and Hilferty's approximation to the chi-square quantile.
    quantile = freedom * (1 - 2 / (9 * freedom) + Z_99 * np.sqrt(2 / (9 * freedom))) ** 3
    by_chance = quantile * (1 / len(reference) + 1 / len(today))
    return Stability(float((now - then) @ np.log(now / then)), float(by_chance))


def _by_decile(values: Floats, reference: Floats, codes: list[float]) -> Ints:
    amounts = reference[~np.isnan(reference) & ~np.isin(reference, codes)]
    edges = np.quantile(amounts, DECILES, method="inverted_cdf") if len(amounts) else DECILES
    # A value that fills a whole decile, as 0 often does, is set apart from those below it too.
    crowded = edges[1:][edges[1:] == edges[:-1]]
    cuts = np.unique([*edges[1:-1], *crowded, *np.nextafter(crowded, -np.inf)])
    bins = np.where(np.isnan(values), -1, np.searchsorted(cuts, values))
    for place, code in enumerate(codes, start=2):
        bins[values == code] = -place
    return bins
