import hashlib
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from recourse_assets.comparisons.graph import comparison_graph, is_connected, pairs_of
from recourse_assets.comparisons.pairs import SIDES, side
from recourse_assets.comparisons.synthetic import synthetic_recourses
from recourse_assets.config.comparisons import ComparisonSettings
from recourse_assets.datasets.encoding import encode
from recourse_assets_tests.comparisons.mixed_table import every_kind

pytestmark = pytest.mark.quick

TREES = ["kruskal", "prim", "boruvka", "random"]
settings = st.builds(
    ComparisonSettings,
    tree=st.sampled_from(TREES),
    connectivity=st.none() | st.floats(0, 1),
    min_degree=st.none() | st.integers(1, 70),
    start_twins=st.sampled_from([0, 0.18]),
    context_twins=st.sampled_from([0, 0.32, 0.8]),
)


@pytest.fixture(scope="module")
def data():
    return every_kind()


@pytest.fixture(scope="module")
def recourses(data):
    return synthetic_recourses(data)


@pytest.fixture(scope="module")
def edges(recourses):
    return comparison_graph(recourses, ComparisonSettings(), 0)


def assert_sound(edges, nodes, wanted):
    graph = nx.Graph(edges[["a", "b"]].to_numpy().tolist())
    assert sorted(graph) == list(range(nodes))
    assert nx.is_connected(graph)
    assert nx.number_of_selfloops(graph) == 0
    assert graph.number_of_edges() == len(edges)
    assert len(edges) >= round((wanted.connectivity or 0) * math.comb(nodes, 2))
    assert min(dict(graph.degree).values()) >= min(wanted.min_degree or 1, nodes - 1)


@given(st.integers(2, 60), settings, st.integers(0, 9))
def test_any_settings_give_a_sound_graph(recourses, nodes, wanted, seed):
    assert_sound(comparison_graph(recourses.head(nodes), wanted, seed), nodes, wanted)


@given(st.integers(2, 40), st.integers(2, 60), settings, settings)
def test_stored_edges_stay_at_the_front(recourses, old_nodes, nodes, old, new):
    previous = comparison_graph(recourses.head(old_nodes), old, 0)
    grown = comparison_graph(recourses.head(nodes), new, 0, previous)
    kept = previous[previous[["a", "b"]].max(axis=1) < nodes]
    assert grown.head(len(kept)).to_numpy().tolist() == kept.to_numpy().tolist()
    assert_sound(grown, nodes, new)


def test_the_same_settings_add_nothing_to_a_stored_graph(recourses, edges):
    assert comparison_graph(recourses, ComparisonSettings(), 0, edges).equals(edges)


@pytest.mark.parametrize("tree", TREES)
def test_no_connectivity_leaves_only_the_tree(recourses, tree):
    edges = comparison_graph(recourses, ComparisonSettings(tree=tree, connectivity=0), 0)
    assert nx.is_tree(nx.Graph(edges[["a", "b"]].to_numpy().tolist()))
    assert is_connected(edges, len(recourses))
    assert not is_connected(edges.iloc[1:], len(recourses))
    assert not is_connected(edges, len(recourses) + 1)


def test_the_default_is_the_papers_size_and_prefixes_are_mixed(edges):
    assert len(edges) == 93_077
    for count in (50, 600, 2400):
        shares = edges["kind"].head(count).value_counts(normalize=True).to_dict()
        assert shares == pytest.approx({"random": 0.5, "start": 0.18, "context": 0.32}, abs=0.02)
    assert (edges["a"] < edges["b"]).head(2400).mean() == pytest.approx(0.5, abs=0.04)


def test_twins_are_what_they_claim_to_be(data, recourses, edges):
    pairs = pairs_of(recourses, edges)
    a_from, a_to, b_from, b_to = (
        np.nan_to_num(encode(side(pairs, name), data.reference.columns), nan=-9) for name in SIDES
    )
    start, context = (pairs["kind"].to_numpy() == kind for kind in ("start", "context"))
    np.testing.assert_allclose((a_to - a_from)[start | context], (b_to - b_from)[start | context])
    other_start = ((a_from != b_from) & (a_from != a_to)).any(axis=1)
    assert other_start[start].all()
    assert not other_start[context].any()
    assert ((a_from != b_from).sum(axis=1)[context][:600] == 1).all()


def test_twins_can_be_switched_off(recourses):
    plain = ComparisonSettings(start_twins=0, context_twins=0, min_degree=4)
    assert set(comparison_graph(recourses, plain, 0)["kind"]) == {"random"}


def test_pairs_keep_their_ids_in_any_slice(recourses, edges):
    pairs = pairs_of(recourses, edges, 100)
    pd.testing.assert_frame_equal(
        pairs_of(recourses, edges.iloc[40:100]), pairs.iloc[40:].reset_index(drop=True)
    )
    assert pairs["id"].is_unique
    assert pairs["harder"].isna().all()
    assert side(pairs, "b_to").iloc[7].equals(side(recourses, "to").iloc[edges["b"][7]])


def test_the_draws_never_change(recourses, edges):
    """Users have paid for answers about these pairs. If this fails, restore the draws."""
    text = pairs_of(recourses, edges).iloc[::7].to_csv(float_format="%.10g", lineterminator="\n")
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "792ac680834803dc"


def test_a_graph_past_the_limit_is_refused():
    with pytest.raises(ValidationError, match="set a small min_degree"):
        ComparisonSettings(recourses=100_000)
