import pytest

from recourse_assets_tests.browser import chromium_page
from recourse_assets_tests.report.reading import SCRIPT, build_hostile, write_report

pytestmark = pytest.mark.system
PAGE_MARGINS = """[...document.styleSheets[0].cssRules].filter(rule => rule instanceof CSSPageRule)
    .flatMap(rule => [...rule.cssRules].map(box => box.style.content))"""


def test_the_page_is_offline_inert_and_fits_a_phone_and_paper(workspace):
    build_hostile(workspace, "l1")
    write_report(workspace)
    address, requests = (workspace.home / "report.html").as_uri(), []
    # Without the page's own policy, which would hide a fault in the escaping.
    with chromium_page(bypass_csp=True) as page:
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)

        assert [url for url in requests if not url.startswith("data:")] == [address]
        assert page.title() == "Recourse report"
        assert SCRIPT in page.inner_text("main")
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) > 15
        assert all(widths)

        with page.expect_download() as download:
            page.click(".lookup a")
        assert download.value.suggested_filename == "loans.officer.plans.xlsx"

        folded, other = (page.locator(f"{name} table").first for name in (".chapter", ".other"))
        assert not folded.is_visible()
        page.emulate_media(media="print")
        assert folded.is_visible() and not other.is_visible()
        margins = page.evaluate(PAGE_MARGINS)
        assert '"loans"' in margins and '"Page " counter(page) " of " counter(pages)' in margins

        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        for media, width in (("print", 670), ("screen", 1280), ("screen", 720), ("screen", 390)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width

        page.click(".chapters >> text=loans / officer")
        assert 0 <= page.locator("[id='loans.officer'] h2").bounding_box()["y"] < 200
