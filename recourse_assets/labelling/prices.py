"""What requests cost."""

from collections.abc import Sequence

from recourse_assets.config.labellers import ModelLabeller, Price
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.questions import Questions

# Anthropic's list prices on 2026-12-25.
PRICES = {
    "claude-haiku-5-5": Price(input=0.10, output=0.50),
    "claude-sonnet-5-5": Price(input=2, output=10),
    "claude-sonnet-5-6": Price(input=2, output=10),
}
FREE = Price(input=0, output=0)
BATCH_DISCOUNT = 0.5
FRAMING_TOKENS = 100  # room for what the API adds around a prompt
MAX_PROMPT_TOKENS = 100_000  # past this, some models charge a higher rate


def price_of(name: str, labeller: ModelLabeller) -> Price:
    """What this labeller pays, after any discount."""
    # The config insists on a price for any other server that takes a key.
    listed = PRICES.get(labeller.model) if labeller.kind == "anthropic" else FREE
    price = labeller.price or listed
    if price is None:
        raise RecourseError(
            f"Labeller {name!r}: no price is known for the model {labeller.model!r}, so max_usd "
            f"can't be enforced. Use one of {', '.join(PRICES)}, or add price = {{ input = ..., "
            f"output = ... }} in dollars per million tokens to [labellers.{name}]."
        )
    factor = BATCH_DISCOUNT if labeller.batch else 1
    return Price(input=price.input * factor, output=price.output * factor)


def worst_case(price: Price, questions: Questions, keys: Sequence[str]) -> float:
    """The most that one request can cost: a token is at least a byte, and output is capped."""
    input_tokens = questions.prompt_bytes(keys) + FRAMING_TOKENS
    if input_tokens > MAX_PROMPT_TOKENS:
        raise RecourseError(
            f"A prompt would take {input_tokens:,} bytes, and the limit is {MAX_PROMPT_TOKENS:,}. "
            "Lower the labeller's pairs_per_request, or shorten the features' descriptions."
        )
    _, surcharge = questions.provider.surcharges
    return surcharge * price.of(input_tokens, questions.labeller.tokens_allowed(len(keys)))
