"""The report of a store that is partly failed, damaged, missing or out of date."""

from dataclasses import replace
from pathlib import Path

import pytest

from recourse_assets.report import page as pages
from recourse_assets.report import writing
from recourse_assets.report.records import PageSection
from recourse_assets.storage.artifacts import MANIFEST, Contents
from recourse_assets_tests.pipeline.steps import rebuilt
from recourse_assets_tests.report.reading import Page, read_report, write_report
from recourse_assets_tests.workspace import loans

BOTH = ["loans / officer", "loans / l1"]


pytestmark = pytest.mark.usefixtures("no_drawing")


def test_an_empty_store_lists_what_is_missing(workspace):
    text = read_report(workspace).text
    assert "There are no results to show yet" in text
    assert "Not built yet loans / l1:" in text


def test_only_what_changed_is_drawn_again_and_the_file_is_restored(built, monkeypatch):
    drawn = []
    monkeypatch.setattr(writing, "section", lambda e: drawn.append(e.labeller) or pages.section(e))
    first, path = write_report(built), built.home / "report.html"
    for spoil in (path.unlink, lambda: path.write_text("edited")):
        spoil()
        assert write_report(built).reused
        assert path.read_bytes() == first.file("report.html")

    partition = built.partition("l1")
    partition.project.artifacts.remove(partition.key("history"))
    assert "Still to come: the history" in read_report(built).text
    assert drawn == ["l1", "officer", "l1"]


@pytest.mark.parametrize(
    ("asset", "outdated", "shown"),
    [
        ("classifier", BOTH, "the plans, the allocation and the history."),
        ("labelled_pairs", BOTH[:1], "the audit of the costs, the plans, the allocation and"),
        ("fairness_allocation", BOTH[:1], "the allocation and the history."),
    ],
)
def test_results_behind_a_failure_are_out_of_date(built, asset, outdated, shown):
    partition = built.partition("officer")
    partition.project.artifacts.record_failure(partition.key(asset), "The share dropped out.")
    assert write_report(built).facts["partitions_outdated"] == outdated
    text = read_report(built).text
    assert "failed: The share dropped out." in text
    assert f"Out of date Shown as last built: {shown}" in text
    assert "What a budget buys Out of date" in text

    partition.project.artifacts.clear_failure(partition.key(asset))
    assert read_report(built).is_clean()


def test_results_that_disagree_with_each_other_are_out_of_date(built):
    built.write_table(loans(900).rename(columns={"debts": "loans"}))
    built.config.write_text(built.config.read_text().replace("debts", "loans"))
    rebuilt(
        built.partition(),
        ["raw_dataset", "classifier", "recourse_plans"],
    )
    facts, text = write_report(built).facts, read_report(built).text
    assert (facts["partitions_outdated"], facts["partitions_damaged"]) == (BOTH, [])
    assert "of 900 people" in text
    assert "of 600 people" in text


def test_a_changed_setting_marks_only_what_it_affects(built):
    built.set("datasets.loans.allocation.budget", 3)
    built.config.write_text(built.config.read_text().replace("labellers.officer", "labellers.new"))
    text = read_report(built).text
    assert "Shown as last built: the allocation and the history." in text
    assert "loans / officer: Results are stored, but the config no longer names them." in text


@pytest.mark.parametrize("harm", ["file", "manifest", "newer", "columns", "facts"])
def test_one_damaged_artifact_spoils_nothing_else(built, harm):
    partition = built.partition("l1")
    store, artifact = partition.project.artifacts, partition.get("fairness_allocation")
    manifest = Path(store.path(*artifact.key, MANIFEST))
    kept = {name: artifact.table(name) for name in artifact.table_names}
    if harm == "file":
        Path(artifact.path("sweep.parquet")).write_bytes(b"torn")
    elif harm == "columns":
        kept["sweep"] = kept["sweep"].drop(columns="gap")
        store.write(artifact.key, "", Contents(kept, facts=artifact.facts))
    elif harm == "facts":
        store.write(artifact.key, "", Contents(kept))
    else:
        manifest.write_text('{"format_version": 99}' if harm == "newer" else "{")

    facts = write_report(built).facts
    assert facts["partitions_damaged"] == ["loans / l1"]
    assert facts["partitions_shown"] == (BOTH[:1] if harm == "facts" else BOTH)


def test_the_page_keeps_its_size_by_shortening_the_last_sections():
    one = PageSection("loans", "l1", (), html="é" * 50_000, short_html="<p>Short.</p>")
    sections = [replace(one, labeller=f"l{number}") for number in range(300)]
    html = pages.page(sections, written="today", versions={}, spending={})
    assert 4_500_000 < len(html.encode()) < 5_000_000
    assert html.count(one.html) + html.count(one.short_html) == 300
    assert html.rindex("é") < html.index("Short.")

    sections = [replace(each, is_preferred=each is sections[-1]) for each in sections]
    html = pages.page(sections, written="today", versions={}, spending={})
    assert html.rindex("é") > html.rindex("Short.")


def test_the_overview_lists_each_dataset_once_and_printed_pages_name_it():
    sections = [
        PageSection(dataset, labeller, (), "<p>", "<p>", is_preferred=labeller == "time")
        for dataset in ("loans", "cars")
        for labeller in ("time", "l1")
    ]
    html = pages.page(sections, written="today", versions={}, spending={})
    assert [link["href"] for link in Page(html).every("a")][1:-1] == ["#loans.time", "#cars.time"]
    assert '@page dataset2 { @top-left { content: "cars"; } }' in html
    assert 'section[id^="cars."] { page: dataset2; }' in html


def test_a_labeller_that_fits_no_dataset_is_not_passed_over(built):
    built.set("labellers.time", {"kind": "stated", "prices": {"svaings": "abs(step)"}})
    assert "Not built yet loans / time:" in read_report(built).text


def test_a_learned_cost_that_reverses_the_experts_is_doubted(built):
    text = read_report(built).text
    assert text.count("Against the experts The learned cost ranks the features against") == 1
    assert "agree at −1.00" in text
    assert "say that “Housing” is harder to change than “Savings in thousands”, and it" in text
    built.set("datasets.loans.experts.ranking.hardest_first", ["savings", "housing"])
    rebuilt(built.partition("officer"), ["metric_table"])
    assert "Against the experts" not in read_report(built).text
