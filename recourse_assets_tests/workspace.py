"""A small lender's folder, with a table and a config, in which commands can be run."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest import mock

import numpy as np
import pandas as pd
import tomlkit

from recourse_assets.cli.app import main
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.project import Project

RECOURSE = [sys.executable, "-m", "recourse_assets.cli"]
CONFIG = """
[datasets.loans]
path = "loans.csv"
target = "BAD"
favourable = 0
id = "application"
group = { column = "sex", advantaged = "male" }
classifier = "logistic"
comparisons = { recourses = 150 }
cost = { models = ["effort"] }

[datasets.loans.features]
savings = { kind = "integer", description = "Savings in thousands", action = "up", max_step = 12 }
debts = { kind = "integer", description = "Open debts", action = "down", max_step = 2 }
housing = { kind = "category", description = "Housing", action = "fixed" }

[labellers.l1]
max_pairs = 200
"""


def loans(rows=600, seed=0, first_id=0):
    rng = np.random.default_rng(seed)
    male = rng.random(rows) < 0.6
    savings, debts = rng.integers(0, 40, rows) + 6 * male, rng.integers(0, 8, rows)
    housing = rng.choice(["rents", "owns"], rows)
    merit = 0.15 * savings - 0.6 * debts + (housing == "owns") - 1.5 + rng.logistic(size=rows)
    return pd.DataFrame(
        {
            "application": [f"{first_id + row:05}" for row in range(rows)],
            "sex": np.where(male, "male", "female"),
            "savings": savings,
            "debts": debts,
            "housing": housing,
            "BAD": (merit < 0).astype(int),
        }
    )


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out), dtype={"id": str})


class Workspace:
    """Its methods assume that the folder is the working directory."""

    def __init__(self, folder):
        self.folder, self.config = folder, folder / "recourse.toml"
        self.home = folder / ".recourse"

    def create(self):
        self.write_table(loans())
        self.config.write_text(CONFIG)
        return self

    def write_table(self, table, name="loans.csv"):
        table.to_csv(self.folder / name, index=False)

    def set(self, key, value):
        """Set a dotted key of the config."""
        place = document = tomlkit.parse(self.config.read_text()).unwrap()
        *tables, last = key.split(".")
        for table in tables:
            place = place.setdefault(table, {})
        place[last] = value
        self.config.write_text(tomlkit.dumps(document))

    def add_claude(self, api, **settings):
        entry = {"kind": "anthropic", "model": "claude-haiku-5-5", "base_url": api.url}
        self.set("labellers.claude", entry | {"max_usd": 5, "max_pairs": 60} | settings)

    def partition(self, labeller="l1", dataset="loans"):
        return Partition(Project.open(self.config), dataset, labeller)

    def recourse(self, *arguments):
        """The command, in this process."""
        out, err, code = io.StringIO(), io.StringIO(), 0
        with (
            mock.patch.dict(os.environ),
            mock.patch.object(sys, "argv", ["recourse", *map(str, arguments)]),
            mock.patch.object(sys, "stdin", io.StringIO()),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                main()
            except SystemExit as stop:
                code = stop.code
        return Result(code, out.getvalue(), err.getvalue())

    def start(self, *arguments, log="log.txt", **options):
        """The command, as the leader of a process group of its own."""
        with (self.folder / log).open("a") as file:
            command = [*RECOURSE, *map(str, arguments)]
            return subprocess.Popen(
                command,
                cwd=self.folder,
                stdout=file,
                stderr=file,
                start_new_session=True,
                **options,
            )
