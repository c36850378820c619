"""Time and memory of reading a table: python benchmarks/tables.py [ROWS ...]

Each figure comes from a fresh process. Memory is its peak, less that of the imports.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.datasets.drafting.draft import draft_config
from recourse_assets.datasets.loading import read_dataset

KINDS = {
    "age": "integer", "income": "integer", "inquiries": "integer", "accounts": "integer",
    "balance": "real", "debt_ratio": "real", "years": "real",
    "job": "category", "purpose": "category", "owner": "binary",
}  # fmt: skip


def write_tables(rows: int, folder: Path) -> None:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": [f"A{row:08d}" for row in range(rows)],
            "age": rng.integers(18, 90, rows),
            "income": rng.lognormal(10.5, 0.6, rows).astype(int),
            "inquiries": rng.poisson(1, rows),
            "accounts": rng.poisson(8, rows),
            "balance": rng.normal(2000, 3000, rows).round(2),
            "debt_ratio": np.where(rng.random(rows) < 0.1, np.nan, rng.random(rows).round(6)),
            "years": rng.exponential(6, rows).round(1),
            "job": rng.choice([f"job {number}" for number in range(12)], rows),
            "purpose": rng.choice(["car", "home", "business"], rows),
            "owner": rng.choice(["yes", "no"], rows),
            "outcome": rng.choice(["good", "bad"], rows),
        }
    )
    table.to_csv(folder / "clean.csv", index=False)
    table.to_parquet(folder / "table.parquet")
    table["income"] = table["income"].map("{:,} €".format).str.replace(",", ".")
    table.to_csv(folder / "european.csv", index=False, sep=";", decimal=",")


def read(path: Path) -> object:
    features = {name: {"kind": kind} for name, kind in KINDS.items()}
    entry = {"path": path, "target": "outcome", "favourable": "good", "id": "id"}
    return read_dataset("bench", DatasetConfig.model_validate(entry | {"features": features}))


def draft(path: Path) -> object:
    return draft_config(path, target="outcome")


def measure(work: Callable[[Path], object], path: Path) -> tuple[float, float]:
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    work(path)
    seconds = time.process_time() - start
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / unit


CASES = {
    "pandas.read_csv alone": (pd.read_csv, "clean.csv"),
    "dataset from clean CSV": (read, "clean.csv"),
    "dataset from European CSV": (read, "european.csv"),
    "dataset from Parquet": (read, "table.parquet"),
    "draft from clean CSV": (draft, "clean.csv"),
}


def main(sizes: list[int]) -> None:
    print(f"{'rows':>10}  {'':26} {'CPU s':>6} {'x pandas':>8} {'MB':>6}")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for rows in sizes:
            with tempfile.TemporaryDirectory() as folder:
                pool.apply(write_tables, (rows, Path(folder)))
                peer = None
                for label, (work, name) in CASES.items():
                    seconds, megabytes = pool.apply(measure, (work, Path(folder) / name))
                    peer = peer or seconds
                    figures = f"{seconds:6.2f} {seconds / peer:8.1f} {megabytes:6.0f}"
                    print(f"{rows:>10,}  {label:26} {figures}", flush=True)


if __name__ == "__main__":
    main([int(rows) for rows in sys.argv[1:]] or [100_000, 1_000_000])
