"""A labeller's spending, which follows it when it is renamed.

Requests stay under the name that sent them. A new name only counts those of its former ones.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from recourse_assets.config.labellers import Labeller

if TYPE_CHECKING:
    from recourse_assets.labelling.store import LabelStore
    from recourse_assets.labelling.store.records import Spending


class _FormerNames(BaseModel):
    format_version: Literal[1] = 1
    names: tuple[str, ...]


def spending_of(name: str, store: "LabelStore") -> "Spending":
    return store.ledger.spending(name, *former_names(name, store))


def former_names(name: str, store: "LabelStore") -> tuple[str, ...]:
    stored = store.frozen(_key(name))
    return _FormerNames.model_validate_json(stored).names if stored else ()


def follow_renames(labellers: Mapping[str, Labeller], store: "LabelStore") -> None:
    """A new labeller succeeds any that asked the same model and has left the config.

    If that one comes back, each again counts only its own.
    """
    models = {name: labeller.model for name, labeller in labellers.items() if labeller.can_spend}
    if not models:
        return
    accounts = store.ledger.accounts()
    gone = {name: former_names(name, store) for name in accounts if name not in models}
    known = {name: former_names(name, store) for name in models}
    succeeded = {old for names in known.values() for old in names}
    for name, model in models.items():
        names = tuple(
            old
            for old in gone
            if old in known[name]
            or name in gone[old]  # renamed back
            or (
                name not in accounts and old not in succeeded and store.ledger.has_asked(old, model)
            )
        )
        if names != known[name]:
            store.replace_frozen(_key(name), _FormerNames(names=names).model_dump_json())


def _key(name: str) -> str:
    return f"former_names/{name}"
