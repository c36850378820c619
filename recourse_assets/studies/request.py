"""What the user asks of a study."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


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
