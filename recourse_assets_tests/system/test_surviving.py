import resource

import pytest

from recourse_assets_tests.system.processes import eventually, kill_tree

pytestmark = pytest.mark.system

RUN = ("run", "--labeller", "claude")


def plans_of(workspace):
    return workspace.partition("claude").get("recourse_plans").version


def test_runs_killed_at_each_stage_end_like_an_undisturbed_one(
    workspace, loopback_api, monkeypatch
):
    workspace.add_claude(loopback_api, concurrency=4)
    loopback_api.latency = 0.05
    stored = workspace.partition("claude").find
    moments = [
        lambda: stored("raw_dataset"),
        lambda: loopback_api.count > 20,
        lambda: stored("labelled_pairs"),
        lambda: stored("recourse_plans"),
    ]
    for moment in moments:
        run = workspace.start(*RUN)
        try:
            eventually(moment)
        finally:
            kill_tree(run)
    assert workspace.recourse(*RUN).code == 0
    assert loopback_api.repeats <= 4
    recovered = plans_of(workspace)

    monkeypatch.setenv("RECOURSE_HOME", "undisturbed")
    assert workspace.recourse(*RUN).code == 0
    assert plans_of(workspace) == recovered


def test_two_first_runs_at_once_both_succeed_and_pay_once(workspace, loopback_api):
    workspace.add_claude(loopback_api, concurrency=2)
    loopback_api.latency = 0.1
    runs = [workspace.start(*RUN) for _ in range(2)]
    try:
        codes = [run.wait(240) for run in runs]
    finally:
        for run in runs:
            kill_tree(run)
    assert codes == [0, 0], (workspace.folder / "log.txt").read_text()
    assert loopback_api.count == 60


def test_a_run_that_cannot_write_says_so_and_the_next_one_recovers(workspace, loopback_api):
    workspace.add_claude(loopback_api)
    assert workspace.recourse(*RUN).code == 0
    workspace.set("datasets.loans.margin", 0.05)

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    assert workspace.start(*RUN, preexec_fn=no_room).wait(120) != 0
    log = (workspace.folder / "log.txt").read_text()
    assert "Error:" in log
    assert "Traceback" not in log
    assert workspace.recourse(*RUN).code == 0
    assert loopback_api.count == 60
