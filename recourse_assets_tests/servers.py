"""Real servers, started for a test on free loopback ports."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from recourse_assets.defs.cluster import servers
from recourse_assets.defs.cluster.servers import free_port as free_port


@contextmanager
def postgres():
    """Yields the URL of an empty database in a new Postgres server."""
    with (
        tempfile.TemporaryDirectory(prefix="recourse-postgres-") as folder,
        servers.postgres(Path(folder)) as server,
    ):
        yield server.url
