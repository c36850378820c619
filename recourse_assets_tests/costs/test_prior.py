"""What the effort model starts from, and what it takes to hold."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import recourse_assets as ra
from recourse_assets.comparisons.pairs import SIDES
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.costs.shop import draw_pairs, draw_people, shop

PRICES = {
    "years": "abs(step) ** 2 / 10",
    "debt.k €": "abs(step) * (1 if owner else 5)",
    "job": '40 if to == "nurse" else 4',
    "grade": "abs(step)",
    "owner": "30",
    "female": "100",
}


def changes():
    before = draw_people(200, np.random.default_rng(5))
    return {
        "two years": (before, before.assign(years=before.years + 2)),
        "ten years": (before, before.assign(years=before.years + 10)),
        "debt": (before, before.assign(**{"debt.k €": before["debt.k €"] + 2})),
        "job": (before.assign(job="clerk"), before.assign(job=["nurse", "cook"] * 100)),
    }


def test_with_hardly_a_label_the_cost_is_the_stated_one_in_another_unit():
    stated = ra.stated_cost(shop(), PRICES)
    pair = draw_pairs(1, cost=stated)
    logs = [
        np.concatenate([np.log(cost(*each) / stated(*each)) for each in changes().values()])
        for cost in (ra.fit_cost(shop(), pair, prior=stated), ra.fit_cost(shop(), pair))
    ]
    assert logs[0].std() < 0.15 < 0.7 < logs[1].std()


def test_labels_overrule_the_prior():
    stated = ra.stated_cost(shop(), PRICES | {"grade": "100 * abs(step)"})
    cost = ra.fit_cost(shop(), draw_pairs(400), prior=stated)
    before = draw_people(50, np.random.default_rng(5)).assign(grade="low", job="clerk")
    after = before.assign(grade="middle", job="cook")
    assert (stated.explain(before, after).eval("grade > job")).all()
    assert (cost.explain(before, after).eval("grade < job")).all()


def test_only_a_stated_cost_can_be_the_prior():
    with pytest.raises(ra.RecourseError, match="stated_cost"):
        ra.fit_cost(shop(), draw_pairs(5), prior=ra.distance("l1", shop()))


def test_memory_follows_the_number_of_weights():
    rng, width = np.random.default_rng(0), 100
    table = pd.DataFrame(rng.normal(size=(60, width))).add_prefix("x")
    data = make_dataset(table.assign(y=[0, 1] * 30), {name: {"kind": "real"} for name in table})
    sides = (table, table + np.eye(60, width), table, table + np.eye(60, width, 40))
    pairs = pd.concat([x.add_prefix(f"{s}.") for s, x in zip(SIDES, sides, strict=True)], axis=1)
    tracemalloc.start()
    ra.fit_cost(data, pairs.assign(harder="a"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * (2 * width) ** 2
