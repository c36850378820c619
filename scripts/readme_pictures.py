"""Make the README's pictures from the desk and the report, so that they show real numbers."""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from recourse_assets.storage.locations import home_folder

DOCS = Path(__file__).parents[1] / "docs"
APPLICANT = 276
SECTION = '[id="adult.recorded-llm"]'
EXCERPTS = [
    "h2",
    ".summary",
    ".examples",
    ".grid:has(h5:text-is('The gap, by budget'))",
]
STYLE = """
body { padding: 1.5rem 2rem .5rem; }
.examples tbody tr:nth-child(n + 3), figure:nth-child(n + 3) { display: none; }
"""


def photograph_report(browser: Browser) -> None:
    page = browser.new_page(viewport={"width": 960, "height": 720}, device_scale_factor=1.5)
    page.goto((home_folder() / "report.html").resolve().as_uri())
    section = page.locator(SECTION)
    excerpts = [section.locator(selector).first.element_handle() for selector in EXCERPTS]
    page.evaluate("excerpts => document.body.replaceChildren(...excerpts)", excerpts)
    page.add_style_tag(content=STYLE)
    page.locator("body").screenshot(path=DOCS / "report.png")


def photograph_desk(browser: Browser) -> None:
    page = browser.new_page(viewport={"width": 1152, "height": 720}, device_scale_factor=1.25)
    command = [sys.executable, "-m", "recourse_assets.cli", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http\S+", line)))
            page.goto(f"{url}/find?id={APPLICANT}")
            page.add_style_tag(content=".trial, .trial ~ * { display: none; }")
            page.locator("body").screenshot(path=DOCS / "desk.png")
        finally:
            server.terminate()


if __name__ == "__main__":
    pictures = {"desk": photograph_desk, "report": photograph_report}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=pictures)
    only = parser.parse_args().only
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-component-update"],
        )
        for name in [only] if only else pictures:
            pictures[name](browser)
