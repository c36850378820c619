import subprocess
import sys

import pytest

from recourse_assets import RecourseError
from recourse_assets.formulas.parsing import parse
from recourse_assets.formulas.program import Variable, check

pytestmark = pytest.mark.quick

VARIABLES = {
    "income": Variable(0),
    "größe": Variable(0),
    "home": Variable.of(0, "category", ["own", "rent"]),
    "zip": Variable.of(0, "category", ["01", "1", "2"]),
    "job": Variable.of(0, "category"),
    "grade": Variable.of(0, "ordinal", ["C", "B", "A"]),
    "years": Variable.of(0, "ordinal", ["0", "1", "2+"]),
    "term": Variable.of(0, "ordinal", ["36", "60"]),
    "rank": Variable.of(0, "ordinal", ["3", "2", "1"]),
    "band": Variable.of(0, "ordinal", ["18_25", "26_35"]),
}


def pointed_at(message):
    *_, line, carets = message.splitlines()
    return line[carets.index("^") : len(carets)]


def test_names_come_in_order_of_appearance():
    formula = parse('b if col("emp.var rate") > a\n  else min(b, µ, true)')
    assert formula.names == ("b", "emp.var rate", "a", "µ")


@pytest.mark.parametrize(
    ("text", "is_condition"),
    [
        ("dti", False),
        ("dti - 43", False),
        ("1 if dti < 43 else 0", False),
        ("dti < 43", True),
        ("not bankrupt", True),
        ("is_blank(dti)", True),
        ("home in ['own']", True),
        ("dti < 43 if term == 36 else true", True),
    ],
)
def test_conditions_are_told_from_numbers(text, is_condition):
    assert parse(text).is_condition == is_condition


@pytest.mark.parametrize(
    ("text", "place", "advice"),
    [
        ("größe + incme", "incme", "Did you mean 'income'?"),
        ("income + " * 20 + "Income" + " + income" * 20, "Income", "Did you mean 'income'?"),
        ("größe + $5", "$", "can't be read"),
        ("income = 3", "=", "Compare with =="),
        ("income # a year\n / 12", "#", "comment"),
        ("1 + income ^ 2", "1 + income ^ 2", "a ** b"),
        ("emp.var.rate", "emp.var.rate", 'col("a.b")'),
        ("income > 12,500", "income > 12,500", "without commas"),
        ("sqr(income)", "sqr", "Did you mean 'sqrt'?"),
        ("2 * pmt(income, 3)", "pmt(income, 3)", "pmt(rate, periods, principal)"),
        ("round(income, digits=2)", "round(income, digits=2)", "round(x, digits)"),
        ("round(income, 0.5)", "0.5", "whole number"),
        ("col(income)", "col(income)", 'col("name")'),
        ("open('notes.txt')", "open", "no function"),
        ("math.log(income)", "math.log", "bare name"),
        ("[x for x in income]", "[x for x in income]", "can't hold"),
        ("income[0]", "income[0]", "can't hold"),
        ("income is None", "income is None", "is_blank"),
        ("home in 'own'", "home in 'own'", "one list"),
        ("income + 1e999", "1e999", "too large"),
        ("income + 9 ** 9 ** 9 ** 9", "9 ** 9 ** 9", "too large"),
        ("home == 'onw'", "'onw'", "Did you mean 'own'?"),
        ("home == own", "own", "in quotes"),
        ("home == 0", "0", "no level '0'"),
        ("home + 1", "home", "holds levels"),
        ("job * 2", "job", "holds levels"),
        ("home < 'rent'", "home < 'rent'", "no order"),
        ("job < 'clerk'", "job < 'clerk'", "no order"),
        ("home == income", "income", "a level is needed"),
        ("home == grade", "grade", "not a level of the other"),
        ("income == '5'", "'5'", "number is needed"),
        ("income == 36 or 60", "60", "condition is needed"),
        ("1 if home else 0", "home", "holds levels"),
        ("grade - 1", "grade", "holds levels"),
        ("band + 1", "band", "holds levels"),
        ("grade >= 1", "1", "Name a level"),
        ("years >= 1", "1", "Name a level"),
        ("grade > years", "grade > years", "different levels"),
        ("term == 1", "1", "no level '1'"),
        ("rank > '2'", "rank > '2'", "not in rising order"),
        ("zip == 1", "1", "Several levels"),
        ("zip + 1", "zip", "holds levels"),
    ],
)
def test_a_fault_is_pointed_at(text, place, advice):
    with pytest.raises(RecourseError) as raised:
        check(parse(text), VARIABLES)
    assert advice in str(raised.value)
    assert pointed_at(str(raised.value)) == place


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (" \n", "empty"),
        ("income +", "can't be read"),
        ("income\0", "can't be read"),
        ("1" * 1_000_000, "limit is 4,000"),
        ("9" * 3_000, "too large"),
        ("-" * 3_900 + "x", "deep"),
        ("x+" * 1_900 + "x", "deep"),
        ("x**" * 1_300 + "x", "deep"),
        ("(" * 1_000 + "x" + ")" * 1_000, "nested"),
    ],
    ids=range(9),
)
def test_text_past_the_limits_is_refused_briefly(text, advice):
    with pytest.raises(RecourseError, match=advice) as raised:
        parse(text)
    assert len(str(raised.value)) < 400


@pytest.mark.parametrize(
    "text",
    [
        "job in ['clerk', 7] and job != home",
        "income" + " + income" * 100,
        "(" * 33 + "income" + " in [0, 1, 2])" * 33,
        "(" * 33 + "income" + " not in [0, 1])" * 33,
        "(" + "'own' if income else " * 95 + "home) in ['own', 'rent']",
    ],
    ids=range(5),
)
def test_unread_levels_and_the_deepest_formulas_are_accepted(text):
    check(parse(text), VARIABLES)


def test_checking_a_formula_imports_nothing_slow():
    script = (
        "import sys; from recourse_assets.formulas import parsing, program;"
        "program.check(parsing.parse('exp(2) ** 2'), {});"
        "print({'numba', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
