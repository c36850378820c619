import sqlite3
import traceback
from contextlib import closing

import pandas as pd
import pytest

import recourse_assets as ra
from recourse_assets_tests.servers import free_port
from recourse_assets_tests.workspace import loans


def rows():
    data = ra.load_dataset("loans")
    whole = data.X.assign(y=data.y, holdout=data.holdout, group=data.group)
    return whole.set_axis(data.ids).sort_index()


def use_query(workspace, query="select * from loans", variable="WAREHOUSE_URL"):
    workspace.config.write_text(workspace.config.read_text().replace('path = "loans.csv"', ""))
    workspace.set("datasets.loans.sql", {"url_env": variable, "query": query})


def test_a_folder_a_url_and_a_query_give_the_rows_of_the_file(workspace, monkeypatch):
    expected = rows()
    with closing(sqlite3.connect("warehouse.db")) as database:
        loans()[::-1].to_sql("loans", database, index=False)
    loans().to_parquet("parts", partition_cols=["housing", "debts"])
    (workspace.folder / "parts" / "_SUCCESS").touch()
    loans().to_csv(url := f"memory://{workspace.folder.name}/loans.csv", index=False)
    original = workspace.config.read_text()
    for place in ("parts", url):
        workspace.set("datasets.loans.path", place)
        pd.testing.assert_frame_equal(rows(), expected)
    workspace.config.write_text(original)
    use_query(workspace)
    monkeypatch.setenv("WAREHOUSE_URL", "sqlite:///warehouse.db")
    pd.testing.assert_frame_equal(rows(), expected)


@pytest.mark.parametrize(
    ("stray", "words"),
    [("_delta_log/0.json", "include rows that were deleted"), ("notes.txt", "notes.txt: can't")],
)
def test_a_folder_with_more_than_parquet_is_refused(workspace, stray, words):
    loans().to_parquet("parts", partition_cols=["housing"])
    (file := workspace.folder / "parts" / stray).parent.mkdir(exist_ok=True)
    file.write_text("{}")
    workspace.set("datasets.loans.path", "parts")
    with pytest.raises(ra.RecourseError, match=words):
        rows()


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("", "is not set"),
        ("analyst:hunter2", "is not a database URL"),
        ("postgresql://analyst:x@127.0.0.1:hunter2/db", "is not a database URL"),
        ("nosuch://analyst:hunter2@127.0.0.1:{}/db", "driver is installed"),
        ("postgresql://analyst:hunter2@127.0.0.1:{}/db", "server is up"),
        ("postgresql://analyst@127.0.0.1:{}/db?sslmode=hunter2", "Can't connect"),
    ],
)
def test_no_failure_shows_the_databases_url(workspace, monkeypatch, url, words):
    use_query(workspace)
    monkeypatch.setenv("WAREHOUSE_URL", url.format(free_port()))
    with pytest.raises(ra.RecourseError, match=words) as refusal:
        rows()
    logged = "".join(traceback.format_exception(refusal.value))
    assert "hunter2" not in logged
    assert "analyst" not in logged


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"query": "select 1; drop table loans"}, "one SELECT"),
        ({"query": "delete from loans"}, "one SELECT"),
        ({"variable": "postgresql://analyst:hunter2@127.0.0.1/db"}, "environment variable"),
    ],
)
def test_the_config_holds_one_select_and_no_url(workspace, keys, words):
    use_query(workspace, **keys)
    with pytest.raises(ra.RecourseError, match=words) as refusal:
        rows()
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))
