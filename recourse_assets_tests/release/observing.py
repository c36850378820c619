"""What a user can see of the product, as plain data: by its commands, definitions and files."""

import hashlib
import importlib
import json
import os
import re
import sys
from pathlib import Path
from unittest import mock

import dagster as dg
import pandas as pd
import pytest
from pydantic_core import to_json

FIXTURES = Path(__file__).parent / "fixtures"
BUNDLED = ("adult", "german", "heloc")
PARTITIONS = (("loans", "claude"), ("cards", "l1"))


def released(name):
    return json.loads((FIXTURES / f"{name}.json").read_text("utf-8"))


def plain(value):
    """As JSON holds it, with a table as a list for each column and a blank as None."""

    def unpacked(other):
        if isinstance(other, pd.DataFrame):
            return {"index": other.index, **dict(other.items())}
        return None if other is pd.NA else other.tolist()

    return json.loads(to_json(value, inf_nan_mode="null", fallback=unpacked))


def assert_still_holds(then, now, place=""):
    """`now` may have gained keys and columns, and nothing else may differ."""
    if isinstance(then, dict):
        for key in then:
            assert key in now, f"{place}/{key} is gone"
            assert_still_holds(then[key], now[key], f"{place}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for position, (old, new) in enumerate(zip(then, now, strict=True)):
            assert_still_holds(old, new, f"{place}/{position}")
    else:
        assert now == (pytest.approx(then, 1e-4, 1e-7) if isinstance(then, float) else then), place


def assert_same_plans(then, now):
    """Reasons were then ranked against 50 random rows, and have since gained words at their end.

    So the same people must have one, and nearly all the same first one. The rest must hold whole.
    """
    assert_still_holds({key: then[key] for key in then if not key.startswith("reason_")}, now)
    assert then.keys() <= now.keys()
    firsts = list(zip(then["reason_1"], now["reason_1"], strict=True))
    assert all((old is None) == (new is None) for old, new in firsts)
    kept = [new.startswith(old) for old, new in firsts if old]
    assert sum(kept) >= 0.9 * len(kept)


def succeed(workspace, *arguments):
    result = workspace.recourse(*arguments)
    assert result.code == 0, result.err
    return result


def definitions():
    """What workspace.yaml loads, for the working directory's config."""
    sys.modules.pop("recourse_assets.definitions", None)
    return importlib.import_module("recourse_assets.definitions").defs


def materialise(job, asset, partition=None):
    """One asset alone, from whatever inputs are stored, as the UI does it."""
    chosen = definitions().resolve_job_def(job)
    chosen.execute_in_process(partition_key=partition, asset_selection=[dg.AssetKey(asset)])


def stored_table(workspace, name, *key):
    folder = workspace.home.joinpath("artifacts", *key)
    digest = json.loads((folder / "manifest.json").read_bytes())["digests"][f"{name}.parquet"]
    return pd.read_parquet(folder / f"{name}-{digest[:16]}.parquet")


def advice(workspace, dataset, labeller):
    """The stored plans and allocation."""
    plans = stored_table(workspace, "plans", "recourse_plans", dataset, labeller)
    tables = {
        name: stored_table(workspace, name, "fairness_allocation", dataset, labeller)
        for name in ("chosen", "groups", "lambdas", "frontier")
    }
    return plain({"plans": plans, **tables})


def flags(workspace, command):
    with mock.patch.dict(os.environ, COLUMNS="200"):
        text = succeed(workspace, command, "--help").out
    return sorted(set(re.findall(r"--[a-z][a-z-]*", re.sub(r"\x1b\[[\d;]*m", "", text))))


def dagster_names():
    repository = definitions().get_repository_def()
    graph = repository.asset_graph
    names = {
        "assets": [key.to_user_string() for key in graph.get_all_asset_keys()],
        "checks": [key.to_user_string() for key in graph.asset_check_keys],
        "jobs": [job.name for job in repository.get_all_jobs() if not job.name.startswith("__")],
        "schedules": [schedule.name for schedule in repository.schedule_defs],
        "sensors": [sensor.name for sensor in repository.sensor_defs],
        "studies": graph.get(dg.AssetKey("study")).partitions_def.get_partition_keys(),
    }
    return {kind: sorted(found) for kind, found in names.items()}


def question_digests(workspace, api, dataset, **settings):
    """Of all the dataset's recourses and pairs, and of the requests for the first hundred."""
    workspace.add_claude(api, max_pairs=100, batch=True, **settings)
    succeed(workspace, "estimate", "--dataset", dataset, "--labeller", "claude")
    materialise("label_and_plan", "labelled_pairs", f"{dataset}|claude")
    recourses = stored_table(workspace, "recourses", "synthetic_recourses", dataset)
    edges = stored_table(workspace, "edges", "comparison_graph", dataset)
    texts = {
        "recourses": _as_text(recourses.filter(regex=r"^(from|to)\.")),
        "pairs": _as_text(edges[["a", "b"]]),
        "prompts": "".join(sorted(json.dumps([r["system"], r["messages"]]) for r in api.requests)),
    }
    return {name: hashlib.sha256(text.encode()).hexdigest()[:16] for name, text in texts.items()}


def _as_text(table):
    return table.to_csv(float_format="%.10g", lineterminator="\n")
