"""Private links. They derive from one secret, so they outlast a restart and are stored nowhere."""

import hmac
import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from recourse_assets.errors import RecourseError

RATERS_PATH, OWNERS_PATH = "/rate/", "/owner/"
_SECRET_BYTES = 32


class Links:
    def __init__(self, secret: bytes, raters: Iterable[str]) -> None:
        def key(name: str) -> str:
            return hmac.new(secret, name.encode(), "sha256").hexdigest()[:32]

        self.owner = OWNERS_PATH + key("owner")
        self.raters = {rater: RATERS_PATH + key(f"rater {rater}") for rater in raters}

    def is_owners(self, key: str) -> bool:
        return _same(OWNERS_PATH + key, self.owner)

    def rater_with(self, key: str) -> str | None:
        return next((who for who, to in self.raters.items() if _same(RATERS_PATH + key, to)), None)


def secret_in(file: Path, *, renew: bool = False) -> bytes:
    """It is made on first use, for this user alone to read."""
    if renew:
        file.unlink(missing_ok=True)
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as new:
            new.write(secrets.token_bytes(_SECRET_BYTES))
    if len(secret := file.read_bytes()) != _SECRET_BYTES:
        raise RecourseError(f"{file} is damaged. Add --new-links, and send those out.")
    return secret


def _same(offered: str, link: str) -> bool:
    return hmac.compare_digest(offered.encode(), link.encode())
