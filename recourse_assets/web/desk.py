"""The loan officer's pages."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import FileResponse, HTMLResponse
from starlette.exceptions import HTTPException

from recourse_assets.errors import RecourseError
from recourse_assets.planning.advice import Advice, Plan
from recourse_assets.planning.letters import is_declined, letter
from recourse_assets.report.files import FOLDER, WORKBOOK_TYPE, spreadsheets_in
from recourse_assets.storage.fingerprints import fingerprint
from recourse_assets.web.applicants import Applicant
from recourse_assets.web.case import Case
from recourse_assets.web.pages import Posted, page
from recourse_assets.web.service import Service
from recourse_assets.web.words import Words

PLANS_SHOWN = 3
_LISTED, _LOOKED_THROUGH = 8, 200


def add_desk(app: FastAPI, service: Service) -> None:
    desk, router = _Desk(service), APIRouter(include_in_schema=False)
    router.get("/")(desk.start)
    router.get("/find")(desk.find)
    router.get("/new")(desk.new)
    router.post("/new")(desk.correct)
    router.post("/case")(desk.case)
    router.post("/letter")(desk.letter)
    router.get("/report")(desk.report)
    router.get(f"/{FOLDER}/{{name}}")(desk.spreadsheet)
    app.include_router(router)


class _Desk:
    def __init__(self, service: Service) -> None:
        self._service, self._data, self._words = service, service.data, Words(service.data)
        first = self._assessed(islice(service.applicants or (), _LOOKED_THROUGH))
        self._declined = list(islice((each for each in first if is_declined(each[1])), _LISTED))

    def start(self) -> Response:
        if not self._service.applicants:
            return self.new()
        return self._page("start", wanted="", listed=self._declined)

    def find(self, id: str = "", row: str = "") -> Response:
        if not (applicants := self._service.applicants):
            raise HTTPException(404, "Nobody is on file. Type the applicant in.")
        found = list(
            islice(applicants.in_row(row) if row else applicants.named(id), _LOOKED_THROUGH)
        )
        if len(found) == 1:
            return self._show(Case.of(found[0], self._data))
        listed = list(self._assessed(found))
        return self._page("start", 200 if found else 404, wanted=row or id, listed=listed)

    def new(self) -> Response:
        return self.correct({})

    def correct(self, form: Posted) -> Response:
        return self._page("new", form=form, fault=None)

    def case(self, form: Posted) -> Response:
        return self._show(Case(form, self._data))

    def letter(self, form: Posted) -> Response:
        """With the one plan whose button was pressed, and only if it is still on offer."""
        case, service = Case(form, self._data), self._service
        try:
            advice = self._advise(case)
            plans = tuple(plan for plan in advice.plans if _mark(plan) == form.get("plan"))
            if not plans and (advice.plans or form.get("plan")):
                raise HTTPException(409, "The plans have changed. Update the page, then print.")
            advice, name = replace(advice, plans=plans), service.id_of(case.person)
            written = letter(advice, self._data, person_id=name, templates=service.templates)
        except RecourseError as error:
            raise HTTPException(422, self._words.fault(error)) from error
        if service.issue and not written.draft:
            service.issue(advice, name)
        return HTMLResponse(written.html + '<script src="/static/print.js"></script>\n')

    def report(self) -> Response:
        if not (self._service.report and self._service.report.is_file()):
            raise HTTPException(404, "There is no report yet. `recourse run` writes one.")
        return FileResponse(self._service.report)

    def spreadsheet(self, name: str) -> Response:
        report = self._service.report
        if not (path := report and spreadsheets_in(report.parent).get(name)):
            raise HTTPException(404, "Today's report has no such file. Load the page again.")
        return FileResponse(path, media_type=WORKBOOK_TYPE)

    def _show(self, case: Case) -> Response:
        assess = self._service.planner.assess
        try:
            now = assess(case.person)
        except RecourseError as error:
            return self._page("new", 422, form=case.form, fault=error)
        advice, limits_fault = _attempt(lambda: self._advise(case))
        tried, trial_fault = _attempt(lambda: assess(case.trial) if case.trial else None)
        faults = {"limits_fault": limits_fault, "trial_fault": trial_fault}
        return self._page("case", case=case, now=now, advice=advice, tried=tried, **faults)

    def _advise(self, case: Case) -> Advice:
        count = max(self._data.config.plans.alternatives, PLANS_SHOWN)
        return self._service.advise(case.person, case.overrides, count, case.only_loan)

    def _assessed(self, applicants: Iterable[Applicant]) -> Iterable[tuple[Applicant, Advice]]:
        return ((each, self._service.planner.assess(each.person)) for each in applicants)

    def _page(self, name: str, status: int = 200, /, **values: Any) -> Response:
        shared = {"service": self._service, "data": self._data, "words": self._words, "mark": _mark}
        return page(f"desk/{name}", status, **shared, **values)


def _mark(plan: Plan) -> str:
    return fingerprint(plan.text)[:16]


def _attempt(ask: Callable[[], Advice | None]) -> tuple[Advice | None, RecourseError | None]:
    """A fault in one part of the page leaves the rest standing."""
    try:
        return ask(), None
    except RecourseError as error:
        return None, error
