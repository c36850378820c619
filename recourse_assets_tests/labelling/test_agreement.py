import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from recourse_assets.labelling.agreement import (
    LABELS,
    agreement,
    fleiss_kappa,
    position_bias,
    rater_agreement,
)


def test_kappa_matches_scikit_learn_whatever_the_order_sides_ids_and_types(pairs):
    rng = np.random.default_rng(0)
    ours = rng.choice(LABELS, len(pairs), p=[0.5, 0.3, 0.2])
    theirs = np.where(rng.random(len(pairs)) < 0.6, ours, rng.choice(LABELS, len(pairs)))
    second = pairs.assign(harder=theirs, id="other").astype({"a_to.to.age": float, "a_to.job": str})
    other = {"a_": "b_", "b_": "a_"}
    swapped = second.iloc[100:250].rename(columns=lambda c: other.get(c[:2], c[:2]) + c[2:])
    swapped["harder"] = swapped["harder"].replace({"a": "b", "b": "a"})
    second = pd.concat([swapped, second.head(100)]).sample(frac=1, random_state=0)
    found = agreement(pairs.assign(harder=ours), second)
    assert found.pairs == 250
    assert found.share == pytest.approx((ours == theirs)[:250].mean())
    assert found.kappa == pytest.approx(cohen_kappa_score(ours[:250], theirs[:250]))


def test_raters_on_a_case_worked_by_hand(pairs):
    votes = {
        "kim": ["a", "a", "b", "tie"],
        "lee": ["a", "b", "b", "a"],
        "max": ["a", "a", "b", "b"],
    }
    table = pd.concat(pairs.head(4).assign(harder=h, rater=name) for name, h in votes.items())
    observed, by_chance = (1 + 1 / 3 + 1 + 0) / 4, (6**2 + 5**2 + 1**2) / 12**2
    assert fleiss_kappa(table) == pytest.approx((observed - by_chance) / (1 - by_chance))
    assert list(rater_agreement(table)["share"]) == [0.5, 0.75, 0.5]
    assert agreement(table, pairs.head(4).assign(harder=votes["kim"])).share == 1
    assert position_bias(table) == pytest.approx(6 / 11 - 0.5)


def test_undefined_figures_are_nan(pairs):
    ties = pairs.assign(harder="tie")
    assert agreement(ties.head(5), ties.tail(5)).pairs == agreement(pairs, ties).pairs == 0
    assert np.isnan([agreement(ties, ties).kappa, fleiss_kappa(ties), position_bias(ties)]).all()
    assert rater_agreement(ties).empty
