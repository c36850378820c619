"""`synthetic_recourses`: the changes that labellers compare."""

from recourse_assets.comparisons.synthetic import synthetic_recourses
from recourse_assets.pipeline.focused_recourses import focused_contents
from recourse_assets.pipeline.graph import REFERENCE, focuses_on_plans
from recourse_assets.pipeline.recipes import Recipe, storing
from recourse_assets.pipeline.references import times_frozen
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import stored_dataset
from recourse_assets.storage.artifacts import Contents
from recourse_assets.storage.fingerprints import fingerprint


def _series(scope: Scope) -> str:
    """The same series gives the same recourses, however many are asked for.

    It is part of the key of a kept graph, which paid pairs hang on, so it never changes.
    """
    directions = [(name, {"synthetic": each.synthetic}) for name, each in scope.features().items()]
    reference = scope.get("raw_dataset").version_of(REFERENCE)
    if focuses_on_plans(scope):
        return fingerprint(reference, scope.settings.seed, times_frozen(scope))
    return fingerprint(reference, sorted(directions), scope.settings.seed)


def _recourses(scope: Scope) -> Contents:
    if focuses_on_plans(scope):
        return focused_contents(scope, _series(scope))
    recourses = synthetic_recourses(stored_dataset(scope))
    facts = {"series": _series(scope), "count": len(recourses)}
    return Contents({"recourses": recourses}, facts=facts)


SYNTHETIC_RECOURSES = Recipe(storing(_recourses), also=_series)
