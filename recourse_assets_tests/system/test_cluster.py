import json
import os
import re
import shutil
import signal
import threading
import time
from collections import Counter
from contextlib import contextmanager

import psutil
import pytest
import redis
import sqlalchemy as sa

from recourse_assets.defs.cluster import servers
from recourse_assets.defs.cluster.broker import BEAT_SECONDS
from recourse_assets.defs.cluster.processes import recorded_process, stop
from recourse_assets.defs.cluster.services import postgres_url
from recourse_assets.labelling.store.tables import requests
from recourse_assets_tests.system.processes import Ui, eventually, kill_tree
from recourse_assets_tests.workspace import Workspace, loans

pytestmark = pytest.mark.system

RUN = ("run", "--labeller", "claude")
PAIRS, IN_FLIGHT = 2100, 8
COMPARED = ("labelled_pairs", "cost_models", "recourse_plans", "fairness_allocation")
LAUNCH = """mutation($run: ExecutionParams!) { launchRun(executionParams: $run) { __typename } }"""


class Cluster:
    def __init__(self, workspace, process, port):
        self.process, self.ui, self.folder = process, Ui(port), workspace.home / "cluster"

    @property
    def settings(self):
        return json.loads((self.folder / "settings.json").read_text())

    def kill(self, name):
        leader = recorded_process(self.folder / f"{name}.pid")
        for process in [leader, *leader.children(recursive=True)]:
            process.kill()


@contextmanager
def cluster_of(workspace, workers):
    port, log = servers.free_port(), workspace.folder / "cluster.txt"
    process = workspace.start("cluster", "--workers", workers, "--port", port, log=log.name)
    try:
        eventually(lambda: process.poll() is not None or "is ready" in log.read_text(), 300)
        assert process.poll() is None, log.read_text()
        yield Cluster(workspace, process, port)
    finally:
        kill_tree(process)
        stop((workspace.home / "cluster").glob("*.pid"))


@contextmanager
def started(workspace, *arguments, **options):
    process = workspace.start(*arguments, **options)
    try:
        yield process
    finally:
        kill_tree(process)


def chunks_in(log, asset):
    return re.findall(rf"{asset}_chunk\[(\w+)\]", log.read_text())


def results(workspace):
    return {asset: workspace.partition("claude").get(asset).version for asset in COMPARED}


def ledger(workspace):
    """How many requests are in each state, and what has been spent."""
    with (
        workspace.partition().project.label_store() as store,
        store.database.reading() as connection,
    ):
        states = Counter(connection.scalars(sa.select(requests.c.state)))
        return states, store.ledger.spending("claude")


def senders(workspace):
    """How many purchases have stored an answer."""
    holders = sa.select(requests.c.holder).where(requests.c.state == "answered").distinct()
    with (
        workspace.partition().project.label_store() as store,
        store.database.reading() as connection,
    ):
        return len(connection.execute(holders).all())


@contextmanager
def stalled(api):
    released = threading.Event()
    api.latency, api.fault_for = 0, lambda _: None if released.wait(300) else "hang"
    try:
        yield released.set
    finally:
        released.set()


def heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def still_running(processes):
    return [each for each in processes if each.is_running() and each.status() != "zombie"]


def test_a_killed_workers_chunk_is_taken_over_and_the_results_match_one_process(
    workspace, loopback_api, monkeypatch, tmp_path
):
    api = loopback_api
    workspace.write_table(loans(16_000))
    workspace.set("datasets.loans.comparisons.recourses", 400)
    workspace.add_claude(api, concurrency=IN_FLIGHT, max_usd=50)
    assert workspace.recourse(*RUN).code == 0
    assert api.count == 60
    workspace.set("labellers.claude.max_pairs", PAIRS)
    (tmp_path / "shared").mkdir()
    monkeypatch.setenv("RECOURSE_ARTIFACTS", f"dir::file://{tmp_path}/shared")
    elsewhere = Workspace(tmp_path / "another machine")
    elsewhere.folder.mkdir()
    for name in ("recourse.toml", "loans.csv"):
        shutil.copy(name, elsewhere.folder)
    (workspace.home / "report.html").unlink()

    api.latency = 0.5
    with cluster_of(workspace, workers=2) as cluster, started(workspace, *RUN) as run:
        first, second = (cluster.folder / f"worker-{number}.log" for number in (1, 2))
        third = elsewhere.folder / "log.txt"
        eventually(lambda: senders(workspace) == 3)  # the single process, and both workers
        orphan = chunks_in(first, "labelled_pairs")[-1]
        cluster.kill("worker-1")
        killed = time.monotonic()
        shared = os.environ | cluster.settings
        with stalled(api) as release, started(elsewhere, "worker", "--processes", 3, env=shared):
            eventually(lambda: orphan in chunks_in(third, "labelled_pairs"))
            print(f"taken over after {time.monotonic() - killed:.0f} s")
            # The second worker's chunk is as old by now, and a process is free to repeat it.
            time.sleep(2 * BEAT_SECONDS)
            release()
            code, said = run.wait(400), (workspace.folder / "log.txt").read_text()
            assert code == 0, said
            assert "Warning" not in said

        logs = (first, second, third)
        taken = Counter(chunk for log in logs for chunk in chunks_in(log, "labelled_pairs"))
        assert taken == {"from_0": 1, "from_1000": 1, "from_2000": 1} | {orphan: 2}
        assert chunks_in(second, "labelled_pairs")
        searched = [chunks_in(log, "recourse_plans") for log in (second, third)]
        assert all(searched)
        assert sum(map(len, searched)) == 4
        assert (workspace.home / "report.html").exists()

        on_workers, (states, spending) = results(workspace), ledger(workspace)
        assert states["answered"] == PAIRS == api.count - api.repeats
        assert api.repeats <= states["lost"] <= IN_FLIGHT
        everyone = psutil.Process(cluster.process.pid).children(recursive=True)
        cluster.process.send_signal(signal.SIGINT)
        assert cluster.process.wait(120) == 0
        assert not still_running(everyone)

    monkeypatch.setenv("RECOURSE_ARTIFACTS", str(tmp_path / "alone"))
    bought = api.count
    assert workspace.partition().project.locations.label_store.startswith("sqlite")
    assert workspace.recourse(*RUN).code == 0
    assert results(workspace) == on_workers
    assert api.count == bought
    assert ledger(workspace) == (states, spending)


