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


def _unpaid(per: str) -> list[str]:
    return [asset for asset in assets_per(per) if not leads_to_spending(asset)]


ASSETS_OF = {
    FULL.datasets: assets_per("dataset"),
    FULL.labellers: assets_per("labeller"),
    FULL.report: assets_per("project"),
    NIGHTLY.datasets: _unpaid("dataset"),
    NIGHTLY.labellers: _unpaid("labeller"),
}


def pipeline_jobs() -> list[Any]:
    return [dg.define_asset_job(name, assets) for name, assets in ASSETS_OF.items()]


@dg.op(config_schema=[str])
def found_up_to_date(context: dg.OpExecutionContext) -> None:
    context.log.info(f"Nothing to do for {', '.join(context.op_config)}.")


@dg.job(description="What `recourse run` checked, and found as an earlier run had left it.")
def nothing_changed() -> None:
    found_up_to_date()
