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
        if store.ledger.holds_answers():
            edits = _difference(partition, _Frozen.model_validate_json(stored).reference)
            raise RecourseError(
                f"{partition.project.config.path}: the features of {partition.dataset!r} have "
                f"changed since its pairs were drawn ({edits}), and new pairs cost money. Undo "
                "the change to keep the labels, or see the price of new ones with "
                f"`recourse resample --dataset {partition.dataset}`."
            )
    replace_reference(partition, read().reference)
    return read().reference


def replace_reference(partition: Partition, reference: Reference) -> None:
    with partition.project.label_store() as store:
        store.replace_frozen(_key(partition), _document(partition, reference))


def times_frozen(partition: Partition) -> int:
    """For today's features. Resampling raises it, even if the table is the same."""
    with partition.project.label_store() as store:
        editions = store.frozen_history(_key(partition))
    return sum(schema_digest(partition) in edition for edition in editions)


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


def _difference(partition: Partition, reference: Reference) -> str:
    then, now = reference.columns, partition.settings.features_and_actions
    edits = [f"{name!r} is gone" for name in then if name not in now]
    edits += [f"{name!r} is new" for name in now if name not in then]
    edits += [
        f"{name!r} is no longer {then[name].kind}"
        for name in then
        if name in now and now[name].kind != then[name].kind
    ]
    return ", ".join(edits[:10]) or "ordinal levels, or missing or special codes"
