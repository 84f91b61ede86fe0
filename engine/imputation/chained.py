"""Multiple imputation by chained equations. `docs/many-models.md` describes the method."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats, Ints, Values, Variables, is_missing
from ..core.parallel import generator, parallel_map
from ..core.progress import Progress
from ..matching.cohort import Cohort
from ..stats.sums import rows_by_group
from .design import Design, Target, designs
from .donors import match_donors
from .regression import Equation, LogisticFit, draw_departures, draw_linear, draw_logistic

ITERATIONS = 5
_WARM_UP = 2

# The chains of a small study run side by side, up to about this many patients in all.
_PATIENTS_IN_A_BATCH = 50_000
# As in a case-control study, more patients of the commonest level would add little to a rarer level's regression.
_CONTROLS_PER_CASE, _FEWEST_CONTROLS = 3, 2000
# An outcome class with fewer donors than the first takes them from all the classes. With fewer than the second, the
# regressions of a category are those of all the classes.
_FEWEST_DONORS, _FEWEST_FOR_OWN_ODDS = 10, 100


def impute(
    cohort: Cohort, names: Sequence[str], horizon_days: float | None, count: int, seed: int, progress: Progress
) -> tuple[Variables, ...]:
    """
    `count` copies of the cohort's variables, with the named ones filled in from each other and from the outcome.

    A variable that a whole study lacks stays missing there.
    Imputations that came in the file are used as they are.
    """
    if cohort.stacked:
        return cohort.stacked
    batches = [batch for design in designs(cohort, names, horizon_days, progress) for batch in _batches(design, count)]
    missing = {name: is_missing(cohort.variables[name]) for name in names}
    places = {name: np.cumsum(gaps, dtype=np.int32) - 1 for name, gaps in missing.items() if gaps.any()}
    fills = {name: _Fill.of(np.flatnonzero(missing[name]), count) for name in places}

    def run(batch: _Batch) -> None:
        design = batch.design
        rng = generator(seed, "impute", design.label, batch.chains.start)
        for target, donors in zip(design.targets, _Chains(design, len(batch.chains), rng, progress).run(), strict=True):
            own = places[target.name][design.rows[target.recipients[target.collected]]]
            chains = fills[target.name].donors[batch.chains.start : batch.chains.stop]
            chains[:, own] = design.rows[donors[:, target.collected]]

    parallel_map(run, batches, progress)
    return tuple(_Completed(cohort.variables, fills, imputation) for imputation in range(count))


@dataclass(frozen=True, eq=False)
class _Batch:
    design: Design
    chains: range


def _batches(design: Design, count: int) -> list[_Batch]:
    size = max(_PATIENTS_IN_A_BATCH // design.rows.size, 1)
    return [_Batch(design, range(start, min(start + size, count))) for start in range(0, count, size)]


@dataclass(frozen=True, eq=False)
class _Fill:
    rows: Ints
    donors: Ints
    """For each imputation, the row whose value each of `rows` takes: its own where it stays missing."""

    @classmethod
    def of(cls, rows: Ints, count: int) -> "_Fill":
        return cls(rows, np.tile(rows.astype(np.int32), (count, 1)))


class _Completed(Mapping[str, Values]):
    """A variable is put together when it is asked for, so that twenty copies of a large cohort take little room."""

    def __init__(self, variables: Variables, fills: Mapping[str, _Fill], imputation: int) -> None:
        self._variables, self._fills, self._imputation = variables, fills, imputation

    def __getitem__(self, name: str) -> Values:
        values = self._variables[name]
        if name not in self._fills:
            return values
        rows = np.arange(len(values))
        rows[self._fills[name].rows] = self._fills[name].donors[self._imputation]
        return values[rows]

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)


class _Chains:
    """Independent chains over one design. Their cross-products are updated from the recipients alone."""

    def __init__(self, design: Design, count: int, rng: np.random.Generator, progress: Progress) -> None:
        self._design, self._rng, self._progress = design, rng, progress
        self._terms = np.repeat(design.matrix[None], count, axis=0)
        for target in design.targets:
            self._fill(target, rng.choice(target.donors, (count, target.recipients.size)))
        classes = rows_by_group(design.classes)
        self._grams = np.stack([_cross_products(self._terms.take(own, axis=2)) for own in classes], axis=1)
        self._logistic_fits: dict[tuple[int, int], LogisticFit] = {}

    def run(self) -> list[Ints]:
        """The last donors of each target."""
        targets = self._design.targets
        donors = []
        for iteration in range(ITERATIONS if len(targets) > 1 else 1):
            if iteration in (0, _WARM_UP):
                predictors = [self._design.predictors(target, warming_up=iteration == 0) for target in targets]
            donors = [self._step(*each) for each in zip(targets, predictors, strict=True)]
        return donors

    def _step(self, target: Target, predictors: Ints) -> Ints:
        """Donors and regression are those of the recipient's outcome class.

        One regression with the outcome as a term would flatten every squared, threshold or interaction term.
        """
        self._progress.check()
        recipients, classes = self._terms.take(target.recipients, axis=2), self._design.classes
        observed = self._grams - np.stack([_cross_products(recipients[:, :, span]) for span in target.spans], axis=1)
        means = self._draw_means(target, predictors, observed) if len(target.columns) == 1 else None
        donors = np.empty((len(recipients), target.recipients.size), np.intp)
        log_odds: dict[int, list[Floats]] = {}
        for number, span in enumerate(target.spans):
            if not (waiting := target.recipients[span]).size:
                continue
            alike = classes[target.donors] == number
            pool = alike if alike.sum() >= _FEWEST_DONORS else np.ones_like(alike)
            if means is not None:
                donors[:, span] = match_donors(means, target.donors[pool], waiting, self._rng)
                continue
            fitted_to = number if alike.sum() >= _FEWEST_FOR_OWN_ODDS and (alike & (target.ranks == 0)).any() else -1
            if fitted_to not in log_odds:
                log_odds[fitted_to] = self._draw_log_odds(target, predictors, fitted_to)
            donors[:, span] = self._match_levels(target, log_odds[fitted_to], pool, waiting)
        recipients[:, target.columns] = self._fill(target, donors)
        own = slice(target.columns.start, target.columns.stop)
        for number, span in enumerate(target.spans):
            self._grams[:, number, own] = (
                observed[:, number, own] + recipients[:, own, span] @ recipients[:, :, span].mT
            )
        self._grams[..., own] = self._grams[:, :, own].mT.copy()
        return donors

    def _draw_means(self, target: Target, predictors: Ints, grams: Floats) -> Floats:
        design = self._design
        equation = Equation(target.columns[0], predictors, target.donors, design.study)
        joint = draw_linear(equation, self._terms, grams.sum(axis=1), self._rng).predict(self._terms, design.study)
        return joint + draw_departures(equation, self._terms, grams, joint, design.classes, self._rng)

    def _draw_log_odds(self, target: Target, predictors: Ints, outcome_class: int) -> list[Floats]:
        """Of each level against the commonest, from a regression on those who have one of the two. Class -1 is all."""
        log_odds, study = [np.zeros((1, 1))], self._design.study
        among = (self._design.classes[target.donors] == outcome_class) | (outcome_class < 0)
        commonest = np.flatnonzero(among & (target.ranks == 0))
        for rank, column in enumerate(target.columns, start=1):
            used = among & (target.ranks == rank)
            stride = max(commonest.size // max(_CONTROLS_PER_CASE * int(used.sum()), _FEWEST_CONTROLS), 1)
            used[commonest[stride // 2 :: stride]] = True
            equation, last = Equation(column, predictors, target.donors[used], study), (column, outcome_class)
            fit = draw_logistic(equation, self._terms, self._logistic_fits.get(last), self._rng, self._progress)
            self._logistic_fits[last] = fit
            log_odds.append(fit.drawn.predict(self._terms, study) - np.log(stride))
        return log_odds

    def _match_levels(self, target: Target, log_odds: list[Floats], pool: Bools, recipients: Ints) -> Ints:
        """Each level in turn is matched on its odds against all the rarer ones, so the levels need no order."""
        rarer, donors = log_odds[-1], None
        for rank in reversed(range(len(target.columns))):
            self._progress.check()
            if (offered := target.donors[pool & (target.ranks >= rank)]).size:
                drawn = match_donors(log_odds[rank] - rarer, offered, recipients, self._rng)
                has_a_rarer_level = self._design.matrix[target.columns[rank] : target.columns.stop].take(drawn, axis=1)
                donors = drawn if donors is None else np.where(has_a_rarer_level.any(axis=0), donors, drawn)
            rarer = np.logaddexp(rarer, log_odds[rank]) if rank else rarer
        assert donors is not None
        return donors

    def _fill(self, target: Target, donors: Ints) -> Floats:
        """Give the recipients their donors' values, and return those."""
        columns = slice(target.columns.start, target.columns.stop)
        values = self._design.matrix[columns].take(donors, axis=1).swapaxes(0, 1)
        self._terms[:, columns, target.recipients] = values
        return values


def _cross_products(terms: Floats) -> Floats:
    return terms @ terms.mT
