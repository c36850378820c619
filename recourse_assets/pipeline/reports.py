"""`report`: one page of whatever is stored."""

from pathlib import Path

from recourse_assets.pipeline.partition import Partition
from recourse_assets.pipeline.project import Project
from recourse_assets.storage.artifacts import Artifact, Contents


def report_path(project: Project) -> Path:
    return project.locations.home / "report.html"


def report(at: Partition) -> Artifact:
    return at.refresh("report", [], lambda: Contents(skipped="not written yet"))
