"""The arrays that Python hands to the kernels.

An *option* is one value that a person may give a feature. A *cell* is a set of values that the
model can't tell apart: a level, or the interval between two split points. A *box* holds one run
of options for each feature, and a *point* is a box in which each run has a single option.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from recourse_assets.arrays import Floats, Ints, Mask

Records: TypeAlias = NDArray[Any]
Box: TypeAlias = Any
"""One RUN a feature."""

BLANK = -1
"""The cell of a missing value."""
NONE = -1
AGAIN = -2
"""In place of a feature to split: the box has shrunk, so look at it afresh."""


def _record(**fields: type) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


# `price` is the cost with a tie-break. `gain` is what the option adds to a linear model's margin.
OPTION = _record(value=float, cost=float, price=float, gain=float, cell=int)
# `first` and `last` are options. `masked_*` are those for which leaves were last ruled out.
RUN = _record(first=np.int32, last=np.int32, masked_first=np.int32, masked_last=np.int32)
# One person's feature. `pull` is a linear model's slope, with what links add to it.
PLACE = _record(value=float, cell=int, low=float, high=float, pull=float)
# One feature in the search: its option of staying, and its values in a box once links apply.
NOTE = _record(start=float, home=int, least=float, most=float, blame=float)
# One feature in the model: its first rows in `thresholds` and `cuts`, and if a link moves it.
AXIS = _record(
    span=float, cells=int, threshold=int, cut=int, levels=bool, unordered=bool, pushed=bool
)
# The leaves that survive a cut are those of a mask, less `excluded[first:stop]`.
CUT = _record(mask=np.int32, first=np.int32, stop=np.int32)
# `max_rounding` is the most that rounding can add to the push.
LINK = _record(cause=int, effect=int, by=float, whole=bool, max_rounding=float)
RULE = _record(small=int, large=int, times=float, plus=float)
STATE = _record(
    person=int,
    depth=int,  # of the top box
    climbing=bool,  # looking for the highest point, not the cheapest
    required=float,  # the margin above which a point is worth listing
    certain=float,  # and above which it is surely approved
    corner_margin=float,  # NaN until scored; the near half of a box inherits it
    budget=float,  # a point must cost less than this: the lesser of the next two
    to_beat=float,  # the price of the best point that is sure
    saving=float,  # the least by which a point that costs less at all is cheaper
    cap=float,  # on this round's prices
    cleared=float,  # the cap of the last whole round
    dearest=float,  # no point costs more
)


class Model(NamedTuple):
    """The classifier and the ties between features. A linear model has no trees."""

    axes: Records
    links: Records
    rules: Records
    level_terms: Floats
    thresholds: Floats
    first_leaves: Ints
    """Each tree's first bit in a mask. Its leaves follow, best first."""
    leaf_values: Floats
    cuts: Records
    masks: Ints
    excluded: Ints


class Menu(NamedTuple):
    """What some people may choose, one row a person."""

    places: Records
    base: Floats
    """The margin before any tree or change is added."""
    max_changes: Ints
    taken: Mask
    """(people, earlier plans, features): sets that a plan must not change in full."""
    first_columns: Ints
    """Where each feature's columns begin in the next three, and where the last one ends."""
    cells: Ints
    values: Floats
    costs: Floats
    """inf where the person may not choose the value."""


class Work(NamedTuple):
    """The search in progress. Boxes and their masks form a stack."""

    state: Records
    options: Records
    notes: Records
    boxes: Records
    reachable: Ints
    points: Records
    """Room for three points."""
    spare_masks: Ints
    losses: Floats
    """One entry a leaf."""


class Shortlist(NamedTuple):
    """Each person's cheapest points above `required`, in no order."""

    values: Floats
    costs: Floats
    prices: Floats
    """inf in an empty slot."""
    floor: Floats
    """Every point above `required` that costs less than this is listed."""
    nodes: Ints
