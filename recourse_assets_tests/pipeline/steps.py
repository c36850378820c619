"""The steps in order, without Dagster."""

from recourse_assets.pipeline.graph import assets_per
from recourse_assets.pipeline.recipes import materialise

ASSETS = [*assets_per("dataset"), *assets_per("labeller")]


def rebuilt(partition, assets=ASSETS):
    """Runs the steps, and names the assets that were not reused."""
    return {asset for asset in assets if not materialise(partition, asset).reused}


def label(partition):
    rebuilt(partition, ["raw_dataset", "synthetic_recourses", "comparison_graph"])
    return materialise(partition, "labelled_pairs")
