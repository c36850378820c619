"""Recourses that follow the plans. They are frozen, so that a new model or rule buys nothing."""

from typing import Literal

from pydantic import BaseModel

from recourse_assets.classifiers.reading import read_model
from recourse_assets.comparisons.focused import (
    could_be_asked,
    declined_rows,
    focused_recourses,
)
from recourse_assets.comparisons.pairs import side
from recourse_assets.comparisons.synthetic import Drawn, as_table
from recourse_assets.datasets.encoding import encode
from recourse_assets.decision.approval import Decision
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.classifiers import stored_classifier
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import stored_dataset
from recourse_assets.planning.typical_plans import typical_plans
from recourse_assets.storage.artifacts import Contents

_OUTDATED_SHARE = 0.25


class _NothingToCompareError(RecourseError):
    pass


class _Frozen(BaseModel):
    format_version: Literal[1] = 1
    asked_for: int = 0
    recourses: list[Drawn] = []


def focused_contents(scope: Scope, series: str) -> Contents:
    try:
        return _contents(scope, series)
    except _NothingToCompareError as error:
        # A failure would hold back the plans under a distance or stated prices.
        return Contents(skipped=str(error), facts={"notes": [str(error)]})


def _contents(scope: Scope, series: str) -> Contents:
    data, wanted = stored_dataset(scope), scope.settings.comparisons.recourses
    chosen = stored_classifier(scope, data)
    decision = Decision(read_model(chosen.model, data, chosen.favourable), data)
    key = f"focused/{scope.dataset}/{series}"
    with scope.project.label_store() as store:
        stored = store.frozen(key) or store.freeze(key, _grown(_Frozen(), decision, wanted))
        if (frozen := _Frozen.model_validate_json(stored)).asked_for < wanted:
            store.replace_frozen(key, stored := _grown(frozen, decision, wanted))
    table = as_table(_Frozen.model_validate_json(stored).recourses[:wanted], data)
    sides = (encode(side(table, end), data.features) for end in ("from", "to"))
    outdated, notes = 1 - could_be_asked(decision, *sides).mean(), []
    if outdated > _OUTDATED_SHARE:
        notes.append(
            f"{outdated:.0%} of the changes to compare are no longer what a plan could ask for. "
            f"To draw them again, use `recourse resample --dataset {scope.dataset}`."
        )
    facts = {"series": series, "count": len(table), "notes": notes}
    return Contents({"recourses": table}, facts=facts)


def _grown(frozen: _Frozen, decision: Decision, wanted: int) -> str:
    """New recourses follow the stored ones, in families of their own."""
    people = declined_rows(decision)
    drawn = focused_recourses(decision, typical_plans(decision, people), wanted)
    known = {each[1:] for each in frozen.recourses}
    first = max((family + 1 for family, _, _ in frozen.recourses), default=0)
    new = [(first + family, *each) for family, *each in drawn if tuple(each) not in known]
    recourses = [*frozen.recourses, *new][:wanted]
    if len(recourses) < 2:
        raise _NothingToCompareError(
            f"Dataset {decision.data.name!r}: {len(people):,} training rows are declined, and "
            "fewer than two changes are open to them, so there is nothing to compare. Let a "
            'feature change, or set focus = "all" in its comparisons.'
        )
    return _Frozen(asked_for=wanted, recourses=recourses).model_dump_json()
