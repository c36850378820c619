import grimp
import pytest

from recourse_assets.pipeline.graph import STEPS
from recourse_assets.storage.fingerprints import code_version, modules_behind


def test_a_module_that_does_not_exist_is_refused():
    with pytest.raises(ModuleNotFoundError, match="gone"):
        code_version("datasets.loading", "datasets.gone")


def test_a_version_follows_the_code_that_is_imported_and_no_other(edit_source):
    before = code_version("allocation.tables")
    edit_source("planning.planner")
    assert code_version("allocation.tables") == before
    edit_source("allocation.two_groups")
    assert code_version("allocation.tables") != before


def test_the_imports_that_are_found_are_those_that_a_real_parser_finds():
    imports = grimp.build_graph("recourse_assets", cache_dir=None)
    recipes = [f"pipeline.{step.recipe.partition(':')[0]}" for step in STEPS.values()]
    for module in [*recipes, "studies.running"]:
        found = {f"recourse_assets.{name}" for name in modules_behind(module)}
        parsed = imports.find_upstream_modules(f"recourse_assets.{module}")
        assert parsed <= found
        assert all(imports.find_children(extra) for extra in found - parsed if module not in extra)
