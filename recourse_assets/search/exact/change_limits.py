"""Kernels for which sets of features may change: few enough, and not an earlier plan's."""

from recourse_assets.arrays import Mask
from recourse_assets.compiling import kernel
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
