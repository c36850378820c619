import dagster as dg
import pytest

from recourse_assets.defs.build import assemble
from recourse_assets.pipeline import tables
from recourse_assets.pipeline.project import Project
from recourse_assets_tests.fake_anthropic import Fault
from recourse_assets_tests.workspace import loans


def events_of(workspace, asset):
    with dg.DagsterInstance.from_config(str(workspace.home / "dagster")) as instance:
        records = instance.fetch_materializations(dg.AssetKey(asset), limit=10).records
    return [record.asset_materialization for record in records]


def test_the_definitions_load_with_a_partition_for_each_entry(workspace):
    workspace.set("labellers.people", {"kind": "file", "path": "pairs.xlsx"})
    definitions = assemble(Project.open())
    dg.Definitions.validate_loadable(definitions)
    keys = definitions.resolve_assets_def("recourse_plans").partitions_def.get_partition_keys()
    assert {"loans|people", "loans|l1", "adult|recorded-llm"} <= set(keys)


def test_a_run_prints_a_plan_writes_the_report_and_is_reused(workspace):
    first = workspace.recourse("run")
    assert first.code == 0, first.err
    plans = workspace.partition().get("recourse_plans").table("plans")
    assert any(plan and f"\n  {plan}\n" in first.out for plan in plans["plan"])
    assert "has no labels for loans" in workspace.partition("recorded-llm").get("history").skipped
    assert "recourse pairs" in first.out
    assert "Savings in thousands" in (workspace.home / "report.html").read_text("utf-8")

    second = workspace.recourse("run", "--labeller", "l1")
    assert (second.code, "built" in second.err) == (0, False)
    (shown,) = (e for e in events_of(workspace, "recourse_plans") if e.partition == "loans|l1")
    assert shown.metadata["dagster/row_count"].value == 600
    assert "data:image/png" in shown.metadata["plan_costs.png"].value
    assert len(shown.metadata["preview"].records) == 10

    workspace.set("datasets.loans.allocation.budget", 3)
    third = workspace.recourse("run", "--labeller", "l1")
    assert "2 built, 3 reused" in third.err
    latest = events_of(workspace, "recourse_plans")[0]
    assert latest.metadata["reused"].value
    assert latest.tags["dagster/data_version"] == shown.tags["dagster/data_version"]


@pytest.mark.parametrize("learn", [False, pytest.param(True, marks=pytest.mark.system)])
def test_plans_under_a_distance_need_no_learned_model(workspace, learn, monkeypatch):
    monkeypatch.setattr("recourse_assets.costs.effort.layout.MAX_WEIGHTS", 1000)
    workspace.write_table(loans(1800).assign(branch=[f"b{row % 900}" for row in range(1800)]))
    workspace.set("datasets.loans.features.branch", {"kind": "category", "action": "fixed"})
    workspace.set("datasets.loans.inputs", ["savings", "debts"])
    workspace.set("labellers.l1.learn", learn)
    result = workspace.recourse("run", "--labeller", "l1")
    assert result.code == 0, result.err
    assert workspace.partition().get("recourse_plans").facts["with_plan"] > 0
    assert ("No model could be fitted to l1" in result.out) == learn


@pytest.mark.system
def test_a_failed_partition_stops_no_other_and_shows_in_the_report(workspace):
    workspace.set("labellers.people", {"kind": "file", "path": "mistyped.csv"})
    result = workspace.recourse("run", "--labeller", "people", "--labeller", "l1")
    assert result.code == 2
    assert result.err.count("mistyped.csv") == 1
    assert "Traceback" not in result.err
    assert workspace.partition().get("fairness_allocation").facts["funded"] > 0
    assert "mistyped.csv" in (workspace.home / "report.html").read_text("utf-8")


@pytest.mark.system
def test_a_passing_fault_is_retried_and_a_bug_is_not(workspace, monkeypatch):
    faults = [ZeroDivisionError("a bug"), ConnectionResetError("the share dropped out")]
    read = tables.dataset_from_cells

    def unreliable(*arguments):
        if faults:
            raise faults.pop(0)
        return read(*arguments)

    monkeypatch.setattr(tables, "dataset_from_cells", unreliable)
    broken = workspace.recourse("run", "--labeller", "recorded-llm")
    assert (broken.code, len(faults)) == (1, 1)
    assert "ZeroDivisionError: a bug" in broken.err
    assert workspace.recourse("run", "--labeller", "recorded-llm").code == 0
    assert not faults
    assert workspace.partition().project.artifacts.failure(("raw_dataset", "loans")) is None


@pytest.mark.system
def test_only_a_named_paid_labeller_buys_and_the_night_never_does(workspace, loopback_api):
    workspace.add_claude(loopback_api)
    assert "claude" not in Project.open().default_labellers
    night = workspace.recourse("run", "--nightly", "--labeller", "claude", "--labeller", "l1")
    assert (night.code, loopback_api.count) == (0, 0)
    assert workspace.partition("claude").get("recourse_plans").skipped
    assert workspace.partition("l1").get("recourse_plans").facts["with_plan"] > 0

    assert workspace.recourse("run", "--labeller", "claude").code == 0
    bought = events_of(workspace, "labelled_pairs")[0].metadata
    assert bought["requests_this_run"].value == loopback_api.count == 60
    assert bought["input_tokens_this_run"].value == loopback_api.input_tokens

    workspace.set("labellers.claude.max_pairs", 90)
    night = workspace.recourse("run", "--nightly", "--labeller", "claude")
    assert (night.code, loopback_api.count) == (0, 60)
    assert workspace.partition("claude").get("recourse_plans").facts["cost"] == "effort"


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [(Fault(401, "invalid API key"), 2, "API key"), ("refusal", 1, "labels_usable failed")],
)
def test_labels_that_cannot_be_had_fail_the_run(workspace, loopback_api, fault, code, words):
    workspace.add_claude(loopback_api, concurrency=2, max_pairs=5)
    loopback_api.fault_for = lambda request: fault
    result = workspace.recourse("run", "--labeller", "claude")
    assert result.code == code
    assert words in result.err
    assert workspace.partition("claude").find("cost_models") is None
