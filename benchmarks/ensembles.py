"""The search on production-sized ensembles, beside release 0.1, treecf and the heuristic.

Run: python benchmarks/ensembles.py heloc_full.csv RELEASE_CHECKOUT FOLDER [CASE ...]
FOLDER keeps the trained models, and the release's answers and times; delete its `release-*.csv`
to measure those again. It needs the `bench` extra.
Times are CPU times a person on one thread, once the model has been read.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import joblib
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from search import proven, treecf_costs, treecf_explainer, with_actions
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

import recourse_assets as ra
from recourse_assets.datasets.dataset import Dataset

TREECF_PEOPLE, TREECF_SECONDS = 3, 5.0
Problem = tuple[pd.DataFrame, dict[str, str], Any]
"""A table with its outcome in `y`, each feature's action, and a model to fit."""


@dataclass(frozen=True)
class Case:
    folder: Path
    data: Dataset
    model: Any
    people: pd.DataFrame


def heloc(path: Path, kind: str) -> Problem:
    """Without the bureau's score. One-way features may move the way that goes with repaying."""
    table = pd.read_csv(path).drop(columns="ExternalRiskEstimate")
    y = (table.pop("RiskPerformance") == "Good") * 1
    if kind == "forest":
        actions = {name: "any" if place < 15 else "fixed" for place, name in enumerate(table)}
        return table.assign(y=y), actions, RandomForestClassifier(100, random_state=0)
    signs = np.sign(table.where(table >= 0).corrwith(y)).astype(int)
    model = LGBMClassifier(n_estimators=500, num_leaves=31, learning_rate=0.03, n_jobs=1)
    model.set_params(verbose=-1, monotone_constraints=list(signs) if kind == "monotone" else None)
    return table.assign(y=y), signs.map({1: "up", -1: "down"}).to_dict(), model


def made_up(rows: int = 20_000, columns: int = 60) -> Problem:
    """Correlated numbers from 0 to 100, whose effects level off, and 20 interactions."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    weights = rng.normal(size=columns) * 2.5 / np.sqrt(columns)
    one, other = rng.integers(columns, size=(2, 20))
    merit = np.tanh(x) @ weights * 1.5 + (x[:, one] * x[:, other]) @ rng.normal(0, 0.15, 20)
    table = pd.DataFrame(np.rint(50 + 12 * x).clip(0, 100).astype(int)).add_prefix("x")
    actions = {name: "any" if place < 30 else "fixed" for place, name in enumerate(table)}
    model = XGBClassifier(n_estimators=1000, max_depth=8, learning_rate=0.03, n_jobs=1)
    return table.assign(y=(merit + rng.logistic(size=rows) > np.median(merit)) * 1), actions, model


def load_case(name: str, heloc_path: Path, folder: Path) -> Case:
    table, actions, model = made_up() if name == "deep" else heloc(heloc_path, name)
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(folder / "table.csv", index=False)
    lines = ["[datasets.table]", 'path = "table.csv"', 'target = "y"', "favourable = 1"]
    for feature, action in actions.items():
        lines += [
            f"[datasets.table.features.{feature}]",
            'kind = "integer"',
            f'action = "{action}"',
        ]
    (folder / "recourse.toml").write_text("\n".join(lines))
    inputs = table.drop(columns="y")
    if not (folder / "model.joblib").exists():
        joblib.dump(model.fit(inputs, table["y"]), folder / "model.joblib")
    model, people = joblib.load(folder / "model.joblib"), inputs.drop_duplicates()
    people = people.sample(600, random_state=0)
    people = people[model.predict_proba(people)[:, 1] <= 0.5].reset_index(drop=True)
    people.to_csv(folder / "people.csv", index=False)
    return Case(folder, ra.load_dataset("table", folder / "recourse.toml"), model, people)


def timed_plans(case: Case, cost: Any, count: int) -> tuple[pd.DataFrame, float]:
    ra.Planner(case.model, case.data, cost).warm_up()
    ra.find_plans(case.model, case.people.head(5), case.data, cost, threads=1)
    start = time.process_time()
    plans = ra.find_plans(case.model, case.people.head(count), case.data, cost, threads=1)
    return plans, (time.process_time() - start) / count


def one_by_one(case: Case, count: int) -> pd.DataFrame:
    planner, rows = ra.Planner(case.model, case.data, ra.distance("l1", case.data)), []
    planner.warm_up()
    for row in range(count):
        start = time.process_time()
        plan = planner.search(case.people.iloc[[row]], threads=1)
        rows.append(plan.assign(seconds=time.process_time() - start))
    return pd.concat(rows)


def simulated_effort(case: Case, count: int = 3000) -> Any:
    """Learned from single changes, compared by the root of their size at a weight a feature."""
    rng, rows = np.random.default_rng(0), case.data.X
    weights, sides, sizes = rng.lognormal(0, 0.5, rows.shape[1]), [], []
    for side in "ab":
        before, other = (rows.sample(count, random_state=rng, ignore_index=True) for _ in "12")
        moves = np.eye(rows.shape[1], dtype=bool)[rng.integers(rows.shape[1], size=count)]
        after = before.mask(moves, other)
        sides += [before.add_prefix(f"{side}_from."), after.add_prefix(f"{side}_to.")]
        sizes.append(np.sqrt((after - before).abs() / rows.std()) @ weights)
    harder = np.where(sizes[0] - sizes[1] > rng.logistic(0, 0.2, count), "a", "b")
    return ra.fit_cost(case.data, pd.concat(sides, axis="columns").assign(harder=harder))


def beside_release(case: Case, release: Path, ours: pd.DataFrame, **limits: float) -> float:
    """Compares the answers for the people of `ours`, and returns the release's time."""
    kept = case.folder / f"release-{len(ours)}.csv"
    if not kept.exists():
        script = Path(__file__).with_name("timed_plans.py")
        command = [sys.executable, script, case.folder, str(len(ours)), json.dumps(limits)]
        environment = os.environ | {"PYTHONPATH": str(release)}
        kept.write_bytes(subprocess.check_output(command, env=environment))
    theirs = pd.read_csv(kept)
    both = (theirs["status"] == "optimal") & (ours["status"] == "optimal")
    ratio, seconds = theirs["cost"] / ours["cost"], float(theirs["seconds"].mean())
    print(
        f"  release 0.1, {len(ours)} people: {seconds:.3f} s, {proven(theirs):.0%} proven; "
        f"{np.isclose(ratio[both], 1).sum()} of {both.sum()} shared proofs equal; "
        f"its plans cost {ratio.min():.3f} to {ratio.max():.3f} times ours"
    )
    return seconds


