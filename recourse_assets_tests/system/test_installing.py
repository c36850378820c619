import io
import json
import os
import shutil
import site
import subprocess
import sys
import venv
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import httpx2
import pandas as pd
import pytest

from recourse_assets_tests.servers import free_port
from recourse_assets_tests.system.processes import eventually, kill_tree, running_ui

pytestmark = pytest.mark.system

CHECKOUT = Path(__file__).parents[2]
TOKEN = "a-token-for-this-test"
# Root may write to read-only files, unless it gives that up.
OBEDIENT = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * (os.geteuid() == 0)


def install_read_only(folder):
    """Gives the folder of programs."""
    build = [sys.executable, "-m", "build", "--outdir", folder / "dist", CHECKOUT]
    subprocess.run(build, check=True, capture_output=True)
    venv.create(folder / "venv")
    programs, wheel = folder / "venv" / "bin", next((folder / "dist").glob("*.whl"))
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    subprocess.run([*pip, "install", "--no-deps", wheel], check=True, capture_output=True)
    # The dependencies are borrowed, but not the editable install, which is a .pth file among them.
    packages = next((folder / "venv").glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    subprocess.run(["chmod", "-R", "a-w", packages], check=True)

    where = [programs / "python", "-c", "import recourse_assets as ra; print(ra.__path__[0])"]
    package = Path(subprocess.check_output(where, text=True).strip())
    assert package.parent == packages
    assert subprocess.run([*OBEDIENT, "touch", package / "new"], capture_output=True).returncode
    return programs


@contextmanager
def running_service(start, *arguments):
    port = free_port()
    process = start("serve", *arguments, "--port", port)
    try:
        eventually(
            lambda: process.poll() is not None or urlopen(f"http://127.0.0.1:{port}/healthz")
        )
        with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:
            yield client
    finally:
        kill_tree(process)


def test_the_wheel_runs_read_only_from_an_empty_folder(tmp_path, monkeypatch):
    for name in ("PYTHONPATH", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    recourse = [*OBEDIENT, install_read_only(tmp_path) / "recourse"]
    empty, locked = tmp_path / "empty", tmp_path / "locked"
    empty.mkdir()
    locked.mkdir(mode=0o555)

    def start(*arguments, cwd=empty):
        return subprocess.Popen([*recourse, *map(str, arguments)], cwd=cwd, start_new_session=True)

    def run(*arguments):
        german = ["--dataset", "german", "--labeller", "recorded-llm"]
        return subprocess.check_output([*recourse, *arguments, *german], cwd=empty, text=True)

    assert "proven cheapest" in run("run")
    assert "Length of the loan" in (empty / ".recourse" / "report.html").read_text("utf-8")
    with running_ui(start) as ui:
        assert ui.partitions("raw_dataset") == ["adult", "german", "heloc", "mortgage"]

    plans = pd.read_csv(io.StringIO(run("plan")))
    planned = plans[plans["status"] == "optimal"].iloc[0]
    person = planned.filter(like="from.").rename(lambda name: name.removeprefix("from."))
    run("export", "--out", tmp_path / "german.bundle")
    shutil.rmtree(empty / ".recourse")
    monkeypatch.setenv("RECOURSE_TOKEN", TOKEN)
    with running_service(partial(start, cwd=locked), tmp_path / "german.bundle") as client:
        question = {"person": json.loads(person.to_json())}
        assert client.post("/v1/advice", json=question).status_code == 401
        client.headers["authorization"] = f"Bearer {TOKEN}"
        (plan,) = client.post("/v1/advice", json=question).json()["plans"]
        assert (plan["text"], plan["cost"]) == (planned["plan"], pytest.approx(planned["cost"]))
        assert "Length of the loan" in client.get("/").text
        assert client.get("/static/desk.css").status_code == 200
