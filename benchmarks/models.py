"""Reading models, the heuristic and the generators beside the exact search, and reasons.

Run: python benchmarks/models.py [PATH_TO_hmeq.csv]
Times are CPU times.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

import recourse_assets as ra
from recourse_assets.classifiers.reading import read_model
from recourse_assets.classifiers.trainers import train_classifier
from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.datasets.loading import read_dataset
from recourse_assets.decision.approval import Decision
from recourse_assets.planning.blanks import blanks_warning, decisive_blanks
from recourse_assets.planning.generators import (
    actionable_recourse,
    interventional_tree,
    keane_smyth,
    wachter,
)
from recourse_assets.planning.reasons import Reasons


class Opaque:
    """Hides a model's structure, which leaves `find_plans` with only the heuristic."""

    def __init__(self, model: Any) -> None:
        self.predict_proba, self.classes_ = model.predict_proba, model.classes_


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def rejected(model: Any, data: Dataset, most: int = 1000) -> pd.DataFrame:
    return data.X[read_model(model, data).score(data.X) <= 0.5].drop_duplicates().head(most)


def compare(name: str, work: Callable[[], pd.DataFrame], exact: pd.DataFrame) -> None:
    plans, seconds = timed(work)
    possible = exact["status"] == "optimal"
    ratio = (plans["cost"] / exact["cost"])[possible & (exact["cost"] > 0)].dropna()
    print(
        f"  {name:20}{1000 * seconds / len(plans):7.2f} ms a person;"
        f" finds {plans['cost'][possible].notna().mean():6.1%} of the plans that exist,"
        f" {(ratio < 1 + 1e-6).mean():6.1%} of them optimal;"
        f" cost / optimum: mean {ratio.mean():.3f}, worst {ratio.max():.2f}"
    )


def plans(data: Dataset, kind: str, most: int = 1000) -> None:
    model, cost = train_classifier(data, kind=kind), ra.distance("l1", data)
    first, again = (1000 * timed(partial(read_model, model, data))[1] for _ in range(2))
    people = rejected(model, data, most)
    print(f"{data.name}, {kind}, {len(people)} people; read in {first:.0f} ms, then {again:.1f} ms")
    exact = ra.find_plans(model, people, data, cost)
    compare("heuristic", partial(ra.find_plans, Opaque(model), people, data, cost), exact)
    for method in (keane_smyth, wachter, interventional_tree):
        compare(method.__name__, partial(method, model, people, data, cost), exact)
    seconds = timed(partial(actionable_recourse, model, people, data))[1]
    print(f"  {'actionable_recourse':20}{1000 * seconds / len(people):7.2f} ms a person")


def reasons(data: Dataset) -> None:
    print(f"Reasons on {data.name}")
    shallow = XGBClassifier(n_estimators=100, max_depth=4)
    for name, model, count in [
        ("logistic", train_classifier(data, kind="logistic"), 1_000_000),
        ("XGBoost, depth 4", shallow.fit(data.X, data.y), 1_000_000),
        ("XGBoost, depth 6", XGBClassifier().fit(data.X, data.y), 100_000),
        ("forest, full depth", RandomForestClassifier(random_state=0).fit(data.X, data.y), 300),
        ("opaque", Opaque(shallow), 2000),
    ]:
        scorer, people = read_model(model, data), data.X.sample(count, replace=True, random_state=0)
        decision, rows = Decision(scorer, data), encode(people, data.features)
        prepared = Reasons(decision)
        prepared.table(rows[:100])
        seconds = timed(partial(prepared.table, rows))[1]
        print(f"  {name:20}{1e6 * seconds / count:8.1f} µs a person, for {count:,}")


def home_equity(path: Path) -> Dataset:
    kinds = {"REASON": "category", "JOB": "category"}
    kinds |= dict.fromkeys(["LOAN", "DEROG", "DELINQ", "NINQ", "CLNO"], "integer")
    kinds |= dict.fromkeys(["MORTDUE", "VALUE", "YOJ", "CLAGE", "DEBTINC"], "real")
    features = {name: {"kind": kind} for name, kind in kinds.items()}
    entry = {"path": path, "target": "BAD", "favourable": 0, "features": features}
    return read_dataset("hmeq", DatasetConfig.model_validate(entry))


def blanks(data: Dataset) -> None:
    model = train_classifier(data)
    scorer, people = read_model(model, data), rejected(model, data, len(data.X))
    decision, rows = Decision(scorer, data), encode(people, data.features)
    print(blanks_warning(pd.Series(decisive_blanks(decision, rows))))
    print(Reasons(decision).table(rows)["reason_1"].value_counts().head(3).to_string())


def main() -> None:
    adult, german, heloc = (ra.load_dataset(name) for name in ("adult", "german", "heloc"))
    for data, kind in [(adult, "xgboost"), (german, "logistic"), (heloc, "xgboost")]:
        plans(data, kind)
    reasons(adult)
    for path in sys.argv[1:]:
        data = home_equity(Path(path))
        blanks(data)
        plans(data, "xgboost", most=200)


if __name__ == "__main__":
    main()
