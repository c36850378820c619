"""`labelled_pairs`: buying what is missing, in chunks, then reading every label."""

from dataclasses import asdict, replace
from typing import Any

from recourse_assets.config.labellers import FileLabeller, ModelLabeller, RatersLabeller
from recourse_assets.labelling.accounts import spending_of
from recourse_assets.labelling.labellers import buy_labels, label_file, read_labels
from recourse_assets.pipeline.comparisons import stored_pairs
from recourse_assets.pipeline.orphans import kept_descriptions, require_same_questions
from recourse_assets.pipeline.recipes import Chunks, Receipt, Recipe, Rows, cut, is_fresh, refresh
from recourse_assets.pipeline.references import schema_digest
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import stored_dataset
from recourse_assets.storage.artifacts import Artifact, Contents, Verdict
from recourse_assets.storage.fingerprints import file_digest

PAIRS_A_CHUNK = 1000
MOST_BUYERS = 10
"""The chunks share one trial, and with more of them a few bad pairs would fail a share."""
_PURCHASE = ("requests", "cache_hits", "input_tokens", "output_tokens", "dollars")


def _split(scope: Scope) -> list[Rows]:
    labeller = scope.labeller_settings
    if not labeller.can_spend or is_fresh(scope):
        return []
    require_same_questions(scope)
    return [] if _restored(scope) else _chunks(scope, labeller)


def _chunks(scope: Scope, labeller: ModelLabeller) -> list[Rows]:
    pairs = min(labeller.max_pairs, scope.get("comparison_graph").facts["pairs"])
    # Chunks in turn would only wait for each other's last replies, or for each other's batches.
    spread = scope.project.locations.broker and not labeller.batch
    return cut(pairs, PAIRS_A_CHUNK, MOST_BUYERS) if spread else [(0, pairs)]


def _restored(scope: Scope) -> bool:
    """After a wipe the label store may have every answer, and one reading of it is enough."""
    if scope.project.artifacts.find(scope.key(scope.step.name)):
        return False
    with scope.project.label_store() as store:
        if not spending_of(scope.labeller, store).spent:
            return False
    contents = _contents(scope, stopped=None)
    if contents.complete:
        refresh(scope, lambda: contents)
    return contents.complete


def _buy(scope: Scope, rows: Rows) -> Receipt:
    data, pairs = stored_dataset(scope), stored_pairs(scope, limit=rows[1], start=rows[0])
    labeller = scope.labeller_settings
    buyers = len(_chunks(scope, labeller)) if labeller.can_spend else 1
    with scope.project.label_store() as store:
        purchase = buy_labels(scope.labeller, labeller, data, pairs, store, scope.progress, buyers)
    return asdict(purchase)


def _finish(scope: Scope, receipts: list[Receipt]) -> Artifact:
    """The artifact, from what has been bought so far. This sends no request."""
    stopped = next((receipt["stopped"] for receipt in receipts if receipt["stopped"]), None)
    artifact = refresh(scope, lambda: _contents(scope, stopped))
    if not scope.labeller_settings.can_spend:
        return artifact
    bought = {name: sum(receipt[name] for receipt in receipts) for name in _PURCHASE}
    if not receipts:
        bought["cache_hits"] = artifact.facts["labelled"]
    return replace(artifact, this_run={f"{name}_this_run": bought[name] for name in bought})


def _schema_and_answers(scope: Scope) -> list[Any]:
    """A file is read with today's levels, where drawn pairs have only the frozen ones."""
    labeller = scope.labeller_settings
    if labeller.can_spend:
        return [schema_digest(scope), kept_descriptions(scope)]
    if isinstance(labeller, RatersLabeller):
        with scope.project.label_store() as store:
            return [schema_digest(scope), store.ratings(scope.dataset, scope.labeller).standing()]
    if not isinstance(labeller, FileLabeller):
        return [schema_digest(scope)]
    path = label_file(labeller, scope.dataset)
    levels = [feature.levels for feature in scope.features().values()]
    return [schema_digest(scope), levels, file_digest(path) if path.exists() else str(path)]


LABELLED_PAIRS = Recipe(Chunks(_split, _buy, _finish), also=_schema_and_answers)


def _contents(scope: Scope, stopped: str | None) -> Contents:
    labeller = scope.labeller_settings
    if labeller.can_spend:
        require_same_questions(scope)
    pairs = None
    if not isinstance(labeller, FileLabeller | RatersLabeller):
        if reason := scope.get("comparison_graph").skipped:
            return Contents(skipped=reason)
        pairs = stored_pairs(scope, labeller.max_pairs)
    with scope.project.label_store() as store:
        labels = read_labels(scope.labeller, labeller, stored_dataset(scope), pairs, store)
    stats = labels.stats
    usable = f"{stats['labelled']:,} of {stats['pairs']:,} pairs are labelled."
    if stats.get("failed"):
        causes = ", ".join(f"{count:,} {cause}" for cause, count in stats["failures"].items())
        usable += f" {stats['failed']:,} got no usable answer ({causes})."
    if said := stats.get("api_explanation"):
        usable += f" The API said: {said}"
    if labeller.can_spend and (kept := kept_descriptions(scope)):
        stats["notes"] = [
            f"{scope.labeller} is still told the earlier description of {', '.join(kept)}. "
            "`recourse relabel` changes that."
        ]
    unpaid = stats.get("unpaid", 0)
    return Contents(
        {"pairs": labels.pairs},
        facts={**stats, "schema": schema_digest(scope)},
        checks={
            "labels_usable": Verdict(labels.usable, usable),
            "labels_complete": Verdict(not unpaid, stopped or f"{unpaid:,} pairs are unasked."),
        },
        skipped=labels.skipped,
        complete=not (labeller.can_spend and labels.unanswered),
    )
