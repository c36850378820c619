"""Short names for a model, rules and a cost, which change whenever their answers might."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import numpy as np

from recourse_assets.costs.base import Cost
from recourse_assets.costs.portable import cost_document
from recourse_assets.decision.approval import Decision
from recourse_assets.storage.fingerprints import digest, fingerprint

_RULES = {"derived", "actions", "policy", "tiers", "margin", "reasons", "score", "approve", "plans"}
_DIGITS = 16


def _name(cost: Cost) -> str:
    return getattr(cost, "__qualname__", type(cost).__name__)


def versions_of(decision: Decision, cost: Cost) -> dict[str, str]:
    """A model is known by its scores for made-up rows, in whatever form it was saved."""
    data = decision.data
    rules = data.config.model_dump(include=_RULES, exclude={"plans": {"overrides"}})
    parts: dict[str, Any] = {
        "model": digest(decision.made_up.score.astype(np.float32).tobytes()),
        "rules": fingerprint(
            dict(data.features), rules, getattr(decision.cutoff, "text", decision.cutoff)
        ),
        "cost": fingerprint(cost_document(cost) or {"function": _name(cost)}),
    }
    return {name: version[:_DIGITS] for name, version in parts.items()}


def record_columns(time: datetime, versions: Mapping[str, str]) -> dict[str, str]:
    """What ends each row of a table of answers."""
    named = {f"version.{name}": version for name, version in versions.items()}
    return {"time": time.isoformat(timespec="seconds"), **named}
