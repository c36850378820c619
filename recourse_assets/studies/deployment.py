"""Which features two published generators change, under distances and under learned costs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from recourse_assets.classifiers.files import load_classifier
from recourse_assets.classifiers.quality import favourable_class
from recourse_assets.classifiers.reading import on_any_row
from recourse_assets.classifiers.trainers import train_classifier
from recourse_assets.comparisons.pairs import side
from recourse_assets.config.features import Feature
from recourse_assets.config.planning import PlanSettings
from recourse_assets.costs.base import Cost
from recourse_assets.costs.distances import distance
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.moves import changed
from recourse_assets.pipeline.project import RECORDED
from recourse_assets.planning.arguments import cutoff_of
from recourse_assets.planning.generators import keane_smyth, wachter
from recourse_assets.planning.statuses import WITH_PLAN
from recourse_assets.studies import drawing
from recourse_assets.studies.context import StudyContext
from recourse_assets.studies.orders import Comparisons
from recourse_assets.studies.papers import setup_of
from recourse_assets.studies.result_rows import grid, measured
from recourse_assets.studies.students import fit_student, with_features, with_settings
from recourse_assets.studies.study import Row, Study, StudyResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GENERATORS: dict[str, Any] = {"keane_smyth": keane_smyth, "wachter": wachter}
BASELINES = ("l1", "mad")
IMMUTABLE = "(any immutable)"


@dataclass(frozen=True)
class Size:
    pairs: int | None = 2400
    people: int = 500
    students: tuple[str, ...] = ("mlp", "effort")


def orders(context: StudyContext, size: Size) -> list[Comparisons]:
    teachers = [judge for judge in context.judges() if judge.settings.kind != "distance"]
    return [
        context.training_pairs(judge, data, size.pairs)
        for data in context.datasets
        for judge in teachers
    ]


def run(context: StudyContext, size: Size) -> StudyResult:
    rows: list[Row] = []
    for data in context.datasets:
        loose, classifier = with_paper_rules(data), _classifier(data)
        holdout = data.X[data.holdout]
        people = holdout.sample(min(size.people, len(holdout)), random_state=data.config.seed)
        options = {
            "cutoff": cutoff_of(data),
            "favourable": favourable_class(on_any_row(classifier, data), data),
        }
        for (about, cost), name in context.with_progress(
            [*product(_costs(context, data, size), GENERATORS)]
        ):
            plans = GENERATORS[name](classifier, people, loose, cost, **options)
            keys = {"dataset": data.name, "generator": name, **about}
            rows += [keys | figure for figure in _changes(plans, people, data)]
    return StudyResult(rows)


def with_paper_rules(data: Dataset) -> Dataset:
    """Appendix A: anything may move within the table's range, as in synthetic recourses."""

    def rules(name: str, feature: Feature) -> dict[str, Any]:
        if feature.is_action:
            return {}  # No table has its range.
        column = data.reference.columns[name]
        whole = None if feature.has_levels else (column.low, column.high)
        limits = dict.fromkeys(["max_step", "step", "moves"])
        return {"action": feature.synthetic, "range": whole, **limits}

    return with_settings(with_features(data, rules), plans=PlanSettings())


def _classifier(data: Dataset) -> Any:
    """The user's own, or one without the monotone constraints that plan rules bring."""
    if isinstance(data.config.classifier, Path):
        return load_classifier(data.config.classifier, data)
    return train_classifier(with_features(data, lambda *_: {"action": "any"}))


def _costs(context: StudyContext, data: Dataset, size: Size) -> Iterator[tuple[Row, Cost]]:
    for judge in context.judges(baselines=BASELINES):
        if judge.settings.kind == "distance":
            yield judge.keys | {"model": ""}, distance(judge.settings.distance, data)
        elif (pairs := context.labels(context.training_pairs(judge, data, size.pairs))) is not None:
            for model in size.students:
                yield judge.keys | {"model": model}, fit_student(data, pairs, model)


def _changes(plans: pd.DataFrame, people: pd.DataFrame, data: Dataset) -> Iterator[Row]:
    planned = plans["status"].isin(WITH_PLAN)
    before, after = (encode(each[planned], data.features) for each in (people, side(plans, "to")))
    moved = pd.DataFrame(changed(before, after), columns=list(data.features))
    fixed = [name for name, feature in data.features.items() if feature.action == "fixed"]
    if immutable := setup_of("deployment")["immutable"].get(data.name, fixed):
        moved[IMMUTABLE] = moved.filter(immutable).any(axis="columns")
    yield {"feature": "", "measure": "rejected", "value": (plans["status"] != "approved").sum()}
    yield {"feature": "", "measure": "plans", "value": len(moved)}
    for name, column in moved.items():
        yield {"feature": name, "measure": "changes", "value": column.sum()}
        yield {"feature": name, "measure": "share", "value": column.mean()}


def summarise(table: pd.DataFrame) -> str:
    shares = measured(table[table["measure"] == "share"])
    return "\n\n".join(
        f"{dataset}, {generator}: the share of plans that change each feature\n"
        + grid(rows, ["feature"], ["labeller", "model"])
        for (dataset, generator), rows in shares.groupby(["dataset", "generator"], sort=False)
    )


def draw(figure: "Figure", table: pd.DataFrame) -> None:
    shares = measured(table[table["measure"] == "share"])
    datasets = table["dataset"][table["value"].notna()].unique()
    panels = drawing.sheet(figure, len(datasets), len(GENERATORS), 6, 4.5, share_y="row")
    for axes, (dataset, generator) in zip(panels.flat, product(datasets, GENERATORS), strict=True):
        rows = shares[(shares["dataset"] == dataset) & (shares["generator"] == generator)]
        drawing.bars(axes, rows, ["feature"], ["labeller", "model"], f"{dataset}, {generator}")
        axes.set_xlabel("Share of plans that change it")
    drawing.add_legend(figure)


STUDY = Study(
    "The features that plans change (cost paper, §4.7 and Appendix I)",
    Size(),
    Size(pairs=None, people=6000),
    run,
    summarise,
    draw,
    orders,
    datasets=("adult", "heloc"),
    labellers=(RECORDED,),
)
