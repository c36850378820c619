"""CPU time, size and memory of the report: `python benchmarks/report.py [HOME]`.

HOME holds the results of `recourse run` on the bundled datasets, and is only read. Without it
they are built first.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil

from recourse_assets.pipeline.graph import assets_per
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.project import PLAIN, RECORDED, Project
from recourse_assets.pipeline.recipes import materialise
from recourse_assets.report.files import ASSET
from recourse_assets.report.writing import SECTIONS
from recourse_assets.storage.artifacts import Contents

PEOPLE = 1_000_000


def measure(title: str) -> None:
    process, project = psutil.Process(), Project.open()
    before = peak = process.memory_info().rss
    start = time.process_time()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(materialise, Partition(project), ASSET)
        while not writing.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    facts = writing.result().facts
    assert not facts["partitions_damaged"]
    print(
        f"{title:<34}{len(facts['partitions_shown']):>3} sections"
        f"{time.process_time() - start:>7.2f} s{facts['bytes'] / 1e6:>6.2f} MB of HTML"
        f"{(peak - before) / 1e6:>6.0f} MB more memory"
    )


def copy_to_every_labeller(project: Project) -> None:
    """The learned cost's sections are the longest, so copies of them are a hard case."""
    for dataset in project.config.datasets:
        for labeller in project.config.labellers.keys() - {RECORDED}:
            for asset in assets_per("labeller"):
                source, target = (
                    project.artifacts.path(asset, dataset, name) for name in (RECORDED, labeller)
                )
                shutil.copytree(source, target, dirs_exist_ok=True)


def repeat_plans() -> None:
    stored = Partition(Project.open(), "adult", RECORDED).get("recourse_plans")
    plans = stored.table("plans")
    plans = plans.iloc[np.arange(PEOPLE) % len(plans)].reset_index(drop=True)
    stored.store.write(stored.key, "", Contents({"plans": plans}, facts=stored.facts))


def main(folder: Path) -> None:
    os.environ["RECOURSE_HOME"] = str(folder / "home")
    if len(sys.argv) > 1:
        shutil.copytree(sys.argv[1], folder / "home")
    else:
        command = [sys.executable, "-m", "recourse_assets.cli", "run"]
        subprocess.run(command, check=True, capture_output=True)
    project = Project.open()
    for asset in (ASSET, SECTIONS):
        project.artifacts.remove((asset,))
    measure("From nothing")
    measure("Nothing changed")
    project.artifacts.remove(("history", "adult", PLAIN))
    measure("One partition changed")
    copy_to_every_labeller(project)
    measure("Every labeller added")
    # In a process of its own, or the report would reuse the memory that this frees.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(repeat_plans).result()
    measure("One partition of a million people")
    measure("Nothing changed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
