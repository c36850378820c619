"""Learn how hard changes are, find the easiest way to approval, and allocate help fairly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from recourse_assets.errors import RecourseError

if TYPE_CHECKING:
    from recourse_assets.allocation.allocate import Allocator as Allocator
    from recourse_assets.allocation.allocate import allocate as allocate
    from recourse_assets.classifiers.trainers import train_classifier as train_classifier
    from recourse_assets.comparisons.pair_files import read_pairs as read_pairs
    from recourse_assets.costs.distances import distance as distance
    from recourse_assets.costs.files import load_cost as load_cost
    from recourse_assets.costs.fitting import fit_cost as fit_cost
    from recourse_assets.costs.stated import stated_cost as stated_cost
    from recourse_assets.datasets.frames import dataset as dataset
    from recourse_assets.datasets.loading import load_dataset as load_dataset
    from recourse_assets.evaluation.audit import audit as audit
    from recourse_assets.planning.durability import survival_by_margin as survival_by_margin
    from recourse_assets.planning.finding import find_plans as find_plans
    from recourse_assets.planning.generators import actionable_recourse as actionable_recourse
    from recourse_assets.planning.generators import interventional_tree as interventional_tree
    from recourse_assets.planning.generators import keane_smyth as keane_smyth
    from recourse_assets.planning.generators import wachter as wachter
    from recourse_assets.planning.planner import Planner as Planner

# Each name is imported on first use, so that `import recourse_assets` stays instant.
_MODULE_OF = {
    "Allocator": "allocation.allocate",
    "Planner": "planning.planner",
    "actionable_recourse": "planning.generators",
    "allocate": "allocation.allocate",
    "audit": "evaluation.audit",
    "dataset": "datasets.frames",
    "distance": "costs.distances",
    "find_plans": "planning.finding",
    "fit_cost": "costs.fitting",
    "interventional_tree": "planning.generators",
    "keane_smyth": "planning.generators",
    "load_cost": "costs.files",
    "load_dataset": "datasets.loading",
    "read_pairs": "comparisons.pair_files",
    "stated_cost": "costs.stated",
    "survival_by_margin": "planning.durability",
    "train_classifier": "classifiers.trainers",
    "wachter": "planning.generators",
}
__all__ = ["RecourseError"]
__all__ += _MODULE_OF


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
