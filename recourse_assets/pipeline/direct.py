"""Bringing artifacts up to date for a command, without Dagster and without buying anything."""

from dataclasses import replace
from pathlib import Path

from recourse_assets.datasets.dataset import People
from recourse_assets.datasets.loading import read_people
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline import tables
from recourse_assets.pipeline.bundles import stored_planner
from recourse_assets.pipeline.graph import STEPS, learns_its_cost, needed_for
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.pricing import Pricing, pricing_of
from recourse_assets.pipeline.project import PLAIN, RECORDED, Project
from recourse_assets.pipeline.recipes import materialise
from recourse_assets.planning.planner import Planner
from recourse_assets.storage.artifacts import Artifact


def partition_for(project: Project, dataset: str, labeller: str | None) -> Partition:
    """By default the recorded labels where the dataset has them, else stated prices, else L1."""
    partition = Partition(project, dataset, labeller or RECORDED)
    project.config.labeller(partition.labeller)
    materialise(partition, "raw_dataset")
    if labeller is None and up_to_date(partition, "labelled_pairs").skipped:
        return Partition(project, dataset, next(iter(project.stated_labellers(dataset)), PLAIN))
    return partition


def up_to_date(partition: Partition, asset: str, *, after: str = "raw_dataset") -> Artifact:
    """With all that it needs. The table, and `after` with its inputs, are taken as current."""
    due = needed_for(asset, partition) - needed_for(after, partition)
    return [materialise(partition, name, buy=False) for name in STEPS if name in due][-1]


def current_pricing(partition: Partition) -> Pricing:
    if learns_its_cost(partition):
        up_to_date(partition, "cost_models")
    pricing = pricing_of(partition)
    if pricing.skipped:
        raise RecourseError(f"{pricing.skipped} Choose another --labeller, such as {PLAIN}.")
    return pricing


def current_plans(partition: Partition) -> Artifact:
    current_pricing(partition)
    return up_to_date(partition, "recourse_plans", after="cost_models")


def people_of(partition: Partition, path: str | Path | None) -> People:
    """Those in a file, or else the dataset's own, with notes on how they were read."""
    if path:
        return read_people(path, tables.stored_dataset(partition))
    notes = tuple(partition.get("raw_dataset").facts["notes"])
    return replace(tables.stored_people(partition), notes=notes)


def current_planner(partition: Partition) -> Planner:
    current_pricing(partition)
    up_to_date(partition, "classifier")
    return stored_planner(partition)
