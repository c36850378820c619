"""The arrays that Python hands to the kernels.

An *option* is one value that a person may give a feature. A *cell* is a set of values that the
model can't tell apart: a level, or the interval between two split points. A *box* holds one run
of options for each feature, and a *point* is a box in which each run has a single option.

The model's *inputs* are the features and then the derived values. One is *direct* if its value is
the option itself, and else is *computed*, as an interval in a *register* of the decision's program.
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
VARIES = -2
"""The cell of a column of the menu whose values differ from person to person."""
NONE = -1
AGAIN = -2
"""In place of a feature to split: the box has shrunk, so look at it afresh."""
LOGISTIC, EXP, AFFINE, INTERPOLATE = range(4)


def record(**fields: type) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


# `price` is the cost with a tie-break. `gain` is what the option adds to a linear model's margin.
OPTION = record(value=float, cost=float, price=float, gain=float, cell=int)
# `first` and `last` are options. `masked_*` are those for which leaves were last ruled out.
RUN = record(first=np.int32, last=np.int32, masked_first=np.int32, masked_last=np.int32)
# One person's feature, with the range in which links must leave it.
PLACE = record(value=float, cell=int, low=float, high=float)
# One feature in the search: its options, that of staying, and how much a split is likely to help.
NOTE = record(first=int, last=int, home=int, blame=float)
# One input of the model.
AXIS = record(
    span=float,
    cells=int,
    threshold=int,  # its first row in `thresholds`
    cut=int,  # and in `cuts`
    register=int,
    levels=bool,
    unordered=bool,
    direct=bool,
    in_formulas=bool,  # a computed input, a condition or the cutoff depends on its choice
)
# The leaves that survive a cut are those of a mask, less `excluded[first:stop]`.
CUT = record(mask=np.int32, first=np.int32, stop=np.int32)
# One stage of a link. INTERPOLATE goes through `knots[:, first:stop]`, and EXP's scale is its sign.
STAGE = record(kind=int, scale=float, shift=float, first=int, stop=int)
# A tree's node. Cells up to `cell` go left; for an input with levels it is a row of `left_levels`.
NODE = record(input=np.int32, cell=np.int32, left=np.int32, right=np.int32, blank_left=bool)
STATE = record(
    person=int,
    depth=int,  # of the top box
    climbing=bool,  # looking for the highest point, not the cheapest
    doubting=bool,  # listing the points that only the classifier can judge, too
    tier=float,  # the aim is the greater of this and the cutoff,
    safety=float,  # plus this margin
    aim=float,  # the score for which the next two were set
    required=float,  # the margin above which a point is worth listing
    certain=float,  # and above which it is surely approved
    base=float,  # a linear model's margin from the person's direct inputs, unchanged
    corner_margin=float,  # NaN until scored; the near half of a box inherits it
    budget=float,  # a point must cost less than this: the lesser of the next two
    to_beat=float,  # the price of the best point that is sure
    saving=float,  # the least by which a point that costs less at all is cheaper
    cap=float,  # on this round's prices
    cleared=float,  # the cap of the last whole round
    dearest=float,  # no point costs more
    growth=float,  # the share by which the next cap is higher
    spent=int,  # the work on this person so far, in steps of about a nanosecond
    spent_before=int,  # this round
    nodes_before=int,  # this round; NONE until the rounds begin
    last_round=int,  # the work of the round before
    pause_spent=int,  # a kernel hands back control at this much work on a person,
    pause_nodes=int,  # or at this many boxes,
    pause_person=int,  # or on coming to this person
)


class Model(NamedTuple):
    """The classifier and the rest of the decision. It has either terms or trees."""

    axes: Records
    thresholds: Floats
    bases: Floats
    """One entry for each row of terms, or each fold of trees."""
    folds: int
    """0 for a single model. The margin of several is the mean of their scores."""
    stages: Records
    first_stages: Ints
    """Of the model's link, of each fold's, and where the last ends."""
    knots: Floats
    margin_error: float
    score_error: float

    computes: bool
    """False where the registers can be left alone."""
    code: Records
    registers: Records
    computed: Ints
    """The inputs in use that aren't direct."""
    conditions: Ints
    cutoff: int
    sources: Mask
    """(registers, features): which choices a register depends on."""

    slopes: Floats
    cell_terms: Floats
    blank_terms: Floats

    first_trees: Ints
    first_leaves: Ints
    """Each tree's first bit in a mask. Its leaves follow, best first."""
    leaf_values: Floats
    cuts: Records
    masks: Ints
    excluded: Ints


class Forest(NamedTuple):
    """A model's trees as nodes, for the kernels that walk them."""

    roots: Ints
    folds: Ints
    """Each tree's fold."""
    nodes: Records
    values: Floats
    left_levels: Mask
    first_cells: Ints
    """In a list of all inputs' cells, where each input's begin, BLANK first, and the last's end."""
    leaves: int
    path_lengths: int
    """The sum of the leaves' depths."""
    depth: int


class Menu(NamedTuple):
    """What some people may choose, one row a person."""

    places: Records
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
    registers: Records
    """Two rows: for the top box, and for a point in it."""
    ranges: Floats
    """The least and most of each row of a linear model's terms."""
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
