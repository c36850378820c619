from importlib import import_module

import pytest

import recourse_assets as ra

pytestmark = pytest.mark.quick
GENERATORS = ("wachter", "keane_smyth", "actionable_recourse", "interventional_tree")


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("allocation.allocate", "Allocator"),
        ("costs.files", "load_cost"),
        ("datasets.classifier", "train_classifier"),
        ("search.durability", "survival_by_margin"),
        *((f"search.generators.{name}", name) for name in GENERATORS),
    ],
)
def test_each_released_path_leads_to_the_exported_name(module, name):
    assert getattr(import_module(f"recourse_assets.{module}"), name) is getattr(ra, name)
