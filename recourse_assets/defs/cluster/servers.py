"""Postgres and Redis on free loopback ports, each with a password of its own."""

import os
import pwd
import secrets
import shutil
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recourse_assets.defs.cluster.processes import RunningProgram, running
from recourse_assets.defs.cluster.services import require_postgres
from recourse_assets.errors import RecourseError

HOST = "127.0.0.1"
DEBIAN_POSTGRES = Path("/usr/lib/postgresql")


@dataclass(frozen=True)
class Server:
    program: RunningProgram
    url: str = field(repr=False)


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def postgres(folder: Path) -> Iterator[Server]:
    """Its data stays in `folder`, which must be private, from one start to the next."""
    programs, own = find_postgres(), folder / "postgres"
    own.mkdir(mode=0o700, exist_ok=True)
    with _unprivileged(own) as (inside, options):
        if not (own / "data").exists():
            _create_database(programs, own, inside, options)
        port, password = free_port(), (own / "password").read_text()
        command = [f"{programs}/postgres", "-D", f"{inside}/data", "-h", HOST, "-p", str(port)]
        # No Unix socket: its usual folder may not be writable, and a path here may be too long.
        with running("postgres", [*command, "-k", ""], folder, **options) as program:
            url = f"postgresql://recourse:{password}@{HOST}:{port}/postgres"
            program.wait_until(lambda: require_postgres(url, "its URL"))
            yield Server(program, url)


@contextmanager
def redis(folder: Path) -> Iterator[Server]:
    """It saves nothing: a run that is cut short resumes from its artifacts, not from its queue."""
    from recourse_assets.defs.cluster.broker import Broker

    port, password = free_port(), secrets.token_hex(24)
    # In a file, since anyone can read a command line.
    settings = f'bind {HOST}\nport {port}\nrequirepass {password}\nsave ""\n'
    (folder / "redis.conf").write_text(settings)
    with running("redis", [str(find_redis()), "redis.conf"], folder, cwd=folder) as program:
        url = f"redis://:{password}@{HOST}:{port}/0"
        program.wait_until(Broker(url).workers)
        yield Server(program, url)


def find_postgres() -> Path:
    """The folder of its programs. Debian keeps them off the PATH, under each version's number."""
    versions = sorted(DEBIAN_POSTGRES.glob("*/bin"), key=lambda path: -float(path.parent.name))
    return _find("initdb", "postgresql", *versions).resolve().parent


def find_redis() -> Path:
    return _find("redis-server", "redis-server")


def _find(program: str, package: str, *also_in: Path) -> Path:
    folders = [Path(sys.executable).parent, *os.get_exec_path(), *also_in]
    if found := shutil.which(program, path=os.pathsep.join(map(str, folders))):
        return Path(found).absolute()
    raise RecourseError(
        f"{program} is not on the PATH. Run `apt-get install {package}` or "
        f"`conda install -c conda-forge {package}`."
    )


@contextmanager
def _unprivileged(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Postgres refuses to be root. Yields its name for `folder`, and the options to start it."""
    if os.geteuid() != 0:
        yield str(folder), {}
        return
    try:
        user = pwd.getpwnam("postgres")
    except KeyError:
        user = pwd.getpwnam("nobody")
    os.chown(folder, user.pw_uid, user.pw_gid)
    # That user may be unable to enter the folders above, such as /root, so it gets this one open.
    handle = os.open(folder, os.O_RDONLY)
    identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    try:
        yield f"/proc/self/fd/{handle}", identity | {"pass_fds": [handle], "cwd": "/"}
    except PermissionError as error:
        if error.filename is None or Path(error.filename).parent != find_postgres():
            raise
        raise RecourseError(
            f"Postgres refuses to run as root, and user {user.pw_name} may not run "
            f"{error.filename}. Install it where every user can, or don't be root."
        ) from error
    finally:
        os.close(handle)


def _create_database(programs: Path, own: Path, inside: str, options: dict[str, Any]) -> None:
    """Under another name until it is whole, in case this is cut short."""
    shutil.rmtree(own / "draft", ignore_errors=True)
    (own / "password").write_text(secrets.token_hex(24))
    os.chown(own / "password", options.get("user", -1), -1)
    access = ["-U", "recourse", "-A", "scram-sha-256", f"--pwfile={inside}/password"]
    command = [f"{programs}/initdb", "-D", f"{inside}/draft", "-E", "UTF8", "--no-locale", *access]
    with running("initdb", command, own.parent, **options) as initdb:
        if initdb.process.wait():
            raise initdb.fault("failed")
    (own / "draft").rename(own / "data")
