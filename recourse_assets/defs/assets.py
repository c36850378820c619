"""Each step of the graph as a Dagster asset."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import dagster as dg
from sqlalchemy.exc import OperationalError

from recourse_assets.config.sources import GivenFrame
from recourse_assets.defs.choosing import is_swept_along
from recourse_assets.defs.dagster_internals import Instance
from recourse_assets.defs.deployment import Deployment
from recourse_assets.defs.jobs import MISTAKE
from recourse_assets.defs.metadata import check_result, metadata_of
from recourse_assets.defs.partitions import names_in
from recourse_assets.defs.pool import LABELLING_POOL
from recourse_assets.defs.report_page import LINK
from recourse_assets.defs.resources import ARTIFACTS, HANDOVER, logged
from recourse_assets.defs.staleness import CURRENT, UP_TO_DATE
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.frames import preview_of
from recourse_assets.pipeline.graph import STEPS
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.recipes import Chunks, code_of, recipe_of
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.step import Check, Step
from recourse_assets.pipeline.unbought import free_labels_due, labels_without_buying
from recourse_assets.report.key_plots import key_plot
from recourse_assets.storage.artifacts import Artifact, ArtifactUnavailableError, Verdict

RETRIES = dg.RetryPolicy(max_retries=2, delay=1, backoff=dg.Backoff.EXPONENTIAL)
# An artifact can be unavailable for a moment, while another run is replacing it.
TRANSIENT = (OSError, OperationalError, ArtifactUnavailableError)


def pipeline_assets(deployment: Deployment) -> list[dg.AssetsDefinition]:
    return [_Asset(deployment, step).definition() for step in STEPS.values()]


@contextmanager
def working_on(
    deployment: Deployment, context: dg.OpExecutionContext, asset: str
) -> Iterator[Partition]:
    """The run's partition. A failure is recorded for the report, and retried if it may pass."""
    names = names_in(context.partition_key) if context.has_partition_key else []
    partition = Partition(deployment.project, *names)  # type: ignore[arg-type]
    watched = deployment.watcher(context)(f"{partition}: {asset}" if names else asset)
    partition = replace(partition, progress=logged(watched, context.log.info))
    if deployment.caveat:
        context.log.warning(deployment.caveat)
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


def check_spec(
    check: Check, asset: dg.AssetKey, partitions: dg.PartitionsDefinition | None
) -> dg.AssetCheckSpec:
    """With a result for each partition, so that one's pass doesn't hide another's warning."""
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return dg.AssetCheckSpec(
            check.name,
            asset=asset,
            description=check.description,
            blocking=check.blocking,
            partitions_def=partitions,
        )


def pool_of(deployment: Deployment) -> str | None:
    return deployment.name(LABELLING_POOL) if deployment.project.paid_labellers else None


