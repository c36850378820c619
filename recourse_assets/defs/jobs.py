"""The pipeline in three stages, because a job can't mix kinds of partition."""

from dataclasses import dataclass
from typing import Any

import dagster as dg

from recourse_assets.pipeline.partition import DATASET_ASSETS, LABELLER_ASSETS

LEAD_TO_SPENDING = {"synthetic_recourses", "comparison_graph", "labelled_pairs"}


@dataclass(frozen=True)
class Stages:
    """The name of each stage's job."""

    datasets: str
    labellers: str
    report: str = "write_report"


FULL = Stages("prepare_datasets", "label_and_plan")
NIGHTLY = Stages("nightly_datasets", "nightly_plans")


def pipeline_jobs() -> list[Any]:
    def unpaid(assets: tuple[str, ...]) -> list[str]:
        return [asset for asset in assets if asset not in LEAD_TO_SPENDING]

    selections = {
        FULL.datasets: list(DATASET_ASSETS),
        FULL.labellers: list(LABELLER_ASSETS),
        FULL.report: ["report"],
        NIGHTLY.datasets: unpaid(DATASET_ASSETS),
        NIGHTLY.labellers: unpaid(LABELLER_ASSETS),
    }
    return [dg.define_asset_job(name, assets) for name, assets in selections.items()]
