import copy

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from recourse_assets import RecourseError
from recourse_assets.costs import mlp
from recourse_assets.costs.effort.training import Problem
from recourse_assets.costs.fitting import describe, fit_cost
from recourse_assets.costs.judgements import encode_labels
from recourse_assets_tests.costs.shop import draw_changes, draw_pairs, fitted, shop, true_cost


@pytest.mark.parametrize(("model", "least"), [("effort", 0.98), ("mlp", 0.8), ("tree", 0.75)])
def test_a_known_cost_is_recovered(model, least):
    change = draw_changes(500, np.random.default_rng(9))
    costs = fitted(model)(*change)
    assert spearmanr(costs, true_cost(*change)).statistic > least
    assert costs.min() >= 0


def test_the_unit_is_the_median_single_change():
    labels = encode_labels(draw_pairs(1000), shop().reference.columns)
    single = [
        fitted().price(labels.starts, np.where(only, labels.ends, labels.starts))
        for only in np.eye(6, dtype=bool)
    ]
    assert np.median(np.array(single)[np.array(single) > 0]) == pytest.approx(1)


def test_effort_gradient_matches_finite_differences():
    data = shop(experts={"constraint": True, "ranking": {"hardest_first": ["grade", "female"]}})
    labels = encode_labels(draw_pairs(200), data.reference.columns)
    problem = Problem.of(data, describe(data, labels, "effort", 0), labels, None)
    assert problem.twins.any()
    rng = np.random.default_rng(0)
    point, rest = rng.normal(size=len(problem.prior.floors) + 2), (rng.random(200), [2.0], 5.0)
    for way in rng.normal(size=(5, len(point))):
        ahead, behind = (problem.objective(point + h * way, *rest)[0] for h in (1e-6, -1e-6))
        slope = problem.objective(point, *rest)[1] @ way
        assert slope == pytest.approx((ahead - behind) / 2e-6, rel=1e-5)


def test_the_network_trains_and_prices_as_torch_does():
    import torch

    ours = mlp.network(5)
    theirs, inputs = copy.deepcopy(ours), torch.linspace(-3, 3, 40).reshape(8, 5).sin()
    step, optimiser = mlp.adam_for(ours), torch.optim.Adam(theirs.parameters(), lr=3e-4)
    for _ in range(3):
        step(ours(inputs).exp().sum())
        optimiser.zero_grad()
        theirs(inputs).exp().sum().backward()
        optimiser.step()
    weights = {name: value.numpy() for name, value in ours.state_dict().items()}
    expected = theirs(inputs).detach().numpy()[:, 0]
    np.testing.assert_allclose(mlp._scores(weights, inputs.numpy()), expected, atol=1e-4)


def test_unlabelled_rows_are_ignored():
    pairs = draw_pairs(60)
    padded = pd.concat([draw_pairs(30, seed=1).assign(harder=None), pairs])
    assert fit_cost(shop(), padded).to_bytes() == fit_cost(shop(), pairs).to_bytes()


@pytest.mark.parametrize("model", ["effort", "mlp", "tree"])
def test_one_tie_with_blanks_is_enough(model):
    pairs = draw_pairs(8).assign(harder=["tie"] + [None] * 7, **{"a_from.years": np.nan})
    pairs["b_to.owner"] = 1 - pairs["b_from.owner"]
    cost = fit_cost(shop(), pairs, model)
    assert np.isfinite(cost(*draw_changes(20, np.random.default_rng(0)))).all()


@pytest.mark.parametrize(
    ("harder", "model", "message"),
    [
        (None, "effort", "no labelled change"),
        ("left", "effort", "harder = 'left'"),
        ("a", "forest", "no cost model 'forest'"),
    ],
)
def test_what_cannot_be_fitted_is_named(harder, model, message):
    with pytest.raises(RecourseError, match=message):
        fit_cost(shop(), draw_pairs(5).assign(harder=harder), model)
