"""Effort's guarantees hold whatever the labels say, so half the models here learn from noise."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recourse_assets.costs.fitting import fit_cost
from recourse_assets_tests.costs.shop import (
    FEATURES,
    draw_changes,
    draw_pairs,
    fitted,
    shop,
    true_cost,
)

seeds = st.integers(0, 2**32 - 1)
few = settings(max_examples=10)


@pytest.fixture(scope="module", params=["sensible", "perverse"])
def cost(request):
    if request.param == "sensible":
        return fitted()
    return fit_cost(shop(), draw_pairs(600, cost=lambda *change: -true_cost(*change)))


def changes(seed):
    return draw_changes(100, np.random.default_rng(seed))


@few
@given(seed=seeds)
def test_only_no_change_is_free(cost, seed):
    before, after = changes(seed)
    assert not cost(before, before).any()
    np.testing.assert_array_equal(cost(before, after) > 0, (before != after).any(axis=1))


@few
@given(seed=seeds, stretch=st.floats(1.01, 1e6), name=st.sampled_from(["years", "debt.k €"]))
def test_a_longer_step_never_costs_less(cost, seed, stretch, name):
    before, after = changes(seed)
    farther = after.assign(**{name: before[name] + stretch * (after[name] - before[name])})
    assert (cost(before, farther) >= cost(before, after)).all()


@few
@given(seed=seeds, name=st.sampled_from(list(FEATURES)))
def test_one_more_change_never_costs_less(cost, seed, name):
    before, after = changes(seed)
    assert (cost(before, after) >= cost(before, after.assign(**{name: before[name]}))).all()


@few
@given(seed=seeds)
def test_protected_features_leave_other_costs_alone(cost, seed):
    men, women = ([side.assign(female=sex) for side in changes(seed)] for sex in (0, 1))
    np.testing.assert_array_equal(cost(*men), cost(*women))


@given(start=st.floats(-1e300, 1e300), end=st.floats(-1e300, 1e300))
def test_finite_far_outside_the_training_range(cost, start, end):
    person = changes(0)[0].head(1).assign(job="pilot", grade=np.nan, years=start)
    [price] = cost(person, person.assign(years=end))
    assert np.isfinite(price)
    assert (price > 0) == (start != end)
    assert 0 < cost(person, person.assign(job="diver"))[0] < np.inf


@pytest.mark.parametrize("model", ["effort", "mlp", "tree"])
def test_the_same_seed_gives_the_same_bytes(model):
    first, second = (fit_cost(shop(), draw_pairs(40), model, seed=3) for _ in range(2))
    assert first.to_bytes() == second.to_bytes()


def test_a_feature_without_labels_gets_the_prior_and_a_note():
    features = FEATURES | {"constant": {"kind": "integer"}}
    pairs = draw_pairs(300, frozen=["years"])
    pairs[[f"{side}.constant" for side in ("a_from", "a_to", "b_from", "b_to")]] = 7
    cost = fit_cost(shop(features), pairs)
    assert [note.split(",")[0] for note in cost.notes] == [
        "No label changes years",
        "No label changes constant",
    ]
    before = changes(0)[0].assign(constant=7)
    assert 1 / 3 < np.median(cost(before, before.assign(years=before["years"] + 9))) < 3


def test_parts_add_up_whatever_the_frames_look_like(cost):
    before, after = changes(0)
    parts = cost.explain(before.set_axis(range(500, 600)).assign(extra=1), after.iloc[:, ::-1])
    np.testing.assert_allclose(parts.sum(axis=1), cost(before, after))
    np.testing.assert_array_equal(parts > 0, before != after)
    assert parts.index[0] == 500
