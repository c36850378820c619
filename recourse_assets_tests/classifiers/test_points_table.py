"""A scorecard as a table of bins and points, as lenders save one."""

import numpy as np
import pandas as pd
import pytest

import recourse_assets as ra
from recourse_assets.classifiers.files import load_classifier
from recourse_assets.classifiers.forms import Linear
from recourse_assets.classifiers.points.notation import Stretch, members, stretch
from recourse_assets.classifiers.reading import read_model
from recourse_assets.datasets.encoding import encode
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.classifiers import binned_zoo, zoo

BY_BINS = """variable,bin,points
base points,,500
net income,"(-inf, 0)",-20
net income,"[0, 2.5)",10
net income,"[2.5, inf)",40
net income,Missing,-35
debts,-2,5
debts,0,30
debts,1-3,12
debts,4+,-15
owner,yes,8
owner,no,0
job,"shop, trade",25
job,Other,0
job,Missing,-5
"""
BY_ENDS = """Characteristic;Level;Lower;Upper;Closed;Score
Net income;;;0;left;-20
;;0;2,5;left;10
;;2,5;;left;40
;Missing;;;;-35
Debts;Special;;;;5
;;0;0;;30
;;1;3;;12
;;4;inf;;-15
Owner;1;;;;8
;0;;;;0
Job;Shop;;;;25
;Trade;;;;25
;none | office | rare;;;;0
;NA;;;;-5
;Base points;;;;500
"""
PEOPLE = pd.DataFrame(
    [
        (0.0, "shop", 0, 1, 500 + 10 + 25 + 30 + 8),
        (-0.1, "rare", 3, 0, 500 - 20 + 12),
        (2.5, None, 4, 0, 500 + 40 - 5 - 15),
        (None, "trade", -2, 1, 500 - 35 + 25 + 5 + 8),
        (1.0, "none", -1, 0, np.nan),
        (1.0, "none", None, 0, np.nan),
    ],
    columns=["net income", "job", "debts", "owner", "points"],
).assign(grade="low")


def loans(special=(-2,), cutoff=550, score="points"):
    features = zoo.FEATURES | {"debts": {"kind": "integer", "special": special}}
    return make_dataset(zoo.loan_table(), features, score=score, cutoff=cutoff)


def saved(folder, text):
    (folder / "card.csv").write_text(text)
    return folder / "card.csv"


@pytest.mark.parametrize("way", ["bins", "ends", "text path", "frame", "workbook"])
def test_points_add_up_as_worked_by_hand(way, tmp_path):
    card = path = saved(tmp_path, BY_ENDS if way in ("ends", "workbook") else BY_BINS)
    if way == "workbook":
        card = tmp_path / "card.xlsx"
        pd.read_csv(path, sep=";", decimal=",", na_values="", keep_default_na=False).to_excel(card)
    card = {"text path": str(path), "frame": pd.read_csv(path, sep=None, engine="python")}.get(
        way, card
    )
    scorer = read_model(card, loans())
    np.testing.assert_array_equal(scorer.score(PEOPLE), PEOPLE["points"])
    assert isinstance(scorer.form, Linear), scorer.why_opaque
    margins = scorer.form.margins(encode(PEOPLE, loans().features))
    assert margins[:4].tolist() == PEOPLE["points"][:4].tolist()
    assert margins[4] < -1000


@pytest.mark.filterwarnings("ignore:.*Special bin")
@pytest.mark.parametrize("way", ["summary", "detailed", "frame", "workbook"])
def test_optbinnings_own_table_scores_like_the_scorecard(way, tmp_path):
    process = binned_zoo.binning(categorical_variables=[*zoo.LEVELS, "owner"])
    data = loans(binned_zoo.CODES, cutoff=0)
    card = binned_zoo.scorecard(process=process)
    binned_zoo.fit(card, metric_special="empirical", metric_missing="empirical", show_digits=8)
    table = card.table("detailed" if way == "detailed" else "summary")
    if way != "frame":
        path = tmp_path / ("card.xlsx" if way == "workbook" else "card.csv")
        table.to_excel(path) if way == "workbook" else table.to_csv(path)
        table = load_classifier(path, data)
    scorer = read_model(table, data)
    assert isinstance(scorer.form, Linear), scorer.why_opaque
    np.testing.assert_allclose(scorer.score(data.X), card.score(data.X), atol=1e-12)


