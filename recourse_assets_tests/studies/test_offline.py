import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy.special import expit
from sklearn.linear_model import LinearRegression

import recourse_assets as ra
from recourse_assets.comparisons.pairs import side
from recourse_assets.studies.allocation import sweep
from recourse_assets.studies.convergence import simulated_labels
from recourse_assets.studies.deployment import with_paper_rules
from recourse_assets.studies.fairness import cohens_d
from recourse_assets.studies.synthetic import generated, known_pairs
from recourse_assets_tests.studies.conftest import figure, rows
from recourse_assets_tests.workspace import loans

LOANS = {"datasets": ("loans",)}


def test_direct_l1_holds_two_of_the_nine_trends_and_no_dependency(shrink, study, monkeypatch):
    monkeypatch.setattr("recourse_assets.studies.benchmark.DISTANCES", ())
    shrink("benchmark", pairs=50, seeds=2, people=10, students=())
    table = rows(study("benchmark", labellers=("l1",)), labeller="l1", dataset="all")
    assert figure(table, measure="relative_cost") == pytest.approx(2 / 9)
    assert figure(table, "quoted", measure="relative_cost") == 0.22
    assert figure(table, measure="dependent_cost") == 0


def test_a_dataset_without_statements_is_told_how_to_get_them(study):
    with pytest.raises(ra.RecourseError, match="recourse study humans --experts"):
        study("benchmark", **LOANS)


def test_convergence_ends_at_the_complete_graph_and_calls_its_noise_simulated(shrink, study):
    shrink("convergence", recourses=30, connectivities=(0.0, 1.0), seeds=1, people=5)
    table = study("convergence", labellers=("l1",), **LOANS)
    errors = rows(table, measure="feature_cost")
    assert (rows(errors, connectivity=0.0)["value"] > 0).all()
    assert (rows(errors, connectivity=1.0)["value"] == 0).all()
    assert table["labels"].str.match("simulated|all").all()
    assert set(table["tree"]) == {"kruskal", "prim", "boruvka", "random", "all"}


def test_simulated_noise_is_that_of_bradley_terry():
    pairs = pd.DataFrame({"a_from.x": 0, "a_to.x": [1.2] * 20_000, "b_from.x": 0, "b_to.x": 1.0})

    def share_of_a(noise):
        labels = simulated_labels(lambda a, b: (b - a)["x"].to_numpy(), pairs, noise, 0)
        return (labels["harder"] == "a").mean()

    assert share_of_a(0) == 1
    assert share_of_a(0.25) == pytest.approx(expit(4 * np.log(1.2)), abs=0.01)


def test_generated_tables_follow_the_papers_draws():
    rng = np.random.RandomState(42)
    inheritance, dscr = rng.randint(0, 1000001, 1000), rng.uniform(0.5, 3.0, 1000)
    table = generated("feature_cost").X
    assert table["inheritance"].tolist() == inheritance.tolist()
    np.testing.assert_allclose(table["dscr"], dscr, atol=0.005)


def test_known_answers_follow_the_papers_ground_truths():
    def sides(name):
        pairs = known_pairs(generated(name), 60)
        a = (pairs["truth"] == "a").to_numpy()[:, None]
        assert a.mean() == 0.5
        start, end, other_start, other_end = (
            side(pairs, each).to_numpy() for each in ("a_from", "a_to", "b_from", "b_to")
        )
        steps = end - start, other_end - other_start
        lead = np.where(a, 1, -1) * (start - other_start)
        return lead, np.where(a, *steps), np.where(a, *steps[::-1])

    _, harder, easier = sides("feature_cost")
    assert (harder.argmax(axis=1) < easier.argmax(axis=1)).all()
    lead, harder, easier = sides("relative_cost")
    assert (lead == harder).all() and (harder == easier).all() and (harder.sum(axis=1) == 5).all()
    lead, harder, easier = sides("dependent_cost")
    assert set(lead.sum(axis=1)) == {0.5 - 2, 10 - 50, 10_000 - 80_000}
    assert (harder == easier).all()


def test_the_papers_rules_fix_nothing(adult, german):
    loose = with_paper_rules(adult).features
    one_way = {name: each.action for name, each in loose.items() if each.action != "any"}
    assert one_way == {"age": "up", "education_num": "up"}
    assert (loose["hours_per_week"].range, loose["hours_per_week"].max_step) == ((1, 99), None)
    assert with_paper_rules(german).features["status"].moves is None


