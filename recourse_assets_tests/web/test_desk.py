"""The desk's pages as forms, with no browser."""

import html
import re
from dataclasses import replace

import pytest

from recourse_assets.web.service import Service
from recourse_assets.web.words import Words
from recourse_assets_tests.web import lender
from recourse_assets_tests.web.lender import ANN, APPROVED, HOPELESS, MARKUP, client_of


def form(person=ANN, **fields):
    values = {f"person.{name}": value for name, value in person.items()}
    return values | {name.replace("__", "."): value for name, value in fields.items()}


def words(reply):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", reply.text)).split())


def buttons(reply):
    return re.findall(r'name="plan" value="(\w*)"', reply.text)


def test_the_start_lists_the_declined(client):
    assert re.findall(r"/find\?row=(\d)", client.get("/").text) == ["2", "3", "4", "5"]


def test_an_applicant_is_found_by_id_or_row(client):
    for address in ("/find?id=+007+", "/find?row=2"):
        page = words(client.get(address))
        assert "Applicant 007 Declined Score 92.4% Must be above 50%" in page
        assert "Debt: from $500 to $300" in page
    assert "“7” is not on file" in words(client.get("/find?id=7"))
    assert client.get("/find?row=-1").status_code == 404
    assert re.findall(r"/find\?row=(\d)", client.get("/find?id=twin").text) == ["4", "5"]


def test_with_nobody_on_file_it_starts_at_the_form(planner):
    bare = client_of(Service(planner))
    assert "New applicant Leave empty" in words(bare.get("/"))
    assert [bare.get(path).status_code for path in ("/find?id=007", "/report")] == [404, 404]


def test_a_limit_never_allows_more_than_the_config_does(client):
    deep = ANN | {"debt": 900}
    page = words(client.post("/case", data=form(deep, most__debt=10_000, fixed__loan="on")))
    assert "No allowed change leads to approval" in page


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"person__income": "plenty"}, 422, "“Income” must be a number"),
        ({"try__income": "plenty"}, 200, "“Income” must be a number"),
        ({"most__debt": "-1"}, 200, "The limit on “Debt” must be a number, 0 or more"),
        ({"most__debt": "nan"}, 200, "The limit on “Debt” must be a number, 0 or more"),
        ({"person__inquiries": ""}, 200, "Can’t be scored"),
    ],
)
def test_a_fault_is_put_in_the_pages_words(client, fields, status, message):
    reply = client.post("/case", data=form(**fields))
    assert reply.status_code == status
    assert message in words(reply)
    assert 'value="5000"' in reply.text


def test_the_letter_holds_the_chosen_plan_and_issues_it(client, issued):
    second = buttons(client.post("/case", data=form()))[1]
    assert issued == []
    letter = words(client.post("/letter", data=form(plan=second, try__debt=0)))
    assert "Debts are too high" in letter
    assert "Loan: from $5,000 to $3,000" in letter
    assert "$300" not in letter
    assert issued == [("007", "Loan: from $5,000 to $3,000")]


def test_no_letter_holds_a_plan_that_the_page_did_not_show(client, issued):
    first = buttons(client.post("/case", data=form()))[0]
    for stale in (form(plan=first, fixed__debt="on"), form(plan="")):
        assert client.post("/letter", data=stale).status_code == 409
    assert client.post("/letter", data=form(APPROVED, plan="")).status_code == 422
    assert client.post("/letter", data=form(HOPELESS, plan="")).status_code == 200
    assert issued == []


def test_a_draft_is_not_issued(issued):
    client = client_of(lender.home_service(lender.planner(unreviewed=True), issued))
    page = client.post("/case", data=form())
    assert "plans and letters are drafts" in words(page)
    assert "DRAFT" in client.post("/letter", data=form(plan=buttons(page)[0])).text
    assert issued == []


def test_there_is_no_letter_without_its_record(service):
    def fail(*issued):
        raise OSError("No space left on device")

    client = client_of(replace(service, issue=fail))
    reply = client.post("/letter", data=form(plan=buttons(client.get("/find?id=007"))[0]))
    assert reply.status_code == 500
    assert "Debts are too high" not in reply.text


def test_text_stays_text(client):
    for reply in (
        client.get("/"),
        client.get("/new"),
        client.get("/find", params={"id": MARKUP}),
        client.get("/find", params={"id": f"{MARKUP}?"}),
        client.post("/new", data=form(HOPELESS)),
        client.post("/letter", data=form(HOPELESS, plan="")),
    ):
        assert MARKUP in words(reply)
        assert "<img" not in reply.text


def test_the_report_is_the_homes_latest(service, tmp_path):
    client = client_of(replace(service, report=tmp_path / "report.html"))
    assert "recourse run" in client.get("/report").text
    (tmp_path / "report.html").write_text("<h1>Tonight</h1>")
    assert client.get("/report").text == "<h1>Tonight</h1>"

    (tmp_path / "spreadsheets").mkdir()
    for name, status in (("loans.l1.plans.xlsx", 200), ("mine.xlsx", 404)):
        (tmp_path / "spreadsheets" / name).write_text(name)
        reply = client.get(f"/spreadsheets/{name}")
        assert (reply.status_code, reply.text == name) == (status, status == 200)


def test_the_approved_see_the_way_to_the_next_tier():
    client = client_of(Service(lender.planner(tiers={"prime": 0.99})))
    page = client.post("/case", data=form(APPROVED))
    assert "The way to prime No plan was found" in words(page)
    assert buttons(page) == []


@pytest.mark.parametrize(
    ("score", "cutoff", "shown"),
    [(0.79996, 0.8, "79.996%"), (0.80004, 0.8, "80.004%"), (0.06999, 0.07, "6.999%")],
)
def test_a_score_near_the_cutoff_is_shown_on_its_own_side(planner, score, cutoff, shown):
    assert Words(planner.data).score(score, cutoff) == shown


def test_a_ratio_is_not_rounded_onto_its_limit(planner):
    shown = [Words(planner.data).value("dti", value) for value in (43.004, 43, 44.6123, None)]
    assert shown == ["43.004%", "43%", "44.61%", "unknown"]
