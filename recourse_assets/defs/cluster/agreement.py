"""Making sure that a worker sees what the machine that started the run sees.

A run leaves a digest of its config among the artifacts. A worker that can't find it has other
artifacts, and one that finds another digest has another config.
"""

import tomllib

from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.project import Project
from recourse_assets.storage.atomic import write_atomically
from recourse_assets.storage.fingerprints import fingerprint
from recourse_assets.storage.locations import ARTIFACTS


def config_digest(project: Project) -> str:
    """The same wherever the file lies, and whatever its comments say."""
    path = project.config.path
    return fingerprint(tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {})


def announce(project: Project, run_id: str) -> None:
    digest = config_digest(project).encode()
    write_atomically(_path(project, run_id), digest, project.artifacts.files)


def require_agreement(project: Project, run_id: str, worker: str) -> None:
    try:
        expected = project.artifacts.files.cat_file(_path(project, run_id)).decode()
    except FileNotFoundError:
        raise RecourseError(
            f"Worker {worker} does not see this run's artifacts. Set {ARTIFACTS} on every "
            "machine to one place that they all share."
        ) from None
    if expected != config_digest(project):
        raise RecourseError(
            f"Worker {worker} reads {project.config.path or 'no config'}, which differs from the "
            "config that this run started with. Give every worker the same config, and run again."
        )


def _path(project: Project, run_id: str) -> str:
    return project.artifacts.path("handovers", run_id, "config.sha256")
