"""Cost models on the recorded labels: agreement, the price of constraints, and speed.

python benchmarks/costs.py [agreement] [constraints] [speed] [false_beliefs] [memory]
"""

import resource
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import recourse_assets as ra
from recourse_assets.comparisons.graph import comparison_graph, pairs_of
from recourse_assets.comparisons.pairs import side
from recourse_assets.comparisons.synthetic import synthetic_recourses
from recourse_assets.config.project import BUNDLED
from recourse_assets.costs.fitting import fit_labels
from recourse_assets.costs.judgements import encode_labels
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.evaluation.agreement import scores
from recourse_assets.evaluation.beliefs import beliefs

SIZES = (1920, 600, 150)
FOLD_SEED = 1  # the settings were chosen on the folds of seed 0

Recorded = list[tuple[Dataset, pd.DataFrame]]


def cross_validate(data: Dataset, pairs: pd.DataFrame, model: str, size: int) -> float:
    """Percent agreement with strict labels, over five folds."""
    labels = encode_labels(pairs, data.reference.columns)
    folds = np.array_split(np.random.default_rng(FOLD_SEED).permutation(len(labels)), 5)
    scored = []
    for number, fold in enumerate(folds):
        training = labels.take(np.concatenate(folds[number + 1 :] + folds[:number])[:size])
        cost = ra.distance(model, data) if model == "l1" else fit_labels(data, training, model)
        scored.append(scores(cost, data, labels.take(fold)))
    return 100 * np.concatenate(scored).mean()


def agreement(recorded: Recorded) -> pd.DataFrame:
    cases = [(model, size) for model in ("effort", "mlp", "tree") for size in SIZES] + [("l1", 0)]
    columns = {
        data.name: {case: cross_validate(data, pairs, *case) for case in cases}
        for data, pairs in recorded
    }
    return pd.DataFrame(columns).assign(mean=lambda table: table.mean(axis=1)).round(1)


def constraints(recorded: Recorded) -> pd.DataFrame:
    rows = {}
    for data, pairs in recorded:
        for binding in (False, True):
            experts = data.config.experts.model_copy(update={"constraint": binding})
            bound = replace(data, config=data.config.model_copy(update={"experts": experts}))
            audit = ra.audit(ra.fit_cost(bound, pairs), bound, explore=False)
            rows[data.name, "constraints" if binding else "tests"] = {
                "hold": f"{audit.statements['holds'].sum()} of {len(audit.statements)}",
                "agreement": round(cross_validate(bound, pairs, "effort", SIZES[0]), 1),
                "feature": audit.feature_cost,
                "relative": audit.relative_cost,
                "dependent": audit.dependent_cost,
            }
    return pd.DataFrame.from_dict(rows, orient="index").round(2)


def speed(recorded: Recorded) -> pd.DataFrame:
    return pd.DataFrame({data.name: timings(data, pairs) for data, pairs in recorded}).round(2)


def timings(data: Dataset, pairs: pd.DataFrame) -> dict[str, float]:
    """The large sets repeat the recorded pairs, which are then as noisy as real ones."""
    effort, l1 = ra.fit_cost(data, pairs), ra.distance("l1", data)
    many = pairs.sample(93_000, replace=True, random_state=0)
    rows = np.random.default_rng(0).integers(len(pairs), size=1_000_000)
    change = [side(pairs, name).astype(data.X.dtypes).iloc[rows] for name in ("a_from", "a_to")]
    ours, peer = seconds(lambda: effort(*change)), seconds(lambda: l1(*change))
    people = change[0].head(10_000)
    name = next(name for name, feature in data.features.items() if feature.is_number)
    return {
        "fit 2,400 labels, s": seconds(lambda: ra.fit_cost(data, pairs)),
        "fit 93,000 labels, s": seconds(lambda: ra.fit_cost(data, many)),
        "price a million, s": ours,
        "  as a multiple of l1's time": ours / peer,
        "price list of 100, µs a person": 100
        * seconds(lambda: effort.price_list(people)(name, np.arange(100))),
    }


def false_beliefs(recorded: Recorded) -> pd.DataFrame:
    """The share of dependencies marked clear, where the raters' cost has none."""
    rows, rng = [], np.random.default_rng(0)
    for data, pairs in recorded:
        l1 = ra.distance("l1", data)
        for size, sharpness in product((200, 1000), (2, 8)):
            drawn, weights = (
                pairs.sample(size, random_state=rng),
                rng.lognormal(size=len(data.features)),
            )
            a, b = (
                l1.explain(side(drawn, f"{who}_from"), side(drawn, f"{who}_to")) @ weights
                for who in "ab"
            )
            noisy = sharpness * np.log(a / b) + rng.logistic(size=size)
            drawn = drawn.assign(harder=np.where(noisy > 0, "a", "b"))
            stated = beliefs(ra.fit_cost(data, drawn), data, drawn).query("kind == 'dependency'")
            rows += [(size, sharpness, clear) for clear in stated["clear"]]
    table = pd.DataFrame(rows, columns=["answers", "sharpness", "clear"])
    return table.groupby(["answers", "sharpness"])["clear"].agg(["sum", "count"])


def memory(_: Recorded) -> pd.DataFrame:
    """The whole process's peak, so it runs first: 499 numbers and a category of 1,000 levels."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 499)).round(2)).add_prefix("x")
    features = {name: {"kind": "real"} for name in table} | {"place": {"kind": "category"}}
    table = table.assign(place=[f"p{row % 1000}" for row in table.index], y=table.index % 2)
    data = ra.dataset(table, target="y", favourable=1, features=features)
    recourses, l1 = synthetic_recourses(data), ra.distance("l1", data)
    pairs = pairs_of(recourses, comparison_graph(recourses, data.config.comparisons, 0), 2000)
    a, b = (l1(side(pairs, f"{who}_from"), side(pairs, f"{who}_to")) for who in "ab")
    took = seconds(lambda: ra.fit_cost(data, pairs.assign(harder=np.where(a > b, "a", "b"))))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return pd.DataFrame({"s": [took], "GB": [peak]}).round(2)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parts = {part.__name__: part for part in (memory, speed, constraints, agreement, false_beliefs)}
    datasets = map(ra.load_dataset, ("adult", "german", "heloc"))
    recorded = [(d, ra.read_pairs(BUNDLED / "labels" / f"{d.name}.csv.gz", d)) for d in datasets]
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            print(f"\n{name}\n{parts[name](recorded).to_string()}", flush=True)


if __name__ == "__main__":
    main()
