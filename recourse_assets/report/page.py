"""The HTML: a section for each dataset and labeller, and the page around them."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recourse_assets.report import (
    budgets,
    costs,
    groups,
    margins,
    plan_section,
    provenance,
    summary,
    wording,
)
from recourse_assets.report.files import FOLDER, spreadsheet_name
from recourse_assets.report.records import SERIOUS, Evidence, Notice, PageSection

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = Path(__file__).with_name("templates")
MOST_BYTES = 4_800_000
MOST_NOTICES = 100
CHAPTERS: dict[str, tuple[str, str, Callable[[Evidence], dict[str, Any]]]] = {
    "plans": ("Ways to approval", "plans", plan_section.chapter),
    "groups": ("How the groups fare", "allocation", groups.chapter),
    "budgets": ("What a budget buys", "allocation", budgets.chapter),
    "costs": ("How hard each change is", "audit", costs.chapter),
    "provenance": ("Where this comes from", "table", provenance.chapter),
}
"""By template: its title, the part of the evidence that it needs, and what fills it in."""
FOLDED = ("costs", "provenance")


def section(evidence: Evidence) -> PageSection:
    """A chapter that can't be drawn from this evidence becomes a notice, and the rest stands."""
    chapters, notices = {}, list(evidence.notices)
    glossary = wording.Glossary(evidence.features)
    for name, (title, needs, fill) in CHAPTERS.items():
        if getattr(evidence, needs) is None:
            continue
        try:
            chapters[name] = _render(name, e=evidence, glossary=glossary, **fill(evidence))
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            text = f"“{title}” could not be drawn from what is stored ({cause})."
            notices.append(Notice("damaged", f"{text} `recourse run` brings it up to date."))
    names = {
        subject: spreadsheet_name(evidence.dataset, evidence.labeller, subject)
        for subject in evidence.spreadsheets
    }
    shared = {
        "e": evidence,
        "sentences": summary.three_sentences(evidence),
        "notices": [notice for notice in notices if notice.kind != "note"][:MOST_NOTICES],
        "outline": CHAPTERS,
        "folded": FOLDED,
        "links": {subject: f"{FOLDER}/{name}" for subject, name in names.items()},
        "budget_margin": margins.for_the_budget(evidence),
        "priced_by": evidence.plans and wording.priced_by(evidence.plans.facts["cost"]),
    }
    return PageSection(
        evidence.dataset,
        evidence.labeller,
        tuple(notices),
        html=_render("section", chapters=chapters, whole=True, **shared),
        short_html=_render("section", whole=False, **shared),
        overview=summary.overview_row(evidence),
        is_preferred=evidence.standing.preferred == evidence.labeller,
        files={names[subject]: each.content for subject, each in evidence.spreadsheets.items()},
    )


def page(
    sections: Sequence[PageSection],
    *,
    written: str,
    versions: Mapping[str, str],
    spending: Mapping[str, float | None],
) -> str:
    """Sections are shown whole, the preferred first, while the page stays under MOST_BYTES."""
    shown = [each for each in sections if each.html]
    by_need = sorted(enumerate(shown), key=lambda item: not item[1].is_preferred)

    def around(bodies: list[str]) -> str:
        return _render(
            "page",
            sections=shown,
            bodies=bodies,
            datasets=list(dict.fromkeys(each.dataset for each in shown)),
            notices=_grouped_notices(sections),
            columns=summary.OVERVIEW,
            written=written,
            versions=versions,
            spending=spending,
        )

    bodies = [""] * len(shown)
    room = MOST_BYTES - len(around(bodies).encode())
    for form in ("short_html", "html"):
        for place, each in by_need:
            extra = len(getattr(each, form).encode()) - len(bodies[place].encode())
            if extra <= room:
                bodies[place], room = getattr(each, form), room - extra
    return around(bodies)


def _grouped_notices(sections: Sequence[PageSection]) -> list[tuple[Notice, list[PageSection]]]:
    """What went wrong with a dataset is said once, however many labellers it has."""
    where: dict[Notice, list[PageSection]] = {}
    for each in sections:
        for notice in each.notices:
            if notice.kind != "note":
                where.setdefault(notice, []).append(each)
    order = [*SERIOUS, "missing", "skipped"]
    return sorted(where.items(), key=lambda item: order.index(item[0].kind))[:MOST_NOTICES]


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html").render(**values)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = ("amount", "clip", "count", "counted", "decimal", "points", "quoted", "share")
    terms = ("cost_name", "cutoff_text", "limit_points")
    environment.filters |= {name: getattr(wording, name) for name in (*filters, *terms)}
    environment.globals |= {"SERIOUS": SERIOUS, "COSTS": wording.COSTS, "LEARNED": wording.LEARNED}
    return environment
