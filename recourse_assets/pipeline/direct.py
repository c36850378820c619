"""Bringing artifacts up to date for a command, without Dagster and without buying anything."""

from pathlib import Path

import pandas as pd

from recourse_assets.config.labellers import FileLabeller
from recourse_assets.datasets.loading import read_people
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline import (
    classifiers,
    comparisons,
    cost_models,
    labelled_pairs,
    recourse_plans,
    tables,
)
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.pricing import Pricing, learns_its_cost, pricing_of
from recourse_assets.pipeline.project import PLAIN, RECORDED, Project
from recourse_assets.planning.planner import Planner
from recourse_assets.storage.artifacts import Artifact


def partition_for(project: Project, dataset: str, labeller: str | None) -> Partition:
    """By default the recorded labels where the dataset has them, else L1."""
    at = Partition(project, dataset, labeller or RECORDED)
    project.config.labeller(at.labeller)
    tables.raw_dataset(at)
    if labeller is None and current_labels(at).skipped:
        return Partition(project, dataset, PLAIN)
    return at


def current_graph(at: Partition) -> Artifact:
    comparisons.synthetic_recourses(at)
    return comparisons.comparison_graph(at)


def current_labels(at: Partition) -> Artifact:
    if not isinstance(at.labeller_settings, FileLabeller):
        current_graph(at)
    return labelled_pairs.read_stored_labels(at, [])


def current_pricing(at: Partition) -> Pricing:
    if learns_its_cost(at):
        current_labels(at)
        cost_models.cost_models(at)
    pricing = pricing_of(at)
    if pricing.skipped:
        raise RecourseError(f"{pricing.skipped} Choose another --labeller, such as {PLAIN}.")
    return pricing


def current_plans(at: Partition) -> Artifact:
    current_pricing(at)
    classifiers.classifier(at)
    return recourse_plans.recourse_plans(at)


def plans_for_file(at: Partition, path: Path) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Plans for the people in a file, and notes on how it was read."""
    data = tables.stored_dataset(at)
    people = read_people(path, data)
    cost = current_pricing(at).cost(data)
    classifiers.classifier(at)
    chosen = classifiers.stored_classifier(at, data)
    planner = Planner(chosen.model, data, cost, favourable=chosen.favourable)
    return planner.plans(people, progress=at.progress), people.notes
