import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from recourse_assets.defs import staleness
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.recipes import materialise
from recourse_assets.pipeline.staleness import outside_changes, stale_artifacts
from recourse_assets.storage.fingerprints import fingerprint
from recourse_assets_tests.pipeline.steps import rebuilt
from recourse_assets_tests.workspace import loans


def test_what_is_called_stale_is_what_a_run_builds_again(workspace):
    workspace.write_table(loans(40, seed=1), "today.csv")
    workspace.set("datasets.loans.applicants", "today.csv")
    rebuilt(workspace.partition())
    changes = [
        lambda: None,
        lambda: workspace.set("datasets.loans.allocation.budget", 3),
        lambda: workspace.set("datasets.loans.drift.gap", 0.5),
        lambda: workspace.write_table(loans(50, seed=2), "today.csv"),
        lambda: workspace.write_table(pd.concat([loans(), loans(99, seed=3, first_id=600)])),
    ]
    sizes = []
    for change in changes:
        change()
        stale = {key[0] for key in stale_artifacts(workspace.partition().project)}
        assert stale == rebuilt(workspace.partition())
        sizes.append(len(stale))
    assert sizes == [0, 2, 1, 4, 6]


def test_another_query_is_stale_until_it_is_read_even_with_the_same_rows(workspace, monkeypatch):
    with closing(sqlite3.connect("today.db")) as database:
        loans(40, seed=1).to_sql("today", database, index=False)
    monkeypatch.setenv("WAREHOUSE", "sqlite:///today.db")
    materialise(workspace.partition(), "raw_dataset")
    for query in ("select * from today", "select * from today where debts >= 0"):
        workspace.set("datasets.loans.applicants_sql", {"url_env": "WAREHOUSE", "query": query})
        partition = workspace.partition()
        assert [*stale_artifacts(partition.project).values()] == ["The applicants have changed."]
        materialise(partition, "raw_dataset")
        assert not stale_artifacts(partition.project)


def test_a_night_leaves_the_labels_of_frozen_pairs_fresh(workspace):
    workspace.set("datasets.loans.comparisons.focus", "plans")
    labelling = ["synthetic_recourses", "comparison_graph", "labelled_pairs"]
    rebuilt(partition := workspace.partition(), ["raw_dataset", "classifier", *labelling])
    workspace.write_table(loans(700))
    rebuilt(partition, ["raw_dataset", "classifier"])
    stale = {key[0] for key in stale_artifacts(partition.project)}
    assert stale == rebuilt(partition, labelling) == {"synthetic_recourses"}


def test_a_raters_answer_is_noticed(workspace):
    workspace.set("labellers.staff", {"kind": "raters", "raters": ["one"]})
    rebuilt(partition := workspace.partition("staff"), ["raw_dataset", "labelled_pairs"])
    before = fingerprint(outside_changes(project := partition.project))
    assert fingerprint(outside_changes(project)) == before
    with project.label_store() as store:
        store.ratings("loans", "staff").give("one", "pair", "a", "{}")
    assert fingerprint(outside_changes(project)) != before
    assert list(stale_artifacts(project)) == [("labelled_pairs", "loans", "staff")]


@pytest.mark.quick
def test_a_table_that_is_gone_is_named(workspace):
    materialise(Partition(workspace.partition().project, "loans"), "raw_dataset")
    (workspace.folder / "loans.csv").unlink()
    [reason] = stale_artifacts(workspace.partition().project).values()
    assert "loans.csv" in reason


@pytest.mark.system
def test_the_check_warns_of_a_change_until_it_is_undone_or_built(workspace, dagster, monkeypatch):
    monkeypatch.setattr(staleness, "SECONDS_OF_CALM", 0)

    def stale():
        dagster.tick("staleness")
        return set(dagster.warnings("up_to_date"))

    dagster.run("prepare_datasets", "loans", "raw_dataset", "classifier")
    assert stale() == set()
    workspace.write_table(loans(500))
    assert stale() == {("raw_dataset", "loans"), ("classifier", "loans")}
    workspace.write_table(loans())
    assert stale() == set()
    workspace.write_table(loans(500))
    dagster.run("prepare_datasets", "loans", "raw_dataset")
    assert stale() == {("classifier", "loans")}
