import numpy as np
import pandas as pd
import pytest

from recourse_assets import RecourseError
from recourse_assets.comparisons.pairs import SIDES, side
from recourse_assets.comparisons.synthetic import synthetic_recourses
from recourse_assets.datasets.encoding import encode
from recourse_assets.labelling.known_answers import certain_pairs
from recourse_assets_tests.builders import make_dataset

CHECK = ("check-labeller", "--dataset", "loans", "--labeller", "claude", "--count", 6)


def test_b_is_the_same_person_going_part_of_the_same_way(data):
    pairs = certain_pairs(synthetic_recourses(data), data, 20)
    start, far, same, near = (
        np.nan_to_num(encode(side(pairs, name), data.features)) for name in SIDES
    )
    moved = far != start
    assert len(pairs) == moved.sum() == 20
    assert moved.any(axis=0).sum() > 1
    assert (same == start).all() and (near == start)[~moved].all()
    share = (near - start)[moved] / (far - start)[moved]
    assert ((share > 0) & (share < 1)).all()


def test_a_table_with_no_amounts_has_no_certain_answers():
    table = pd.DataFrame({"job": ["cook", "clerk", "nurse"] * 20, "y": [0, 1] * 30})
    data = make_dataset(table, {"job": {"kind": "category"}})
    with pytest.raises(RecourseError, match="no answer is certain"):
        certain_pairs(synthetic_recourses(data), data, 30)


def test_the_check_asks_before_it_pays_and_tells_a_judge_from_a_habit(workspace, loopback_api):
    workspace.add_claude(loopback_api, batch=True)
    assert "12 requests are unpaid" in workspace.recourse(*CHECK).err
    assert loopback_api.count == 0
    good = workspace.recourse(*CHECK, "--yes").out
    assert all(part in good for part in ("100%", "+0.00", "6 of 6", "It can tell"))
    assert workspace.recourse(*CHECK).out == good
    assert (loopback_api.count, loopback_api.batches) == (12, {})

    loopback_api.judge = lambda case: 1
    workspace.set("labellers.claude.model", "claude-sonnet-5-5")
    bad = workspace.recourse(*CHECK, "--yes").out
    assert all(part in bad for part in ("accuracy        50%", "bias   +0.50", "0 of 6", "Don't"))
