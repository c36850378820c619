"""Dagster's UI and daemon, kept in step with the config."""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

from recourse_assets.config.project import find_config
from recourse_assets.defs import last_good
from recourse_assets.defs.instance import open_instance
from recourse_assets.defs.jobs import WHOLE
from recourse_assets.errors import RecourseError
from recourse_assets.pipeline.project import Project

HOST = "127.0.0.1"
WORKSPACE = Path(__file__).with_name("workspace.yaml")
SECONDS_BETWEEN_LOOKS = 2
RELOAD = "mutation { reloadWorkspace { __typename } }"


def serve(project: Project, port: int, say: Callable[[str], None]) -> int:
    """Runs until interrupted, and returns Dagster's exit code."""
    require_free(port)
    open_instance(project.locations).dispose()
    os.environ[last_good.COPY] = str(project.locations.home / "dagster" / f"last_good_{port}.toml")
    Path(os.environ[last_good.COPY]).unlink(missing_ok=True)
    loaded = _config_stamp()
    _keep_config()
    # `dagster dev` starts other programs of this environment, which need not be activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    # It also inherits how SIGINT is handled, which a shell turns off for a background job.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    options = ["--workspace", str(WORKSPACE), "--host", HOST, "--port", str(port)]
    options += ["--log-level", "warning"]  # Or every tick of a sensor would bury the messages.
    say(f"Dagster is starting on http://{HOST}:{port}. Stop it with Ctrl-C.")
    say(f"To run a dataset, open Jobs and then {WHOLE.datasets}.")
    with subprocess.Popen([sys.executable, "-m", "dagster", "dev", *options]) as dagster:
        try:
            _reload_on_change(dagster, loaded, port, say)
        except KeyboardInterrupt:
            dagster.send_signal(signal.SIGINT)
        return dagster.wait()


def require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise RecourseError(f"Port {port} can't be used. Choose another with --port.") from error


def _reload_on_change(
    dagster: subprocess.Popen[bytes], loaded: int | None, port: int, say: Callable[[str], None]
) -> None:
    while dagster.poll() is None:
        with suppress(subprocess.TimeoutExpired):
            dagster.wait(SECONDS_BETWEEN_LOOKS)
        if (stamp := _config_stamp()) == loaded:
            continue
        try:
            _keep_config()
            news = "The config has changed, and was loaded again."
        except RecourseError as error:
            news = f"Error: {error}\n{last_good.STILL_IN_USE}"
        with suppress(OSError):  # The UI isn't up yet.
            _ask_for_reload(port)
            say(news)
            loaded = stamp


def _keep_config() -> None:
    if path := find_config():
        last_good.keep_if_good(path)
        # An editor may remove it while saving, which must not pass for having no config.
        os.environ["RECOURSE_CONFIG"] = str(path)


def _config_stamp() -> int | None:
    with suppress(FileNotFoundError):
        return path.stat().st_mtime_ns if (path := find_config()) else None
    return None


def _ask_for_reload(port: int) -> None:
    with closing(HTTPConnection(HOST, port, timeout=120)) as ui:
        body = json.dumps({"query": RELOAD})
        ui.request("POST", "/graphql", body, {"content-type": "application/json"})
        ui.getresponse().read()
