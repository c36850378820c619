"""The kinds of labeller: `[labellers.NAME]`.

Each kind says whether it `can_spend` money. There is no default, since a free one runs unasked.
"""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from recourse_assets.config.base import ConfigPath, Section
from recourse_assets.config.decision import FormulaText
from recourse_assets.config.size_limits import MAX_ACTIONS, MAX_FEATURES, MAX_PAIRS

PairCount = Annotated[int, Field(ge=1, le=MAX_PAIRS)]
Dollars = Annotated[float, Field(ge=0, le=1e9)]
Address = Annotated[str, Field(pattern=r"^https?://")]
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.:-]+$")]
RaterName = Annotated[str, Field(min_length=1, max_length=60)]

MAX_RATERS, MAX_PAIRS_TO_RATE = 100, 10_000
BRING_THEIR_PAIRS = ("file", "raters")
"""The kinds whose answers hold the pairs that they are about."""

# Thinking counts towards the length of a reply.
TOKENS_FOR_ONE_CASE = 2000
TOKENS_BY_EFFORT = {"medium": 4000, "high": 8000, "xhigh": 16_000, "max": 32_000}
TOKENS_FOR_EACH_MORE = 300
SLOW_TOKENS_A_SECOND = 25
_A_PRICE = "price = { input = ..., output = ... }, in dollars per million tokens"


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


class RatersLabeller(Section):
    """People, on the rating page."""

    can_spend: ClassVar[Literal[False]] = False

    kind: Literal["raters"]
    raters: tuple[RaterName, ...] = Field(
        default=("rater1", "rater2", "rater3"), min_length=1, max_length=MAX_RATERS
    )
    answers_each: PositiveInt = 60
    overlap: float = Field(default=0.25, ge=0, le=1)
    """The share of each rater's pairs that another should answer too."""
    instructions: str = ""
    description: str = ""
    max_pairs: int = Field(default=2400, ge=1, le=MAX_PAIRS_TO_RATE)

    @model_validator(mode="after")
    def _raters_differ(self) -> Self:
        if len(set(self.raters)) < len(self.raters):
            raise ValueError("a name is twice in raters; give each person their own")
        return self


class Price(Section):
    """Dollars per million tokens, before the discount for batches."""

    input: NonNegativeFloat
    output: NonNegativeFloat

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class _Model(Section):
    """A language model, behind any API."""

    can_spend: ClassVar[Literal[True]] = True

    price: Price | None = None

    # What is asked. A change to one of these makes new questions.
    model: str = Field(min_length=1)
    prompt: Literal["full", "ablated", "fair"] = "full"
    wording: Literal["standard", "reworded"] = "standard"
    reply: Literal["explanation", "reasoning", "token"] | None = None
    instructions: str = ""
    effort: str
    temperature: float | None = Field(default=None, ge=0, le=1)
    pairs_per_request: int = Field(default=1, ge=1, le=50)

    # How much is asked. Raising one of these buys only what is new.
    max_pairs: PairCount = 2400
    votes: int = Field(default=1, ge=1, le=100)
    both_orders: bool = False
    attempts: PositiveInt = 3

    # How it is sent.
    max_tokens: int | None = Field(default=None, ge=1, le=64_000)
    timeout: PositiveFloat | None = None
    retries: NonNegativeInt = 8
    max_failures: float = Field(default=0.05, ge=0, le=1)

    def tokens_allowed(self, cases: int) -> int:
        """The longest reply to a request with so many cases."""
        if self.reply == "token":
            return 1
        for_one = TOKENS_BY_EFFORT.get(self.effort, TOKENS_FOR_ONE_CASE)
        return self.max_tokens or for_one + TOKENS_FOR_EACH_MORE * (cases - 1)

    @property
    def seconds_to_wait(self) -> float:
        """By default long enough for the longest reply, which is billed even if nobody waits."""
        longest = self.tokens_allowed(self.pairs_per_request) / SLOW_TOKENS_A_SECOND
        return self.timeout or max(300, longest)


class AnthropicLabeller(_Model):
    kind: Literal["anthropic"]
    max_usd: Dollars
    effort: Literal["unset", "low", "medium", "high", "xhigh", "max"] = "low"
    thinking: Literal["adaptive", "between_tools", "disabled"] | None = None
    batch: bool = False
    concurrency: int = Field(default=50, ge=1, le=1000)
    base_url: Address | None = None

    platform: Literal["anthropic", "bedrock", "vertex"] = "anthropic"
    workspace: Identifier | None = None
    inference_geo: Literal["global", "us"] | None = None
    region: Identifier | None = None
    project: Identifier | None = None

    @model_validator(mode="after")
    def _suits_its_platform(self) -> Self:
        if self.reply == "token":
            raise ValueError('reply = "token" needs probabilities, which only kind = "openai" gets')
        foreign = {
            "anthropic": ("region", "project"),
            "bedrock": ("batch", "inference_geo", "project"),
            "vertex": ("batch", "inference_geo", "workspace"),
        }
        for key in foreign[self.platform]:
            if getattr(self, key):
                raise ValueError(f'{key} has no use with platform = "{self.platform}"; remove it')
        if self.platform != "anthropic" and self.price is None:
            raise ValueError(f"{self.platform} sets its own prices, by region; add {_A_PRICE}")
        return self


class OpenAILabeller(_Model):
    batch: ClassVar[Literal[False]] = False

    kind: Literal["openai"]
    base_url: Address
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    max_usd: Dollars = 0
    effort: Literal["unset", "none", "minimal", "low", "medium", "high", "xhigh", "max"] = "unset"
    concurrency: int = Field(default=4, ge=1, le=1000)

    @model_validator(mode="after")
    def _can_be_capped_and_asked(self) -> Self:
        if self.api_key_env and self.price is None:
            raise ValueError(f"a server that takes a key may bill; add {_A_PRICE}, or 0 for both")
        priced = self.price and (self.price.input or self.price.output)
        if priced and "max_usd" not in self.model_fields_set:
            raise ValueError("a model with a price needs max_usd, the cap on all that it spends")
        if self.reply == "token" and (self.pairs_per_request, self.votes) != (1, 1):
            raise ValueError('reply = "token" takes one pair a request, and needs no more votes')
        return self


ModelLabeller = AnthropicLabeller | OpenAILabeller
Labeller = Annotated[
    DistanceLabeller | StatedLabeller | FileLabeller | RatersLabeller | ModelLabeller,
    Field(discriminator="kind"),
]
