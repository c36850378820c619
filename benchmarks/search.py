"""The exact search beside treecf, its fastest exact peer, and on a million people.

Run: python benchmarks/search.py [PATH_TO_heloc_full.csv]
It needs the `bench` extra. Times are CPU times a person, except where they say otherwise.
"""

import multiprocessing
import resource
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.progress import Progress
from treecf import Explainer, Freeze, Monotone, Range, Target
from xgboost import XGBClassifier

import recourse_assets as ra
from recourse_assets.classifiers.trainers import train_classifier
from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.planning import PlanSettings
from recourse_assets.config.project import BUNDLED
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.loading import read_dataset

FIXED_ON_ADULT = dict.fromkeys(["is_male", "age", "native_us", "is_white"], "fixed")
LOOSE_RULES = {"adult": FIXED_ON_ADULT | {"education_num": "up"}, "heloc": {}}


def with_actions(data: Dataset, actions: dict[str, str]) -> Dataset:
    """Every feature free over the table's range, except for `actions`."""
    features = {
        name: feature.model_copy(
            update={
                "action": actions.get(name, "any"),
                "range": (float(data.X[name].min()), float(data.X[name].max())),
                "max_step": None,
                "step": None,
            }
        )
        for name, feature in data.features.items()
    }
    config = data.config.model_copy(update={"plans": PlanSettings()})
    return replace(data, features=features, config=config)


def full_heloc(path: Path) -> Dataset:
    """The codes for missing values stay numbers, so that everyone can move every feature."""
    names = pd.read_csv(path, nrows=0).columns.drop("RiskPerformance")
    features = {name: {"kind": "integer"} for name in names}
    config = {"path": path, "target": "RiskPerformance", "favourable": "Good", "features": features}
    return read_dataset("heloc_full", DatasetConfig.model_validate(config))


def model_and_rejected(data: Dataset) -> tuple[XGBClassifier, pd.DataFrame]:
    model = XGBClassifier(n_estimators=100, max_depth=4, n_jobs=1)
    model.fit(data.X[~data.holdout], data.y[~data.holdout])
    people = data.X.drop_duplicates().sample(frac=1, random_state=0)
    return model, people[model.predict_proba(people)[:, 1] <= 0.5]


def timed(work: Callable[[pd.DataFrame], Any], people: pd.DataFrame) -> tuple[Any, float]:
    """The result, and milliseconds a person in the best of the runs that 3 s allow."""
    work(people.head(1))
    seconds: list[float] = []
    while sum(seconds) < 3:
        start = time.process_time()
        result = work(people)
        seconds.append(time.process_time() - start)
    return result, min(seconds) * 1000 / len(people)


def ours(model: Any, people: pd.DataFrame, data: Dataset, cost: Any, **options: Any) -> Any:
    return timed(lambda some: ra.find_plans(model, some, data, cost, threads=1, **options), people)


def treecf_explainer(model: Any, data: Dataset) -> Explainer:
    rules = [Range(name, *feature.range) for name, feature in data.features.items()]
    rules += [Freeze(name) for name, spec in data.features.items() if spec.action == "fixed"]
    rules += [Monotone(n, "increase") for n, spec in data.features.items() if spec.action == "up"]
    rules += [Monotone(n, "decrease") for n, spec in data.features.items() if spec.action == "down"]
    return Explainer(
        model,
        normalizers={name: spec.range[1] - spec.range[0] for name, spec in data.features.items()},
        value_policy=dict.fromkeys(data.features, "integer"),
        constraints=rules,
    )


def treecf_costs(
    explainer: Explainer, people: pd.DataFrame, gives_votes: bool = False, **mode: Any
) -> Any:
    """Each person's cost, and whether it is proven."""
    target = Target.raw if gives_votes else Target.probability
    with warnings.catch_warnings(action="ignore"):
        result = explainer.explain_batch(
            people.to_numpy(dtype=float),
            target(range=(0.5 + 1e-7, 1)),
            backend="exact",
            allow_exact_batch=True,
            **mode,
        )
    costs = [record.distance if record.feasible else np.nan for record in result.records]
    proofs = [record.proof in ("optimal", "certified") for record in result.records]
    return np.array(costs), np.array(proofs)


