"""Two simulated raters at once in Chromium: one at a keyboard, and one on a phone."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from recourse_assets.pipeline.direct import up_to_date
from recourse_assets_tests.browser import chromium_page
from recourse_assets_tests.rating.simulated import (
    MARKUP,
    add_raters,
    by_the_known_cost,
    links_in,
    verdict_on,
)
from recourse_assets_tests.servers import free_port
from recourse_assets_tests.system.processes import eventually, kill_tree

pytestmark = pytest.mark.system
expect.set_options(timeout=30_000)

ANSWERS = 12
KEYS = {"a": "ArrowLeft", "tie": "s", "b": "B"}
BUTTONS = {"a": "A is harder", "tie": "About the same", "b": "B is harder"}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


@contextmanager
def rating(workspace, port, log):
    """Yields the links, and ends with kill -9."""
    process = workspace.start("rate", "--dataset", "loans", "--port", port, log=log)
    printed = (workspace.folder / log).read_text
    try:
        eventually(lambda: process.poll() is not None or "Your own page" in printed())
        assert process.poll() is None, printed()
        yield links_in(printed())
    finally:
        kill_tree(process)


def verdict(page):
    return verdict_on(*page.locator(".person ul").all_inner_texts())


def expect_count(page, answers):
    expect(page.locator("#count")).to_have_text(f"{answers} of {ANSWERS} answered")
    page.wait_for_load_state()


def test_two_raters_at_once_with_a_crash_between(workspace):
    add_raters(workspace, answers_each=ANSWERS, overlap=1)
    port, faults = free_port(), []
    with chromium_page() as desk:
        phone, owner = (desk.context.browser.new_page(**options) for options in (PHONE, {}))
        for page in (desk, phone, owner):
            page.on("pageerror", faults.append)
            page.on("console", lambda said: "Security Policy" in said.text and faults.append(said))

        def both_answer(counts):
            for count in counts:
                desk.keyboard.press(KEYS[verdict(desk)])
                phone.get_by_role("button", name=BUTTONS[verdict(phone)], exact=True).tap()
                expect_count(desk, count)
                expect_count(phone, count)

        with rating(workspace, port, "first.txt") as links:
            desk.goto(links["one"])
            phone.goto(links["two"])
            expect(phone.get_by_role("rowheader", name=MARKUP)).to_be_visible()
            assert phone.evaluate("document.documentElement.scrollWidth") == 360
            shown = desk.locator("main").inner_text()
            desk.keyboard.press(KEYS["a" if verdict(desk) == "b" else "b"])
            expect_count(desk, 1)
            desk.keyboard.press("u")
            expect_count(desk, 0)
            assert desk.locator("main").inner_text() == shown
            both_answer(range(1, 4))

        with rating(workspace, port, "second.txt"):
            both_answer(range(4, ANSWERS + 1))
            expect(phone.get_by_role("status")).to_contain_text("Thank you")
            owner.goto(links["Your own page"])
            expect(owner.get_by_label("two")).to_have_value(links["two"])
            expect(owner.locator("#progress")).to_contain_text("Answers: 24")
            expect(owner.locator("#agreement")).to_contain_text("kappa is 1.00 on 12 shared")
            expect(owner.locator("#ranking tbody th").first).to_contain_text("Open debts")
            expect(owner.locator("#verdict")).to_contain_text("fit these 24 answers")
    assert faults == []
    pairs = up_to_date(workspace.partition("staff"), "labelled_pairs").table("pairs")
    assert len(pairs) == 2 * ANSWERS
    assert pairs["harder"].tolist() == by_the_known_cost(pairs)
