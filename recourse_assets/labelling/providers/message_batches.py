"""Anthropic's Message Batches API."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import httpx2

from recourse_assets.labelling.providers.errors import error_in, fatal_advice
from recourse_assets.labelling.providers.interface import BatchResult, Json, Listed
from recourse_assets.labelling.providers.transport import as_faults

if TYPE_CHECKING:
    from anthropic import Anthropic

_ENDS = ("processing", "succeeded", "errored", "canceled", "expired")


@dataclass(frozen=True)
class MessageBatches:
    client: "Anthropic"
    credentials: str

    def create(self, requests: Mapping[str, Json]) -> str | None:
        named: Any = [{"custom_id": order, "params": body} for order, body in requests.items()]
        with as_faults(self.credentials):
            return getattr(self.client.messages.batches.create(requests=named), "id", None)

    def has_ended(self, batch: str) -> bool:
        with as_faults(self.credentials):
            return _has_ended(self.client.messages.batches.retrieve(batch))

    def made_since(self, earliest: float) -> list[Listed]:
        with as_faults(self.credentials):
            newest_first = self.client.messages.batches.list(limit=100)
            return [
                Listed(b.id, sum(getattr(b.request_counts, end) for end in _ENDS), _has_ended(b))
                for b in takewhile(lambda b: b.created_at.timestamp() >= earliest, newest_first)
            ]

    def results(self, batch: str) -> Iterator[BatchResult]:
        """From `base_url`. The SDK's own call takes the key to any address that the batch names."""
        with as_faults(self.credentials):
            # This request holds no rows, and a redirect to another host drops the key.
            response = self.client.get(
                f"/v1/messages/batches/{quote(batch, safe='')}/results",
                cast_to=httpx2.Response,
                options={"follow_redirects": True, "headers": {"Accept": "application/binary"}},
            )
            for line in filter(None, response.content.splitlines()):
                match json.loads(line):
                    case {"custom_id": str(order), "result": {"type": str(end), **result}}:
                        yield self._result(order, end, result)

    def delete(self, batch: str) -> None:
        with as_faults(self.credentials):
            self.client.messages.batches.delete(batch)

    def _result(self, order: str, end: str, result: Mapping[object, object]) -> BatchResult:
        if end == "succeeded":
            return BatchResult(order, json.dumps(result.get("message")).encode())
        if end != "errored":
            return BatchResult(order, None, (end, end))
        kind, said = error_in(result)
        if advice := fatal_advice(result, self.credentials):
            return BatchResult(order, None, ("api_error", said), f"{advice} ({said})")
        return BatchResult(order, None, (kind, said))


def _has_ended(reply: object) -> bool:
    """The SDK passes on whatever came with a 200, a proxy's page included."""
    return getattr(reply, "processing_status", None) == "ended"
