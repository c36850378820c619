import os
import signal
import time
import warnings
from functools import partial

import psutil
import pytest

from recourse_assets import RecourseError
from recourse_assets.pipeline.side_by_side import side_by_side
from recourse_assets_tests.pipeline.steps import rebuilt
from recourse_assets_tests.workspace import CONFIG, loans

pytestmark = pytest.mark.system


def after(file, watcher):
    watcher("waiting")(1, 2)
    while not file.exists():
        time.sleep(0.01)
    yield "first"


def making(file, watcher):
    warnings.warn("Mind the gap.", stacklevel=1)
    yield "second"
    file.touch()
    os.kill(os.getpid(), signal.SIGKILL)


def mistaken(watcher):
    yield os.getpid()
    raise RecourseError("No such table.")


def stubborn(sign, watcher):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    yield os.getpid()
    time.sleep(60)
    sign.touch()


def results_of(works, seen):
    def watcher(doing):
        return lambda *progress: seen.append((doing, *progress))

    return side_by_side(works, 2, watcher, lambda name, code: (name, code))


def test_works_overlap_and_are_told_in_order_even_if_one_is_killed(tmp_path):
    works = {"a": partial(after, tmp_path / "sign"), "b": partial(making, tmp_path / "sign")}
    with pytest.warns(UserWarning, match="Mind the gap"):
        assert list(results_of(works, seen := [])) == ["first", "second", ("b", -signal.SIGKILL)]
    assert seen == [("waiting", 1, 2)]


def test_a_mistake_is_raised_and_leaving_ends_the_processes(tmp_path):
    with pytest.raises(RecourseError, match="No such table"):
        list(results_of({"a": mistaken}, []))
    results = results_of({"a": partial(stubborn, tmp_path / "sign")}, [])
    process = next(results)
    results.close()
    assert not psutil.pid_exists(process)
    assert not (tmp_path / "sign").exists()


def test_new_datasets_side_by_side_give_what_one_process_gives(workspace):
    entry = CONFIG.partition("[labellers")[0]
    others = (entry.replace("loans", name) for name in ("absent", "cars"))
    workspace.config.write_text(CONFIG + "".join(others))
    workspace.write_table(loans(seed=1), "cars.csv")
    assert workspace.start("run", "--labeller", "l1", "--processes", 3).wait() == 2
    log = (workspace.folder / "log.txt").read_text()
    lines = [line[:28].strip() for line in log.splitlines() if line.endswith(" s")]
    assert lines == ["loans", "loans / l1", "absent", "cars", "cars / l1", "report"]
    assert "absent.csv" in log
    for dataset in ("loans", "cars"):
        partition = workspace.partition(dataset=dataset)
        version = partition.get("recourse_plans").version
        partition.project.artifacts.remove(partition.key("recourse_plans"))
        assert rebuilt(partition) == {"recourse_plans"}
        assert partition.get("recourse_plans").version == version
