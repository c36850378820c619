"""Whole runs, as a user makes them: python benchmarks/pipeline.py [RELEASE] [rows] [labels].

RELEASE is the path of a checkout of release 0.1, which is then timed beside this one.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from recourse_assets.storage.artifacts import ArtifactStore
from recourse_assets_tests.fake_anthropic import KEY, FakeAnthropic
from recourse_assets_tests.workspace import RECOURSE, Workspace, loans

DATASETS = ("adult", "german", "heloc")
ROUNDS = 3
"""The two take turns, as a shared machine's speed drifts."""
PR_SET_CHILD_SUBREAPER = 36
LABELS_ALONE = """
from recourse_assets.pipeline import partition, project, recipes
claude = partition.Partition(project.Project.open(), "loans", "claude")
recipes.materialise(claude, "labelled_pairs")
"""


def measure(title: str, folder: Path, command: list[str], **variables: str) -> np.ndarray:
    """Seconds by the clock and of CPU, which counts the processes that it started."""
    unset = ("RECOURSE_", "ANTHROPIC_", "PYTHONDONTWRITEBYTECODE")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(unset)} | variables
    started = time.perf_counter()
    spent = _childrens_cpu()
    with (folder / "log.txt").open("w") as log:
        run = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(run.pid, 0)
    clock, peak = time.perf_counter() - started, usage.ru_maxrss
    with suppress(ChildProcessError):
        while True:
            peak = max(peak, os.wait3(0)[2].ru_maxrss)
    if status:
        sys.exit((folder / "log.txt").read_text())
    cpu = _childrens_cpu() - spent
    print(f"{title:<52} {clock:6.1f} s {cpu:6.1f} s of CPU {peak / 1e6:5.2f} GB")
    return np.array([clock, cpu])


def _childrens_cpu() -> float:
    return os.times().children_user + os.times().children_system


def beside(release: Path, folder: Path) -> None:
    checkouts = {"release": release, "now": Path(__file__).parents[1]}

    def run(title: str, name: str, home: str, datasets: tuple[str, ...]) -> np.ndarray:
        command = [*RECOURSE, "run", *(f"--dataset={dataset}" for dataset in datasets)]
        variables = {"PYTHONPATH": str(checkouts[name]), "RECOURSE_HOME": home}
        # Both get to keep their bytecode, and neither checkout is written to for it.
        variables["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
        return measure(f"{title}: {name}", folder, command, **variables)

    for name in checkouts:  # One model is linear and one has trees, and each has its kernels.
        run("warm-up, which compiles the search", name, f"warm-{name}", ("german", "heloc"))
    for title in ("first run", "unchanged run"):
        rounds = [
            [run(title, name, f"{name}-{number}", DATASETS) for name in checkouts]
            for number in range(ROUNDS)
        ]
        ratios = np.median([now / before for before, now in rounds], axis=0)
        print("{}: {:.2f} of the release's time, {:.2f} of its CPU".format(title, *ratios))
    homes = (folder / f"{name}-0" for name in checkouts)
    print_differences(*(ArtifactStore(str(home / "artifacts")) for home in homes))


def print_differences(release: ArtifactStore, now: ArtifactStore) -> None:
    compared = [
        ("recourse_plans", "plans", r"^(status|cost|to\..*)$"),
        ("fairness_allocation", "chosen", "."),
    ]
    for partition in product(DATASETS, ("recorded-llm", "l1")):
        for asset, table, columns in compared:
            old, new = (store.get((asset, *partition)).table(table) for store in (release, now))
            names = old.filter(regex=columns).columns
            old, new = (each[names].round(9).astype(object) for each in (old, new))
            differing = old.compare(new)
            where = ", ".join(differing.columns.unique(0))
            if "cost" in differing:
                ratios = differing["cost", "other"] / differing["cost", "self"]
                where += f" (by {(ratios - 1).abs().max():.0e} of a cost at most)"
            print(" / ".join(partition), f"{asset}: {len(differing)} of {len(old)} differ", where)


def rows(folder: Path) -> None:
    for count in (100_000, 1_000_000):
        (folder / str(count)).mkdir()
        lender = Workspace(folder / str(count)).create()
        lender.write_table(loans(count))
        lender.set("datasets.loans.classifier", "xgboost")
        measure(f"{count:,} rows, all planned for", lender.folder, [*RECOURSE, "run"])


def labels(folder: Path) -> None:
    lender = Workspace(folder).create()
    lender.set("datasets.loans.comparisons.recourses", 1332)
    with FakeAnthropic(keep_log=False) as api:
        lender.add_claude(api, max_pairs=93_000, max_usd=1000, batch=True)
        run = [*RECOURSE, "run", "--labeller", "claude"]
        measure("93,000 labels: first run, in batches", folder, run, ANTHROPIC_API_KEY=KEY)
    measure("93,000 labels: unchanged second run", folder, run)
    lender.partition("claude").project.artifacts.remove(("labelled_pairs",))
    step = [sys.executable, "-c", LABELS_ALONE]
    measure("93,000 labels: labelled_pairs alone, after a wipe", folder, step)


if __name__ == "__main__":
    # On Linux, what a command leaves behind becomes our child, so that its CPU is counted too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    parts = {"rows": rows, "labels": labels}
    for given in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["RECOURSE_HOME"] = str(Path(scratch) / ".recourse")
            parts.get(given, partial(beside, Path(given).absolute()))(Path(scratch))
