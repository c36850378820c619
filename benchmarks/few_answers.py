"""How good plans are after few answers, from raters who are simulated from known costs.

Run: python benchmarks/few_answers.py PATH_TO_lending_club.csv
A figure is the true cost of the plans over that of the best plans: each person's ratio, averaged
over people and over rounds with other pairs and other noise.
"""

import sys
from dataclasses import replace
from typing import Any

import decisions
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import recourse_assets as ra
from recourse_assets.classifiers.reading import read_model
from recourse_assets.comparisons.focused import declined_rows, focused_recourses
from recourse_assets.comparisons.graph import comparison_graph, pairs_of
from recourse_assets.comparisons.pairs import side
from recourse_assets.comparisons.synthetic import as_table, synthetic_recourses
from recourse_assets.config.comparisons import ComparisonSettings
from recourse_assets.decision.approval import Decision
from recourse_assets.planning.typical_plans import typical_plans

PEOPLE, ROUNDS, SIZES = 200, 5, (60, 200)
SHARPNESS = 2.0
"""Of the raters: a change that is twice as hard is called the harder one four times in five."""
FIXED_PRICE = 100.0
TRUTHS = {
    "relative": decisions.PRICES,
    "linear": {
        "amount": "abs(step) / 300",
        "term": "12",
        "income": "step / 4000",
        "balance": "abs(step) / 200",
        "wait": "0.5 * step",
    },
    "fee, then convex": {
        "amount": "2 + (abs(step) / 3000) ** 2",
        "term": "1",
        "income": "6 + (step / 2000) ** 2",
        "balance": "1 + (abs(step) / 1500) ** 2",
        "wait": "1 + (step / 3) ** 2",
    },
    "cliffs": {
        "amount": "1 if abs(step) <= 0.25 * amount else 1 + abs(step) / 400",
        "term": "8",
        "income": "10 + step / 1000",
        "balance": "abs(step) / 1000 if abs(step) <= income / 24 else abs(step) / 150",
        "wait": "min(step, 4)",
    },
}


def drawn_pairs(model: Any, data: Any, focus: str, seed: int) -> pd.DataFrame:
    settings = ComparisonSettings(focus=focus)
    data = replace(data, config=data.config.model_copy(update={"seed": seed}))
    if focus == "plans":
        decision = Decision(read_model(model, data), data)
        plans = typical_plans(decision, declined_rows(decision))
        recourses = as_table(focused_recourses(decision, plans, settings.recourses), data)
    else:
        recourses = synthetic_recourses(data)
    return pairs_of(recourses, comparison_graph(recourses, settings, seed), max(SIZES))


def answered(pairs: pd.DataFrame, truth: Any, seed: int) -> pd.DataFrame:
    """What has no price, as no plan may ask for it, is very hard."""
    a, b = (
        truth.explain(side(pairs, f"{who}_from"), side(pairs, f"{who}_to"))
        .fillna(FIXED_PRICE)
        .sum(axis=1)
        for who in "ab"
    )
    noise = np.random.default_rng(seed).logistic(size=len(pairs))
    return pairs.assign(harder=np.where(SHARPNESS * np.log(a / b) + noise > 0, "a", "b"))


def misstated(prices: dict[str, str], seed: int) -> dict[str, str]:
    """Each price is wrong by a factor whose log has a deviation of 1."""
    factors = np.random.default_rng(seed).lognormal(size=len(prices))
    return {name: f"{k} * ({prices[name]})" for name, k in zip(prices, factors, strict=True)}


def main() -> None:
    data = decisions.lending_club(sys.argv[1])
    model = LGBMClassifier(n_estimators=100, num_leaves=16, n_jobs=1, verbose=-1)
    model.fit(data.X[~data.holdout], data.y[~data.holdout])
    some = data.X[data.holdout].head(10 * PEOPLE)
    statuses = ra.Planner(model, data, ra.distance("l1", data)).search(some)["status"]
    people = some[(statuses == "optimal") & some["income"].notna()].head(PEOPLE)
    pairs = {
        (focus, seed): drawn_pairs(model, data, focus, seed)
        for focus in ("plans", "all")
        for seed in range(ROUNDS)
    }

    def paid(cost: Any, truth: Any) -> np.ndarray:
        plans = ra.Planner(model, data, cost).search(people, threads=1)
        after = side(plans, "to")
        return truth(people, people.assign(**{name: after[name] for name in truth.prices}))

    rows = []
    for shape, prices in TRUTHS.items():
        truth = ra.stated_cost(data, prices)
        best, costs = paid(truth, truth), [("l1", 0, ra.distance("l1", data))]
        for (focus, seed), drawn in pairs.items():
            labels = answered(drawn, truth, seed)
            costs += [(focus, n, ra.fit_cost(data, labels.head(n))) for n in SIZES]
            if focus == "plans":
                prior = ra.stated_cost(data, misstated(prices, seed))
                costs.append(("stated", 0, prior))
                costs += [
                    ("stated", n, ra.fit_cost(data, labels.head(n), prior=prior)) for n in SIZES
                ]
        rows += [(shape, name, n, np.mean(paid(cost, truth) / best)) for name, n, cost in costs]
    table = pd.DataFrame(rows, columns=["truth", "learned from", "answers", "ratio"])
    means = table.pivot_table("ratio", ["learned from", "answers"], "truth")
    print(means.assign(mean=means.mean(axis=1)).round(2).to_string())


if __name__ == "__main__":
    main()
