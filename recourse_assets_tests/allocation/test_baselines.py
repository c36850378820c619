from fractions import Fraction

import numpy as np
import pytest

from recourse_assets.allocation.allocate import Allocator, allocate
from recourse_assets_tests.allocation.cases import population

pytestmark = pytest.mark.quick

# Group a is at 3 of 5 and group b at 1 of 5.
WORKED = {
    "group": list("aaaaabbbbb"),
    "approved": [1, 1, 1, 0, 0, 1, 0, 0, 0, 0],
    "cost": [0, 0, 0, 1, 2, 0, 6, 5, 4, 3],
    "score": [0.9, 0.9, 0.9, 0.45, 0.49, 0.9, 0.4, 0.3, 0.2, 0.1],
    "advantaged": "a",
}


@pytest.mark.parametrize(
    ("method", "order"),
    [
        ("cheapest", [3, 4, 9, 8, 7, 6]),
        ("masage", [6, 7, 4, 3, 8, 9]),
        ("avatar", [9, 8, 3, 7, 4, 6]),
    ],
)
def test_people_are_funded_in_the_order_of_the_worked_case(method, order):
    for count in range(len(order) + 1):
        budget = sum(WORKED["cost"][row] for row in order[:count])
        result = allocate(**WORKED, budget=budget, method=method)
        assert set(result.chosen.nonzero()[0]) == set(order[:count])
        assert result.spend == budget


@pytest.mark.parametrize("groups", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_avatar_matches_a_step_by_step_reading(seed, groups):
    people = population(seed, 200, groups)
    cost, group, after = people["cost"], people["group"], people["approved"].copy()
    allocator = Allocator(**people, advantaged=1)
    waiting, spend = sorted(np.flatnonzero(~after & ~np.isnan(cost)), key=cost.item), 0
    while waiting:
        rate = [
            Fraction(int(after[group == g].sum()), int((group == g).sum())) for g in range(groups)
        ]
        behind = min(sorted(set(group[waiting])), key=rate.__getitem__)
        urgent = (rate[1] if groups == 2 else max(rate)) - rate[behind] > Fraction(1, 40)
        row = next(row for row in waiting if not urgent or group[row] == behind)
        waiting.remove(row)
        after[row], spend = True, spend + cost[row]
        chosen = allocator.allocate(budget=spend, method="avatar").chosen
        assert (chosen | people["approved"]).tolist() == after.tolist()


def test_cheapest_first_ignores_the_group_even_on_ties():
    people = population(0, 300, 3)
    blind = allocate(**people | {"group": None}, budget=203)
    assert (
        allocate(**people, budget=203, method="cheapest").chosen.tolist() == blind.chosen.tolist()
    )


def test_a_baseline_stops_where_the_gap_goal_is_best_served():
    assert allocate(**WORKED, max_gap=0, method="avatar").funded == 2
    assert allocate(**WORKED, max_gap=0, budget=15, method="avatar").funded == 4
    assert not allocate(**WORKED, max_gap=0, budget=15, method="cheapest").goal_met


def test_a_goal_that_a_baseline_misses_is_not_called_out_of_reach():
    goal = {"max_gap": 0, "budget": 15}
    assert allocate(**WORKED, **goal).goal_met
    assert "not reached by this method" in allocate(**WORKED, **goal, method="cheapest").message


@pytest.mark.parametrize("groups", [2, 5])
def test_no_baseline_beats_the_optimum(groups):
    people = population(1, 3000, groups)
    allocator = Allocator(**people, score=np.random.default_rng(0).random(3000))
    for budget in (100, 3000, 20_000):
        for method in ("masage", "avatar", "cheapest"):
            baseline = allocator.allocate(budget=budget, method=method)
            optimum = allocator.allocate(budget=budget, max_gap=baseline.gap)
            assert optimum.goal_met
            assert optimum.funded >= baseline.funded
