"""What we rely on in Dagster's private code, tried without a broker."""

import re
from pathlib import Path

import dagster as dg
import sqlalchemy as sa
from celery import Task

import recourse_assets
from recourse_assets.defs.cluster import dagster_internals as internals
from recourse_assets.defs.connections import reusing_connections

IN_PROCESS = {
    "broker": "memory://",
    "backend": "cache+memory://",
    "config_source": {"task_always_eager": True},
}
sent, received = [], []


class _Redirecting(Task):
    def __call__(self, *arguments, **named):
        message = internals.StepMessage(*arguments, **named)
        received.append((message.run_id, *message.step_keys))
        with dg.DagsterInstance.get() as instance:
            repository = internals.repository_from(definitions, "worker")
            return self.run(*message.redirected(instance, repository))


class _Loop(internals.CeleryLoop):
    def send(self, run_id, step_key, submit):
        sent.append((run_id, step_key))
        return submit()


def definitions(whose):
    @dg.asset
    def greeting():
        return dg.MaterializeResult(metadata={"code": whose})

    executor = dg.executor(name="loop")(lambda _: _Loop(IN_PROCESS))
    return dg.Definitions([greeting], jobs=[dg.define_asset_job("greet")], executor=executor)


def test_a_step_goes_through_the_loop_and_runs_the_workers_own_code(tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    (tmp_path / "dagster.yaml").write_text("telemetry: {enabled: false}")
    worker = internals.worker_app(IN_PROCESS, _Redirecting)
    # The sender's task is the worker's own, so that it runs here and now.
    monkeypatch.setattr("dagster_celery.tasks.create_task", lambda _: worker.tasks["execute_plan"])

    job = internals.PortableJob(internals.repository_from(definitions, "sender"), "greet")
    with dg.DagsterInstance.get() as instance:
        run = job.create_run(instance, {}, {})
        assert list(job.execute(run, instance))[-1].is_job_success
        stored = instance.get_latest_materialization_event(dg.AssetKey("greeting"))
    assert sent == received == [(run.run_id, "greeting")]
    assert stored.asset_materialization.metadata["code"].value == "worker"


def test_the_loop_still_reads_the_tick_that_is_set():
    loop = internals.core_execution_loop.core_celery_execution_loop
    assert "TICK_SECONDS" in loop.__code__.co_names


def test_a_run_keeps_dagsters_files_open(tmp_path):
    def files_opened_by_a_run():
        opened.clear()
        assert dg.materialize([dg.asset(name="one")(lambda: 1)], instance=instance).success
        return list(opened)

    def note(dialect, record, arguments, options):
        opened.append(arguments[0])

    opened = []
    sa.event.listen(sa.Engine, "do_connect", note)
    try:
        with dg.instance_for_test(temp_dir=str(tmp_path)) as instance:
            with reusing_connections():
                reusing = files_opened_by_a_run()
            plain = files_opened_by_a_run()
    finally:
        sa.event.remove(sa.Engine, "do_connect", note)
    assert len(set(reusing)) == 3  # the runs, the index of events, and this run's events
    # Dagster takes a second connection while it checks a file's tables.
    assert len(reusing) <= 6
    assert len(plain) > 20


def test_no_other_module_names_a_private_part_of_dagster():
    private = re.compile(r"\b(dagster\w*|dg)\._|from dagster\w*(\.| import \(?[\w\s,]*\b_)")
    files = Path(recourse_assets.__file__).parent.rglob("*.py")
    using = [file.name for file in files if private.search(file.read_text("utf-8"))]
    assert set(using) == {"dagster_internals.py"}
