"""The steps in order, without Dagster."""

from recourse_assets.pipeline import (
    allocations,
    classifiers,
    comparisons,
    cost_models,
    history,
    labelled_pairs,
    metrics,
    recourse_plans,
    tables,
)

STEPS = [
    tables.raw_dataset,
    classifiers.classifier,
    comparisons.synthetic_recourses,
    comparisons.comparison_graph,
    labelled_pairs.labelled_pairs,
    cost_models.cost_models,
    metrics.metric_table,
    recourse_plans.recourse_plans,
    allocations.fairness_allocation,
    history.history,
]


def rebuilt(at, steps=STEPS):
    """Runs the steps, and names the assets that were not reused."""
    return {artifact.key[0] for step in steps if not (artifact := step(at)).reused}


def label(at):
    rebuilt(at, [STEPS[0], *STEPS[2:4]])
    return labelled_pairs.labelled_pairs(at)
