"""Every plan that a person could follow, listed from the manual's words and none of the search."""

import numpy as np
import pandas as pd
import pytest

from recourse_assets.datasets.encoding import decode, encode, encode_values
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.classifiers.zoo import FEATURES, loan_table

SMALL = {"net income": {"range": [-2, 4], "step": 0.5}}


def loans_with(rules=None, **settings):
    """The zoo's loans, with few enough values to list. Links must come causes first."""
    features = {
        name: spec | SMALL.get(name, {}) | (rules or {}).get(name, {})
        for name, spec in FEATURES.items()
    }
    return make_dataset(loan_table(), features, **settings)


class BentCost:
    """Additive, personal, unlike in each direction, and concave or convex by feature."""

    def __init__(self, data, seed=0):
        self.features, rng = data.features, np.random.default_rng(seed)
        self.weights = {name: rng.uniform(0.3, 2, (6, 6)) for name in data.features}
        self.powers = {name: rng.choice([0.3, 0.6, 1, 1.7]) for name in data.features}

    def __call__(self, before, after):
        starts, ends = encode(before, self.features), encode(after, self.features)
        return sum(self._term(n, starts[:, i], ends[:, i]) for i, n in enumerate(self.features))

    def price_list(self, people):
        def prices(name, ends):
            feature = self.features[name]
            ends = encode_values(ends, feature) if feature.levels else ends
            return self._term(name, encode_values(people[name], feature)[:, None], ends)

        return prices

    def _term(self, name, start, end):
        step, start = np.nan_to_num(end - start), np.nan_to_num(start)
        if self.features[name].kind == "category":
            return (step != 0) * self.weights[name][start.astype(int), (start + step).astype(int)]
        weight = self.weights[name][0, (step > 0).astype(int)] * (1 + np.abs(start) / 10)
        return weight * np.abs(step) ** self.powers[name]


def span(feature):
    return (0, len(feature.levels) - 1) if feature.levels else feature.range or (0, 1)


def choices(feature, start):
    if np.isnan(start) or feature.action == "fixed":
        return [start]
    (low, high), step = span(feature), feature.step or 1
    ends = [k * step for k in range(-100, 100) if low <= k * step <= high and k * step != start]
    ends = [end for end in ends if abs(end - start) <= (feature.max_step or np.inf) + 1e-12]
    if feature.action != "any":
        ends = [end for end in ends if (end > start) == (feature.action == "up")]
    if feature.moves is not None:
        named = feature.moves.get(feature.levels[int(start)], ())
        ends = [end for end in ends if feature.levels[end] in named]
    return [start, *ends]


def every_plan(data, start, features, max_changes):
    """The person's own changes, and where they lead once links apply."""
    axes = [
        choices(feature, value) for feature, value in zip(features.values(), start, strict=True)
    ]
    own = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(start)).astype(float)
    after, at = own.copy(), list(features).index
    for link in data.config.plans.links:
        push = link.by * np.nan_to_num(after[:, at(link.feature)] - start[at(link.feature)])
        after[:, at(link.moves)] += push.round() if features[link.moves].kind == "integer" else push
    moved = np.abs(after - start) > 0
    fine = (np.abs(own - start) > 0).sum(axis=1) <= (np.inf if max_changes is None else max_changes)
    for column, (low, high) in enumerate(map(span, features.values())):
        fine &= ~moved[:, column] | (
            np.abs(after[:, column].clip(low, high) - after[:, column]) < 1e-9
        )
    for rule in data.config.plans.rules:
        a, b = at(rule.feature), at(rule.at_most)
        broken = after[:, a] - rule.times * after[:, b] - rule.plus > 1e-9
        fine &= ~(broken & (moved[:, a] | moved[:, b]))
    return own[fine], after[fine]


def own_changes(data, start, after, max_changes=None):
    """The listed plan that leads each person to their row of `after`; there must be one."""
    found = np.empty(start.shape)
    for row, (person, end) in enumerate(zip(start, after, strict=True)):
        most = max_changes or data.config.plans.max_changes
        own, ends = every_plan(data, person, data.features, most)
        (found[row],) = own[np.isclose(ends, end, atol=1e-9, equal_nan=True).all(axis=1)]
    return found


def personal(data, override):
    features = dict(data.features)
    for column, value in override.dropna().drop("max_changes", errors="ignore").items():
        key, name = column.split(".", 1)
        low, high = span(features[name])
        update = {"min": {"range": (value, high)}, "max": {"range": (low, value)}}
        features[name] = features[name].model_copy(update=update.get(key, {key: value}))
    most = override.get("max_changes")
    return features, data.config.plans.max_changes if pd.isna(most) else most


def users_scores(model, people, data, favourable=1):
    if data.config.score != "probability":
        return model.predict(people).astype(float)
    return model.predict_proba(people)[:, favourable ^ (data.config.approve == "below")].astype(
        float
    )


def assert_matches_brute_force(plans, model, people, data, cost, cutoff=0.5, **options):
    """Checks each status, cost, alternative and best score, and returns how many plans it saw."""
    overrides = options.get("overrides", pd.DataFrame()).reindex(people.index)

    sign = -1 if data.config.approve == "below" else 1
    cutoff *= sign

    def score(rows):
        people = decode(rows, data.features)
        return sign * users_scores(model, people, data, options.get("favourable", 1))

    starts, seen = encode(people, data.features), 0
    rejected = score(starts) <= cutoff
    assert list(plans.status == "approved") == list(~rejected)
    for row in np.flatnonzero(rejected):
        start, plan = starts[row], plans.iloc[[row]]
        own, after = every_plan(data, start, *personal(data, overrides.iloc[row]))
        scores = score(after)
        if scores.max() <= cutoff:
            assert plan.status.item() == "impossible"
            assert sign * plan.best_score.item() == pytest.approx(scores.max(), abs=1e-6)
            continue
        margin = options.get("margin", 0)
        aim = next(a for a in (cutoff + margin, cutoff + margin / 2, cutoff) if scores.max() > a)
        assert sign * plan.aim.item() == aim
        costs = cost(*(decode(x, data.features) for x in (np.tile(start, (len(own), 1)), own)))
        open_, changes = scores > aim, np.abs(own - start) > 0
        for number in range(1, options.get("alternatives", 1) + 1):
            prefix = f"alt{number}." if number > 1 else ""
            if not open_.any():
                assert plan[f"{prefix}status"].isna().item()
                break
            assert plan[f"{prefix}status"].item() == "optimal"
            given = encode(plan, {f"{prefix}to.{n}": f for n, f in data.features.items()})
            same = open_ & np.isclose(after, given, atol=1e-9, equal_nan=True).all(axis=1)
            assert same.sum() == 1
            assert costs[same] == pytest.approx(costs[open_].min(), rel=1e-8)
            assert plan[f"{prefix}cost"].item() == pytest.approx(costs[same].item())
            assert sign * plan[f"{prefix}score_after"].item() == pytest.approx(scores[same].item())
            open_ &= ~changes[:, changes[same][0]].all(axis=1)
            seen += 1
    return seen
