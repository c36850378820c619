import numpy as np
import pandas as pd
import pytest

from recourse_assets.costs.distances import DISTANCES, distance
from recourse_assets.costs.fitting import fit_cost, fit_models
from recourse_assets.costs.judgements import encode_labels
from recourse_assets.evaluation.agreement import curve_verdict, held_out_agreement, learning_curve
from recourse_assets.evaluation.beliefs import beliefs
from recourse_assets.evaluation.metric_table import (
    audit_tables,
    check_fair_cost,
    label_tables,
    with_agreement,
)
from recourse_assets_tests.costs.shop import FEATURES, draw_pairs, fitted, shop, true_cost


def test_the_table_covers_every_cost_and_marks_constraints():
    trend = {"feature": "years", "cost": "falls", "constraint": True}
    data = shop(experts={"trends": [trend]}, cost={"models": ["effort", "tree"]})
    pairs = draw_pairs(300)
    models = fit_models(data, pairs) | {"truth": true_cost}
    agreement = label_tables(models, data, pairs)["agreement"]
    tables = with_agreement(audit_tables(models, data), agreement)
    metrics = tables["metrics"].set_index("cost")
    assert list(metrics.index) == ["effort", "tree", "truth", *DISTANCES]
    assert list(metrics.query("source == 'learned'").index) == ["effort", "tree"]
    assert list(metrics.query("relative_cost_constrained").index) == ["effort"]
    assert list(metrics.query("refitted").index) == ["effort"]
    assert list(metrics.loc[["effort", "truth"], "relative_cost"]) == [1, 0]
    assert metrics.loc["truth", "agreement"] == 1 > metrics.loc["l1", "agreement"]
    for name, table in tables.items():
        table.to_parquet(name)
        assert set(table["cost"]) == set(metrics.index)


@pytest.mark.parametrize("hold_out", [False, True])
def test_agreement_never_learns_from_the_labels_it_scores(hold_out):
    data, pairs = shop(), draw_pairs(300)
    test = encode_labels(pairs, data.reference.columns).test_share()
    flipped = pairs.assign(
        harder=pairs["harder"].mask(test, pairs["harder"].map({"a": "b", "b": "a", "tie": "tie"}))
    )
    honest, reversed_ = (
        held_out_agreement({"m": fit_cost(data, each, hold_out=hold_out)}, data, each).agreement[0]
        for each in (pairs, flipped)
    )
    assert honest > 0.9
    assert honest + reversed_ == pytest.approx(1)


def test_a_pair_and_its_mirror_image_fall_on_one_side():
    pairs, columns = draw_pairs(200), shop().reference.columns
    mirrored = pairs.rename(
        columns=lambda name: {"a_": "b_", "b_": "a_"}.get(name[:2], name[:2]) + name[2:]
    )
    test = encode_labels(pairs, columns).test_share()
    np.testing.assert_array_equal(
        encode_labels(mirrored.tail(90), columns).test_share(), test[-90:]
    )
    assert 20 < test.sum() < 60


def test_beliefs_find_the_truth_and_narrow_with_labels():
    few = draw_pairs(100)
    sure, unsure = (
        beliefs(model, shop(), pairs, replicates=10)
        for model, pairs in [(fitted(), draw_pairs(1000)), (fit_cost(shop(), few), few)]
    )
    trend = sure.query("kind == 'trend' and feature == 'years' and direction == 'up'").iloc[0]
    assert trend.belief.startswith(f"Raising years by 9 costs {trend.ratio:.2f} times as much from")
    assert 1 < trend.low < trend.ratio < trend.high
    owning = sure[sure["feature"].str.startswith("debt") & (sure["given"] == "owner")]
    assert len(owning) == 2
    assert (owning["ratio"] < 1).all()
    assert owning["clear"].any()
    widths = [(t["high"] / t["low"])[t["kind"] == "cost"].median() for t in (sure, unsure)]
    assert widths[0] < widths[1]


def test_dependencies_that_do_not_exist_are_seldom_clear():
    def for_anyone(before, after):
        terms = distance("l1", shop()).explain(before, after).to_numpy() @ [1, 3, 2, 0.2, 4, 9]
        return terms * rng.lognormal(0, 0.5, len(terms))

    rng, marks = np.random.default_rng(0), []
    for seed in range(3):
        pairs = draw_pairs(200, seed, cost=for_anyone)
        stated = beliefs(fit_cost(shop(), pairs), shop(), pairs, replicates=8)
        marks += list(stated.query("kind == 'dependency'")["clear"])
    assert len(marks) > 50
    assert np.mean(marks) <= 0.1


def test_the_curve_rises_and_its_verdict_follows_it():
    curve = learning_curve(shop(), draw_pairs(200))
    assert list(curve["labels"]) == [10, 40, 80, 160]
    assert "would probably help" in curve_verdict(curve)
    assert "would add little" in curve_verdict(curve.assign(agreement=0.9))
    assert "too few" in curve_verdict(curve.head(0))


def test_a_handful_of_ties_gives_blank_figures():
    data, pairs = shop(), draw_pairs(3).assign(harder="tie")
    tables = label_tables({"effort": fit_cost(data, pairs)}, data, pairs)
    assert tables["agreement"]["agreement"].isna().all()
    assert tables["learning_curve"].empty
    assert np.isfinite(tables["beliefs"]["high"]).all()


def test_the_fair_check_catches_a_proxy():
    tables = audit_tables({"truth": true_cost}, shop())
    check = check_fair_cost(tables, shop(), "truth")
    assert not check.passed
    assert "debt.k €" in check.message
    assert "female is yes" in check.message
    assert check_fair_cost(tables, shop(cost={"fair_bound": 2}), "truth").passed
    assert check_fair_cost(tables, shop(), "l1").worst_ratio == 1


def test_one_feature_and_no_groups():
    data = shop({"job": FEATURES["job"]})
    pairs = draw_pairs(60)
    models = {"effort": fit_cost(data, pairs)}
    tables = audit_tables(models, data) | label_tables(models, data, pairs)
    assert check_fair_cost(tables, data).passed
    assert pd.isna(tables["metrics"]["fair_cost"]).all()
    assert list(tables["beliefs"]["kind"]) == ["cost"]
