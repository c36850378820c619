from dataclasses import replace

import pytest

from recourse_assets import RecourseError
from recourse_assets.pipeline.project import Project
from recourse_assets.studies.catalogue import STUDIES
from recourse_assets.studies.request import Request
from recourse_assets.studies.running import run_study


@pytest.fixture
def shrink(monkeypatch):
    def shrink(name, **size):
        study = STUDIES[name]
        monkeypatch.setitem(STUDIES, name, replace(study, default=replace(study.default, **size)))

    return shrink


@pytest.fixture
def study(workspace, monkeypatch):
    """Runs a study without Dagster or a picture. Its table's attrs hold the artifact's facts."""
    monkeypatch.setattr("recourse_assets.report.style.png", lambda figure: b"")

    def study(name, buy=False, **request):
        project = Project.open(workspace.config)
        artifact = run_study(project, Request(name, **request), buy=buy)
        if artifact.skipped:
            raise RecourseError(artifact.skipped)  # as the command does
        table = artifact.table("results")
        assert STUDIES[name].summarise(table)
        table.attrs = artifact.facts | {"reused": artifact.reused}
        return table

    return study


def rows(table, **keys):
    return table[(table[list(keys)] == list(keys.values())).all(axis="columns")]


def figure(table, column="value", **keys):
    return rows(table[table["value"].notna()], **keys)[column].item()
