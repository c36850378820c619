"""The papers' experiments, as one asset with a partition for each. No other job includes it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import dagster as dg
from pydantic import Field

from recourse_assets.defs.assets import RETRIES, check_spec, pool_of, working_on
from recourse_assets.defs.dagster_internals import backfilled_with
from recourse_assets.defs.deployment import Deployment
from recourse_assets.defs.metadata import check_result, metadata_of
from recourse_assets.defs.resources import ARTIFACTS
from recourse_assets.pipeline.project import Project
from recourse_assets.pipeline.step import Check
from recourse_assets.storage.artifacts import Verdict
from recourse_assets.studies.catalogue import STUDIES
from recourse_assets.studies.request import Request
from recourse_assets.studies.running import ASSET, run_study, unpaid

JOB = "run_study"
WAS_RUN = Check("was_run", "It was neither left out of its launch nor skipped.")


class StudyConfig(dg.Config):
    full: bool = Field(default=False, description="Use the paper's sizes.")
    labellers: list[str] = Field(default=[], description="Default: the study's free ones.")
    datasets: list[str] = Field(default=[], description="Default: the paper's.")
    answers: list[str] = Field(default=[], description="For humans: pair files that people filled.")
    experts: str = Field(default="", description="For humans: a file of experts' answers.")
    buy: bool = Field(default=False, description="Without it, a paid study fails with its price.")

    @classmethod
    def of(cls, request: Request, buy: bool) -> Self:
        return cls(
            full=request.full,
            labellers=list(request.labellers),
            datasets=list(request.datasets),
            answers=list(map(str, request.answers)),
            experts=str(request.experts or ""),
            buy=buy,
        )

    def request(self, name: str) -> Request:
        files = tuple(map(Path, self.answers)), Path(self.experts) if self.experts else None
        return Request(name, self.full, tuple(self.labellers), tuple(self.datasets), *files)


def study_asset(deployment: Deployment) -> dg.AssetsDefinition:
    key, partitions = dg.AssetKey(ASSET), dg.StaticPartitionsDefinition(list(STUDIES))
    was_run = check_spec(WAS_RUN, key, partitions)

    def result(skipped: str | None, **shown: Any) -> dg.MaterializeResult[None]:
        verdict = Verdict(not skipped, skipped or "It was run.")
        return dg.MaterializeResult(check_results=[check_result(was_run, verdict)], **shown)

    @dg.asset(
        key=key,
        description="An experiment of the two papers, with their numbers quoted beside ours.",
        group_name="studies",
        partitions_def=partitions,
        check_specs=[was_run],
        io_manager_key=ARTIFACTS,
        retry_policy=RETRIES,
        pool=pool_of(deployment),
    )
    def study(context: dg.AssetExecutionContext, config: StudyConfig) -> Iterator[Any]:
        step = context.op_execution_context
        with working_on(deployment, step, ASSET) as partition:
            request = config.request(context.partition_key)
            if not config.buy and _covers_every_study(step, key):
                reason = _left_out(partition.project, request)
                yield result(reason, metadata={"skipped": reason})
                return
            artifact = run_study(
                partition.project, request, buy=config.buy, progress=partition.progress
            )
            artifact.store.clear_failure(artifact.key)
        pictures = {n: artifact.file(n) for n in artifact.manifest.digests if n.endswith(".png")}
        shown, version = metadata_of(artifact, pictures), dg.DataVersion(artifact.version)
        yield result(artifact.skipped, metadata=shown, data_version=version)

    return study


def _covers_every_study(context: dg.OpExecutionContext, key: dg.AssetKey) -> bool:
    return backfilled_with(context, key) >= STUDIES.keys()


def _left_out(project: Project, request: Request) -> str:
    prices = unpaid(project, request).values() if request.labellers else ()
    return (
        f"{request.name} was not run, because the launch covered every study. It would cost about "
        f"${sum(price.dollars for price in prices):,.2f} in answers, and can compute for minutes. "
        f"To run it, launch again and pick it alone, or use `{request.command()}`."
    )


study_job = dg.define_asset_job(
    JOB, [ASSET], description="One experiment of the two papers. Buys only with `buy: true`."
)


def run_config(request: Request, buy: bool) -> dict[str, Any]:
    return {"ops": {ASSET: {"config": StudyConfig.of(request, buy).model_dump()}}}
