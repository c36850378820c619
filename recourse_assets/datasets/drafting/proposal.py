"""From a table's cells to the keys of a dataset, with the reason for each guess."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.config.dataset import Cell, DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.config.size_limits import MAX_DERIVED, MAX_FEATURES
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.drafting.columns import Guess, guess_columns
from recourse_assets.datasets.drafting.dummy_sets import find_dummy_sets
from recourse_assets.datasets.drafting.relations import MOST_COLUMNS, Relation, find_relations
from recourse_assets.datasets.drafting.rules import (
    ProposedRule,
    is_age,
    names_a_group,
    propose_group,
    propose_rules,
)
from recourse_assets.datasets.drafting.steps import destinations
from recourse_assets.datasets.loading import dataset_from_cells
from recourse_assets.datasets.reading.features import read_features
from recourse_assets.datasets.reading.roles import read_outcome
from recourse_assets.datasets.reading.table import Table
from recourse_assets.errors import RecourseError
from recourse_assets.formulas.parsing import parse
from recourse_assets.formulas.program import evaluate

_ROWS_A_VALUE_TO_GIVE_AWAY = 25


@dataclass(frozen=True)
class Proposal:
    entry: dict[str, Any]
    """The keys of `[datasets.NAME]`, without `path`."""
    rules: Mapping[str, ProposedRule]
    left_out: Mapping[str, str]
    data: Dataset
    """The table as those keys read it, before any rule."""
    score_column: str | None


def propose(table: Table, target: str, favourable: Cell, keep_codes: bool) -> Proposal:
    table, y = read_outcome(table, target, favourable, lambda column: ())
    table, guesses = guess_columns(table, target, keep_codes)
    X = _typed(table, guesses)
    for column in _giveaways(X, y):
        guesses[column], X = Guess(left_out="gives the outcome away"), X.drop(columns=column)
    features, derived = _features_and_derived(table, X, guesses, keep_codes)
    if not 0 < len(features) <= MAX_FEATURES:
        raise RecourseError(
            f"{table.path}: {len(features):,} columns could be features, and there must be 1 to "
            f"{MAX_FEATURES}. Give a table with the columns that the decision rests on."
        )
    identifier = next((column for column, guess in guesses.items() if guess.identifies), None)
    entry: dict[str, Any] = {
        "target": target,
        "favourable": favourable,
        "id": identifier,
        "group": None,
        "missing": _missing(features, guesses),
        "format": table.settings.model_dump(exclude_defaults=True),
        "features": features,
        "derived": derived,
    }
    data = dataset_from_cells("draft", DatasetConfig(path=table.path, **entry), table)
    rules, entry["group"] = propose_rules(data), propose_group(data)
    for name, rule in rules.items():
        features[name] |= rule.keys
    left_out = {
        column: guess.left_out
        for column, guess in guesses.items()
        if not guess.kind and column != identifier
    }
    entry = {key: value for key, value in entry.items() if value not in (None, {}, [])}
    score_column = next((column for column, guess in guesses.items() if guess.is_score), None)
    return Proposal(entry, rules, left_out, data, score_column)


def _typed(table: Table, guesses: Mapping[str, Guess]) -> pd.DataFrame:
    features = {
        column: Feature(kind=guess.kind, levels=guess.levels)
        for column, guess in guesses.items()
        if guess.kind
    }
    # A copy takes the notes, since some of these columns will not be read in the end.
    blanks = {column: (*guess.missing, *guess.special) for column, guess in guesses.items()}
    return read_features(deepcopy(table), features, blanks.__getitem__)


def _giveaways(X: pd.DataFrame, y: pd.Series) -> list[str]:
    """Columns whose few values each go with one outcome, unless there are no others."""
    found = [
        column
        for column in X
        if X[column].nunique() <= min(10, X[column].count() / _ROWS_A_VALUE_TO_GIVE_AWAY)
        and y[X[column].notna()].nunique() > 1
        and y.groupby(X[column], observed=True).nunique().max() == 1
    ]
    return found if len(found) < X.shape[1] else []


def _features_and_derived(
    table: Table, X: pd.DataFrame, guesses: Mapping[str, Guess], keep_codes: bool
) -> tuple[dict[str, dict[str, Any]], dict[str, dict[str, Any]]]:
    """A set of dummies becomes one feature, in the place of its first column."""
    flags = [column for column in X if guesses[column].kind == "binary"]
    numbers = [column for column in X if guesses[column].kind in ("integer", "real")]
    if len(numbers) > MOST_COLUMNS:
        table.note(f"ratios and sums were looked for among the first {MOST_COLUMNS} numbers only.")
    relations = dict(list(find_relations(X[numbers]).items())[:MAX_DERIVED])
    for name, relation in list(relations.items()) if keep_codes else ():
        if guesses[name].special or _fills_blanks(relation, X[name], X):
            del relations[name]
            table.note(
                f"{name!r} is {relation.formula} but for its blanks or codes, on which the model "
                "was fitted. It stays a feature, which plans won't keep in step."
            )
    sets = find_dummy_sets(X[flags], taken=list(table.cells))
    category_of = {column: name for name, each in sets.items() for column in each.columns.values()}
    features = {}
    for column in X.columns.drop(list(relations)):
        name, guess = category_of.get(column, column), guesses[column]
        keys: dict[str, Any] = {"kind": guess.kind, "description": _description(name)}
        if name in sets:
            keys |= sets[name].keys
        elif guess.levels:
            keys["levels"] = list(guess.levels)
        elif column in numbers:
            keys |= destinations(X[column].to_numpy(float))
            keys |= {"special": list(guess.special)} if guess.special else {}
        features[name] = keys
    return features, {name: _derived(name, relation) for name, relation in relations.items()}


def _fills_blanks(relation: Relation, column: pd.Series, X: pd.DataFrame) -> bool:
    sources = {name: X.loc[column.isna(), name].to_numpy(float) for name in relation.sources}
    return not np.isnan(evaluate(parse(relation.formula), sources)).all()


def _derived(name: str, relation: Relation) -> dict[str, Any]:
    optional = {"unit": relation.unit, "protected": names_a_group(name) or is_age(name)}
    keys = {"formula": relation.formula, "description": _description(name)}
    return keys | {key: value for key, value in optional.items() if value}


def _description(name: str) -> str:
    return name.replace("_", " ")


def _missing(features: Mapping[str, Mapping[str, Any]], guesses: Mapping[str, Guess]) -> Any:
    """One list if every feature has codes, since they are then the table's; else one a feature."""
    codes = {}
    for name, keys in features.items():
        columns = keys["columns"].values() if "columns" in keys else [name]
        if found := dict.fromkeys(code for column in columns for code in guesses[column].missing):
            codes[name] = list(found)
    shared = list(dict.fromkeys(code for column in codes.values() for code in column))
    low = all(isinstance(code, int) and code < 0 for code in shared)
    return sorted(shared) if low and len(codes) == len(features) else codes
