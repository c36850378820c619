"""Cut the README's picture out of the report of `make run`, so that it shows real numbers."""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from recourse_assets.storage.locations import home_folder

PICTURE = Path(__file__).parents[1] / "docs" / "report.png"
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


def photograph(report: Path, picture: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-component-update"],
        )
        page = browser.new_page(viewport={"width": 960, "height": 720}, device_scale_factor=1.5)
        page.goto(report.resolve().as_uri())
        section = page.locator(SECTION)
        excerpts = [section.locator(selector).element_handle() for selector in EXCERPTS]
        page.evaluate("excerpts => document.body.replaceChildren(...excerpts)", excerpts)
        page.add_style_tag(content=STYLE)
        page.locator("body").screenshot(path=picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", nargs="?", type=Path, default=home_folder() / "report.html")
    photograph(parser.parse_args().report, PICTURE)
