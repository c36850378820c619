"""A dataset's links, actions, derived values, policy and cutoff, as one program.

    a person's own changes -> links -> the effects of actions -> derived values -> policy, cutoff

The search runs it on intervals and everything else on values, so they can't disagree.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recourse_assets.arrays import Mask
from recourse_assets.config.decision import PolicyRule
from recourse_assets.config.planning import causes_first
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.decision.moves import SLACK
from recourse_assets.formulas.parsing import Formula, parse
from recourse_assets.formulas.program import Assembler, Program
from recourse_assets.formulas.variables import Variable

CHOSEN, START, LOW, HIGH = range(4)
"""The inputs come in these blocks, each with one register a feature."""
_AS_ITS_KIND = {"integer": "round(new)", "binary": "clip(round(new), 0, 1)"}
"""What becomes of an effect's result."""


@dataclass(frozen=True, eq=False)
class DecisionProgram:
    """The fields after the first two are registers. A condition holds where it is 1."""

    program: Program
    features: int
    linked: tuple[int, ...]
    """Each feature once links apply."""
    values: tuple[int, ...]
    """Each feature once actions apply too, and then each derived value."""
    constraints: tuple[int, ...]
    """Conditions on plans, which decline nobody."""
    policy: tuple[int, ...]
    unchecked: tuple[int, ...]
    """For each policy rule, the condition that it met a blank."""
    cutoff: int
    """Oriented, like the scores."""

    @classmethod
    def of(cls, data: Dataset, cutoff: float | Formula, takes_blank: Mask, *, moving: bool) -> Self:
        """Unless `moving`, the chosen values are taken as final."""
        writer = _Writer(data)
        if moving:
            writer.follow_links()
        linked = tuple(writer.now.values())
        if moving:
            writer.apply_actions()
            writer.keep_rules()
        writer.derive(takes_blank)
        verdicts = [writer.user(rule.require) for rule in policy_of(data, cutoff)]
        policy = tuple(
            writer.own(f"{rule.blank == 'pass'} if is_blank(holds) else holds", holds=verdict)
            for rule, verdict in zip(policy_of(data, cutoff), verdicts, strict=True)
        )
        unchecked = tuple(writer.own("is_blank(holds)", holds=verdict) for verdict in verdicts)
        stated = writer.user(cutoff if isinstance(cutoff, Formula) else parse(repr(float(cutoff))))
        oriented = writer.own(f"{data.config.sign} * cutoff", cutoff=stated)
        return cls(
            writer.assembler.program(),
            len(data.features),
            linked,
            tuple(writer.now.values()),
            tuple(writer.constraints),
            policy,
            unchecked,
            oriented,
        )

    def sources(self, *registers: int) -> Mask:
        """For each register, the features whose choice it depends on."""
        found = np.zeros((len(registers), self.program.inputs), dtype=bool)
        for row, register in zip(found, registers, strict=True):
            row[list(self.program.sources(register))] = True
        return found[:, : self.features]


def policy_of(data: Dataset, cutoff: float | Formula) -> tuple[PolicyRule, ...]:
    """The config's rules. A cutoff by formula adds one, as it can't be worked out from a blank."""
    if not isinstance(cutoff, Formula):
        return data.config.policy
    known = PolicyRule(require=parse(f"abs({cutoff.text}) >= 0"), reason="The cutoff is unknown")
    return (*data.config.policy, known)


class _Writer:
    """Emits the stages in turn. `now` holds the register of each value so far."""

    def __init__(self, data: Dataset) -> None:
        self.data, self.assembler = data, Assembler(4 * len(data.features))
        self.now = {name: self.input(CHOSEN, name) for name in data.features}
        self.constraints: list[int] = []

    def input(self, block: int, name: str) -> int:
        return block * len(self.data.features) + self.data.variables[name].register

    def user(self, formula: Formula, result: Variable | None = None) -> int:
        """A user's formula, on the values so far."""
        variables = self.data.variables
        scope = {name: replace(variables[name], register=self.now[name]) for name in self.now}
        return self.assembler.emit(formula, scope, result)

    def own(self, text: str, **operands: int | Variable) -> int:
        """A formula of ours, on registers that are read as plain numbers."""
        scope: Mapping[str, Variable] = {
            name: operand if isinstance(operand, Variable) else Variable(operand)
            for name, operand in operands.items()
        }
        return self.assembler.emit(parse(text), scope)

    def amount(self, name: str, register: int) -> Variable:
        """A value of the feature, which reads as blank if it is a special code."""
        return Variable(register, special=self.data.features[name].special)

    def follow_links(self) -> None:
        links = causes_first(self.data.config.plans.links)
        for link in links:
            push = f"{link.by!r} * (cause - start)"
            if self.data.features[link.moves].kind == "integer":
                push = f"round({push})"
            cause, start = self.now[link.feature], self.input(START, link.feature)
            old = self.now[link.moves]
            self.move(link.moves, self.own(f"old + {push}", old=old, cause=cause, start=start))
        for name in dict.fromkeys(link.moves for link in links):
            self.require(
                f"is_blank(end) or end == start or low - {SLACK} <= end <= high + {SLACK}",
                end=self.now[name],
                start=self.input(START, name),
                low=self.input(LOW, name),
                high=self.input(HIGH, name),
            )
        self.avoid_special_codes()

    def apply_actions(self) -> None:
        for action, settings in self.data.config.actions.items():
            results = {}
            for name, formula in settings.effects.items():
                kept = _AS_ITS_KIND.get(self.data.features[name].kind, "new")
                results[name] = self.own(
                    f"{kept} if taken > 0 else old",
                    new=self.user(formula, self.data.variables[name]),
                    taken=self.now[action],
                    old=self.now[name],
                )
            for name, register in results.items():
                self.move(name, register)
            self.avoid_special_codes()

    def move(self, name: str, new: int) -> None:
        """A blank or a special code stays as it is, and so does a value that would turn blank."""
        self.now[name] = self.own(
            "old if is_blank(start) or is_blank(new) else new",
            old=self.now[name],
            start=self.amount(name, self.input(START, name)),
            new=new,
        )

    def avoid_special_codes(self) -> None:
        for name, feature in self.data.features.items():
            if feature.special and self.now[name] != self.input(CHOSEN, name):
                self.require(
                    "is_blank(start) or not is_blank(end)",
                    start=self.amount(name, self.input(START, name)),
                    end=self.amount(name, self.now[name]),
                )

    def keep_rules(self) -> None:
        """Whoever breaks one already may leave its features as they are. A blank breaks none."""
        for rule in self.data.config.plans.rules:
            self.require(
                "is_blank(small) or is_blank(large)"
                " or (small == small_start and large == large_start)"
                f" or small <= {rule.times!r} * large + {rule.plus!r} + {SLACK}",
                small=self.amount(rule.feature, self.now[rule.feature]),
                large=self.amount(rule.at_most, self.now[rule.at_most]),
                small_start=self.input(START, rule.feature),
                large_start=self.input(START, rule.at_most),
            )

    def derive(self, takes_blank: Mask) -> None:
        for name, derived in self.data.config.derived.items():
            self.now[name] = self.user(derived.formula)
            if not takes_blank[self.data.variables[name].register]:
                self.require("not is_blank(value)", value=self.now[name])

    def require(self, text: str, **operands: int | Variable) -> None:
        if (condition := self.own(text, **operands)) not in self.constraints:
            self.constraints.append(condition)
