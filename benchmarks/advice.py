"""`Planner.advise` for one declined person, beside one call of the model's `predict_proba`.

Run: python benchmarks/advice.py PATH_TO_lending_club.csv
Times are medians of CPU time, on one thread. Every model has 300 trees.
"""

import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import decisions
from lightgbm import LGBMClassifier
from xgboost import XGBClassifier

import recourse_assets as ra
from recourse_assets.config.project import BUNDLED

PEOPLE = 200
MODELS = {
    "XGBoost": lambda: XGBClassifier(n_estimators=300, max_depth=4, learning_rate=0.03, n_jobs=1),
    "LightGBM": lambda: LGBMClassifier(
        n_estimators=300, num_leaves=16, learning_rate=0.03, n_jobs=1, verbose=-1
    ),
}


def milliseconds(call: Callable[[Any], Any], argument: Any) -> float:
    start = time.process_time()
    call(argument)
    return 1000 * (time.process_time() - start)


def compare(title: str, data: Any, cost: Any) -> None:
    for library, untrained in MODELS.items():
        model = untrained().fit(data.X[~data.holdout], data.y[~data.holdout])
        planner, people = ra.Planner(model, data, cost), data.X[data.holdout].head(5 * PEOPLE)
        people = people[planner.search(people)["status"] != "approved"].head(PEOPLE)
        times = [
            (
                milliseconds(planner.advise, person),
                milliseconds(model.predict_proba, people[row:][:1]),
            )
            for row, person in enumerate(people.to_dict("records"))
        ]
        ours, theirs = map(median, zip(*times, strict=True))
        print(f"{title}, {library}: {ours:.2f} ms against {theirs:.2f}, {ours / theirs:.1f} times")


def main() -> None:
    for name in ("adult", "heloc"):
        data = ra.load_dataset(name)
        pairs = ra.read_pairs(BUNDLED / "labels" / f"{name}.csv.gz", data)
        compare(f"{name}, learned cost", data, ra.fit_cost(data, pairs))
    data = decisions.lending_club(sys.argv[1])
    compare("Lending Club, stated cost", data, ra.stated_cost(data, decisions.PRICES))


if __name__ == "__main__":
    main()
