import sqlite3
from contextlib import closing

import pytest

from recourse_assets.labelling.store import LabelStore
from recourse_assets.pipeline.project import Project
from recourse_assets_tests.pipeline.steps import label

ODD = pytest.mark.parametrize("name", ["my%20home", "which?"])


@pytest.fixture
def home(name, tmp_path, monkeypatch):
    monkeypatch.setenv("RECOURSE_HOME", str(tmp_path / name))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / name


def as_released(home):
    return f"sqlite:///{home}/labels.sqlite"


@ODD
def test_answers_in_a_misplaced_store_are_not_bought_again(
    home, workspace, loopback_api, monkeypatch
):
    workspace.add_claude(loopback_api, max_pairs=10)
    with monkeypatch.context() as release:
        release.setenv("RECOURSE_LABEL_STORE", as_released(home))
        release.setenv("RECOURSE_HOME", "elsewhere")
        bought = label(workspace.partition("claude")).version
    home.mkdir()
    with pytest.warns(UserWarning, match="10 requests were copied"):
        partition = workspace.partition("claude")
    assert (label(partition).version, loopback_api.count) == (bought, 10)
    assert (home / "labels.sqlite").is_file()
    backup = workspace.recourse("merge-labels", "--to", "back%20up?.sqlite")
    assert "gained 10 requests" in backup.err
    assert (workspace.folder / "back%20up?.sqlite").is_file()


@ODD
def test_a_new_home_takes_nothing_from_its_neighbour(home):
    with LabelStore(as_released(home)) as neighbour:
        neighbour.freeze("key", "theirs")
    for _ in range(2):
        with Project.open().label_store() as own:
            assert own.frozen("key") is None


@pytest.mark.parametrize("name", ["which?"])
@pytest.mark.parametrize("is_database", [False, True])
def test_another_file_in_that_place_is_left_alone(home, is_database):
    home.mkdir()
    other = home.with_name("which")
    if is_database:
        with closing(sqlite3.connect(other)) as database:
            database.execute("create table notes (text)")
    else:
        other.write_text("A note that is long enough to have a header.")
    before = other.read_bytes()
    Project.open()
    assert other.read_bytes() == before


@pytest.mark.parametrize("name", ["my%20home?"])
@pytest.mark.system
def test_a_run_keeps_everything_in_such_a_home(home, workspace):
    result = workspace.recourse("run", "--labeller", "recorded-llm")
    assert result.code == 0, result.err
    assert (home / "dagster" / "history" / "runs.db").is_file()
    assert f"Report: {home}" in result.out
    assert not home.with_name("my home").exists()
