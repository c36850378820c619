"""Tables, applicants and artifacts on real servers give what local files give."""

import fsspec
import pandas as pd
import pytest
import sqlalchemy as sa

import recourse_assets as ra
from recourse_assets.storage.artifacts import ArtifactStore, Contents
from recourse_assets_tests import servers
from recourse_assets_tests.pipeline.steps import rebuilt
from recourse_assets_tests.workspace import Workspace, loans

pytestmark = pytest.mark.system

RUN = ("run", "--labeller", "l1")
TABLE, TODAY = loans(), loans(40, seed=2, first_id=9000).drop(columns="BAD")


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        workspace = Workspace(folder).create()
        workspace.write_table(TODAY, "today.csv")
        workspace.set("datasets.loans.applicants", "today.csv")
        rebuilt(workspace.partition())
        return plans_in(workspace)


@pytest.fixture(scope="module")
def _database():
    with servers.postgres() as url:
        engine = sa.create_engine(sa.make_url(url).set(drivername="postgresql+psycopg2"))
        TABLE.sample(frac=1, random_state=0).to_sql(
            "loans", engine, index=False, dtype={"savings": sa.Numeric(9, 2)}
        )
        TODAY.to_sql("today", engine, index=False)
        yield url, engine
        engine.dispose()


@pytest.fixture
def warehouse(_database, workspace, monkeypatch):
    url, engine = _database
    monkeypatch.setenv("WAREHOUSE_URL", url)
    workspace.config.write_text(workspace.config.read_text().replace('path = "loans.csv"', ""))
    ask(workspace, "select * from loans where housing like '%s' order by random();")
    return engine


@pytest.fixture(scope="module")
def _seaweed():
    with servers.seaweedfs() as server:
        yield server


@pytest.fixture
def seaweed(_seaweed, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{_seaweed.s3}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", servers.USER)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", _seaweed.secret)
    monkeypatch.setitem(fsspec.config.conf, "sftp", {"look_for_keys": False, "allow_agent": False})
    fsspec.get_filesystem_class("s3").clear_instance_cache()
    fsspec.filesystem("s3").makedirs("bank", exist_ok=True)
    return _seaweed


def ask(workspace, query, key="sql"):
    workspace.set(f"datasets.loans.{key}", {"url_env": "WAREHOUSE_URL", "query": query})


def plans_in(workspace):
    plans = workspace.partition().get("recourse_plans").table("plans")
    return plans.set_index("id").sort_index()[["status", "plan", "cost", "score_before"]]


def assert_same_plans(workspace, expected):
    assert expected["plan"].count() > 5
    pd.testing.assert_frame_equal(plans_in(workspace), expected)


def is_anywhere(secret, result, workspace):
    """In what was printed, or in any file of the home, such as Dagster's log."""
    stored = (file.read_bytes() for file in workspace.home.rglob("*") if file.is_file())
    return secret in result.out + result.err or any(secret.encode() in each for each in stored)


def test_queries_give_the_plans_of_files_and_only_new_rows_count(warehouse, workspace, expected):
    ask(workspace, "select * from today", "applicants_sql")
    result = workspace.recourse(*RUN)
    assert result.code == 0, result.err
    assert_same_plans(workspace, expected)
    assert not is_anywhere(warehouse.url.password, result, workspace)
    assert not rebuilt(workspace.partition())

    with warehouse.begin() as connection:
        connection.exec_driver_sql("update today set savings = savings + 1")
    assert rebuilt(workspace.partition(), ["raw_dataset", "classifier"]) == {"raw_dataset"}


def test_a_query_cannot_write(warehouse, workspace):
    ask(workspace, "with gone as (delete from loans returning *) select * from gone")
    with pytest.raises(ra.RecourseError, match=r"query on \$WAREHOUSE_URL failed"):
        ra.load_dataset("loans")
    assert len(pd.read_sql("select * from loans", warehouse)) == len(TABLE)


def test_a_refused_login_leaves_the_url_in_no_log(warehouse, workspace, monkeypatch):
    wrong = warehouse.url.set(username="analyst_7", password="not@the/password")
    monkeypatch.setenv("WAREHOUSE_URL", wrong.render_as_string(hide_password=False))
    result = workspace.recourse(*RUN)
    assert result.code == 2
    assert is_anywhere("authentication failed", result, workspace)
    for secret in ("analyst_7", "not@the", "not%40the", "127.0.0.1"):
        assert not is_anywhere(secret, result, workspace)


def test_a_run_can_read_and_keep_everything_in_s3(seaweed, workspace, expected, monkeypatch):
    TABLE.to_parquet("loans", partition_cols=["housing"])
    fsspec.filesystem("s3").put("loans", "bank/loans", recursive=True)
    TODAY.to_csv("s3://bank/today.csv", index=False)
    workspace.set("datasets.loans.path", "s3://bank/loans/")
    workspace.set("datasets.loans.applicants", "s3://bank/today.csv")
    monkeypatch.setenv("RECOURSE_ARTIFACTS", "s3://bank/recourse")
    result = workspace.recourse(*RUN)
    assert result.code == 0, result.err
    assert_same_plans(workspace, expected)
    assert not (workspace.home / "artifacts").exists()
    assert not is_anywhere(seaweed.secret, result, workspace)
    assert not fsspec.filesystem("s3").glob("bank/recourse/handovers/**/*.json")
    assert "built" not in workspace.recourse(*RUN).err
    direct = workspace.recourse("plan", "s3://bank/today.csv", "--dataset", "loans")
    assert direct.table["status"].tolist() == expected["status"].tolist()

    TODAY.head(7).to_csv("s3://bank/today.csv", index=False)
    rebuilt(workspace.partition(), ["raw_dataset"])
    assert workspace.partition().get("raw_dataset").facts["people"] == 7


def test_a_run_can_keep_its_artifacts_over_sftp(seaweed, workspace, expected, monkeypatch):
    folder = f"sftp://{servers.USER}:{seaweed.secret}@127.0.0.1:{seaweed.sftp}"
    with fsspec.open(f"{folder}/today.csv", "wb") as file:
        file.write(TODAY.to_csv(index=False).encode())
    workspace.set("datasets.loans.applicants", f"{folder}/today.csv")
    monkeypatch.setenv("RECOURSE_ARTIFACTS", f"{folder}/recourse")
    result = workspace.recourse(*RUN)
    assert result.code == 0, result.err
    assert_same_plans(workspace, expected)
    assert not is_anywhere(seaweed.secret, result, workspace)

    store = workspace.partition().project.artifacts
    for content in (b"old", b"new"):
        store.write(("note",), "", Contents(files={"note.txt": content}))
    assert store.get(("note",)).file("note.txt") == b"new"


@pytest.mark.parametrize("url", ["s3://bank/recourse", "sftp://lender:hunter2@127.0.0.1:{}/x"])
def test_a_wrong_key_for_the_artifacts_is_told_without_the_key(seaweed, monkeypatch, url):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    fsspec.get_filesystem_class("s3").clear_instance_cache()
    with pytest.raises(ra.RecourseError, match=r"Can't keep artifacts.*credentials") as refusal:
        ArtifactStore(url.format(seaweed.sftp))
    assert "hunter2" not in str(refusal.value)
