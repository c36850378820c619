"""Groups, from the config to the page."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import recourse_assets as ra
from recourse_assets.config.dataset import DriftBounds
from recourse_assets.pipeline.history import _steadiness
from recourse_assets.pipeline.recipes import materialise
from recourse_assets.report.groups import chapter as groups_chapter
from recourse_assets.report.records import Result
from recourse_assets_tests.pipeline.steps import rebuilt
from recourse_assets_tests.report.reading import WITHOUT_AUDIT, read_report
from recourse_assets_tests.workspace import loans

GROUPS = [
    {"name": "race", "probabilities": {"a": "p_a", "b": "p_b"}, "reference": "a"},
    {"name": "older", "formula": "age >= 62", "reference": False},
]
PRICES = {"savings": "1000 * step", "debts": "-700 * step"}


def lender():
    table, rng = loans(), np.random.default_rng(1)
    chance = (rng.random(600) / 2 + table["savings"] / 100).round(2)
    return table.assign(p_a=chance, p_b=(1 - chance).round(2), age=rng.integers(20, 80, 600))


def read(table, groups):
    features = {"savings": {"kind": "integer"}}
    data = ra.dataset(table, target="BAD", favourable=0, features=features, groups=groups)
    return data.people().attributes(data.config)


def test_several_attributes_from_the_config_to_the_page(workspace):
    workspace.write_table(table := lender())
    workspace.set("datasets.loans.groups", GROUPS)
    workspace.set("datasets.loans.policy", [{"require": "savings >= 20", "reason": "Low savings"}])
    workspace.set("labellers.usd", {"kind": "stated", "unit": "dollars", "prices": PRICES})
    workspace.set("datasets.loans.allocation", {"budget": 3e5, "max_gap": 0.12, "price": "usd"})
    rebuilt(partition := workspace.partition(), WITHOUT_AUDIT)
    plans = partition.get("recourse_plans").table("plans")
    stored = partition.get("fairness_allocation")
    chosen, approved = stored.table("chosen")["chosen"], plans["status"] == "approved"

    price = 1000 * (plans["to.savings"] - table["savings"]) + 700 * (
        table["debts"] - plans["to.debts"]
    )
    assert stored.facts["spend"] == price[chosen].sum() <= 3e5
    male, older = table["sex"] == "male", table["age"] >= 62
    pairs = [(male, ~male), (table["p_a"], table["p_b"]), (~older, older)]

    def gaps(passing):
        return [np.average(passing, weights=a) - np.average(passing, weights=b) for a, b in pairs]

    np.testing.assert_allclose(stored.table("gaps")["gap"], gaps(approved | chosen))
    assert np.abs(gaps(approved | chosen)).max() <= 0.12 < np.abs(gaps(approved)).max()

    hurdles = stored.table("hurdles").query("group != reference")
    passing = (plans["score_before"] > 0.5) & (table["savings"] >= 18)
    eased = hurdles[hurdles["change"] == "eased from 20 to 18"]
    assert set(eased["total"]) == {passing.sum() - approved.sum()} != {0}
    np.testing.assert_allclose(eased["gap"], gaps(passing))
    women = hurdles.query("group == 'female' and kind == 'blocks'").set_index("name")["people"]
    assert women["Low savings"] == (~male & (table["savings"] < 8)).sum()
    by_score = ~male & plans["blocked_by"].str.contains("The score")
    assert women["Housing"] == (by_score & (table["housing"] == "rents")).sum() > 0

    command = workspace.recourse("allocate", "--dataset", "loans", "--labeller", "l1")
    assert command.table["id"].tolist() == table["application"][chosen].tolist()
    assert "The widest gap goes from" in command.err
    assert f"the same budget helps {stored.facts['blind_funded']}" in command.err

    page = read_report(workspace)
    assert page.is_clean()
    for words in (
        f"300,000 dollars would help {chosen.sum()} people",
        f"People helped – {chosen.sum()} {stored.facts['blind_funded']}",
        "Gap by regression",
        "Median price in dollars",
        "Target gap Least budget (dollars)",
        "Approval is less common for “female” than for “male”",
        "By older No group differs",
        "This allocation takes people’s groups into account",
        "on this budget helps more than",
    ):
        assert words in page.text


def test_a_missed_goal_and_a_ratio_that_the_widest_gap_hides_are_told(workspace):
    table = loans()
    rank = table["savings"].rank(pct=True, method="first")
    table["wealth"] = np.where(rank > 0.9, "rich", "other")
    workspace.write_table(table)
    workspace.set("datasets.loans.groups", [{"name": "wealth", "column": "wealth"}])
    workspace.set("datasets.loans.allocation", {"budget": 1, "max_gap": 0.0025, "sweep_steps": 1})
    workspace.set("datasets.loans.cutoff", 0.7)
    rebuilt(partition := workspace.partition(), WITHOUT_AUDIT)
    approved = partition.get("recourse_plans").table("plans")["status"] == "approved"
    rates = approved.groupby(table["sex"]).mean()
    assert partition.get("fairness_allocation").facts["ratio_before"] > 1

    text = read_report(workspace).text
    assert f"lowest ratio is now {rates['female'] / rates['male']:.2f}, for “female”" in text
    assert "That misses the goal of 0.25 points" in text and "was not reached" in text
    assert "out of reach" not in text and "No budget can" not in text


def test_a_gap_that_only_the_regression_shows_is_stated_and_no_finding_is_lost():
    names = list("abcdefghi")
    rows = {"attribute": "race", "group": names, "reference": "a", "counted": True, "people": 99}
    unclear = pd.DataFrame(rows).assign(value=0.5, low=0.4, high=0.6, gap=0.1, gap_high=0.2)
    figures = pd.concat(
        [
            unclear.assign(measure="approved", gap_low=-0.1),
            unclear.assign(measure="no_plan", gap_low=-0.1),
            unclear.assign(measure="approved_by_regression", gap_low=[0] + [0.05] * 8),
        ]
    )
    facts = {"unit": "", "plan_unit": "", "priced": False}
    evidence = SimpleNamespace(allocation=Result(facts, {"group_figures": figures}))
    (race,) = groups_chapter(evidence)["attributes"]
    assert race["findings"][0].startswith("By regression, approval is 10.0 points less common")
    assert len(race["findings"]) + race["more_findings"] == 8


def test_the_widest_gap_passing_to_another_attribute_is_no_drift():
    before = {"evaluated": "Monday", "gap": 0.101, "gap.race": 0.101, "gap.age": -0.1}
    now = before | {"gap": -0.1, "gap.race": 0.099}
    assert _steadiness(before, now, DriftBounds()).passed
    assert "by age" in _steadiness(before, now | {"gap.age": 0.1}, DriftBounds()).message


def test_three_blank_cells_move_no_headline_and_no_weight_is_claimed(workspace):
    table = loans()
    table.loc[table.nsmallest(3, "savings").index, "sex"] = None
    workspace.write_table(table)
    workspace.set("datasets.loans.allocation", {"budget": 40, "max_gap": 0.02})
    rebuilt(partition := workspace.partition(), WITHOUT_AUDIT)
    approved = partition.get("recourse_plans").table("plans")["status"] == "approved"
    rates, facts = approved.groupby(table["sex"]).mean(), partition.get("fairness_allocation").facts
    assert facts["gap_before"] == pytest.approx(rates["male"] - rates["female"])
    assert facts["goal_met"] and facts["funded"] > 0

    page = read_report(workspace)
    assert f"{rates['male']:.1%} for “male” and {rates['female']:.1%} for “female”" in page.text
    assert "unknown not counted 3" in page.text and "in use" not in page.text
    assert any(f"Best balance {facts['funded']};" in image["alt"] for image in page.every("img"))


def test_the_check_names_what_has_moved_from_the_reference(workspace):
    workspace.set("datasets.loans.applicants", "today.csv")
    for extra, is_stable in ((0, True), (25, False)):
        today = loans(300, seed=5)
        workspace.write_table(today.assign(savings=today["savings"] + extra), "today.csv")
        rebuilt(workspace.partition(), WITHOUT_AUDIT)
        verdict = materialise(workspace.partition(), "history").checks["population_is_stable"]
        assert verdict.passed == is_stable
    assert [name in verdict.message for name in ("savings", "The score", "debts")] == [1, 1, 0]


def test_a_formula_names_its_groups_and_reads_any_column():
    table = lender().assign(age=lambda rows: rows["age"].mask(rows.index < 2))
    formula = "'rich' if savings > 30 else 'son' if age < 30 and sex == 'male' else 'other'"
    found = read(table.iloc[2:], [{"name": "kind", "formula": formula}])["kind"]
    son = (table["age"] < 30) & (table["sex"] == "male")
    expected = pd.Series(np.select([table["savings"] > 30, son], ["rich", "son"], "other"))
    assert found.to_dict() == expected[2:].to_dict()
    assert read(table, GROUPS)["older"][:2].tolist() == ["unknown"] * 2


@pytest.mark.parametrize(
    ("groups", "words"),
    [
        ([{"name": "x", "column": "sex", "formula": "age > 1"}], "exactly one of"),
        ([{"name": "x", "formula": "age + 1"}], "must give a condition"),
        ([{"name": "x", "formula": "agee > 1"}], "agee"),
        ([{"name": "x", "column": "sex", "reference": "men"}], "one of 'female', 'male'"),
        ([{"name": "x", "probabilities": {"a": "age"}}], "is not a probability"),
        ([{"name": "x", "probabilities": {"a": "p_a", "b": "BAD"}}], "add up to more than 1"),
        ([GROUPS[0], GROUPS[0]], "the same name"),
    ],
)
def test_mistakes_are_named(groups, words):
    with pytest.raises(ra.RecourseError, match=words):
        read(lender(), groups)
