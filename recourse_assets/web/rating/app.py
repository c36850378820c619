"""The routes. A private link is all that a rater needs; the owner's also needs any token."""

from dataclasses import dataclass, replace
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from recourse_assets.comparisons.pairs import CHANCE_A_IS_HARDER
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.labelling.rating.panel import Panel
from recourse_assets.web.access import Access
from recourse_assets.web.pages import Posted, page
from recourse_assets.web.rating.comparison import Comparison
from recourse_assets.web.rating.findings import FEWEST_ANSWERS
from recourse_assets.web.rating.links import OWNERS_PATH, RATERS_PATH, Links
from recourse_assets.web.rating.owner import FEWEST_SHARED, Overview
from recourse_assets.web.site import guarded_app


@dataclass(frozen=True)
class RatingPages:
    data: Dataset
    labeller: str
    panel: Panel
    overview: Overview
    links: Links

    def app(self, access: Access) -> FastAPI:
        access = replace(access, without_token=(RATERS_PATH, "/static/"))
        app = guarded_app(access, openapi_url=None)
        app.get("/")(self.start)
        app.get(RATERS_PATH + "{key}")(self.ask)
        app.post(RATERS_PATH + "{key}")(self.answer)
        app.get(OWNERS_PATH + "{key}")(self.owner)
        app.get(OWNERS_PATH + "{key}/progress")(self.progress)
        app.get(OWNERS_PATH + "{key}/findings")(self.findings)
        return app

    def start(self) -> Response:
        return self._stranger(200)

    def ask(self, key: str) -> Response:
        if not (rater := self.links.rater_with(key)):
            return self._stranger(404)
        question, answers = self.panel.turn(rater)
        shown = question and Comparison(question, self.data.features)
        return self._page("question", rater=rater, shown=shown, answers=answers)

    def answer(self, key: str, form: Posted) -> Response:
        """A form names its pair, so sending it twice or from an old tab touches no other."""
        if not (rater := self.links.rater_with(key)):
            return self._stranger(404)
        pair, harder = form.get("pair", ""), form.get("harder")
        if "undo" in form:
            self.panel.undo(rater, form["undo"])
        elif harder not in CHANCE_A_IS_HARDER:
            raise HTTPException(422, "The answer must be a, b or tie.")
        elif pair not in self.panel.questions:
            raise HTTPException(409, "That pair is no longer asked. Open your link again.")
        else:
            self.panel.answer(rater, pair, harder)
        return RedirectResponse(self.links.raters[rater], 303)

    def owner(self, key: str, request: Request) -> Response:
        self._require_owner(key)
        return self._page("owner", links=self.links, site=str(request.base_url).rstrip("/"))

    def progress(self, key: str) -> Response:
        self._require_owner(key)
        return self._page("progress", fewest=FEWEST_SHARED, **self.overview.progress())

    def findings(self, key: str) -> Response:
        self._require_owner(key)
        return self._page("findings", fewest=FEWEST_ANSWERS, found=self.overview.findings())

    def _require_owner(self, key: str) -> None:
        if not self.links.is_owners(key):
            raise HTTPException(404, "This is not the link that `recourse rate` printed.")

    def _stranger(self, status: int) -> Response:
        return page("rating/stranger", status)

    def _page(self, name: str, /, **values: Any) -> Response:
        about = {"data": self.data, "labeller": self.labeller, "settings": self.panel.settings}
        return page(f"rating/{name}", **about, **values)
