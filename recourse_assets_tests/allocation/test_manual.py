import doctest
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "allocation.md"


def test_the_examples_in_the_manual_hold():
    results = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed
