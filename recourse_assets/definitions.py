"""What workspace.yaml loads."""

from recourse_assets.defs.build import assemble
from recourse_assets.pipeline.project import Project

defs = assemble(Project.open())
