"""From a config entry to a dataset, and from a file of people to those who get plans."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.config.formula_checks import check_formulas, variables_of
from recourse_assets.config.project import load_config
from recourse_assets.config.sources import Source, located
from recourse_assets.datasets.dataset import Dataset, People
from recourse_assets.datasets.encoding import encode
from recourse_assets.datasets.outliers import without_outliers
from recourse_assets.datasets.reading.derived import with_derived_columns
from recourse_assets.datasets.reading.features import read_features, unlisted
from recourse_assets.datasets.reading.groups import read_groups
from recourse_assets.datasets.reading.headers import Wanted
from recourse_assets.datasets.reading.roles import (
    read_ids,
    read_money,
    read_outcome,
    read_recorded,
)
from recourse_assets.datasets.reading.sources import read_source
from recourse_assets.datasets.reading.table import Table
from recourse_assets.datasets.reference import Reference, build_reference
from recourse_assets.datasets.spelling import listed
from recourse_assets.datasets.split import row_draws
from recourse_assets.errors import RecourseError
from recourse_assets.formulas.parsing import Formula
from recourse_assets.formulas.program import evaluate

_FEW_ROWS = 100
_RARE_LEVEL = 5


def load_dataset(name: str, config: str | Path | None = None) -> Dataset:
    """A built-in dataset, or one that the file `config` describes."""
    return read_dataset(name, load_config(config).dataset(name))


def read_dataset(name: str, config: DatasetConfig) -> Dataset:
    table = read_source(table_source(name, config), config.format, table_columns(config))
    return dataset_from_cells(name, config, table)


def table_source(name: str, config: DatasetConfig) -> Source:
    if config.table_source is None:
        raise RecourseError(
            f"[datasets.{name}] doesn't say where its table is. Add `path` or `sql`, or give it "
            "an asset with build_definitions(tables=...)."
        )
    return config.table_source


def read_people(path: str | Path, data: Dataset) -> People:
    """Every row of a file, folder or URL. Only the features are required; a new level is kept."""
    return _people_in(located(path), data)


def _people_in(source: Source, data: Dataset) -> People:
    table = read_source(source, data.config.format, people_columns(data.config))
    return people_from_cells(table, data)


def people_from_cells(table: Table, data: Dataset) -> People:
    config = data.config
    features = {name: data.features[name] for name in config.features}
    X = read_features(table, features, config.missing_codes)
    for name, rows in unlisted(X, features).items():
        levels = listed(X.loc[rows, name].unique())
        table.note_rows(rows, f"{{}} of {name!r} held {levels}, which the table never has.")
    for name in X:
        table.tally("kept rows with blanks", name, X[name].isna().to_numpy())
    if X.empty:
        table.note("there is nobody below the header.")
    if absent := [column for column in _carried(config) if column not in table.cells]:
        table.note(f"there is no column {listed(absent)}, so plans go without.")
    ids, money = read_ids(table, config), read_money(table, config)
    X = with_derived_columns(X, data.features, config, table)
    known, recorded = data.people().attributes(config), read_recorded(table, config)
    group, others, _ = read_groups(table, config, X, features | config.derived_features, known)
    return People(X, ids, group, money, table.notes, recorded, others)


def population(data: Dataset) -> People:
    """Those who get plans: the config's `applicants`, else the table's own `population`."""
    if source := data.config.applicants_source:
        return _people_in(source, data)
    return data.people(data.holdout) if data.config.population == "holdout" else data.people()


def with_reference(data: Dataset, reference: Reference) -> Dataset:
    """`data` with a reference that was frozen earlier.

    Undeclared levels keep their frozen positions, and those that came since follow them.
    """
    frozen = {name: column.kind for name, column in reference.columns.items()}
    current = {name: feature.kind for name, feature in data.features.items()}
    if changed := [name for name in frozen | current if frozen.get(name) != current.get(name)]:
        raise RecourseError(
            f"The features {listed(changed)} of {data.name} were added, removed or given another "
            f"kind since its pairs were drawn. Undo that, or run `recourse resample --dataset "
            f"{data.name}`."
        )
    features, X = dict(data.features), data.X.copy(deep=False)
    for name, feature in data.features.items():
        if feature.has_levels and not data.config.features[name].levels:
            levels = tuple(dict.fromkeys(reference.columns[name].levels + feature.levels))
            features[name] = feature.model_copy(update={"levels": levels})
            X[name] = X[name].cat.set_categories(levels)
    return replace(data, features=features, X=X, reference=reference)


def _carried(config: DatasetConfig) -> list[str]:
    columns = (config.id, *config.group_columns, config.allocation.cost_column)
    return [column for column in columns if column]


def table_columns(config: DatasetConfig) -> Wanted:
    # Applicants alone may have an identifier or a cost of helping.
    optional = [config.id, config.allocation.cost_column] if config.applicants_source else []
    required = [column for column in _carried(config) if column not in optional]
    if config.recorded_score and not config.applicants_source:
        required.append(config.recorded_score)
    return _wanted(config, [config.target, *config.features, *required])


def people_columns(config: DatasetConfig) -> Wanted:
    return _wanted(config, list(config.features))


def _wanted(config: DatasetConfig, required: list[str]) -> Wanted:
    dummies = {
        name: spec.columns.values() for name, spec in config.features.items() if spec.columns
    }
    optional = [*_carried(config), *config.derived, *filter(None, [config.recorded_score])]
    return Wanted(required, optional, stand_ins=dummies)


def dataset_from_cells(
    name: str, config: DatasetConfig, table: Table, *, keep_index: bool = False
) -> Dataset:
    table, y = read_outcome(table, config.target, config.favourable, config.missing_codes)
    X = read_features(table, config.features, config.missing_codes)
    for key, rows in unlisted(X, config.features).items():
        if config.features[key].kind == "ordinal":
            advice = "is not among the levels. Correct it, or add it to `levels` or `missing`."
            table.refuse(key, rows, advice)
        added = listed(X.loc[rows, key].unique())
        table.note_rows(rows, f"{{}} of {key!r} held {added}, added to its `levels`.")
    features = {key: _completed(table, spec, X[key]) for key, spec in config.features.items()}
    features |= config.action_features
    ids, money = read_ids(table, config), read_money(table, config)
    recorded = read_recorded(table, config)
    if len(X) < _FEW_ROWS:
        table.note(f"with only {len(X)} rows, expect an unreliable classifier and rough figures.")

    draws = row_draws(pd.concat([X, y], axis=1) if ids is None else ids.to_frame(), config.seed)
    holdout = pd.Series(draws < config.holdout)
    if holdout.all():
        raise RecourseError(f"{table.path}: every row is held out. Add rows or lower `holdout`.")
    training = X.iloc[np.argsort(-draws)[: (~holdout).sum()]]
    _check_levels_in_formulas(config, features, table)
    X = with_derived_columns(X, features, config, table)
    for key in config.derived:
        if X[key].isna().all():
            raise RecourseError(f"{table.path}: derived.{key} is blank in every row. Correct it.")
    group, others, references = read_groups(
        table, config, X, features | config.derived_features, {}
    )
    _check_cutoffs(X, features | config.derived_features, config, table)
    if keep_index:
        for part in (X, y, holdout, group, others, ids, money, recorded):
            if part is not None:
                part.index = table.cells.index
    return Dataset(
        name=name,
        config=config,
        features=features,
        X=X,
        y=y,
        holdout=holdout,
        reference=build_reference(X, training, features),
        group=group,
        advantaged=references.get(config.first_known_attribute or ""),
        other_groups=others,
        references=references,
        ids=ids,
        money=money,
        notes=table.notes,
        recorded=recorded,
    )


def _check_levels_in_formulas(
    config: DatasetConfig, features: Mapping[str, Feature], table: Table
) -> None:
    try:
        check_formulas(config, features)
    except RecourseError as error:
        raise RecourseError(f"{table.path}: {error}") from error


def _check_cutoffs(
    X: pd.DataFrame, features: Mapping[str, Feature], config: DatasetConfig, table: Table
) -> None:
    """A formula in percent would decline everyone, or with approve = "below" approve them."""
    if isinstance(config.cutoff, Formula) and config.score == "probability":
        values = dict(zip(features, encode(X, features).T, strict=True))
        cutoffs = evaluate(config.cutoff, values, variables_of(features))
        if not ((cutoffs > 0) & (cutoffs < 1)).any():
            raise RecourseError(
                f"{table.path}: the cutoff lies between 0 and 1 in no row. Correct its formula, "
                'or set score to "points" or "value".'
            )
        table.note_rows((cutoffs < 0) | (cutoffs > 1), "{} had a cutoff below 0 or above 1.")


def _completed(table: Table, feature: Feature, values: pd.Series) -> Feature:
    """The feature with the table's levels, and its usual range unless one was declared."""
    name, known = str(values.name), values.dropna()
    known = known[~known.isin(feature.special)]
    if known.empty:
        what = "blank or a special code" if feature.special else "blank"
        raise RecourseError(
            f"{table.path}: column {name!r} is {what} in every row. Remove it from the features."
        )
    table.tally("kept rows with blanks", name, values.isna().to_numpy())
    if (known == known.iloc[0]).all():
        table.note(f"{name!r} is {known.iloc[0]} in every row, so it can't explain an outcome.")
    filled: dict[str, object] = {"description": feature.description or name}
    if feature.has_levels:
        filled["levels"] = tuple(values.cat.categories)
        filled |= _words_for_its_levels(table, feature, values)
        counts = known.value_counts(sort=False)
        if len(rare := counts.index[counts.between(1, _RARE_LEVEL - 1)]):
            table.note(f"{listed(rare)} of {name!r}: under {_RARE_LEVEL} rows to learn from.")
    elif not feature.range:
        usual = without_outliers(known.to_numpy(float))
        ends = (float(usual.min()), float(usual.max()), *feature.values)
        filled["range"] = low, high = min(ends), max(ends)
        far = values.isin(known[~known.between(low, high)]).to_numpy()
        table.note_rows(
            far,
            f"{{}} of {name!r} lay far from the rest, so plans end between {low:,.15g} and "
            f"{high:,.15g}. Set its `range` to change that.",
        )
    return feature.model_copy(update=filled)


def _words_for_its_levels(table: Table, feature: Feature, values: pd.Series) -> dict[str, object]:
    """A level that has words but no row may be misspelt, or only rare, so it is noted."""
    kept: dict[str, object] = {}
    for key, words in (("labels", feature.labels), ("reason", feature.reason)):
        if isinstance(words, dict) and (absent := set(words) - set(values.cat.categories)):
            table.note(
                f"the {key} of {values.name!r} names {listed(sorted(absent))}, held by no row."
            )
            kept[key] = {level: text for level, text in words.items() if level not in absent}
    return kept
