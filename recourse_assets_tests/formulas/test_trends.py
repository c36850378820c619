import numpy as np

from recourse_assets.formulas.parsing import parse
from recourse_assets.formulas.program import Assembler
from recourse_assets.formulas.trends import surely_monotone
from recourse_assets_tests.formulas.random_formulas import SCOPE, random_number, random_rows


def test_what_is_surely_monotone_never_turns_on_the_way():
    rng = np.random.default_rng(4)
    near = random_rows(rng, 40)
    near[:, 0] = rng.integers(-4, 4, len(near))
    path = np.repeat(near[None], 33, axis=0)
    path[:, :, 0] += np.linspace(0, 1, len(path))[:, None] * rng.choice([-4, -1, 1, 4], len(near))
    proven = turning = 0
    for depth in [1, 2, 3, 4] * 150:
        text, assembler = random_number(rng, depth).replace("y", "x"), Assembler(len(SCOPE))
        register = assembler.emit(parse(text), SCOPE)
        program = assembler.program()
        values = program.evaluate(path.reshape(-1, len(SCOPE)), [register]).reshape(len(path), -1)
        steps, noise = np.diff(values, axis=0), 1e-12 * np.abs(values[1:])
        monotone = (steps >= -noise).all(axis=0) | (steps <= noise).all(axis=0)
        sure = surely_monotone(program, register, [0], path[0], path[-1])
        assert monotone[sure].all(), text
        proven, turning = proven + (sure & steps.any(axis=0)).sum(), turning + (~monotone).sum()
    assert min(proven, turning) > 3000
