"""What a draft finds in a table: dummy sets, related columns, menus, codes and round steps."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

import recourse_assets as ra
from recourse_assets.datasets.drafting.draft import draft_config, write_draft

ROWS = 500


def draws(low, high, seed):
    return np.random.default_rng(seed).integers(low, high, ROWS)


INCOME, DEBT = 100 * draws(200, 1000, 1) + draws(0, 100, 2), draws(0, 60_000, 3)
HOME = np.array(["own", "rent", "with_family"])[draws(0, 3, 4)]
OUTCOME = (INCOME - DEBT + draws(-30_000, 30_000, 5) > 30_000) * 1


def drafted(columns):
    """The dataset that the written draft loads as."""
    table = pd.DataFrame({"income": INCOME, "debt": DEBT, "y": OUTCOME}).assign(**columns)
    table.to_csv("t.csv", index=False)
    write_draft(draft_config(Path("t.csv"), target="y", favourable="1"), Path("recourse.toml"))
    return ra.load_dataset("t", "recourse.toml")


@pytest.mark.parametrize("options", [{"dtype": int}, {"drop_first": True}, {"prefix_sep": "="}])
def test_dummies_become_one_category(options):
    flags = {"has_car": draws(0, 2, 6), "has_phone": draws(0, 2, 7)}
    data = drafted(dict(pd.get_dummies(HOME, prefix="home_type", **options)) | flags)
    assert list(data.features) == ["income", "debt", "home_type", *flags]
    assert list(data.X.home_type.astype(str).replace("other", "own")) == list(HOME)


def test_dummies_that_leave_no_row_out_need_no_prefix_and_can_be_the_group():
    race = np.array(["white", "white", "black", "asian"])[draws(0, 4, 8)]
    rare = np.arange(ROWS) == race.tolist().index("white")
    data = drafted({"rare": rare} | dict(pd.get_dummies(race)))
    feature = data.features["asian_black_white"]
    assert (feature.protected, feature.action) == (True, "fixed")
    assert list(data.group) == list(race)


@pytest.mark.parametrize(
    ("values", "formula"),
    [
        (DEBT / INCOME, "debt / income"),
        ((DEBT / INCOME).astype(np.float32).astype(float), "debt / income"),
        ((DEBT / INCOME).round(3), "round(debt / income, 3)"),
        ((100 * DEBT / INCOME).round(), "round(100 * debt / income, 0)"),
        (INCOME + DEBT, "income + debt"),
        (INCOME - DEBT, "income - debt"),
        (DEBT, "debt"),
    ],
)
def test_a_column_that_follows_from_others_is_derived(values, formula):
    data = drafted({"x": values})
    assert {name: each.formula.text for name, each in data.config.derived.items()} == {"x": formula}
    np.testing.assert_allclose(data.X.x, values, rtol=1e-6)


@pytest.mark.parametrize(
    "formula",
    [
        "(debt + card) / income",
        "round(100 * (debt + card) / income, 1)",
        "debt / (income + card)",
        "income + debt + card",
    ],
)
def test_a_column_that_follows_from_three_is_derived(formula):
    card = draws(0, 9000, 9)
    values = eval(formula, {"income": INCOME, "debt": DEBT, "card": card, "round": np.round})
    derived = drafted({"card": card, "x": values}).config.derived
    assert {name: each.formula.text for name, each in derived.items()} == {"x": formula}


def test_a_share_of_a_sum_of_nothing_is_zero():
    card, loan = draws(0, 900, 9) * draws(0, 2, 10), draws(0, 900, 11) * draws(0, 2, 12)
    ratio = np.divide(DEBT, card + loan, out=np.zeros(ROWS), where=card + loan > 0)
    data = drafted({"card": card, "loan": loan, "ratio": ratio})
    assert data.config.derived["ratio"].formula.text.endswith("if card + loan != 0 else 0")
    np.testing.assert_allclose(data.X.ratio, ratio)


def test_names_choose_among_related_columns_and_chains_are_ordered():
    card, limit = draws(0, 500, 9), 1000 * draws(0, 20, 10)
    used = np.divide(card, limit, out=np.zeros(ROWS), where=limit > 0)
    columns = {"ratio": (DEBT + card) / INCOME, "total": DEBT + card, "util": used}
    data = drafted(columns | {"on card": card, "limit": limit})
    assert {name: each.formula.text for name, each in data.config.derived.items()} == {
        "total": 'debt + col("on card")',
        "ratio": "total / income",
        "util": 'col("on card") / limit if limit != 0 else 0',
    }


def test_an_unnamed_ratio_is_told_by_its_decimals():
    value = draws(50_000, 500_000, 30)
    assert list(drafted({"x": DEBT / value, "value": value}).derived) == ["x"]


def test_columns_that_only_nearly_agree_stay_features():
    rarely = np.where(np.arange(ROWS) < 2, 7, 0)
    columns = {"ratio": DEBT / INCOME + (np.arange(ROWS) % 20 == 0), "rare": rarely}
    columns |= {"pay": INCOME + rarely[::-1]}
    columns |= {f"count{seed}": np.random.default_rng(seed).poisson(0.1, ROWS) for seed in range(9)}
    assert not drafted(columns).derived


def test_a_few_values_are_a_menu_and_other_numbers_get_a_round_step():
    features = drafted(
        {
            "term": np.append([359, 7], np.array([180, 360, 360])[draws(0, 3, 11)][2:]),
            "cards": draws(0, 5, 12),
            "loan": 2500 * draws(1, 20, 13),
            "rate": draws(300, 900, 14) / 100,
            "gain": np.where(draws(0, 30, 15), 0, draws(1, 9000, 16)),
        }
    ).features
    assert {name: each.values or each.step for name, each in features.items()} == {
        "income": 1000, "debt": 1000, "term": (180, 360), "cards": 1, "loan": 2500, "rate": 0.1,
        "gain": 100,
    }  # fmt: skip


def test_amounts_in_words_are_ordered():
    levels = ["< 1 year", "1 year", "2 years", "10+ years"]
    assert drafted({"job": np.array(levels)[draws(0, 4, 17)]}).features["job"].levels == (*levels,)


def test_codes_are_found_in_any_column():
    def coded(values, *codes):
        return np.append(np.repeat(codes, 3), values[3 * len(codes) :])

    data = drafted(
        {
            "owner": coded(draws(0, 2, 18), -9, 666),
            "lines": coded(draws(0, 50, 19), 998, 999, 999999),
            "term": coded(draws(6, 480, 20), 999999.375),
            "value": coded(draws(0, 800_000, 21), 999999),
            "worth": coded(draws(-900, 9000, 22), -99999),
            "assets": coded(draws(0, 9000, 23), 1_000_000),
            "change": draws(-9, 100, 24),
        }
    )
    assert data.config.missing == {
        "owner": (-9, 666),
        "lines": (998, 999, 999999),
        "term": (999999.375,),
        "value": (999999,),
        "worth": (-99999,),
        "assets": (1_000_000,),
    }
    assert (data.features["owner"].kind, data.features["term"].kind) == ("binary", "integer")


def test_an_outlier_sets_no_drafted_step():
    income = drafted({"income": np.append(987_654_321, INCOME[1:])}).features["income"]
    assert (income.step, income.max_step, income.range[1]) == (1000, 20_000, INCOME[1:].max())


def test_the_past_is_fixed_but_the_time_since_it_may_grow():
    bad = draws(0, 3, 25) + 2 * (1 - OUTCOME)
    past = {"delinq_2yrs": bad, "pub_rec": bad + draws(0, 2, 26), "NumLate": bad + draws(0, 2, 27)}
    features = drafted(past | {"months_since_delinq": draws(0, 50, 28) + 30 * OUTCOME}).features
    assert [features[name].action for name in past] == ["fixed"] * 3
    assert features["months_since_delinq"].action == "up"


def test_a_column_that_repeats_the_outcome_is_left_out():
    data = drafted({"rejected": 1 - OUTCOME, "action": np.where(OUTCOME, draws(1, 3, 29), 3)})
    assert list(data.X) == ["income", "debt"]


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_column_may_come_twice_if_the_copies_agree(name):
    def draft(copy):
        table = pa.table([INCOME, OUTCOME, copy, OUTCOME], names=["income", "y", "income", "y"])
        (csv.write_csv if name.endswith("csv") else parquet.write_table)(table, name)
        return draft_config(Path(name), target="y", favourable="1")

    write_draft(draft(INCOME), Path("recourse.toml"))
    assert list(ra.load_dataset("t", "recourse.toml").X.income) == list(INCOME)
    with pytest.raises(ra.RecourseError, match="2 columns are named 'income', and they differ"):
        draft(DEBT)


@pytest.mark.parametrize("gap", [-8, np.nan])
def test_a_saved_model_keeps_seeing_the_codes_and_blanks_of_a_ratio(gap):
    ratio = np.where(np.arange(ROWS) < 60, gap, (DEBT / INCOME).round(3))
    table = pd.DataFrame({"income": INCOME, "debt": DEBT, "ratio": ratio, "y": OUTCOME})
    table["net"] = INCOME - DEBT
    own = ra.dataset(table, target="y", favourable=1, classifier="model.skops")
    np.testing.assert_array_equal(own.X.ratio, ratio)
    assert list(own.derived) == ["net"]
    assert set(ra.dataset(table, target="y", favourable=1).derived) == {"net", "ratio"}
