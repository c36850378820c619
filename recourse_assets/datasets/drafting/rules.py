"""What a plan may probably do with each feature, and which groups to compare."""

from dataclasses import dataclass, replace

import pandas as pd

from recourse_assets.config.features import Action
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.datasets.drafting import vocabulary as known
from recourse_assets.datasets.drafting.steps import longest_rise
from recourse_assets.datasets.drafting.vocabulary import mentions, words
from recourse_assets.datasets.encoding import encode_values
from recourse_assets.datasets.separation import clear_trend

_MOST_GROUPS = 10
_SMALL_GROUP = 50


@dataclass(frozen=True)
class ProposedRule:
    action: Action
    why: str
    protected: bool = False
    max_step: float | None = None

    @property
    def keys(self) -> dict[str, object]:
        """The rule as a feature's keys in the config."""
        optional = {"max_step": self.max_step, "protected": self.protected}
        return {"action": self.action} | {key: value for key, value in optional.items() if value}


def is_age(name: str) -> bool:
    return "age" in words(name) and not mentions(name, known.NOT_A_PERSONS_AGE)


def names_a_group(name: str) -> bool:
    return mentions(name, known.SEX | known.ORIGIN | known.OTHER_PROTECTED)


def propose_rules(data: Dataset) -> dict[str, ProposedRule]:
    economy = _economy(data)
    rules = {name: _rule(data, name, economy) for name in data.features}
    if all(rule.action == "fixed" for rule in rules.values()):
        free = ProposedRule("any", "no feature shows a direction, and plans need one that can move")
        return {
            name: rule if rule.protected or _records_the_past(name) else free
            for name, rule in rules.items()
        }
    return rules


def propose_group(data: Dataset) -> dict[str, object] | None:
    """Sex, else origin, else another protected feature with a few levels."""
    candidates = [
        name
        for name, feature in data.features.items()
        if _is_protected(data, name)
        and not feature.is_number
        and data.X[name].nunique() <= _MOST_GROUPS
    ]
    if not candidates:
        return None
    column = max(candidates, key=lambda name: (_is_sex(data, name), mentions(name, known.ORIGIN)))
    groups = data.y.groupby(data.X[column], observed=True).agg(["mean", "size"])
    large = groups[groups["size"] >= min(_SMALL_GROUP, groups["size"].max())]
    best = large["mean"].idxmax()
    best = best if isinstance(best, str) else int(best)
    # The rate of a handful of people, or of those with a blank, would decide the whole gap.
    if data.X[column].hasnans or len(groups) > max(2, len(large)):
        return {"column": column, "advantaged": best, "others": f"not {best}"}
    return {"column": column} | ({"advantaged": best} if len(groups) == 2 else {})


def _is_sex(data: Dataset, name: str) -> bool:
    levels = {level.lower() for level in data.features[name].levels}
    return mentions(name, known.SEX) or {"male", "female"} <= levels or levels == {"m", "f"}


def _is_protected(data: Dataset, name: str) -> bool:
    return names_a_group(name) or is_age(name) or _is_sex(data, name)


def _rule(data: Dataset, name: str, economy: set[str]) -> ProposedRule:
    if _is_protected(data, name):
        return ProposedRule("fixed", "looks like a protected characteristic", protected=True)
    if name in economy:
        return ProposedRule("fixed", "seems to describe the economy, not the person")
    if _records_the_past(name):
        return ProposedRule("fixed", "seems to record the past")
    if mentions(name, known.FAMILY):
        return ProposedRule("fixed", "nobody should be told to change their family")
    if data.features[name].kind == "category":
        return ProposedRule("fixed", "the table can't show which moves are possible")
    rule = _direction(name, _trend(data, name))
    if rule.action == "up" and data.features[name].step:
        # A fall ends at the table's least value, but a rise could go on to its greatest.
        return replace(rule, max_step=longest_rise(data.X[name].to_numpy(float)))
    return rule


def _records_the_past(name: str) -> bool:
    """The time since an event is another matter: waiting lengthens it."""
    is_event = mentions(name, known.ADVERSE_EVENT) and "since" not in words(name)
    return is_event or mentions(name, known.HISTORY)


def _direction(name: str, trend: Action | None) -> ProposedRule:
    rises, falls = mentions(name, known.ONLY_RISES), mentions(name, known.ONLY_FALLS)
    # "Months since an inquiry" rises, but "debt to income" falls.
    falls = (falls or words(name) == ["loan"]) and "since" not in words(name)
    sensible: Action | None = "down" if falls else "up" if rises else None
    if trend is None:
        if sensible:
            return ProposedRule(sensible, "from its name; the table shows no clear trend")
        return ProposedRule("fixed", "the table shows no clear trend")
    seen = f"{'higher' if trend == 'up' else 'lower'} values go with the favourable outcome"
    if sensible not in (None, trend):
        return ProposedRule("fixed", f"{seen}, which would be poor advice")
    return ProposedRule(trend, seen)


def _trend(data: Dataset, name: str) -> Action | None:
    values = encode_values(data.X[name], data.features[name])
    return clear_trend(values, data.y.to_numpy())


def _economy(data: Dataset) -> set[str]:
    """Columns named like economic indicators, and numbers that one of those determines."""
    named = {name for name in data.features if mentions(name, known.ECONOMY)}
    shared = [name for name in named if data.X[name].nunique() <= len(data.X) / 20]
    return named | {
        name
        for name, feature in data.features.items()
        if feature.is_number and any(_determines(data.X[key], data.X[name]) for key in shared)
    }


def _determines(key: pd.Series, values: pd.Series) -> bool:
    return values.groupby(key, observed=True).nunique().max() == 1
