"""An artifact as the UI shows it."""

import base64
import json
from collections.abc import Mapping
from typing import Any

import dagster as dg

from recourse_assets.storage.artifacts import Artifact, Verdict

PREVIEW_ROWS = 10


def metadata_of(artifact: Artifact, pictures: Mapping[str, bytes]) -> dict[str, Any]:
    metadata: dict[str, Any] = {
        "reused": artifact.reused,
        "folder": dg.MetadataValue.path(artifact.store.path(*artifact.key)),
        **{name: value for name, value in artifact.facts.items() if value is not None},
        **artifact.this_run,
    }
    if artifact.skipped:
        metadata["skipped"] = artifact.skipped
    if artifact.table_names:
        metadata |= _main_table(artifact)
    for name, png in pictures.items():
        encoded = base64.b64encode(png).decode()
        metadata[name] = dg.MetadataValue.md(f"![{name}](data:image/png;base64,{encoded})")
    return metadata


def _main_table(artifact: Artifact) -> dict[str, Any]:
    table = artifact.table(artifact.table_names[0])
    # Through JSON, because Dagster takes no numpy values.
    rows = json.loads(table.head(PREVIEW_ROWS).to_json(orient="records", date_format="iso"))
    schema = dg.TableSchema([dg.TableColumn(name, str(table[name].dtype)) for name in table])
    return {
        "dagster/row_count": len(table),
        "dagster/column_schema": schema,
        "preview": dg.MetadataValue.table([dg.TableRecord(row) for row in rows], schema),
    }


def check_result(spec: dg.AssetCheckSpec, artifact: Artifact) -> dg.AssetCheckResult:
    verdict = artifact.checks.get(spec.name) or Verdict(True, f"Skipped: {artifact.skipped}")
    return dg.AssetCheckResult(
        asset_key=spec.asset_key,
        check_name=spec.name,
        passed=verdict.passed,
        severity=dg.AssetCheckSeverity.ERROR if spec.blocking else dg.AssetCheckSeverity.WARN,
        description=verdict.message,
        metadata={"partition": " / ".join(artifact.key[1:])},
    )
