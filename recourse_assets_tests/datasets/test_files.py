import gzip
import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from recourse_assets import RecourseError
from recourse_assets.datasets.loading import read_people
from recourse_assets_tests.datasets.loans import CLEAN, EXPECTED, load, load_column, noted, saved

HEADER, *ROWS = CLEAN.splitlines()
VARIANTS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "a hint for Excel": "sep=;\n" + CLEAN.replace(",", ";"),
    "a title": 'Loans, by outcome\n"Exported\ntoday"\n\n' + CLEAN,
    "empty rows": CLEAN.replace("bad\n", "bad\n\n,,,,,,\n  \n"),
    "stray spaces": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace(HEADER, HEADER.upper()),
    "value case": CLEAN.replace(",,Office,0,female,good", ",,office,0,female,GOOD"),
    "yes and no": CLEAN.replace(",1,", ",Yes,").replace(",0,", ",no,"),
    "thousands": CLEAN.replace("1200", '"1,200"').replace("2500000", '"$2,500,000"'),
    "words for a blank": CLEAN.replace("-40,,", "-40,n/a,").replace("0.125,,", "0.125,NULL,"),
    "a repeated header": "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "a total and a remark": CLEAN + "Total,2536160,,,,,\n\nSource: our books\n",
    "a delimiter at each end": "\n".join([HEADER, *(f"{row}," for row in ROWS)]),
    "an unnamed index": "\n".join(f"{at or ''},{row}" for at, row in enumerate([HEADER, *ROWS])),
}


def assert_reads_right(found):
    pd.testing.assert_frame_equal(found.X, EXPECTED)
    assert list(found.ids) == ["007", "008", "009", "010"]
    assert list(found.group) == ["male", "female", "female", "male"]


@pytest.mark.parametrize("text", VARIANTS.values(), ids=list(VARIANTS))
def test_a_table_and_a_people_file_read_like_the_clean_file(text):
    data = load(text)
    assert_reads_right(data)
    assert list(data.y) == [1, 0, 1, 0]
    assert_reads_right(read_people(data.config.path, data))


def test_other_formats_read_like_the_clean_file():
    frame = pd.read_csv(io.StringIO(CLEAN), dtype={"ref": str})
    frame.to_parquet("loans.parquet")
    with pd.ExcelWriter("loans.xlsx") as book:
        pd.DataFrame({"About": ["our loans"]}).to_excel(book, sheet_name="Cover")
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
    saved(gzip.compress(CLEAN.encode()), "loans.csv.gz")
    for name in ("loans.parquet", "loans.xlsx", "loans.csv.gz"):
        assert_reads_right(load(Path(name)))


def test_two_fitting_sheets_need_a_choice_and_shown_zeros_stay():
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("May")):
        sheet.append(HEADER.split(","))
        for ref, *cells in (row.split(",") for row in ROWS):
            sheet.append([int(ref), *cells])
            sheet.cell(sheet.max_row, 1).number_format = "000"
    book.save("loans.xlsx")
    with pytest.raises(RecourseError, match=r"'Sheet', 'May'.*format\.sheet"):
        load(Path("loans.xlsx"))
    assert_reads_right(load(Path("loans.xlsx"), format={"sheet": "May"}))


def test_long_parquet_identifiers_keep_every_digit():
    ids = pd.array([2**60 + 1, None, 3, 4], dtype="Int64")
    pd.read_csv(io.StringIO(CLEAN)).assign(ref=ids).to_parquet("loans.parquet")
    assert load(Path("loans.parquet")).ids[0] == str(2**60 + 1)


def test_a_parquet_column_of_lists_is_no_feature():
    pd.read_csv(io.StringIO(CLEAN)).assign(job=[[1], [2], [], [3]]).to_parquet("loans.parquet")
    with pytest.raises(RecourseError, match="'job' must hold plain numbers or text"):
        load(Path("loans.parquet"))


def test_the_encoding_is_a_setting():
    content = CLEAN.replace("Sales", "Café").encode("cp1252")
    with pytest.raises(RecourseError, match=r"format\.encoding"):
        load(content)
    assert load(content, format={"encoding": "cp1252"}).X["job"][1] == "Café"


