"""What the report is made from. A part that is None is not stored, or could not be read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.config.labellers import Labeller

Facts = Mapping[str, Any]
Tables = Mapping[str, pd.DataFrame]
NoticeKind = Literal[
    "failed", "damaged", "outdated", "check", "doubt", "unreviewed", "missing", "skipped", "note"
]
SERIOUS = ("failed", "damaged", "outdated", "check", "doubt", "unreviewed")


@dataclass(frozen=True)
class Notice:
    kind: NoticeKind
    text: str


@dataclass(frozen=True, eq=False)
class Result:
    """The headline figures and the tables of one step."""

    facts: Facts
    tables: Tables = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Stuck:
    """The rejected with no plan. Each is `lacking`, `impossible` or `unproven`, and only one."""

    blanks: pd.Series
    """By `decisive_blanks`, those whom an ordinary value for a blank would get approved."""
    reasons: pd.Series
    """By main reason for the rejection, the others for whom no plan exists."""
    blockers: pd.Series
    """The same people, by `blocked_by`."""
    unproven: int

    @property
    def lacking(self) -> int:
        return int(self.blanks.sum())

    @property
    def impossible(self) -> int:
        return int(self.reasons.sum())


@dataclass(frozen=True, eq=False)
class Plans:
    """Everyone's plans, boiled down to a size that doesn't grow with their number."""

    facts: Facts
    examples: pd.DataFrame
    """Typical people, each with their `row` and the number of plans that are `alike`."""
    differing: int
    """Plans that are not the same as under L1."""
    asked: pd.Series
    """By feature, the number of plans that change it."""
    spread: pd.DataFrame
    """By group: plans, and the 10th, 25th, 50th, 75th and 90th percentiles of their costs."""
    reasons: pd.Series
    """By main reason, the number of people rejected."""
    lacking: int
    """Those with a plan whom an ordinary value for a blank would get approved without it."""
    stuck: Stuck
    bare_costs: pd.DataFrame | None
    """Under a margin, a sample's `cost` and its `bare_cost` without one, by position."""


@dataclass(frozen=True)
class Spreadsheet:
    content: bytes
    people: int
    listed: int
    """Fewer than `people` if it was cut short."""


@dataclass(frozen=True)
class Standing:
    """A section among those of its dataset."""

    preferred: str
    """The labeller whose section is the one to use."""
    has_rivals: bool = False
    only_distances: bool = True
    """No labeller has given this dataset a learned or stated cost."""


@dataclass(frozen=True)
class Build:
    """One stored result, for the record."""

    what: str
    version: str
    built: str


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that is known of one dataset under one labeller."""

    dataset: str
    labeller: str
    settings: DatasetConfig
    labeller_settings: Labeller
    features: Mapping[str, Feature]
    standing: Standing
    table: Result | None = None
    classifier: Result | None = None
    recourses: Result | None = None
    graph: Result | None = None
    labels: Result | None = None
    learning: Result | None = None
    audit: Result | None = None
    plans: Plans | None = None
    allocation: Result | None = None
    history: Result | None = None
    notices: tuple[Notice, ...] = ()
    outdated: frozenset[str] = frozenset()
    """The names of the parts above that are out of date."""
    builds: tuple[Build, ...] = ()
    chosen: pd.Index | None = None
    """The positions among the plans of those whom the budget helps, unless that is out of date."""
    spreadsheets: Mapping[str, Spreadsheet] = field(default_factory=dict)


@dataclass(frozen=True)
class PageSection:
    """One dataset under one labeller, as the page needs it."""

    dataset: str
    labeller: str
    notices: tuple[Notice, ...]
    html: str = ""
    """Empty where there are no results to show."""
    short_html: str = ""
    """The summary alone, for a page that has no room for more."""
    overview: tuple[str, ...] = ()
    is_preferred: bool = True
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The spreadsheets that it links, by name."""
