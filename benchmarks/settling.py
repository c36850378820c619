"""Whether the rating page is right that plans have settled, with simulated raters.

Run: python benchmarks/settling.py PATH_TO_lending_club.csv
For each cost of `few_answers.py`: the excess that the page would show, beside the true one.
"""

import sys

import decisions
import pandas as pd
from few_answers import TRUTHS, answered
from lightgbm import LGBMClassifier

import recourse_assets as ra
from recourse_assets.classifiers.reading import read_model
from recourse_assets.comparisons.focused import declined_rows, focused_recourses
from recourse_assets.comparisons.graph import comparison_graph, pairs_of
from recourse_assets.comparisons.synthetic import as_table
from recourse_assets.config.comparisons import ComparisonSettings
from recourse_assets.decision.approval import Decision
from recourse_assets.planning.steadiness import steadiness
from recourse_assets.planning.typical_plans import typical_plans
from recourse_assets.web.rating.findings import RatingSummary

SIZES, ROUNDS = (20, 60, 200, 600), 2


def main() -> None:
    data = decisions.lending_club(sys.argv[1])
    model = LGBMClassifier(n_estimators=100, num_leaves=16, n_jobs=1, verbose=-1)
    model.fit(data.X[~data.holdout], data.y[~data.holdout])
    decision, settings = Decision(read_model(model, data), data), ComparisonSettings(focus="plans")
    plans = typical_plans(decision, declined_rows(decision))
    recourses = as_table(focused_recourses(decision, plans, settings.recourses), data)
    rows = []
    for seed in range(ROUNDS):
        pairs = pairs_of(recourses, comparison_graph(recourses, settings, seed), max(SIZES))
        for shape, prices in TRUTHS.items():
            truth = ra.stated_cost(data, prices)
            for size in SIZES:
                labels = answered(pairs, truth, seed).head(size)
                found = RatingSummary.of(decision, labels, None)
                true = steadiness(decision, ra.fit_cost(data, labels), [truth])
                assert found.plans and true
                rows.append((shape, size, found.settled, found.plans.excess, true.excess))
    table = pd.DataFrame(rows, columns=["truth", "answers", "settled", "shown", "true"])
    print(table.round(2).to_string(), end="\n\n")
    for key in ("answers", "settled"):
        print(table.groupby(key)[["shown", "true"]].agg(["count", "mean", "max"]).round(2))


if __name__ == "__main__":
    main()
