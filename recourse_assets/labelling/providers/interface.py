"""All that buying needs of an API. The ledger, the cap and the retries are the same for each."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

Json = dict[str, Any]


@dataclass
class ApiFault(Exception):
    """`fatal` would meet every request, `rejected` is about this one, `busy` passes and is free,
    and `lost` passes but may have been billed."""

    kind: Literal["fatal", "rejected", "busy", "lost"]
    explanation: str
    status: int | None = None
    retry_after: float | None = None


class Reply(NamedTuple):
    """What any API's reply comes to."""

    text: str = ""
    failure: str | None = "unreadable"
    """`refused`, `cut_off` or `unreadable`, unless the model ended its turn."""
    explanation: str = ""
    """The API's own, of the failure."""
    tokens: tuple[int, int] | None = None
    """Read and written."""
    surcharge: float = 1.0
    first_token: Mapping[str, float] = {}
    """The probabilities of its likeliest values, where they were asked for."""


class BatchResult(NamedTuple):
    """Of one request in a batch. A `fatal` error would meet any other request too."""

    order: str
    body: bytes | None
    error: tuple[str, str] = ("", "")
    fatal: str | None = None


class Listed(NamedTuple):
    id: str
    size: int
    ended: bool


class BatchApi(Protocol):
    def create(self, requests: Mapping[str, Json]) -> str | None: ...
    def has_ended(self, batch: str) -> bool: ...
    def made_since(self, earliest: float) -> Sequence[Listed]: ...
    def results(self, batch: str) -> Iterator[BatchResult]: ...
    def delete(self, batch: str) -> None: ...


class Connection(Protocol):
    """It raises only `ApiFault`, and never retries, because each repeat could be billed."""

    @property
    def batches(self) -> BatchApi | None: ...

    def send(self, request: Json) -> tuple[bytes, str | None]:
        """The raw reply, and the API's id for the request. Many threads may call it at once."""


class Provider(Protocol):
    @property
    def settings(self) -> Json:
        """What shapes an answer, besides the prompt. Stored answers are keyed by it."""

    @property
    def surcharges(self) -> tuple[float, float]:
        """The likely and the largest factor on the price."""

    def request(self, system: str, prompt: str, max_tokens: int) -> Json: ...
    def connect(self, name: str) -> AbstractContextManager[Connection]: ...
