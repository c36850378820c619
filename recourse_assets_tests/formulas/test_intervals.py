import math

import numpy as np
import pytest

from recourse_assets.formulas.intervals import run
from recourse_assets.formulas.parsing import parse
from recourse_assets.formulas.program import Assembler
from recourse_assets_tests.formulas.random_formulas import (
    SCOPE,
    random_condition,
    random_number,
    random_rows,
)

EXTREMES = [0.0, -0.0, 5e-324, -1e-310, 1e-170, 1e170, 1.7e308, -1.7e308, math.inf, -math.inf]


@pytest.fixture(scope="module")
def program():
    rng = np.random.default_rng(1)
    assembler = Assembler(len(SCOPE))
    for depth in [1, 1, 2, 3] * 100:
        assembler.emit(parse(random_number(rng, depth)), SCOPE)
        assembler.emit(parse(random_condition(rng, depth - 1)), SCOPE)
    return assembler.program()


def hull(program, rows):
    """The results for the smallest box that holds `rows`."""
    registers = program.registers()
    inputs, blank = registers[: program.inputs], np.isnan(rows)
    inputs["low"] = np.where(blank, np.inf, rows).min(axis=0)
    inputs["high"] = np.where(blank, -np.inf, rows).max(axis=0)
    inputs["blank"] = blank.any(axis=0)
    run(program.code, registers)
    return registers[program.code["out"]]


def awkward_rows(rng, count):
    rows = random_rows(rng, count)
    extreme = rng.random((count, 3)) < 0.08
    rows[:, :3] = np.where(extreme, rng.choice(EXTREMES, (count, 3)), rows[:, :3])
    return rows


def test_a_point_gives_the_very_same_bits(program):
    rows = awkward_rows(np.random.default_rng(2), 300)
    for row, values in zip(rows, program.evaluate(rows, program.code["out"]), strict=True):
        found, blank = hull(program, row[None]), np.isnan(values)
        assert np.array_equal(found["blank"], blank)
        assert np.array_equal(found["low"] > found["high"], blank)
        assert found["low"][~blank].tobytes() == values[~blank].tobytes()
        assert found["high"][~blank].tobytes() == values[~blank].tobytes()


def test_a_box_holds_the_value_at_each_of_its_points(program):
    rng = np.random.default_rng(3)
    for trial in range(400):
        ends = awkward_rows(rng, 2)
        ends[1] = np.where(rng.random(len(SCOPE)) < 0.3, ends[0], ends[1])
        if trial % 4 == 0:  # A few floats wide, where rounding decides.
            with np.errstate(over="ignore"):
                ends[1, :3] = ends[0, :3] * (1 + 2e-15)
        with np.errstate(all="ignore"):
            shares = rng.random((8, len(SCOPE)))
            between = ends[0] * shares + ends[1] * (1 - shares)
        between[:, 3:] = between[:, 3:].round()
        choices = np.vstack([ends, ends, ends, between, between.round(), np.zeros_like(ends)])
        inside = (choices >= ends.min(axis=0)) & (choices <= ends.max(axis=0))
        choices = np.where(inside, choices, ends[rng.integers(2, size=len(choices))])
        rows = rng.permuted(choices, axis=0)

        found, values = hull(program, rows), program.evaluate(rows, program.code["out"])
        held = np.where(
            np.isnan(values), found["blank"], (found["low"] <= values) & (values <= found["high"])
        )
        assert held.all(), (ends, program.code[~held.all(axis=0)][0])


@pytest.mark.parametrize(
    ("text", "x", "y", "expected"),
    [
        ("pmt(x, y, 1200)", (0, 0.01), (12, 24), (50, 106.618546, False)),
        ("x / y", (1, 2), (4, 8), (0.125, 0.5, False)),
        ("min(x / y, 9)", (1, 2), (0, 8), (0.125, 9, True)),
        ("x ** 2", (-3, 2), (0, 0), (0, 9, False)),
        ("x ** 3", (-3, 2), (0, 0), (-27, 8, False)),
        ("sqrt(x)", (-3, 4), (0, 0), (0, 2, True)),
        ("log(x)", (-3, 0), (0, 0), (math.inf, -math.inf, True)),
        ("y if x > 0 else 1 / x", (1, 2), (5, 6), (5, 6, False)),
        ("y if x > 0 else 9", (0, 2), (5, 6), (5, 9, False)),
        ("x < y or y == 0", (3, 4), (1, 3), (0, 0, False)),
    ],
)
def test_intervals_are_tight(text, x, y, expected):
    assembler = Assembler(2)
    assembler.emit(parse(text), SCOPE)
    found = hull(assembler.program(), np.column_stack([x, y]))[-1]
    assert found.tolist() == pytest.approx(expected)
