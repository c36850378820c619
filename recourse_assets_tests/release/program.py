"""A user's program, written against release 0.1: every public name, keyword and import path.

It runs in the lender's folder. Never edit it to follow the code.
"""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import recourse_assets as ra

DISTANCES = ("l0", "l1", "l2", "mad", "combo", "cdf", "percentile")
OUTCOME = (
    "chosen", "funded", "approvals", "spend", "gap", "gap_before", "per_group", "goal_met",
)  # fmt: skip
FINDINGS = (
    "feature_cost", "relative_cost", "dependent_cost", "fair_cost", "unit", "ranking", "trends",
    "curves", "dependencies", "protected", "groups", "statements",
)  # fmt: skip


def datasets():
    data = ra.load_dataset(name="loans", config="recourse.toml")
    try:
        ra.load_dataset("absent")
    except ra.RecourseError as error:
        refused = isinstance(error, ValueError)
    return {
        **{name: getattr(data, name).head(20) for name in ("X", "y", "group", "holdout")},
        "notes": list(data.notes),
        "refused": refused,
    }


def costs():
    from recourse_assets.costs.files import load_cost

    data = ra.load_dataset("loans")
    before = data.X.head(5)
    after = before.assign(savings=before["savings"] + 4, debts=0)
    pairs = ra.read_pairs(path="pairs.csv", data=data)
    effort = ra.fit_cost(data, pairs)
    effort.save("reviewed.safetensors")
    found = {name: ra.distance(name=name, data=data) for name in DISTANCES} | {
        "effort": effort,
        "tree": ra.fit_cost(data=data, pairs=pairs, model="tree", seed=1, hold_out=True),
        "loaded": ra.load_cost(path="reviewed.safetensors", data=data),
        "loaded alone": load_cost("reviewed.safetensors"),
    }
    return {name: cost(before, after) for name, cost in found.items()} | {
        "pairs": pairs.head(5),
        "explained": effort.explain(before, after),
        "notes": len(effort.notes),
    }


def audits():
    data = ra.load_dataset("loans")
    audit = ra.audit(cost=ra.distance("cdf", data), data=data, people=30, seed=1, explore=True)
    return {name: getattr(audit, name) for name in FINDINGS}


def plans():
    data = ra.load_dataset("loans")
    numbers, people = ["savings", "debts"], data.X.head(12)
    cost = ra.distance("l1", data)
    tree = DecisionTreeClassifier(max_depth=4, random_state=0).fit(data.X[numbers], data.y)
    progress = []
    with_every_keyword = ra.find_plans(
        classifier=tree,
        people=people,
        data=data,
        cost=cost,
        cutoff=0.55,
        margin=0.05,
        favourable=1,
        max_changes=2,
        alternatives=2,
        overrides=pd.DataFrame({"action.debts": "fixed"}, index=people.index[::2]),
        node_limit=10_000,
        time_limit=600,
        threads=1,
        progress=lambda done, total: progress.append(done == total),
    )
    return {
        "plain": ra.find_plans(tree, people, data, cost),
        "with every keyword": with_every_keyword,
        "finished": progress[-1],
    }


def generators():
    from recourse_assets.datasets.classifier import train_classifier
    from recourse_assets.search.generators.actionable_recourse import actionable_recourse
    from recourse_assets.search.generators.interventional_tree import interventional_tree
    from recourse_assets.search.generators.keane_smyth import keane_smyth
    from recourse_assets.search.generators.wachter import wachter

    data = ra.load_dataset("loans")
    model = train_classifier(data=data, rows=~data.holdout, kind="xgboost", seed=1)
    people, cost = data.X.head(8), ra.distance("mad", data)
    shared = {
        "classifier": model,
        "people": people,
        "data": data,
        "cost": cost,
        "cutoff": 0.45,
        "margin": 0.02,
        "favourable": 1,
        "max_changes": 2,
        "overrides": pd.DataFrame({"max_step.savings": 20}, index=people.index),
        "progress": lambda done, total: None,
    }
    return {
        "wachter": wachter(**shared, candidates=50, steps=6, seed=1),
        "keane_smyth": keane_smyth(**shared, neighbours=30),
        "actionable_recourse": actionable_recourse(**shared),
        "interventional_tree": interventional_tree(**shared),
        "by default": actionable_recourse(train_classifier(data), people, data),
    }


def durability():
    from recourse_assets.search.durability import survival_by_margin

    data = ra.load_dataset("loans")
    people, cost = data.X.head(40), ra.distance("l1", data)
    return survival_by_margin(data=data, people=people, cost=cost, margins=[0, 0.1], retrainings=3)


def allocations():
    from recourse_assets.allocation.allocate import Allocator

    rng = np.random.default_rng(0)
    group, score = rng.choice(["f", "m"], 30), rng.random(30)
    people = {
        "cost": rng.integers(1, 90, 30) / 10,
        "approved": score > np.where(group == "m", 0.4, 0.7),
        "group": group,
        "advantaged": "m",
        "score": score,
    }
    found = {
        method: ra.allocate(**people, budget=20, lam=0.001, method=method, solver="exact")
        for method in ("aviator", "masage", "avatar", "cheapest")
    } | {
        "least spend": ra.allocate(**people, max_gap=0.1),
        "within a gap": ra.Allocator(**people).allocate(budget=30, max_gap=0.1),
        "swept": Allocator(**people).allocate(budget=9, lam=0.1, method="aviator", solver="exact"),
    }
    return {
        name: {field: getattr(result, field) for field in OUTCOME}
        | {"impact": [getattr(result.impact_ratio, end) for end in ("ratio", "low", "high")]}
        for name, result in found.items()
    } | {"frontier": Allocator(**people).frontier(budget=30, points=4)}


PARTS = (datasets, costs, audits, plans, generators, durability, allocations)
