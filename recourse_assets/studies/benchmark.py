"""Every cost against the experts' statements, directly and as a teacher."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.costs.base import Cost
from recourse_assets.costs.distances import DISTANCES, distance
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.evaluation.audit import audit
from recourse_assets.labelling.direct_cost import DirectCost
from recourse_assets.pipeline.project import RECORDED
from recourse_assets.studies import drawing
from recourse_assets.studies.context import StudyContext
from recourse_assets.studies.orders import Judge, Order, Scores
from recourse_assets.studies.result_rows import ALL, averaged, grid
from recourse_assets.studies.students import fit_student
from recourse_assets.studies.study import Row, Study, StudyResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROMPTS = ("full", "ablated")
MEASURES = {
    "feature_cost": "Feature cost (ρ with the experts' ranking)",
    "relative_cost": "Relative cost (share of trends)",
    "dependent_cost": "Dependent cost (deviations)",
}


@dataclass(frozen=True)
class Size:
    pairs: int | None = 2400
    seeds: int = 3
    people: int = 333
    people_scored: int = 10
    """Those whose changes a model rates one by one."""
    students: tuple[str, ...] = ("mlp", "effort")


def orders(context: StudyContext, size: Size) -> list[Order]:
    found: list[Order] = []
    for data, judge in product(_with_experts(context), context.judges(PROMPTS)):
        if judge.paid:
            found += [context.training_pairs(judge, data, size.pairs), _scores(judge, data, size)]
    return found


def run(context: StudyContext, size: Size) -> StudyResult:
    context.leave_out_unless_live("A model's direct scores, and the ablated prompt")
    runs: list[Row] = []
    for data, judge in context.with_progress(
        [*product(_with_experts(context), context.judges(PROMPTS, DISTANCES))]
    ):
        for use, seed, cost, people in _costs(context, judge, data, size):
            scores = audit(cost, data, people=people, seed=seed, explore=False)
            about = {**judge.keys, "use": use, "dataset": data.name, "seed": seed}
            # Every trend counts alike, as in the paper, whichever dataset it is about.
            weights = {"relative_cost": len(data.config.experts.trends)}
            runs += [
                about | {"measure": name, "value": value, "weight": weights.get(name, 1)}
                for name in MEASURES
                if not np.isnan(value := getattr(scores, name))
            ]
    if not runs:
        return StudyResult([])
    table = pd.DataFrame(runs)
    # Table 1 is quoted only beside a mean over the datasets that it is about.
    name = ALL if set(table["dataset"]) == set(context.default_datasets) else "those chosen"
    return StudyResult(averaged(_pooled(table, name)) + averaged(table.drop(columns="weight")))


def _with_experts(context: StudyContext) -> list[Dataset]:
    usable = []
    for data in context.datasets:
        experts = data.config.experts
        if experts.ranking or experts.trends or experts.dependencies:
            usable.append(data)
        else:
            context.left_out.append(
                f"{data.name} has no [datasets.{data.name}.experts] to test against. "
                "`recourse study humans --experts FILE` makes that section from experts' answers."
            )
    return usable


def _costs(
    context: StudyContext, judge: Judge, data: Dataset, size: Size
) -> Iterator[tuple[str, int, Cost, int]]:
    """How the judge is used, the seed, the cost, and how many people to audit it on."""
    seeds = range(size.seeds)
    if judge.settings.kind == "distance":
        direct = distance(judge.settings.distance, data)
        yield from (("direct", seed, direct, size.people) for seed in seeds)
    elif judge.paid:
        yield "direct", 0, _asked_directly(context, judge, data), size.people_scored
    if (pairs := context.labels(context.training_pairs(judge, data, size.pairs))) is not None:
        for model in size.students:
            for seed in seeds:
                yield model, seed, fit_student(data, pairs, model, seed), size.people


def _scores(judge: Judge, data: Dataset, size: Size) -> Scores:
    """The changes that the audit will ask about, found by auditing a cost that records them."""
    asked = []

    def record(before: pd.DataFrame, after: pd.DataFrame) -> Floats:
        asked.append((before, after))
        return np.ones(len(before))

    audit(record, data, people=size.people_scored, explore=False)
    before, after = (pd.concat(side, ignore_index=True) for side in zip(*asked, strict=True))
    return Scores(judge, data, before, after)


def _asked_directly(context: StudyContext, judge: Judge, data: Dataset) -> Cost:
    bought = DirectCost(judge.name, judge.model, data, context.store)

    def cost(before: pd.DataFrame, after: pd.DataFrame) -> Floats:
        scores = bought(before, after)
        if failed := np.isnan(scores).sum():
            context.complete = False
            context.notes.append(
                f"{judge.name} gave no usable score for {failed:,} of {len(scores):,} changes in "
                f"{data.name}. They count as the mean of the others."
            )
        return pd.Series(scores).pipe(lambda known: known.fillna(known.mean())).to_numpy()

    return cost


def _pooled(runs: pd.DataFrame, name: str) -> pd.DataFrame:
    """Each seed's weighted mean over the datasets."""
    keys = [column for column in runs if column not in ("value", "weight")]
    weighted = runs.assign(dataset=name, value=runs["value"] * runs["weight"])
    sums = weighted.groupby(keys, sort=False).sum()
    return (sums["value"] / sums["weight"]).rename("value").reset_index()


def _headline(table: pd.DataFrame) -> pd.DataFrame:
    """The pooled rows, which come first."""
    return table[table["dataset"] == table["dataset"].iloc[0]]


def summarise(table: pd.DataFrame) -> str:
    return grid(_headline(table), ["labeller", "prompt", "use"], ["measure"])


def draw(figure: "Figure", table: pd.DataFrame) -> None:
    panels = drawing.sheet(figure, 1, len(MEASURES), height=5.5, share_y=True)
    table = _headline(table)
    for axes, (measure, title) in zip(panels.flat, MEASURES.items(), strict=True):
        rows = table[table["measure"] == measure]
        drawing.bars(axes, rows, ["labeller", "prompt"], ["use"], title)
    drawing.add_legend(figure)


STUDY = Study(
    "Costs against experts' statements (cost paper, §4.4 and Table 1)",
    Size(),
    Size(pairs=None, people_scored=333),
    run,
    summarise,
    draw,
    orders,
    labellers=(RECORDED,),
)
