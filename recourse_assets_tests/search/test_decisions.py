"""Plans under random formulas, policies and actions, against enumeration."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import recourse_assets as ra
from recourse_assets.search.exact import driving
from recourse_assets_tests.classifiers import zoo
from recourse_assets_tests.search.brute_force import BentCost
from recourse_assets_tests.search.random_lenders import random_lender

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
PEOPLE = 12


def filled(model):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    columns = make_column_transformer((OneHotEncoder(), ["home"]), remainder=numbers)
    return make_pipeline(columns, model)


MODELS = {
    "trees": lambda: zoo.encoded_only(zoo.lgbm(), OneHotEncoder(sparse_output=False), ["home"]),
    "linear": lambda: filled(zoo.logistic()),
    "folds of trees": lambda: CalibratedClassifierCV(MODELS["trees"](), cv=2, method="isotonic"),
    "linear folds": lambda: filled(CalibratedClassifierCV(zoo.logistic(), cv=3)),
}


def enumerated(lender, model, data, cost, people):
    """For each person, a frame of all their plans. The first is to change nothing."""
    listed = [lender.every_plan(person) for _, person in people.iterrows()]
    own, after = (pd.concat(part, keys=people.index) for part in zip(*listed, strict=True))
    before = own.groupby(level=0).nth(0).droplevel(1).loc[own.index.get_level_values(0)]
    cutoffs = lender.cutoffs(after)
    plans = after.assign(
        cost=cost(before, own),
        score=model.predict_proba(after[data.X.columns])[:, 1],
        cutoff=cutoffs,
        lawful=lender.kept_rules(after).all(axis=1) & ~np.isnan(cutoffs),
    )
    return [plans.loc[person] for person in people.index]


def the_plan(row, plans, data):
    """The enumerated plans that end where the table's row does."""
    same = plans["home"] == row["to.home"]
    for name in data.with_derived.features.keys() - {"home"}:
        same &= np.isclose(plans[name], row[f"to.{name}"], atol=1e-9, equal_nan=True)
    return plans[same]


def lending(seed, family, **settings):
    lender = random_lender(seed)
    data = lender.dataset(**settings)
    return lender, MODELS[family]().fit(data.X, data.y), data, BentCost(data, seed)


CASES = [(seed, family) for seed in range(14) for family in ("trees", "linear")]
CASES += [(seed, family) for seed in (20, 21, 22) for family in ("folds of trees", "linear folds")]


@pytest.mark.parametrize(("seed", "family"), CASES)
def test_statuses_costs_and_reasons_match_enumeration(seed, family, monkeypatch):
    margin = 0.1 * (seed % 2)
    lender, model, data, cost = lending(seed, family, margin=margin)
    people = lender.table.head(PEOPLE)
    planner = ra.Planner(model, data, cost)
    table = planner.plans(people, threads=1)
    assert (table["status"] != "approved").any()
    if "trees" in family:
        monkeypatch.setattr(driving, "EASY_WORK", 0)
        by_shared_bound = planner.search(people, threads=1)
        assert list(by_shared_bound["status"]) == list(table["status"])
        np.testing.assert_allclose(by_shared_bound["cost"], table["cost"], rtol=1e-8)
    broken = ~lender.kept_rules(lender.with_derived(people))
    for (who, row), plans in zip(
        table.iterrows(), enumerated(lender, model, data, cost, people), strict=True
    ):
        lawful = plans[plans["lawful"]]
        surplus = lawful["score"] - lawful["cutoff"]
        rules = [f"Rule {number}" for number in np.flatnonzero(broken[who])]
        assert [row[f"reason_{rank + 1}"][:6] for rank in range(len(rules))] == rules
        if surplus.get(0, 0) > 0:
            assert row["status"] == "approved"
        elif not (surplus > 0).any():
            assert row["status"] == "impossible"
            assert row["best_score"] == pytest.approx(lawful["score"].max(), abs=1e-6, nan_ok=True)
            if lender.policy:
                assert row["blocked_by"].startswith("The score") == (len(lawful) > 0)
        else:
            kept = next(part for part in (margin, margin / 2, 0) if (surplus > part).any())
            works = lawful[surplus > kept]
            assert row["status"] == "optimal"
            assert row["cost"] == pytest.approx(works["cost"].min(), rel=1e-8)
            given = the_plan(row, works, data).nsmallest(1, "cost").squeeze()
            expected = [given["cost"], given["score"], given["cutoff"] + kept]
            assert row[["cost", "score_after", "aim"]].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("seed", [1, 5])
@pytest.mark.parametrize(
    "method", [ra.find_plans, ra.wachter, ra.keane_smyth, ra.interventional_tree]
)
def test_methods_without_proof_honour_the_same_decision(seed, method):
    lender, model, data, cost = lending(seed, "trees")
    assert lender.policy
    people = lender.table.head(2 * PEOPLE)
    opaque = SimpleNamespace(
        predict_proba=model.predict_proba, feature_names_in_=model.feature_names_in_
    )
    options = {"candidates": 30, "steps": 3} if method is ra.wachter else {}
    table = method(opaque, people, data, cost, data.config.cutoff, favourable=1, **options)
    assert "best_found" in set(table["status"])
    for (_, row), plans in zip(
        table.iterrows(), enumerated(lender, model, data, cost, people), strict=True
    ):
        works = plans[plans["lawful"] & (plans["score"] > plans["cutoff"])]
        assert (row["status"] == "approved") == (0 in works.index)
        if row["status"] == "best_found":
            assert np.isclose(the_plan(row, works, data)["cost"], row["cost"]).any()
            assert row["bound"] <= works["cost"].min() + 1e-8
        if method is ra.find_plans:
            assert (row["status"] == "impossible") == (not plans["lawful"].any())
            assert (row["status"] in ("approved", "best_found")) == (len(works) > 0)
