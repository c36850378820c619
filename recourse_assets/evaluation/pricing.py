"""Asking any cost about many standard changes at once."""

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from recourse_assets.arrays import Floats
from recourse_assets.costs.base import Cost
from recourse_assets.costs.inputs import check_cost
from recourse_assets.costs.probes import Probe
from recourse_assets.costs.stated import StatedCost
from recourse_assets.costs.statements import joined
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import decode
from recourse_assets.errors import RecourseError

NOISE = 1e-9  # relative differences below this are rounding, not a property of the cost


def price_probes(cost: Cost, data: Dataset, probes: list[Probe]) -> list[Floats]:
    """Each probe's costs, from one call that holds no row twice: a row may cost money."""
    check_cost(cost)
    if not probes:
        return []
    starts, ends = joined(probes)
    keys = hash_pandas_object(pd.DataFrame(np.hstack([starts, ends])), index=False).to_numpy()
    _, distinct, repeats = np.unique(keys, return_index=True, return_inverse=True)
    before, after = (decode(side[distinct], data.reference.columns) for side in (starts, ends))
    costs = np.asarray(cost(before, after), dtype=float)
    has_gaps = isinstance(cost, StatedCost)
    if costs.shape != distinct.shape or not (has_gaps or np.isfinite(costs).all()):
        raise RecourseError(
            f"A cost must return one finite number a row. For {len(distinct)} rows it returned "
            f"shape {costs.shape}, with {np.sum(~np.isfinite(costs))} values not finite."
        )
    parts = np.split(costs[repeats], np.cumsum([len(probe.starts) for probe in probes])[:-1])
    return [_gaps_as_average(part) for part in parts] if has_gaps else parts


def _gaps_as_average(costs: Floats) -> Floats:
    """Those whose price is blank must not sway a mean. A change with no price stays NaN."""
    gaps = np.isnan(costs)
    return costs if gaps.all() else np.where(gaps, costs[~gaps].mean(), costs)


def difference(high: Floats, low: Floats) -> float:
    """Between two mean costs; exactly 0 where they differ only by rounding."""
    gap = float(high.mean() - low.mean())
    return 0.0 if abs(gap) <= NOISE * abs(low.mean()) else gap


def ratio(high: Floats, low: Floats) -> float:
    if not difference(high, low):
        return 1.0
    return float(high.mean() / low.mean()) if low.mean() else np.inf


def ranks(costs: Floats) -> Floats:
    """Average ranks along the last axis, from 1, in which rounding noise is a tie."""
    gaps = costs[..., :, None] - costs[..., None, :]
    signs = np.sign(gaps) * (np.abs(gaps) > NOISE * np.abs(costs[..., :, None]))
    return (signs.sum(axis=-1) + costs.shape[-1] + 1) / 2


def rising(costs: Floats) -> float:
    """Spearman's rho of costs against their order, averaged over rows; 0 for level costs."""
    middle = (costs.shape[-1] - 1) / 2
    order, ranked = np.arange(costs.shape[-1]) - middle, ranks(costs) - 1 - middle
    lengths = np.linalg.norm(ranked, axis=-1) * np.linalg.norm(order)
    return float(np.mean(ranked @ order / np.where(lengths > 0, lengths, 1)).round(12))
