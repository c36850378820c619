"""What every server of ours starts from: an app that is guarded, and logs nobody's values."""

import json
import logging
import time
from collections.abc import Callable
from pathlib import Path
from traceback import format_tb
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from recourse_assets.web.access import HEALTH, Access
from recourse_assets.web.pages import page

MAX_BODY_BYTES = 2**20
# Letters and the report are single files, with their styles and pictures inside them.
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
    b"connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]

log = logging.getLogger("recourse_assets.web")

Observer = Callable[[str, int, float], None]
"""Called after each request with its route, its status and the seconds that it took."""


def guarded_app(access: Access, *observers: Observer, **about: Any) -> FastAPI:
    """An app with health and static files, ready for routes. `about` goes into its schema."""
    app = FastAPI(
        # FastAPI's own pages load scripts from another site, and its telemetry holds URLs.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        max_body_size=MAX_BODY_BYTES,
        exception_handlers={HTTPException: _refuse},
        **about,
    )
    app.add_middleware(_Guard, access, observers)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    @app.get(HEALTH, summary="Whether the server is up")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app


def as_json(content: Any, status: int = 200) -> Response:
    """Escaped to ASCII, since a request's JSON can hold text that UTF-8 can't."""
    text = json.dumps(content, allow_nan=False, separators=(",", ":"))
    return Response(text, status, media_type="application/json")


async def _refuse(request: Request, refusal: HTTPException) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        response: Response = page("refusal", refusal.status_code, message=refusal.detail)
    else:
        response = as_json({"detail": refusal.detail}, refusal.status_code)
    response.headers.update(refusal.headers or {})
    return response


class _Guard:
    def __init__(self, app: ASGIApp, access: Access, observers: tuple[Observer, ...]) -> None:
        self._app, self._access, self._observers = app, access, observers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 0

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        refusal = await self._try(scope, receive, reply)
        if refusal and not status:
            await (await _refuse(Request(scope), refusal))(scope, receive, reply)
        # The path and query are the client's own text, and may name an applicant.
        route, seconds = getattr(scope.get("route"), "path", "other"), time.perf_counter() - started
        log.info("%s %s %d %.1f ms", scope["method"], route, status, 1000 * seconds)
        for observe in self._observers:
            observe(route, status, seconds)
        return None

    async def _try(self, scope: Scope, receive: Receive, send: Send) -> HTTPException | None:
        try:
            self._access.check(scope["method"], scope["path"], Headers(scope=scope))
            await self._app(scope, receive, send)
        except HTTPException as refusal:
            return refusal
        except ClientDisconnect:
            return HTTPException(400, "The request was cut short.")
        except Exception as error:
            # Without its message, which may quote a value.
            log.error("%s at\n%s", type(error).__name__, "".join(format_tb(error.__traceback__)))
            return HTTPException(500, "Something broke. The server's log says where.")
        return None
