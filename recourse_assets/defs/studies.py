"""The papers' experiments, as one asset with a partition for each. No other job includes it."""

from pathlib import Path
from typing import Any, Self

import dagster as dg
from pydantic import Field

from recourse_assets.defs.assets import LABELLING_POOL, RESOURCES, RETRIES, working_on
from recourse_assets.defs.metadata import metadata_of
from recourse_assets.studies.catalogue import STUDIES
from recourse_assets.studies.request import Request
from recourse_assets.studies.running import ASSET, run_study

JOB = "run_study"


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


@dg.asset(
    name=ASSET,
    description="An experiment of the two papers, with their numbers quoted beside ours.",
    group_name="studies",
    partitions_def=dg.StaticPartitionsDefinition(list(STUDIES)),
    required_resource_keys=RESOURCES,
    retry_policy=RETRIES,
    pool=LABELLING_POOL,
)
def study(context: dg.AssetExecutionContext, config: StudyConfig) -> dg.MaterializeResult[None]:
    with working_on(context.op_execution_context, ASSET) as partition:
        request = config.request(context.partition_key)
        artifact = run_study(
            partition.project, request, buy=config.buy, progress=partition.progress
        )
        artifact.store.clear_failure(artifact.key)
    pictures = {n: artifact.file(n) for n in artifact.manifest.digests if n.endswith(".png")}
    version = dg.DataVersion(artifact.version)
    return dg.MaterializeResult(metadata=metadata_of(artifact, pictures), data_version=version)


study_job = dg.define_asset_job(JOB, [ASSET])


def run_config(request: Request, buy: bool) -> dict[str, Any]:
    return {"ops": {ASSET: {"config": StudyConfig.of(request, buy).model_dump()}}}
