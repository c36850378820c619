"""Random problems, and answers to them that share no code with the product."""

from fractions import Fraction
from itertools import product

import numpy as np


def tiny(seed, groups):
    """Whole costs with many ties, some of them zero or missing."""
    rng = np.random.default_rng(seed)
    n = rng.integers(groups + 1, 13)
    cost = rng.integers(0, rng.choice([2, 5, 30]), n).astype(float)
    cost[rng.random(n) < 0.2] = np.nan
    group = rng.permutation(np.append(np.arange(groups), rng.integers(0, groups, n - groups)))
    return {"cost": cost, "group": group, "approved": rng.random(n) < 0.35}


def population(seed, n, groups):
    """Groups of unequal size, in which the smaller are approved less and pay more."""
    rng = np.random.default_rng(seed)
    weights = np.arange(1, groups + 1)
    group = rng.choice(groups, n, p=weights / weights.sum())
    cost = np.ceil(20 * rng.lognormal(-group / groups, 1))
    cost[rng.random(n) < rng.choice([0.05, 0.5])] = np.nan
    return {"cost": cost, "group": group, "approved": rng.random(n) < 0.15 + 0.4 * group / groups}


def outcome(chosen, cost, group, approved):
    """(gap, funded, spend), the gap as a fraction."""
    after = approved | chosen
    rates = [Fraction(int(after[group == g].sum()), int((group == g).sum())) for g in set(group)]
    return max(rates) - min(rates), int(chosen.sum()), cost[chosen].sum()


def every_subset(cost, group, approved):
    rows = np.flatnonzero(~approved & ~np.isnan(cost))
    found = set()
    for picks in product([False, True], repeat=len(rows)):
        chosen = np.zeros(len(cost), bool)
        chosen[rows] = picks
        found.add(outcome(chosen, cost, group, approved))
    return found


def every_count(cost, group, approved):
    """Arrays of gap, funded and spend for every number of each group's cheapest people."""
    labels = np.unique(group)
    sizes = [int((group == g).sum()) for g in labels]
    common = np.lcm.reduce(sizes)
    totals = [
        np.append(0, np.sort(cost[(group == g) & ~approved & ~np.isnan(cost)]).cumsum())
        for g in labels
    ]
    counts = np.indices([len(total) for total in totals]).reshape(len(labels), -1)
    scaled = [
        (approved[group == g].sum() + count) * (common // size)
        for g, count, size in zip(labels, counts, sizes, strict=True)
    ]
    spend = sum(total[count] for total, count in zip(totals, counts, strict=True))
    return np.ptp(scaled, axis=0) / common, counts.sum(axis=0), spend
