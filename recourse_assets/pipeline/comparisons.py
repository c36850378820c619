"""`synthetic_recourses` and `comparison_graph`."""

import base64
import io
from typing import Literal

import pandas as pd
from pydantic import BaseModel

from recourse_assets.comparisons import graph, synthetic
from recourse_assets.config.comparisons import ComparisonSettings
from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.tables import REFERENCE, schema_of, stored_dataset
from recourse_assets.storage.artifacts import Artifact, Contents, Verdict
from recourse_assets.storage.fingerprints import code_version, fingerprint

_SIZE_KEYS = {"recourses", "connectivity", "min_degree"}


class _KeptGraph(BaseModel):
    """A graph that has grown depends on its past, so it is kept with the answers about it."""

    format_version: Literal[1] = 1
    size: str
    parquet_base64: bytes

    def edges(self) -> pd.DataFrame:
        return pd.read_parquet(io.BytesIO(base64.b64decode(self.parquet_base64)))


def synthetic_recourses(at: Partition) -> Artifact:
    raw = at.get("raw_dataset")
    # The same series gives the same recourses, however many are asked for.
    directions = sorted(schema_of(raw, "synthetic").items())
    series = fingerprint(raw.version_of(REFERENCE), directions, at.settings.seed)

    def build() -> Contents:
        recourses = synthetic.synthetic_recourses(stored_dataset(at))
        return Contents({"recourses": recourses}, facts={"series": series, "count": len(recourses)})

    inputs = [series, at.settings.comparisons.recourses, code_version("comparisons/synthetic")]
    return at.refresh("synthetic_recourses", inputs, build)


def comparison_graph(at: Partition) -> Artifact:
    recourses, settings = at.get("synthetic_recourses"), at.settings.comparisons

    def build() -> Contents:
        edges, nodes = _kept_or_grown(at, recourses, settings), recourses.facts["count"]
        connected = graph.is_connected(edges, nodes)
        verdict = f"{len(edges):,} pairs {'join' if connected else 'do not join'} all recourses."
        return Contents(
            {"edges": edges},
            facts={"pairs": len(edges), "kinds": edges["kind"].value_counts().to_dict()},
            checks={"graph_connected": Verdict(connected, verdict)},
        )

    inputs = [recourses.version, settings, code_version("comparisons/graph", "comparisons/edges")]
    return at.refresh("comparison_graph", inputs, build)


def _kept_or_grown(
    at: Partition, recourses: Artifact, settings: ComparisonSettings
) -> pd.DataFrame:
    shape = [settings.tree, settings.start_twins, settings.context_twins]
    key = f"graph/{at.dataset}/{fingerprint(recourses.facts['series'], shape)}"
    size = fingerprint(recourses.facts["count"], settings.model_dump(include=_SIZE_KEYS))
    with at.project.label_store() as store:
        # Every edition counts, so that trying a smaller graph never loses a pair that was paid for.
        editions = [_KeptGraph.model_validate_json(each) for each in store.frozen_history(key)]
        if kept := next((each for each in editions if each.size == size), None):
            return kept.edges()
        previous = max((each.edges() for each in editions), key=len, default=None)
        edges = graph.comparison_graph(
            recourses.table("recourses"), settings, at.settings.seed, previous
        )
        grown = _KeptGraph(size=size, parquet_base64=base64.b64encode(edges.to_parquet()))
        store.replace_frozen(key, grown.model_dump_json())
    return grown.edges()


def stored_pairs(at: Partition, limit: int | None, start: int = 0) -> pd.DataFrame:
    """The graph's pairs from `start` up to `limit`, unlabelled."""
    edges = at.get("comparison_graph").table("edges").iloc[start:limit]
    return graph.pairs_of(at.get("synthetic_recourses").table("recourses"), edges)
