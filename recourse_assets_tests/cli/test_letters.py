"""`recourse letters`, and the record of what was issued."""

from dataclasses import replace
from datetime import timedelta

import pandas as pd
import pytest

from recourse_assets.pipeline import direct, issued
from recourse_assets_tests.workspace import loans

LOANS = ("--dataset", "loans", "--labeller", "l1")
RECORD = ["version.model", "version.rules", "version.cost"]


@pytest.fixture
def today(workspace):
    people = loans(20, seed=5).drop(columns="BAD")
    people.loc[0, ["application", "savings", "debts"]] = ["../=a b", 14, 3]
    workspace.write_table(people, "today.csv")
    return workspace


def counted(workspace):
    return issued.recheck(workspace.partition())["counted"].sum()


def test_each_declined_person_gets_a_letter_and_each_plan_counts_once(today):
    result = today.recourse("letters", "today.csv", *LOANS, "--out", "out")
    assert "--templates" in result.err
    plans = today.recourse("plan", "today.csv", *LOANS, "--keep").table
    declined = plans[plans["status"] != "approved"].reset_index()
    index = pd.read_csv("out/index.csv", dtype=str)
    assert index[["id", "status", *RECORD]].equals(declined[["id", "status", *RECORD]])
    assert pd.Timestamp(declined["time"][0]) >= pd.Timestamp(index["time"][0])
    assert index["file"][0] == "01-_a_b"
    assert len(list((today.folder / "out").iterdir())) == 2 * len(declined) + 1
    for stem, row in zip(index["file"], declined.itertuples(), strict=True):
        text = (today.folder / "out" / f"{stem}.txt").read_text()
        assert f"1. {row.reason_1}" in text
        assert pd.isna(row.plan) or all(part in text for part in row.plan.split("; "))

    assert today.recourse("letters", "today.csv", *LOANS, "--out", "out").code == 2
    assert today.recourse("letters", "today.csv", *LOANS, "--out", "again").code == 0
    assert counted(today) == plans["plan"].notna().sum() > 0


def test_a_letters_row_is_the_persons_row_in_the_table(workspace):
    workspace.set("datasets.loans.population", "holdout")
    workspace.set("datasets.loans.holdout", 0.04)
    workspace.recourse("letters", *LOANS, "--out", "out")
    index = pd.read_csv("out/index.csv", dtype={"id": str})
    assert index["id"].tolist() == loans()["application"][index["row"] - 1].tolist() != []
    assert index["file"].tolist() == [f"{each.row:03}-{each.id}" for each in index.itertuples()]


def test_drafts_and_failures_issue_nothing(today):
    (today.folder / "legal.txt").write_text("{{ 1 // (id == '../=a b') }}")
    failed = today.recourse("letters", "today.csv", *LOANS, "--out", "out", "--templates", ".")
    assert (failed.code, list((today.folder / "out").iterdir())) == (2, [])
    today.recourse("letters", "today.csv", *LOANS, "--out", "asked", "--draft")
    today.set("datasets.loans.unreviewed", True)
    today.recourse("letters", "today.csv", *LOANS, "--out", "out")
    for folder in ("asked", "out"):
        assert (today.folder / folder / "01-_a_b.txt").read_text().startswith("DRAFT")
    assert issued.listing(today.partition()) == {}


def test_single_plans_count_once_a_person_and_plan(workspace):
    partition = workspace.partition()
    planner = direct.current_planner(direct.partition_for(partition.project, "loans", "l1"))
    person = {"savings": 20, "debts": 3, "housing": "rents"}
    advice = planner.advise(person)
    tomorrow = replace(advice, time=advice.time + timedelta(days=1))
    other = planner.advise(person, overrides={"action.savings": "fixed"})
    assert other.plans[0].text != advice.plans[0].text
    for each, who in [(advice, "A"), (advice, "A"), (tomorrow, "A"), (advice, "B"), (other, "A")]:
        issued.issue_advice(partition, each, who)
    sets = issued.recheck(partition)
    assert sets["counted"].sum() == sets["counted_still_pass"].sum() == 3
    assert set(sets["classifier"]) == {advice.versions["model"]}
