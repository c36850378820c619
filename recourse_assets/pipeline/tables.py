"""`raw_dataset`: the table, the people to plan for, the schema and the frozen reference."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from recourse_assets.arrays import Ints
from recourse_assets.config.sources import Query, Source
from recourse_assets.datasets.dataset import Dataset, People
from recourse_assets.datasets.loading import (
    dataset_from_cells,
    people_columns,
    people_from_cells,
    population,
    table_columns,
    table_source,
    with_reference,
)
from recourse_assets.datasets.reading.sources import snapshot
from recourse_assets.datasets.recorded import recorded_rows
from recourse_assets.datasets.reference import Reference
from recourse_assets.pipeline.graph import REFERENCE, SCHEMA
from recourse_assets.pipeline.narrowing import Withheld
from recourse_assets.pipeline.partition import FEATURES, Partition
from recourse_assets.pipeline.recipes import Recipe, fingerprint_of, refresh
from recourse_assets.pipeline.references import frozen_reference
from recourse_assets.pipeline.scope import Scope
from recourse_assets.storage.artifacts import Artifact, Contents
from recourse_assets.storage.fingerprints import file_digest, fingerprint

READ_FROM = "read_from"
OTHER_GROUPS = "groups."
"""What their columns begin with, among the details."""


def _raw_dataset(scope: Scope) -> Artifact:
    name, config, origin = scope.dataset, scope.settings, read_from(scope)
    table = snapshot(table_source(name, config), config.format, table_columns(config))
    source = config.applicants_source
    applicants = snapshot(source, config.format, people_columns(config)) if source else None
    read = cache(lambda: dataset_from_cells(name, config, table.table()))
    reference = frozen_reference(scope, read)

    def build() -> Contents:
        data = with_reference(read(), reference)
        people = people_from_cells(applicants.table(), data) if applicants else population(data)
        contents = _contents(data, people)
        return replace(contents, facts={**contents.facts, READ_FROM: origin})

    return refresh(scope, build, origin, reference, table.digest, applicants and applicants.digest)


def read_from(scope: Scope) -> dict[str, str | None]:
    """What can be watched for changes without fetching any rows."""
    sources = {"table": scope.settings.table_source, "applicants": scope.settings.applicants_source}
    return {"settings": fingerprint_of(scope)} | {
        name: _mark_of(source) if source else None for name, source in sources.items()
    }


def _mark_of(source: Source) -> str:
    """What a local file holds. Of any other source, only which one it is."""
    if isinstance(source, Path) and not source.is_dir():
        return file_digest(source)
    return fingerprint(source if isinstance(source, Query) else str(source))


RAW_DATASET = Recipe(_raw_dataset)


def _contents(data: Dataset, people: People) -> Contents:
    return Contents(
        tables={
            "table": data.X,
            "outcomes": pd.DataFrame({"y": data.y, "holdout": data.holdout}),
            "table_details": _details(data.people()),
            "people": people.X,
            "people_details": _details(people),
            "recorded_scores": _recorded_scores(data, people),
        },
        files={
            SCHEMA: FEATURES.dump_json(dict(data.features)),
            REFERENCE: data.reference.model_dump_json().encode(),
        },
        facts={
            "rows": len(data.X),
            "features": len(data.features),
            "favourable_share": data.y.mean(),
            "holdout_rows": data.holdout.sum(),
            "people": len(people.X),
            "advantaged": data.advantaged,
            "references": data.references,
            "notes": list(dict.fromkeys([*data.notes, *people.notes])),
        },
    )


def _recorded_scores(data: Dataset, people: People) -> pd.DataFrame:
    """Apart from the rest, so that the classifier depends on applicants only if they have one."""
    parts = [recorded_rows(data.people(), "the table")]
    if data.config.applicants_source:
        parts.append(recorded_rows(people, "the applicants"))
    return pd.concat([part for part in parts if len(part)] or [pd.DataFrame()])


def _details(people: People) -> pd.DataFrame:
    columns = {"ids": people.ids, "group": people.group, "money": people.money}
    given = {name: column for name, column in columns.items() if column is not None}
    if people.other_groups is not None:
        given |= people.other_groups.add_prefix(OTHER_GROUPS).items()
    return pd.DataFrame(given, index=people.X.index)


def _fields(table: pd.DataFrame) -> dict[str, Any]:
    """Stored columns, as fields of a `Dataset` or of `People`."""
    groups = {n: n.removeprefix(OTHER_GROUPS) for n in table if n.startswith(OTHER_GROUPS)}
    fields = dict(table.drop(columns=list(groups)).items())
    return fields | ({"other_groups": table[list(groups)].rename(columns=groups)} if groups else {})


def stored_dataset(partition: Partition) -> Dataset:
    """A step that doesn't declare the table is spared loading it, and can't read it."""
    raw = partition.get("raw_dataset")

    def columns(table: str, *names: str) -> dict[str, Any]:
        if table in raw.table_names:
            return _fields(raw.table(table))
        return {name: Withheld(f"the table {table!r}") for name in names}

    return Dataset(
        name=partition.dataset,
        config=partition.settings,
        features=partition.features(),
        X=raw.table("table") if "table" in raw.table_names else Withheld("the table"),
        reference=Reference.model_validate_json(raw.file(REFERENCE)),
        advantaged=raw.facts["advantaged"],
        **columns("outcomes", "y", "holdout"),
        **columns("table_details", "ids", "group", "money", "other_groups"),
    )


def stored_people(partition: Partition, rows: slice | Ints = slice(None)) -> People:
    raw = partition.get("raw_dataset")
    return People(raw.table("people").iloc[rows], **_fields(raw.table("people_details").iloc[rows]))
