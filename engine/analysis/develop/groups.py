"""Which studies each cycle leaves out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Ints
from ..patients import Unit

# With more studies than the first, each cycle leaves out one of so many groups.
MOST_LEFT_OUT_ALONE, GROUPS = 20, 10


@dataclass(frozen=True, eq=False)
class StudyGroup:
    name: str
    """Empty for a study that is left out alone."""
    studies: Sequence[Unit]

    @property
    def rows(self) -> Ints:
        return np.sort(np.concatenate([study.rows for study in self.studies]))


def study_groups(studies: Sequence[Unit]) -> list[StudyGroup]:
    """Groups have about as many patients each: from the largest, each study joins the smallest group so far."""
    if len(studies) <= MOST_LEFT_OUT_ALONE:
        return [StudyGroup("", [study]) for study in studies]
    sizes, group_of = np.zeros(GROUPS), {}
    for study in sorted(studies, key=lambda study: -len(study.rows)):
        group_of[study] = int(sizes.argmin())
        sizes[group_of[study]] += len(study.rows)
    return [StudyGroup(f"Group {at + 1}", [each for each in studies if group_of[each] == at]) for at in range(GROUPS)]


def within(units: Iterable[Unit], rows: Ints) -> Iterator[Unit]:
    """From the rows of the whole data set to places among `rows`, which ascend."""
    for unit in units:
        places = np.minimum(rows.searchsorted(unit.rows), len(rows) - 1)
        if (inside := rows[places] == unit.rows).any():
            yield replace(unit, rows=places[inside], strata=None if unit.strata is None else unit.strata[inside])


def study_numbers(studies: Sequence[Unit]) -> Ints:
    """Each patient's place in `studies`, which hold them all."""
    numbers = np.empty(sum(len(study.rows) for study in studies), np.intp)
    for number, study in enumerate(studies):
        numbers[study.rows] = number
    return numbers
