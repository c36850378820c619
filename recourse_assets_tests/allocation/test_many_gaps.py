"""Several attributes, chances, and groups that aren't counted, against brute force and solvers."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import recourse_assets as ra
from recourse_assets.allocation.allocate import METHODS
from recourse_assets_tests.allocation.cases import population

REFERENCE = {"sex": "m", "race": "a"}


def crowd(seed, n, by_chance=True):
    rng = np.random.default_rng(seed)
    male = rng.permutation(np.arange(n) % 2 == 0)
    race = np.eye(3)[rng.permutation(np.arange(n) % 3)]
    if by_chance:
        race = 0.6 * race + 0.4 * rng.dirichlet([1, 1, 1], n)
    cost = np.ceil(10 * rng.lognormal(-race[:, 0], 1))
    cost[rng.random(n) < 0.1] = np.nan
    chances = pd.DataFrame(race, columns=list("abc"))
    groups = {
        "sex": np.where(male, "m", "f"),
        "race": chances if by_chance else chances.idxmax(axis=1),
    }
    approved = rng.random(n) < 0.15 + 0.1 * male + 0.2 * race[:, 0]
    members = np.column_stack([male, ~male, race])
    shares = members / members.sum(axis=0)
    effects = shares[:, [0, 2, 2]] - shares[:, [1, 3, 4]]
    return {"cost": cost, "approved": approved, "groups": groups, "reference": REFERENCE}, effects


@pytest.mark.parametrize("seed", range(16))
def test_small_cases_match_every_subset(seed):
    people, effects = crowd(seed, 13, by_chance=seed % 2)
    rows = np.flatnonzero(~people["approved"] & ~np.isnan(people["cost"]))
    subsets = np.array(list(product([0, 1], repeat=len(rows))))
    spend, funded = subsets @ people["cost"][rows], subsets.sum(axis=1)
    widest = np.abs(people["approved"] @ effects + subsets @ effects[rows]).max(axis=1)
    for budget, max_gap in ((25, 0.15), (None, 0.1), (60, 0.0)):
        result = ra.allocate(**people, budget=budget, max_gap=max_gap)
        fits = spend <= (budget or np.inf)
        nearest = widest[fits].min()
        assert result.goal_met == (nearest <= max_gap + 1e-12)
        fits &= widest <= max(max_gap, nearest, abs(result.gap)) + 1e-12
        assert abs(result.gap) <= max(max_gap, nearest) + 1.01e-4
        if budget:
            assert result.funded == result.bound == funded[fits].max()
            fits &= funded == result.funded
        else:
            assert result.bound == pytest.approx(spend[fits].min(), rel=1e-3)
        assert result.spend == spend[fits].min()


@pytest.mark.parametrize("by_chance", [False, True])
@pytest.mark.parametrize("budget", [4000, 1e9, None])
def test_large_cases_come_close_to_the_whole_relaxation(by_chance, budget):
    people, effects = crowd(0, 4000, by_chance)
    result = ra.allocate(**people, budget=budget, max_gap=0.005)
    after = (people["approved"] | result.chosen) @ effects
    assert np.abs(after).max() <= 0.005 + 1e-12
    np.testing.assert_allclose(result.gaps["gap"], after, atol=1e-12)
    assert people["cost"][result.chosen].sum() == result.spend <= (budget or np.inf)

    rows = ~people["approved"] & ~np.isnan(people["cost"])
    cost, before = people["cost"][rows], people["approved"] @ effects
    relaxed = linprog(
        -np.ones(len(cost)) if budget else cost,
        np.vstack([4000 * effects[rows].T, -4000 * effects[rows].T, cost]),
        [*4000 * (0.005 - before), *4000 * (0.005 + before), budget or 1e9],
        bounds=(0, 1),
    )
    if budget:
        assert result.bound == int(1e-6 - relaxed.fun) <= result.funded + 3
    else:
        assert result.bound == pytest.approx(relaxed.fun) == pytest.approx(result.spend, rel=0.02)


@pytest.mark.parametrize("by_chance", [False, True])
def test_gurobi_lies_between_the_answer_and_its_bound(by_chance):
    people, _ = crowd(1, 150, by_chance)
    ours, theirs = (
        ra.allocate(**people, budget=250, max_gap=0.03, solver=name) for name in ("exact", "gurobi")
    )
    assert ours.goal_met and theirs.goal_met
    assert ours.funded <= theirs.funded == theirs.bound <= ours.bound <= ours.funded + 3


def test_a_limit_finer_than_one_person_is_not_called_out_of_reach():
    result = ra.allocate(**crowd(0, 13)[0], budget=25, max_gap=1e-6)
    assert not result.goal_met and "out of reach" not in result.message
    assert f"the nearest found is {100 * abs(result.gap):.4g}%" in result.message


@pytest.mark.quick
def test_the_blind_allocation_is_shown_beside_the_chosen_one():
    people, effects = crowd(2, 300)
    result = ra.allocate(**people, budget=400, max_gap=0.03)
    blind = ra.allocate(cost=people["cost"], approved=people["approved"], budget=400)
    assert (result.blind == blind.chosen).all() and blind.funded > result.funded
    after = (people["approved"] | blind.chosen) @ effects
    np.testing.assert_allclose(result.gaps["gap_blind"], after)
    assert (ra.allocate(**people, budget=400).chosen == blind.chosen).all()


@pytest.mark.parametrize("seed", range(4))
def test_small_and_unknown_groups_are_funded_but_set_no_gap(seed):
    people = population(seed, 200, 2)
    group = people.pop("group")
    labels = pd.Series(group).map({0: "f", 1: "m"})
    labels[:3], labels[3:5] = None, "x"
    people["approved"][:5], people["cost"][:5] = False, [1, 2, 500, 3, np.nan]
    allocator = ra.Allocator(
        **people, groups={"sex": labels}, reference={"sex": "m"}, score=-people["cost"]
    )
    rates = pd.Series(people["approved"]).groupby(labels).mean()

    parts = [labels == "f", labels == "m", np.arange(200) < 5]
    open_ = ~people["approved"] & ~np.isnan(people["cost"])
    totals = [np.append(0, np.sort(people["cost"][open_ & part]).cumsum()) for part in parts]
    counts = np.indices([len(total) for total in totals]).reshape(3, -1)
    spend = sum(total[count] for total, count in zip(totals, counts, strict=True))
    gap = rates["m"] + counts[1] / parts[1].sum() - rates["f"] - counts[0] / parts[0].sum()
    funded, fits = counts.sum(axis=0), spend <= 600

    limit = max(0.05, np.abs(gap[fits]).min() + 1e-12)
    result = allocator.allocate(budget=600, max_gap=0.05)
    assert result.funded == result.bound == funded[fits & (np.abs(gap) <= limit)].max()
    assert result.gaps["counted"].tolist() == [True, False, False]
    traded = allocator.allocate(budget=600, lam=1e-3)
    least = (gap**2 - 1e-3 * funded)[fits].min()
    assert traded.gap**2 - 1e-3 * traded.funded == pytest.approx(least)
    for method in METHODS:
        everyone = allocator.allocate(budget=np.inf, lam=2, method=method)
        assert everyone.gap_before == pytest.approx(rates["m"] - rates["f"])
        assert everyone.funded == open_.sum()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"lam": 0.1}, "give max_gap"),
        ({"method": "avatar"}, "use 'aviator' or 'cheapest'"),
        ({"group": ["a", "b"] * 6}, "give only one"),
        ({"reference": {"age": "old"}}, "reference names 'age'"),
        ({"reference": {"race": "z"}}, "use one of 'a', 'b', 'c'"),
        ({"reference": "m"}, "go by attribute"),
        ({"groups": {"sex": ["m", "f"], "race": ["a"] * 12}}, "has 12 values"),
        ({"groups": {"sex": ["m"] * 12, "race": {"a": [60] * 12}}}, "add up to more than 1"),
    ],
)
def test_mistakes_are_named(change, words):
    with pytest.raises(ra.RecourseError, match=words):
        ra.allocate(**crowd(0, 12)[0] | change, budget=10)
