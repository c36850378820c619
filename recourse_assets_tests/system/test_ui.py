"""What only a browser shows. The parts share one server, and each goes on from the last."""

import re

import pytest
from playwright.sync_api import expect

from recourse_assets_tests.browser import chromium_page
from recourse_assets_tests.system.processes import eventually, running_ui

pytestmark = pytest.mark.system

PATIENCE_MS = 240_000
WIDE = {"width": 1900, "height": 1000}  # In less room, the lineage shows only names.


def test_a_new_user_gets_from_an_empty_home_to_the_report_and_is_told_the_truth(workspace):
    expect.set_options(timeout=PATIENCE_MS)
    with running_ui(workspace.start) as ui, chromium_page(base_url=ui.url, viewport=WIDE) as page:
        page.set_default_timeout(PATIENCE_MS)
        page.route(lambda url: not url.startswith(ui.url), lambda route: route.abort())
        launch_the_first_job(page)
        workspace.set("datasets.loans.allocation.budget", -5)
        see_the_mistake_while_runs_go_on(page, ui)
        workspace.set("datasets.loans.allocation.budget", 5)
        open_the_report(page)
        see_the_results(page)
        see_what_is_stale(page, ui)


def launch_the_first_job(page):
    page.goto("/jobs")
    page.get_by_text("from_table_to_report").first.click()
    page.get_by_role("button", name="Materialize all").first.click()
    page.get_by_text("Select a partition").click()
    page.get_by_role("menuitem", name="loans").click()
    page.get_by_text("Partition selection").click()
    with page.expect_response(re.compile("op=Launch")):
        page.get_by_role("button", name="Launch").click()


def see_the_mistake_while_runs_go_on(page, ui):
    page.goto("/deployment/locations")
    page.get_by_text("View error").first.click()
    expect(page.get_by_text(re.compile("allocation.budget: .* found -5")).first).to_be_visible()
    page.goto("about:blank")  # An open page keeps the server busy.
    eventually(lambda: [r for r in ui.runs("write_report") if r["status"] == "SUCCESS"], 400)
    assert [run["status"] for run in ui.runs("label_and_plan")] == ["SUCCESS"] * 2


def open_the_report(page):
    page.goto("/assets/report")
    link = page.get_by_role("link", name="/report.html", exact=True).first
    assert link.get_attribute("href") == "/report.html", "A port here would not be forwarded."
    with page.context.expect_page() as opened:
        link.click()
    expect(opened.value.locator("body")).to_contain_text("Savings in thousands")
    assert opened.value.locator("img").first.evaluate("image => image.naturalWidth")
    opened.value.close()


def see_the_results(page):
    page.goto("/assets/fairness_allocation?view=partitions&partition=loans%7Cl1")
    expect(page.get_by_role("row", name="preview").first).to_contain_text("Savings in thousands")
    expect(page.get_by_role("row", name=re.compile(r"^people 600"))).to_be_visible()
    page.get_by_text("Show Markdown").click()
    picture = page.locator("img[src^='data:image/png']")
    eventually(lambda: picture.evaluate("image => image.naturalWidth"))


def see_what_is_stale(page, ui):
    page.goto("about:blank")
    eventually(lambda: ui.runs("staleness_marked"))
    page.goto("/assets/fairness_allocation?view=checks")
    expect(page.get_by_text("Stale. Its settings")).to_be_visible()
    page.goto("/assets/fairness_allocation?view=lineage&lineageScope=neighbors")
    for checks in ("3 / 3 Passed", "0 / 1 Passed", "2 / 3 Passed"):  # Plans, allocation, history.
        expect(page.get_by_text(checks)).to_be_visible()
