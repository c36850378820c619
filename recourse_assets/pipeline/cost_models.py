"""`cost_models`: the learned costs, and all that can be said of them from the labels alone."""

from recourse_assets.costs.files import cost_from_bytes
from recourse_assets.costs.fitting import fit_models
from recourse_assets.costs.learned import LearnedCost
from recourse_assets.evaluation.agreement import curve_verdict
from recourse_assets.evaluation.metric_table import label_tables
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.references import schema_digest
from recourse_assets.pipeline.tables import REFERENCE, schema_of, stored_dataset
from recourse_assets.storage.artifacts import Artifact, Contents
from recourse_assets.storage.fingerprints import code_version

ASSET = "cost_models"
_SUFFIX = ".safetensors"


def cost_models(at: Partition) -> Artifact:
    labels, raw, settings = at.find("labelled_pairs"), at.get("raw_dataset"), at.settings
    fix = f"Use `recourse run --labeller {at.labeller}`."
    if labels is None:
        return at.skip(ASSET, f"No labels are stored. {fix}")
    if labels.skipped:
        return at.skip(ASSET, labels.skipped)
    if labels.facts.get("schema") != schema_digest(at):
        return at.skip(ASSET, f"The features have changed since the labels were made. {fix}")
    if not (usable := labels.checks["labels_usable"]).passed:
        return at.skip(ASSET, f"The labels failed their check: {usable.message}")
    inputs = [
        labels.version,
        raw.version_of(REFERENCE),
        schema_of(raw, "protected", "description"),
        [settings.cost.models, settings.experts, settings.seed],
        code_version("costs", "evaluation", "pipeline/cost_models"),
    ]
    return at.refresh(ASSET, inputs, lambda: _contents(at, labels))


def _contents(at: Partition, labels: Artifact) -> Contents:
    data, pairs, seed = stored_dataset(at), labels.table("pairs"), at.settings.seed
    models = fit_models(data, pairs, seed)
    tables = label_tables(models, data, pairs, seed)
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


def model_file(name: str) -> str:
    return name + _SUFFIX


def stored_model(models: Artifact, name: str) -> LearnedCost:
    return cost_from_bytes(models.file(model_file(name)))
