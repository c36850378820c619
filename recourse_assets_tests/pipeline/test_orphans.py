"""No edit or rename buys labels again, or restarts a cap, unasked."""

import pandas as pd
import pytest

from recourse_assets import RecourseError
from recourse_assets.labelling.store.tables import documents
from recourse_assets.pipeline.estimates import unpaid
from recourse_assets.pipeline.recipes import materialise
from recourse_assets_tests.pipeline.steps import label
from recourse_assets_tests.workspace import loans

DESCRIPTION = "datasets.loans.features.debts.description"
CLAUDE = ("--dataset", "loans", "--labeller", "claude")


@pytest.fixture
def api(workspace, loopback_api):
    workspace.add_claude(loopback_api, max_pairs=8)
    label(workspace.partition("claude"))
    return loopback_api


def rename(workspace, table, old, new):
    text = workspace.config.read_text()
    workspace.config.write_text(text.replace(f"[{table}.{old}", f"[{table}.{new}"))


def test_a_full_stop_is_named_and_priced_and_the_labels_can_be_kept(workspace, api):
    bought = workspace.partition("claude").get("labelled_pairs").table("pairs")
    workspace.set(DESCRIPTION, "Open debts.")
    edit = """description of 'debts' was "Open debts" and is now "Open debts.\""""
    with pytest.raises(RecourseError, match=rf"(?s){edit}.*8 requests, about \$.*--keep"):
        label(workspace.partition("claude"))
    for command in ("plan", "estimate", "relabel"):
        assert edit in workspace.recourse(command, *CLAUDE).err

    assert workspace.recourse("relabel", *CLAUDE, "--keep").code == 0
    workspace.set("labellers.claude.max_pairs", 10)
    kept = label(workspace.partition("claude"))
    pd.testing.assert_frame_equal(kept.table("pairs").head(8), bought)
    assert "earlier description of debts" in kept.facts["notes"][0]
    assert api.count == 10
    assert len({request["system"] for request in api.requests}) == 1

    assert "10 requests" in workspace.recourse("relabel", *CLAUDE, "--yes").err
    assert "notes" not in label(workspace.partition("claude")).facts
    assert api.count == 20
    assert "Open debts." in api.requests[-1]["system"]


@pytest.mark.parametrize(
    ("key", "value"),
    [("labellers.claude.effort", "high"), ("datasets.loans.seed", 5)],
)
def test_other_questions_wait_for_the_users_word(workspace, api, key, value):
    config = workspace.config.read_text()
    workspace.set(key, value)
    with pytest.raises(RecourseError, match=rf"(?s){key.split('.')[-1]} was.*undo the change"):
        label(workspace.partition("claude"))
    assert workspace.recourse("relabel", *CLAUDE, "--keep").code == 2
    assert workspace.recourse("relabel", *CLAUDE, "--yes").code == 0
    assert label(workspace.partition("claude")).facts["labelled"] == 8
    workspace.config.write_text(config)
    assert label(workspace.partition("claude")).facts["labelled"] == 8
    assert api.count == 16


def test_refusals_are_nothing_to_lose(workspace, loopback_api):
    workspace.add_claude(loopback_api, max_pairs=2, reply="reasoning")
    loopback_api.fault_for = lambda request: "step by step" in request["system"] and "refusal"
    assert "Not shared." in label(workspace.partition("claude")).checks["labels_usable"].message
    workspace.set("labellers.claude.reply", "explanation")
    assert label(workspace.partition("claude")).facts["labelled"] == 2


def test_a_renamed_dataset_can_keep_its_pairs_though_the_table_has_grown(workspace, api):
    rename(workspace, "datasets", "loans", "credit")
    workspace.write_table(loans(700, seed=3))
    with pytest.raises(RecourseError, match="the dataset 'loans' is now 'credit'"):
        label(workspace.partition("claude", "credit"))
    workspace.recourse("relabel", "--dataset", "credit", "--labeller", "claude", "--keep")
    assert label(workspace.partition("claude", "credit")).facts["labelled"] == api.count == 8


def test_a_renamed_labeller_keeps_its_spending_and_its_guards(workspace, api):
    spent = unpaid(workspace.partition("claude")).spent
    rename(workspace, "labellers", "claude", "haiku")
    workspace.set("labellers.haiku.max_pairs", 20)
    workspace.set("labellers.haiku.max_usd", spent + 0.001)
    assert (
        "stopped at its cap"
        in label(workspace.partition("haiku")).checks["labels_complete"].message
    )
    assert unpaid(workspace.partition("haiku")).spent == spent > 0

    rename(workspace, "labellers", "haiku", "third")
    workspace.set(DESCRIPTION, "Debts")
    with pytest.raises(RecourseError, match="description of 'debts'"):
        label(workspace.partition("third"))
    workspace.set("datasets.loans.features.debts.kind", "real")
    with pytest.raises(RecourseError, match="'debts' is no longer integer"):
        materialise(workspace.partition(), "raw_dataset")
    assert api.count == 8


def test_a_labeller_beside_the_first_has_a_cap_of_its_own(workspace, api):
    rename(workspace, "labellers", "claude", "haiku")
    assert unpaid(workspace.partition("haiku")).spent > 0
    workspace.add_claude(api)
    assert unpaid(workspace.partition("haiku")).spent == 0


def test_labels_from_before_terms_were_stored_are_guarded_too(workspace, api):
    with workspace.partition().project.label_store() as store, store.database.writing() as sql:
        sql.execute(documents.delete().where(documents.c.key.startswith("terms/")))
    workspace.set(DESCRIPTION, "Open debts.")
    with pytest.raises(RecourseError, match="bought before this change"):
        label(workspace.partition("claude"))
    assert api.count == 8
