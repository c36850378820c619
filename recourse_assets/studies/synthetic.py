"""Labellers on three generated tables, where the right answer to each pair is known."""

from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recourse_assets.comparisons.graph import pairs_of
from recourse_assets.costs.probes import standard_step
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.frames import dataset
from recourse_assets.pipeline.project import PLAIN
from recourse_assets.studies import drawing
from recourse_assets.studies.context import StudyContext
from recourse_assets.studies.orders import Comparisons
from recourse_assets.studies.panels import sample_accuracy, sizes_up_to
from recourse_assets.studies.papers import setup_of
from recourse_assets.studies.result_rows import grid, measured
from recourse_assets.studies.study import Row, Study, StudyResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ROWS, SEED = 1000, 42
Change = tuple[Row, str, float]
"""A person, the feature that they raise, and by how much."""


@dataclass(frozen=True)
class Size:
    pairs: int = 300
    pairs_bought: int = 50
    votes: int = 8
    samples: int = 1000


def generated(name: str) -> Dataset:
    setup, rng = setup_of("synthetic"), np.random.RandomState(SEED)
    table, features = {}, {}
    for feature, (low, high) in setup[name]["ranges"].items():
        real = isinstance(low, float)
        draws = rng.uniform(low, high, ROWS) if real else rng.randint(low, high + 1, ROWS)
        table[feature] = np.round(draws, 2)
        kind = "real" if real else "integer"
        features[feature] = {"kind": kind, "description": setup["descriptions"][feature]}
    # A dataset must have an outcome, though nothing here looks at it.
    rows = pd.DataFrame(table).assign(outcome=np.arange(ROWS) % 2)
    return dataset(rows, target="outcome", favourable=1, features=features, name=name)


def _feature_cost(person: Row, turn: int, data: Dataset, setup: Any) -> tuple[Change, Change]:
    names = list(person)
    chosen = np.sort(np.random.default_rng(turn).choice(len(names), 2, replace=False))
    harder, easier = (
        (person, names[place], setup["growth"] * person[names[place]]) for place in chosen
    )
    return harder, easier


def _relative_cost(person: Row, turn: int, data: Dataset, setup: Any) -> tuple[Change, Change]:
    name, step = list(person)[turn % len(person)], setup["step"]
    return (person | {name: person[name] + step}, name, step), (person, name, step)


def _dependent_cost(person: Row, turn: int, data: Dataset, setup: Any) -> tuple[Change, Change]:
    rule = setup["dependencies"][turn % len(setup["dependencies"])]
    step = standard_step(data.reference.columns[rule["feature"]])
    harder, easier = (
        (person | {rule["given"]: rule[key]}, rule["feature"], step)
        for key in ("harder_at", "easier_at")
    )
    return harder, easier


TESTS = {
    "feature_cost": _feature_cost,
    "relative_cost": _relative_cost,
    "dependent_cost": _dependent_cost,
}
"""Each gives a person's harder change, then their easier one."""


def known_pairs(data: Dataset, count: int) -> pd.DataFrame:
    """A pair for each of the first people, with the right answer in the column `truth`."""
    setup, starts, ends = setup_of("synthetic")[data.name], [], []
    for turn, person in enumerate(data.X.head(count).to_dict("records")):
        for start, name, step in TESTS[data.name](person, turn, data, setup):
            whole = data.features[name].kind == "integer"
            end = start[name] + max(1, round(step)) if whole else round(start[name] + step, 3)
            starts.append(start)
            ends.append(start | {name: end})
    recourses = pd.DataFrame(starts).add_prefix("from.").join(pd.DataFrame(ends).add_prefix("to."))
    turns = np.arange(len(recourses) // 2)
    swap = turns % 2
    edges = pd.DataFrame({"a": 2 * turns + swap, "b": 2 * turns + 1 - swap, "kind": "random"})
    return pairs_of(recourses, edges).assign(truth=np.where(swap, "b", "a"))


def orders(context: StudyContext, size: Size) -> list[Comparisons]:
    found = []
    for data, judge in product(map(generated, TESTS), context.judges(("full", "ablated"), [PLAIN])):
        if judge.brings_pairs:
            context.left_out.append(f"{judge.name}: a file of labels can't answer new pairs.")
        else:
            pairs = known_pairs(data, size.pairs_bought if judge.paid else size.pairs)
            found.append(Comparisons(judge.asking(votes=size.votes), data, pairs))
    return found


def run(context: StudyContext, size: Size) -> StudyResult:
    context.leave_out_unless_live("The full and ablated prompts")
    rows: list[Row] = []
    for order in context.with_progress(orders(context, size)):
        if (answered := context.labels(order)) is None:
            continue
        right = (answered["harder"] == answered["truth"]).to_numpy(dtype=float)
        about = {**order.judge.keys, "test": order.data.name}
        error = right.std() / np.sqrt(len(right))
        whole = {"pairs": len(right), "measure": "accuracy", "value": right.mean(), "error": error}
        rows.append(about | whole)
        rows += [
            about
            | {"pairs": count, "measure": "bootstrap_accuracy"}
            | sample_accuracy(right, count, size.samples)
            for count in sizes_up_to(len(right))
        ]
    return StudyResult(rows)


def summarise(table: pd.DataFrame) -> str:
    whole = table[table["measure"] == "accuracy"]
    return "Accuracy\n" + grid(whole, ["labeller", "prompt"], ["test"])


def draw(figure: "Figure", table: pd.DataFrame) -> None:
    panels = drawing.sheet(figure, 1, len(TESTS), share_y=True)
    for axes, test in zip(panels.flat, TESTS, strict=True):
        rows = table[table["test"] == test]
        curves = measured(rows[rows["measure"] == "bootstrap_accuracy"])
        drawing.lines(axes, curves, "pairs", ["labeller", "prompt"], drawing.heading(test))
        drawing.quoted_levels(axes, rows)
        axes.set(xlabel="Pairs in a bootstrap sample", ylim=(-0.05, 1.1))
    panels[0, 0].set_ylabel("Accuracy")
    drawing.add_legend(figure)


STUDY = Study(
    "Labellers on generated tables (cost paper, §4.3 and Appendix E)",
    Size(),
    Size(pairs_bought=300),
    run,
    summarise,
    draw,
    orders,
    takes=("labellers",),
    datasets=(),
)