def beside_treecf(case: Case, ours: pd.DataFrame) -> None:
    actions = {name: feature.action for name, feature in case.data.features.items()}
    explainer = treecf_explainer(case.model, with_actions(case.data, actions))
    start, people = time.process_time(), case.people.head(TREECF_PEOPLE)
    is_forest = isinstance(case.model, RandomForestClassifier)
    costs, proofs = treecf_costs(
        explainer, people, is_forest, warm_start=False, time_budget_s=TREECF_SECONDS
    )
    ratios = (costs / ours["cost"].head(len(people))).round(3).tolist()
    print(
        f"  treecf, {len(people)} people: {(time.process_time() - start) / len(people):.1f} s, "
        f"{proofs.sum()} proven; its plans cost {ratios} times ours"
    )


def boosted(case: Case, release: Path) -> pd.DataFrame:
    l1 = ra.distance("l1", case.data)
    plans, seconds = timed_plans(case, l1, 200)
    print(f"  200 people: {1000 * seconds:.1f} ms, {proven(plans):.1%} proven")
    learned, slower = timed_plans(case, simulated_effort(case), 200)
    print(f"  under effort: {slower / seconds:.2f} times as long, {proven(learned):.1%} proven")
    print(f"  {beside_release(case, release, plans) / seconds:.0f} times faster than the release")
    return plans


def huge(case: Case, release: Path, seconds: float) -> pd.DataFrame:
    plans = one_by_one(case, 40)
    left = plans[plans["status"].isin(["best_found", "unknown"])]
    in_time = (plans["seconds"] <= seconds) & ~plans.index.isin(left.index)
    print(
        f"  40 people: {proven(plans):.1%} proven, {in_time.mean():.1%} within {seconds} s; median "
        f"{plans['seconds'].median():.2f} s, worst {plans['seconds'].max():.1f} s"
    )
    if len(left):
        opaque = SimpleNamespace(
            predict_proba=case.model.predict_proba, feature_names_in_=case.model.feature_names_in_
        )
        cost, people = ra.distance("l1", case.data), case.people.loc[left.index]
        rough = ra.find_plans(opaque, people, case.data, cost, favourable=1, threads=1)
        print(f"  the rest, over their bound: {(left['cost'] / left['bound']).round(3).tolist()}")
        print(f"  and over the heuristic's: {(left['cost'] / rough['cost']).round(3).tolist()}")
    beside_release(case, release, plans.head(5), time_limit=seconds)
    return plans


def main() -> None:
    heloc_path, release, folder = map(Path, sys.argv[1:4])
    for name in sys.argv[4:] or ["monotone", "unconstrained", "deep", "forest"]:
        print(name, flush=True)
        case, seconds = load_case(name, heloc_path, folder / name), {"deep": 2, "forest": 5}
        plans = huge(case, release, seconds[name]) if name in seconds else boosted(case, release)
        beside_treecf(case, plans)


if __name__ == "__main__":
    main()
