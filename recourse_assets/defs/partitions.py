"""The two kinds of partition, both from the config."""

from dataclasses import dataclass

import dagster as dg

from recourse_assets.config.project import Config


@dataclass(frozen=True)
class Partitions:
    dataset: dg.StaticPartitionsDefinition
    dataset_and_labeller: dg.MultiPartitionsDefinition


def partitions_of(config: Config) -> Partitions:
    datasets = dg.StaticPartitionsDefinition(list(config.datasets))
    labellers = dg.StaticPartitionsDefinition(list(config.labellers))
    both = dg.MultiPartitionsDefinition({"dataset": datasets, "labeller": labellers})
    return Partitions(datasets, both)


def partition_key(dataset: str, labeller: str = "") -> str:
    return dg.MultiPartitionKey({"dataset": dataset, "labeller": labeller}) if labeller else dataset


def names_in(key: str) -> list[str]:
    """The dataset, then the labeller: Dagster joins dimensions in alphabetical order."""
    return key.split("|")
