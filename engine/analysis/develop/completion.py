"""Imputed predictors for one side of a cycle, which owe nothing to the patients on the other side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Bools, Categories, Ints, Values, Variables, is_missing
from ...core.progress import Progress
from ...imputation.chained import impute
from ...imputation.design import imputed_together
from ...matching.cohort import Cohort
from ..plan import Options


@dataclass(frozen=True, eq=False)
class Selection(Mapping[str, Values]):
    """Some rows of `whole`, of which those at `places` come from `patch`. It is put together when asked for."""

    whole: Variables
    rows: Ints
    places: Ints | None = None
    patch: Variables | None = None

    def __getitem__(self, name: str) -> Values:
        values = self.whole[name][self.rows]
        patch = None if self.patch is None else self.patch[name]
        if patch is not None:
            target = values.codes if isinstance(values, Categories) else values
            target[self.places] = patch.codes if isinstance(patch, Categories) else patch
        return values

    def __iter__(self) -> Iterator[str]:
        return iter(self.whole)

    def __len__(self) -> int:
        return len(self.whole)


class Completion:
    """A study that is imputed on its own has the same values in every cycle, so that is done once."""

    def __init__(self, cohort: Cohort, predictors: Sequence[str], options: Options, progress: Progress) -> None:
        self._cohort, self._options = cohort, options
        self._horizon = options.horizon.days if options.horizon else None
        self.imputed = any(is_missing(cohort.variables[name]).any() for name in predictors)
        self.whole = self._impute(cohort, progress) if self.imputed else (cohort.variables,)
        self._together = imputed_together(cohort, self._horizon)

    def of(self, rows: Ints, progress: Progress) -> Sequence[Variables]:
        """One for each imputation. `rows` hold whole studies."""
        places = np.flatnonzero(self._together[rows])
        if not self.imputed or self._cohort.stacked or len(places) in (0, self._together.sum()):
            return [Selection(whole, rows) for whole in self.whole]
        patches = self._impute(cohort_rows(self._cohort, rows[places]), progress)
        return [Selection(whole, rows, places, patch) for whole, patch in zip(self.whole, patches, strict=True)]

    def _impute(self, cohort: Cohort, progress: Progress) -> tuple[Variables, ...]:
        options = self._options
        return impute(cohort, list(cohort.variables), self._horizon, options.imputations, options.seed, progress)


def cohort_rows(cohort: Cohort, rows: Ints | Bools) -> Cohort:
    return replace(
        cohort,
        study=cohort.study[rows],
        status=cohort.status[rows],
        days=None if cohort.days is None else cohort.days[rows],
        variables={name: values[rows] for name, values in cohort.variables.items()},
        subgroups={name: values[rows] for name, values in cohort.subgroups.items()},
        stacked=tuple({name: values[rows] for name, values in each.items()} for each in cohort.stacked),
    )
