"""In someone else's Dagster."""

import importlib
import sys

import dagster as dg
import pandas as pd
import pytest

from recourse_assets import RecourseError
from recourse_assets.definitions import build_definitions
from recourse_assets.defs.launching import QUIET
from recourse_assets.defs.partitions import partition_key
from recourse_assets_tests.workspace import loans


def test_importing_reads_no_config(workspace, monkeypatch):
    workspace.config.write_text("not toml")
    monkeypatch.delitem(sys.modules, "recourse_assets.definitions")
    module = importlib.import_module("recourse_assets.definitions")
    with pytest.raises(RecourseError, match="TOML"):
        _ = module.defs


@pytest.mark.system
def test_frames_pass_both_ways_and_nothing_of_the_hosts_is_taken(workspace):
    workspace.config.write_text(workspace.config.read_text().replace('path = "loans.csv"\n', ""))
    (workspace.folder / "loans.csv").unlink()
    ours = build_definitions(
        workspace.config,
        key_prefix=["risk", "help"],
        tables={"loans": dg.AssetKey("warehouse_loans")},
        applicants={"loans": "today"},
    )
    plans, allocation = (
        dg.AssetIn(["risk", "help", name]) for name in ("recourse_plans", "fairness_allocation")
    )
    partitions = ours.resolve_assets_def(plans.key).partitions_def
    assert {key.split("|")[0] for key in partitions.get_partition_keys()} == {"loans"}
    assert ours.executor is None

    @dg.asset
    def warehouse_loans() -> pd.DataFrame:
        return loans()

    @dg.asset
    def today() -> pd.DataFrame:
        return loans(80, seed=1, first_id=900).drop(columns="BAD")

    @dg.asset(ins={"plans": plans})
    def report(plans: pd.DataFrame) -> pd.DataFrame:
        return plans

    @dg.asset(ins={"allocation": allocation}, partitions_def=partitions)
    def offers(allocation: pd.DataFrame) -> pd.DataFrame:
        return allocation[allocation["chosen"]]

    host = dg.Definitions(
        [warehouse_loans, today, report, offers],
        jobs=[dg.define_asset_job("write_report", [report])],
        resources={"io_manager": dg.FilesystemIOManager(base_dir="theirs"), "project": "theirs"},
        executor=dg.multiprocess_executor,
    )
    merged = dg.Definitions.merge(host, ours, build_definitions(key_prefix="again"))
    dg.Definitions.validate_loadable(merged)

    def run(job, partition=None, *assets):
        return merged.resolve_job_def(job).execute_in_process(
            QUIET, partition_key=partition, asset_selection=list(map(dg.AssetKey, assets)) or None
        )

    l1 = partition_key("loans", "l1")
    run("__ASSET_JOB", None, "warehouse_loans", "today")
    run("risk_help_prepare_datasets", "loans")
    built = run("risk_help_label_and_plan", l1).get_asset_materialization_events()
    everyone = run("write_report").output_for_node("report")
    assert list(everyone["id"]) == [f"{number:05}" for number in range(900, 980)]
    assert set(everyone["labeller"]) == {"l1"}
    chosen = run("__ASSET_JOB", l1, "offers").output_for_node("offers")
    assert len(chosen) == workspace.partition().get("fairness_allocation").facts["funded"] > 0

    previews = {
        event.asset_key.path[-1]: pd.DataFrame(row.data for row in preview.records)
        for event in built
        if (preview := event.materialization.metadata.get("preview"))
    }
    declined = everyone[everyone["status"] == "optimal"].head(10)
    assert list(previews["recourse_plans"]["plan"]) == list(declined["plan"])
    assert list(previews["recourse_plans"]["score_before"]) == [
        float(f"{score:.4g}") for score in declined["score_before"]
    ]
    assert list(previews["fairness_allocation"]["id"]) == list(chosen["id"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"tables": {"laons": "theirs"}}, "no dataset 'laons'. Use one of loans,"),
        ({"applicants": {"adult": "theirs"}}, "no dataset 'adult'"),
        ({"key_prefix": "a-b"}, "letters, digits"),
    ],
)
def test_a_wrong_argument_is_named(workspace, arguments, words):
    with pytest.raises(RecourseError, match=words):
        build_definitions(**arguments)
