import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, folder):
    path, _, anchor = link.partition("#")
    return (folder / path).exists() and (not anchor or anchor in anchors(folder / path))


def relative_links(page):
    links = re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page))
    return [page.name + link if link.startswith("#") else link for link in links]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_and_anchor_resolves(page):
    assert [link for link in relative_links(page) if not resolves(link, page.parent)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in relative_links(ROOT / "README.md")}
    assert set(PAGES) - linked <= {ROOT / "README.md"}


def test_every_page_that_the_code_names_exists():
    code = "".join(f.read_text(encoding="utf-8") for f in ROOT.glob("recourse_assets/**/*.py"))
    links = re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", code)
    assert links
    assert [link for link in links if not resolves(link, ROOT)] == []
