"""HTTP as both SDKs use it: a connection for each thread, and what each failure means."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from functools import cache
from json import JSONDecodeError
from time import time
from typing import Generic, Literal, TypeVar

import httpx2

from recourse_assets.labelling.providers.errors import error_in, fatal_advice
from recourse_assets.labelling.providers.interface import ApiFault

Client = TypeVar("Client")
CONNECT_SECONDS = 10
LONGEST_EXPLANATION = 400

_trusted_certificates = cache(httpx2.create_ssl_context)  # slow to load
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)


class Clients(Generic[Client]):
    """An SDK's client for each thread, with a connection of its own.

    A shared pool would poll all of its idle connections, under a lock, twice a request.
    """

    def __init__(self, on_connection: Callable[[httpx2.Client], Client]) -> None:
        self._on_connection = on_connection
        self._opened: list[httpx2.Client] = []
        self._local = threading.local()

    def mine(self) -> Client:
        if not hasattr(self._local, "client"):
            self._opened.append(connection := new_connection())
            self._local.client = self._on_connection(connection)
        return self._local.client

    def close(self) -> None:
        """Only the connections: closing a client also closes credentials that others share."""
        for connection in self._opened:
            connection.close()


def new_connection() -> httpx2.Client:
    """It follows no redirect, which would take the table's rows to another address."""
    return httpx2.Client(verify=_trusted_certificates(), follow_redirects=False)


def timeout_of(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=CONNECT_SECONDS)


def fits_a_header(key: str | None) -> bool:
    """A key that doesn't would be quoted in the HTTP library's error."""
    return bool(re.fullmatch("[!-~]+", key or ""))


@contextmanager
def as_faults(credentials: str) -> Iterator[None]:
    """Turns whatever an SDK raises into an `ApiFault`. `credentials` says where they are set."""
    try:
        yield
    except Exception as error:
        raise _fault_of(error, credentials) from error


def _fault_of(error: Exception, credentials: str) -> ApiFault:
    response = getattr(error, "response", None)
    if isinstance(response, httpx2.Response) and not response.is_success:
        return _refusal(response, credentials)
    for cause in (error, error.__cause__):
        if isinstance(cause, httpx2.HTTPError | JSONDecodeError | UnicodeDecodeError):
            explanation = f"{type(cause).__name__}: {cause}"
            return ApiFault("busy" if isinstance(cause, _NEVER_SENT) else "lost", explanation)
    # The clouds' libraries look for credentials as a request is signed, and have many errors.
    return ApiFault("fatal", f"Can't send a request ({error}). Check {credentials}.")


def _refusal(response: httpx2.Response, credentials: str) -> ApiFault:
    status = response.status_code
    try:
        document = response.json()
    except (ValueError, httpx2.StreamError):
        document = None
    explanation = f"HTTP {status}: {error_in(document)[1][:LONGEST_EXPLANATION]}"
    if status < 400:
        return ApiFault("fatal", f"The server redirects ({status}). Check base_url.", status)
    if advice := fatal_advice(document, credentials, status):
        return ApiFault("fatal", f"{advice} ({explanation})", status)
    if status < 500 and status not in (408, 409, 429):
        return ApiFault("rejected", explanation, status)
    # A gateway that gave up waiting says nothing of whether the model ran.
    passing: Literal["lost", "busy"] = "lost" if status in (502, 504) else "busy"
    return ApiFault(passing, explanation, status, _retry_after(response.headers))


def _retry_after(headers: httpx2.Headers) -> float | None:
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        value = headers["retry-after"]
        return parsedate_to_datetime(value).timestamp() - time() if ":" in value else float(value)
    except (KeyError, ValueError):
        return None
