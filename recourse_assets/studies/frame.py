"""What every study is made of."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from recourse_assets.studies.bench import Bench
    from recourse_assets.studies.orders import Order

Size = TypeVar("Size")
Row = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """One study, as it was asked for. Empty lists mean the study's own defaults."""

    name: str
    full: bool = False
    labellers: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    answers: tuple[Path, ...] = ()
    experts: Path | None = None

    def command(self, *more: str) -> str:
        options: dict[str, Sequence[object]] = {
            "--dataset": self.datasets,
            "--labeller": self.labellers,
            "--answers": self.answers,
            "--experts": [self.experts] if self.experts else [],
        }
        words = [
            word for flag, values in options.items() for v in values for word in (flag, str(v))
        ]
        return shlex.join(["recourse", "study", self.name, *["--full"] * self.full, *words, *more])


@dataclass(frozen=True)
class Findings:
    rows: list[Row]
    """One figure a row: what it is about, then `measure`, `value` and perhaps `error`."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Further files, by their suffix."""


def nothing_to_buy(bench: "Bench", size: Any) -> list["Order"]:
    return []


@dataclass(frozen=True)
class Study(Generic[Size]):
    title: str
    default: Size
    full: Size
    run: Callable[["Bench", Size], Findings]
    """Reads the answers that `orders` bought."""
    gist: Callable[[pd.DataFrame], str]
    draw: Callable[["Figure", pd.DataFrame], None]
    orders: Callable[["Bench", Size], Sequence["Order"]] = nothing_to_buy
    takes: tuple[str, ...] = ("datasets", "labellers")
    """The fields of a `Request` that it has a use for."""
    datasets: tuple[str, ...] = ("adult", "german", "heloc")
    labellers: tuple[str, ...] = ()
