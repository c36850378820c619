"""`cost_models`: the learned costs, and all that can be said of them from the labels alone."""

from typing import cast

from recourse_assets.config.labellers import StatedLabeller
from recourse_assets.costs.fitting import fit_models
from recourse_assets.costs.stated import StatedCost
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError
from recourse_assets.evaluation.agreement import curve_verdict
from recourse_assets.evaluation.metric_table import label_tables
from recourse_assets.pipeline.graph import fits_models
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.pricing import model_file
from recourse_assets.pipeline.recipes import Recipe, storing
from recourse_assets.pipeline.references import schema_digest
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import stored_dataset
from recourse_assets.storage.artifacts import Contents


def _skip(scope: Scope) -> str | None:
    if scope.labeller_settings.kind == "stated":
        return f"{scope.labeller} states its prices, so there is nothing to learn."
    if not fits_models(scope):
        return (
            f"{scope.labeller} is a distance, so there is nothing to learn. To fit the models to "
            f"it anyway, set learn = true in [labellers.{scope.labeller}]."
        )
    labels, fix = scope.find("labelled_pairs"), f"Use `recourse run --labeller {scope.labeller}`."
    if labels is None:
        return f"No labels are stored. {fix}"
    if labels.skipped:
        return labels.skipped
    if labels.facts.get("schema") != schema_digest(scope):
        return f"The features have changed since the labels were made. {fix}"
    usable = labels.checks["labels_usable"]
    return None if usable.passed else f"The labels failed their check: {usable.message}"


def _stated(partition: Partition) -> StatedLabeller | None:
    """The dataset's stated prices, which are the prior."""
    names = partition.project.stated_labellers(partition.dataset)
    return cast(StatedLabeller, partition.project.config.labellers[names[0]]) if names else None


def prior_of(partition: Partition, data: Dataset) -> StatedCost | None:
    stated = _stated(partition)
    return StatedCost(data, stated.prices, stated.unit) if stated else None


def _contents(scope: Scope) -> Contents:
    try:
        return _fitted(scope)
    except RecourseError as error:
        if scope.labeller_settings.kind != "distance":
            raise
        # In Dagster a failure would hold back the plans, which the distance prices by itself.
        reason = f"No model could be fitted to {scope.labeller}: {error}"
        return Contents(skipped=reason, facts={"notes": [reason]})


def _fitted(scope: Scope) -> Contents:
    labels = scope.get("labelled_pairs")
    data, pairs, seed = stored_dataset(scope), labels.table("pairs"), scope.settings.seed
    prior = prior_of(scope, data)
    models = fit_models(data, pairs, seed, prior)
    tables = label_tables(models, data, pairs, seed, prior)
    return Contents(
        tables,
        files={model_file(name): model.to_bytes() for name, model in models.items()},
        facts={
            "models": list(models),
            "labels": labels.facts["labelled"],
            "more_labels": curve_verdict(tables["learning_curve"]),
            "notes": list(models["effort"].notes),
        },
    )


COST_MODELS = Recipe(storing(_contents), _skip, also=_stated)