@pytest.mark.filterwarnings("error", "ignore:.*Special bin")
def test_what_optbinning_leaves_out_of_its_table_draws_warnings():
    table = zoo.loan_table(blanks=False)
    table["net income"] /= 97
    data = make_dataset(table, {"net income": {"kind": "real"}}, score="points", cutoff=600)
    scale = {"scaling_method": "min_max", "scaling_method_params": {"min": 300, "max": 850}}
    process = binned_zoo.binning(["net income"])
    card = binned_zoo.scorecard(
        process=process, **scale, intercept_based=True, reverse_scorecard=True
    )
    with pytest.warns(UserWarning) as caught:
        read_model(binned_zoo.fit(card, data.X, data.y).table(), data)
    *_, base, digits = (str(warning.message) for warning in caught)
    assert "`intercept_`" in base
    assert "show_digits=8" in digits
    points = binned_zoo.fit(card, data.X, data.y, show_digits=8).table()
    points.loc[len(points)] = "base points", "", card.intercept_
    np.testing.assert_allclose(read_model(points, data).score(data.X), card.score(data.X))


@pytest.mark.filterwarnings("ignore:.*Special bin")
def test_statistics_named_min_and_max_are_not_taken_for_a_bins_ends():
    card = binned_zoo.fitted("continuous scorecard")
    table, data = card.table("detailed"), loans(binned_zoo.CODES)
    assert {"Min", "Max"} <= set(table)
    np.testing.assert_allclose(read_model(table, data).score(data.X), card.score(data.X))


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("(-inf, 5]", Stretch("", "5", False)),
        ("[-1.5,2)", Stretch("-1.5", "2", True, False)),
        ("]0,5; 1,5]", Stretch("0,5", "1,5", False)),
        ("[1,000, 2,000)", Stretch("1,000", "2,000", True, False)),
        ("[1e3, +Inf)", Stretch("1e3", "", True, False)),
        ("≤ 5", Stretch("", "5")),
        ("> $1 000", Stretch("$1 000", "", False)),
        ("10 <= age < 20", Stretch("10", "20", True, False)),
        ("10 < x", Stretch("10", "", False)),
        ("-9 to -7", Stretch("-9", "-7")),
        ("10 – <20", Stretch("10", "20", True, False)),
        ("[1,000,2,000)", None),
        ("2026-01-03", None),
        ("1e-3", None),
        ("-9", None),
    ],
)
def test_ways_to_write_a_range(text, meaning):
    assert stretch(text) == meaning


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("['own' 'rent, shared']", ["own", "rent, shared"]),
        ("<ArrowStringArray>\n['a]', \"b's\"]\nLength: 2, dtype: str", ["a]", "b's"]),
        ("['a']\nCategories (2, str): ['a', 'b']", ["a"]),
        ("[36 60]", ["36", "60"]),
        ("own%,%rent", ["own", "rent"]),
    ],
)
def test_ways_to_list_levels(text, levels):
    assert members(text) == levels


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0, 2.5)", "[0, 2)", r"line 5 .* gap after line 4 .* 'net income' = 2.25"),
        ("[0, 2.5)", "(0, 2.5)", r"line 4 .* gap after line 3 .* 'net income' = 0\."),
        ("[0, 2.5)", "0 to 2.5", r"line 5 .* overlaps line 4 .* 'net income' = 2.5\."),
        ("[0, 2.5)", "[2.5, 0)", "line 4 .* holds no value"),
        ("1-3", "1-4", "line 10 .* overlaps line 9 .* 'debts' = 4"),
        ("1-3", "2-3", "line 9 .* gap after line 8 .* 'debts' = 1"),
        ("debts,-2", "debts,-9 to -3", "line 8 .* gap after line 7 .* `special`"),
        ("debts,-2", "debts,no file", "line 7 .* is not a bin"),
        ("debts,0,30", "debts,0,", "line 8, column 'points'"),
        ("debts,0,30", "debt,0,30", "line 8, column 'variable': 'debt' is none"),
        ("job,Other", "job,trade", "line 14 .* 'trade' in 'job', as line 13"),
        ("job,Other", "job,Missing", "line 15 .* a blank in 'job', as line 14"),
        ("shop, trade", "shop, trades", "line 13 .* 'trades', which is no level"),
        ("owner,no", "intercept,", "line 12.* base points for a second time"),
        ("points\n", "weight\n", "needs the columns variable, bin and points"),
        ("owner,yes,8\nowner,no,0", "owner,Missing,0", "no score to the table's typical row"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line(old, new, message, tmp_path):
    assert old in BY_BINS
    with pytest.raises(ra.RecourseError, match=message):
        read_model(saved(tmp_path, BY_BINS.replace(old, new)), loans())


def test_shared_ends_need_a_side(tmp_path):
    with pytest.raises(ra.RecourseError, match=r"line 3 .* overlaps line 2 .*`closed`"):
        read_model(saved(tmp_path, BY_ENDS.replace("left", "")), loans())


def test_a_table_needs_a_cutoff_in_points(tmp_path):
    with pytest.raises(ra.RecourseError, match='score = "points"'):
        read_model(saved(tmp_path, BY_BINS), loans(cutoff=0.5, score="probability"))


def test_a_special_bin_without_codes_draws_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="Special bin for 'debts'"):
        read_model(saved(tmp_path, BY_ENDS), loans(special=()))
