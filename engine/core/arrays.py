"""One value for each patient: numbers, or categories."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Categories:
    """Text values, as positions in `levels`. A missing value has the code -1."""

    codes: Ints
    levels: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Categories":
        return Categories(self.codes[rows], self.levels)


# A missing number is NaN.
Values: TypeAlias = Floats | Categories
Variables: TypeAlias = Mapping[str, Values]


def is_missing(values: Values) -> Bools:
    return values.codes < 0 if isinstance(values, Categories) else np.isnan(values)


def blanked(values: Values, rows: Bools) -> Values:
    """Missing in these rows."""
    if isinstance(values, Categories):
        return Categories(np.where(rows, -1, values.codes), values.levels)
    return np.where(rows, np.nan, values)


def sort_key(values: Values) -> Floats:
    """Numbers that order patients the same way however the file ordered its rows or rounded its last digit."""
    if not isinstance(values, Categories):
        with np.errstate(over="ignore"):
            return np.round(values, 8)
    alphabetical = np.argsort(np.argsort(np.array(values.levels, dtype=str)))
    return np.append(alphabetical, np.nan)[values.codes]
