import shutil
from contextlib import chdir

import pytest

from recourse_assets.report.charts import Chart
from recourse_assets_tests.pipeline.steps import rebuilt
from recourse_assets_tests.report.reading import add_officer
from recourse_assets_tests.workspace import Workspace

EXPERTS = {
    "ranking": {"hardest_first": ["housing", "savings"]},
    "trends": [{"feature": "savings", "cost": "rises", "constraint": True}],
}


@pytest.fixture(scope="session")
def _original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    with chdir(folder):
        workspace = Workspace(folder).create()
        workspace.set("datasets.loans.experts", EXPERTS)
        workspace.set("labellers.l1.learn", True)
        add_officer(workspace)
        for labeller in ("recorded-llm", "l1", "officer"):
            rebuilt(workspace.partition(labeller))
    return folder


@pytest.fixture
def no_drawing(monkeypatch):
    """Plots are most of a report's time, and are tested with its contents."""
    monkeypatch.setattr(Chart, "url", lambda chart: "data:,")


@pytest.fixture
def built(_original, tmp_path):
    """A workspace with everything stored for recorded-llm (skipped), l1 and officer."""
    shutil.copytree(_original, tmp_path, dirs_exist_ok=True)
    return Workspace(tmp_path)
