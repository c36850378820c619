"""Waiting for, talking to and ending the processes that a test has started."""

import json
import os
import signal
import time
from contextlib import contextmanager, suppress
from urllib.request import Request, urlopen

import psutil

from recourse_assets_tests.servers import free_port


def eventually(probe, seconds=180):
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if found := probe():
                return found
        time.sleep(0.25)
    raise TimeoutError(f"still false after {seconds} s")


def kill_tree(process):
    """kill -9 for a process that leads its own group, and all that it has started."""
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Ui:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def ask(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = Request(f"{self.url}/graphql", body, {"content-type": "application/json"})
        with urlopen(request, timeout=60) as reply:
            return next(iter(json.load(reply)["data"].values()))

    def partitions(self, asset):
        query = "query($key: AssetKeyInput!) { assetNodeOrError(assetKey: $key) { ... on AssetNode { partitionKeys } } }"  # noqa: E501
        return self.ask(query, key={"path": [asset]}).get("partitionKeys", [])

    def runs(self, job=None):
        query = "{ runsOrError { ... on Runs { results { jobName status tags { key value } } } } }"
        runs = self.ask(query)["results"]
        return [run for run in runs if job in (None, run["jobName"])]


@contextmanager
def running_ui(start):
    """`start(*arguments)` starts the `recourse` command."""
    port = free_port()
    process, ui = start("ui", "--port", port), Ui(port)
    try:
        eventually(lambda: process.poll() is not None or ui.partitions("raw_dataset"))
        assert process.poll() is None
        yield ui
    finally:
        kill_tree(process)
