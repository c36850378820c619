"""The three methods of allocation over a sweep of budgets, and the effect of λ."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recourse_assets.allocation.allocate import Allocator
from recourse_assets.allocation.goals import default_lam
from recourse_assets.classifiers.trainers import train_classifier
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.loading import read_dataset
from recourse_assets.planning.arguments import cutoff_of
from recourse_assets.planning.cutoffs import past_cutoff
from recourse_assets.planning.generators import actionable_recourse, interventional_tree
from recourse_assets.planning.statuses import WITH_PLAN
from recourse_assets.studies import drawing
from recourse_assets.studies.context import StudyContext
from recourse_assets.studies.papers import setup_of
from recourse_assets.studies.result_rows import grid, measured
from recourse_assets.studies.students import with_features
from recourse_assets.studies.study import Row, Study, StudyResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GENERATORS: dict[str, Any] = {"logistic": actionable_recourse, "xgboost": interventional_tree}
OWN = "your own"
METHODS = ("masage", "avatar", "aviator")
LAM_FACTORS = (10, 100, 1000)
"""Multiples of the default λ, at which `aviator` runs too."""
PANELS = (
    ("gap", "Gap (Figure 1)"),
    ("funded", "Funded (Figure 2)"),
    ("funded_behind", "Funded in the group behind (Figure 3)"),
    ("gap", "Gap by λ (Figure 4)"),
)


@dataclass(frozen=True)
class Size:
    people: int | None = 5000
    budgets: int = 40


def run(context: StudyContext, size: Size) -> StudyResult:
    rows: list[Row] = []
    cases = [(data, kind) for data in _grouped_datasets(context) for kind in _kinds(data)]
    for data, kind in context.with_progress(cases):
        assert data.group is not None
        ahead = data.group == data.advantaged
        outcomes = data.y[ahead].mean() - data.y[~ahead & data.group.notna()].mean()
        known = data.X[data.group.notna()]
        people = known.sample(min(size.people or len(known), len(known)), random_state=0)
        generate = GENERATORS.get(kind, actionable_recourse)
        plans = generate(
            _classifier(data, kind), people, data, cutoff=cutoff_of(data), favourable=1
        )
        about = {"dataset": data.name, "classifier": kind, "method": ""}
        rows.append(about | {"measure": "gap_in_outcomes", "value": outcomes})
        plans["past_cutoff"] = past_cutoff(plans, data.config.cutoff, data.config.sign)
        rows += [about | row for row in sweep(plans, ahead[people.index], size.budgets)]
    return StudyResult(rows)


def _kinds(data: Dataset) -> list[str]:
    """The paper's classifiers give probabilities, which no cutoff in other units can judge."""
    return list(GENERATORS) if data.config.score == "probability" else [OWN]


def _classifier(data: Dataset, kind: str) -> Any:
    if kind == OWN:
        return data.config.classifier
    return train_classifier(with_features(data, lambda *_: {"action": "any"}), kind=kind)


def _grouped_datasets(context: StudyContext) -> Iterator[Dataset]:
    """The paper's tables with all their columns; any other with its own features and rules."""
    for data in context.datasets:
        if data.advantaged is None:
            context.left_out.append(
                f"{data.name}: set group.column and group.advantaged in [datasets.{data.name}]."
            )
        elif columns := setup_of("allocation").get(data.name):
            features = {name: Feature.model_validate(spec) for name, spec in columns.items()}
            yield read_dataset(data.name, data.config.model_copy(update={"features": features}))
        else:
            yield data


def sweep(plans: pd.DataFrame, ahead: pd.Series, steps: int) -> Iterator[Row]:
    """Every method at budgets up to the cost of all the plans, closer together at the start."""
    approved = plans["status"] == "approved"
    cost = plans["cost"].where(plans["status"].isin(WITH_PLAN))
    allocator = Allocator(cost=cost, approved=approved, group=ahead, score=plans["past_cutoff"])
    start = allocator.allocate(budget=0).gap_before
    facts = {"gap_in_predictions": start, "rejected": (~approved).sum(), "with_plan": cost.count()}
    yield from ({"measure": name, "value": value} for name, value in facts.items())
    usual = default_lam(len(plans))
    settings = {method: (method, usual) for method in METHODS}
    settings |= {f"aviator, λ × {times}": ("aviator", usual * times) for times in LAM_FACTORS}
    shares = np.linspace(0, 1, steps + 1) ** 2
    budgets = shares * cost.sum()
    for name, (method, lam) in settings.items():
        results = [allocator.allocate(budget=each, lam=lam, method=method) for each in budgets]
        curves: dict[str, list[float]] = {
            "gap": [result.gap for result in results],
            "funded": [result.funded for result in results],
            "funded_behind": [(result.chosen & ~ahead).sum() for result in results],
        }
        about = {"method": name, "lam": lam if method == "aviator" else np.nan}
        for measure, values in curves.items():
            mean = np.trapezoid(np.abs(values), shares)
            yield about | {"measure": f"mean_{measure}", "value": mean}
            for budget, value in zip(budgets, values, strict=True):
                yield about | {"budget": budget, "measure": measure, "value": value}


def summarise(table: pd.DataFrame) -> str:
    def part(title: str, measures: list[str], rows: list[str], digits: int) -> str:
        chosen = table[table["measure"].isin(measures)]
        return f"{title}\n{grid(chosen, rows, ['dataset', 'classifier'], digits)}"

    return "\n\n".join(
        [
            part("Starting gaps", ["gap_in_outcomes", "gap_in_predictions"], ["measure"], 4),
            part("Mean size of the gap over the budgets", ["mean_gap"], ["method"], 4),
            part("Mean number funded over the budgets", ["mean_funded"], ["method"], 1),
        ]
    )


def draw(figure: "Figure", table: pd.DataFrame) -> None:
    cases = measured(table).groupby(["dataset", "classifier"], sort=False)
    panels = drawing.sheet(figure, len(PANELS), len(cases), width=3.8, height=3)
    for column, ((dataset, classifier), rows) in zip(panels.T, cases, strict=True):
        for axes, (measure, title) in zip(column, PANELS, strict=True):
            shown = rows["lam"].notna() if "λ" in title else rows["method"].isin(METHODS)
            curves = rows[shown & (rows["measure"] == measure)]
            drawing.lines(axes, curves, "budget", ["method"], f"{dataset}, {classifier}")
            axes.set(ylabel=title, xlabel="Budget, in log-percentile shift")
    drawing.add_legend(figure)


STUDY = Study(
    "Allocating a budget (allocation paper, Figures 1 to 4)",
    Size(),
    Size(people=None, budgets=100),
    run,
    summarise,
    draw,
    takes=("datasets",),
    datasets=("german", "adult"),
)
