"""From a user's text to a tree. Python's parser reads the text, and nothing ever runs it."""

import ast
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache

from recourse_assets.errors import RecourseError

MAX_CHARACTERS = 4_000
MAX_DEPTH = 100
_CHARACTERS_SHOWN = 70

FUNCTIONS = {
    "min": (2, MAX_CHARACTERS, "min(a, b, ...)"),
    "max": (2, MAX_CHARACTERS, "max(a, b, ...)"),
    "round": (1, 2, "round(x) or round(x, digits)"),
    "clip": (3, 3, "clip(x, low, high)"),
    "pmt": (3, 3, "pmt(rate, periods, principal)"),
    "col": (1, 1, 'col("name")'),
    **{
        name: (1, 1, f"{name}(x)")
        for name in ("abs", "floor", "ceil", "log", "exp", "sqrt", "is_blank")
    },
}
"""The fewest and most arguments of each, and how to call it."""
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.And: "and", ast.Or: "or",
}  # fmt: skip
_INSTEAD: dict[type, str] = {
    ast.BitXor: "write a power as a ** b",
    ast.BitAnd: "write a and b",
    ast.BitOr: "write a or b",
    ast.Invert: "write not a",
    ast.FloorDiv: "write floor(a / b)",
    ast.Mod: "write a - b * floor(a / b)",
    ast.Is: "write a == b, or is_blank(a)",
    ast.IsNot: "write a != b, or not is_blank(a)",
    ast.Attribute: 'write a name that has a dot as col("a.b")',
    ast.Tuple: "write numbers without commas, as 12500.5",
}


@dataclass(frozen=True)
class Node:
    """A "number", "truth", "text" or "name", or else an operator or function with its operands."""

    kind: str
    span: tuple[int, int]
    operands: tuple["Node", ...] = ()
    """Those of an "if" are the condition, the value if it holds, and the value if not."""
    number: float = 0.0
    text: str = ""

    @property
    def is_condition(self) -> bool:
        if self.kind == "if":
            return all(branch.is_condition for branch in self.operands[1:])
        return self.kind in (*COMPARISONS, "and", "or", "not", "is_blank", "truth")

    @property
    def may_be_text(self) -> bool:
        if self.kind == "if":
            return any(branch.may_be_text for branch in self.operands[1:])
        return self.kind == "text"


@dataclass(frozen=True)
class Formula:
    text: str
    names: tuple[str, ...] = field(compare=False)
    """What it reads, in order of appearance."""
    root: Node = field(compare=False, repr=False)

    @property
    def is_condition(self) -> bool:
        """Whether it gives true or false, as `dti < 43` does and `dti` does not."""
        return self.root.is_condition

    def fault(self, node: Node, problem: str) -> RecourseError:
        return _fault(_one_line(self.text), node.span, problem)


