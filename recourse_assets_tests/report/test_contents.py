"""What the page says, against the stored tables."""

import io
import statistics

import matplotlib
import numpy as np
import pytest
from PIL import Image

from recourse_assets.pipeline.recipes import materialise
from recourse_assets.report import plan_reading
from recourse_assets.report.key_plots import key_plot
from recourse_assets.storage.artifacts import Contents
from recourse_assets_tests.pipeline.steps import ASSETS, rebuilt
from recourse_assets_tests.report import reading
from recourse_assets_tests.report.reading import read_report
from recourse_assets_tests.workspace import loans


def test_the_page_tells_the_stored_story_in_order(built):
    settings = dict(matplotlib.rcParams)
    page = read_report(built)
    assert dict(matplotlib.rcParams) == settings
    assert page.is_clean()

    plans = built.partition("officer").get("recourse_plans").table("plans")
    rejected = plans[plans["status"] != "approved"]
    rates = (plans["status"] == "approved").groupby(plans["group"]).mean()
    funded = built.partition("officer").get("fairness_allocation").table("chosen")["chosen"].sum()
    story = [
        "Choosing people by group can be unlawful",
        "Use this section for loans.",
        f"rejects {len(rejected)} of 600 people",
        f"{rejected['plan'].count()} of them",
        f"{rates['male']:.1%} for “male” and {rates['female']:.1%} for “female”",
        f"would help {funded} people",
        "recourse serve --dataset loans --labeller officer",
        "Every plan here is proven cheapest. Typical plans",
        "The L1 distance would give other advice to",
        f"Adverse impact Now {rates['female'] / rates['male']:.2f} 95% interval",
        "Raising “Savings in thousands” costs more from a higher start. holds †",
        "90% interval",
        "Answers read from the file officer.csv",
        "loans / l1 For comparison only: use loans / officer.",
    ]
    places = [page.text.index(words) for words in story]
    assert places == sorted(places)
    assert "only its students" in page.text
    assert "recourse pairs" not in page.text

    assert all(len(image["alt"]) > 30 for image in page.every("img"))
    ids = [tag["id"] for _, tag in page.tags if "id" in tag]
    assert len(ids) == len(set(ids))
    files = {f"spreadsheets/{path.name}" for path in (built.home / "spreadsheets").iterdir()}
    assert {link["href"] for link in page.every("a")} - {f"#{name}" for name in ids} == files
    assert len(files) == 3

    assert "recorded-llm" not in page.text and "The margin" not in page.text
    assert [each["id"] for each in page.every("section")] == ["loans.officer", "loans.l1"]

    allowed, barred = page.text.split("no plan may ask for Belief")[:2]
    allowed = allowed.partition("to confirm or dispute")[2]
    for move in ("Changing “Housing”", "Lowering “Savings in thousands”", "Raising “Open debts”"):
        assert move in barred and move not in allowed
    assert "Raising “Savings in thousands” by" in allowed
    assert "Fixed: Housing" in page.plotted_text()


def test_plans_read_in_pieces_give_the_figures_of_the_whole_table(built, monkeypatch):
    monkeypatch.setattr(plan_reading, "CELLS_AT_ONCE", 500)
    partition = built.partition("officer")
    found = plan_reading.plans_of(partition.get("recourse_plans"))
    table = partition.get("recourse_plans").table("plans")
    planned, stuck = table.dropna(subset="plan"), table[table["status"] == "impossible"]

    assert found.differing == (planned["plan"] != planned["l1_plan"]).sum() > 0
    assert found.asked.to_dict() == {
        name: planned["plan"].str.contains(feature.description).sum()
        for name, feature in partition.settings.features.items()
    }
    assert found.stuck.reasons.to_dict() == stuck["reason_1"].value_counts().to_dict() != {}
    assert found.spread["p50"].to_dict() == pytest.approx(
        planned.groupby("group")["cost"].median().to_dict()
    )
    assert found.examples["plan"].tolist() == table.loc[found.examples.index, "plan"].tolist()
    assert found.reasons.to_dict() == table["reason_1"].value_counts().to_dict()
    kinds = planned["plan"].str.replace(r"\d+", "", regex=True)
    assert found.examples["alike"].tolist() == kinds.value_counts().tolist()[: len(found.examples)]
    assert len(found.examples) > 1
    for row, cost in found.examples["cost"].items():
        assert cost == statistics.median_high(planned["cost"][kinds == kinds[row]])


