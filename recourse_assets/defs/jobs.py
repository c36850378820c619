"""The pipeline in three stages, because a job can't mix kinds of partition."""

from dataclasses import dataclass
from typing import Any

import dagster as dg

from recourse_assets.pipeline.graph import assets_per, leads_to_spending


@dataclass(frozen=True)
class Stages:
    """The name of each stage's job."""

    datasets: str
    labellers: str
    report: str = "write_report"


FULL = Stages("prepare_datasets", "label_and_plan")
NIGHTLY = Stages("nightly_datasets", "nightly_plans")


def pipeline_jobs() -> list[Any]:
    def unpaid(per: str) -> list[str]:
        return [asset for asset in assets_per(per) if not leads_to_spending(asset)]

    selections = {
        FULL.datasets: assets_per("dataset"),
        FULL.labellers: assets_per("labeller"),
        FULL.report: assets_per("project"),
        NIGHTLY.datasets: unpaid("dataset"),
        NIGHTLY.labellers: unpaid("labeller"),
    }
    return [dg.define_asset_job(name, assets) for name, assets in selections.items()]