def test_a_cluster_follows_the_config_reports_faults_and_loses_nothing_when_killed(
    workspace, loopback_api
):
    with cluster_of(workspace, workers=1) as cluster:
        selector = {
            "repositoryLocationName": "recourse_assets.definitions",
            "repositoryName": "__repository__",
            "jobName": "prepare_datasets",
        }
        tags = [{"key": "dagster/partition", "value": "loans"}]
        run = {"selector": selector, "executionMetadata": {"tags": tags}}
        assert cluster.ui.ask(LAUNCH, run=run) == {"__typename": "LaunchRunSuccess"}
        eventually(lambda: cluster.ui.runs()[0]["status"] in ("SUCCESS", "FAILURE"))
        assert cluster.ui.runs()[0]["status"] == "SUCCESS"
        assert "comparison_graph" in (cluster.folder / "worker-1.log").read_text()

        workspace.set("datasets.loans.target", "GOOD")
        mistaken = workspace.recourse("run", "--labeller", "l1")
        assert mistaken.code == 2
        assert "GOOD" in mistaken.err
        shutil.copy(workspace.config, "other.toml")
        workspace.set("datasets.loans.target", "BAD")
        workspace.add_claude(loopback_api, concurrency=4)
        mismatched = workspace.recourse("run", "--config", "other.toml")
        assert mismatched.code == 2
        assert "Error: Worker worker-1@" in mismatched.err
        assert "the same config" in mismatched.err

        loopback_api.latency = 2
        with started(workspace, *RUN, preexec_fn=heed_ctrl_c) as interrupted:
            eventually(lambda: loopback_api.count)
            interrupted.send_signal(signal.SIGINT)
            assert interrupted.wait(60) == 130
        eventually(lambda: not ledger(workspace)[1].reserved and not loopback_api.in_flight)
        time.sleep(loopback_api.latency)
        assert ledger(workspace)[0] == {"answered": loopback_api.count}
        assert loopback_api.count < 60

        loopback_api.latency = 0
        done = workspace.recourse(*RUN)
        assert done.code == 0, done.err
        assert re.search(r"loans / claude +6 built", done.err)
        assert_no_password_or_pickle_is_stored(cluster, workspace)
        paid = ledger(workspace)

        everyone = psutil.Process(cluster.process.pid).children(recursive=True)
        cluster.process.kill()
        cluster.process.wait()
        refused = workspace.recourse(*RUN)
        assert refused.code == 2
        assert "recourse cluster --stop" in refused.err
        assert workspace.recourse("cluster", "--stop").code == 0
        assert not still_running(everyone)

    shutil.rmtree(workspace.home / "artifacts")
    assert workspace.recourse(*RUN).code == 0
    assert loopback_api.count == 60
    assert ledger(workspace) == paid


def assert_no_password_or_pickle_is_stored(cluster, workspace):
    broker, database = cluster.settings["RECOURSE_BROKER"], cluster.settings["RECOURSE_LABEL_STORE"]
    queue = redis.Redis.from_url(broker)
    stored = [json.loads(queue.get(key)) for key in queue.keys("celery-task-meta-*")]
    assert stored
    engine = sa.create_engine(postgres_url(database, ""), poolclass=sa.NullPool)
    with engine.connect() as connection:
        for table in ("runs", "event_logs", "run_tags"):
            stored += map(tuple, connection.exec_driver_sql(f"SELECT * FROM {table}"))
    logs = [*cluster.folder.glob("*.log"), workspace.home / "dagster" / "dagster.yaml"]
    text = repr(stored) + "".join(log.read_text() for log in logs)
    for url in (broker, database):
        assert sa.make_url(url).password not in text
    kept = (workspace.home / "dagster").rglob("*")
    assert not [path for path in kept if path.is_file() and path.read_bytes()[:1] == b"\x80"]


def test_a_run_with_no_worker_or_with_a_wrong_password_says_so(workspace, monkeypatch, tmp_path):
    with servers.postgres(tmp_path) as database, servers.redis(tmp_path) as queue:
        urls = {
            "RECOURSE_BROKER": queue.url,
            "RECOURSE_LABEL_STORE": database.url,
            "RECOURSE_DAGSTER_DATABASE": database.url,
        }
        for name, url in urls.items():
            monkeypatch.setenv(name, url)
        lonely = workspace.recourse("run")
        assert lonely.code == 2
        assert "No worker is listening" in lonely.err

        for name, url in urls.items():
            with monkeypatch.context() as patch:
                patch.setenv(name, url.replace("@", "wrong@"))
                refused = workspace.recourse("run")
            assert refused.code == 2
            assert name in refused.err
            assert "wrong@" not in refused.err
