"""Sources of edges for the comparison graph. None looks at all n² pairs to return a few.

They draw from `RandomState`, whose streams NumPy promises never to change.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np
import pandas as pd
from numpy.random import RandomState

from recourse_assets.arrays import Ints, Mask
from recourse_assets.config.comparisons import Tree

CANDIDATE_PATHS = 3
Edges = Ints
"""One row an edge, holding the row numbers of two recourses."""


def spanning_tree(nodes: int, algorithm: Tree, rng: RandomState) -> Edges:
    """A tree's edges, in the order that the algorithm finds them."""
    import networkx as nx

    if nodes < 2:
        return np.empty((0, 2), dtype=np.int64)
    if algorithm == "random":
        tree = nx.from_prufer_sequence(rng.randint(nodes, size=nodes - 2).tolist())
        return rng.permutation(np.array(sorted(map(sorted, tree.edges))))
    # A few random paths through all nodes stand in for the complete graph.
    candidates = nx.Graph()
    for _ in range(CANDIDATE_PATHS):
        path = rng.permutation(nodes).tolist()
        weights = rng.random_sample(nodes - 1).tolist()
        candidates.add_weighted_edges_from(zip(path, path[1:], weights, strict=False))
    return np.array(list(nx.minimum_spanning_edges(candidates, algorithm, data=False)))


def start_twins(recourses: pd.DataFrame, rng: RandomState) -> Iterator[Edges]:
    """The same step from two starts: first for the same person, then for any two."""
    change = recourses["change"].to_numpy()
    varied = recourses[recourses.groupby("step")["change"].transform("nunique") > 1]
    for edges in _twins(varied, "step", recourses, rng):
        yield edges[change[edges[:, 0]] != change[edges[:, 1]]]


def context_twins(recourses: pd.DataFrame, rng: RandomState) -> Iterator[Edges]:
    """The same change for two people: first those one feature apart, then any two."""
    return _twins(recourses, "change", recourses, rng)


def random_edges(nodes: int, rng: RandomState) -> Iterator[Edges]:
    """Every pair in the end, in rounds that give each node two more edges."""
    ring = rng.permutation(nodes)
    for offset in rng.permutation(nodes // 2) + 1:
        yield rng.permutation(np.column_stack([ring, np.roll(ring, offset)]))


def _twins(
    members: pd.DataFrame, shared: str, recourses: pd.DataFrame, rng: RandomState
) -> Iterator[Edges]:
    kin = members.groupby(["family", shared]).ngroup()
    close = np.concatenate([np.empty((0, 2), dtype=np.int64), *_within_groups(kin, rng)])
    yield rng.permutation(close[_one_feature_apart(recourses, close)])
    yield from _within_groups(members[shared], rng)


def _within_groups(groups: pd.Series, rng: RandomState) -> Iterator[Edges]:
    """All pairs that share a group, in rounds that spread evenly over the members."""
    order = np.lexsort((rng.random_sample(len(groups)), groups.to_numpy()))
    members, group = groups.index.to_numpy()[order], groups.to_numpy()[order]
    for offset in count(1):
        same = group[offset:] == group[:-offset]
        if not same.any():
            return
        yield rng.permutation(np.column_stack([members[:-offset], members[offset:]])[same])


def _one_feature_apart(recourses: pd.DataFrame, edges: Edges) -> Mask:
    differences = np.zeros(len(edges), dtype=int)
    for column in recourses.columns[recourses.columns.str.startswith("from.")]:
        codes, _ = pd.factorize(recourses[column])
        differences += codes[edges[:, 0]] != codes[edges[:, 1]]
    return differences == 1
