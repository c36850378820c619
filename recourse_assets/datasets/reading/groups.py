"""Each person's groups: from a column, from a formula, or as chances."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.config.formula_checks import variables_of
from recourse_assets.config.groups import ROUNDED_CHANCE, UNKNOWN, GroupAttribute
from recourse_assets.datasets.encoding import encode_values
from recourse_assets.datasets.reading.levels import read_levels
from recourse_assets.datasets.reading.roles import read_amounts
from recourse_assets.datasets.reading.table import Table
from recourse_assets.datasets.spelling import listed, matcher
from recourse_assets.errors import RecourseError
from recourse_assets.formulas.parsing import Formula, Node
from recourse_assets.formulas.program import evaluate
from recourse_assets.formulas.variables import Variable


class Groups(NamedTuple):
    """As `Dataset` holds them."""

    group: pd.Series | None
    other_groups: pd.DataFrame | None
    references: dict[str, str]


def read_groups(
    table: Table,
    config: DatasetConfig,
    X: pd.DataFrame,
    features: Mapping[str, Feature],
    known: Mapping[str, Any],
) -> Groups:
    """Of the attributes whose columns are there. `X` and `features` include the derived values.

    `known` are the attributes of the dataset's table, when this is another file.
    """
    columns: dict[str, pd.Series] = {}
    references: dict[str, str] = {}
    for name, attribute in config.attributes.items():
        if not all(column in table.cells for column in config.columns_of(attribute)):
            continue
        if attribute.probabilities:
            columns |= _chances(table, config, attribute)
            reference = None if attribute.reference is None else str(attribute.reference)
        else:
            earlier = sorted(known[name].dropna().unique()) if name in known else []
            if attribute.formula:
                levels = _by_formula(table, config, attribute, X, features)
            else:
                column = str(attribute.column)
                levels = read_levels(table, column, earlier, config.missing_codes(column))
                if (
                    earlier
                    and not attribute.others
                    and len(new := levels.categories[len(earlier) :])
                ):
                    table.note(f"the table has no group {listed(new)}.")
            reference = _reference(table, config, attribute, list(levels.categories))
            columns[name] = _labels(table, attribute, levels, reference)
        references |= {} if reference is None else {name: reference}
    group = columns.pop(config.first_known_attribute or "", None)
    return Groups(group, pd.DataFrame(columns) if columns else None, references)


def _reference(
    table: Table, config: DatasetConfig, attribute: GroupAttribute, names: Sequence[str]
) -> str | None:
    """As the column spells it."""
    if (wanted := attribute.reference) is None:
        return None
    if (found := matcher(names)(wanted)) is None:
        source = f"column {attribute.column!r}" if attribute.column else repr(attribute.name)
        key = f"the reference of {attribute.name!r}" if config.groups else "group.advantaged"
        raise RecourseError(
            f"{table.path}: {source} never holds {wanted!r}. Set {key} to one of {listed(names)}."
        )
    return found


def _labels(
    table: Table, attribute: GroupAttribute, levels: pd.Categorical, reference: str | None
) -> pd.Series:
    name, others = attribute.name, attribute.others
    table.note_rows(levels.isna(), f"{{}} had no {name!r}: group {others or UNKNOWN!r}.")
    labels = pd.Series(levels, name=name).astype("str")
    return labels.where(labels == reference, others) if others else labels.fillna(UNKNOWN)


def _chances(
    table: Table, config: DatasetConfig, attribute: GroupAttribute
) -> dict[str, pd.Series]:
    read = read_amounts(table, config, *attribute.reads)
    for column, chances in read.items():
        wrong = (chances < 0) | (chances > 1)
        table.refuse(column, wrong, "is not a probability. Give a share between 0 and 1.")
    total = np.sum(list(read.values()), axis=0)
    problem = f"and the other probabilities of {attribute.name!r} add up to more than 1."
    table.refuse(attribute.reads[0], total > 1 + ROUNDED_CHANCE, problem)
    lacking = f"{{}} lacked a probability of {attribute.name!r}: group {UNKNOWN!r}."
    table.note_rows(np.isnan(total), lacking)
    return dict(zip(attribute.stored_chances, map(pd.Series, read.values()), strict=True))


def _by_formula(
    table: Table,
    config: DatasetConfig,
    attribute: GroupAttribute,
    X: pd.DataFrame,
    features: Mapping[str, Feature],
) -> pd.Categorical:
    """A column that is no feature holds numbers, unless the formula compares it with text."""
    formula, variables = attribute.formula, variables_of(features)
    assert formula is not None
    values = {n: encode_values(X[n], features[n]) for n in formula.names if n in X}
    for column in config.columns_of(attribute):
        if texts := _compared_with(formula, column):
            levels = read_levels(table, column, texts, config.missing_codes(column))
            for text in set(texts) - set(levels.dropna()):
                table.note(f"{attribute.name!r} looks for {text!r}, which {column!r} never holds.")
            variables[column] = Variable(0, tuple(levels.categories))
            values[column] = np.where(levels.isna(), np.nan, levels.codes)
        else:
            values |= read_amounts(table, config, column)
    names = ("no", "yes") if formula.is_condition else tuple(dict.fromkeys(_results(formula.root)))
    gives = None if formula.is_condition else Variable(0, names)
    try:
        found = evaluate(formula, values, variables, gives)
    except RecourseError as error:
        raise RecourseError(f"The formula of the groups {attribute.name!r}: {error}") from error
    return pd.Categorical.from_codes(np.nan_to_num(found, nan=-1).astype(int), names)


def _compared_with(formula: Formula, name: str) -> list[str]:
    def texts(node: Node) -> Iterator[str]:
        if node.kind != "if" and ("name", name) in [(n.kind, n.text) for n in node.operands]:
            yield from (each.text for each in node.operands if each.kind == "text")
        for each in node.operands:
            yield from texts(each)

    return list(dict.fromkeys(texts(formula.root)))


def _results(node: Node) -> Iterator[str]:
    if node.kind == "text":
        yield node.text
    for branch in node.operands[1:] if node.kind == "if" else ():
        yield from _results(branch)
