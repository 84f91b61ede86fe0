"""The patients who are imputed together, as a matrix that owes nothing to the order of the rows or to other studies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np

from ..core.arrays import Bools, Categories, Floats, Ints, Values, is_missing, sort_key
from ..core.progress import Progress
from ..matching.cohort import Cohort
from ..stats.follow_up import nelson_aalen
from ..stats.sums import dense_rank, rows_by_group

# Imputed alone, a study under this size gives a c statistic that is too low. One with fewer events, or non-events,
# than the second has too few donors among them.
SMALLEST_ALONE, FEWEST_EVENTS_ALONE = 200, 30
# With follow-up, those with one outcome are split by its time into up to so many classes, of at least so many patients.
_MOST_TIME_CLASSES, _SMALLEST_TIME_CLASS = 3, 60
# Rarer levels than these share one column.
_MOST_LEVELS = 30


@dataclass(frozen=True, eq=False)
class Target:
    """A variable with values to fill in. Patients are positions in the design."""

    name: str
    columns: range
    recipients: Ints
    """In the order of their outcome classes."""
    spans: tuple[slice, ...]
    """Of the recipients, for each class."""
    donors: Ints
    ranks: Ints
    """Each donor's level, from 0 for the commonest, which has no column. All 0 for a number."""
    collected: Bools
    """Whether each recipient's study has the variable at all. The others are filled only for the chain's own use."""


@dataclass(frozen=True, eq=False)
class Design:
    label: str
    rows: Ints
    """The cohort's row of each patient."""
    study: Ints
    """Ascending, from 0."""
    classes: Ints
    """From 0. Patients of one class had the same outcome, at about the same time."""
    matrix: Floats
    """Terms down and patients across. The first term is the constant."""
    targets: tuple[Target, ...]
    """The least often missing first."""

    def predictors(self, target: Target, *, warming_up: bool) -> Ints:
        """
        Every other term. While warming up, less the later targets that are mostly missing along with this one:
        two such variables, if nearly collinear, would hold each other at their random starting values.
        """
        used = np.ones(len(self.matrix), bool)
        used[target.columns] = False
        for later in self.targets[self.targets.index(target) + 1 :] if warming_up else ():
            if np.isin(target.recipients, later.recipients, kind="table").mean() > 0.5:
                used[later.columns] = False
        return np.flatnonzero(used)


def designs(cohort: Cohort, names: Sequence[str], horizon_days: float | None, progress: Progress) -> Iterator[Design]:
    """One for each large study, and one for all the small ones, where there is something to fill in."""
    together = imputed_together(cohort, horizon_days)
    by_study = zip(cohort.study.levels, rows_by_group(cohort.study.codes, len(cohort.study.levels)), strict=True)
    groups = [*((label, rows) for label, rows in by_study if not together[rows].all()), ("", np.flatnonzero(together))]
    names = sorted(set(names))
    for label, rows in groups:
        if any(0 < is_missing(cohort.variables[name][rows]).sum() < rows.size for name in names):
            yield _design(cohort, names, horizon_days, label, _canonical_order(cohort, names, rows, progress), progress)


def imputed_together(cohort: Cohort, horizon_days: float | None) -> Bools:
    return too_few_to_impute_alone(cohort.study.codes, _status_by(cohort, horizon_days) == 1)


def too_few_to_impute_alone(codes: Ints, event: Bools) -> Bools:
    """For each patient, whether that holds of their study."""
    sizes, events = np.bincount(codes)[codes], np.bincount(codes, event)[codes]
    return np.asarray((sizes < SMALLEST_ALONE) | (np.minimum(events, sizes - events) < FEWEST_EVENTS_ALONE))


def _status_by(cohort: Cohort, horizon_days: float | None) -> Ints:
    if cohort.days is None or horizon_days is None:
        return cohort.status
    return np.where(cohort.days <= horizon_days, cohort.status, 0)


