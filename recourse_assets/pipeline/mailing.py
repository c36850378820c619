"""A folder of letters, one for each declined person, or none if anything fails."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from recourse_assets.comparisons.pair_sheets import as_csv
from recourse_assets.datasets.dataset import People
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline import issued
from recourse_assets.pipeline.partition import Partition
from recourse_assets.planning.advice import Advice
from recourse_assets.planning.letters import PLACEHOLDER, Templates, is_declined, letter
from recourse_assets.planning.planner import Planner
from recourse_assets.planning.versions import record_columns

INDEX = "index.csv"
_LONGEST_ID = 60


@dataclass
class Mailing:
    """What was written."""

    sent: list[tuple[Advice, str | None]] = field(default_factory=list)
    index: list[dict[str, Any]] = field(default_factory=list)
    """Those who can't be scored are listed too, with no file."""
    drafts: bool = False
    has_placeholders: bool = False


def require_empty(folder: Path) -> None:
    """An old letter among new ones might go to someone who has since been approved."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise RecourseError(f"{folder} is already in use. Name a new or an empty folder.")


def write_letters(
    partition: Partition,
    planner: Planner,
    people: People,
    folder: Path,
    templates: Templates,
    *,
    draft: bool,
) -> Mailing:
    """Unless they are drafts, their plans are recorded as issued before the letters appear."""
    mailing = Mailing(drafts=draft or planner.data.config.unreviewed)
    last_row = people.X.index.max() + 1
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unfinished-", dir=folder) as unfinished:
        for row, person_id, advice in _not_approved(partition, planner, people):
            stem = _stem(row, last_row, person_id) if is_declined(advice) else None
            if stem:
                written = letter(
                    advice, planner.data, person_id=person_id, templates=templates, draft=draft
                )
                Path(unfinished, f"{stem}.txt").write_text(written.text, "utf-8")
                Path(unfinished, f"{stem}.html").write_text(written.html, "utf-8")
                mailing.sent.append((advice, person_id))
                mailing.has_placeholders |= PLACEHOLDER in written.text + written.html
            entry = {"row": row, "id": person_id, "file": stem, "status": advice.status}
            mailing.index.append(entry | record_columns(advice.time, advice.versions))
        if mailing.index:
            Path(unfinished, INDEX).write_text(as_csv(pd.DataFrame(mailing.index), 15), "utf-8")
        if not mailing.drafts:
            issued.issue_together(partition, mailing.sent)
        for path in sorted(Path(unfinished).iterdir()):
            path.rename(folder / path.name)
    return mailing


def _not_approved(
    partition: Partition, planner: Planner, people: People
) -> Iterator[tuple[int, str | None, Advice]]:
    """Each one's row, as `recourse plan` and the desk number it, with their id and advice."""
    # The least search tells who is approved, and checks the people's recorded scores.
    statuses = planner.with_limits(node_limit=1).search(people)["status"]
    waiting, key = people.X[statuses != "approved"], planner.data.config.id
    for done, (row, person) in enumerate(
        zip(waiting.index, waiting.to_dict("records"), strict=True), start=1
    ):
        person_id = None if people.ids is None or pd.isna(own := people.ids[row]) else own
        yield row + 1, person_id, planner.advise({key: person_id, **person})
        partition.progress(done, len(waiting))


def _stem(row: int, last_row: int, person_id: str | None) -> str:
    """The row keeps it apart from every other, whatever the id holds."""
    safe = re.sub(r"[^A-Za-z0-9_-]+", "_", person_id or "")[:_LONGEST_ID]
    return f"{row:0{len(str(last_row))}}" + f"-{safe}" * bool(safe)
