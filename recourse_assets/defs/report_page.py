"""The stored report, as a page of Dagster's web server."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from recourse_assets.errors import RecourseError
from recourse_assets.report.files import ASSET, FOLDER, PAGE, WORKBOOK_TYPE
from recourse_assets.storage.artifacts import ArtifactStore
from recourse_assets.storage.locations import Locations

LINK = f"/{PAGE}"
"""It names no host or port, so the browser keeps those by which it reached the UI."""
# The page shows users' text, and shares its origin with an API that launches runs.
_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "cache-control": "no-store",
}


def _report(request: Request) -> Response:
    """The page, or the spreadsheet that the path names."""
    name = request.path_params.get("name", PAGE)
    try:
        report = ArtifactStore(Locations.from_environment().artifacts).find((ASSET,))
        if not report:
            return PlainTextResponse("There is no report yet. Materialise `report`.", 404)
        if name not in report.manifest.digests:
            return PlainTextResponse("Today's report has no such file. Load the page again.", 404)
        kind = "text/html" if name == PAGE else WORKBOOK_TYPE
        return Response(report.file(name), headers=_HEADERS, media_type=kind)
    except RecourseError as error:
        return PlainTextResponse(str(error), 500)


ROUTES = [Route(LINK, _report), Route(f"/{FOLDER}/{{name}}", _report)]
