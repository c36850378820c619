"""The compiled loops of `trees`. Both take and fill arrays of shape (features, people)."""

from typing import NamedTuple

import numpy as np
from numba import njit

from recourse_assets.arrays import Floats, Ints, Mask

_BLOCK = 512


class Paths(NamedTuple):
    """The fields of `Trees`, then the slots of its paths and the length of the longest."""

    roots: Ints
    feature: Ints
    left: Ints
    right: Ints
    threshold: Floats
    left_levels: Mask
    blank_goes_left: Mask
    value: Floats
    has_levels: Mask
    slot: Ints
    on_path: np.ndarray
    depth: int


@njit(cache=True, nogil=True)
def add_from_tables(
    paths: Paths, tables: Floats, table_of: Ints, columns: Floats, values: Floats
) -> None:
    """For shallow trees: finds the slots that each person fails at each leaf, and looks them up."""
    failed = np.zeros((paths.depth + 2, _BLOCK), np.uint8)
    stack = np.zeros(paths.depth + 2, np.int64)
    for start in range(0, columns.shape[1], _BLOCK):
        size = min(_BLOCK, columns.shape[1] - start)
        for root in paths.roots:
            top, stack[0] = 0, root
            failed[0] = 0
            while top >= 0:
                node, own = stack[top], failed[top]
                feature = paths.feature[node]
                if feature < 0:
                    table = tables[table_of[node]]
                    for slot in range(table.shape[1]):
                        if paths.on_path[node, slot] >= 0:
                            total = values[paths.on_path[node, slot], start:]
                            for person in range(size):
                                total[person] += table[own[person], slot]
                    top -= 1
                    continue
                column, other, bit = (
                    columns[feature, start:],
                    failed[top + 1],
                    1 << paths.slot[node],
                )
                named, levels = paths.has_levels[feature], paths.left_levels[node]
                threshold, blank_left = paths.threshold[node], paths.blank_goes_left[node]
                for person in range(size):
                    value = column[person]
                    left = (value <= threshold) | (blank_left & (value != value))
                    if named and value == value:
                        left = levels[int(value)]
                    other[person] = own[person] | bit * left
                    own[person] |= bit * (not left)
                stack[top], stack[top + 1] = paths.left[node], paths.right[node]
                top += 1


@njit(cache=True, nogil=True)
def add_from_walks(
    paths: Paths, sides: Ints, rows: int, share: Floats, columns: Floats, values: Floats
) -> None:
    """For deep trees or few people: visits only the leaves that a mix with a row reaches."""
    stack = np.zeros((2 * paths.depth + 2, 4), np.int64)
    for root in paths.roots:
        for person in range(columns.shape[1]):
            top = _push(stack, 0, root, (1 << rows) - 1, 0, 0)
            while top:
                top -= 1
                # `group` holds the rows that get here by taking the slots `mine` from the person
                # and the slots `theirs` from the row.
                node, group, mine, theirs = (
                    stack[top, 0],
                    stack[top, 1],
                    stack[top, 2],
                    stack[top, 3],
                )
                feature = paths.feature[node]
                if feature < 0:
                    a, b, worth = _count(mine), _count(theirs), _count(group) * paths.value[node]
                    gain, loss, slots = worth * share[a, b], worth * share[b, a], mine | theirs
                    while slots:
                        slot = _count((slots & -slots) - 1)
                        earned = gain if mine >> slot & 1 else -loss
                        values[paths.on_path[node, slot], person] += earned
                        slots &= slots - 1
                    continue
                value, bit = columns[feature, person], 1 << paths.slot[node]
                if value != value:
                    left = paths.blank_goes_left[node]
                elif paths.has_levels[feature]:
                    left = paths.left_levels[node, int(value)]
                else:
                    left = value <= paths.threshold[node]
                near, far = paths.left[node], paths.right[node]
                parting = 0 if mine & bit else group & (~sides[node] if left else sides[node])
                if not left:
                    near, far = far, near
                top = _push(stack, top, near, group & ~parting, mine, theirs)
                top = _push(stack, top, far, parting, mine, theirs | bit)
                top = _push(stack, top, near, 0 if theirs & bit else parting, mine | bit, theirs)


@njit(cache=True, inline="always")
def _push(stack: Ints, top: int, node: int, group: int, mine: int, theirs: int) -> int:
    stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3] = node, group, mine, theirs
    return top + (group != 0)


@njit(cache=True)
def _count(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count
