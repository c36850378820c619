"""A home that release 0.1 wrote opens whole and runs on, with nothing bought or lost."""

import json
import shutil

import pandas as pd
import pytest

from recourse_assets_tests.release.observing import (
    PARTITIONS,
    advice,
    assert_same_plans,
    assert_still_holds,
    materialise,
    plain,
    released,
    stored_table,
    succeed,
)
from recourse_assets_tests.workspace import loans


def irreplaceable_files(lender):
    folders = [lender.home / "artifacts" / name for name in ("issued_plans", "evaluations")]
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*.*")}


def labels(lender, labeller):
    return plain(stored_table(lender, "pairs", "labelled_pairs", "loans", labeller))


@pytest.mark.parametrize(("dataset", "labeller"), PARTITIONS)
@pytest.mark.system
def test_a_run_gives_the_same_advice_and_keeps_the_past(lender, loopback_api, dataset, labeller):
    given, files = advice(lender, dataset, labeller), irreplaceable_files(lender)
    evaluations = stored_table(lender, "history", "history", dataset, labeller)
    sets = list((lender.home / "artifacts" / "issued_plans" / dataset / labeller).iterdir())
    for asset in ("recourse_plans", "fairness_allocation", "history"):
        shutil.rmtree(lender.home / "artifacts" / asset)

    succeed(lender, "run", "--dataset", dataset, "--labeller", labeller)

    assert loopback_api.count == 0
    today = advice(lender, dataset, labeller)
    assert_same_plans(given.pop("plans"), today["plans"])
    assert_still_holds(given, today)
    assert files.items() <= irreplaceable_files(lender).items()
    history = stored_table(lender, "history", "history", dataset, labeller)
    assert_still_holds(plain(evaluations), plain(history.iloc[:-1]))
    rechecked = stored_table(lender, "issued", "history", dataset, labeller).set_index("batch")
    assert sets
    for folder in sets:
        count = json.loads((folder / "manifest.json").read_bytes())["facts"]["plans"]
        assert rechecked.loc[folder.name, "still_pass"] == count > 0
    assert len(rechecked) == len(sets)
    assert history["issued_plans"].iloc[-1] == rechecked["plans"].sum()


@pytest.mark.parametrize(("dataset", "labeller"), PARTITIONS)
@pytest.mark.quick
def test_the_stored_classifier_and_cost_give_the_same_plans(lender, dataset, labeller):
    key = ("recourse_plans", dataset, labeller)
    plans = stored_table(lender, "plans", *key)
    shutil.rmtree(lender.home / "artifacts" / "recourse_plans")
    materialise("label_and_plan", "recourse_plans", f"{dataset}|{labeller}")
    assert_same_plans(plain(plans), plain(stored_table(lender, "plans", *key)))


def test_the_stored_table_and_plans_give_the_same_allocation(lender):
    given = advice(lender, "loans", "claude")
    shutil.rmtree(lender.home / "artifacts" / "fairness_allocation")
    materialise("label_and_plan", "fairness_allocation", "loans|claude")
    assert_still_holds(given, advice(lender, "loans", "claude"))


@pytest.mark.quick
def test_the_report_is_written_from_the_stored_artifacts(lender):
    materialise("write_report", "report")
    page = (lender.home / "report.html").read_text("utf-8")
    for dataset, labeller in PARTITIONS:
        plans = stored_table(lender, "plans", "recourse_plans", dataset, labeller)
        assert any(plan in page for plan in plans["plan"].dropna() if plan)


@pytest.mark.quick
def test_the_store_alone_gives_back_the_answers_though_the_table_has_grown(lender, loopback_api):
    bought = labels(lender, "claude")
    shutil.rmtree(lender.home / "artifacts")
    lender.write_table(pd.concat([loans(300, seed=3, first_id=600), loans(300)]))
    estimate = succeed(lender, "estimate", "--dataset", "loans", "--labeller", "claude").out
    assert ": 0 requests" in estimate
    assert released("spending")["claude"] in estimate
    materialise("label_and_plan", "labelled_pairs", "loans|claude")
    assert loopback_api.count == 0
    assert_still_holds(bought, labels(lender, "claude"))


@pytest.mark.system
def test_the_running_batch_is_collected_and_not_sent_again(lender, loopback_api):
    succeed(lender, "run", "--dataset", "loans", "--labeller", "batched")
    assert (loopback_api.count, len(loopback_api.batches)) == (0, 1)
    assert_still_holds(released("collected"), labels(lender, "batched"))
    estimate = succeed(lender, "estimate", "--dataset", "loans", "--labeller", "batched").out
    assert released("spending")["batched"] in estimate
