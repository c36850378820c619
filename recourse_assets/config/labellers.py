"""The kinds of labeller: `[labellers.NAME]`.

Each kind says whether it `can_spend` money. There is no default, since a free one runs unasked.
"""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from recourse_assets.config.base import ConfigPath, Section
from recourse_assets.config.decision import FormulaText
from recourse_assets.config.size_limits import MAX_ACTIONS, MAX_FEATURES, MAX_PAIRS

PairCount = Annotated[int, Field(ge=1, le=MAX_PAIRS)]


class DistanceLabeller(Section):
    can_spend: ClassVar[Literal[False]] = False

    kind: Literal["distance"]
    distance: Literal["l0", "l1", "l2", "mad", "combo", "cdf"]
    learn: bool = False
    """Also fit the cost models to its labels, to see how well they recover it."""
    max_pairs: PairCount = 2400


class StatedLabeller(Section):
    can_spend: ClassVar[Literal[False]] = False

    kind: Literal["stated"]
    prices: dict[str, FormulaText] = Field(min_length=1, max_length=MAX_FEATURES + MAX_ACTIONS)
    unit: str = Field(default="", max_length=40)
    description: str = ""
    max_pairs: PairCount = 2400


class FileLabeller(Section):
    can_spend: ClassVar[Literal[False]] = False

    kind: Literal["file"]
    path: ConfigPath
    description: str = ""


class Price(Section):
    """Dollars per million tokens, before the discount for batches."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class AnthropicLabeller(Section):
    can_spend: ClassVar[Literal[True]] = True

    kind: Literal["anthropic"]
    max_usd: float = Field(ge=0, le=1e9)
    price: Price | None = None

    # What is asked. A change to one of these makes new questions.
    model: str = Field(min_length=1)
    prompt: Literal["full", "ablated", "fair"] = "full"
    wording: Literal["standard", "reworded"] = "standard"
    instructions: str = ""
    effort: Literal["unset", "low", "medium", "high", "xhigh", "max"] = "low"
    thinking: Literal["adaptive", "between_tools", "disabled"] | None = None
    temperature: float | None = Field(default=None, ge=0, le=1)
    pairs_per_request: int = Field(default=1, ge=1, le=50)

    # How much is asked. Raising one of these buys only what is new.
    max_pairs: PairCount = 2400
    votes: int = Field(default=1, ge=1, le=100)
    both_orders: bool = False
    attempts: PositiveInt = 3

    # How it is sent.
    batch: bool = False
    concurrency: int = Field(default=50, ge=1, le=1000)
    max_tokens: int | None = Field(default=None, ge=1, le=21_000)
    timeout: PositiveFloat = 300
    retries: NonNegativeInt = 8
    max_failures: float = Field(default=0.05, ge=0, le=1)
    base_url: str | None = Field(default=None, pattern=r"^https?://")


Labeller = Annotated[
    DistanceLabeller | StatedLabeller | FileLabeller | AnthropicLabeller,
    Field(discriminator="kind"),
]
