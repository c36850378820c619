"""The desk in Chromium, used as a loan officer would."""

import pytest
from playwright.sync_api import expect

from recourse_assets.web.access import Access
from recourse_assets.web.app import advice_app
from recourse_assets_tests.browser import chromium_page
from recourse_assets_tests.servers import serving
from recourse_assets_tests.web.lender import MARKUP

pytestmark = pytest.mark.system
expect.set_options(timeout=30_000)

PAY_OFF, BORROW_LESS = "Debt: from $500 to $300", "Loan: from $5,000 to $3,000"


@pytest.fixture(scope="module")
def browser():
    with chromium_page() as page:
        yield page.context.browser


@pytest.fixture
def open_desk(browser, service):
    """No page may ask another site for anything, or have a script fail."""
    faults, pages = [], []

    def open_desk(path="/", **options):
        pages.append(page := browser.new_page(base_url=url, **options))
        page.context.on("request", lambda asked: asked.url.startswith(url) or faults.append(asked))
        page.context.on("weberror", faults.append)
        page.context.on(
            "console", lambda said: "Security Policy" in said.text and faults.append(said)
        )
        page.goto(path)
        return page

    service.warm_up()
    with serving(advice_app(service, Access())) as url:
        yield open_desk
        for page in pages:
            page.context.close()
    assert faults == []


def expect_plan(page, *changes):
    expect(page.locator(".plan").first.locator("li")).to_have_text(list(changes))


def limit(page, name):
    return page.get_by_role("group", name=name)


def tab_to(page, target):
    for _ in range(30):
        page.keyboard.press("Tab")
        if target.evaluate("element => element == document.activeElement"):
            return
    pytest.fail("The keyboard never reached it.")


def test_from_an_id_to_a_printed_letter_by_keyboard_alone(open_desk, issued):
    page = open_desk()
    page.context.add_init_script("window.print = () => { document.title = 'printed' }")
    expect(page.get_by_label("Applicant’s id")).to_be_focused()
    page.keyboard.type("007\n")
    expect_plan(page, PAY_OFF)

    tab_to(page, cannot := limit(page, "Debt").get_by_label("Can’t change this"))
    page.keyboard.press("Space")
    expect_plan(page, BORROW_LESS)
    expect(cannot).to_be_focused()

    tab_to(page, page.get_by_label("Inquiries"))
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert issued == []

    tab_to(page, page.get_by_role("button", name="Print the letter"))
    with page.expect_popup() as opened:
        page.keyboard.press("Enter")
    expect(opened.value).to_have_title("printed")
    expect(opened.value.locator("body")).to_contain_text(BORROW_LESS)
    assert issued == [("007", BORROW_LESS)]


def test_limits_a_counter_offer_and_trials_show_at_once(open_desk):
    page = open_desk("/find?id=007")
    limit(page, "Debt").get_by_label("By at most").fill("100")
    expect_plan(page, "Loan: from $5,000 to $4,000", "Debt: from $500 to $400")
    page.get_by_label("Counter-offer").check()
    expect_plan(page, BORROW_LESS)
    limit(page, "Loan").get_by_label("By at most").fill("1000")
    expect(page.locator("#plans")).to_contain_text("No allowed change to the loan alone")

    page.get_by_label("Income").fill("2500")
    expect(page.locator("#tried .pill")).to_have_text("Approved")
    expect(page.locator("#tried b").last).to_have_text("40%")
    expect(page.locator("#decision")).to_contain_text("Declined")


def test_a_page_that_is_out_of_date_says_so(open_desk):
    page = open_desk("/find?id=007")
    page.get_by_label("Income").press_sequentially("1e")
    expect(page.get_by_role("alert")).to_contain_text("no usable number")
    page.route("**/case", lambda route: route.abort())
    page.get_by_label("Income").fill("1")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    page.unroute("**/case")
    page.get_by_label("Income").fill("2")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_an_applicant_can_be_typed_in_with_scripts_off(open_desk):
    page = open_desk("/new", java_script_enabled=False)
    page.get_by_label("Id", exact=True).fill(MARKUP)
    typed = {"Loan": "5000", "Debt": "500", "Income": "2000", "Inquiries": "0"}
    for label, text in typed.items():
        page.get_by_label(label).fill(text)
    page.get_by_label("Home").select_option(MARKUP)
    page.get_by_role("button", name="See the decision").click()
    expect(page.locator("h1")).to_have_text(f"Applicant {MARKUP}")
    limit(page, "Debt").get_by_label("Can’t change this").check()
    page.get_by_role("button", name="Update").click()
    expect_plan(page, BORROW_LESS)
    page.get_by_role("button", name="Correct the applicant").click()
    expect(page.get_by_label("Home")).to_have_value(MARKUP)


def test_every_page_fits_a_phone_and_names_its_controls(open_desk):
    page = open_desk(viewport={"width": 320, "height": 640})
    unnamed = """[...document.querySelectorAll("input:not([type=hidden]), select")]
        .filter(control => !control.labels.length && !control.ariaLabel).length"""
    for path in ("/", "/new", "/find?row=1", "/find?row=2", "/find?row=3", "/find?id=twin"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path
        assert page.evaluate(unnamed) == 0, path
