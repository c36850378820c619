import ast
import math

import numpy as np
import pytest

from recourse_assets import RecourseError
from recourse_assets.formulas.parsing import parse
from recourse_assets.formulas.program import Assembler, Variable, evaluate
from recourse_assets_tests.formulas.random_formulas import (
    SCOPE,
    meaning,
    random_condition,
    random_number,
    random_rows,
)

pytestmark = pytest.mark.quick

BLANK = math.nan


def test_random_formulas_match_a_plain_reading():
    rng = np.random.default_rng(0)
    texts = [
        make(rng, depth) for make in (random_number, random_condition) for depth in [1, 2, 3] * 100
    ]
    assembler = Assembler(len(SCOPE))
    registers = [assembler.emit(parse(text), SCOPE) for text in texts]
    rows = random_rows(rng, 60)
    found = assembler.program().evaluate(rows, registers)
    assert 0.1 < np.isnan(found).mean() < 0.6
    for text, column in zip(texts, found.T, strict=True):
        tree = ast.parse(text, mode="eval").body
        expected = [meaning(tree, row) for row in rows]
        np.testing.assert_allclose(column, expected, rtol=1e-12, err_msg=text)


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("round(pmt(0.06 / 12, x, 200000), 2)", {"x": 360}, 1199.10),
        ("pmt(x, 36, 3600)", {"x": [0, 1e-320, -1]}, [100, 100, BLANK]),
        ("round(x, -2)", {"x": [149, 250, 351]}, [100, 200, 400]),
        ("x <= 0.7 * 90000000", {"x": [63_000_000, 63_000_000.01]}, [1, 0]),
        ("0.7 * x == 63000000", {"x": 90_000_000}, 1),
        ("0.7 * x < 63000000", {"x": 90_000_000}, 0),
        ("x == 0 or 1 / x > 2", {"x": [0, 1, BLANK]}, [1, 0, BLANK]),
        ("x and y", {"x": [0, 5, BLANK], "y": [BLANK, -2, 0]}, [0, 1, BLANK]),
        ("x ** 0", {"x": [BLANK, math.inf, 0]}, [BLANK, BLANK, 1]),
        ("n", {"n": [-2, -1]}, [BLANK, -1]),
        ("term == 36", {"term": [0, 1, -1]}, [0, 1, 0]),
        ("term == '36'", {"term": [0, 1, -1]}, [0, 1, 0]),
        ("term > 2", {"term": [0, 2, -1]}, [1, 1, BLANK]),
        ("term == x", {"term": 1, "x": [1, 36]}, [0, 1]),
        ("term / 12", {"term": [0, 1, 2, -1]}, [1, 3, 5, BLANK]),
        ("grade < 'high'", {"grade": [0, 2, -1]}, [1, 0, BLANK]),
        ("home != 'own'", {"home": [0, 1, -1, BLANK]}, [0, 1, 1, BLANK]),
        ("x + y", {"x": [[1], [2]], "y": [10, 20]}, [[11, 21], [12, 22]]),
        ("3", {"x": [1, 2]}, [3, 3]),
        ("x + 1", {"x": []}, []),
    ],
)
def test_worked_cases(text, values, expected):
    np.testing.assert_array_equal(evaluate(parse(text), values, SCOPE), expected, strict=False)


def test_a_formula_can_give_a_level():
    def level(text, name, **values):
        return evaluate(parse(text), values, variables, result=variables[name]).tolist()

    variables = {**SCOPE, "before": Variable(0, ("other", "own"))}
    assert level("'own' if x >= 12 else home", "home", x=[11, 12], home=2) == [2, 0]
    assert level("before", "home", before=[0, 1]) == [2, 0]
    assert level("max(grade, 'middle')", "grade", grade=[0, 1, 2]) == [1, 1, 2]
    assert level("60 if x else 12", "term", x=[1, 0]) == [2, 0]
    with pytest.raises(RecourseError, match="a level is needed"):
        level("term + 24", "term", term=0)


def test_formulas_share_their_work_and_read_each_other():
    assembler = Assembler(len(SCOPE))
    ratio = assembler.emit(parse("(x + y) / (2 * 6)"), SCOPE)
    size = assembler.size
    assert assembler.emit(parse("(y + x) / 12"), SCOPE) == ratio
    assert assembler.size == size
    rule = assembler.emit(parse("ratio < n"), {**SCOPE, "ratio": Variable(ratio)})
    program = assembler.program()
    assert (program.sources(ratio), program.sources(rule)) == ({0, 1}, {0, 1, 2})

    rows = np.random.default_rng(0).normal(size=(50_001, len(SCOPE)))
    expected = (rows[:, 0] + rows[:, 1]) / 12 < rows[:, 2]
    np.testing.assert_array_equal(program.evaluate(rows, [rule, 4]), np.c_[expected, rows[:, 4]])
