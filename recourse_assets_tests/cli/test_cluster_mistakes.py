import socket
from pathlib import Path

import pytest
from dagster_celery.make_app import make_app

from recourse_assets.defs.cluster import servers, services
from recourse_assets.defs.cluster.agreement import announce, require_agreement
from recourse_assets.defs.cluster.broker import Broker
from recourse_assets.errors import RecourseError


@pytest.fixture
def closed_port():
    """Held, so that nothing else can be listening there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.mark.parametrize("command", ["run", "worker"])
@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({}, "The broker at 127.0.0.1:"),
        ({"RECOURSE_BROKER": "amqp://guest:s3cret@127.0.0.1:PORT"}, "not a Redis URL"),
        ({"RECOURSE_BROKER": "redis://:s3cret/x@127.0.0.1:PORT"}, "percent-encoded"),
        ({"RECOURSE_LABEL_STORE": ""}, "Set RECOURSE_LABEL_STORE to postgresql://"),
        ({"RECOURSE_DAGSTER_DATABASE": "sqlite:///x"}, "Set RECOURSE_DAGSTER_DATABASE to"),
    ],
)
def test_a_bad_deployment_is_named_without_its_password(
    workspace, monkeypatch, closed_port, command, changes, advice
):
    database = "postgresql://me:s3cret@127.0.0.1:PORT/db"
    urls = {
        "RECOURSE_BROKER": "redis://:s3cret@127.0.0.1:PORT/0",
        "RECOURSE_LABEL_STORE": database,
        "RECOURSE_DAGSTER_DATABASE": database,
    }
    for name, url in (urls | changes).items():
        monkeypatch.setenv(name, url.replace("PORT", str(closed_port)))
    result = workspace.recourse(command)
    assert result.code == 2
    assert advice in result.err
    assert "s3cret" not in result.err


def test_an_unreachable_dagster_database_is_named(workspace, monkeypatch, closed_port):
    monkeypatch.setenv("RECOURSE_DAGSTER_DATABASE", f"postgres://me:s3cret@127.0.0.1:{closed_port}")
    result = workspace.recourse("run")
    assert result.code == 2
    assert "correct RECOURSE_DAGSTER_DATABASE" in result.err
    assert "s3cret" not in result.err


@pytest.mark.parametrize("command", ["run", "worker", "cluster"])
def test_a_missing_extra_is_named(workspace, monkeypatch, closed_port, command):
    monkeypatch.setenv("RECOURSE_BROKER", f"redis://127.0.0.1:{closed_port}")
    monkeypatch.setattr(services, "find_spec", lambda module: module != "dagster_celery")
    result = workspace.recourse(command)
    assert result.code == 2
    assert "pip install 'recourse-assets[celery]'" in result.err


def test_a_missing_server_is_named_before_anything_starts(workspace, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("sys.executable", str(tmp_path / "python"))
    monkeypatch.setattr(servers, "DEBIAN_POSTGRES", tmp_path)
    assert "apt-get install postgresql" in workspace.recourse("cluster").err
    assert not workspace.home.exists()


def test_a_worker_needs_a_broker_and_a_cluster_brings_its_own(workspace, monkeypatch):
    assert "Set RECOURSE_BROKER" in workspace.recourse("worker").err
    monkeypatch.setenv("RECOURSE_LABEL_STORE", "sqlite:///elsewhere.db")
    assert "Unset RECOURSE_LABEL_STORE" in workspace.recourse("cluster").err


def test_celery_is_given_only_our_broker_and_only_json(monkeypatch, closed_port):
    url = f"redis://127.0.0.1:{closed_port}/0"
    for name in ("CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL", "CELERY_RESULT_BACKEND"):
        monkeypatch.setenv(name, "memory://")
    settings = make_app(Broker(url).celery_arguments()).conf
    assert {settings.broker_read_url, settings.broker_write_url, settings.result_backend} == {url}
    assert {*settings.accept_content, settings.task_serializer, settings.result_serializer} == {
        "json"
    }


def test_a_worker_must_share_the_runs_artifacts_and_settings(workspace, monkeypatch):
    announce(workspace.partition().project, "run")
    moved = Path("moved.toml")
    moved.write_text(f"# A comment\n{workspace.config.read_text()}")
    workspace.config = moved
    require_agreement(workspace.partition().project, "run", "w")
    workspace.set("datasets.loans.margin", 0.1)
    with pytest.raises(RecourseError, match="the same config"):
        require_agreement(workspace.partition().project, "run", "w")
    monkeypatch.setenv("RECOURSE_HOME", "another")
    with pytest.raises(RecourseError, match="RECOURSE_ARTIFACTS"):
        require_agreement(workspace.partition().project, "run", "w")
