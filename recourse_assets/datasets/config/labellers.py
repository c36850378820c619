"""The three kinds of labeller: `[labellers.NAME]`."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from recourse_assets.datasets.config.base import ConfigPath, Section


class DistanceLabeller(Section):
    kind: Literal["distance"]
    distance: Literal["l0", "l1", "l2", "mad", "combo", "cdf"]
    max_pairs: PositiveInt = 2400


class FileLabeller(Section):
    kind: Literal["file"]
    path: ConfigPath
    description: str = ""


class AnthropicLabeller(Section):
    kind: Literal["anthropic"]
    model: str
    max_usd: NonNegativeFloat
    prompt: Literal["full", "ablated", "fair"] = "full"
    max_pairs: PositiveInt = 2400
    concurrency: PositiveInt = 50
    batch: bool = False
    base_url: str | None = None


Labeller = Annotated[
    DistanceLabeller | FileLabeller | AnthropicLabeller, Field(discriminator="kind")
]
