from pathlib import Path

import pytest

pytestmark = pytest.mark.quick


def test_every_folder_of_tests_has_a_quick_one():
    files = list(Path(__file__).parent.glob("*/test_*.py"))
    quick = {file.parent.name for file in files if "pytest.mark.quick" in file.read_text("utf-8")}
    lacking = {file.parent.name for file in files} - quick - {"system"}
    assert not lacking, f"Mark a fast test `quick` in each of {sorted(lacking)}."
