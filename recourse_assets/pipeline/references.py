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


def frozen_reference(at: Partition, read: Callable[[], Dataset]) -> Reference:
    """The stored reference; `read` is called only if a new one has to be frozen."""
    with at.project.label_store() as store:
        stored = store.frozen(_key(at)) or store.freeze(_key(at), _document(at, read().reference))
        for edition in _editions(at, stored, store):
            if edition.schema_digest == schema_digest(at):
                return edition.reference
        if _anything_was_bought(at, store):
            raise RecourseError(
                f"{at.project.config.path}: the features, actions, kinds, ordinal levels, or "
                f"missing or special codes of {at.dataset!r} have changed since its pairs were "
                "drawn, and new pairs cost money. Undo the change, or run "
                f"`recourse resample --dataset {at.dataset}`."
            )
    replace_reference(at, read().reference)
    return read().reference


def replace_reference(at: Partition, reference: Reference) -> None:
    with at.project.label_store() as store:
        store.replace_frozen(_key(at), _document(at, reference))


def _editions(at: Partition, newest: str, store: "LabelStore") -> Iterator[_Frozen]:
    """Earlier ones too, so that undoing a change of features brings back the pairs it had."""
    yield _Frozen.model_validate_json(newest)
    yield from map(_Frozen.model_validate_json, store.frozen_history(_key(at)))


def _key(at: Partition) -> str:
    return f"reference/{at.dataset}"


def _document(at: Partition, reference: Reference) -> str:
    return _Frozen(schema_digest=schema_digest(at), reference=reference).model_dump_json()


def schema_digest(at: Partition) -> str:
    """Of the settings without which a reference's numbers would mean something else."""
    features = sorted(at.settings.features_and_actions.items())
    # Only a config that has any of these may get another digest than it has always had.
    newer = [(name, spec.special) for name, spec in features if spec.special or spec.is_action]
    return fingerprint(
        [
            (name, spec.kind, spec.levels if spec.kind == "ordinal" else ())
            for name, spec in features
        ],
        [
            sorted(map(str, at.settings.missing_codes(name)))
            for name in sorted(at.settings.features)
        ],
        *newer,
    )


def _anything_was_bought(at: Partition, store: "LabelStore") -> bool:
    accounts = map(store.ledger.spending, at.project.paid_labellers)
    return any(account.spent or account.reserved for account in accounts)
