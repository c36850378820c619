"""Stopping before an edit or a rename leaves paid answers unused, until the user has chosen."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from recourse_assets.config.labellers import ModelLabeller
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.accounts import former_names
from recourse_assets.labelling.estimates import Estimate
from recourse_assets.labelling.labellers import estimate
from recourse_assets.labelling.store import LabelStore
from recourse_assets.labelling.terms import (
    PAIRS_SAMPLED,
    AskingTerms,
    all_asked,
    descriptions_in,
    present_terms,
    store_terms,
    stored_terms,
)
from recourse_assets.pipeline.comparisons import stored_pairs
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.references import schema_digest
from recourse_assets.pipeline.tables import stored_dataset

EDITS_NAMED = 5
LONGEST_VALUE = 80


@dataclass(frozen=True)
class Orphans:
    """Answers that were bought on other terms than today's, and the price of replacing them."""

    dataset: str
    """The name that they were bought under."""
    terms: AskingTerms | None
    """None if they were bought before terms were stored."""
    keepable: list[str]
    """Edits that can stand while the labels are kept."""
    others: list[str]
    price: Estimate

    def in_words(self, partition: Partition) -> str:
        edits = [*self.keepable, *self.others]
        more = [f"and {len(edits) - EDITS_NAMED} more"] * (len(edits) > EDITS_NAMED)
        return "\n  ".join(
            [
                f"{partition}: the labels were bought before this change:",
                *edits[:EDITS_NAMED],
                *more,
            ]
        )


def require_same_questions(partition: Partition) -> None:
    if not (orphans := find_orphans(partition)):
        return
    command = f"recourse relabel --dataset {partition.dataset} --labeller {partition.labeller}"
    keep = "undo the change" if orphans.others else f"run `{command} --keep`"
    raise RecourseError(
        f"{orphans.in_words(partition)}\nAsking again would take {orphans.price.requests:,} "
        f"requests, about ${orphans.price.dollars:,.2f}, so nothing was bought or lost. To keep "
        f"the old labels, {keep}. To buy new ones, first run `{command}`."
    )


def find_orphans(partition: Partition) -> Orphans | None:
    """If there are none, today's terms become the stored ones."""
    with partition.project.label_store() as store:
        now = _present(partition, store)
        for dataset, name, terms in _earlier(partition, store):
            if terms is None and now.has_answers(store):
                continue
            if terms and (terms.asks_the_same_as(now) or not terms.has_answers(store)):
                continue
            if (price := _price(partition, store)).requests:
                keepable, others = _edits(partition, dataset, name, terms, now)
                return Orphans(dataset, terms, keepable, others, price)
        store_terms(partition.dataset, partition.labeller, now, store)
    return None


def keep_labels(partition: Partition, orphans: Orphans) -> None:
    """Go on with the descriptions that were paid for, and with a renamed dataset's pairs."""
    if orphans.others or orphans.terms is None:
        raise RecourseError(
            f"{replace(orphans, keepable=[]).in_words(partition)}\nThat asks other questions, so "
            "undo it to keep the labels."
        )
    with partition.project.label_store() as store:
        if orphans.dataset != partition.dataset:
            _copy_draws(orphans.dataset, partition.dataset, store)
        kept = orphans.terms.descriptions != descriptions_in(stored_dataset(partition))
        terms = orphans.terms.model_copy(update={"kept": kept})
        store_terms(partition.dataset, partition.labeller, terms, store)


def accept_new_questions(partition: Partition, *, new_descriptions: bool) -> None:
    with partition.project.label_store() as store:
        terms = stored_terms(partition.dataset, partition.labeller, store)
        fresh = (
            terms.model_copy(update={"keys": []})
            if terms and not new_descriptions
            else AskingTerms()
        )
        store_terms(partition.dataset, partition.labeller, fresh, store)


def kept_descriptions(partition: Partition) -> dict[str, Any]:
    """Those that the labeller is told in place of the config's."""
    with partition.project.label_store() as store:
        terms = stored_terms(partition.dataset, partition.labeller, store)
    if not (terms and terms.kept):
        return {}
    today = descriptions_in(stored_dataset(partition))
    return {
        name: told for name, told in terms.descriptions.items() if today.get(name, told) != told
    }


