"""A tree's value for every patient at once. Missing in gives missing out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from ..core.arrays import Bools, Categories, Floats, Values, Variables, is_missing
from ..core.splines import rcs_term
from .tree import Arithmetic, Call, Comparison, FormulaError, Name, Node, Number, Text, constants

# Numbers this close are equal, so that a converted unit's last digit never moves a patient across a cut-off.
_RELATIVE_TOLERANCE = 1e-12

_TOO_LARGE = "a number too large to compute"
_LOGARITHM = "the logarithm of 0 or less"


def _round(x: Floats, digits: Floats) -> Floats:
    """Halves go away from zero, as in Excel."""
    scale = 10.0 ** np.trunc(digits)
    return np.sign(x) * np.floor(np.abs(x) * scale * (1 + _RELATIVE_TOLERANCE) + 0.5) / scale  # type: ignore[no-any-return]


def _settled_by(answer: int, conditions: tuple[Floats, ...]) -> Floats:
    """One condition with this answer gives it to the whole, whatever else is missing."""
    truths = np.abs(np.sign(np.broadcast_arrays(*conditions)))
    return np.where((truths == answer).any(axis=0), answer, truths.mean(axis=0))


# A result is missing only if it depends on what is missing.
# Each comes with what went wrong when its result is not a finite number.
_OPERATIONS: dict[str, tuple[Callable[..., Any], str]] = {
    "+": (np.add, _TOO_LARGE),
    "-": (np.subtract, _TOO_LARGE),
    "*": (lambda x, y: np.where((x == 0) | (y == 0), 0, x * y), _TOO_LARGE),
    "/": (np.divide, "division by zero"),
    "AND": (lambda *xs: _settled_by(0, xs), _TOO_LARGE),
    "OR": (lambda *xs: _settled_by(1, xs), _TOO_LARGE),
    "NOT": (lambda x: 1 - np.abs(np.sign(x)), _TOO_LARGE),
    "MIN": (lambda *xs: reduce(np.minimum, xs), _TOO_LARGE),
    "MAX": (lambda *xs: reduce(np.maximum, xs), _TOO_LARGE),
    "SUM": (lambda *xs: reduce(np.add, xs), _TOO_LARGE),
    "ABS": (np.abs, _TOO_LARGE),
    "LN": (np.log, _LOGARITHM),
    "LOG10": (np.log10, _LOGARITHM),
    "LOG": (lambda x, base: np.log(x) / np.log(base) + 0 * np.log(base), _LOGARITHM),
    "EXP": (np.exp, _TOO_LARGE),
    "SQRT": (np.sqrt, "the square root of a negative number"),
    # The product keeps a missing value missing, where NumPy gives 1 for its 0th power.
    "POWER": (lambda x, y: np.power(x, y) + 0 * x * y, "a power that cannot be computed"),
    "ROUND": (_round, _TOO_LARGE),
    "INT": (lambda x: np.floor(x + np.abs(x) * _RELATIVE_TOLERANCE), _TOO_LARGE),
}


@dataclass(frozen=True, eq=False)
class Evaluated:
    values: Values
    failures: dict[str, Bools]
    """Patients for whom a step had no answer, by its cause."""


def evaluate(tree: Node, variables: Variables, *, as_numbers: bool) -> Evaluated:
    size = len(next(iter(variables.values()))) if variables else 1
    evaluator = _Evaluator(variables, size)
    everyone = np.ones(1, dtype=bool)
    with np.errstate(all="ignore"):
        values = evaluator.numbers(tree, everyone) if as_numbers else evaluator.values(tree, everyone)
    if len(values) != size:
        values = values[np.zeros(size, dtype=np.intp)]
    return Evaluated(values, evaluator.failures)


def compare(left: Floats, operator: str, right: Floats | float) -> Bools:
    """False where either is missing."""
    margin = np.abs(right) * _RELATIVE_TOLERANCE
    low, high = right - margin, right + margin
    tests: dict[str, Callable[[], Bools]] = {
        "<": lambda: left < low,
        "<=": lambda: left <= high,
        ">": lambda: left > high,
        ">=": lambda: left >= low,
        "=": lambda: (left >= low) & (left <= high),
        "<>": lambda: (left < low) | (left > high),
    }
    return tests[operator]()


def level_key(level: str) -> str:
    """Equal for two spellings of one level: `Yes` and `yes `, `1` and `1.0`."""
    number = level_number(level)
    return level.strip().casefold() if number is None else repr(number + 0.0)


def level_number(level: str) -> float | None:
    try:
        number = float(level)
    except ValueError:
        return None
    return number if np.isfinite(number) and "_" not in level else None


def _common_codes(*sides: Categories) -> list[Categories]:
    """The same values over one list of levels."""
    spellings: dict[str, str] = {}
    for side in sides:
        for level in side.levels:
            spellings.setdefault(level_key(level), level)
    places = {key: place for place, key in enumerate(spellings)}
    levels = tuple(spellings.values())
    return [
        Categories(np.array([*(places[level_key(level)] for level in side.levels), -1])[side.codes], levels)
        for side in sides
    ]


class _Evaluator:
    """Constants are arrays of one value. `needed` marks the patients whose result depends on the node at hand."""

    def __init__(self, variables: Variables, size: int) -> None:
        self._variables = variables
        self._size = size
        self.failures: dict[str, Bools] = {}

    def values(self, node: Node, needed: Bools) -> Values:
        match node:
            case Number(value=number):
                return np.array([number])
            case Text(value=text):
                return Categories(np.array([0 if text else -1]), (text,) if text else ())
            case Name():
                return self._variable(node)
            case Comparison():
                return self._comparison(node, needed)
            case Arithmetic(operators=operators, arguments=(first, *others)):
                total = self.numbers(first, needed)
                for operator, other in zip(operators, others, strict=True):
                    total = self._apply(*_OPERATIONS[operator], [total, self.numbers(other, needed)], needed)
                return total
        assert isinstance(node, Call)
        return self._call(node, needed)

    def numbers(self, node: Node, needed: Bools) -> Floats:
        return _as_numbers(self.values(node, needed), node)

    def _variable(self, node: Name) -> Values:
        if node.name in self._variables:
            return self._variables[node.name]
        for name in self._variables:
            if name.casefold() == node.name.casefold():
                return self._variables[name]
        raise FormulaError(f'There is no variable called "{node.name}". Put text in double quotes.', node.position)

    def _call(self, node: Call, needed: Bools) -> Values:
        first, *others = node.arguments
        if node.function == "IF":
            return self._choice(node, needed)
        if node.function == "ISBLANK":
            return is_missing(self.values(first, needed)).astype(float)
        if node.function == "RCS":
            j, *knots = constants(tuple(others))
            x = self.numbers(first, needed)
            return self._apply(lambda x: rcs_term(x, int(j), np.array(knots)), _TOO_LARGE, [x], needed)
        return self._apply(*_OPERATIONS[node.function], [self.numbers(a, needed) for a in node.arguments], needed)

    def _apply(self, operation: Callable[..., Any], cause: str, inputs: list[Floats], needed: Bools) -> Floats:
        result: Floats = operation(*inputs)
        undefined = ~np.isfinite(result)
        if not undefined.any():
            return result
        failed = reduce(np.logical_and, (~np.isnan(x) for x in inputs), undefined & needed)
        if failed.any():
            self.failures[cause] = self.failures.get(cause, np.zeros(self._size, dtype=bool)) | failed
        return np.where(undefined, np.nan, result)

    def _choice(self, node: Call, needed: Bools) -> Values:
        test, yes_node, no_node = node.arguments
        condition = self.numbers(test, needed)
        chose_yes, chose_no = np.abs(condition) > 0, condition == 0
        yes, no = self.values(yes_node, needed & chose_yes), self.values(no_node, needed & chose_no)
        if isinstance(yes, Categories) and isinstance(no, Categories):
            yes, no = _common_codes(yes, no)
            return Categories(np.where(chose_yes, yes.codes, np.where(chose_no, no.codes, -1)), yes.levels)
        return np.where(chose_yes, _as_numbers(yes, yes_node), np.where(chose_no, _as_numbers(no, no_node), np.nan))

    def _comparison(self, node: Comparison, needed: Bools) -> Floats:
        left, right = (self.values(argument, needed) for argument in node.arguments)
        if node.operator in ("=", "<>"):
            left, right = _as_level(left, node.arguments[0], right), _as_level(right, node.arguments[1], left)
        if isinstance(left, Categories) and isinstance(right, Categories) and node.operator in ("=", "<>"):
            one, other = _common_codes(left, right)
            holds = (one.codes == other.codes) == (node.operator == "=")
        else:
            numbers = _as_numbers(left, node.arguments[0]), _as_numbers(right, node.arguments[1])
            holds = compare(numbers[0], node.operator, numbers[1])
        return np.where(is_missing(left) | is_missing(right), np.nan, holds)


def _as_level(values: Values, node: Node, other: Values) -> Values:
    """Among the levels 1, 2 and 3+, the 1 of `nodes = 1` is a level."""
    if not (isinstance(node, Number) and isinstance(other, Categories)):
        return values
    numbered = any(level_number(level) is not None for level in other.levels)
    return Categories(np.zeros(1, dtype=int), (repr(node.value),)) if numbered else values


def _as_numbers(values: Values, node: Node) -> Floats:
    if not isinstance(values, Categories):
        return values
    numbers = [level_number(level) for level in values.levels]
    if None not in numbers:
        return np.array([*numbers, np.nan], dtype=float)[values.codes]
    if isinstance(node, Name):
        problem = f'"{node.name}" holds categories, not numbers. Test for one, as in {node.name} = "yes".'
    else:
        problem = "Text stands where a number is needed. Text can only be compared with a category, by = or <>."
    raise FormulaError(problem, node.position)
