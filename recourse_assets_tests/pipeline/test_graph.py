"""What the declarations promise, whichever steps and keys there are."""

from typing import get_args

import dagster as dg
import pytest
from pydantic import BaseModel

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.defs.build import assemble
from recourse_assets.pipeline.graph import SOURCES, STEPS, leads_to_spending
from recourse_assets.pipeline.narrowing import UndeclaredError
from recourse_assets.pipeline.recipes import Chunks, code_of, materialise, recipe_of
from recourse_assets.pipeline.scope import Scope
from recourse_assets.pipeline.tables import stored_dataset


def keys_of(section):
    for name, field in section.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        tables = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)]
        yield from (f"{name}.{key}" for key in keys_of(tables[0])) if tables else [name]


def covers(declared, key):
    return f"{key}.".startswith(declared.removesuffix(".{labeller}") + ".")


def test_every_key_of_a_dataset_is_declared_by_a_step_and_every_declared_key_exists():
    keys = set(keys_of(DatasetConfig))
    declared = {key for step in STEPS.values() for key in (*step.settings, *SOURCES)}
    unclaimed = {key for key in keys if not any(covers(each, key) for each in declared)}
    assert not unclaimed, "Add the key to a step in pipeline/graph.py."
    assert all(any(covers(each.replace(".*", ""), key) for key in keys) for each in declared)
    assert {k for step in STEPS.values() for k in step.feature_keys} <= {"*", *Feature.model_fields}


def test_each_step_follows_its_inputs_and_spends_only_in_chunks():
    for place, step in enumerate(STEPS.values()):
        assert set(step.sources) <= set(list(STEPS)[:place])
        assert isinstance(recipe_of(step).make, Chunks) or not step.spends
    left_out_at_night = list(filter(leads_to_spending, STEPS))
    assert left_out_at_night == ["synthetic_recourses", "comparison_graph", "labelled_pairs"]


@pytest.mark.parametrize(
    ("asset", "read"),
    [
        ("classifier", lambda scope: scope.get("comparison_graph")),
        ("classifier", lambda scope: scope.get("raw_dataset").table("people")),
        ("classifier", lambda scope: scope.settings.margin),
        ("classifier", lambda scope: getattr(stored_dataset(scope).config, "margin", 0)),
        ("classifier", lambda scope: stored_dataset(scope).features["debts"].max_step),
        ("classifier", lambda scope: stored_dataset(scope).group.unique()),
        ("cost_models", lambda scope: stored_dataset(scope).X["debts"]),
        ("cost_models", lambda scope: scope.settings.cost.fair_bound),
        ("cost_models", lambda scope: scope.settings.missing_codes("debts")),
        ("recourse_plans", lambda scope: scope.labeller_settings.max_pairs),
        ("recourse_plans", lambda scope: scope.find("cost_models")),
    ],
)
def test_a_step_cannot_read_what_it_does_not_declare(workspace, asset, read):
    materialise(workspace.partition(), "raw_dataset")
    with pytest.raises(UndeclaredError, match=r"pipeline/graph\.py"):
        read(Scope.of(workspace.partition(), asset))


def test_dagster_is_told_what_each_step_reads_and_which_code_it_runs(workspace):
    assets = assemble(workspace.partition().project).resolve_asset_graph()
    for name, step in STEPS.items():
        asset = assets.get(dg.AssetKey(name))
        assert asset.parent_keys == set(map(dg.AssetKey, step.sources))
        assert asset.code_version == code_of(step)
    assert dg.AssetKey("raw_dataset") in assets.get(dg.AssetKey("recourse_plans")).parent_keys
    assert len(set(map(code_of, STEPS.values()))) > 1
