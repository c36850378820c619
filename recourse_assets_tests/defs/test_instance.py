"""Dagster's own files, and the config that it is given."""

import dagster as dg
import pytest

from recourse_assets import RecourseError
from recourse_assets.defs import last_good
from recourse_assets.defs.housekeeping import clear_up
from recourse_assets.defs.instance import DATABASES, open_instance
from recourse_assets.pipeline.project import Project


@pytest.mark.system
def test_old_runs_go_with_their_files_but_no_assets_last_one(workspace, dagster):
    workspace.set("nightly.keep_runs", 1)
    old, good = (dagster.run("nightly_datasets", "loans", "raw_dataset").run_id for _ in "12")
    (workspace.folder / "loans.csv").unlink()
    failed = dagster.run("nightly_datasets", "loans", "raw_dataset").run_id
    assert list(workspace.home.rglob(f"{old}*"))

    clear_up(dagster.instance, Project.open())
    assert dagster.instance.get_run_ids() == [failed, good]
    assert not list(workspace.home.rglob(f"{old}*"))
    kept = dagster.instance.fetch_materializations(dg.AssetKey("raw_dataset"), limit=9).records
    assert [record.run_id for record in kept] == [good]
    check = dg.AssetCheckKey(dg.AssetKey("raw_dataset"), "up_to_date")
    results = dagster.instance.event_log_storage.get_asset_check_execution_history(check, 9)
    assert [result.run_id for result in results] == [failed, good]


@pytest.mark.system
def test_a_damaged_database_is_named_and_the_remedy_works(workspace, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", "")  # So that it is unset again afterwards.
    home, locations = workspace.home / "dagster", Project.open().locations
    open_instance(locations).dispose()
    for name, spared in zip(DATABASES, (0, 4096, 8192), strict=True):
        sound = (home / name).read_bytes()
        (home / name).write_bytes(sound[:spared].ljust(len(sound), b"x"))
        result = workspace.recourse("run")
        assert result.code == 2
        assert f"{home / name} is damaged" in result.err
        (home / name).write_bytes(sound)

    (home / name).write_text("not a database")
    assert f"move the folder schedules out of {home}" in workspace.recourse("ui").err
    (home / "schedules").rename("elsewhere")
    with open_instance(locations) as instance:
        assert instance.all_instigator_state() == []


def test_only_the_ui_falls_back_on_the_last_good_config(workspace, monkeypatch):
    workspace.set("datasets.loans.allocation.budget", 7)
    with monkeypatch.context() as under_ui:
        under_ui.setenv(last_good.COPY, "elsewhere/copy.toml")
        last_good.keep_if_good(workspace.config)
        workspace.set("datasets.loans.allocation.budget", -5)
        with pytest.raises(RecourseError):
            last_good.keep_if_good(workspace.config)
        config, caveat = last_good.config_in_use()
    loans = config.dataset("loans")
    assert (loans.allocation.budget, loans.path) == (7, workspace.folder / "loans.csv")
    assert "budget" in caveat
    with pytest.raises(RecourseError, match="budget"):
        last_good.config_in_use()
