import errno
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recourse_assets import RecourseError
from recourse_assets.storage.artifacts import ArtifactStore, Contents, Verdict

pytestmark = pytest.mark.quick

KEY = ("recourse_plans", "loans", "l1")
TABLE = pd.DataFrame({"cost": [0.5, np.nan], "status": pd.Categorical(["optimal", "impossible"])})


@pytest.fixture(params=["folder", "memory"])
def store(request, tmp_path):
    return ArtifactStore(str(tmp_path) if request.param == "folder" else f"memory:/{tmp_path}")


def contents(table=TABLE, **rest):
    return Contents({"plans": table}, **rest)


def test_what_is_written_is_read_back(store):
    facts = {"rows": np.int64(2), "median": np.nan, "fine": np.True_}
    store.write(KEY, "in", contents(facts=facts, checks={"ok": Verdict(False, "no")}))
    stored = store.get(KEY)
    pd.testing.assert_frame_equal(stored.table("plans"), TABLE)
    assert stored.facts == {"rows": 2, "median": None, "fine": True}
    assert stored.checks == {"ok": Verdict(False, "no")}
    assert store.children(KEY[:2]) == ["l1"]


def test_only_the_same_inputs_are_reused_and_equal_results_share_a_version(store):
    first = store.refresh(KEY, "one", contents)
    again = store.refresh(KEY, "one", pytest.fail)
    other = store.refresh(KEY, "two", contents)
    changed = store.refresh(KEY, "three", lambda: contents(TABLE.head(1)))
    assert [each.reused for each in (first, again, other, changed)] == [False, True, False, False]
    assert first.version == again.version == other.version != changed.version


def test_an_incomplete_artifact_is_readable_but_never_reused(store):
    store.write(KEY, "in", contents(complete=False))
    assert len(store.get(KEY).table("plans")) == 2
    assert store.fresh(KEY, "in") is None


@pytest.mark.parametrize("damage", [b"", b"\xff\x00torn", b"[]", b'{"format_version": 1}', None])
@pytest.mark.parametrize("part", ["manifest", "table"])
def test_a_damaged_artifact_is_built_again(store, part, damage):
    stored = store.write(KEY, "in", contents())
    path = store.path(*KEY, "manifest.json") if part == "manifest" else stored.path("plans.parquet")
    store.files.rm_file(path) if damage is None else store.files.pipe_file(path, damage)
    with pytest.raises(RecourseError, match="recourse run"):
        store.get(KEY).table("plans")
    assert not store.refresh(KEY, "in", contents).reused
    pd.testing.assert_frame_equal(store.get(KEY).table("plans"), TABLE)


@pytest.mark.parametrize("writes_that_fit", [0, 1])
def test_a_full_disk_leaves_the_earlier_version_whole(store, monkeypatch, writes_that_fit):
    store.write(KEY, "old", contents())
    write, room = store.files.pipe_file, iter(range(writes_that_fit))

    def write_until_full(path, content):
        if next(room, None) is None:
            write(path, content[:5])
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    monkeypatch.setattr(store.files, "pipe_file", write_until_full)
    with pytest.raises(OSError, match="No space"):
        store.write(KEY, "new", contents(TABLE.head(1)))
    pd.testing.assert_frame_equal(store.fresh(KEY, "old").table("plans"), TABLE)
    assert not store.files.glob(store.path(*KEY, "*.part"))


def test_a_reader_keeps_its_version_while_old_ones_are_swept(tmp_path):
    store = ArtifactStore(str(tmp_path))
    oldest, being_read = (store.write(KEY, str(n), contents(TABLE.head(n))) for n in (0, 1))
    for path in Path(store.path(*KEY)).iterdir():
        os.utime(path, (0, 0))
    store.write(KEY, "2", contents())
    assert being_read.is_intact()
    assert not oldest.is_intact()


def test_a_newer_format_is_refused_and_left_alone(store):
    store.write(KEY, "in", contents())
    path, newer = store.path(*KEY, "manifest.json"), json.dumps({"format_version": 2}).encode()
    store.files.pipe_file(path, newer)
    with pytest.raises(RecourseError, match="Upgrade"):
        store.refresh(KEY, "in", contents)
    assert store.files.cat_file(path) == newer


def test_a_wrapped_folder_is_written_like_a_plain_one(tmp_path):
    store = ArtifactStore(f"dir::file://{tmp_path}")
    store.refresh(("asset", "loans"), "inputs", lambda: Contents(files={"a.txt": b"kept"}))
    assert store.get(("asset", "loans")).file("a.txt") == b"kept"
