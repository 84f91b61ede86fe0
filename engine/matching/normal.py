"""The values that the user gives to blanks, where a test is left undone because it is expected to be normal."""

from collections.abc import Mapping, Sequence

from ..core.words import listed, quoted
from ..formula.evaluation import level_number
from ..models.model import Model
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
        number = level_number(value.replace(",", "."))
        for variable in (each for each in variables if each.kind == "number"):
            if number is None or not variable.is_plausible(number):
                wanted = f"a number {variable.range_text}".strip()
                return f"{quoted(value)} cannot be the normal value of {variable.title}. Give {wanted}."
    return ""
