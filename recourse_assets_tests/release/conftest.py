import shutil
import tarfile
from datetime import UTC, datetime

import pytest

from recourse_assets_tests.release.observing import FIXTURES, released
from recourse_assets_tests.workspace import Workspace


@pytest.fixture
def lender(tmp_path, loopback_api):
    """The folder as release 0.1 left it, with the API still holding its batch."""
    with tarfile.open(FIXTURES / "lender.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    workspace = Workspace(tmp_path)
    shutil.copy(FIXTURES / "lender.toml", workspace.config)
    for labeller in ("claude", "batched"):
        workspace.set(f"labellers.{labeller}.base_url", loopback_api.url)
    for name, results in released("batches").items():
        loopback_api.batches[name] = {"created_at": datetime.now(UTC), "results": results}
    return workspace
