"""How near a cost from a sparse graph of comparisons comes to the one from the complete graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, get_args

import numpy as np
import pandas as pd

from recourse_assets.comparisons.graph import comparison_graph, pairs_of
from recourse_assets.comparisons.pairs import side
from recourse_assets.config.comparisons import ComparisonSettings, Tree
from recourse_assets.costs.base import Cost
from recourse_assets.costs.distances import distance
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.evaluation.audit import Audit, audit
from recourse_assets.pipeline.comparisons import stored_recourses
from recourse_assets.pipeline.project import RECORDED
from recourse_assets.studies import drawing
from recourse_assets.studies.context import StudyContext
from recourse_assets.studies.orders import Comparisons, Judge
from recourse_assets.studies.result_rows import ALL, averaged, grid
from recourse_assets.studies.students import fit_student
from recourse_assets.studies.study import Row, Study, StudyResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = ("feature_cost", "relative_cost", "dependent_cost")
LINKS = {"without links": 0.0, "with links": 0.05}
NOISE = {"simulated, no noise": 0.0, "simulated, noisy": 0.25}
"""The scale of logistic noise on the log of the ratio of two costs."""
TEMPERATURES = (0.0, 1.0)
FACTORS = {"labels": "A. Labels", "tree": "B. Spanning tree", "links": "C. Extra links"}


@dataclass(frozen=True)
class Size:
    recourses: int = 150
    recourses_bought: int = 50
    connectivities: tuple[float, ...] = (0.0, 0.025, 0.05, 0.1, 0.25)
    """Shares of all pairs. A graph is never less than its spanning tree."""
    seeds: int = 2
    people: int = 30
    model: str = "effort"


def orders(context: StudyContext, size: Size) -> list[Comparisons]:
    return [
        Comparisons(variant, data, _all_pairs(_recourses(context, judge, data, size)))
        for data, judge in product(context.datasets, context.judges())
        if judge.paid
        for variant in _temperatures(context, judge).values()
    ]


def run(context: StudyContext, size: Size) -> StudyResult:
    context.leave_out_unless_live("Real temperatures, for which simulated noise stands in")
    runs: list[Row] = []
    work = [*product(context.datasets, context.judges(), range(size.seeds))]
    for data, judge, seed in context.with_progress(work):
        recourses = _recourses(context, judge, data, size)
        for labels, pairs in _labellings(context, judge, data, _all_pairs(recourses), seed):
            about = {"labeller": judge.name, "labels": labels, "dataset": data.name, "seed": seed}
            runs += [about | errors for errors in _errors(data, recourses, pairs, size, seed)]
    return StudyResult(_summary(pd.DataFrame(runs)) if runs else [])


def _recourses(context: StudyContext, judge: Judge, data: Dataset, size: Size) -> pd.DataFrame:
    stored = stored_recourses(context.partition_with_graph(data))
    return stored.head(size.recourses_bought if judge.paid else size.recourses)


def _all_pairs(recourses: pd.DataFrame) -> pd.DataFrame:
    a, b = np.triu_indices(len(recourses), 1)
    return pairs_of(recourses, pd.DataFrame({"a": a, "b": b, "kind": "random"}))


def _temperatures(context: StudyContext, judge: Judge) -> dict[str, Judge]:
    if judge.model.temperature is not None:
        return {f"temperature {each:g}": judge.asking(temperature=each) for each in TEMPERATURES}
    context.left_out.append(
        f"Temperatures for {judge.name}, since newer models refuse one. If this model takes one, "
        f"set temperature in [labellers.{judge.name}] and run `{context.request.command()}`."
    )
    return {"the model's own temperature": judge}


def _labellings(
    context: StudyContext, judge: Judge, data: Dataset, pairs: pd.DataFrame, seed: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    """The complete graph, labelled in each way that is compared."""
    if judge.paid:
        for name, variant in _temperatures(context, judge).items():
            if (answered := context.labels(Comparisons(variant, data, pairs))) is not None:
                yield name, answered
    elif (teacher := _teacher(context, judge, data)) is not None:
        for name, noise in NOISE.items():
            yield name, simulated_labels(teacher, pairs, noise, seed)


def _teacher(context: StudyContext, judge: Judge, data: Dataset) -> Cost | None:
    if judge.settings.kind == "distance":
        context.notes.append(f"The labels of {judge.name} are simulated from its distance.")
        return distance(judge.settings.distance, data)
    if (own := context.labels(Comparisons(judge, data, None))) is None:
        return None
    context.notes.append(
        f"The labels are simulated from an effort model of {judge.name}'s answers. "
        "No model or person gave them."
    )
    return fit_student(data, own, "effort")


def simulated_labels(teacher: Cost, pairs: pd.DataFrame, noise: float, seed: int) -> pd.DataFrame:
    a, b = (teacher(side(pairs, f"{who}_from"), side(pairs, f"{who}_to")) for who in "ab")
    a = a * np.exp(noise * np.random.default_rng(seed).logistic(size=len(pairs)))
    return pairs.assign(harder=np.select([np.isclose(a, b), a > b], ["tie", "a"], "b"))


def _errors(
    data: Dataset, recourses: pd.DataFrame, pairs: pd.DataFrame, size: Size, seed: int
) -> Iterator[Row]:
    @cache  # Algorithms often find the same tree.
    def audited(ids: frozenset[str]) -> Audit:
        cost = fit_student(data, pairs[pairs["id"].isin(ids)], size.model)
        return audit(cost, data, people=size.people, seed=seed)

    truth = audited(frozenset(pairs["id"]))
    for tree, links, share in product(get_args(Tree), LINKS, size.connectivities):
        settings = ComparisonSettings(
            tree=tree, connectivity=share, start_twins=LINKS[links], context_twins=0
        )
        edges = comparison_graph(recourses, settings, seed)
        edges[["a", "b"]] = np.sort(edges[["a", "b"]], axis=1)
        errors = audited(frozenset(pairs_of(recourses, edges)["id"])).errors(truth)
        about = {"tree": tree, "links": links, "connectivity": share}
        yield from (about | {"measure": name, "value": errors[name]} for name in MEASURES)


def _summary(runs: pd.DataFrame) -> list[Row]:
    """The errors as they are, and `mean_error`: their mean once each is scaled to 0 to 1."""
    same_scale = runs.groupby(["labeller", "dataset", "measure"])["value"]
    low, high = same_scale.transform("min"), same_scale.transform("max")
    scaled = runs.assign(measure="mean_error", value=(runs["value"] - low) / (high - low))
    runs, rows = pd.concat([scaled, runs]), []
    keys = [name for name in runs if name != "value"]
    for shown in [*([factor] for factor in FACTORS), list(FACTORS)]:
        pooled = runs.assign(**{factor: ALL for factor in FACTORS if factor not in shown})
        replicates = pooled.groupby(keys, sort=False, as_index=False)["value"].mean()
        rows += averaged(replicates, over=("dataset", "seed"))
    return rows


def _by(table: pd.DataFrame, factor: str) -> pd.DataFrame:
    others = table[[name for name in FACTORS if name != factor]]
    return table[(others == ALL).all(axis="columns") & (table["measure"] == "mean_error")]


def summarise(table: pd.DataFrame) -> str:
    rows = pd.concat(_by(table, factor).assign(level=table[factor]) for factor in FACTORS)
    return "Mean scaled error, by connectivity (0 is the spanning tree alone)\n" + grid(
        rows, ["labeller", "level"], ["connectivity"]
    )


def draw(figure: "Figure", table: pd.DataFrame) -> None:
    panels = drawing.sheet(figure, 1, len(FACTORS), share_y=True)
    several = ["labeller"] * (table["labeller"].nunique() > 1)
    for axes, (factor, title) in zip(panels.flat, FACTORS.items(), strict=True):
        drawing.lines(axes, _by(table, factor), "connectivity", [*several, factor], title)
        axes.set_xlabel("Share of all pairs (0: the tree alone)")
        axes.legend()
    panels[0, 0].set_ylabel("Scaled error against the complete graph")


STUDY = Study(
    "Convergence with the graph's connectivity (cost paper, §4.2 and Figure 2)",
    Size(),
    Size(recourses_bought=150, seeds=3, people=333, model="mlp"),
    run,
    summarise,
    draw,
    orders,
    labellers=(RECORDED,),
)
