import io

import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import load_workbook
from starlette.applications import Starlette
from starlette.testclient import TestClient

from recourse_assets.defs.report_page import ROUTES
from recourse_assets.report import plan_reading, spreadsheets
from recourse_assets.report.workbook import LONGEST_CELL, workbook
from recourse_assets_tests.report.reading import Page, read_report, write_report

pytestmark = pytest.mark.usefixtures("no_drawing")


def sheet_of(workspace, subject):
    path = workspace.home / "spreadsheets" / f"loans.officer.{subject}.xlsx"
    header, *rows = load_workbook(path).active.values
    return pd.DataFrame(rows, columns=header)


def test_text_stays_text_and_numbers_numbers():
    texts = ["=1+1", "007", "1-2", "@SUM(A1)", " <b>&amp;</t> 貯蓄\n", "a\x07b", None, "W" * 40_000]
    numbers = [0.1, -3, 1e-30, 1e22, float("inf"), float("nan"), None, 0]
    table = pa.table({"=name": texts, "number": numbers})
    sheet = load_workbook(io.BytesIO(workbook(table, {}))).active
    first, second = ([cell.value for cell in column] for column in sheet.columns)
    assert first == ["=name", *texts[:5], "a b", None, "W" * LONGEST_CELL]
    assert second == ["number", *numbers[:4], None, None, None, 0]
    assert {cell.data_type for cell in sheet["A"] if cell.value} == {"s"}


def test_every_rejected_and_chosen_person_can_be_looked_up(built, monkeypatch):
    monkeypatch.setattr(plan_reading, "CELLS_AT_ONCE", 2000)
    text, partition = read_report(built).text, built.partition("officer")
    plans = partition.get("recourse_plans").table("plans")
    chosen = partition.get("fairness_allocation").table("chosen")
    for subject, people in (
        ("plans", plans[plans["status"] != "approved"]),
        ("chosen", plans[chosen["chosen"]]),
        ("blind", plans[chosen["blind"]]),
    ):
        sheet = sheet_of(built, subject)
        assert sheet["row"].tolist() == (people.index + 1).tolist()
        for name in ("id", "group", "plan", "reason_1", "cost"):
            assert sheet[name].dropna().tolist() == people[name].dropna().tolist()
        assert "warning" not in sheet
        assert f"the {len(people)} people " in text


def test_a_long_list_is_cut_and_the_page_says_so(built, monkeypatch):
    monkeypatch.setattr(plan_reading, "CELLS_AT_ONCE", 2000)
    monkeypatch.setattr(spreadsheets, "MOST_PEOPLE", 70)
    assert "people rejected (the first 70; recourse plan prints" in read_report(built).text
    assert len(sheet_of(built, "plans")) == 70


def test_stale_people_are_marked_or_withdrawn_and_other_files_stay(built):
    write_report(built)
    (folder := built.home / "spreadsheets").joinpath("mine.xlsx").write_text("Mine")
    built.set("datasets.loans.margin", 0.1)
    assert "people chosen" not in read_report(built).text
    names = sorted(path.name for path in folder.iterdir())
    assert names == ["loans.officer.plans.xlsx", "mine.xlsx"]
    assert set(sheet_of(built, "plans")["warning"]) == {"These plans are out of date."}


def test_the_links_work_from_dagsters_ui(built):
    write_report(built)
    client = TestClient(Starlette(routes=ROUTES))
    links = [each["href"] for each in Page(client.get("/report.html").text).every("a")]
    link = next(each for each in links if each.endswith(".xlsx"))
    reply = client.get(f"/{link}")
    assert reply.content == (built.home / link).read_bytes()
    assert "spreadsheetml" in reply.headers["content-type"]
    assert client.get("/spreadsheets/absent.xlsx").status_code == 404