def beside_treecf(title: str, data: Dataset, count: int, shared: int, effort: Any = None) -> None:
    model, people = model_and_rejected(data)
    people = people.head(count)
    plans, our_time = ours(model, people, data, ra.distance("l1", data))
    explainer = treecf_explainer(model, data)
    runs = [
        timed(partial(treecf_costs, explainer, warm_start=warm), people.head(shared))
        for warm in (True, False)
    ]
    (costs, _), their_time = min(runs, key=lambda run: run[1])
    equal = np.isclose(plans.cost.head(shared), costs, rtol=1e-6, equal_nan=True).sum()
    dearer = (plans.cost.head(shared).fillna(np.inf) > costs * (1 + 1e-6)).sum()
    print(
        f"{title}: {our_time:.4f} ms on {len(people):,} people, {proven(plans):.1%} proven; treecf "
        f"{their_time:.1f} ms on {shared} ({max(run[1] for run in runs):.1f} in its slower mode); "
        f"{their_time / our_time:.0f} times faster; "
        f"{equal} of {shared} costs equal, {dearer} dearer"
    )
    if effort is not None:
        effort_time = ours(model, people, data, effort)[1]
        print(f"  under effort: {effort_time:.4f} ms, {effort_time / our_time:.2f} times as long")


def proven(plans: pd.DataFrame) -> float:
    return plans.status.isin(["optimal", "impossible"]).mean()


def all_free(data: Dataset) -> None:
    model, people = model_and_rejected(data)
    limits = {"time_limit": 1, "node_limit": 10**12}
    plans, each = ours(model, people.head(200), data, ra.distance("l1", data), **limits)
    print(f"heloc_full, 23 free: {proven(plans):.1%} of 200 proven within 1 s; mean {each:.0f} ms")


def a_million() -> None:
    """Adults with age and hours redrawn, all of whom the unconstrained model rejects."""
    data, rng = ra.load_dataset("adult"), np.random.default_rng(0)
    loose = with_actions(data, LOOSE_RULES["adult"])
    model, people = model_and_rejected(loose)
    people = people.sample(1_400_000, replace=True, random_state=0, ignore_index=True)
    people["age"], people["hours_per_week"] = rng.integers([17, 1], [91, 100], (len(people), 2)).T
    people = people[model.predict_proba(people)[:, 1] <= 0.5].head(1_000_000)
    cost, crowd = ra.distance("l1", data), replace(data.people(), X=people, ids=None, group=None)
    jobs = {
        "find_plans, loose rules": lambda show: ra.find_plans(
            model, people, loose, cost, progress=show
        ),
        "Planner.plans, bundled rules": lambda show: ra.Planner(
            train_classifier(data), data, cost
        ).plans(crowd, progress=show),
    }
    for title, job in jobs.items():
        start = time.perf_counter()
        with Progress(transient=True) as bar:
            task = bar.add_task(title, total=len(people))
            plans = job(lambda done, _, task=task: bar.update(task, completed=done))
            share = proven(plans[plans.status != "approved"])
            del plans
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(
            f"{len(people):,} people, {title}: {time.perf_counter() - start:.0f} s by the clock "
            f"on all cores, peak {peak:.2f} GB, {share:.1%} proven"
        )


def main() -> None:
    for name, actions in LOOSE_RULES.items():
        data = ra.load_dataset(name)
        effort = ra.fit_cost(data, ra.read_pairs(BUNDLED / "labels" / f"{name}.csv.gz", data))
        beside_treecf(name, with_actions(data, actions), 5000, 300, effort)
    if len(sys.argv) > 1:
        data = full_heloc(Path(sys.argv[1]))
        ten_free = with_actions(data, dict.fromkeys(list(data.features)[10:], "fixed"))
        beside_treecf("heloc_full, first 10 free", ten_free, 40, 40)
        all_free(with_actions(data, {}))
    # In a process of its own, so that it loads the compiled code from the cache.
    child = multiprocessing.get_context("spawn").Process(target=a_million)
    child.start()
    child.join()


if __name__ == "__main__":
    main()
