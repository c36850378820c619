import subprocess
import sys

import pandas as pd
import pytest

import recourse_assets as ra
from recourse_assets.pipeline.issued import recheck
from recourse_assets_tests.pipeline.steps import label
from recourse_assets_tests.workspace import loans

pytestmark = pytest.mark.quick

LOANS = ("--dataset", "loans")


def test_help_and_the_import_load_nothing_heavy():
    code = "import sys, recourse_assets.cli.app; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"torch", "gurobipy", "anthropic", "numba", "dagster", "pandas", "sklearn"}
    assert not heavy & set(loaded.stdout.split())


def test_every_public_name_can_be_imported():
    assert all(callable(getattr(ra, name)) for name in ra.__all__)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "--dataset", "lones"], "no dataset 'lones'"),
        (["run", "--labeller", "claude"], "no labeller 'claude'"),
        (["run", "--config", "absent.toml"], "absent.toml"),
        (["--config", "absent.toml", "estimate", *LOANS], "absent.toml"),
        (["plan", "absent.csv", *LOANS], "absent.csv"),
        (["plan", *LOANS, "--labeller", "recorded-llm"], "has no labels for loans"),
        (["allocate", *LOANS], "--budget"),
        (["allocate", *LOANS, "--budget", "-1"], "budget"),
        (["init", "loans.csv", "--target", "BAD", "--favourable", "0"], "exists"),
    ],
)
def test_a_mistake_exits_2_with_one_message(workspace, arguments, words):
    result = workspace.recourse(*arguments)
    assert (result.code, result.out, result.err.count("Error:")) == (2, "", 1)
    assert words in result.err


def test_plan_prints_plans_that_the_classifier_then_approves(workspace):
    today = loans(30, seed=5).drop(columns="BAD")
    today.loc[0, "application"] = "=1+1"
    workspace.write_table(today, "today.csv")
    plans = workspace.recourse("plan", "today.csv", *LOANS, "--keep").table
    assert list(plans["id"]) == ["'=1+1", *today["application"][1:]]
    planned = plans[plans["status"] == "optimal"]
    assert planned["reason_1"].notna().all()
    assert list(recheck(workspace.partition())["still_pass"]) == [len(planned)]

    after = planned.filter(regex=r"^to\.").rename(columns=lambda name: name.removeprefix("to."))
    workspace.write_table(after, "after.csv")
    assert set(workspace.recourse("plan", "after.csv", *LOANS).table["status"]) == {"approved"}


def test_a_level_that_the_table_never_had_is_no_change_in_a_plan(workspace):
    (workspace.folder / "today.csv").write_text("savings,debts,housing\n20,3,boat\n")
    plans = workspace.recourse("plan", "today.csv", *LOANS).table
    assert list(plans["plan"]) == ["Savings in thousands: from 20 to 21"]


def test_allocate_stays_within_a_budget_in_the_users_money(workspace):
    workspace.write_table(loans().assign(fee=lambda table: 100 + table.index))
    workspace.set("datasets.loans.allocation.cost_column", "fee")
    chosen = workspace.recourse("allocate", *LOANS, "--budget", 3000).table
    assert 2000 < chosen["cost"].sum() <= 3000
    assert list(chosen["cost"]) == [100 + int(application) for application in chosen["id"]]
    assert (chosen["group"] == "female").mean() > 0.5
    assert workspace.recourse("allocate", *LOANS, "--budget", 0).table.empty


def test_a_drafted_config_gives_plans_that_are_marked_unreviewed(workspace):
    workspace.config.unlink()
    assert workspace.recourse("init", "loans.csv", "--target", "BAD", "--favourable", 0).code == 0
    result = workspace.recourse("plan", *LOANS)
    assert "unreviewed" in result.err
    assert result.table["unreviewed"].all()
    assert (result.table["status"] == "optimal").any()


def test_estimate_prices_only_what_is_unpaid(workspace, loopback_api):
    workspace.add_claude(loopback_api)
    command = ("estimate", *LOANS, "--labeller", "claude")
    assert ": 60 requests" in workspace.recourse(*command).out
    assert loopback_api.count == 0
    label(workspace.partition("claude"))
    workspace.set("labellers.claude.max_pairs", 85)
    assert ": 25 requests" in workspace.recourse(*command).out


def test_people_fill_in_pairs_and_are_compared_with_another_labeller(workspace):
    assert workspace.recourse("pairs", *LOANS, "--out", "pairs.csv", "--count", 50).code == 0
    answers = label(workspace.partition("l1")).table("pairs")["harder"][:50].str.upper()
    answers[:10] = None
    answers[10:20] = answers[10:20].map({"A": "B", "B": "A", "TIE": "A"})
    workspace.write_table(pd.read_csv("pairs.csv").assign(harder=answers), "pairs.csv")
    workspace.set("labellers.people", {"kind": "file", "path": "pairs.csv"})

    both = workspace.recourse("agreement", *LOANS, "--labeller", "people", "--labeller", "l1")
    assert both.table[["pairs", "share"]].to_numpy().tolist() == [[40, 0.75]]
    assert "position bias" in both.err
    assert workspace.recourse("plan", *LOANS, "--labeller", "people").code == 0
    assert workspace.recourse("pairs", *LOANS, "--out", "pairs.csv").code == 2


@pytest.mark.parametrize("home", ["loans.csv", "loans.csv/results"])
def test_a_home_that_is_no_folder_is_a_mistake(workspace, monkeypatch, home):
    monkeypatch.setenv("RECOURSE_HOME", home)
    result = workspace.recourse("run")
    assert result.code == 2
    assert "loans.csv is not a folder. Set RECOURSE_HOME" in result.err


def test_pairs_names_its_file_as_the_config_must(workspace, monkeypatch):
    (workspace.folder / "raters").mkdir()
    monkeypatch.chdir("raters")
    result = workspace.recourse("pairs", *LOANS, "--out", "a.csv", "--config", workspace.config)
    assert 'path = "raters/a.csv"' in result.err
