"""The pipeline in three stages, because a job can't mix kinds of partition."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import dagster as dg

from recourse_assets.config.labellers import Labeller
from recourse_assets.pipeline.graph import assets_per, leads_to_spending

if TYPE_CHECKING:
    from recourse_assets.defs.deployment import Deployment

MISTAKE = "mistake"
"""In a failure's metadata: the user can put this right, and needs no traceback."""
STAGE_TAG = "recourse/stage"
"""The job's name, on the runs that a command, the schedule or a sensor starts."""


@dataclass(frozen=True)
class Stages:
    """The name of each stage's job."""

    datasets: str
    labellers: str
    report: str = "write_report"

    def job_for(self, labeller: Labeller) -> str:
        """Raters' answers are free and need no graph, so even a night reads them."""
        return FULL.labellers if labeller.kind == "raters" else self.labellers


FULL = Stages("prepare_datasets", "label_and_plan")
NIGHTLY = Stages("nightly_datasets", "nightly_plans")
WHOLE = Stages("from_table_to_report", FULL.labellers)


def _unpaid(per: str) -> list[str]:
    return [asset for asset in assets_per(per) if not leads_to_spending(asset)]


ASSETS_OF = {
    WHOLE.datasets: assets_per("dataset"),
    FULL.datasets: assets_per("dataset"),
    FULL.labellers: assets_per("labeller"),
    FULL.report: assets_per("project"),
    NIGHTLY.datasets: _unpaid("dataset"),
    NIGHTLY.labellers: _unpaid("labeller"),
}
_DESCRIPTIONS = {
    WHOLE.datasets: (
        "Start here: choose Materialize all and a dataset. Its plans under the free labellers, "
        "and then the report, follow as runs of their own. Buys nothing."
    ),
    FULL.datasets: "Stage 1 alone: a dataset's table, its classifier and the pairs to compare.",
    FULL.labellers: (
        "Stage 2 alone: labels, costs, plans and allocation, for a dataset and a labeller. "
        "Picking a paid labeller buys its answers."
    ),
    FULL.report: "Stage 3 alone: one page of whatever is stored.",
    NIGHTLY.datasets: "Started by the schedule: the newest table and classifier. Buys nothing.",
    NIGHTLY.labellers: "Follows each night's table: plans from the stored labels. Buys nothing.",
}


def pipeline_jobs(deployment: "Deployment") -> dict[str, Any]:
    return {
        job: dg.define_asset_job(
            deployment.name(job),
            list(map(deployment.key, assets)),
            description=_DESCRIPTIONS[job],
            run_tags={STAGE_TAG: job},
        )
        for job, assets in ASSETS_OF.items()
    }


@dg.op(config_schema=[str])
def found_up_to_date(context: dg.OpExecutionContext) -> None:
    context.log.info(f"Nothing to do for {', '.join(context.op_config)}.")


@dg.job(
    description="What `recourse run` checked, and found as an earlier run had left it.",
    run_tags={STAGE_TAG: "nothing_changed"},
)
def nothing_changed() -> None:
    found_up_to_date()


@dg.job(
    description="What the sensor `staleness` found to be out of date, or no longer so.",
    run_tags={STAGE_TAG: "staleness_marked"},
)
def staleness_marked() -> None:
    pass