@pytest.mark.parametrize(
    ("variant", "note"),
    [
        ("a title", "left out 4 lines above the header"),
        ("empty rows", "6 rows (the first at line 4) with nothing"),
        ("value case", "1 row (line 4) of 'job' had another spelling: read 'office' as 'Office'"),
        ("thousands", "2 rows (the first at line 2) of 'income' had formatting: read '1,200' as"),
        ("words for a blank", "read 'n/a' as blank in ratio (1 row)"),
        ("a total and a remark", "2 rows (the first at line 6) of totals or remarks"),
    ],
)
def test_what_is_dropped_or_retyped_is_noted(variant, note):
    assert noted(load(VARIANTS[variant]), note)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "the file is empty"),
        (HEADER, "no row below the header"),
        (CLEAN.replace("income", "incmoe"), "no column 'income'.*Is 'incmoe' meant"),
        (CLEAN.replace("\n", ",job\n"), "2 columns are named 'job'"),
        (CLEAN.replace("35000", "35,000"), "line 3: 8 cells under a header of 7"),
        (CLEAN.replace("Sales", '"Sales'), "line 3: a quote is left open"),
        (CLEAN.replace("35000", "lots"), "line 3, column 'income': 'lots' is not a number"),
        (CLEAN.replace("35000", "3.5"), "line 3, column 'income': '3.5' is not a whole number"),
        (CLEAN.replace("1.5", "1e999"), "line 3, column 'ratio': '1e999' is beyond the limit"),
        (CLEAN.replace("35000", "1" + "0" * 20), "line 3, column 'income'.*beyond the limit"),
        (CLEAN.replace("1.5", '"1,5"'), "line 2.*decimal point.*line 3.*decimal comma"),
        (CLEAN.replace("Sales,0", "Sales,2"), "line 3, column 'owner': '2' is not a yes or a no"),
    ],
)
def test_a_fault_is_refused_with_its_place(text, message):
    with pytest.raises(RecourseError, match=message):
        load(text)


@pytest.mark.parametrize("name", ["x.xlsx", "x.parquet", "x.csv.gz", "x.xls"])
def test_a_damaged_or_unsupported_file_is_refused(name):
    with pytest.raises(RecourseError, match=name):
        load(saved(CLEAN, name))


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        ("real", ["1.200", "3,5"], [1200, 3.5]),
        ("real", ["1.200", "3.5"], [1.2, 3.5]),
        ("real", ["1,200", "0,125"], [1.2, 0.125]),
        ("integer", ["1.200", "35"], [1200, 35]),
        ("integer", ["1,200", "35"], [1200, 35]),
        ("real", ["1 200,5 €", "1\u202f000"], [1200.5, 1000]),
        ("real", ["1'200.5", "12,34,567"], [1200.5, 1234567]),
        ("real", ["(5)", "\u22125", "5-", "-$5", "+5", ".5", "5e-1"], [-5] * 4 + [5, 0.5, 0.5]),
    ],
)
def test_numbers_as_people_write_them(kind, cells, expected):
    assert list(load_column(kind, cells).X["x"]) == expected


@pytest.mark.parametrize("cell", ["1,2,3", "1.2.3", "12 34", "5²", "2024-01-02", "--5", "$"])
def test_what_only_resembles_a_number_is_refused(cell):
    with pytest.raises(RecourseError, match="is not a number"):
        load_column("real", [cell, "1"])


def test_a_setting_settles_a_number_with_two_readings():
    cells = ["1.200", "35"]
    with pytest.raises(RecourseError, match=r"line 2.*1\.2 or 1200.*format\.decimal"):
        load_column("real", cells)
    assert load_column("real", cells, format={"decimal": ","}).X["x"][0] == 1200
    own = {"decimal": ",", "files": {"loans.csv": {"decimal": "."}}}
    assert load_column("real", cells, format=own).X["x"][0] == 1.2
    assert load_column("real", cells, delimiter=",").X["x"][0] == 1.2


def test_a_setting_settles_percentages():
    with pytest.raises(RecourseError, match=r"format\.percent"):
        load_column("real", ["7%", "1"])
    for meaning, value in (("points", 7), ("fraction", 0.07)):
        assert load_column("real", ["7%", "1"], format={"percent": meaning}).X["x"][0] == value


def test_floats_are_read_exactly():
    values = np.random.default_rng(0).normal(size=3000) * 10.0 ** np.tile(np.arange(-15, 15), 100)
    assert list(load_column("real", map(repr, values.tolist())).X["x"]) == list(values)


def test_too_many_levels_are_refused():
    with pytest.raises(RecourseError, match="1,001 different values, and the limit is 1,000"):
        load_column("category", [f"level {number}" for number in range(1001)])
