import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recourse_assets.groups.attributes import read_attribute
from recourse_assets.groups.estimates import medians, rates, regressed_rates


@pytest.mark.quick
def test_known_groups_get_wilsons_and_newcombes_intervals():
    attribute = read_attribute("arm", ["a"] * 70 + ["b"] * 80, "a")
    holds = np.r_[np.arange(70) < 56, np.arange(80) < 48]
    found = rates(attribute, holds, np.ones(150, bool))
    a, b = (stats.binomtest(*n).proportion_ci(method="wilson") for n in ((56, 70), (48, 80)))
    np.testing.assert_allclose([found.low, found.high], np.transpose([a, b]))
    assert found.gap_low[1] == pytest.approx(0.2 - np.hypot(0.8 - a.low, b.high - 0.6))
    assert found.gap_high[1] == pytest.approx(0.2 + np.hypot(a.high - 0.8, 0.6 - b.low))


def test_intervals_by_chances_cover_what_they_estimate():
    rng, covered = np.random.default_rng(0), []
    for _ in range(300):
        chance = rng.random(400)
        is_a = rng.random(400) < chance
        approved = rng.random(400) < np.where(is_a, 0.7, 0.4)
        attribute = read_attribute("race", {"a": chance, "b": 1 - chance}, "a")
        weighted = rates(attribute, approved, np.ones(400, bool))
        regressed = regressed_rates(attribute, approved)
        costs = medians(attribute, rng.lognormal(size=400))
        # With even chances, weighting finds a third of the true gap of 0.3.
        truths = ((weighted, 0.1), (regressed, 0.3), (costs, 0))
        covered.append([each.gap_low[1] <= gap <= each.gap_high[1] for each, gap in truths])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.04)


def test_medians_are_the_usual_ones_and_few_people_get_no_interval():
    group = pd.Series(["a"] * 40 + ["b"] * 4 + [None, " "])
    costs = np.r_[np.random.default_rng(0).random(44), np.nan, np.nan]
    attribute = read_attribute("sex", group)
    found = medians(attribute, costs)
    value, low = (dict(zip(attribute.labels, each, strict=True)) for each in found[:2])
    assert (value["a"], value["b"]) == (np.median(costs[:40]), np.median(costs[40:44]))
    assert low["a"] < value["a"] and np.isnan([low["b"], value["unknown"]]).all()


def test_what_the_chances_leave_goes_to_the_unknown_group():
    attribute = read_attribute("race", {"a": [0.5, 0.6, np.nan], "b": [0.49, 0.1, 0.2]})
    assert attribute.labels == ("a", "b", "unknown")
    np.testing.assert_allclose(attribute.sizes, [1.1, 0.59, 1.3])
