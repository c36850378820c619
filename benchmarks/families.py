"""The time a person for each family of model, and optbinning's counterfactuals beside ours.

Run: python benchmarks/families.py [PATH_TO_heloc_full.csv]
Without FICO's full table it uses the bundled one. Times are CPU times.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from catboost import CatBoostClassifier
from interpret.glassbox import ExplainableBoostingClassifier
from optbinning import BinningProcess, Scorecard
from optbinning.scorecard import Counterfactual
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler

import recourse_assets as ra
from recourse_assets.arrays import Floats
from recourse_assets.classifiers.reading import read_model
from recourse_assets.costs.base import PriceList
from recourse_assets.datasets.dataset import Dataset

CODES = [-9, -8, -7]
NODE_LIMIT = 100_000
FEW, MANY, THEIRS = 20, 2000, 100
POINTS = {"score": "points", "cutoff": 600}
VALUE = {"score": "value", "cutoff": 0.5}


class Heloc:
    """Every feature is free, except where it holds a code."""

    def __init__(self, path: Path | None) -> None:
        if path is None:
            bundled = ra.load_dataset("heloc")
            self.table = bundled.X.assign(good=bundled.y)
        else:
            table = pd.read_csv(path)
            self.table = table.assign(good=(table.pop("RiskPerformance") == "Good").astype(int))
        data = self.dataset()
        self.X, self.y = data.X[~data.holdout], data.y[~data.holdout]

    def dataset(self, **settings: Any) -> Dataset:
        feature = {"kind": "integer", "special": CODES}
        features = dict.fromkeys(self.table.columns.drop("good"), feature)
        plans = {"node_limit": NODE_LIMIT}
        return ra.dataset(
            self.table, target="good", favourable=1, features=features, plans=plans, **settings
        )

    def scorecard(self, **options: Any) -> Scorecard:
        """Monotone, so that the distance between weights of evidence grows with the step."""
        names = list(self.X)
        trends = {name: {"monotonic_trend": "auto_asc_desc"} for name in names}
        process = BinningProcess(names, special_codes=CODES, binning_fit_params=trends)
        return Scorecard(process, LogisticRegression(max_iter=1000), **options).fit(self.X, self.y)


def families(heloc: Heloc) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Each name, fitted model and the dataset's settings for it."""
    X, y = heloc.X, heloc.y
    logistic = make_pipeline(StandardScaler(), LogisticRegression())
    trees = {"n_estimators": 100, "max_depth": 4, "n_jobs": 1}
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    ebm = partial(ExplainableBoostingClassifier, outer_bags=1, max_rounds=300, n_jobs=1)
    classifiers = {
        "logistic": logistic,
        "one-hot bins, logistic": make_pipeline(KBinsDiscretizer(8), LogisticRegression()),
        "logistic, isotonic in 3 folds": CalibratedClassifierCV(logistic, method="isotonic", cv=3),
        "EBM, no pairs": ebm(interactions=0),
        "EBM, default pairs": ebm(),
        "XGBoost": xgboost.XGBClassifier(**trees),
        "XGBoost, isotonic": CalibratedClassifierCV(
            xgboost.XGBClassifier(**trees), method="isotonic", cv=3, ensemble=False
        ),
        "XGBoost, sigmoid in 3 folds": CalibratedClassifierCV(xgboost.XGBClassifier(**trees), cv=3),
        "histogram boosting": HistGradientBoostingClassifier(max_depth=4, random_state=0),
        "random forest": RandomForestClassifier(**trees, random_state=0),
        "CatBoost": CatBoostClassifier(100, depth=4, **quiet),
        "CatBoost, 1,000 trees of depth 6": CatBoostClassifier(**quiet),
    }
    yield "optbinning Scorecard", heloc.scorecard(), {}
    scale = {"pdo": 20, "odds": 1, "scorecard_points": 600}
    card = heloc.scorecard(
        scaling_method="pdo_odds",
        scaling_method_params=scale,
        reverse_scorecard=True,
        rounding=True,
    )
    yield "the same, in whole points", card, POINTS
    yield "its table of points", card.table(), POINTS
    for name, model in classifiers.items():
        yield name, model.fit(X, y), {}
    settings = {"objective": "binary", "max_depth": 4, "num_threads": 1, "verbose": -1}
    yield "LightGBM Booster", lightgbm.train(settings, lightgbm.Dataset(X, y)), {}
    yield "ridge regressor", make_pipeline(StandardScaler(), Ridge()).fit(X, y), VALUE
    yield "XGBoost regressor", xgboost.XGBRegressor(**trees).fit(X, y), VALUE


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), 1000 * (time.process_time() - start)


def rejected(model: Any, data: Dataset) -> pd.DataFrame:
    people = data.X.drop_duplicates().sample(frac=1, random_state=0)
    return people[read_model(model, data).score(people) <= data.config.cutoff]


