import numpy as np
import pytest

from recourse_assets.classifiers.attribution.shapley import form_explainer
from recourse_assets.classifiers.forms import Folds, Linear
from recourse_assets.classifiers.links import Affine, Exp, Interpolate, Link, Logistic

STAIRS = Interpolate(np.array([-2.0, -1, 0, 1]), np.array([0.1, 0.3, 0.3, 0.9]))
LINKS = [
    Link(),
    Link((Exp(),)),
    Link((Exp(-1), Affine(2, 1))),
    Link((Logistic(), Affine(3, -1), Logistic())),
    Link((Affine(0.5, 0), STAIRS)),
    Link((Logistic(), STAIRS)),
    Link((Interpolate(np.zeros(1), np.array([0.3])),)),
]
MARGINS = np.random.default_rng(0).uniform(-6, 6, 400)


@pytest.mark.parametrize("link", LINKS)
def test_a_score_is_above_a_cutoff_where_the_margin_is_above_its_inverse(link):
    cutoffs = np.array([-50, -1, 0, 0.1, 0.2, 0.3, 0.5, 0.9, 1, 7])[:, None]
    np.testing.assert_array_equal(link(MARGINS) > cutoffs, link.inverse(cutoffs) < MARGINS)


@pytest.mark.parametrize("link", LINKS)
def test_links_are_mirrored_and_extended(link):
    np.testing.assert_allclose(link.mirrored()(-MARGINS), -link(MARGINS), atol=1e-12)
    np.testing.assert_allclose(link.then(Affine(2, 3))(MARGINS), 2 * link(MARGINS) + 3)


def scorecard(slope, steps):
    return Linear(
        base=100,
        slope=np.array([slope, 0]),
        thresholds=(np.array([10.0, 20]), np.zeros(0)),
        cell_terms=np.array([steps, [1, 2, 0]]),
        blank_terms=np.array([-7.0, -3]),
        has_levels=np.array([False, True]),
    )


def test_a_value_on_a_threshold_is_in_the_lower_cell():
    rows = np.array([[10, 0], [10.5, 1], [20, -1], [21, np.nan], [np.nan, 0]])
    assert scorecard(2, [0, 30, 50]).margins(rows).tolist() == [121, 153, 167, 189, 94]


def test_each_fold_counts_in_the_reasons_as_much_as_in_the_score():
    strong, weak = Link((Affine(0.05, -6), Logistic())), Link((Affine(1e-5, 0), Logistic()))
    folds = Folds(((scorecard(0, [0, 30, 50]), strong), (scorecard(-9, [0, 0, 0]), weak)))
    person, approved = np.array([[5.0, 0]]), np.array([[25.0, 1]])
    (values,) = form_explainer(folds, approved)(person)
    assert values[0] < values[1] < 0
    assert values.sum() == pytest.approx((folds.margins(person) - folds.margins(approved)).item())
