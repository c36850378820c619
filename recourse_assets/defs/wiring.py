"""Turning a pipeline step into a Dagster asset."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import dagster as dg
from sqlalchemy.exc import OperationalError

from recourse_assets.defs.metadata import check_result, metadata_of
from recourse_assets.defs.partitions import names_in
from recourse_assets.defs.resources import logged
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.chunks import ChunkedStep
from recourse_assets.pipeline.partition import Partition
from recourse_assets.storage.artifacts import Artifact, ArtifactUnavailableError

RESOURCES = {"project", "watcher"}
RETRIES = dg.RetryPolicy(max_retries=2, delay=1, backoff=dg.Backoff.EXPONENTIAL)
# An artifact can be unavailable for a moment, while another run is replacing it.
TRANSIENT = (OSError, OperationalError, ArtifactUnavailableError)
MISTAKE = "mistake"
"""In a failure's metadata: the user can put this right, and needs no traceback."""


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    blocking: bool = False


@contextmanager
def working_on(context: dg.OpExecutionContext, asset: str) -> Iterator[Partition]:
    """The run's partition. A failure is recorded for the report, and retried if it may pass."""
    names = names_in(context.partition_key) if context.has_partition_key else []
    at = Partition(context.resources.project, *names)  # type: ignore[arg-type]
    watched = context.resources.watcher(f"{at}: {asset}" if names else asset)
    at = replace(at, progress=logged(watched, context.log.info))
    try:
        yield at
    except Exception as error:
        expected = isinstance(error, (RecourseError, *TRANSIENT))
        message = str(error) if expected else f"{type(error).__name__}: {error}"
        at.project.artifacts.record_failure(at.key(asset), message)
        raise dg.Failure(
            message,
            metadata={MISTAKE: isinstance(error, RecourseError)},
            allow_retries=isinstance(error, TRANSIENT),
        ) from error


def asset_from(
    step: Callable[[Partition], Artifact],
    *,
    name: str,
    description: str,
    group: str,
    partitions: dg.PartitionsDefinition | None = None,
    deps: Sequence[str] = (),
    checks: Sequence[Check] = (),
    pool: str | None = None,
) -> dg.AssetsDefinition:
    specs = [
        dg.AssetCheckSpec(
            each.name, asset=name, description=each.description, blocking=each.blocking
        )
        for each in checks
    ]
    shared: dict[str, Any] = {
        "name": name,
        "description": description,
        "group_name": group,
        "partitions_def": partitions,
        "check_specs": specs,
    }
    if isinstance(step, ChunkedStep):
        return _chunked_asset(step, deps, pool, shared)

    @dg.asset(
        deps=deps, retry_policy=RETRIES, required_resource_keys=RESOURCES, pool=pool, **shared
    )
    def whole(context: dg.AssetExecutionContext) -> Iterator[Any]:
        with working_on(context.op_execution_context, name) as at:
            artifact = _succeeded(step(at))
        yield dg.MaterializeResult(
            metadata=metadata_of(artifact),
            data_version=dg.DataVersion(artifact.version),
            check_results=[check_result(spec, artifact) for spec in specs],
        )

    return whole


def _succeeded(artifact: Artifact) -> Artifact:
    artifact.store.clear_failure(artifact.key)
    return artifact


def _chunked_asset(
    step: ChunkedStep, deps: Sequence[str], pool: str | None, shared: dict[str, Any]
) -> dg.AssetsDefinition:
    name, specs = shared["name"], shared["check_specs"]
    op: dict[str, Any] = {"retry_policy": RETRIES, "required_resource_keys": RESOURCES}
    after = {dep: dg.In(dg.Nothing) for dep in deps}
    outputs = ["result", *(spec.get_python_identifier() for spec in specs)]

    @dg.op(name=f"{name}_split", ins=after, out=dg.DynamicOut(io_manager_key="handover"), **op)
    def split(context: dg.OpExecutionContext) -> Iterator[dg.DynamicOutput[Any]]:
        with working_on(context, name) as at:
            chunks = step.split(at)
        for rows in chunks:
            yield dg.DynamicOutput(rows, mapping_key=f"from_{rows[0]}")

    @dg.op(name=f"{name}_chunk", out=dg.Out(io_manager_key="handover"), pool=pool, **op)
    def work(context: dg.OpExecutionContext, rows: list[int]) -> Any:
        with working_on(context, name) as at:
            return step.work(at, (rows[0], rows[1]))

    @dg.op(name=f"{name}_finish", out={out: dg.Out(dg.Nothing) for out in outputs}, **op)
    def finish(context: dg.OpExecutionContext, receipts: list[Any]) -> Iterator[Any]:
        with working_on(context, name) as at:
            artifact = _succeeded(step.finish(at, receipts))
        version = dg.DataVersion(artifact.version)
        with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
            output = dg.Output(None, metadata=metadata_of(artifact), data_version=version)
        yield output
        yield from (check_result(spec, artifact) for spec in specs)

    def chunked(**upstream: Any) -> Any:
        results = finish(split(**upstream).map(work).collect())
        return dict(zip(outputs, results, strict=True))

    ins = {dep: dg.AssetIn(dagster_type=dg.Nothing) for dep in deps}
    return dg.graph_asset(ins=ins, **shared)(chunked)
