"""An estimator's structure over its own input columns, before any preprocessing is folded in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from recourse_assets.arrays import Floats, Ints, Mask
from recourse_assets.classifiers.links import LOGISTIC, Link

LEAF = -1
_BEHAVIOUR = {"predict", "predict_proba", "decision_function", "transform"}


class Unreadable(Exception):
    """The model can't be searched exactly. The message tells the user why."""


@dataclass(frozen=True, eq=False)
class Nodes:
    """One tree, or several joined. A value goes left if and only if it is <= the threshold."""

    column: Ints
    left: Ints
    right: Ints
    threshold: Floats
    blank_goes_left: Mask
    value: Floats
    heeds_gap: Mask
    """Whether the split sends values in `Ensemble.gap` the way of blanks."""
    codes: dict[int, Ints] = field(default_factory=dict)
    """For each split on a native category, the codes that it lists."""


@dataclass(frozen=True, eq=False)
class Lookups:
    """Functions of a few columns each, which are constant between known edges."""

    edges: Sequence[Mapping[int, Floats | None]]
    """For each function, its columns, and the values just above which it may jump.

    None for a column that it takes as categories."""
    evaluate: Callable[[Any], Any]
    """From the estimator's input to one column a function, with NaN where it has no value."""
    rounds_to: type[np.floating[Any]] = np.float64


@dataclass(frozen=True, eq=False)
class Ensemble:
    base: float
    trees: Sequence[Nodes]
    rounds_to: type[np.floating[Any]] = np.float64
    link: Link = LOGISTIC
    listed_go_left: bool = True
    gap: tuple[float, float] | None = None
    """The closed range of values that the library takes for blanks."""
    absent_is_blank: bool = False
    """Whether an entry that a sparse matrix leaves out is a blank and not a zero."""
    computed: Lookups | None = None
    """Further columns that the model works out by itself. They are numbered after its input's."""
    to_shrink: str = "fit it with fewer or shallower trees"
    """What the user can do if its splits are too many to rewrite as plain ones."""


@dataclass(frozen=True, eq=False)
class Weights:
    base: float
    weights: Floats
    link: Link = LOGISTIC


@dataclass(frozen=True, eq=False)
class Terms:
    """margin = base + the sum of the functions."""

    base: float
    lookups: Lookups
    link: Link = LOGISTIC


@dataclass(frozen=True, eq=False)
class Bins:
    """How a step of preprocessing bins one of its input's columns."""

    column: int
    edges: Floats | None
    """As in `Lookups`."""
    known: tuple[Any, ...] = ()
    """The categories that it knows."""


Structure = Ensemble | Weights | Terms


def join(trees: Sequence[Nodes]) -> tuple[Ints, Nodes]:
    """The trees' roots, and all of their nodes in one numbering."""
    if not trees:
        raise Unreadable("the model has no trees")
    sizes = [len(tree.column) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    shift = np.repeat(roots, sizes)

    def joined(name: str, dtype: type) -> Any:
        return np.concatenate([getattr(tree, name) for tree in trees]).astype(dtype)

    column = joined("column", np.int64)
    leaf = column == LEAF
    return roots, Nodes(
        column=column,
        left=np.where(leaf, LEAF, joined("left", np.int64) + shift),
        right=np.where(leaf, LEAF, joined("right", np.int64) + shift),
        threshold=joined("threshold", float),
        blank_goes_left=joined("blank_goes_left", bool),
        value=np.where(leaf, joined("value", float), 0.0),
        heeds_gap=joined("heeds_gap", bool),
        codes={
            root + node: codes
            for root, tree in zip(roots, trees, strict=True)
            for node, codes in tree.codes.items()
        },
    )


def just_below(values: Any) -> Floats:
    """The edges of bins that begin at `values`."""
    return np.nextafter(np.asarray(values, dtype=float), -np.inf)


def set_bits(words: Any) -> Ints:
    """The members of a bit set that is held in 32-bit words."""
    packed = np.ascontiguousarray(words, dtype="<u4").view(np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little"))


def library_class(thing: Any, library: str = "sklearn") -> str:
    """The name of the library's class whose behaviour `thing` has unchanged, or "".

    Going by name means that no library is imported only to find that it isn't the one in use.
    """
    for ancestor in type(thing).__mro__:
        if ancestor.__module__.partition(".")[0] == library:
            return ancestor.__name__
        if _BEHAVIOUR & vars(ancestor).keys():
            break
    return ""


Categories = Mapping[int, Sequence[Any]]
"""For some columns or features, the values that a model knows, in the order of their codes."""


def scaled(leaves: Floats, factor: float) -> Floats:
    """For a library that scales the sum, where leaves a float apart must not become equal."""
    distinct, which = np.unique(leaves, return_inverse=True)
    values = distinct * factor
    while (merged := np.diff(values) == 0).any():
        values[1:][merged] = np.nextafter(values[:-1][merged], np.inf)
    return values[which]
