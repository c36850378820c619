"""What goes into the label store and comes out of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import uuid4

NANO = 10**9


def new_id() -> str:
    return uuid4().hex


@dataclass(frozen=True)
class Account:
    """Who pays for a request, and up to how many dollars in all."""

    name: str
    model: str
    cap: float
    former_names: tuple[str, ...] = ()
    """What was spent under these counts towards the cap."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.former_names)


@dataclass(frozen=True)
class Order:
    """A request that someone would like to send."""

    questions: Mapping[str, int]
    """Each question's key, in the order asked, and how many replies to it the sender has seen."""
    worst_case: float
    max_tokens: int | None = None
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class Grant:
    orders: Sequence[Order] = ()
    """Those that may be sent."""
    deferred: Sequence[Order] = ()
    """Those that the cap has no room for at present."""
    at_cap: bool = False
    """Waiting won't make room, because nothing is in flight."""


@dataclass(frozen=True)
class Receipt:
    """A reply exactly as it came, and what it cost. Unknown `dollars` count as the worst case."""

    order: str
    body: bytes
    dollars: float | None = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    provider_id: str | None = None


class StoredReply(NamedTuple):
    question: str
    slot: int
    order: str
    body: bytes
    nanodollars: int
    input_tokens: int
    output_tokens: int
    max_tokens: int


@dataclass(frozen=True)
class Spending:
    billed: float
    unconfirmed: float
    """The worst case of requests that were sent and never answered."""
    reserved: float
    """The worst case of requests in flight."""

    @property
    def spent(self) -> float:
        return self.billed + self.unconfirmed


class Batch(NamedTuple):
    holder: str
    provider_id: str | None
    size: int
    input_price: float
    output_price: float
    created_at: float
    abandoned: bool
    """Its sender is gone, so a missing `provider_id` will not arrive."""
