"""All that a lender could tell each person: why they were rejected, and what would change that."""

from typing import Any

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats
from recourse_assets.classifiers.reading import read_model
from recourse_assets.costs.base import Cost
from recourse_assets.datasets.dataset import Dataset, People
from recourse_assets.datasets.encoding import decode_values, encode
from recourse_assets.datasets.reading.files import read_table
from recourse_assets.datasets.reading.headers import Wanted
from recourse_assets.datasets.reading.levels import read_text
from recourse_assets.datasets.reading.numbers import read_numbers
from recourse_assets.datasets.wording import changes_in_words
from recourse_assets.decision.limits import limits_of
from recourse_assets.decision.moves import changed, remove_links
from recourse_assets.errors import RecourseError
from recourse_assets.planning.finding import Progress, find_plans
from recourse_assets.planning.plan_table import WITH_PLAN, alternative_prefix, value_columns
from recourse_assets.planning.reasons import decisive_blanks, principal_reasons
from recourse_assets.search.inputs import encode_people


def advise(
    classifier: Any,
    people: People,
    data: Dataset,
    cost: Cost,
    *,
    favourable: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """One row a person, under the dataset's cutoff, margin, alternatives and overrides.

    The columns and their types depend only on the config, so tables for slices can be joined.
    """
    config, index = data.config, people.X.index
    plans = find_plans(
        classifier,
        people.X,
        data,
        cost,
        config.cutoff,
        margin=config.margin,
        favourable=favourable,
        alternatives=config.plans.alternatives,
        overrides=_overrides(people, data),
        threads=threads,
        progress=progress,
    ).reset_index(drop=True)
    before = encode_people(people.X, data)
    for number in range(1, config.plans.alternatives + 1):
        prefix = alternative_prefix(number)
        words = _plans_in_words(plans, prefix, before, data)
        plans.insert(plans.columns.get_loc(f"{prefix}status") + 1, f"{prefix}plan", words)

    scorer = read_model(classifier, data, favourable)
    rows = np.flatnonzero(plans["status"] != "approved")
    rejected = people.X.iloc[rows].set_axis(rows)
    why = principal_reasons(scorer, rejected, data)
    why["decisive_blanks"] = decisive_blanks(scorer, rejected, data, config.cutoff)
    parts = [
        pd.DataFrame({"id": _text(people.ids, plans), "group": _text(people.group, plans)}),
        plans.loc[:, :"score_after"],
        why.reindex(plans.index),
        pd.DataFrame(value_columns("from.", before, data)),
        plans.loc[:, "score_after":].iloc[:, 1:],
    ]
    return pd.concat(parts, axis="columns").assign(unreviewed=config.unreviewed).set_axis(index)


def read_overrides(data: Dataset) -> pd.DataFrame | None:
    """The config's file of personal rules, by id, in the form that `find_plans` takes."""
    path, key = data.config.plans.overrides, data.config.id
    if path is None:
        return None
    if key is None:
        raise RecourseError(
            f"{path}: overrides name people by id. Set id in [datasets.{data.name}]."
        )
    table = read_table(path, data.config.format, Wanted([key], others=lambda _: True))
    ids = read_text(table, key)
    table.refuse(key, (ids.isna() | ids.duplicated()).to_numpy(), "must name one more person.")
    names = [name for name in table.cells if name != key]
    columns: dict[str, Any] = {n: read_text(table, n) for n in names if n.startswith("action.")}
    columns |= read_numbers(table, {name: () for name in names if name not in columns}, whole=())
    overrides = pd.DataFrame(columns, index=range(len(ids))).set_axis(pd.Index(ids))
    try:
        limits_of(data, len(overrides), overrides=overrides)
    except RecourseError as error:
        raise RecourseError(f"{path}: {error}") from error
    return overrides


def _overrides(people: People, data: Dataset) -> pd.DataFrame | None:
    overrides = read_overrides(data)
    if overrides is None:
        return None
    if people.ids is None:
        raise RecourseError(
            f"{data.config.plans.overrides}: the overrides name people by {data.config.id!r}, "
            "but these people lack that column. Add it to their file."
        )
    return overrides.reindex(people.ids).set_axis(people.X.index)


def _plans_in_words(plans: pd.DataFrame, prefix: str, before: Floats, data: Dataset) -> Any:
    """The person's own changes, and then those that follow from them."""
    rows = np.flatnonzero(plans[f"{prefix}status"].isin(WITH_PLAN))
    columns = {f"{prefix}to.{name}": feature for name, feature in data.features.items()}
    before, after = before[rows], encode(plans, columns)[rows]
    chosen = remove_links(data, before, after)
    own, induced = _changes_in_words(before, chosen, data), _changes_in_words(chosen, after, data)
    own[induced != ""] += ". As a result: " + induced[induced != ""]
    words = np.full(len(plans), None)
    words[rows] = own
    return pd.array(words, dtype="str")


def _changes_in_words(before: Floats, after: Floats, data: Dataset) -> np.ndarray:
    """Each distinct change is worded once, however many people make it."""
    words = np.full(len(before), "", dtype=object)
    for column, (name, feature) in enumerate(data.features.items()):
        rows = np.flatnonzero(changed(before[:, column], after[:, column]))
        which, distinct = pd.factorize(before[rows, column] + 1j * after[rows, column])
        starts, ends = (decode_values(part, feature) for part in (distinct.real, distinct.imag))
        phrases = [
            "".join(changes_in_words({name: start}, {name: end}, {name: feature}))
            for start, end in zip(starts, ends, strict=True)
        ]
        words[rows[words[rows] != ""]] += "; "
        words[rows] += np.array(phrases, dtype=object)[which]
    return words


def _text(column: pd.Series | None, plans: pd.DataFrame) -> pd.Series:
    values = None if column is None else column.array
    return pd.Series(values, index=plans.index, dtype="str")
