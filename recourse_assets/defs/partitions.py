"""The two kinds of partition, both from the config."""

import dagster as dg

from recourse_assets.config.project import Config

PARTITION_TAG = "dagster/partition"

Partitions = dict[str, dg.PartitionsDefinition]
"""By what a step has one artifact `per`."""


def partitions_of(config: Config) -> Partitions:
    datasets = dg.StaticPartitionsDefinition(list(config.datasets))
    labellers = dg.StaticPartitionsDefinition(list(config.labellers))
    both = dg.MultiPartitionsDefinition({"dataset": datasets, "labeller": labellers})
    return {"dataset": datasets, "labeller": both}


def partition_key(dataset: str, labeller: str = "") -> str:
    return dg.MultiPartitionKey({"dataset": dataset, "labeller": labeller}) if labeller else dataset


def names_in(key: str) -> list[str]:
    """The dataset, then the labeller: Dagster joins dimensions in alphabetical order."""
    return key.split("|")
