"""The values that the user gives to blanks, where a test is left undone because it is expected to be normal."""

from collections.abc import Mapping, Sequence

from ..core.words import listed, quoted
from ..formula.evaluation import level_number
from ..models.model import Model, Variable
from .units import unit_key


def normal_value_problem(models: Sequence[Model], normal_values: Mapping[str, str]) -> str:
    """What can be told from the models alone. Empty if nothing is wrong."""
    for name, value in normal_values.items():
        variables = [variable for model in models if (variable := model.variable(name))]
        units = {unit_key(variable.unit): variable.unit for variable in variables if variable.unit}
        if not variables:
            return f"No model has a variable called {quoted(name)}, so remove its normal value."
        if len(units) > 1:
            return f"The models take {name} in {listed(units.values())}, so one normal value cannot serve them all."
        if not value:
            return f"Give the normal value of {name}, or remove it."
        for variable in (each for each in variables if each.kind == "number"):
            number, wanted = normal_number(variable, value)
            if number is None:
                return f"{quoted(value)} cannot be the normal value of {variable.title}. Give {wanted}."
    return ""


def normal_number(variable: Variable, text: str) -> tuple[float | None, str]:
    """None unless it is a number that the variable can take. The words say what would be."""
    number = level_number(text.replace(",", "."))
    is_usable = number is not None and variable.is_plausible(number)
    return number if is_usable else None, f"a number {variable.range_text}".strip()
