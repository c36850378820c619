"""Which recourses are compared with which, and in what order."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from numpy.random import RandomState

from recourse_assets.arrays import Ints
from recourse_assets.comparisons.edges import (
    Edges,
    context_twins,
    random_edges,
    spanning_tree,
    start_twins,
)
from recourse_assets.comparisons.pairs import side
from recourse_assets.config.comparisons import ComparisonSettings, Tree


def comparison_graph(
    recourses: pd.DataFrame,
    settings: ComparisonSettings,
    seed: int,
    previous: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A connected graph, as edges `a` and `b` (row numbers of `recourses`) with their `kind`.

    The kinds are interleaved, so every prefix holds them in the shares that `settings` gives,
    for as long as twins last. `previous`, a graph on the same list of recourses at another
    length, stays at the front, less any edge to a recourse that is gone.
    """
    recourses = recourses.reset_index(drop=True)
    nodes = len(recourses)
    if previous is not None:
        previous = previous[(previous["a"] < nodes) & (previous["b"] < nodes)]
    kept = _ends(previous) if previous is not None else np.empty((0, 2), dtype=np.int64)
    graph = _Graph(nodes, kept)
    tree_rng, start_rng, context_rng, fill_rng, side_rng = (
        RandomState([seed % 2**32, len(kept), stream]) for stream in range(5)
    )
    target = settings.pairs_among(nodes)
    tree = graph.add([_joining_tree(nodes, kept, settings.tree, tree_rng)], nodes)

    twin_share = settings.start_twins + settings.context_twins
    room = min(target - len(kept), (target - graph.size) / twin_share) if twin_share else 0
    start = graph.add(start_twins(recourses, start_rng), int(room * settings.start_twins))
    context = graph.add(context_twins(recourses, context_rng), int(room * settings.context_twins))
    for_degree = graph.add(graph.up_to_degree(settings.min_degree or 0, fill_rng), nodes**2)
    rest = graph.add(random_edges(nodes, fill_rng), target - graph.size)

    added = _interleaved(
        side_rng,
        random=(np.concatenate([tree, for_degree, rest]), 1 - twin_share),
        start=(start, settings.start_twins),
        context=(context, settings.context_twins),
    )
    return added if previous is None else pd.concat([previous, added], ignore_index=True)


def is_connected(edges: pd.DataFrame, n: int) -> bool:
    """Whether the edges link all of `n` recourses, so that their costs share one scale."""
    return len(np.unique(_components(n, _ends(edges)))) <= 1


def pairs_of(
    recourses: pd.DataFrame, edges: pd.DataFrame, limit: int | None = None
) -> pd.DataFrame:
    """The first `limit` edges as unlabelled pairs. An id names the two recourses."""
    edges = edges.iloc[:limit].reset_index(drop=True)
    # The letters keep a spreadsheet from reading an id as a date.
    ids = "r" + edges["a"].astype(str) + "-r" + edges["b"].astype(str)
    sides = [
        side(recourses, end).iloc[edges[who]].add_prefix(f"{who}_{end}.").reset_index(drop=True)
        for who in "ab"
        for end in ("from", "to")
    ]
    blanks = pd.DataFrame(index=edges.index, columns=["harder", "reason"], dtype="str")
    return pd.concat([ids.rename("id"), edges["kind"].astype(str), *sides, blanks], axis=1)


class _Graph:
    """The edges taken so far, which no later edge may repeat."""

    def __init__(self, nodes: int, edges: Edges) -> None:
        self.degree = np.zeros(nodes, dtype=np.int64)
        self._taken: set[int] = set()
        self.add([edges], len(edges))

    @property
    def size(self) -> int:
        return len(self._taken)

    def add(self, rounds: Iterable[Edges], limit: int) -> Edges:
        """Take the first `limit` edges that are new and are not loops."""
        nodes, added = len(self.degree), [np.empty((0, 2), dtype=np.int64)]
        full = self.size + limit
        for edges in rounds if limit > 0 else ():
            edges = edges[edges[:, 0] != edges[:, 1]]
            fresh = []
            for row, code in enumerate((edges.min(1) * nodes + edges.max(1)).tolist()):
                if code not in self._taken and len(self._taken) < full:
                    self._taken.add(code)
                    fresh.append(row)
            added.append(edges[fresh])
            np.add.at(self.degree, added[-1].ravel(), 1)
            if self.size >= full:
                break
        return np.concatenate(added)

    def up_to_degree(self, least: int, rng: RandomState) -> Iterator[Edges]:
        """Rounds for `add`: nodes short of edges meet each other, or anyone when that stalls."""
        nodes, size_before = len(self.degree), -1
        while len(short := rng.permutation(np.flatnonzero(self.degree < min(least, nodes - 1)))):
            stalled, size_before = self.size == size_before, self.size
            if stalled:
                yield np.column_stack([short, rng.randint(nodes, size=len(short))])
            else:
                yield short[: len(short) // 2 * 2].reshape(-1, 2)


def _joining_tree(nodes: int, kept: Edges, algorithm: Tree, rng: RandomState) -> Edges:
    """A tree over the connected parts of `kept`; with no edges, each node is a part."""
    _, first_members = np.unique(_components(nodes, kept), return_index=True)
    return np.sort(first_members)[spanning_tree(len(first_members), algorithm, rng)]


def _interleaved(rng: RandomState, **kinds: tuple[Edges, float]) -> pd.DataFrame:
    """Each kind's edges in their own order, merged at the given shares, with random sides."""
    due = np.concatenate([(np.arange(len(e)) + 0.5) / (share or 1) for e, share in kinds.values()])
    order = np.argsort(due, kind="stable")
    ends = np.concatenate([edges for edges, _ in kinds.values()])[order]
    swapped = rng.random_sample(len(ends)) < 0.5
    ends[swapped] = ends[swapped, ::-1]
    names = np.repeat(list(kinds), [len(edges) for edges, _ in kinds.values()])[order]
    return pd.DataFrame({"a": ends[:, 0], "b": ends[:, 1], "kind": names})


def _components(nodes: int, edges: Edges) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(nodes, nodes))
    return connected_components(links, directed=False)[1]


def _ends(edges: pd.DataFrame) -> Edges:
    return edges[["a", "b"]].to_numpy(dtype=np.int64)
