"""`comparison_graph`: which recourses are compared."""

import base64
import io
from typing import Literal

import pandas as pd
from pydantic import BaseModel

from recourse_assets.comparisons import graph
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.recipes import Recipe, storing
from recourse_assets.pipeline.scope import Scope
from recourse_assets.storage.artifacts import Artifact, Contents, Verdict
from recourse_assets.storage.fingerprints import fingerprint

_SIZE_KEYS = {"recourses", "connectivity", "min_degree"}


class _KeptGraph(BaseModel):
    """A graph that has grown depends on its past, so it is kept with the answers about it."""

    format_version: Literal[1] = 1
    size: str
    parquet_base64: bytes

    def edges(self) -> pd.DataFrame:
        return pd.read_parquet(io.BytesIO(base64.b64decode(self.parquet_base64)))


def _graph(scope: Scope) -> Contents:
    recourses = scope.get("synthetic_recourses")
    edges = _kept_or_grown(scope, recourses)
    connected = graph.is_connected(edges, recourses.facts["count"])
    verdict = f"{len(edges):,} pairs {'join' if connected else 'do not join'} all recourses."
    return Contents(
        {"edges": edges},
        facts={"pairs": len(edges), "kinds": edges["kind"].value_counts().to_dict()},
        checks={"graph_connected": Verdict(connected, verdict)},
    )


COMPARISON_GRAPH = Recipe(
    storing(_graph), skip=lambda scope: scope.get("synthetic_recourses").skipped
)


def _kept_or_grown(partition: Partition, recourses: Artifact) -> pd.DataFrame:
    settings = partition.settings.comparisons
    shape = [settings.tree, settings.start_twins, settings.context_twins]
    key = f"graph/{partition.dataset}/{fingerprint(recourses.facts['series'], shape)}"
    size = fingerprint(recourses.facts["count"], settings.model_dump(include=_SIZE_KEYS))
    with partition.project.label_store() as store:
        # Every edition counts, so that trying a smaller graph never loses a pair that was paid for.
        editions = [_KeptGraph.model_validate_json(each) for each in store.frozen_history(key)]
        if kept := next((each for each in editions if each.size == size), None):
            return kept.edges()
        previous = max((each.edges() for each in editions), key=len, default=None)
        edges = graph.comparison_graph(
            recourses.table("recourses"), settings, partition.settings.seed, previous
        )
        grown = _KeptGraph(size=size, parquet_base64=base64.b64encode(edges.to_parquet()))
        store.replace_frozen(key, grown.model_dump_json())
    return grown.edges()


def stored_recourses(partition: Partition) -> pd.DataFrame:
    return _unskipped(partition, "synthetic_recourses").table("recourses")


def stored_pairs(partition: Partition, limit: int | None, start: int = 0) -> pd.DataFrame:
    """The graph's pairs from `start` up to `limit`, unlabelled."""
    edges = _unskipped(partition, "comparison_graph").table("edges").iloc[start:limit]
    return graph.pairs_of(stored_recourses(partition), edges)


def _unskipped(partition: Partition, asset: str) -> Artifact:
    if (artifact := partition.get(asset)).skipped:
        raise RecourseError(artifact.skipped)
    return artifact
