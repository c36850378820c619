"""Kernels for what ties features together: links, rules, and which sets may change."""

import numpy as np

from recourse_assets.arrays import Mask
from recourse_assets.compiling import kernel
from recourse_assets.decision.moves import SLACK
from recourse_assets.search.exact.records import NONE, Box, Records


@kernel
def must_change(box: Box, notes: Records, feature: int) -> bool:
    return not box[feature].first <= notes[feature].home <= box[feature].last


@kernel
def limit_changes(box: Box, notes: Records, max_changes: int, taken: Mask) -> bool:
    """Hold at home each feature whose change would be one too many. False if that is too late."""
    if max_changes < len(box):
        forced = 0
        for feature in range(len(box)):
            forced += must_change(box, notes, feature)
        if forced > max_changes:
            return False
        for feature in range(len(box)):
            if forced == max_changes and not must_change(box, notes, feature):
                box[feature].first = box[feature].last = notes[feature].home
    for plan in range(len(taken)):
        free, last_free = 0, NONE
        for feature in range(len(box)):
            if taken[plan, feature] and not must_change(box, notes, feature):
                free, last_free = free + 1, feature
        if free == 0:
            return False
        if free == 1:
            box[last_free].first = box[last_free].last = notes[last_free].home
    return True


@kernel
def repeated_feature(point: Box, box: Box, notes: Records, taken: Mask) -> int:
    """If `point` changes all of an earlier plan's features, one that `box` could leave alone."""
    for plan in range(len(taken)):
        repeats, free = True, NONE
        for feature in range(len(box)):
            if taken[plan, feature]:
                repeats &= must_change(point, notes, feature)
                free = free if must_change(box, notes, feature) else feature
        if repeats:
            return free
    return NONE


@kernel
def follow_links(box: Box, options: Records, notes: Records, links: Records) -> None:
    """Note each feature's least and most value in the box, with what links add to it."""
    for feature in range(len(box)):
        notes[feature].least = options[box[feature].first].value
        notes[feature].most = options[box[feature].last].value
    for index in range(len(links)):
        link = links[index]
        cause, effect = notes[link.cause], notes[link.effect]
        if not np.isnan(cause.start):
            one, other = link.by * (cause.least - cause.start), link.by * (cause.most - cause.start)
            if link.whole:
                one, other = np.rint(one), np.rint(other)
            effect.least += min(one, other)
            effect.most += max(one, other)


@kernel
def broken_tie(notes: Records, places: Records, links: Records, rules: Records) -> tuple[int, int]:
    """The features of a range or rule that all the noted values break, or NONE twice.

    Whoever breaks one already may leave its features as they are. A blank breaks nothing.
    """
    for index in range(len(links)):
        effect = links[index].effect
        note, place = notes[effect], places[effect]
        outside = note.most < place.low - SLACK or note.least > place.high + SLACK
        if outside and not note.least <= note.start <= note.most:
            return effect, effect
    for index in range(len(rules)):
        rule = rules[index]
        small, large = notes[rule.small], notes[rule.large]
        untouched = (
            small.least <= small.start <= small.most and large.least <= large.start <= large.most
        )
        if small.least > rule.times * large.most + rule.plus + SLACK and not untouched:
            return rule.small, rule.large
    return NONE, NONE


@kernel
def blame_causes(notes: Records, links: Records) -> None:
    for index in range(len(links) - 1, -1, -1):
        notes[links[index].cause].blame += notes[links[index].effect].blame


@kernel
def blame_only(notes: Records, one: int, other: int, links: Records) -> None:
    """Blame two features, and whatever moves them."""
    for feature in range(len(notes)):
        notes[feature].blame = 1.0 if feature in (one, other) else 0.0
    blame_causes(notes, links)
