"""A small table with every kind of feature, and a labeller whose true cost is known."""

from functools import cache

import numpy as np
import pandas as pd

from recourse_assets.comparisons.pairs import SIDES
from recourse_assets.costs.fitting import fit_cost
from recourse_assets_tests.builders import make_dataset

JOBS = ["clerk", "cook", "nurse"]
GRADES = ["low", "middle", "top"]
FEATURES = {
    "years": {"kind": "integer"},
    "debt.k €": {"kind": "real"},
    "job": {"kind": "category", "levels": JOBS},
    "grade": {"kind": "ordinal", "levels": GRADES},
    "owner": {"kind": "binary"},
    "female": {"kind": "binary", "protected": True},
}


def draw_people(count, rng):
    """Women own less often, so `owner` is a proxy."""
    female = rng.integers(2, size=count)
    columns = [
        rng.integers(0, 31, count),
        rng.lognormal(2, 0.5, count) - 5,
        rng.choice(JOBS, count),
        rng.choice(GRADES, count),
        (rng.random(count) < 0.85 - 0.7 * female).astype(int),
        female,
    ]
    return pd.DataFrame(dict(zip(FEATURES, columns, strict=True)))


def shop(features=FEATURES, **settings):
    rng = np.random.default_rng(0)
    table = draw_people(900, rng).assign(y=rng.integers(2, size=900), constant=7)
    return make_dataset(table, features, **settings)


def true_cost(before, after):
    """Years cost more from a higher start, and debt twice as much for those who don't own."""

    def changed(name):
        return before[name].to_numpy(dtype=str) != after[name].to_numpy(dtype=str)

    def step(name):
        return np.abs(after[name].to_numpy() - before[name].to_numpy())

    return (
        step("years") / 9 * np.exp(before["years"].to_numpy() / 30)
        + step("debt.k €") / 12 * (2 - before["owner"].to_numpy())
        + 3 * changed("job")
        + 0.2 * changed("grade")
        + 6 * step("owner")
        + 20 * step("female")
    )


def draw_changes(count, rng, frozen=()):
    before, other = draw_people(count, rng), draw_people(count, rng)
    moves = rng.random(before.shape) < 0.15
    moves[np.arange(count), rng.integers(len(FEATURES), size=count)] = True
    return before, before.mask(moves & ~before.columns.isin(frozen), other)


def draw_pairs(count, seed=0, frozen=(), cost=true_cost):
    rng = np.random.default_rng(seed)
    a, b = draw_changes(count, rng, frozen), draw_changes(count, rng, frozen)
    sides = [frame.add_prefix(f"{name}.") for name, frame in zip(SIDES, (*a, *b), strict=True)]
    gaps = cost(*a) - cost(*b)
    harder = np.select([gaps > 0, gaps < 0], ["a", "b"], "tie")
    return pd.concat(sides, axis=1).assign(harder=harder)


@cache
def fitted(model="effort"):
    return fit_cost(shop(), draw_pairs(1000 if model == "effort" else 400), model)
