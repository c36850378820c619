"""Settings of the plan search that concern more than one feature."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from math import inf

from pydantic import PositiveFloat, PositiveInt

from recourse_assets.config.base import ConfigPath, Section
from recourse_assets.config.features import Feature


class FeatureLink(Section):
    """Each unit that `feature` changes also changes `moves` by `by`."""

    feature: str
    moves: str
    by: float = 1.0


class Rule(Section):
    """feature <= times * at_most + plus"""

    feature: str
    at_most: str
    times: PositiveFloat = 1.0
    plus: float = 0.0


class PlanSettings(Section):
    """`[datasets.NAME.plans]`"""

    max_changes: PositiveInt | None = None
    alternatives: PositiveInt = 1
    links: tuple[FeatureLink, ...] = ()
    rules: tuple[Rule, ...] = ()
    overrides: ConfigPath | None = None
    node_limit: PositiveInt | None = None
    """Boxes for one search. With neither limit, a search stops after a fixed amount of work."""
    time_limit: PositiveFloat | None = None
    """Seconds for one search. Unlike `node_limit`, it makes plans depend on the machine."""


def causes_first(links: Sequence[FeatureLink]) -> list[FeatureLink]:
    """The links in an order in which a feature has all of its change before it passes it on."""
    order: TopologicalSorter[str] = TopologicalSorter()
    for link in links:
        order.add(link.moves, link.feature)
    names = list(order.static_order())
    return sorted(links, key=lambda link: names.index(link.feature))


def check_rules(features: Mapping[str, Feature], plans: PlanSettings) -> None:
    """Raise ValueError if a link or a rule names the wrong feature or contradicts another."""
    for link in plans.links:
        _check_pair("plans.links", link.feature, link.moves, features)
        _check_link(link, features)
    for rule in plans.rules:
        _check_pair("plans.rules", rule.feature, rule.at_most, features)
    if len({(link.feature, link.moves) for link in plans.links}) < len(plans.links):
        raise ValueError("plans.links joins the same two features twice; keep one of the links")
    try:
        causes_first(plans.links)
    except CycleError as error:
        circle = " -> ".join(error.args[1])
        raise ValueError(f"plans.links go round in a circle, {circle}; remove one") from error
    for count, rule in enumerate(plans.rules, start=1):
        if not _can_all_hold(plans.rules[:count], features):
            raise ValueError(
                f"plans.rules: {rule.feature!r} at most {rule.at_most!r} can never hold, given "
                "the features' ranges and the rules before it; loosen or remove one of them"
            )


def _check_pair(place: str, first: str, second: str, features: Mapping[str, Feature]) -> None:
    for name in (first, second):
        if name not in features:
            raise ValueError(f"{place} names {name!r}; use one of {', '.join(features)}")
        if features[name].kind == "category":
            raise ValueError(f"{place} names the category {name!r}; make it an ordinal first")
    if first == second:
        raise ValueError(f"{place} ties {first!r} to itself; name two features")


def _check_link(link: FeatureLink, features: Mapping[str, Feature]) -> None:
    cause, effect = features[link.feature], features[link.moves]
    if not effect.is_number:
        raise ValueError(f"plans.links can move only an integer or a real, not {link.moves!r}")
    sign = {"up": 1, "down": -1}
    if sign.get(cause.action, 0) * link.by * sign.get(effect.action, 0) < 0:
        raise ValueError(
            f"plans.links: any change of {link.feature!r} would move {link.moves!r} against "
            f"its action {effect.action!r}; change the action or the sign of `by`"
        )


def _can_all_hold(rules: Sequence[Rule], features: Mapping[str, Feature]) -> bool:
    if _hold_at_the_ends(rules, features):
        return True
    from scipy.optimize import linprog  # slow to import, so kept for the unclear cases

    rows = [
        [(name == rule.feature) - rule.times * (name == rule.at_most) for name in features]
        for rule in rules
    ]
    ranges = [declared_range(feature) or (None, None) for feature in features.values()]
    return linprog([0] * len(features), rows, [rule.plus for rule in rules], bounds=ranges).success


def _hold_at_the_ends(rules: Sequence[Rule], features: Mapping[str, Feature]) -> bool:
    """Whether all hold with each limited feature at its least, and each limit at its greatest."""
    if {rule.feature for rule in rules} & {rule.at_most for rule in rules}:
        return False
    ends = {name: declared_range(feature) or (-inf, inf) for name, feature in features.items()}
    return all(
        ends[rule.feature][0] <= rule.times * ends[rule.at_most][1] + rule.plus for rule in rules
    )


def declared_range(feature: Feature) -> tuple[float, float] | None:
    """The least and greatest encoded value, where the config or the table has settled them."""
    if feature.levels:
        return 0, len(feature.levels) - 1
    return feature.range or ((0, 1) if feature.kind == "binary" else None)
