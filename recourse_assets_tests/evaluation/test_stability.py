import numpy as np
import pytest

from recourse_assets.evaluation.stability import stability


def test_a_worked_case():
    then, now = np.repeat([0.0, 1], [80_000, 20_000]), np.repeat([0.0, 1], [50_000, 50_000])
    expected = 0.3 * np.log(0.8 / 0.5) + 0.3 * np.log(0.5 / 0.2)
    for is_amount in (False, True):
        found = stability(then, now, is_amount=is_amount)
        assert found.stability_index == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("stand_in", [np.nan, -9])
def test_blanks_and_codes_are_not_taken_for_low_amounts(stand_in):
    then = np.arange(1000.0)
    now = np.where(then < 100, stand_in, then)
    assert stability(then, now, codes=[-9]).stability_index > 1 > stability(then, then)[0] == 0


def test_small_samples_of_one_population_seldom_pass_what_chance_allows():
    rng = np.random.default_rng(0)
    found = np.array([stability(rng.normal(size=1000), rng.normal(size=40)) for _ in range(300)])
    assert (found[:, 0] > 0.25).mean() > 0.2
    assert (found[:, 0] > found[:, 1]).mean() < 0.03
