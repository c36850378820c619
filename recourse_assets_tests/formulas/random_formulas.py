"""Random formulas, and a plain reading of what they mean that shares no code with the product."""

import ast
import math
import operator

import numpy as np

from recourse_assets.formulas.program import Variable

HOMES = ("own", "rent", "other")
GRADES = ("low", "middle", "high")
TERMS = ("12", "36", "60")
SCOPE = {
    "x": Variable(0),
    "y": Variable(1),
    "n": Variable(2, special=(-2.0,)),
    "home": Variable(3, HOMES),
    "grade": Variable(4, GRADES, ordered=True),
    "term": Variable(5, TERMS, ordered=True),
}
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def random_number(rng, depth):
    """The text of a formula that reads at least one name."""
    if depth == 0:
        return str(rng.choice(["x", "y", "n", "x", "y", "n", "term"]))
    a = random_number(rng, depth - 1)
    b, c = (_operand(rng, rng.integers(depth)) for _ in range(2))
    one = a
    if rng.random() < 0.3:
        a, b = b, a
    forms = [
        f"({a} {rng.choice(['+', '-', '*', '/', '**'])} {b})",
        f"({a} {rng.choice(['+', '-', '*', '/', '**'])} {b})",
        f"{rng.choice(['-', 'abs', 'floor', 'ceil', 'round', 'log', 'exp', 'sqrt'])}({one})",
        f"{rng.choice(['min', 'max', 'clip'])}({a}, {b}, {c})",
        f"pmt({a} / 10, {b}, {c})",
        f"({a} if {random_condition(rng, depth - 1)} else {b})",
    ]
    return forms[rng.integers(len(forms))]


def _operand(rng, depth):
    if rng.random() < 0.4:
        return f"({rng.choice([0, 1, 2, 3, -1, -2, -3, 0.5, -0.5, 12])})"
    return random_number(rng, depth)


def random_condition(rng, depth):
    if depth and rng.random() < 0.5:
        a, b = random_condition(rng, depth - 1), random_condition(rng, depth - 1)
        return str(rng.choice([f"({a} and {b})", f"({a} or {b})", f"(not {a})"]))
    a, b, compare = random_number(rng, depth), _operand(rng, depth), rng.choice(COMPARISONS)
    forms = [
        f"({a} + 0 {compare} {b})",
        f"(-1 < {a} + 0 {compare} {b})",
        f"is_blank({a})",
        f"({a} + 0 {rng.choice(['in', 'not in'])} [0, 2, {b}])",
        f"(home {rng.choice(['==', '!='])} '{rng.choice(HOMES)}')",
        f"(grade {compare} '{rng.choice(GRADES)}')",
        f"(term {compare} {rng.choice(['36', repr('60')])})",
    ]
    return forms[rng.integers(len(forms))]


def random_rows(rng, rows):
    """Encoded inputs that often hit 0, ties, blanks and the special code."""
    whole = rng.integers(-3, 4, (rows, 3))
    numbers = np.where(rng.random((rows, 3)) < 0.6, whole, rng.normal(0, 3, (rows, 3)))
    inputs = np.column_stack([numbers, rng.integers(3, size=(rows, 3))])
    return np.where(rng.random(inputs.shape) < 0.06, np.nan, inputs)


class Blank(Exception):
    pass


def meaning(tree, row):
    """The value of a formula parsed by `ast`, for one encoded row."""
    try:
        return float(_value(tree, row))
    except Blank:
        return math.nan


def _payment(rate, periods, principal):
    if rate <= -1 or periods <= 0:
        raise Blank
    if rate == 0:
        return principal / periods
    return principal / (-math.expm1(-periods * math.log1p(rate)) / rate)


_CALLS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.Pow: math.pow, ast.USub: operator.neg, ast.Not: operator.not_,
    "min": min, "max": max, "abs": abs, "floor": math.floor, "ceil": math.ceil, "round": round,
    "log": math.log, "exp": math.exp, "sqrt": math.sqrt, "pmt": _payment,
    "clip": lambda x, low, high: min(max(x, low), high),
}  # fmt: skip
_SIGNS = {
    ast.Lt: [-1], ast.LtE: [-1, 0], ast.Gt: [1], ast.GtE: [0, 1], ast.Eq: [0], ast.NotEq: [-1, 1]
}  # fmt: skip


def _call(function, operands, row):
    values = [_value(operand, row) for operand in operands]
    try:
        result = float(_CALLS[function](*values))
    except (ArithmeticError, ValueError):
        raise Blank from None
    if not math.isfinite(result):
        raise Blank
    return result


def _sign(left, right, row):
    a, b = _value(left, row), _value(right, row)
    if isinstance(b, str):
        levels = SCOPE[left.id].levels
        a, b = row[SCOPE[left.id].register], levels.index(b)
    return 0 if math.isclose(a, b, rel_tol=1e-12) else 1 if a > b else -1


def _value(node, row):
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            value = float(row[SCOPE[name].register])
            if math.isnan(value) or value in SCOPE[name].special:
                raise Blank
            return float(TERMS[int(value)]) if name == "term" else value
        case ast.IfExp(test, then, otherwise):
            return _value(then if _value(test, row) else otherwise, row)
        case ast.BoolOp(op, operands):
            return (all if isinstance(op, ast.And) else any)(_value(x, row) for x in operands)
        case ast.Compare(left, [ast.In() | ast.NotIn() as op], [ast.List(members)]):
            return any(_sign(left, x, row) == 0 for x in members) == isinstance(op, ast.In)
        case ast.Compare(left, ops, rights):
            links = zip([left, *rights], ops, rights, strict=False)
            return all(_sign(a, b, row) in _SIGNS[type(op)] for a, op, b in links)
        case ast.Call(ast.Name("is_blank"), [operand]):
            return math.isnan(meaning(operand, row))
        case ast.Call(ast.Name(function), operands):
            return _call(function, operands, row)
        case ast.BinOp(left, op, right):
            return _call(type(op), [left, right], row)
        case ast.UnaryOp(op, operand):
            return _call(type(op), [operand], row)
    raise AssertionError(ast.dump(node))
