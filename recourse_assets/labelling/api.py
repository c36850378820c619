"""The Anthropic client, and what each of its errors means for a purchase."""

import re
import threading
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache
from json import JSONDecodeError
from time import time
from typing import Literal

import anthropic
import httpx2

from recourse_assets.config.labellers import AnthropicLabeller
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.replies import error_in

_BROKEN_REPLY = (httpx2.HTTPError, JSONDecodeError, UnicodeDecodeError)
API_ERRORS = (anthropic.AnthropicError, *_BROKEN_REPLY)
CONNECT_SECONDS = 10

_trusted_certificates = cache(httpx2.create_ssl_context)  # slow to load
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
_FATAL = {
    401: "The API key was not accepted. Check ANTHROPIC_API_KEY.",
    402: "The account has no credit left. Add some, then run again.",
    403: "The API key may not do this. Check its permissions.",
    404: "The API doesn't know the model. Check the labeller's model and base_url.",
}
_STATUS_OF = {
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
}


@dataclass(frozen=True)
class ApiFault:
    """`fatal` would meet every request, `rejected` is about this one, `busy` passes and is free,
    and `lost` passes but may have been billed."""

    kind: Literal["fatal", "rejected", "busy", "lost"]
    explanation: str
    status: int | None = None
    retry_after: float | None = None


def connect(name: str, labeller: AnthropicLabeller) -> anthropic.Anthropic:
    """A client that never retries by itself, because each repeat could be billed."""
    timeout = httpx2.Timeout(labeller.timeout, connect=CONNECT_SECONDS)
    try:
        client = anthropic.Anthropic(
            base_url=labeller.base_url,
            max_retries=0,
            timeout=timeout,
            http_client=_new_connection(),
        )
    except (anthropic.AnthropicError, httpx2.InvalidURL) as error:
        raise RecourseError(f"Labeller {name!r}: can't set up the API client: {error}") from error
    # A key that can't go in a header would otherwise be quoted in the HTTP library's error.
    if not (
        client.credentials or re.fullmatch("[!-~]+", client.api_key or client.auth_token or "")
    ):
        client.close()
        raise RecourseError(
            f"Labeller {name!r} needs an Anthropic API key. Set ANTHROPIC_API_KEY, with no space "
            "or line break in it, wherever labelling runs. Nothing was sent."
        )
    return client


class ClientPerThread:
    """Copies of a client, with a connection each.

    A shared pool would poll all of its idle connections, under a lock, twice a request.
    """

    def __init__(self, client: anthropic.Anthropic) -> None:
        self._original = client
        self._copies: dict[int, anthropic.Anthropic] = {}

    def mine(self) -> anthropic.Anthropic:
        thread = threading.get_ident()
        if thread not in self._copies:
            self._copies[thread] = self._original.copy(http_client=_new_connection())
        return self._copies[thread]

    def close(self) -> None:
        for copy in self._copies.values():
            copy.close()


def fault_of(error: Exception) -> ApiFault:
    if isinstance(error, anthropic.APIStatusError):
        status, (kind, said) = error.status_code, error_in(error.body)
        explanation = f"HTTP {status}: {said}"
        if advice := fatal_advice(kind, said) or _FATAL.get(status):
            return ApiFault("fatal", f"{advice} ({explanation})", status)
        if status < 500 and status not in (408, 409, 429):
            return ApiFault("rejected", explanation, status)
        # A gateway that gave up waiting says nothing of whether the model ran.
        passing: Literal["lost", "busy"] = "lost" if status in (502, 504) else "busy"
        return ApiFault(passing, explanation, status, _retry_after(error.response.headers))
    if isinstance(error, (anthropic.APIConnectionError, *_BROKEN_REPLY)):
        cause = error.__cause__ or error
        explanation = f"{type(cause).__name__}: {cause}"
        return ApiFault("busy" if isinstance(cause, _NEVER_SENT) else "lost", explanation)
    return ApiFault("fatal", str(error))


def fatal_advice(kind: str, said: str) -> str | None:
    """What to do about an error that no other request would escape."""
    if "credit balance" in said.lower():  # an empty balance may come as a plain bad request
        return _FATAL[402]
    return _FATAL.get(_STATUS_OF.get(kind, 0))


def _new_connection() -> httpx2.Client:
    return anthropic.DefaultHttpxClient(verify=_trusted_certificates())


def _retry_after(headers: httpx2.Headers) -> float | None:
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        value = headers["retry-after"]
        return parsedate_to_datetime(value).timestamp() - time() if ":" in value else float(value)
    except (KeyError, ValueError):
        return None
