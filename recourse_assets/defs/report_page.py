"""The stored report, as a page of Dagster's web server."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from recourse_assets.errors import RecourseError
from recourse_assets.storage.artifacts import ArtifactStore
from recourse_assets.storage.locations import Locations

PAGE = "report.html"
LINK = f"/{PAGE}"
"""It names no host or port, so the browser keeps those by which it reached the UI."""
# The page shows users' text, and shares its origin with an API that launches runs.
_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "cache-control": "no-store",
}


def _report(request: Request) -> Response:
    try:
        report = ArtifactStore(Locations.from_environment().artifacts).find(("report",))
        if report:
            return HTMLResponse(report.file(PAGE), headers=_HEADERS)
    except RecourseError as error:
        return PlainTextResponse(str(error), 500)
    return PlainTextResponse("There is no report yet. Materialise `report`.", 404)


ROUTE = Route(LINK, _report)
