"""`labelled_pairs`: buying what is missing, in chunks, then reading every label."""

from dataclasses import asdict, replace
from typing import Any

from recourse_assets.config.labellers import AnthropicLabeller, FileLabeller
from recourse_assets.labelling.labellers import buy_labels, label_file, read_labels
from recourse_assets.pipeline.chunks import ChunkedStep, Receipt, Rows, cut
from recourse_assets.pipeline.comparisons import stored_pairs
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.references import schema_digest
from recourse_assets.pipeline.tables import REFERENCE, schema_of, stored_dataset
from recourse_assets.storage.artifacts import Artifact, Contents, Verdict
from recourse_assets.storage.fingerprints import code_version, file_digest, fingerprint

ASSET = "labelled_pairs"
PAIRS_A_CHUNK = 1000
_PURCHASE = ("requests", "cache_hits", "input_tokens", "output_tokens", "dollars")
_NO_BEARING_ON_ANSWERS = {"max_usd", "price", "batch", "concurrency", "timeout", "retries"}


def _split(at: Partition) -> list[Rows]:
    labeller = at.labeller_settings
    if not isinstance(labeller, AnthropicLabeller) or at.fresh(ASSET, _inputs(at)):
        return []
    pairs = min(labeller.max_pairs, at.get("comparison_graph").facts["pairs"])
    # Chunks in turn would only wait for each other's last replies, or for each other's batches.
    spread = at.project.locations.broker and not labeller.batch
    return cut(pairs, PAIRS_A_CHUNK) if spread else [(0, pairs)]


def _buy(at: Partition, rows: Rows) -> Receipt:
    data, pairs = stored_dataset(at), stored_pairs(at, limit=rows[1], start=rows[0])
    with at.project.label_store() as store:
        return asdict(
            buy_labels(at.labeller, at.labeller_settings, data, pairs, store, at.progress)
        )


def read_stored_labels(at: Partition, receipts: list[Receipt]) -> Artifact:
    """The artifact, from what has been bought so far. This sends no request."""
    stopped = next((receipt["stopped"] for receipt in receipts if receipt["stopped"]), None)
    artifact = at.refresh(ASSET, _inputs(at), lambda: _contents(at, stopped))
    if not isinstance(at.labeller_settings, AnthropicLabeller):
        return artifact
    bought = {name: sum(receipt[name] for receipt in receipts) for name in _PURCHASE}
    if not receipts:
        bought["cache_hits"] = artifact.facts["labelled"]
    return replace(artifact, this_run={f"{name}_this_run": bought[name] for name in bought})


labelled_pairs = ChunkedStep(_split, _buy, read_stored_labels)


def _inputs(at: Partition) -> list[Any]:
    labeller, raw = at.labeller_settings, at.get("raw_dataset")
    code = code_version("comparisons", "labelling", "costs/distances", "pipeline/labelled_pairs")
    if isinstance(labeller, FileLabeller):
        path = label_file(labeller, stored_dataset(at))
        source = file_digest(path) if path.exists() else str(path)
        reading = at.settings.model_dump(include={"format", "missing"})
        return [source, reading, schema_of(raw, "kind", "levels"), code, code_version("datasets")]
    pairs = fingerprint(at.get("synthetic_recourses").version, at.get("comparison_graph").version)
    asked = labeller.model_dump(exclude=_NO_BEARING_ON_ANSWERS)
    inputs = [pairs, raw.version_of(REFERENCE), schema_digest(at), asked]
    prompts = [at.settings.seed, schema_of(raw, "description", "unit", "protected")]
    return [inputs, prompts if isinstance(labeller, AnthropicLabeller) else None, code]


def _contents(at: Partition, stopped: str | None) -> Contents:
    labeller = at.labeller_settings
    pairs = None if isinstance(labeller, FileLabeller) else stored_pairs(at, labeller.max_pairs)
    with at.project.label_store() as store:
        labels = read_labels(at.labeller, labeller, stored_dataset(at), pairs, store)
    stats = labels.stats
    usable = f"{stats['labelled']:,} of {stats['pairs']:,} pairs are labelled."
    if stats.get("failed"):
        causes = ", ".join(f"{count:,} {cause}" for cause, count in stats["failures"].items())
        usable += f" {stats['failed']:,} got no usable answer ({causes})."
    unpaid = stats.get("unpaid", 0)
    return Contents(
        {"pairs": labels.pairs},
        facts={**stats, "schema": schema_digest(at)},
        checks={
            "labels_usable": Verdict(labels.usable, usable),
            "labels_complete": Verdict(not unpaid, stopped or f"{unpaid:,} pairs are unasked."),
        },
        skipped=labels.skipped,
        complete=not (isinstance(labeller, AnthropicLabeller) and labels.unanswered),
    )
