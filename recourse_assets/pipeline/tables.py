"""`raw_dataset`: the table, the people to plan for, the schema and the frozen reference."""

from functools import cache
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset, People
from recourse_assets.datasets.loading import population, read_dataset, with_reference
from recourse_assets.datasets.reference import Reference
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.references import frozen_reference
from recourse_assets.storage.artifacts import Artifact, Contents
from recourse_assets.storage.fingerprints import code_version, file_digest

# The artifact's files. A later step names those it reads, and ignores changes to the others.
TABLE = ("table.parquet", "outcomes.parquet")
TABLE_DETAILS = "table_details.parquet"
PEOPLE = ("people.parquet", "people_details.parquet")
SCHEMA = "features.json"
REFERENCE = "reference.json"

_FEATURES = TypeAdapter(dict[str, Feature])
_READING_KEYS = {
    "target": True, "favourable": True, "features": True, "missing": True, "group": True,
    "id": True, "population": True, "holdout": True, "seed": True, "format": True,
    "derived": True, "actions": True, "allocation": {"cost_column"},
}  # fmt: skip


def raw_dataset(at: Partition) -> Artifact:
    settings = at.settings
    files = [file_digest(path) for path in (settings.path, settings.applicants) if path]
    read = cache(lambda: read_dataset(at.dataset, settings))
    reference = frozen_reference(at, read)
    keys = settings.model_dump(include=_READING_KEYS)  # type: ignore[arg-type]
    inputs = [files, keys, reference, code_version("datasets", "formulas", "pipeline/tables")]
    return at.refresh("raw_dataset", inputs, lambda: _contents(with_reference(read(), reference)))


def _contents(data: Dataset) -> Contents:
    people = population(data)
    return Contents(
        tables={
            "table": data.X,
            "outcomes": pd.DataFrame({"y": data.y, "holdout": data.holdout}),
            "table_details": _details(data.people()),
            "people": people.X,
            "people_details": _details(people),
        },
        files={
            SCHEMA: _FEATURES.dump_json(dict(data.features)),
            REFERENCE: data.reference.model_dump_json().encode(),
        },
        facts={
            "rows": len(data.X),
            "features": len(data.features),
            "favourable_share": data.y.mean(),
            "holdout_rows": data.holdout.sum(),
            "people": len(people.X),
            "advantaged": data.advantaged,
            "notes": list(dict.fromkeys([*data.notes, *people.notes])),
        },
    )


def _details(people: People) -> pd.DataFrame:
    columns = {"ids": people.ids, "group": people.group, "money": people.money}
    given = {name: column for name, column in columns.items() if column is not None}
    return pd.DataFrame(given, index=people.X.index)


def stored_dataset(at: Partition) -> Dataset:
    raw = at.get("raw_dataset")
    outcomes = raw.table("outcomes")
    return Dataset(
        name=at.dataset,
        config=at.settings,
        features=_FEATURES.validate_json(raw.file(SCHEMA)),
        X=raw.table("table"),
        y=outcomes["y"],
        holdout=outcomes["holdout"],
        reference=Reference.model_validate_json(raw.file(REFERENCE)),
        advantaged=raw.facts["advantaged"],
        **raw.table("table_details"),
    )


def stored_people(at: Partition, rows: slice = slice(None)) -> People:
    raw = at.get("raw_dataset")
    return People(raw.table("people").iloc[rows], **raw.table("people_details").iloc[rows])


def schema_of(raw: Artifact, *keys: str) -> dict[str, dict[str, Any]]:
    """Just these keys of each feature, for the fingerprint of a step that uses no others."""
    features = _FEATURES.validate_json(raw.file(SCHEMA))
    return {name: feature.model_dump(include=set(keys)) for name, feature in features.items()}
