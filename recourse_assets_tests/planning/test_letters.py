"""Letters for the lender of `test_policy`, whose plans can be worked by hand."""

import pytest

import recourse_assets as ra
from recourse_assets.planning.letters import Templates, letter
from recourse_assets_tests.planning.test_policy import PRICES, lender

WORDED = {"debt": {"wording": "Pay {change} off your <cards>"}}
PERSON = {"debt": 2050, "income": 2000, "inquiries": 3, "bankrupt": 0}


@pytest.fixture(scope="module")
def planner():
    model, data = lender(WORDED)
    return ra.Planner(model, data, ra.stated_cost(data, PRICES), favourable=1)


@pytest.mark.quick
def test_a_letter_has_the_decision_the_reasons_the_plan_and_its_limits(planner):
    advice = planner.advise(PERSON)
    written = letter(advice, planner.data, person_id="<b>7")
    for words in (
        "cannot approve",
        "Debts are too high",
        "D1",
        "Too many",
        "Pay $1,250 off your",
        "Wait 4 months",
        "2 inquiries instead of 3",
        "not an offer",
        "[LENDER",
        advice.versions["model"],
    ):
        assert words in written.text
        assert words in written.html
    assert "Application <b>7" in written.text
    assert "<cards>" in written.text
    assert "<b>" not in written.html
    assert "<cards>" not in written.html
    assert not written.draft
    assert "DRAFT" not in written.text + written.html


@pytest.mark.parametrize(
    ("rule", "debt", "income", "shown"),
    [("dti <= 43", 2150, 4999, "43.01%"), ("dti <= 43", 43_001, 100_000, "43.001%"),
     ("dti < 43.333", 13_000, 30_000, "43.3333%"), ("dti < 43", 860, 2000, "43%")],
)  # fmt: skip
def test_a_ratio_is_shown_on_its_own_side_of_the_limit(rule, debt, income, shown):
    model, data = lender(policy=[{"require": rule, "reason": "Debts are too high"}])
    planner = ra.Planner(model, data, ra.stated_cost(data, PRICES), favourable=1)
    advice = planner.assess(PERSON | {"debt": debt, "income": income})
    assert f"Debts are too high (yours: {shown})" in letter(advice, data).text


def test_a_letter_says_that_no_plan_was_found_only_after_a_search(planner):
    person = PERSON | {"bankrupt": 1}
    assert "no change that we can suggest" in letter(planner.advise(person), planner.data).text
    assert "no change" not in letter(planner.assess(person), planner.data).text


@pytest.mark.parametrize(
    ("values", "words"), [({"debt": 0, "inquiries": 0}, "is approved"), ({"debt": None}, "scored")]
)
def test_only_the_declined_get_a_letter(planner, values, words):
    with pytest.raises(ra.RecourseError, match=words):
        letter(planner.advise(PERSON | values), planner.data)


def test_a_draft_is_marked_whatever_the_template(tmp_path):
    model, data = lender(unreviewed=True)
    advice = ra.Planner(model, data, ra.distance("l1", data), favourable=1).advise(PERSON)
    (tmp_path / "letter.txt").write_text("No. {{ legal }}")
    (tmp_path / "letter.html").write_text("<!doctype html><BODY class='a'><p>No. {{ legal }}")
    (tmp_path / "legal.txt").write_text("Café & co, {{ date.year }}", "utf-8-sig")
    written = letter(advice, data, templates=Templates(tmp_path))
    assert written.draft
    assert written.text == f"DRAFT: NOT TO BE SENT\n\nNo. Café & co, {advice.time.year}\n"
    assert written.html.startswith("<!doctype html><BODY class='a'><p style")
    assert "DRAFT: NOT TO BE SENT</p><p>No. Café &amp; co" in written.html


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("leter.txt", b"", "holds none of"),
        ("letter.txt", b"\n{% if %}", "letter.txt, line 2"),
        ("letter.txt", b"{{ surname }}", "'surname' is undefined"),
        ("letter.txt", b"{{ date.__class__.__mro__ }}", "unsafe"),
        ("legal.txt", b"Caf\xe9", "not UTF-8"),
    ],
)
def test_a_faulty_template_is_named(planner, tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ra.RecourseError, match=words):
        letter(planner.advise(PERSON), planner.data, templates=Templates(tmp_path))
