"""A declined applicant's notice, as text and as printable HTML, from replaceable templates."""

import re
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError
from recourse_assets.planning.advice import Advice, Plan

DEFAULT_TEMPLATES = Path(__file__).with_name("templates")
TEMPLATE_NAMES = ("sender.txt", "legal.txt", "letter.txt", "letter.html")
PLACEHOLDER = "[LENDER"
"""Opens each place that the default templates leave for the lender."""
_DRAFT = "DRAFT: NOT TO BE SENT"
_BANNER = "padding: .4em; border: 2px solid; color: #a01818; font-weight: bold; text-align: center"


@dataclass(frozen=True)
class Letter:
    text: str
    html: str
    """A whole page, with its own styles and no script."""
    draft: bool
    """A draft says so at its top, and its plan is not to be counted as issued."""


class Templates:
    """The four templates, read once. A file in `folder` replaces the default of its name."""

    def __init__(self, folder: Path | None = None) -> None:
        if folder and not any((folder / name).is_file() for name in TEMPLATE_NAMES):
            raise RecourseError(
                f"{folder} holds none of {', '.join(TEMPLATE_NAMES)}. "
                f"Copy those that you want to change from {DEFAULT_TEMPLATES}."
            )
        self._environment = ImmutableSandboxedEnvironment(
            loader=FileSystemLoader([*filter(None, [folder]), DEFAULT_TEMPLATES], "utf-8-sig"),
            autoescape=lambda name: bool(name and name.endswith(".html")),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._by_name = {name: self._read(name) for name in TEMPLATE_NAMES}

    def fill(self, name: str, fields: dict[str, Any]) -> str:
        template = self._by_name[name]
        try:
            return template.render(fields).strip()
        except Exception as error:  # A user's expression can fail in any way.
            raise RecourseError(
                f"{template.filename} can't be filled in: {error}. It may use {', '.join(fields)}."
            ) from error

    def _read(self, name: str) -> Template:
        try:
            return self._environment.get_template(name)
        except TemplateSyntaxError as error:
            raise RecourseError(
                f"{error.filename}, line {error.lineno}: {error.message}"
            ) from error
        except UnicodeDecodeError as error:
            raise RecourseError(f"The template {name} is not UTF-8. Save it as that.") from error


def is_declined(advice: Advice) -> bool:
    """Whoever can't be scored has had no decision, and so gets no letter."""
    return advice.status != "approved" and advice.score is not None


def letter(
    advice: Advice,
    data: Dataset,
    *,
    person_id: str | None = None,
    templates: Templates | None = None,
    draft: bool = False,
) -> Letter:
    """The decision, its reasons and the plans. Under an unreviewed config it is always a draft."""
    if not is_declined(advice):
        fate = "is approved" if advice.status == "approved" else "can't be scored"
        raise RecourseError(f"This person {fate}, and letters are only for the declined.")
    templates, draft = templates or _defaults(), draft or advice.unreviewed
    fields = {
        "id": person_id,
        "date": advice.time.date(),
        "draft": draft,
        "dataset": data.name,
        "score": advice.score,
        "cutoff": advice.cutoff,
        "reasons": [asdict(each) | {"text": _opening(each.text)} for each in advice.reasons],
        "searched": advice.status != "declined",
        "plans": [_plan_fields(plan) for plan in advice.plans],
        "person": dict(advice.values),
        "versions": dict(advice.versions),
    }
    fields |= {part: templates.fill(f"{part}.txt", fields) for part in ("sender", "legal")}
    text, html = (templates.fill(f"letter.{form}", fields) + "\n" for form in ("txt", "html"))
    return _as_draft(text, html) if draft else Letter(text, html, draft=False)


def _as_draft(text: str, html: str) -> Letter:
    """Marked here, so that no template can leave the mark out."""
    body = re.search(r"<body\b[^>]*>", html, re.IGNORECASE)
    top = body.end() if body else 0
    banner = f'<p style="{_BANNER}">{_DRAFT}</p>'
    return Letter(f"{_DRAFT}\n\n{text}", html[:top] + banner + html[top:], draft=True)


def _plan_fields(plan: Plan) -> dict[str, list[str]]:
    parts = {"changes": plan.changes, "by_then": plan.by_then, "results": plan.results}
    return {name: [_opening(change.text) for change in part] for name, part in parts.items()}


def _opening(text: str) -> str:
    return text[:1].upper() + text[1:]


@cache
def _defaults() -> Templates:
    return Templates()
