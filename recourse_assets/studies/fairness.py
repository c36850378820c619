"""Whether a learned cost makes the same change dearer for a disadvantaged group."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.config.costs import Dependency, ExpertStatements
from recourse_assets.costs.base import Cost
from recourse_assets.costs.statements import claims
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.evaluation.agreement import held_out_agreement
from recourse_assets.evaluation.measures import CostMeasurer
from recourse_assets.pipeline.project import RECORDED
from recourse_assets.studies import drawing
from recourse_assets.studies.context import StudyContext
from recourse_assets.studies.orders import Comparisons
from recourse_assets.studies.papers import setup_of
from recourse_assets.studies.result_rows import averaged, grid
from recourse_assets.studies.students import fit_student, with_features, with_settings
from recourse_assets.studies.study import Row, Study, StudyResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROMPTS = ("ablated", "full", "fair")
IN_THE_MEAN = ("sex", "race")
UNPROTECTED = "effort, unprotected"
"""It sees the protected features, and so shows what the labels alone teach."""

Effects = dict[str, Floats]
"""For each attribute, how much more each person pays in the disadvantaged group."""


@dataclass(frozen=True)
class Size:
    pairs: int | None = 2400
    seeds: int = 3
    people: int = 333
    students: tuple[str, ...] = ("mlp", "effort", UNPROTECTED)


def orders(context: StudyContext, size: Size) -> list[Comparisons]:
    known = setup_of("fairness")
    context.left_out += [
        f"{data.name}: the paper names no groups for it. `recourse run` audits its fair cost."
        for data in context.datasets
        if data.name not in known
    ]
    return [
        context.training_pairs(judge, data, size.pairs)
        for data, judge in product(context.datasets, context.judges(PROMPTS))
        if data.name in known
    ]


def run(context: StudyContext, size: Size) -> StudyResult:
    context.leave_out_unless_live("The fair and ablated prompts")
    runs: list[Row] = []
    under_full: dict[object, Effects] = {}
    for order in context.with_progress(orders(context, size)):
        if (pairs := context.labels(order)) is None:
            continue
        data, keys = order.data, order.judge.keys
        for model, seed in product(size.students, range(size.seeds)):
            cost = _trained(data, pairs, model, seed)
            effects = biases(CostMeasurer(cost, data, size.people, seed))
            figures = dict(_figures(effects))
            figures["agreement"] = held_out_agreement({model: cost}, data, pairs)[
                "agreement"
            ].item()
            twin = (order.judge.name, data.name, model, seed)
            if keys["prompt"] == "full":
                under_full[twin] = effects
            elif keys["prompt"] == "fair" and twin in under_full:
                figures |= {
                    f"d_{of}": cohens_d(effects[of], under_full[twin][of]) for of in effects
                }
            about = {**keys, "dataset": data.name, "model": model, "seed": seed}
            runs += [about | {"measure": name, "value": value} for name, value in figures.items()]
    return StudyResult(averaged(pd.DataFrame(runs)))


def _trained(data: Dataset, pairs: pd.DataFrame, model: str, seed: int) -> Cost:
    if model == UNPROTECTED:
        data, model = with_features(data, lambda *_: {"protected": False}), "effort"
    return fit_student(data, pairs, model, seed, hold_out=True)


def biases(measurer: CostMeasurer) -> Effects:
    """In deviations of the cost. Their mean over people is the Mean Dependency Effect."""
    contrasts = setup_of("fairness")[measurer.data.name]
    stated = ExpertStatements(
        dependencies=tuple(map(Dependency.model_validate, contrasts.values()))
    )
    effects = {}
    found = claims(with_settings(measurer.data, experts=stated), measurer.people)
    for attribute, claim in zip(contrasts, found, strict=True):
        advantaged, disadvantaged = measurer.price(claim.probes)
        effects[attribute] = (disadvantaged - advantaged) / measurer.unit
    return effects


def _figures(effects: Effects) -> Iterator[tuple[str, float]]:
    yield from ((f"bias_{attribute}", each.mean()) for attribute, each in effects.items())
    yield "mean_bias", float(np.mean([effects[attribute] for attribute in IN_THE_MEAN]))


def cohens_d(first: Floats, second: Floats) -> float:
    pooled = np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / 2)
    return float((first.mean() - second.mean()) / pooled) if pooled > 1e-9 else np.nan


def summarise(table: pd.DataFrame) -> str:
    return grid(table, ["labeller", "prompt", "model"], ["measure"], digits=3)


def draw(figure: "Figure", table: pd.DataFrame) -> None:
    measures = [name for name in table["measure"].unique() if "bias" in name]
    panels = drawing.sheet(figure, 1, len(measures), 3.2, 3, share_y=True)
    for axes, measure in zip(panels.flat, measures, strict=True):
        rows = table[table["measure"] == measure]
        title = measure.replace("bias_", "by_")
        axes.sharex(panels[0, 0])
        drawing.bars(axes, rows, ["labeller", "prompt"], ["model"], drawing.heading(title))
    figure.suptitle("Extra cost for the disadvantaged group, in deviations of the cost")
    drawing.add_legend(figure)


STUDY = Study(
    "Bias in the cost of education (cost paper, §4.6, Table 2 and Appendix H)",
    Size(),
    Size(pairs=None),
    run,
    summarise,
    draw,
    orders,
    datasets=("adult",),
    labellers=(RECORDED,),
)
