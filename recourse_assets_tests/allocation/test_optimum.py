from fractions import Fraction

import numpy as np
import pytest

from recourse_assets.allocation import two_groups, windows
from recourse_assets.allocation.allocate import Allocator, allocate
from recourse_assets_tests.allocation.cases import (
    every_count,
    every_subset,
    outcome,
    population,
    tiny,
)


def checked(result, people):
    gap, funded, spend = outcome(result.chosen, **people)
    assert not (result.chosen & (people["approved"] | np.isnan(people["cost"]))).any()
    assert (result.gap, result.funded, result.spend) == (float(gap), funded, spend)
    return gap, funded, spend


@pytest.mark.parametrize("groups", [2, 3, 4])
def test_every_goal_matches_a_search_of_all_subsets(groups):
    for seed in range(100):
        people, rng = tiny(seed, groups), np.random.default_rng(seed)
        allocator, everything = Allocator(**people), every_subset(**people)
        budget = rng.choice([0, np.inf, *sorted(spend for _, _, spend in everything)])
        within = [option for option in everything if option[2] <= budget]
        limit = rng.choice([Fraction(0), Fraction(1, 10), *sorted(gap for gap, _, _ in everything)])
        lam = Fraction(rng.choice(["0", "1/1024", "1/37", "1/7", "1000000000000000"]))

        gap, funded, spend = checked(allocator.allocate(budget=budget, lam=float(lam)), people)
        assert (gap**2 - lam * funded, spend) == min((g**2 - lam * n, s) for g, n, s in within)

        result = allocator.allocate(budget=budget, max_gap=float(limit))
        gap, funded, spend = checked(result, people)
        assert (max(gap, limit), -funded, spend) == min(
            (max(g, limit), -n, s) for g, n, s in within
        )
        assert result.goal_met == (gap <= limit)

        gap, _, spend = checked(allocator.allocate(max_gap=float(limit)), people)
        assert (max(gap, limit), spend) == min((max(g, limit), s) for g, _, s in everything)

        pairs = {(n, g) for g, n, _ in within}
        front = [
            (n, float(g))
            for n, g in sorted(pairs)
            if not any(m >= n and h <= g for m, h in pairs - {(n, g)})
        ]
        table = allocator.frontier(budget=budget)
        assert list(zip(table.funded, table.gap, strict=True)) == front


@pytest.mark.parametrize(("groups", "n"), [(2, 900), (3, 240), (4, 120), (6, 70)])
def test_larger_problems_match_a_search_of_all_counts(groups, n, monkeypatch):
    monkeypatch.setattr(two_groups, "BATCH", 50)
    monkeypatch.setattr(windows, "BATCH", 50)
    for seed in range(6):
        people = population(seed, n, groups)
        allocator, (gaps, counts, spends) = Allocator(**people), every_count(**people)
        for share in (0.03, 0.25, 1):
            budget = share * spends.max()
            gap, funded, spend = (values[spends <= budget] for values in (gaps, counts, spends))
            for lam in (1e-7, 0.01 / n, 0.5 / n):
                result = allocator.allocate(budget=budget, lam=lam)
                assert result.gap**2 - lam * result.funded == (gap**2 - lam * funded).min()
            for limit in (0, 0.02, 0.15):
                result = allocator.allocate(budget=budget, max_gap=limit)
                near = gap <= max(limit, gap.min())
                assert result.funded == funded[near].max()
                assert result.spend == spend[near & (funded == result.funded)].min()
                cheapest = spends[gaps <= max(limit, gaps.min())].min()
                assert allocator.allocate(max_gap=limit).spend == cheapest
            for point in allocator.frontier(budget=budget, points=5).itertuples():
                assert point.gap == gap[funded >= point.funded].min()
                assert point.funded == funded[gap <= point.gap].max()


def test_a_worked_case_with_a_signed_gap():
    people = {
        "cost": [0, 0, 1, 1, 0, 2, 3, np.nan],
        "group": [True] * 4 + [False] * 4,
        "approved": [1, 1, 0, 0, 1, 0, 0, 0],
    }
    fair = allocate(**people, budget=3)
    assert fair.chosen.nonzero()[0].tolist() == [5]
    assert (fair.gap_before, fair.gap, fair.spend) == (0.25, 0, 2)
    assert fair.per_group.loc[False].to_dict() == pytest.approx(
        {"people": 4, "rejected": 3, "with_plan": 2, "no_plan_share": 1 / 3}
        | {"funded": 1, "spend": 2, "rate_before": 0.25, "rate_after": 0.5}
    )
    many = allocate(**people, budget=3, lam=1, advantaged=False)
    assert many.chosen.nonzero()[0].tolist() == [2, 5]
    assert many.gap == -0.25
    assert Allocator(**people, advantaged=False).frontier(budget=3).to_dict("list") == {
        "funded": [1, 2],
        "approvals": [4, 5],
        "gap": [0, -0.25],
        "spend": [2, 3],
    }


def test_a_goal_out_of_reach_names_the_nearest():
    result = allocate(
        cost=[0, 0, 1, None], group=list("aabb"), approved=[1, 1, 0, 0], max_gap=0.1, advantaged="a"
    )
    assert not result.goal_met
    assert result.message == (
        "A gap of at most 10% is out of reach with any budget; the nearest is 50%. Funding 1 of "
        "the 1 rejected people with a plan costs 1 and takes the gap from 100.00% to 50.00%."
    )


@pytest.mark.parametrize("groups", [2, 3])
def test_a_gap_exactly_at_the_limit_meets_it(groups):
    # As floats, 0.8 - 0.5 is above 0.3.
    approved = np.concatenate([np.arange(10) < count for count in (8, 4, 6)[:groups]])
    people = {"cost": np.ones(10 * groups), "group": np.arange(10 * groups) // 10}
    assert allocate(**people, approved=approved, max_gap=0.3).funded == 1
    assert allocate(**people, approved=approved, max_gap=np.nextafter(0.3, 0)).funded == 2


@pytest.mark.parametrize("method", ["aviator", "cheapest", "avatar"])
@pytest.mark.parametrize("groups", [1, 2, 3])
def test_a_budget_equal_to_a_sum_buys_it_and_a_cent_less_does_not(groups, method):
    for cost, budget in (([0.1, 0.2, 0.4], 0.7), ([0.1] * 30_000, 3000)):
        n = len(cost)
        group = np.arange(n) % groups if groups > 1 else None
        allocator = Allocator(cost=cost, group=group, approved=np.zeros(n, bool))
        result = allocator.allocate(budget=budget, lam=2, method=method)
        assert (result.funded, result.spend) == (n, pytest.approx(budget))
        assert result.spend <= budget
        assert allocator.allocate(budget=budget - 0.01, lam=2, method=method).funded == n - 1


def test_earlier_rows_win_ties():
    result = allocate(cost=[2, 1, 2, 2, 0], approved=[False] * 5, budget=5)
    assert result.chosen.tolist() == [True, True, True, False, True]
