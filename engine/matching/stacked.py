"""From imputations that came in the files to a cohort's completed variables."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Categories, Values, Variables, blanked
from ..core.findings import refusal
from .patients import Patients


def imputations_in(patients: Sequence[Patients]) -> int:
    """A file with none is the same in each of the others'."""
    counts = {each.table.imputations for each in patients} - {0}
    if len(counts) > 1:
        name = patients[0].source.dataset
        message = (
            f"{name}: its files hold different numbers of imputations. Use only their original rows, or make them "
            "separate data sets."
        )
        raise refusal("imputations-differ", message, subject=name)
    return max(counts, default=0)


def split_copies(variables: Variables, imputations: int) -> tuple[Variables, tuple[Variables, ...]]:
    """Each variable holds the patients as recorded, and then as each imputation completed them."""
    if not imputations:
        return variables, ()
    recorded, completed = {}, [dict[str, Values]() for _ in range(imputations)]
    for name, values in variables.items():
        first, *copies = (values[rows] for rows in np.arange(len(values)).reshape(imputations + 1, -1))
        for each, copy in zip(completed, copies, strict=True):
            each[name] = copy
        numbers = (values.codes if isinstance(values, Categories) else values).reshape(imputations + 1, -1)[1:]
        differs = (numbers != numbers[0]).any(axis=0)
        recorded[name] = blanked(first, differs)
    return recorded, tuple(completed)
