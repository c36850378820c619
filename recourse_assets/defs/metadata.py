"""An artifact as the UI shows it."""

import base64
import json
from collections.abc import Mapping
from math import floor, isfinite, log10
from typing import Any

import dagster as dg
import pandas as pd

from recourse_assets.pipeline.tables import READ_FROM
from recourse_assets.storage.artifacts import Artifact, Verdict

PREVIEW_ROWS = 10
DIGITS = 4


def metadata_of(
    artifact: Artifact, pictures: Mapping[str, bytes], preview: pd.DataFrame | None = None
) -> dict[str, Any]:
    """`preview` is what to show the start of, in place of the first table."""
    metadata: dict[str, Any] = {"skipped": artifact.skipped} if artifact.skipped else {}
    if artifact.table_names:
        metadata |= _main_table(artifact, preview)
    for name, png in pictures.items():
        encoded = base64.b64encode(png).decode()
        metadata[name] = dg.MetadataValue.md(f"![{name}](data:image/png;base64,{encoded})")
    figures = {**artifact.facts, **artifact.this_run, READ_FROM: None}
    return {
        **metadata,
        **{name: rounded(value) for name, value in figures.items() if value is not None},
        "reused": artifact.reused,
        "folder": dg.MetadataValue.path(artifact.store.path(*artifact.key)),
    }


def rounded(value: Any) -> Any:
    """To a few significant digits, but never past the cents."""
    match value:
        case float() if value and isfinite(value):
            return round(value, max(2, DIGITS - 1 - floor(log10(abs(value)))))
        case dict():
            return {name: rounded(each) for name, each in value.items()}
        case list():
            return list(map(rounded, value))
    return value


def _main_table(artifact: Artifact, preview: pd.DataFrame | None) -> dict[str, Any]:
    table = artifact.table(artifact.table_names[0])
    shown = (table if preview is None else preview).head(PREVIEW_ROWS)
    # Through JSON, because Dagster takes no numpy values.
    rows = rounded(json.loads(shown.to_json(orient="records", date_format="iso")))
    return {
        "preview": dg.MetadataValue.table(list(map(dg.TableRecord, rows)), _schema(shown)),
        "dagster/row_count": len(table),
        "dagster/column_schema": _schema(table),
    }


def _schema(table: pd.DataFrame) -> dg.TableSchema:
    return dg.TableSchema([dg.TableColumn(name, str(table[name].dtype)) for name in table])


def check_result(spec: dg.AssetCheckSpec, verdict: Verdict) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=spec.asset_key,
        check_name=spec.name,
        passed=verdict.passed,
        severity=dg.AssetCheckSeverity.ERROR if spec.blocking else dg.AssetCheckSeverity.WARN,
        description=verdict.message,
    )
