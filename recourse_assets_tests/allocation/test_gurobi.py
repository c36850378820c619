import sys

import numpy as np
import pytest

from recourse_assets.allocation.allocate import Allocator, allocate
from recourse_assets.errors import RecourseError
from recourse_assets_tests.allocation.cases import population, tiny

gurobipy = pytest.importorskip("gurobipy")


@pytest.mark.parametrize("groups", [2, 3, 5])
def test_both_solvers_agree_on_every_goal(groups):
    problems = [tiny(seed, groups) for seed in range(12)] + [population(0, 150, groups)]
    for people in problems:
        allocator, budget = Allocator(**people), np.nansum(people["cost"]) // 8
        for goal in (
            {"budget": budget},
            {"budget": budget, "lam": 0.013},
            {"budget": budget, "max_gap": 0.1},
            {"budget": budget, "lam": 0},
            {"max_gap": 0.05},
        ):
            ours, theirs = allocator.allocate(**goal), allocator.allocate(**goal, solver="gurobi")
            assert (ours.spend, ours.goal_met) == (theirs.spend, theirs.goal_met)
            if "max_gap" not in goal or not ours.goal_met:
                assert ours.gap == theirs.gap
            if "budget" in goal and goal.get("lam") != 0:
                assert ours.funded == theirs.funded


@pytest.mark.parametrize("seed", range(5))
def test_the_optimum_is_that_of_equation_6_as_the_paper_writes_it(seed):
    people, lam, budget = population(seed, 120, 2), 1e-3, 250
    cost, major, approved = people["cost"], people["group"] == 1, people["approved"]
    weight = np.where(major, 1 / major.sum(), -1 / (~major).sum())
    open_ = ~approved & ~np.isnan(cost)
    with gurobipy.Env(params={"OutputFlag": 0, "MIPGap": 0}) as env, gurobipy.Model(env=env) as m:
        u, q = m.addMVar(int(open_.sum()), vtype="B"), m.addVar(lb=-1)
        m.addConstr(q == weight[approved].sum() + weight[open_] @ u)
        m.addConstr(cost[open_] @ u <= budget)
        m.setObjective(q * q / lam - u.sum())
        m.optimize()
        optimum = m.ObjVal * lam
    result = allocate(cost=cost, group=major, approved=approved, budget=budget, lam=lam)
    assert result.gap**2 - lam * result.funded == pytest.approx(optimum, abs=1e-8)


def test_a_problem_past_the_licence_names_the_default_solver():
    with gurobipy.Env(params={"OutputFlag": 0}) as env, gurobipy.Model(env=env) as model:
        model.addMVar(2001)
        try:
            model.optimize()
            pytest.skip("this licence has no size limit")
        except gurobipy.GurobiError:
            pass
    allocator = Allocator(**population(0, 9000, 2))
    with pytest.raises(RecourseError, match=r'2,000 variables.*solver="exact"'):
        allocator.allocate(budget=np.inf, solver="gurobi")
    small = allocator.allocate(budget=100, solver="gurobi")
    assert small.funded == allocator.allocate(budget=100).funded


def test_without_gurobipy_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "gurobipy", None)
    with pytest.raises(RecourseError, match=r"recourse-assets\[gurobi\]"):
        allocate(**tiny(0, 2), budget=1, solver="gurobi")
