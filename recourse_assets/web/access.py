"""Who may ask: the rules for hosts, tokens and requests from other sites."""

import os
from base64 import b64decode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from hmac import compare_digest
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Self
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException

from recourse_assets.errors import RecourseError

TOKEN = "RECOURSE_TOKEN"
SHORTEST_TOKEN = 16
LOOPBACK = "127.0.0.1"
HEALTH = "/healthz"
"""It needs no token, as load balancers send none."""


@dataclass(frozen=True)
class Access:
    address: str = LOOPBACK
    """Where the server listens."""
    names: frozenset[str] = frozenset()
    """What clients may call it, besides localhost and its addresses."""
    token: str | None = field(default=None, repr=False)
    without_token: tuple[str, ...] = ()
    """How the paths start that check a secret of their own, or hold nothing private."""

    @classmethod
    def from_environment(cls, address: str, names: Iterable[str] = ()) -> Self:
        address = LOOPBACK if address == "localhost" else address
        return cls(address, frozenset(map(_host_name, names)), os.environ.get(TOKEN) or None)

    def __post_init__(self) -> None:
        if _as_address(self.address) is None:
            raise RecourseError(
                f"--host is {self.address!r}; use an IP address, and --allow-host for a name."
            )
        # A name for a server on loopback means that a proxy passes others' requests on.
        if (self.names or not self._on_loopback) and not self.token:
            raise RecourseError(
                f"Other machines could reach this server, so it needs a token. Set {TOKEN} to a "
                "long random text, such as `openssl rand -hex 24` prints."
            )
        if self.token and len(self.token) < SHORTEST_TOKEN:
            raise RecourseError(f"{TOKEN} is too short; use at least {SHORTEST_TOKEN} characters.")

    def check(self, method: str, path: str, headers: Mapping[str, str]) -> None:
        """Raises the HTTPException that refuses a request."""
        if not self._answers_to(_host_name(headers.get("host", ""))):
            raise HTTPException(400, "The Host header is not this server's. See --allow-host.")
        if method not in ("GET", "HEAD") and _from_another_site(headers):
            raise HTTPException(403, "Another site's page may not send requests here.")
        if self.token and path != HEALTH and not path.startswith(self.without_token):
            offered = _offered_token(headers.get("authorization", ""))
            if not compare_digest(offered, self.token.encode()):
                raise HTTPException(
                    401,
                    "Send the header `Authorization: Bearer TOKEN`. In a browser, give the token "
                    "as the password.",
                    {"WWW-Authenticate": 'Basic realm="recourse", charset="UTF-8"'},
                )

    @property
    def _on_loopback(self) -> bool:
        return ip_address(self.address).is_loopback

    def _answers_to(self, host: str) -> bool:
        """A page can point a name of its own at this server, but can't do so with an address."""
        if host == "localhost" or host in self.names:
            return True
        address = _as_address(host)
        return address is not None and (address.is_loopback or not self._on_loopback)


def _host_name(host: str) -> str:
    """In lower case, with no port or brackets."""
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname or ""
    return ""


def _as_address(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(host)
    return None


def _from_another_site(headers: Mapping[str, str]) -> bool:
    """Browsers send one of these headers with every post, and programs send neither."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers["host"]


def _offered_token(authorization: str) -> bytes:
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(credentials).partition(b":")[2]
    return credentials.encode("latin-1") if scheme.lower() == "bearer" else b""
