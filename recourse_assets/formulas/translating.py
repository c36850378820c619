"""From a formula's tree to instructions, refusing whatever mixes numbers, levels and conditions."""

import math
from collections.abc import Mapping
from functools import reduce
from itertools import pairwise

from recourse_assets.formulas import operations as ops
from recourse_assets.formulas.listing import Listing
from recourse_assets.formulas.parsing import COMPARISONS, Formula, Node, suggestion
from recourse_assets.formulas.variables import UNSEEN, Variable

MAX_DIGITS = 15
_BINARY = {
    "+": ops.ADD, "-": ops.SUBTRACT, "*": ops.MULTIPLY, "/": ops.DIVIDE, "**": ops.POWER,
    "min": ops.MIN, "max": ops.MAX,
}  # fmt: skip
_UNARY = {
    "abs": ops.ABS, "floor": ops.FLOOR, "ceil": ops.CEIL, "round": ops.ROUND,
    "log": ops.LOG, "exp": ops.EXP, "sqrt": ops.SQRT,
}  # fmt: skip


class Translator:
    """Its methods append the code for a node, and return the register of its value."""

    def __init__(self, listing: Listing, formula: Formula, scope: Mapping[str, Variable]) -> None:
        self._listing, self._scope = listing, scope
        self._apply, self._constant, self._fault = listing.apply, listing.constant, formula.fault
        # `in` and chained comparisons share nodes, so nesting them would take exponential time.
        self._done: dict[tuple[int, Variable | None], int] = {}

    def value(self, node: Node, scale: Variable | None = None) -> int:
        """A number, or with a `scale` a position among its levels."""
        key = (id(node), scale)
        if key not in self._done:
            register = self._level(node, scale) if scale else self._number(node)
            if math.isnan(self._listing.constants.get(register, 0.0)):
                raise self._fault(node, "This is too large or undefined, so it is always blank.")
            self._done[key] = register
        return self._done[key]

    def _number(self, node: Node) -> int:
        kind, operands = node.kind, node.operands
        if kind in ("number", "truth"):
            return self._constant(node.number)
        if kind == "text":
            raise self._fault(
                node,
                "Text can only be a level of a category or an ordinal, and a number is needed "
                'here. Write a number without quotes, and a name bare or as col("name").',
            )
        if kind == "name":
            return self._named_number(node)
        if kind == "if":
            return self._choice(node, None)
        if kind in COMPARISONS:
            return self._comparison(node)
        if kind in ("and", "or", "not"):
            return self._logic(node)
        if kind == "is_blank":
            return self._apply(ops.IS_BLANK, self.value(operands[0], self._shared_scale(node)))
        if kind == "round" and len(operands) == 2:
            return self._rounded(*operands)
        values = [self.value(operand) for operand in operands]
        if kind == "pmt":
            return self._apply(ops.DIVIDE, values[2], self._apply(ops.ANNUITY, *values[:2]))
        if kind == "clip":
            return self._apply(ops.MIN, self._apply(ops.MAX, *values[:2]), values[2])
        if kind in _UNARY:
            return self._apply(_UNARY[kind], *values)
        return self._folded(_BINARY[kind], values)

    def _folded(self, op: int, registers: list[int]) -> int:
        return reduce(lambda a, b: self._apply(op, a, b), registers)

    def _rounded(self, node: Node, digits: Node) -> int:
        if digits.kind != "number" or digits.number not in range(-MAX_DIGITS, MAX_DIGITS + 1):
            problem = f"The digits must be a whole number from -{MAX_DIGITS} to {MAX_DIGITS}."
            raise self._fault(digits, problem)
        unit = self._constant(10 ** abs(digits.number))
        there, back = (ops.MULTIPLY, ops.DIVIDE)[:: 1 if digits.number > 0 else -1]
        whole = self._apply(ops.ROUND, self._apply(there, self.value(node), unit))
        return self._apply(back, whole, unit)

    def _variable(self, node: Node) -> Variable:
        if node.text not in self._scope:
            hint = suggestion(node.text, self._scope)
            if any(node.text in variable.levels for variable in self._scope.values()):
                hint = "To mean the level, put it in quotes."
            raise self._fault(node, f"The name {node.text!r} is not known here. {hint}")
        return self._scope[node.text]

    def _read(self, variable: Variable) -> int:
        codes = [self._constant(code) for code in variable.special]
        return self._folded(ops.UNLESS, [self._listing.read(variable.register), *codes])

    def _named_number(self, node: Node) -> int:
        variable = self._variable(node)
        if not variable.has_levels:
            return self._read(variable)
        if variable.is_numbered:
            return self._looked_up(variable, variable.numbers)
        example = variable.levels[-1] if variable.levels else "a level"
        raise self._fault(
            node,
            f"{node.text!r} holds levels, and a number is needed here. Compare it with a level, "
            f'as in: 1 if {node.text} {">=" if variable.ordered else "=="} "{example}" else 0.',
        )

    def _looked_up(self, variable: Variable, table: tuple[float, ...]) -> int:
        """The entry of `table` for the variable's level."""
        position = self._seen(self._read(variable))
        found = self._constant(table[0])
        for index, entry in enumerate(table):
            reached = self._apply(ops.AT_MOST, self._constant(index), position)
            found = self._apply(ops.IF, self._constant(entry), found, reached)
        return found

    def _seen(self, position: int) -> int:
        """A level that was never seen has no rank and no number, so it reads as blank."""
        return self._apply(ops.UNLESS, position, self._constant(UNSEEN))

    def _truth(self, node: Node) -> int:
        if node.is_condition:
            return self.value(node)
        if node.kind != "name":
            raise self._fault(node, "A condition is needed here, such as x > 0 or x in [1, 2].")
        size = self._apply(ops.ABS, self.value(node))
        return self._apply(ops.LESS, self._constant(0), size)

    def _not(self, truth: int) -> int:
        return self._apply(ops.SUBTRACT, self._constant(1), truth)

    def _logic(self, node: Node) -> int:
        *earlier, result = [self._truth(operand) for operand in node.operands]
        if node.kind == "not":
            return self._not(result)
        settled = self._constant(node.kind == "or")
        for truth in reversed(earlier):
            branches = (settled, result) if node.kind == "or" else (result, settled)
            result = self._apply(ops.IF, *branches, truth)
        return result

    def _choice(self, node: Node, scale: Variable | None) -> int:
        condition, *branches = node.operands
        then, otherwise = (self.value(branch, scale) for branch in branches)
        return self._apply(ops.IF, then, otherwise, self._truth(condition))

    def _comparison(self, node: Node) -> int:
        kind, ranks = node.kind, node.kind not in ("==", "!=")
        scales = [scale for side in node.operands if (scale := self._scale(side))]
        picks_a_level = not ranks and {side.kind for side in node.operands} == {"name", "number"}
        scale = scales[0] if scales and picks_a_level else self._shared_scale(node)
        if scale and ranks:
            self._check_order(node, scale)
        a, b = (self.value(side, scale) for side in node.operands)
        if scale and (ranks or len(scales) == 2):
            a, b = self._seen(a), self._seen(b)
        if ranks:
            op = ops.AT_MOST if "=" in kind else ops.LESS
            return self._apply(op, a, b) if "<" in kind else self._apply(op, b, a)
        apart = self._apply(ops.MAX, self._apply(ops.LESS, a, b), self._apply(ops.LESS, b, a))
        return apart if kind == "!=" else self._not(apart)

    def _scale(self, node: Node) -> Variable | None:
        """The variable whose levels the node gives, if it gives levels."""
        if node.kind == "if":
            return self._scale(node.operands[1]) or self._scale(node.operands[2])
        if node.kind == "name" and (variable := self._variable(node)).has_levels:
            return variable
        return None

    def _shared_scale(self, node: Node) -> Variable | None:
        """The levels in which to read the operands, or None if they can be read as numbers."""
        scales = [scale for operand in node.operands if (scale := self._scale(operand))]
        as_numbers = all(scale.is_numbered for scale in scales)
        if not scales or (as_numbers and not any(side.may_be_text for side in node.operands)):
            return None
        return scales[0]

    def _check_order(self, node: Node, scale: Variable) -> None:
        """Refuses to rank levels unless their order can mean only one thing."""
        scales = [scale, *filter(None, map(self._scale, node.operands))]
        if not all(other.ordered for other in scales):
            problem = 'A category has no order. Use == or in [...], or make it kind = "ordinal".'
            raise self._fault(node, problem)
        if any(other.levels != scale.levels for other in scales):
            raise self._fault(node, "These ordinals have different levels, so they share no order.")
        if scale.is_numbered:
            if any(a >= b for a, b in pairwise(scale.numbers)):
                problem = "These levels are numbers, but not in rising order. Use == or in [...]."
                raise self._fault(node, problem)
        elif numbers := [side for side in node.operands if side.kind == "number"]:
            problem = "Not all of these levels are numbers. Name a level, in quotes."
            raise self._fault(numbers[0], problem)

    def _level(self, node: Node, scale: Variable) -> int:
        if node.kind in ("text", "number"):
            return self._constant(self._position(node, scale))
        if node.kind == "if":
            return self._choice(node, scale)
        if node.kind in ("min", "max"):
            self._check_order(node, scale)
            ranks = [self._seen(self.value(operand, scale)) for operand in node.operands]
            return self._folded(_BINARY[node.kind], ranks)
        variable = self._scale(node)
        if variable is None:
            problem = "This gives a number, and a level is needed here. Name one, in quotes."
            raise self._fault(node, problem)
        if variable.levels == scale.levels or variable.levels_unknown or scale.levels_unknown:
            return self._read(variable)
        positions = {level: float(index) for index, level in enumerate(scale.levels)}
        if strangers := [level for level in variable.levels if level not in positions]:
            problem = f"{node.text!r} can be {strangers[0]!r}, which is not a level of the other."
            raise self._fault(node, problem)
        return self._looked_up(variable, tuple(positions[level] for level in variable.levels))

    def _position(self, node: Node, scale: Variable) -> int:
        if scale.levels_unknown:
            return 0
        if node.kind == "text":
            word, found = node.text, [i for i, name in enumerate(scale.levels) if name == node.text]
        else:
            word = f"{node.number:.15g}"
            found = [i for i, number in enumerate(scale.numbers) if number == node.number]
        if len(found) > 1:
            raise self._fault(node, f"Several levels spell {word}. Name one, in quotes.")
        if not found:
            raise self._fault(node, f"There is no level {word!r}. {suggestion(word, scale.levels)}")
        return found[0]
