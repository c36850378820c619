from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from recourse_assets import RecourseError
from recourse_assets.costs.distances import distance
from recourse_assets.costs.fitting import fit_cost
from recourse_assets.evaluation.audit import audit
from recourse_assets.evaluation.pricing import rising
from recourse_assets_tests.costs.shop import draw_pairs, shop, true_cost

pytestmark = pytest.mark.quick

DEBT = "debt.k €"
TRUE = {
    "ranking": {"hardest_first": ["female", "owner", "job", "years", DEBT, "grade"]},
    "trends": [{"feature": "years", "cost": "rises"}, {"feature": DEBT, "cost": "flat"}],
    "dependencies": [{"feature": DEBT, "given": "owner", "harder_at": "low"}],
}


def test_l1_scores_as_in_the_cost_papers_table_1(adult, german, heloc):
    audits = [audit(distance("l1", d), d, explore=False) for d in (adult, german, heloc)]
    trends = pd.concat([each.statements for each in audits]).query("kind == 'trend'")
    assert (trends["holds"].sum(), len(trends)) == (2, 9)
    assert [each.dependent_cost for each in audits] == [0, 0, 0]


def test_a_known_cost_is_measured_correctly():
    data = shop(experts=TRUE)
    result = audit(true_cost, data, people=60)
    assert (result.feature_cost, result.relative_cost, result.fair_cost) == (1, 1, 0)
    effect = data.reference.columns[DEBT].sd / 12 / result.unit
    assert result.dependent_cost == pytest.approx(effect)
    found = result.dependencies.query("effect != 0")
    assert set(zip(found["feature"], found["given"], strict=True)) == {(DEBT, "owner")}
    np.testing.assert_allclose(found[["effect", "ratio"]], [[-effect, 0.5]] * 2)
    proxied = result.groups.query("feature == @DEBT").groupby("group")["ratio"].min()
    assert proxied["no"] == 1
    assert proxied["yes"] == pytest.approx(1.85 / 1.15, rel=0.12)


def test_scores_ignore_the_scale_and_see_bias():
    def biased(before, after):
        return true_cost(before, after) * (1 + before["female"].to_numpy())

    truth, scaled, unfair = (
        audit(cost, shop(), people=20)
        for cost in (true_cost, lambda *change: 7 * true_cost(*change), biased)
    )
    assert np.isnan([truth.feature_cost, truth.relative_cost, truth.dependent_cost]).all()
    assert list(scaled.errors(truth).values()) == pytest.approx([0] * 4, abs=1e-12)
    assert unfair.fair_cost == pytest.approx(6 / unfair.unit)
    assert unfair.errors(truth)["fair_cost"] > 0.05


def test_a_paid_cost_gets_few_calls_and_no_repeated_row():
    calls = []

    def paid(before, after):
        assert not pd.concat([before, after], axis=1, ignore_index=True).duplicated().any()
        calls.append(len(before))
        return true_cost(before, after)

    audit(paid, shop(experts=TRUE), people=2, explore=False)
    assert len(calls) == 2
    assert sum(calls) < 100
    audit(paid, shop(experts=TRUE), people=2)
    assert len(calls) == 2 + 5
    with pytest.raises(RecourseError, match="one finite number a row"):
        audit(lambda before, after: np.full(len(before), np.nan), shop())


def test_rho_matches_scipy_with_ties():
    costs = np.random.default_rng(0).integers(4, size=(20, 9)).astype(float)
    expected = np.mean([spearmanr(row, range(9)).statistic for row in costs])
    assert rising(costs) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["adult", "german", "heloc"])
def test_appendix_d_holds_as_constraints(name, request, recorded):
    data = request.getfixturevalue(name)
    experts = data.config.experts.model_copy(update={"constraint": True})
    bound = replace(data, config=data.config.model_copy(update={"experts": experts}))
    free, obedient = (
        audit(fit_cost(each, recorded(data)), bound, explore=False).statements
        for each in (data, bound)
    )
    assert obedient[["holds", "constrained"]].all(axis=None)
    assert not free["constrained"].any()
    assert not free["holds"].all()


@pytest.mark.parametrize(
    ("experts", "message"),
    [
        ({"ranking": {"hardest_first": ["job", "pay"]}}, "ranking: there is no feature 'pay'"),
        ({"trends": [{"feature": "job", "cost": "rises"}]}, "has no trend"),
        ({"dependencies": [{"feature": DEBT, "given": "job", "harder_at": "high"}]}, '"clerk"'),
        (
            {"dependencies": [{"feature": DEBT, "given": "female", "harder_at": "high"}]},
            "protected",
        ),
        ({"trends": [{"feature": DEBT, "cost": way} for way in ("rises", "falls")]}, "contradict"),
    ],
)
def test_impossible_statements_are_named(experts, message):
    with pytest.raises(ValueError, match=message):
        fit_cost(shop(experts=experts | {"constraint": True}), draw_pairs(50))
