"""Freezing a dataset's reference in the label store, so that new rows never change its pairs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.reference import Reference
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.partition import Partition
from recourse_assets.storage.fingerprints import fingerprint

if TYPE_CHECKING:
    from recourse_assets.storage.label_store import LabelStore


class _Frozen(BaseModel):
    format_version: Literal[1] = 1
    schema_digest: str
    reference: Reference


def frozen_reference(at: Partition, read: Callable[[], Dataset]) -> Reference:
    """The stored reference; `read` is called only if a new one has to be frozen."""
    with at.project.label_store() as store:
        stored = store.frozen(_key(at)) or store.freeze(_key(at), _document(at, read().reference))
        frozen = _Frozen.model_validate_json(stored)
        if frozen.schema_digest == _schema_digest(at):
            return frozen.reference
        if _anything_was_bought(at, store):
            raise RecourseError(
                f"{at.project.config.path}: the features, kinds, ordinal levels or missing codes "
                f"of {at.dataset!r} have changed since its pairs were drawn, and new pairs cost "
                f"money. Undo the change, or run `recourse resample --dataset {at.dataset}`."
            )
    replace_reference(at, read().reference)
    return read().reference


def replace_reference(at: Partition, reference: Reference) -> None:
    with at.project.label_store() as store:
        store.replace_frozen(_key(at), _document(at, reference))


def _key(at: Partition) -> str:
    return f"reference/{at.dataset}"


def _document(at: Partition, reference: Reference) -> str:
    return _Frozen(schema_digest=_schema_digest(at), reference=reference).model_dump_json()


def _schema_digest(at: Partition) -> str:
    """Of the settings without which a reference's numbers would mean something else."""
    return fingerprint(
        [
            (name, spec.kind, spec.levels if spec.kind == "ordinal" else ())
            for name, spec in sorted(at.settings.features.items())
        ],
        [
            sorted(map(str, at.settings.missing_codes(name)))
            for name in sorted(at.settings.features)
        ],
    )


def _anything_was_bought(at: Partition, store: "LabelStore") -> bool:
    return any(store.ledger.spending(name).spent for name in at.project.paid_labellers)