def test_three_assets_carry_a_plot_which_is_drawn_again_only_by_new_code(built, edit_source):
    partition = built.partition("officer")

    def drawn(asset):
        [png] = key_plot(partition.get(asset), partition.features).values()
        assert len(np.unique(Image.open(io.BytesIO(png)))) > 50
        return partition.project.artifacts.get(("key_plots", *partition.key(asset))).manifest

    first = [drawn(asset) for asset in ("recourse_plans", "metric_table", "fairness_allocation")]
    assert drawn("recourse_plans") == first[0]
    edit_source("report.plan_section")
    assert drawn("recourse_plans").created > first[0].created


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"cutoff": 1e-9}, ["rejects none of the 600 people", "Every group has the same"]),
        ({"cutoff": 1 - 1e-9}, ["no way to approval was found", "nobody for a budget to help"]),
        ({"allocation.budget": 0}, ["goes to nobody"]),
        ({"allocation": {"budget": 0.5, "max_gap": 0}}, ["is out of reach"]),
        ({"group": {"column": "branch"}}, ["Across 5 groups", "lowest approval rate over"]),
        ({"allocation.cost_column": "fee"}, ["in money would help", "Median price"]),
        ({"unreviewed": True}, ["Unreviewed The rules"]),
    ],
)
def test_unusual_results_read_well(workspace, changes, expected):
    workspace.write_table(loans().assign(branch=list("vwxyz") * 120, fee=250))
    for key, value in changes.items():
        workspace.set(f"datasets.loans.{key}", value)
    rebuilt(workspace.partition(), reading.WITHOUT_AUDIT)
    page = read_report(workspace)
    assert [words for words in expected if words not in page.text] == []
    assert page.is_clean()


def test_no_group_no_labels_no_experts_and_blanks(workspace):
    workspace.config.write_text(workspace.config.read_text().replace("group =", "# group ="))
    table = loans()
    workspace.write_table(table.assign(savings=table["savings"].where(table["BAD"] == 0)))
    workspace.set("datasets.loans.classifier", "xgboost")
    rebuilt(workspace.partition(), reading.WITHOUT_LABELS)
    page = read_report(workspace)
    for words in (
        "No groups are compared",
        "No labels are stored",
        "no expert statements",
        "recourse pairs --dataset loans",
        "Check failed Blanks drive rejections",
        "Notes loans.csv: kept rows with blanks",
    ):
        assert words in page.text
    assert "Adverse impact" not in page.text

    plans = workspace.partition().get("recourse_plans").table("plans")
    stuck = plans[plans["status"] == "impossible"]
    lacking = stuck["decisive_blanks"].count()
    assert f"Supplying a missing value could be enough for {lacking} without a plan" in page.text
    assert f"to ask for People Savings in thousands {lacking} Total {lacking}" in page.text
    assert "For them it is proven" not in page.text
    assert page.is_clean()


def test_everyone_rejected_is_counted_once_whatever_their_blanks(built):
    artifact = built.partition("l1").get("recourse_plans")
    plans = artifact.table("plans").query("status == 'optimal'").head(7)
    plans["status"] = ["optimal"] * 2 + ["impossible"] * 3 + ["unknown"] * 2
    plans["decisive_blanks"] = ["Rent", None, "Rent", None, None, "Age", None]
    found = plan_reading.plans_of(
        artifact.store.write(artifact.key, "", Contents({"plans": plans}))
    )
    assert found.stuck.blanks.to_dict() == {"Age": 1, "Rent": 1}
    assert (found.lacking, found.stuck.impossible, found.stuck.unproven) == (1, 2, 1)
    assert found.reasons.sum() == 7


def test_the_history_shows_how_many_issued_plans_still_pass(workspace):
    for cutoff in (0.4, 0.5, 0.6):
        workspace.set("datasets.loans.cutoff", cutoff)
        workspace.recourse("plan", "--dataset", "loans", "--keep")
        rebuilt(workspace.partition(), reading.WITHOUT_AUDIT)
    past, page = materialise(workspace.partition(), "history").facts, read_report(workspace)
    assert 0 < past["still_pass"] < past["issued_plans"]
    assert f"approved {past['still_pass']} of the {past['issued_plans']} plans issued" in page.text
    assert "Plans that still pass" in page.plotted_text()


def test_paid_labels_show_their_model_and_their_price(workspace, loopback_api):
    workspace.add_claude(loopback_api)
    partition = workspace.partition("claude")
    rebuilt(partition, ASSETS[:7])
    text, dollars = read_report(workspace).text, partition.get("labelled_pairs").facts["dollars"]
    assert "Model-labelled: the answers of claude-haiku-5-5" in text
    assert f"These labels cost ${dollars:.2f}, in {len(loopback_api.requests)} requests" in text
    assert f"claude has spent ${dollars:.2f}" in text
    assert f"a graph of {partition.get('comparison_graph').facts['pairs']:,} possible" in text


def test_hostile_text_stays_text(workspace):
    reading.build_hostile(workspace)
    page = read_report(workspace)
    assert "Damaged" not in page.text
    assert not page.every("script")
    assert {frozenset(image) for image in page.every("img")} == {frozenset(["src", "alt"])}
    assert all(text in page.text for text in (reading.SCRIPT, reading.IMAGE, reading.FORMULA))
    assert {f"Fixed: {reading.SCRIPT}", "$\\frac{ 貯蓄 &amp; {{ 7*7 }} $"} <= set(
        page.plotted_text()
    )
    assert reading.LONG not in page.html