def time_family(name: str, model: Any, data: Dataset) -> None:
    """A few people first, and then as many as fit in a few seconds."""
    scorer, reading = timed(partial(read_model, model, data))
    assert scorer.form is not None, scorer.why_opaque
    planner, people = ra.Planner(model, data, ra.distance("l1", data)), rejected(model, data)
    planner.search(people.head(1), threads=1)
    plans, spent = timed(partial(planner.search, people.head(FEW), threads=1))
    if (count := min(int(2000 / spent * FEW), MANY)) > 2 * FEW:
        plans, spent = timed(partial(planner.search, people.head(count), threads=1))
    proven = plans["status"].isin(["optimal", "impossible"]).mean()
    print(
        f"  {name:34} read in {reading:6.0f} ms; {spent / len(plans):8.3f} ms a person;"
        f" {proven:6.1%} of {len(plans):,} proven"
    )


class Proximity:
    """optbinning's objective: each change in weight of evidence, over the range of the points."""

    def __init__(self, card: Scorecard) -> None:
        self._bins = {}
        for name, rows in card.table("detailed").groupby("Variable"):
            evidence = rows["WoE"].to_numpy(float)
            splits = card.binning_process_.get_binned_variable(name).splits
            self._bins[name] = splits, evidence / np.ptp(evidence * rows["Coefficient"].to_numpy())

    def __call__(self, before: pd.DataFrame, after: pd.DataFrame) -> Floats:
        moves = (self._at(name, after[name]) - self._at(name, before[name]) for name in self._bins)
        return sum(map(np.abs, moves))

    def price_list(self, people: pd.DataFrame) -> PriceList:
        return lambda name, ends: np.abs(
            self._at(name, ends) - self._at(name, people[name])[:, None]
        )

    def _at(self, name: str, values: Any) -> Floats:
        splits, positions = self._bins[name]
        return positions[np.searchsorted(splits, np.asarray(values, dtype=float), side="right")]


def beside_optbinning(heloc: Heloc) -> None:
    """The same model, people, free features and objective. Each side is set up beforehand."""
    card, data = heloc.scorecard(), heloc.dataset()
    people, cost = rejected(card, data).head(MANY), Proximity(card)
    people = people[~people.isin(CODES).all(axis="columns")]
    solver = Counterfactual(card).fit(heloc.X)

    def their_cost(person: pd.DataFrame) -> float:
        free = list(person.columns[~person.isin(CODES).any()])
        goal = {"y": 1, "outcome_type": "binary", "n_cf": 1, "objectives": {"proximity": 1}}
        solver.generate(person, **goal, max_changes=person.shape[1], actionable_features=free)
        if solver.status == "INFEASIBLE":
            return np.nan
        assert solver.status == "OPTIMAL", solver.status
        return solver._optimizer._objectives["proximity"].solution_value()

    planner, few = ra.Planner(card, data, cost), people.head(THEIRS)
    planner.search(few.head(1), threads=1)
    their_cost(few.head(1))
    theirs, spent = timed(lambda: [their_cost(few.iloc[[row]]) for row in range(len(few))])
    their_time = spent / len(few)
    print(f"optbinning's Counterfactual: {their_time:.1f} ms a person, for {len(few)}")

    def report(how: str, our_time: float) -> None:
        print(
            f"  ours, {how}: {our_time:.3f} ms a person, {their_time / our_time:.1f} times as fast"
        )

    alone = few.to_dict("records")
    planner.advise(alone[0])
    _, spent = timed(lambda: [planner.advise(person) for person in alone])
    report("one by one, with reasons", spent / len(alone))
    for batch in (few, people):
        plans, spent = timed(partial(planner.search, batch, threads=1))
        assert plans["status"].isin(["optimal", "impossible"]).all()
        report(f"{len(batch):,} a call", spent / len(batch))
    ours = plans["cost"].to_numpy()[: len(few)]
    same = np.isclose(ours, theirs, rtol=1e-6, equal_nan=True)
    print(
        f"  the same answer for {same.sum()}; ours is cheaper for {(ours < theirs)[~same].sum()},"
        f" theirs for {(ours > theirs)[~same].sum()}"
    )


def calibrated_in_folds(name: str) -> None:
    """`CalibratedClassifierCV`'s default five folds, under a bundled dataset's rules."""
    data = ra.load_dataset(name)
    named = [column for column, feature in data.features.items() if feature.has_levels]
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), named), remainder=StandardScaler()
    )
    for method in ("sigmoid", "isotonic"):
        model = CalibratedClassifierCV(make_pipeline(columns, LogisticRegression()), method=method)
        time_family(f"{name}, {method}", model.fit(data.X, data.y), data)


def main() -> None:
    warnings.simplefilter("ignore")
    heloc = Heloc(Path(sys.argv[1]) if sys.argv[1:] else None)
    beside_optbinning(heloc)
    print("Logistic regression, calibrated in five folds")
    for name in ("german", "heloc"):
        calibrated_in_folds(name)
    print(f"HELOC, {heloc.X.shape[1]} features, L1, at most {NODE_LIMIT:,} boxes a search")
    for name, model, settings in families(heloc):
        time_family(name, model, heloc.dataset(**settings))


if __name__ == "__main__":
    main()
