"""Real servers, started for a test on free loopback ports."""

import socket
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import uvicorn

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


@contextmanager
def serving(app):
    """Yields the URL of a web app that runs in a thread."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
