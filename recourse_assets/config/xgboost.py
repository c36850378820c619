"""What an XGBoost file or `Booster` doesn't record: `[datasets.NAME.xgboost]`."""

from typing import Literal

from recourse_assets.config.base import Section


class XGBoostSettings(Section):
    missing: float | None = None
    """The number that the model takes for a blank, as in `XGBClassifier(missing=...)`."""
    rounds: Literal["best", "all"] | None = None
    """After early stopping, `XGBClassifier` ends at the best round and `Booster` uses all."""