@dataclass(frozen=True)
class _Asset:
    deployment: Deployment
    step: Step

    def definition(self) -> dg.AssetsDefinition:
        make = recipe_of(self.step).make
        return self._chunked(make) if isinstance(make, Chunks) else self._whole(make)

    @cached_property
    def _key(self) -> dg.AssetKey:
        return self.deployment.key(self.step.name)

    @cached_property
    def _checks(self) -> list[dg.AssetCheckSpec]:
        partitions = self.deployment.partitions.get(self.step.per)
        return [check_spec(each, self._key, partitions) for each in (*self.step.checks, UP_TO_DATE)]

    @property
    def _declaration(self) -> dict[str, Any]:
        return {
            "key": self._key,
            "description": self.step.description,
            "group_name": self.deployment.name(self.step.group),
            "code_version": code_of(self.step),
            "partitions_def": self.deployment.partitions.get(self.step.per),
            "check_specs": self._checks,
        }

    def _whole(self, make: Callable[[Scope], Artifact]) -> dg.AssetsDefinition:
        deployment, name = self.deployment, self.step.name
        deps: list[Any] = list(map(deployment.key, self.step.sources))
        reads_rows = name == "raw_dataset"
        if reads_rows:
            hosts = dict.fromkeys([*deployment.tables.values(), *deployment.applicants.values()])
            deps += [dg.AssetDep(key, partition_mapping=dg.AllPartitionMapping()) for key in hosts]

        @dg.asset(
            deps=deps,
            retry_policy=RETRIES,
            io_manager_key=deployment.name(ARTIFACTS),
            **self._declaration,
        )
        def whole(context: dg.AssetExecutionContext) -> Iterator[Any]:
            step = context.op_execution_context
            with working_on(deployment, step, name) as partition:
                self._read_free_labels(step, partition)
                given = self._with_hosts_rows(step, partition) if reads_rows else partition
                results = self._results(step, partition, make(Scope.of(given, name)))
            yield from results

        return whole

    def _chunked(self, make: Chunks) -> dg.AssetsDefinition:
        deployment, name = self.deployment, self.step.name
        handover, named = deployment.name(HANDOVER), deployment.name(name)
        after = {dep: dg.In(dg.Nothing) for dep in self.step.sources}
        outs = {"result": dg.Out(io_manager_key=deployment.name(ARTIFACTS))}
        outs |= {spec.get_python_identifier(): dg.Out(dg.Nothing) for spec in self._checks}

        def op(part: str, **options: Any) -> Any:
            return dg.op(name=f"{named}_{part}", retry_policy=RETRIES, **options)

        def split(context: dg.OpExecutionContext) -> Iterator[dg.DynamicOutput[Any]]:
            with working_on(deployment, context, name) as partition:
                left_out = self._is_left_out(context, partition)
                chunks = [] if left_out else make.split(Scope.of(partition, name))
            for rows in chunks:
                yield dg.DynamicOutput(rows, mapping_key=f"from_{rows[0]}")

        def work(context: dg.OpExecutionContext, rows: list[int]) -> Any:
            with working_on(deployment, context, name) as partition:
                return make.work(Scope.of(partition, name), (rows[0], rows[1]))

        def finish(context: dg.OpExecutionContext, receipts: list[Any]) -> Iterator[Any]:
            with working_on(deployment, context, name) as partition:
                if not receipts and self._is_left_out(context, partition):
                    artifact = labels_without_buying(partition)
                else:
                    artifact = make.finish(Scope.of(partition, name), receipts)
                results = self._results(context, partition, artifact)
            yield from results

        pool = pool_of(deployment) if self.step.spends else None
        first = op("split", ins=after, out=dg.DynamicOut(io_manager_key=handover))(split)
        each = op("chunk", out=dg.Out(io_manager_key=handover), pool=pool)(work)
        last = op("finish", out=outs)(finish)

        def chunked(**upstream: Any) -> Any:
            return dict(zip(outs, last(first(**upstream).map(each).collect()), strict=True))

        ins = {dep: dg.AssetIn(deployment.key(dep), dagster_type=dg.Nothing) for dep in after}
        return dg.graph_asset(ins=ins, **self._declaration)(chunked)

    def _is_left_out(self, context: dg.OpExecutionContext, partition: Partition) -> bool:
        spends = self.step.spends and partition.labeller_settings.can_spend
        return spends and is_swept_along(context, self._key, partition)

    def _with_hosts_rows(self, context: dg.OpExecutionContext, partition: Partition) -> Partition:
        """Loaded here, as inputs would all be loaded for every dataset."""
        project, dataset = partition.project, partition.dataset
        table, applicants = (
            GivenFrame(described(key), context.load_asset_value(key)) if key else None
            for key in (
                self.deployment.tables.get(dataset),
                self.deployment.applicants.get(dataset),
            )
        )
        config = project.config.with_frames(dataset, table, applicants)
        return replace(partition, project=replace(project, config=config))

    def _read_free_labels(self, context: dg.OpExecutionContext, partition: Partition) -> None:
        """The nightly jobs have no step that could buy labels, and so none that reads them."""
        if labels := free_labels_due(partition, self.step):
            context.log_event(
                dg.AssetMaterialization(
                    self.deployment.key(labels.key[0]),
                    partition=context.partition_key,
                    metadata=metadata_of(labels, {}),
                )
            )

    def _results(
        self, context: dg.OpExecutionContext, partition: Partition, artifact: Artifact
    ) -> Sequence[Any]:
        """Forgets any earlier failure, and gives what the UI shows."""
        artifact.store.clear_failure(artifact.key)
        name, caveat = self.step.name, self.deployment.caveat
        pictures = key_plot(artifact, partition.features)
        metadata = metadata_of(artifact, pictures, preview_of(partition, name))
        if name == "report" and isinstance(context.instance, Instance):
            metadata = {"open": dg.MetadataValue.url(LINK)} | metadata
        if caveat:
            metadata = {"warning": caveat} | metadata
        with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
            output = dg.Output(
                None, metadata=metadata, data_version=dg.DataVersion(artifact.version)
            )
        verdicts = {UP_TO_DATE.name: CURRENT, **artifact.checks}
        skipped = Verdict(True, f"Skipped: {artifact.skipped}")
        return [output, *(check_result(c, verdicts.get(c.name, skipped)) for c in self._checks)]


def described(asset: dg.AssetKey) -> str:
    return f"the asset {asset.to_user_string()}"
