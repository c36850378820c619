"""Whether a config's formulas read only what they may, and give what they should."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from recourse_assets.config.features import Feature
from recourse_assets.errors import RecourseError
from recourse_assets.formulas.parsing import Formula, suggestion
from recourse_assets.formulas.program import check
from recourse_assets.formulas.variables import Variable

if TYPE_CHECKING:
    from recourse_assets.config.dataset import DatasetConfig

_NO_ACTION = "is an action, which only effects can read. Read a feature that it moves"
_NO_DERIVED = "is derived after the effects. Write out its formula here"
_NOT_YET = "is not derived before this one. Declare it further up"


def variables_of(features: Mapping[str, Feature]) -> dict[str, Variable]:
    """Each one's register is its position."""
    return {
        name: Variable.of(position, feature.kind, feature.levels, feature.special)
        for position, (name, feature) in enumerate(features.items())
    }


def check_formulas(config: "DatasetConfig", features: Mapping[str, Feature]) -> None:
    """`features` and actions may be as declared, or have the levels that the table gave them."""
    variables = variables_of({**features, **config.derived_features})

    def examine(
        place: str, formula: Formula, barred: Mapping[str, str], gives: str | None = None
    ) -> None:
        for name in formula.names:
            if name in barred:
                raise RecourseError(f"{place}: {name!r} {barred[name]}.")
        scope = {name: variable for name, variable in variables.items() if name not in barred}
        try:
            check(formula, scope, variables[gives] if gives else None)
        except RecourseError as error:
            raise RecourseError(f"{place}: {error}") from error

    for action, spec in config.actions.items():
        for name, effect in spec.effects.items():
            place = f"actions.{action}.effects.{name}"
            if name not in config.features:
                hint = suggestion(name, config.features)
                raise RecourseError(f"{place}: only a feature can be given a value. {hint}")
            examine(place, effect, dict.fromkeys(config.derived, _NO_DERIVED), gives=name)

    barred = dict.fromkeys(config.actions, _NO_ACTION) | dict.fromkeys(config.derived, _NOT_YET)
    for name, derived in config.derived.items():
        examine(f"derived.{name}.formula", derived.formula, barred)
        del barred[name]
    for number, rule in enumerate(config.policy, start=1):
        examine(f"policy.{number}.require", rule.require, barred)
        if not (rule.require.is_condition or _is_a_flag(rule.require, config)):
            raise RecourseError(f'policy.{number}.require: give a condition, such as "dti < 43".')
    if isinstance(config.cutoff, Formula):
        examine("cutoff", config.cutoff, barred)
        if config.cutoff.is_condition:
            raise RecourseError("cutoff: this gives true or false. Move it to a policy rule.")


def _is_a_flag(formula: Formula, config: "DatasetConfig") -> bool:
    named = (config.features | config.derived_features).get(formula.root.text)
    return named is not None and named.kind == "binary"
