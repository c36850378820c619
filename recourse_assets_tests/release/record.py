"""Writes fixtures/ with the code of release 0.1, and is never run with any other.

Copy this folder into the tests of a checkout of 26564d1, and there run
`python -m recourse_assets_tests.release.record`. The answers come from the loopback API.
"""

import json
import os
import re
import shutil
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path

from pydantic import BaseModel
from recourse_assets.datasets.config.project import load_config

import recourse_assets_tests.conftest  # noqa: F401  (it clears the environment)
from recourse_assets.cli.app import app
from recourse_assets_tests.fake_anthropic import KEY, FakeAnthropic, Fault
from recourse_assets_tests.release import observing, program
from recourse_assets_tests.release.observing import FIXTURES, plain, stored_table, succeed
from recourse_assets_tests.workspace import Workspace, loans


@contextmanager
def new_workspace():
    with tempfile.TemporaryDirectory() as folder, chdir(folder), FakeAnthropic() as api:
        yield Workspace(Path(folder)).create(), api


def save(name, value):
    """One entry a line."""
    lines = [f"{json.dumps(key)}: {json.dumps(entry)}" for key, entry in plain(value).items()]
    (FIXTURES / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def spent(workspace, labeller):
    estimate = succeed(workspace, "estimate", "--dataset", "loans", "--labeller", labeller).out
    return re.search(r"spent +(\$[\d.]+)", estimate)[1]


def record_lender(workspace, api):
    shutil.copy(FIXTURES / "lender.toml", workspace.config)
    workspace.write_table(loans(300))
    workspace.write_table(loans(20, seed=1, first_id=300), "new.csv")
    for labeller in ("claude", "batched"):
        workspace.set(f"labellers.{labeller}.base_url", api.url)
    for dataset, labeller in observing.PARTITIONS:
        succeed(workspace, "run", "--dataset", dataset, "--labeller", labeller)
    succeed(workspace, "plan", "new.csv", "--dataset", "loans", "--labeller", "claude", "--keep")
    labels = stored_table(workspace, "pairs", "labelled_pairs", "loans", "claude")
    workspace.write_table(labels, "pairs.csv")

    # The run ends between sending its batch and collecting it.
    api.script_batches("retrieve", Fault(401))
    assert workspace.recourse("run", "--dataset", "loans", "--labeller", "batched").code == 2
    save("batches", {name: batch["results"] for name, batch in api.batches.items()})

    with tempfile.TemporaryDirectory() as copy:
        # Dagster's event log and the report hold the paths of the machine that wrote them.
        left_out = shutil.ignore_patterns("dagster", "report", "report.html", "recourse.toml")
        shutil.copytree(workspace.folder, copy, ignore=left_out, dirs_exist_ok=True)
        shutil.make_archive(FIXTURES / "lender", "gztar", copy, owner="root", group="root")

    succeed(workspace, "run", "--dataset", "loans", "--labeller", "batched")
    collected = stored_table(workspace, "pairs", "labelled_pairs", "loans", "batched")
    save("collected", collected[["id", "harder"]])
    save("spending", {labeller: spent(workspace, labeller) for labeller in ("claude", "batched")})
    save("results", {part.__name__: part() for part in program.PARTS})


def record_names(workspace):
    commands = [each.callback.__name__.replace("_", "-") for each in app.registered_commands]
    save("commands", {command: observing.flags(workspace, command) for command in commands})
    save("definitions", observing.dagster_names())


def keys_in(value):
    """The section and name of each key that a checked config sets, and whether it was set."""
    if isinstance(value, BaseModel):
        for name, inner in value:
            yield (type(value).__name__, name), name in value.model_fields_set
            yield from keys_in(inner)
    elif isinstance(value, dict | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from keys_in(inner)


def check_every_key():
    config = load_config(FIXTURES / "every_key.toml")
    own = tuple(config.labellers[name] for name in config.own_labellers)
    allocation = config.datasets["german"].allocation
    keys = list(keys_in((config.datasets["loans"], allocation, own, config.nightly)))
    missing = {key for key, _ in keys} - {key for key, is_set in keys if is_set}
    assert not missing, missing


def record_questions():
    digests = {}
    for dataset in observing.BUNDLED:
        with new_workspace() as (workspace, api):
            digests[dataset] = observing.question_digests(workspace, api, dataset)
    save("questions", digests)


if __name__ == "__main__":
    os.environ.update(ANTHROPIC_API_KEY=KEY, NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")
    check_every_key()
    with new_workspace() as (workspace, api):
        record_lender(workspace, api)
        record_names(workspace)
    record_questions()
