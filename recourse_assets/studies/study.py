"""What every study is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd

from recourse_assets.studies.context import StudyContext
from recourse_assets.studies.orders import Order

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Size = TypeVar("Size")
Row = dict[str, Any]


@dataclass(frozen=True)
class StudyResult:
    rows: list[Row]
    """One figure a row: what it is about, then `measure`, `value` and perhaps `error`."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Further files, by their suffix."""


def nothing_to_buy(context: StudyContext, size: Any) -> list[Order]:
    return []


@dataclass(frozen=True)
class Study(Generic[Size]):
    title: str
    default: Size
    full: Size
    run: Callable[[StudyContext, Size], StudyResult]
    """Reads the answers that `orders` bought."""
    summarise: Callable[[pd.DataFrame], str]
    draw: Callable[["Figure", pd.DataFrame], None]
    orders: Callable[[StudyContext, Size], Sequence[Order]] = nothing_to_buy
    takes: tuple[str, ...] = ("datasets", "labellers")
    """The fields of a `Request` that it has a use for."""
    datasets: tuple[str, ...] = ("adult", "german", "heloc")
    labellers: tuple[str, ...] = ()
