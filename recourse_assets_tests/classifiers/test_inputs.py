"""What a classifier that is trained here reads, and which way each input may push it."""

import numpy as np
import pytest

import recourse_assets as ra
from recourse_assets.classifiers.directions import helpful_direction
from recourse_assets_tests.datasets.lending import DERIVED, FEATURES, lending


@pytest.mark.parametrize(
    ("inputs", "read"), [((), [*FEATURES, *DERIVED]), (("term", "dti"), ["term", "dti"])]
)
def test_it_reads_its_inputs_and_never_an_action(inputs, read):
    model = ra.train_classifier(lending(inputs=inputs), kind="logistic")
    assert list(model.feature_names_in_) == read


def test_paying_down_debt_never_lowers_a_score_that_reads_a_ratio():
    data = lending(inputs=["dti"])
    ratios = data.X.assign(dti=np.linspace(1, 300, len(data.X)))
    scores = ra.train_classifier(data).predict_proba(ratios)[:, 1]
    assert (np.diff(scores) <= 0).all()
    assert scores[0] > scores[-1]


@pytest.mark.parametrize(
    ("income", "debt", "direction"),
    [
        ("up", "down", "down"),
        ("fixed", "down", "down"),
        ("down", "down", "any"),
        ("down", "fixed", "any"),
    ],
)
def test_a_ratio_has_a_direction_only_if_the_moves_and_the_table_agree(income, debt, direction):
    features = {
        name: {"kind": "integer", "action": action}
        for name, action in (("income", income), ("debt", debt))
    }
    assert helpful_direction(lending(features=features), "dti") == direction
