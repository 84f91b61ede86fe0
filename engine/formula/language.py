"""Formulas as the rest of the engine uses them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from ..core.arrays import Categories, Floats, Values, Variables
from .evaluation import Evaluated, evaluate
from .parser import KEYWORDS, PLAIN_NAME, parse_tree
from .tree import Arithmetic, Call, Comparison, Name, Node, Number, Text, walk


class LevelTest(NamedTuple):
    """As in `sex = "female"` or `grade <> 3`."""

    variable: str
    level: str | float


@dataclass(frozen=True)
class Formula:
    """Names and text are compared whatever their letter case. A condition is 1, 0 or missing."""

    text: str
    tree: Node

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """In order of first use, as first spelt."""
        names: dict[str, str] = {}
        for node in walk(self.tree):
            if isinstance(node, Name):
                names.setdefault(node.name.casefold(), node.name)
        return tuple(names.values())

    @cached_property
    def level_tests(self) -> tuple[LevelTest, ...]:
        return tuple(
            LevelTest(name.name, level.value)
            for node in walk(self.tree)
            if isinstance(node, Comparison) and node.operator in ("=", "<>")
            for name, level in (node.arguments, node.arguments[::-1])
            if isinstance(name, Name) and isinstance(level, Text | Number)
        )

    @cached_property
    def flags(self) -> tuple[str, ...]:
        """Variables that stand as a condition by themselves, as in `NOT(smoker)`."""
        return tuple(
            argument.name
            for node in walk(self.tree)
            if isinstance(node, Call) and node.function in ("AND", "OR", "NOT", "IF")
            for argument in node.arguments[: 1 if node.function == "IF" else None]
            if isinstance(argument, Name)
        )

    @cached_property
    def tested_for_blanks(self) -> frozenset[str]:
        """Casefolded, as are the next."""
        tests = (node for node in walk(self.tree) if isinstance(node, Call) and node.function == "ISBLANK")
        return frozenset(name for test in tests for name in _names(test))

    @cached_property
    def always_needed(self) -> frozenset[str]:
        """The variables without which it has no value, whatever the others are."""
        return _always_needed(self.tree)

    def evaluate(self, variables: Variables) -> Values:
        """A value for each patient: categories where the formula gives text, as `IF(age < 65, "young", "old")`."""
        return self.outcome(variables).values

    def numbers(self, variables: Variables) -> Floats:
        """As `evaluate`, refusing text."""
        values = self.outcome(variables, as_numbers=True).values
        assert not isinstance(values, Categories)
        return values

    def outcome(self, variables: Variables, *, as_numbers: bool = False) -> Evaluated:
        """The values, and why any patient with nothing missing has none."""
        return evaluate(self.tree, variables, as_numbers=as_numbers)


def _names(tree: Node) -> set[str]:
    return {node.name.casefold() for node in walk(tree) if isinstance(node, Name)}


def _always_needed(node: Node) -> frozenset[str]:
    if not isinstance(node, Call | Arithmetic | Comparison):
        return frozenset(_names(node))
    parts = [_always_needed(argument) for argument in node.arguments]
    function = node.function if isinstance(node, Call) else "*" if "*" in getattr(node, "operators", ()) else ""
    if function == "ISBLANK":
        return frozenset()
    if function == "IF":
        return parts[0] | (parts[1] & parts[2])
    if function in ("AND", "OR", "*"):
        varying = [part for part, argument in zip(parts, node.arguments, strict=True) if _names(argument)]
        return frozenset.intersection(*varying) if varying else frozenset()
    return frozenset().union(*parts)


@lru_cache(maxsize=8192)
def parse(text: str) -> Formula:
    """Raises `FormulaError`, an `InputError` that gives the position of the mistake."""
    return Formula(text, parse_tree(text))


def quote_name(name: str) -> str:
    """Any name, as a formula writes it."""
    plain = PLAIN_NAME.fullmatch(name) and name.upper() not in KEYWORDS
    return name if plain else "[" + name.replace("]", "]]") + "]"


def quote_text(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def number_text(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number) + 0.0).removesuffix(".0")
