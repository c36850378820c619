"""Real servers, started for a test on free loopback ports."""

import json
import secrets
import shutil
import socket
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from urllib.request import ProxyHandler, Request, build_opener

import uvicorn
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from recourse_assets.defs.cluster import servers
from recourse_assets.defs.cluster.processes import running
from recourse_assets.defs.cluster.servers import HOST
from recourse_assets.defs.cluster.servers import free_port as free_port

USER = "lender"
_SEAWEED = (
    "-dir=.", f"-ip={HOST}", f"-ip.bind={HOST}", "-master.telemetry=false", "-master.peers=none",
    "-master.volumeSizeLimitMB=16", "-volume.max=64", "-volume.minFreeSpace=0",
    "-filer.localSocket=filer.sock",
    "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
    "-sftp", "-sftp.userStoreFile=sftp.json", "-sftp.sshPrivateKey=host.key",
)  # fmt: skip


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


@contextmanager
def seaweedfs():
    """Yields the ports of a new SeaweedFS, which speaks S3 and SFTP, and its one user's secret."""
    weed = shutil.which("weed")
    assert weed, "Install conda-forge's seaweedfs, and put its `weed` on the PATH."
    parts, secret = ("master", "volume", "filer", "s3"), secrets.token_hex(12)
    names = ["sftp.port", *(f"{part}.port{kind}" for part in parts for kind in ("", ".grpc"))]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    command = [weed, "server", *_SEAWEED, *(f"-{name}={port}" for name, port in ports.items())]
    with tempfile.TemporaryDirectory(prefix="recourse-weed-") as scratch:
        _write_logins(folder := Path(scratch), secret)
        with running("weed", command, folder, cwd=folder) as program:
            # A file can be stored only once all the parts have met.
            probe = Request(f"http://{HOST}:{ports['filer.port']}/probe", b"?", method="PUT")
            program.wait_until(lambda: build_opener(ProxyHandler({})).open(probe).close())
            for port in ports.values():
                program.wait_until(partial(_knock, port))
            yield SimpleNamespace(s3=ports["s3.port"], sftp=ports["sftp.port"], secret=secret)
            program.process.kill()  # It takes long over stopping, and has nothing to keep.


def _free_ports(count):
    ports = set()
    while len(ports) < count:
        ports.add(free_port())
    return ports


def _knock(port):
    socket.create_connection((HOST, port)).close()


def _write_logins(folder, secret):
    keys = [{"accessKey": USER, "secretKey": secret}]
    identity = {"name": USER, "credentials": keys, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    user = {"Username": USER, "Password": secret, "HomeDir": "/", "Permissions": {"/": ["*"]}}
    (folder / "sftp.json").write_text(json.dumps([user]))
    host_key = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.OpenSSH,
        serialization.NoEncryption(),
    )
    (folder / "host.key").write_bytes(host_key)
