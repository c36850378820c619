"""How fast comparison graphs build, and what their twins teach.

Run: python benchmarks/comparisons.py
"""

import time
from dataclasses import replace

import numpy as np
import pandas as pd

import recourse_assets as ra
from recourse_assets.arrays import Floats
from recourse_assets.comparisons.graph import comparison_graph, is_connected, pairs_of
from recourse_assets.comparisons.pairs import side
from recourse_assets.comparisons.synthetic import synthetic_recourses
from recourse_assets.config.comparisons import ComparisonSettings
from recourse_assets.config.project import BUNDLED
from recourse_assets.costs.base import Cost
from recourse_assets.datasets.dataset import Dataset

SEEDS = 3


def build(data: Dataset, seed: int = 0, **settings: object) -> tuple[pd.DataFrame, pd.DataFrame]:
    changes = {"comparisons": ComparisonSettings.model_validate(settings), "seed": seed}
    data = replace(data, config=data.config.model_copy(update=changes))
    recourses = synthetic_recourses(data)
    return recourses, comparison_graph(recourses, data.config.comparisons, seed)


def speed(data: Dataset, **settings: object) -> None:
    started = time.process_time()
    recourses, edges = build(data, **settings)
    pairs_of(recourses, edges)
    seconds = time.process_time() - started
    print(
        f"{data.name} {settings or 'defaults'}: {len(recourses):,} recourses, "
        f"{len(edges):,} pairs, connected {is_connected(edges, len(recourses))}, "
        f"{seconds:.1f} s of CPU"
    )


def twin_shares(data: Dataset) -> None:
    kinds = build(data)[1]["kind"]
    for count in (2400, 10_000, len(kinds)):
        shares = kinds.head(count).value_counts(normalize=True)
        print(
            f"{data.name}, first {count:,}: "
            f"start {shares['start']:.0%}, context {shares['context']:.0%}"
        )


def log_ratio(cost: Cost, pairs: pd.DataFrame) -> Floats:
    a, b = (cost(side(pairs, f"{who}_from"), side(pairs, f"{who}_to")) for who in "ab")
    return np.log(a / b)


def teaching(data: Dataset) -> None:
    """A student learns a known cost from 2,400 labels, and is tested on the recorded pairs.

    The teacher is the effort model of the recorded labels. It calls costs within 5% a tie.
    """
    exam = ra.read_pairs(BUNDLED / "labels" / f"{data.name}.csv.gz", data)
    teacher = ra.fit_cost(data, exam)
    truth = log_ratio(teacher, exam)
    for name, settings in {"twins": {}, "no twins": {"start_twins": 0, "context_twins": 0}}.items():
        right = []
        for seed in range(SEEDS):
            pairs = pairs_of(*build(data, seed, **settings), 2400)
            ratio = log_ratio(teacher, pairs)
            pairs["harder"] = np.select([abs(ratio) < 0.05, ratio > 0], ["tie", "a"], "b")
            right.append(np.sign(log_ratio(ra.fit_cost(data, pairs), exam)) == np.sign(truth))
        scores = pd.Series(np.mean(right, axis=0))[abs(truth) >= 0.05].groupby(exam["kind"]).mean()
        print(f"{data.name}, {name}: " + ", ".join(f"{k} {v:.1%}" for k, v in scores.items()))


def main() -> None:
    datasets = [ra.load_dataset(name) for name in ("adult", "german", "heloc")]
    for data in datasets:
        speed(data)
    for recourses in (10_000, 100_000):
        speed(datasets[1], recourses=recourses, min_degree=10)
    for report in (twin_shares, teaching):
        for data in datasets:
            report(data)


if __name__ == "__main__":
    main()