@lru_cache(maxsize=1024)
def parse(text: str) -> Formula:
    """The formula that `text` spells, or a RecourseError that points at what is wrong."""
    if len(text) > MAX_CHARACTERS:
        raise RecourseError(
            f"The formula has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Split it into derived values."
        )
    line = _one_line(text)
    if not line:
        raise RecourseError("The formula is empty.")
    reader = _Reader(line)
    root = reader.node(reader.expression(), depth=0)
    named = sorted(reader.named, key=lambda node: node.span)
    return Formula(text, tuple(dict.fromkeys(node.text for node in named)), root)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest of `known`, or else lists the first few."""
    choices = list(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[close[0]]!r}?"
    listed = ", ".join(map(repr, choices[:15])) + (", ..." if choices[15:] else "")
    return f"Choose from {listed}." if choices else "There are none to choose from."


def _one_line(text: str) -> str:
    return " ".join(part.strip() for part in text.strip().splitlines())


def _fault(line: str, span: tuple[int, int], problem: str) -> RecourseError:
    start, end = span
    first = max(0, min(start - _CHARACTERS_SHOWN // 2, len(line) - _CHARACTERS_SHOWN))
    last = first + _CHARACTERS_SHOWN
    before, after = "..." * (first > 0), "..." * (last < len(line))
    carets = " " * (len(before) + start - first) + "^" * max(1, min(end, last) - start)
    return RecourseError(f"{problem}\n    {before}{line[first:last]}{after}\n    {carets}")


class _Reader:
    """Admits the few kinds of Python expression that a formula may hold."""

    def __init__(self, line: str) -> None:
        self.line = line
        self.named: list[Node] = []

    def expression(self) -> ast.expr:
        try:
            found = ast.parse(self.line, mode="eval").body
        except SyntaxError as error:
            place = (error.offset or len(self.line) + 1) - 1
            problem = (
                f"The formula can't be read: {error.msg.split(';')[0]}. Compare with ==, and write "
                'a name that has spaces or symbols as col("name").'
            )
            raise _fault(self.line, (place, place), problem) from None
        except (RecursionError, MemoryError):
            raise self.too_deep((0, len(self.line))) from None
        except ValueError as error:
            raise RecourseError(f"The formula can't be read: {error}.") from None
        if (comment := self.line.find("#", self.span(found)[1])) >= 0:
            raise _fault(self.line, (comment, comment), "A formula can't hold a comment.")
        return found

    def node(self, found: ast.expr, depth: int) -> Node:
        span = self.span(found)
        if depth > MAX_DEPTH:
            raise self.too_deep(span)

        def joined(kind: str, *operands: ast.expr) -> Node:
            return Node(kind, span, tuple(self.node(operand, depth + 1) for operand in operands))

        match found:
            case ast.Constant(bool(truth)):
                return Node("truth", span, number=float(truth))
            case ast.Name("true" | "false" as word):
                return Node("truth", span, number=float(word == "true"))
            case ast.Constant(int(number) | float(number)):
                if number > sys.float_info.max:
                    raise _fault(self.line, span, "This number is too large.")
                return Node("number", span, number=float(number))
            case ast.Constant(str(text)):
                return Node("text", span, text=text)
            case ast.Name():
                # Not its `id`, in which Python has replaced look-alike letters.
                return self.name(self.line[slice(*span)], span)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                inner = self.node(operand, depth + 1)
                factor = -1.0 if isinstance(sign, ast.USub) else 1.0
                if inner.kind == "number":
                    return Node("number", span, number=factor * inner.number)
                return Node("*", span, (Node("number", span, number=factor), inner))
            case ast.UnaryOp(ast.Not(), operand):
                return joined("not", operand)
            case ast.BinOp(left, operator, right) if type(operator) in _SYMBOLS:
                return joined(_SYMBOLS[type(operator)], left, right)
            case ast.BoolOp(connective, operands):
                return joined(_SYMBOLS[type(connective)], *operands)
            case ast.IfExp(condition, then, otherwise):
                return joined("if", condition, then, otherwise)
            case ast.Compare():
                links = tuple(self.comparisons(found, depth + 3))  # `not in` takes three nodes.
                return links[0] if len(links) == 1 else Node("and", span, links)
            case ast.Call(ast.Name("col"), [ast.Constant(str(name))], []):
                return self.name(name, span)
            case ast.Call(ast.Name(function), arguments):
                self.check_call(function, found)
                return joined(function, *arguments)
            case ast.Call(callee):
                problem = "Only a function can be called, by its bare name: log(x), or a * (b + c)."
                raise _fault(self.line, self.span(callee), problem)
        raise self.unsupported(getattr(found, "op", found), span)

    def name(self, text: str, span: tuple[int, int]) -> Node:
        self.named.append(Node("name", span, text=text))
        return self.named[-1]

    def comparisons(self, chain: ast.Compare, depth: int) -> Iterator[Node]:
        """Each link of a chain such as `0 < x <= 5`."""
        left = self.node(chain.left, depth)
        for operator, other in zip(chain.ops, chain.comparators, strict=True):
            span = (left.span[0], self.span(other)[1])
            if type(operator) in _SYMBOLS:
                right = self.node(other, depth)
                yield Node(_SYMBOLS[type(operator)], span, (left, right))
                left = right
            elif not isinstance(operator, ast.In | ast.NotIn):
                raise self.unsupported(operator, span)
            elif isinstance(other, ast.List | ast.Tuple) and other.elts and len(chain.ops) == 1:
                members = (self.node(member, depth) for member in other.elts)
                among = Node("or", span, tuple(Node("==", span, (left, one)) for one in members))
                yield among if isinstance(operator, ast.In) else Node("not", span, (among,))
            else:
                raise _fault(self.line, span, 'Write `in` with one list, as x in ["a", "b"].')

    def check_call(self, function: str, call: ast.Call) -> None:
        if function not in FUNCTIONS:
            problem = f"There is no function {function!r}. {suggestion(function, FUNCTIONS)}"
            raise _fault(self.line, self.span(call.func), problem)
        fewest, most, usage = FUNCTIONS[function]
        if call.keywords or function == "col" or not fewest <= len(call.args) <= most:
            raise _fault(self.line, self.span(call), f"Write this as {usage}.")

    def span(self, found: ast.expr) -> tuple[int, int]:
        """In characters; Python counts bytes."""
        encoded = self.line.encode()
        start, end = encoded[: found.col_offset], encoded[: found.end_col_offset]
        return len(start.decode()), len(end.decode())

    def unsupported(self, part: ast.AST, span: tuple[int, int]) -> RecourseError:
        instead = _INSTEAD.get(type(part), "use numbers, names, operators and functions")
        return _fault(self.line, span, f"A formula can't hold this; {instead}.")

    def too_deep(self, span: tuple[int, int]) -> RecourseError:
        problem = f"The formula is over {MAX_DEPTH} operations deep. Split it into derived values."
        return _fault(self.line, span, problem)