def test_deployment_counts_one_change_a_plan_fixed_features_included(shrink, study, monkeypatch):
    monkeypatch.setattr("recourse_assets.studies.deployment.BASELINES", ())
    shrink("deployment", people=60)
    table = study("deployment", labellers=("mad",), **LOANS)
    wachter = rows(table, generator="wachter")
    changes = rows(wachter, measure="changes").set_index("feature")["value"].dropna()
    assert changes[["savings", "debts", "housing"]].sum() == figure(wachter, measure="plans") > 0
    assert changes["(any immutable)"] == changes["housing"]


def test_deployment_learns_a_cost_from_a_file_of_labels(shrink, study, monkeypatch):
    monkeypatch.setattr("recourse_assets.studies.deployment.BASELINES", ())
    shrink("deployment", people=10, students=("effort",))
    table = study("deployment", datasets=("german",))
    learned = rows(table, labeller="recorded-llm", origin="model-labelled", model="effort")
    assert figure(learned, generator="wachter", measure="plans") > 0


def test_studies_decide_by_points_policy_and_own_cutoffs(workspace, shrink, study, monkeypatch):
    monkeypatch.setattr("recourse_assets.studies.deployment.BASELINES", ())
    shrink("allocation", budgets=2)
    shrink("deployment", people=30)
    table = loans()
    X, risk = table[["savings", "debts"]], 500 - 5 * table["savings"] + 20 * table["debts"]
    skops.io.dump(LinearRegression().fit(X, risk), workspace.folder / "risk.skops")
    for key, value in {
        "classifier": "risk.skops",
        "score": "points",
        "approve": "below",
        "cutoff": "452 if housing == 'owns' else 402",
        "policy": [{"require": "debts <= 4"}],
        "actions.wait": {"max": 6, "effects": {"debts": "max(debts - 2 * wait, 0)"}},
    }.items():
        workspace.set(f"datasets.loans.{key}", value)
    rejected = (risk > np.where(table["housing"] == "owns", 452, 402)) | (table["debts"] > 4)
    assert figure(study("allocation", **LOANS), measure="rejected") == rejected.sum()
    changes = study("deployment", labellers=("l1",), **LOANS)
    assert figure(changes, generator="wachter", feature="wait", measure="changes") > 0


def test_a_sweep_of_a_worked_case():
    plans = pd.DataFrame(
        {
            "status": ["approved", "approved", "optimal", "optimal", "best_found", "unknown"],
            "cost": [0, 0, 1, 1, 2, np.nan],
            "past_cutoff": [0.4, 0.3, -0.1, -0.4, -0.2, -0.3],
        }
    )
    table = pd.DataFrame(sweep(plans, pd.Series([True] * 3 + [False] * 3), steps=2))
    assert figure(table, measure="gap_in_predictions") == pytest.approx(2 / 3)
    aviator, masage = (rows(table, method=each) for each in ("aviator", "masage"))
    assert rows(aviator, measure="gap")["budget"].tolist() == [0, 1, 4]
    assert rows(aviator, measure="funded_behind")["value"].tolist() == [0, 1, 2]
    assert figure(masage, measure="funded", budget=1) == 0  # the nearest costs 2


def test_allocation_prices_plans_for_both_classifiers_and_is_reused(workspace, shrink, study):
    shrink("allocation", people=80, budgets=3)
    table, people = study("allocation", **LOANS), loans()
    rates = 1 - people.groupby("sex")["BAD"].mean()
    for classifier in ("logistic", "xgboost"):
        own = rows(table, classifier=classifier)
        assert figure(own, measure="gap_in_outcomes") == pytest.approx(rates.diff()["male"])
        funded = rows(own, method="avatar", measure="funded")["value"]
        assert funded.iloc[-1] == figure(own, measure="with_plan") > 0
    assert study("allocation", **LOANS).attrs["reused"]
    workspace.write_table(loans(seed=1))
    assert not study("allocation", **LOANS).attrs["reused"]


def test_cohens_d_of_a_worked_case():
    assert cohens_d(np.array([1.0, 2, 3]), np.array([3.0, 4, 5])) == -2
