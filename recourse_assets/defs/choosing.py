"""Telling a launch that picks something dear from one that merely covers everything."""

import dagster as dg

from recourse_assets.defs.dagster_internals import backfilled_with
from recourse_assets.defs.partitions import names_in, partition_key
from recourse_assets.pipeline.partition import Partition


def is_swept_along(context: dg.OpExecutionContext, asset: dg.AssetKey, paid: Partition) -> bool:
    """Whether a paid labeller is in a backfill of all the labellers, or of all that are missing.

    Only the built-in ones are counted, since the config may have gained others since the launch.
    """
    config = paid.project.config
    covered = {key for key in backfilled_with(context, asset) if names_in(key)[0] == paid.dataset}
    names = config.labellers.keys() - set(paid.project.paid_labellers)
    built_in = names - set(config.own_labellers)
    free = {partition_key(paid.dataset, name) for name in built_in or names}
    if free.isdisjoint(covered):
        return False
    return free <= covered | set(context.instance.get_materialized_partitions(asset))
