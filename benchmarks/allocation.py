"""Allocation's speed beside one `numpy.argsort`, and its agreement with Gurobi.

Run: python benchmarks/allocation.py
Gurobi's licence forbids publishing its timings, so it is never timed.
"""

import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from resource import RUSAGE_SELF, getrusage
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.allocation.allocate import Allocator, allocate
from recourse_assets.allocation.tables import allocation_tables
from recourse_assets.config.allocation import AllocationSettings


def population(n: int, groups: int, seed: int = 0) -> dict[str, np.ndarray]:
    """15% to 40% are approved, the smaller groups least; nine in ten have a plan."""
    rng = np.random.default_rng(seed)
    weights = np.arange(1, groups + 1)
    group = rng.choice(groups, n, p=weights / weights.sum())
    standing = group / (groups - 1)
    cost = rng.lognormal(-standing / 2, 1)
    cost[rng.random(n) < 0.1] = np.nan
    approved = rng.random(n) < 0.15 + 0.25 * standing
    return {"cost": cost, "group": group == 1 if groups == 2 else group, "approved": approved}


def cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times))


def speed(n: int, groups: int) -> None:
    people, repeats = population(n, groups), 7 if groups == 2 else 3
    sort = cpu_seconds(partial(np.argsort, np.random.default_rng(1).random(n)), 7)
    budget, allocator = 0.1 * n, Allocator(**people)
    named = people | {"group": pd.Series(people["group"]).map("group {}".format)}
    cases = {
        "budget": partial(allocate, **people, budget=budget),
        "budget, groups as text": partial(allocate, **named, budget=budget),
        "unlimited budget": partial(allocate, **people, budget=np.inf),
        "budget and max_gap": partial(allocate, **people, budget=budget, max_gap=0.02),
        "max_gap": partial(allocate, **people, max_gap=0.02),
        "one more budget of a sweep": partial(allocator.allocate, budget=budget),
        "frontier, 25 points": lambda: Allocator(**people).frontier(budget=budget, points=25),
    }
    print(f"\n{n:,} people in {groups} groups; argsort takes {1000 * sort:.1f} ms")
    for name, work in cases.items():
        seconds = cpu_seconds(work, repeats)
        print(f"  {name:28}{1000 * seconds:8.1f} ms {seconds / sort:6.1f} x argsort")


def tables(n: int, groups: int) -> None:
    people = pd.DataFrame(population(n, groups))
    score = np.random.default_rng(1).random(n)
    people = people.assign(score=score, plan_cost=people["cost"], l1_cost=people["cost"])
    columns = people[["cost", "group", "approved", "score"]]

    def work() -> object:
        return allocation_tables(Allocator(**columns), people, AllocationSettings())

    print(f"  {n:>9,} people in {groups} groups: {cpu_seconds(work, 3):.2f} s")


def lender(n: int, seed: int = 0) -> dict[str, Any]:
    """Sex and age are known and race is four chances, which makes five gaps."""
    rng = np.random.default_rng(seed)
    race = pd.DataFrame(rng.dirichlet([0.9, 0.25, 0.25, 0.1], n), columns=list("abcd"))
    sex, age = rng.random(n) < 0.55, rng.random(n) < 0.8
    standing = race["a"].to_numpy() + sex / 3 + age / 4
    cost = 1000 * rng.lognormal(-standing / 2, 1)
    cost[rng.random(n) < 0.1] = np.nan
    return {
        "cost": cost,
        "approved": rng.random(n) < 0.2 + 0.25 * standing,
        "groups": {"race": race, "sex": sex, "age": age},
        "reference": {"race": "a", "sex": True, "age": True},
    }


def many_gaps(n: int) -> None:
    people = lender(n)
    sort = cpu_seconds(partial(np.argsort, np.random.default_rng(1).random(n)), 7)
    print(f"\n{n:,} people and five gaps; argsort takes {1000 * sort:.1f} ms")
    for name, budget in (("budget and max_gap", 150 * n), ("max_gap", None), ("out of reach", n)):
        start = time.process_time()
        result = allocate(**people, budget=budget, max_gap=0.02)
        seconds = time.process_time() - start
        print(
            f"  {name:20}{seconds:6.2f} s {seconds / sort:6.0f} x argsort; funds {result.funded:,} "
            f"for {result.spend:,.0f}, bound {result.bound:,.0f}, widest gap {result.gap:.2%}"
        )
    print(f"  peak memory so far: {getrusage(RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


def agreement_on_many_gaps() -> None:
    short = []
    for seed in range(10):
        work = partial(allocate, **lender(300, seed), budget=45_000, max_gap=0.05)
        short.append(work(solver="gurobi").funded - work().funded)
    print(f"With five gaps and 300 people, Gurobi funded this many more: {short}")


def agreement() -> None:
    """Costs are continuous, so each optimum is one set of people."""
    same = []
    for seed, (n, groups) in enumerate([(200, 2), (1000, 2), (3000, 2), (200, 3), (1000, 5)] * 4):
        allocator = Allocator(**population(n, groups, seed))
        budget = n * np.random.default_rng(seed).uniform(0.01, 0.2)
        for goal in ({"budget": budget}, {"budget": budget, "max_gap": 0.02}, {"max_gap": 0.02}):
            ours, theirs = allocator.allocate(**goal), allocator.allocate(**goal, solver="gurobi")
            same.append(np.array_equal(ours.chosen, theirs.chosen))
    print(f"\nGurobi found the same allocation in {sum(same)} of {len(same)} problems")


if __name__ == "__main__":
    for people in (100_000, 1_000_000):
        many_gaps(people)
    for size in ((1_000_000, 2), (100_000, 3), (100_000, 10), (1_000_000, 10)):
        speed(*size)
    print("\nAll the tables of the asset")
    for size in ((15_000, 2), (15_000, 5), (1_000_000, 2), (1_000_000, 5)):
        tables(*size)
    if find_spec("gurobipy"):
        agreement()
        agreement_on_many_gaps()
