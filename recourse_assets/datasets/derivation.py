"""Computing a dataset's derived values from its encoded features."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recourse_assets.arrays import Floats
from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.config.features import Feature
from recourse_assets.config.formula_checks import variables_of
from recourse_assets.formulas.program import Assembler, Program
from recourse_assets.formulas.variables import Variable


@dataclass(frozen=True, eq=False)
class Derivation:
    variables: Mapping[str, Variable]
    """Features, actions and then derived values. Each one's register is its column."""
    program: Program
    results: tuple[int, ...]

    @classmethod
    def of(cls, config: DatasetConfig, features: Mapping[str, Feature]) -> Self:
        inputs = {name: feature for name, feature in features.items() if name not in config.derived}
        variables = variables_of(inputs | config.derived_features)
        assembler, scope = Assembler(len(inputs)), dict(variables)
        for name, derived in config.derived.items():
            scope[name] = replace(scope[name], register=assembler.emit(derived.formula, scope))
        results = tuple(scope[name].register for name in config.derived)
        return cls(variables, assembler.program(), results)

    def __call__(self, encoded: Floats) -> Floats:
        """`encoded`, with the derived values added along its last axis."""
        if not self.results:
            return encoded
        values = self.program.evaluate(encoded.reshape(-1, encoded.shape[-1]), self.results)
        return np.concatenate([encoded, values.reshape(*encoded.shape[:-1], len(self.results))], -1)
