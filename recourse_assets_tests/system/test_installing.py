import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from recourse_assets_tests.system.processes import running_ui

pytestmark = pytest.mark.system

CHECKOUT = Path(__file__).parents[2]


def test_the_wheel_runs_from_an_empty_folder(tmp_path):
    build = [sys.executable, "-m", "build", "--outdir", tmp_path / "dist", CHECKOUT]
    subprocess.run(build, check=True, capture_output=True)
    venv.create(tmp_path / "venv")
    programs, wheel = tmp_path / "venv" / "bin", next((tmp_path / "dist").glob("*.whl"))
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    subprocess.run([*pip, "install", "--no-deps", wheel], check=True, capture_output=True)
    # The dependencies are borrowed, but not the editable install, which is a .pth file among them.
    packages = next((tmp_path / "venv").glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])

    empty = tmp_path / "empty"
    empty.mkdir()
    where = [programs / "python", "-c", "import recourse_assets as ra; print(ra.__file__)"]
    assert str(packages) in subprocess.check_output(where, cwd=empty, text=True)
    run = [programs / "recourse", "run", "--dataset", "german", "--labeller", "recorded-llm"]
    assert "proven cheapest" in subprocess.check_output(run, cwd=empty, text=True)
    assert "Length of the loan" in (empty / ".recourse" / "report.html").read_text("utf-8")

    def start(*arguments):
        command = [programs / "recourse", *map(str, arguments)]
        return subprocess.Popen(command, cwd=empty, start_new_session=True)

    with running_ui(start) as ui:
        assert ui.partitions("raw_dataset") == ["adult", "german", "heloc", "mortgage"]
