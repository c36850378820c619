import csv
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from recourse_assets import RecourseError
from recourse_assets.comparisons import pair_files
from recourse_assets.comparisons.pair_files import pair_file_fits, read_pairs, write_pairs
from recourse_assets.comparisons.pairs import SIDES, side
from recourse_assets.config.project import BUNDLED
from recourse_assets_tests.builders import make_dataset

JOBS = ["=1+1", "'=quoted", "-5 or less", "@home", "NA", 'a, "b"; c', "#N/A", "007"]
FEATURES = {
    "pay": {"kind": "real", "description": "=Pay"},
    "job": {"kind": "category", "levels": JOBS},
}
COLUMNS = ",".join(f"{name}.{feature}" for name in SIDES for feature in FEATURES)
VALUES = "1,007,2,007,3,NA,3,007"


def dataset(**settings):
    pay = [0.1 + 0.2, -1.234, 1200, np.nan, 1e-20, 2.5, 3, 4]
    return make_dataset(
        pd.DataFrame({"pay": pay, "job": JOBS, "y": [0, 1] * 4}), FEATURES, **settings
    )


@pytest.fixture(scope="module")
def data():
    return dataset()


@pytest.fixture
def pairs(data):
    moved = data.X.assign(pay=data.X["pay"] * 2, job=data.X["job"].array[::-1])
    frames = zip(SIDES, (data.X, moved, moved, data.X), strict=True)
    names = pd.DataFrame({"id": [f"+{row:02d}" for row in range(8)], "kind": "random"})
    answers = pd.DataFrame(index=range(8), columns=["harder", "reason"], dtype="str")
    sides = [frame.add_prefix(f"{name}.") for name, frame in frames]
    return pd.concat([names, *sides, answers], axis="columns")


def read(data, header, *rows):
    Path("pairs.csv").write_text(
        "\n".join([f"{header},{COLUMNS}", *(f"{r},{VALUES}" for r in rows)])
    )
    return read_pairs("pairs.csv", data)


def test_the_recorded_labels_are_typed_like_the_table(german, recorded):
    pairs = recorded(german)
    assert (len(pairs), set(pairs["harder"])) == (2400, {"a", "b", "tie"})
    assert side(pairs, "b_to").dtypes.equals(german.X.dtypes)


@pytest.mark.parametrize("name", ["p.csv", "p.tsv", "p.csv.gz", "p.xlsx"])
@pytest.mark.parametrize("file_format", [{}, {"decimal": ","}])
def test_what_is_written_reads_back_exactly(pairs, name, file_format):
    data = dataset(format=file_format)
    pairs.loc[0, ["harder", "reason"]] = ["tie", "=both"]
    write_pairs(pairs, data, name)
    pd.testing.assert_frame_equal(read_pairs(name, data), pairs, check_exact=True)


def test_words_come_first_and_no_cell_is_a_formula(pairs, data):
    write_pairs(pairs, data, "p.csv")
    write_pairs(pairs, data, "p.xlsx")
    rows = list(csv.reader(Path("p.csv").read_text("utf-8-sig").splitlines()))
    assert rows[0][:6] == ["id", "a_person", "a_change", "b_person", "b_change", "harder"]
    assert rows[3][2] == '\'=Pay: from 1,200 to 2,400; job: from -5 or less to a, "b"; c'
    risky = {cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))}
    assert risky == {"-1.2340", "-2.4680"}
    sheet = openpyxl.load_workbook("p.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} <= {"s", "n"}


def test_only_an_unanswered_pair_file_is_replaced(pairs, data):
    write_pairs(pairs, data, "p.csv")
    write_pairs(pairs.head(2), data, "p.csv")
    blank = pd.read_csv("p.csv", dtype=str)
    assert len(blank) == 2
    for edited in (blank.assign(harder="a"), blank.assign(Ann="b"), data.X):
        edited.to_csv("p.csv", index=False)
        before = Path("p.csv").read_bytes()
        with pytest.raises(RecourseError, match="left as it is"):
            write_pairs(pairs, data, "p.csv")
        assert Path("p.csv").read_bytes() == before


def test_answers_in_any_case_and_blanks_are_kept(data):
    pairs = read(data, "HARDER", " A", "Tie", "", "same", "b")
    assert list(pairs["harder"].fillna("")) == ["a", "tie", "", "tie", "b"]
    assert list(pairs["id"]) == list("01234")
    assert "rater" not in pairs


def test_raters_in_rows_and_in_columns_read_alike(data):
    long = read(data, "id,rater,harder,reason", "1,Ann,a,far", "1,Bo,,", "2,ann,b,", "2,Bo,tie,")
    wide = read(data, "id,harder,Harder.Ann,harder.Bo,reason.ann", "1,,a,,far", "2,,b,TIE,")
    pd.testing.assert_frame_equal(long, wide)
    assert list(long["rater"]) == ["Ann", "Bo", "Ann", "Bo"]


def test_a_pair_that_changes_an_undeclared_feature_is_left_out(data):
    pairs = read(data, "id,harder,a_from.age,a_to.age", "1,a,30,30", "2,b,30,31")
    assert list(pairs["id"]) == ["1"]
    assert "1 row (line 3) with a change to 'age'" in pairs.attrs["notes"][0]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["id,harder", "1,a", "2,left"], "line 3, column 'harder': 'left' is not an answer"),
        (["id,harder", "1,a", "1,b"], "line 3, column 'id': '1' repeats a pair"),
        (["id,harder", "1,a", ",b"], "line 3, column 'id': '' is blank"),
        (["id", "1"], "no column 'harder'"),
    ],
)
def test_a_faulty_answer_is_refused_with_its_place(data, lines, message):
    with pytest.raises(RecourseError, match=message):
        read(data, *lines)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"a_to.job": "pilot"}, "column 'a_to.job': 'pilot' is none of"),
        ({"b_to.pay": np.nan}, "column 'b_to.pay': '' is blank"),
        ({"id": "same"}, "line 3, column 'id': 'same' already names another pair"),
    ],
)
def test_a_faulty_side_is_refused_with_its_place(pairs, data, edit, message):
    write_pairs(pairs.assign(**edit), data, "p.csv")
    with pytest.raises(RecourseError, match=message):
        read_pairs("p.csv", data)


def test_too_many_pairs_are_refused(data, monkeypatch):
    monkeypatch.setattr(pair_files, "MAX_PAIRS", 2)
    assert len(read(data, "harder", "a", "b")) == 2
    with pytest.raises(RecourseError, match="limit of 2"):
        read(data, "harder", "a", "b", "a")


def test_a_file_for_another_table_does_not_fit(german, heloc):
    path = BUNDLED / "labels" / "german.csv.gz"
    assert pair_file_fits(path, german)
    assert not pair_file_fits(path, heloc)
