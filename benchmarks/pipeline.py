"""Whole runs, as a user makes them: python benchmarks/pipeline.py [bundled] [rows] [labels]."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from recourse_assets_tests.fake_anthropic import KEY, FakeAnthropic
from recourse_assets_tests.workspace import RECOURSE, Workspace, loans

LABELS_ALONE = """
from recourse_assets.pipeline import partition, project, recipes
claude = partition.Partition(project.Project.open(), "loans", "claude")
recipes.materialise(claude, "labelled_pairs")
"""


def measure(title: str, folder: Path, command: list[str], **variables: str) -> None:
    unset = ("RECOURSE_", "ANTHROPIC_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(unset)} | variables
    started = time.perf_counter()
    with (folder / "log.txt").open("w") as log:
        run = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        sys.exit((folder / "log.txt").read_text())
    print(f"{title:<52} {time.perf_counter() - started:6.1f} s {usage.ru_maxrss / 1e6:5.2f} GB")


def bundled(folder: Path) -> None:
    compiled = {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    measure("bundled: first run, compiling included", folder, [*RECOURSE, "run"], **compiled)
    measure("bundled: unchanged second run", folder, [*RECOURSE, "run"], **compiled)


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
    for part in (bundled, rows, labels):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                os.environ["RECOURSE_HOME"] = str(Path(scratch) / ".recourse")
                part(Path(scratch))
