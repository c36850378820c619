"""Each step of the graph as a Dagster asset."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import dagster as dg
from sqlalchemy.exc import OperationalError

from recourse_assets.defs.metadata import check_result, metadata_of
from recourse_assets.defs.partitions import Partitions, names_in
from recourse_assets.defs.resources import logged
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.graph import STEPS
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.recipes import Chunks, code_of, recipe_of
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.step import Step
from recourse_assets.report.key_plots import key_plot
from recourse_assets.storage.artifacts import Artifact, ArtifactUnavailableError

LABELLING_POOL = "labelling"
RESOURCES = {"project", "watcher"}
RETRIES = dg.RetryPolicy(max_retries=2, delay=1, backoff=dg.Backoff.EXPONENTIAL)
# An artifact can be unavailable for a moment, while another run is replacing it.
TRANSIENT = (OSError, OperationalError, ArtifactUnavailableError)
MISTAKE = "mistake"
"""In a failure's metadata: the user can put this right, and needs no traceback."""


def pipeline_assets(partitions: Partitions) -> list[dg.AssetsDefinition]:
    return [_asset(step, partitions.get(step.per)) for step in STEPS.values()]


@contextmanager
def working_on(context: dg.OpExecutionContext, asset: str) -> Iterator[Partition]:
    """The run's partition. A failure is recorded for the report, and retried if it may pass."""
    names = names_in(context.partition_key) if context.has_partition_key else []
    partition = Partition(context.resources.project, *names)  # type: ignore[arg-type]
    watched = context.resources.watcher(f"{partition}: {asset}" if names else asset)
    partition = replace(partition, progress=logged(watched, context.log.info))
    try:
        yield partition
    except Exception as error:
        expected = isinstance(error, (RecourseError, *TRANSIENT))
        message = str(error) if expected else f"{type(error).__name__}: {error}"
        partition.project.artifacts.record_failure(partition.key(asset), message)
        raise dg.Failure(
            message,
            metadata={MISTAKE: isinstance(error, RecourseError)},
            allow_retries=isinstance(error, TRANSIENT),
        ) from error


def _asset(step: Step, partitions: dg.PartitionsDefinition | None) -> dg.AssetsDefinition:
    name, make = step.name, recipe_of(step).make
    pool = LABELLING_POOL if step.spends else None
    specs = [
        dg.AssetCheckSpec(
            each.name, asset=name, description=each.description, blocking=each.blocking
        )
        for each in step.checks
    ]
    shared: dict[str, Any] = {
        "name": name,
        "description": step.description,
        "group_name": step.group,
        "code_version": code_of(step),
        "partitions_def": partitions,
        "check_specs": specs,
    }
    if isinstance(make, Chunks):
        return _chunked_asset(make, step.sources, pool, shared)

    @dg.asset(
        deps=step.sources,
        retry_policy=RETRIES,
        required_resource_keys=RESOURCES,
        pool=pool,
        **shared,
    )
    def whole(context: dg.AssetExecutionContext) -> Iterator[Any]:
        with working_on(context.op_execution_context, name) as partition:
            artifact = make(Scope.of(partition, name))
            metadata = _succeeded(partition, artifact)
        yield dg.MaterializeResult(
            metadata=metadata,
            data_version=dg.DataVersion(artifact.version),
            check_results=[check_result(spec, artifact) for spec in specs],
        )

    return whole


def _succeeded(partition: Partition, artifact: Artifact) -> dict[str, Any]:
    """Forgets any earlier failure, and gives what the UI shows."""
    artifact.store.clear_failure(artifact.key)
    return metadata_of(artifact, key_plot(artifact, partition.features))


def _chunked_asset(
    make: Chunks, deps: Sequence[str], pool: str | None, shared: dict[str, Any]
) -> dg.AssetsDefinition:
    name, specs = shared["name"], shared["check_specs"]
    op: dict[str, Any] = {"retry_policy": RETRIES, "required_resource_keys": RESOURCES}
    after = {dep: dg.In(dg.Nothing) for dep in deps}
    outputs = ["result", *(spec.get_python_identifier() for spec in specs)]

    @dg.op(name=f"{name}_split", ins=after, out=dg.DynamicOut(io_manager_key="handover"), **op)
    def split(context: dg.OpExecutionContext) -> Iterator[dg.DynamicOutput[Any]]:
        with working_on(context, name) as partition:
            chunks = make.split(Scope.of(partition, name))
        for rows in chunks:
            yield dg.DynamicOutput(rows, mapping_key=f"from_{rows[0]}")

    @dg.op(name=f"{name}_chunk", out=dg.Out(io_manager_key="handover"), pool=pool, **op)
    def work(context: dg.OpExecutionContext, rows: list[int]) -> Any:
        with working_on(context, name) as partition:
            return make.work(Scope.of(partition, name), (rows[0], rows[1]))

    @dg.op(name=f"{name}_finish", out={out: dg.Out(dg.Nothing) for out in outputs}, **op)
    def finish(context: dg.OpExecutionContext, receipts: list[Any]) -> Iterator[Any]:
        with working_on(context, name) as partition:
            artifact = make.finish(Scope.of(partition, name), receipts)
            metadata = _succeeded(partition, artifact)
        version = dg.DataVersion(artifact.version)
        with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
            output = dg.Output(None, metadata=metadata, data_version=version)
        yield output
        yield from (check_result(spec, artifact) for spec in specs)

    def chunked(**upstream: Any) -> Any:
        results = finish(split(**upstream).map(work).collect())
        return dict(zip(outputs, results, strict=True))

    ins = {dep: dg.AssetIn(dagster_type=dg.Nothing) for dep in deps}
    return dg.graph_asset(ins=ins, **shared)(chunked)