def _outcome_classes(cohort: Cohort, rows: Ints, horizon_days: float | None) -> Ints:
    """Under proportional hazards a predictor's distribution depends on the time too: early events had higher risks."""
    status = _status_by(cohort, horizon_days)[rows].astype(np.intp)
    if cohort.days is None:
        return dense_rank(status)
    days, classes = np.minimum(cohort.days[rows], horizon_days or np.inf), status * _MOST_TIME_CLASSES
    for own in (own for own in rows_by_group(status) if len(own)):
        count = int(np.clip(len(own) // _SMALLEST_TIME_CLASS, 1, _MOST_TIME_CLASSES))
        cuts = np.quantile(days[own], np.arange(1, count) / count)
        cuts = cuts[np.sort(days[own]).searchsorted(cuts) >= _SMALLEST_TIME_CLASS / 2]
        classes[own] += cuts.searchsorted(days[own], side="right")
    return dense_rank(classes)


def _canonical_order(cohort: Cohort, names: list[str], rows: Ints, progress: Progress) -> Ints:
    """The variables outside the imputation come last: they only settle ties."""
    keys: list[Values] = [cohort.study, cohort.status.astype(float)]
    keys += [] if cohort.days is None else [cohort.days]
    keys += [cohort.variables[name] for name in names]
    keys += [cohort.subgroups[name] for name in sorted(cohort.subgroups)]
    keys += [cohort.variables[name] for name in sorted(cohort.variables.keys() - set(names))]
    for key in reversed(keys):
        progress.check()
        rows = rows[np.argsort(sort_key(key[rows]), kind="stable")]
    return rows


def _design(
    cohort: Cohort, names: list[str], horizon_days: float | None, label: str, rows: Ints, progress: Progress
) -> Design:
    study = np.unique(sort_key(cohort.study[rows]), return_inverse=True)[1]
    terms: list[Floats] = [np.ones(rows.size), *_outcome_terms(cohort, rows, horizon_days)]
    for name in sorted(cohort.subgroups):
        # An incomplete subgrouping may be cut from the very variable that is missing.
        if not is_missing(subgroup := cohort.subgroups[name][rows]).any():
            terms += _indicators(_level_ranks(subgroup))

    targets, classes = [], _outcome_classes(cohort, rows, horizon_days)
    for name in names:
        progress.check()
        values = cohort.variables[name][rows]
        missing = is_missing(values)
        if missing.all():
            continue
        ranks = _level_ranks(values) if isinstance(values, Categories) else np.zeros(rows.size, np.int8)
        own = _indicators(ranks) if isinstance(values, Categories) else [_standardised(sort_key(values))]
        if missing.any():
            recipients = np.flatnonzero(missing)[np.argsort(classes[missing], kind="stable")]
            spans = tuple(starmap(slice, pairwise(classes[recipients].searchsorted(np.arange(classes.max() + 2)))))
            collected = np.bincount(study, weights=~missing)[study[recipients]] > 0
            columns = range(len(terms), len(terms) + len(own))
            targets.append(
                Target(name, columns, recipients, spans, np.flatnonzero(~missing), ranks[~missing], collected)
            )
        terms += own
    targets.sort(key=lambda target: target.recipients.size)
    return Design(label, rows, study, classes, np.array(terms), tuple(targets))


def _outcome_terms(cohort: Cohort, rows: Ints, horizon_days: float | None) -> list[Floats]:
    """For each kind of event, its indicator and, with follow-up, its cumulative hazard (White and Royston 2009)."""
    status = cohort.status[rows]
    if cohort.days is None:
        return [(status == 1).astype(float)]
    horizon = np.inf if horizon_days is None else horizon_days
    days = cohort.days[rows]
    terms = []
    for cause in np.unique(status[status > 0]):
        event = (status == cause) & (days <= horizon)
        terms += [event.astype(float), _standardised(nelson_aalen(np.minimum(days, horizon), event))]
    return terms


def _standardised(values: Floats) -> Floats:
    """With 0 for a missing value, and throughout for a constant."""
    known = np.isfinite(values)
    scaled = values / (np.abs(values[known]).max(initial=0) or 1)
    if not known.any() or np.ptp(scaled[known]) < 1e-12:
        return np.zeros(values.size)
    return np.where(known, (scaled - scaled[known].mean()) / scaled[known].std(), 0)


def _level_ranks(values: Categories) -> Ints:
    """0 for the commonest level, 1 for the next, and -1 where missing."""
    known = values.codes >= 0
    _, level, counts = np.unique(sort_key(values)[known], return_inverse=True, return_counts=True)
    ranks = np.full(len(values), -1, np.int8)
    ranks[known] = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), _MOST_LEVELS)[level]
    return ranks


def _indicators(ranks: Ints) -> list[Floats]:
    return [(ranks == rank).astype(float) for rank in range(1, max(int(ranks.max()), 1) + 1)]
