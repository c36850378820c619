"""Every asset: its step, what it is built from, and its checks."""

from functools import partial

import dagster as dg

from recourse_assets.defs.partitions import Partitions
from recourse_assets.defs.wiring import Check, asset_from
from recourse_assets.pipeline import (
    allocations,
    classifiers,
    comparisons,
    cost_models,
    history,
    labelled_pairs,
    metrics,
    recourse_plans,
    reports,
    tables,
)

LABELLING_POOL = "labelling"


def pipeline_assets(partitions: Partitions) -> list[dg.AssetsDefinition]:
    per_dataset = partial(asset_from, partitions=partitions.dataset)
    per_labeller = partial(asset_from, partitions=partitions.dataset_and_labeller)
    return [
        per_dataset(
            tables.raw_dataset,
            name="raw_dataset",
            description="The table, typed and split, with the people to plan for.",
            group="data",
        ),
        per_dataset(
            classifiers.classifier,
            name="classifier",
            description="The model that approves or rejects: trained here, or your own.",
            group="data",
            deps=["raw_dataset"],
        ),
        per_dataset(
            comparisons.synthetic_recourses,
            name="synthetic_recourses",
            description="Random changes to real people, to be compared in pairs.",
            group="labels",
            deps=["raw_dataset"],
        ),
        per_dataset(
            comparisons.comparison_graph,
            name="comparison_graph",
            description="Which recourses are compared, in the order in which they are labelled.",
            group="labels",
            deps=["synthetic_recourses"],
            checks=[Check("graph_connected", "All recourses are on one scale.", blocking=True)],
        ),
        per_labeller(
            labelled_pairs.labelled_pairs,
            name="labelled_pairs",
            description="Which of each pair is harder. Paid answers are bought here, and once.",
            group="labels",
            deps=["comparison_graph"],
            checks=[
                Check("labels_usable", "Few answers were unusable.", blocking=True),
                Check("labels_complete", "The spending cap left no pair unasked."),
            ],
            pool=LABELLING_POOL,
        ),
        per_labeller(
            cost_models.cost_models,
            name="cost_models",
            description="How hard each change is, learned from the labels.",
            group="costs",
            deps=["labelled_pairs"],
        ),
        per_labeller(
            metrics.metric_table,
            name="metric_table",
            description="Each learned model and plain distance, audited on the newest table.",
            group="costs",
            deps=["cost_models", "raw_dataset"],
            checks=[Check("cost_is_fair", "No group pays much more for the same change.")],
        ),
        per_labeller(
            recourse_plans.recourse_plans,
            name="recourse_plans",
            description="Each rejected person's reasons, and their cheapest way to approval.",
            group="recourse",
            deps=["cost_models", "classifier"],
            checks=[
                Check("plans_approved", "The classifier approves every plan.", blocking=True),
                Check("blanks_do_not_drive_rejections", "Few rejections hang on a blank."),
            ],
        ),
        per_labeller(
            allocations.fairness_allocation,
            name="fairness_allocation",
            description="Whom a budget should help, over a sweep of budgets.",
            group="recourse",
            deps=["recourse_plans"],
        ),
        per_labeller(
            history.history,
            name="history",
            description="The headline figures over time, and whether issued plans still pass.",
            group="recourse",
            deps=["fairness_allocation"],
            checks=[Check("figures_are_steady", "The gap and the share with no plan held still.")],
        ),
        asset_from(
            reports.report,
            name="report",
            description="One HTML file of whatever is stored.",
            group="report",
            deps=["metric_table", "history"],
        ),
    ]
