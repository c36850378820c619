"""Freezing a dataset's reference in the label store, so that new rows never change its pairs."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.reference import Reference
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.partition import Partition
from recourse_assets.storage.fingerprints import fingerprint

if TYPE_CHECKING:
    from recourse_assets.labelling.store import LabelStore


class _Frozen(BaseModel):
    format_version: Literal[1] = 1
    schema_digest: str
    reference: Reference


def frozen_reference(partition: Partition, read: Callable[[], Dataset]) -> Reference:
    """The stored reference; `read` is called only if a new one has to be frozen."""
    with partition.project.label_store() as store:
        stored = store.frozen(_key(partition)) or store.freeze(
            _key(partition), _document(partition, read().reference)
        )
        for edition in _editions(partition, stored, store):
            if edition.schema_digest == schema_digest(partition):
                return edition.reference
        if _anything_was_bought(partition, store):
            raise RecourseError(
                f"{partition.project.config.path}: the features, actions, kinds, ordinal levels, "
                f"or missing or special codes of {partition.dataset!r} have changed since its "
                "pairs were drawn, and new pairs cost money. Undo the change, or run "
                f"`recourse resample --dataset {partition.dataset}`."
            )
    replace_reference(partition, read().reference)
    return read().reference


def replace_reference(partition: Partition, reference: Reference) -> None:
    with partition.project.label_store() as store:
        store.replace_frozen(_key(partition), _document(partition, reference))


def _editions(partition: Partition, newest: str, store: "LabelStore") -> Iterator[_Frozen]:
    """Earlier ones too, so that undoing a change of features brings back the pairs it had."""
    yield _Frozen.model_validate_json(newest)
    yield from map(_Frozen.model_validate_json, store.frozen_history(_key(partition)))


def _key(partition: Partition) -> str:
    return f"reference/{partition.dataset}"


def _document(partition: Partition, reference: Reference) -> str:
    return _Frozen(schema_digest=schema_digest(partition), reference=reference).model_dump_json()


def schema_digest(partition: Partition) -> str:
    """Of the settings without which a reference's numbers would mean something else.

    Paid pairs hang on it, so it never changes. It is the same whichever step asks.
    """
    settings = partition.project.config.dataset(partition.dataset)
    features = sorted(settings.features_and_actions.items())
    # Only a config that has any of these may get another digest than it has always had.
    newer = [(name, spec.special) for name, spec in features if spec.special or spec.is_action]
    return fingerprint(
        [
            (name, spec.kind, spec.levels if spec.kind == "ordinal" else ())
            for name, spec in features
        ],
        [sorted(map(str, settings.missing_codes(name))) for name in sorted(settings.features)],
        *newer,
    )


def _anything_was_bought(partition: Partition, store: "LabelStore") -> bool:
    accounts = map(store.ledger.spending, partition.project.paid_labellers)
    return any(account.spent or account.reserved for account in accounts)