def model_of(partition: Partition) -> ModelLabeller:
    labeller = partition.labeller_settings
    if not labeller.can_spend:
        raise RecourseError(
            f"{partition.labeller} asks no language model. Choose another --labeller."
        )
    return labeller


def _present(partition: Partition, store: LabelStore) -> AskingTerms:
    labeller, data = model_of(partition), stored_dataset(partition)
    pairs = stored_pairs(partition, min(labeller.max_pairs, PAIRS_SAMPLED))
    terms = present_terms(partition.labeller, labeller, data, pairs, store)
    # These only put a name to a change, so no step has to declare them.
    config = partition.project.config.dataset(partition.dataset)
    draws = config.comparisons.model_dump(mode="json")
    terms.settings |= {"seed": config.seed} | {f"comparisons.{k}": v for k, v in draws.items()}
    for name, feature in config.features_and_actions.items():
        terms.settings[f"synthetic of {name!r}"] = feature.synthetic
    terms.schema_digest = schema_digest(partition)
    return terms


def _price(partition: Partition, store: LabelStore) -> Estimate:
    labeller = model_of(partition)
    pairs = stored_pairs(partition, labeller.max_pairs)
    return estimate(partition.labeller, labeller, stored_dataset(partition), pairs, store)


def _earlier(
    partition: Partition, store: LabelStore
) -> Iterator[tuple[str, str, AskingTerms | None]]:
    """The partition's own terms or, if it is new, those of any that it may be replacing."""
    dataset, name, config = partition.dataset, partition.labeller, partition.project.config
    if terms := stored_terms(dataset, name, store):
        yield dataset, name, terms
        return
    names = (name, *former_names(name, store))
    for old_dataset, old_name in all_asked(store):
        if (old_dataset == dataset or old_dataset not in config.datasets) and (
            old_name == name or old_name not in config.labellers
        ):
            terms = stored_terms(old_dataset, old_name, store)
            if terms and terms.schema_digest == schema_digest(partition):
                yield old_dataset, name if old_name in names else old_name, terms
    for each in names:
        labels = partition.project.artifacts.find(("labelled_pairs", dataset, each))
        if labels and labels.facts.get("labelled") and labels.facts.get("requests"):
            yield dataset, name, None


def _edits(
    partition: Partition, dataset: str, name: str, then: AskingTerms | None, now: AskingTerms
) -> tuple[list[str], list[str]]:
    if then is None:
        return [], ["a description, or a setting of the labeller or of the pairs"]
    keepable = [
        edit
        for feature, told in then.descriptions.items()
        for edit in _changes(told, now.descriptions.get(feature, {}), f" of {feature!r}")
    ]
    if dataset != partition.dataset:
        keepable.append(f"the dataset {dataset!r} is now {partition.dataset!r}")
    others = list(_changes(then.settings, now.settings))
    if name != partition.labeller:
        others.append(f"the labeller {name!r} is now {partition.labeller!r}")
    return keepable, others if keepable or others else ["the pairs were drawn again"]


def _changes(then: dict[str, Any], now: dict[str, Any], of: str = "") -> Iterator[str]:
    for key, old in then.items():
        if (new := now.get(key, old)) != old:
            yield f"{key}{of} was {_shown(old)} and is now {_shown(new)}"


def _shown(value: object) -> str:
    text = "unset" if value is None else json.dumps(value, ensure_ascii=False)
    half = LONGEST_VALUE // 2
    return text if len(text) <= LONGEST_VALUE else f"{text[:half]}…{text[-half:]}"


def _copy_draws(old: str, new: str, store: LabelStore) -> None:
    """The frozen reference and graphs, whose keys have the dataset's name as their second part."""
    for key in store.frozen_keys():
        match key.split("/"):
            case [kind, dataset, *rest] if dataset == old and kind not in ("terms", "former_names"):
                for edition in reversed(store.frozen_history(key)):
                    store.replace_frozen("/".join([kind, new, *rest]), edition)
