"""The terms under which a labeller was last asked about a dataset, as the label store keeps them.

An answer's key is a hash, which can't say what has changed. These can.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel

from recourse_assets.config.labellers import ModelLabeller
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.labelling.accounts import former_names
from recourse_assets.labelling.prompts import DEFAULT_REPLY
from recourse_assets.labelling.replies import Form, read_reply
from recourse_assets.labelling.store import LabelStore
from recourse_assets.labelling.votes import ballots_for

PAIRS_SAMPLED = 100
_PREFIX = "terms"
_ASKING = {
    "kind", "model", "prompt", "wording", "reply", "instructions", "effort", "thinking",
    "temperature", "pairs_per_request",
}  # fmt: skip

Descriptions = dict[str, dict[str, Any]]
"""For each feature, the keys that a prompt may show."""


class AskingTerms(BaseModel):
    format_version: Literal[1] = 1
    schema_digest: str = ""
    settings: dict[str, Any] = {}
    """By their names in the config: the labeller's, and those by which pairs are drawn."""
    descriptions: Descriptions = {}
    kept: bool = False
    """The labeller is told these descriptions, whatever the config now says."""
    form: Form = Form()
    keys: list[str] = []
    """Of the first questions. None, once the user has agreed to other ones."""

    def asks_the_same_as(self, other: "AskingTerms") -> bool:
        return all(map(str.__eq__, self.keys, other.keys))

    def has_answers(self, store: LabelStore) -> bool:
        """Usable ones, or a batch that may bring some."""
        replies = store.ledger.replies(self.keys)
        usable = (read_reply(each.body, self.form, each.slot).failure is None for each in replies)
        return any(usable) or bool(store.batches.holding(self.keys))


class _HomeDefault(BaseModel):
    """A migration writes it, for answers that were bought before there was a choice."""

    format_version: Literal[1]
    reply: Literal["reasoning"]


def as_asked(
    name: str, labeller: ModelLabeller, data: Dataset, store: LabelStore
) -> tuple[ModelLabeller, Dataset]:
    """With the kind of reply settled, and the descriptions that the user chose to keep."""
    reply = labeller.reply or _default_reply(store)
    terms = stored_terms(data.name, name, store)
    if terms and terms.kept:
        features = {
            feature: spec.model_copy(update=terms.descriptions.get(feature))
            for feature, spec in data.features.items()
        }
        data = replace(data, features=features)
    return labeller.model_copy(update={"reply": reply}), data


def present_terms(
    name: str, labeller: ModelLabeller, data: Dataset, pairs: pd.DataFrame, store: LabelStore
) -> AskingTerms:
    earlier, pairs = stored_terms(data.name, name, store), pairs.head(PAIRS_SAMPLED)
    labeller, told = as_asked(name, labeller, data, store)
    questions, ballots = ballots_for(labeller, told, pairs)
    return AskingTerms(
        settings={key: value for key, value in labeller if key in _ASKING},
        descriptions=descriptions_in(told),
        kept=bool(earlier and earlier.kept),
        form=questions.form,
        keys=ballots["key"].head(len(pairs)).tolist(),
    )


def descriptions_in(data: Dataset) -> Descriptions:
    return {
        name: {"description": spec.description, "protected": spec.protected}
        | ({"unit": spec.unit} if spec.is_action else {})
        for name, spec in data.features.items()
    }


def stored_terms(dataset: str, name: str, store: LabelStore) -> AskingTerms | None:
    """The labeller's own, or else those of a former name."""
    for each in (name, *former_names(name, store)):
        if stored := store.frozen(f"{_PREFIX}/{dataset}/{each}"):
            return AskingTerms.model_validate_json(stored)
    return None


def store_terms(dataset: str, name: str, terms: AskingTerms, store: LabelStore) -> None:
    key, document = f"{_PREFIX}/{dataset}/{name}", terms.model_dump_json()
    if store.frozen(key) != document:
        store.replace_frozen(key, document)


def all_asked(store: LabelStore) -> Iterator[tuple[str, str]]:
    """Each dataset and labeller that has terms."""
    for key in store.frozen_keys():
        match key.split("/"):
            case [prefix, dataset, name] if prefix == _PREFIX:
                yield dataset, name


def _default_reply(store: LabelStore) -> str:
    stored = store.frozen("default_reply")
    return _HomeDefault.model_validate_json(stored).reply if stored else DEFAULT_REPLY
