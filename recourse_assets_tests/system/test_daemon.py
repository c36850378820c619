import pandas as pd
import pytest

from recourse_assets.pipeline.graph import assets_per
from recourse_assets_tests.system.processes import eventually, kill_tree, running_ui
from recourse_assets_tests.workspace import loans

pytestmark = pytest.mark.system

LAUNCH = """mutation($backfill: LaunchBackfillParams!) {
  launchPartitionBackfill(backfillParams: $backfill) {
    ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message } } }"""
STATUS = """query($id: String!) {
  partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } } }"""


def backfill(ui, partitions_by_asset):
    selection = [
        {
            "assetKey": {"path": [asset]},
            "partitions": {"ranges": [{"start": k, "end": k} for k in keys]},
        }
        for asset, keys in partitions_by_asset.items()
    ]
    launched = ui.ask(LAUNCH, backfill={"partitionsByAssets": selection})
    assert "backfillId" in launched, launched

    def ended():
        status = ui.ask(STATUS, id=launched["backfillId"])["status"]
        return status if status not in ("REQUESTED", "FAILING") else None

    return eventually(ended, seconds=300)


def test_a_backfill_finishes_what_a_killed_run_left(workspace, loopback_api):
    """The killed run still holds the labelling pool's only slot when the backfill starts."""
    workspace.add_claude(loopback_api, concurrency=4)
    loopback_api.script(*[None] * 20, *["hang"] * 4)
    run = workspace.start("run", "--labeller", "claude")
    try:
        eventually(lambda: loopback_api.count == 24)
    finally:
        kill_tree(run)

    with running_ui(workspace.start) as ui:
        wanted = {asset: ["loans"] for asset in assets_per("dataset")}
        wanted |= {
            asset: ["loans|claude", "loans|recorded-llm"] for asset in assets_per("labeller")
        }
        assert backfill(ui, wanted) == "COMPLETED_SUCCESS"

    assert workspace.partition("claude").get("labelled_pairs").facts["labelled"] == 60
    assert loopback_api.repeats <= 4
    assert workspace.partition("claude").get("fairness_allocation").facts["funded"] > 0
    assert workspace.partition("recorded-llm").get("fairness_allocation").skipped


def test_the_schedule_evaluates_new_rows_and_datasets_without_buying(workspace, loopback_api):
    workspace.add_claude(loopback_api)
    assert workspace.recourse("run", "--labeller", "claude").code == 0
    workspace.write_table(pd.concat([loans(), loans(100, seed=1, first_id=600)]))
    workspace.set("labellers.claude.max_pairs", 200)
    (workspace.home / "report.html").unlink()

    with running_ui(workspace.start) as ui:
        entry = {"path": "absent.csv", "target": "y", "favourable": 1}
        workspace.set("datasets.broken", entry | {"features": {"x": {"kind": "real"}}})
        workspace.set("nightly.cron", _shortly())
        eventually(lambda: "broken|claude" in ui.partitions("recourse_plans"))
        eventually(
            lambda: [r for r in ui.runs("write_report") if r["status"] == "SUCCESS"][1:], 300
        )
        assert sorted(run["status"] for run in ui.runs("nightly_datasets")) == [
            "FAILURE",
            "SUCCESS",
        ]
        assert [run["status"] for run in ui.runs("nightly_plans")] == ["SUCCESS"] * 3

    assert loopback_api.count == 60
    assert list(workspace.partition("claude").get("history").table("history")["people"]) == [
        600,
        700,
    ]
    assert "absent.csv" in (workspace.home / "report.html").read_text("utf-8")


def _shortly():
    """A cron line for the first minute that leaves the daemon time to learn of it."""
    moment = (pd.Timestamp.now("UTC") + pd.Timedelta(seconds=20)).ceil("min")
    return f"{moment.minute} {moment.hour} * * *"
