"""The patients of one analysis, and the sets of them that are each given their own results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from ..core.arrays import Bools, Categories, Floats, Ints, Variables
from ..core.lazy import lazy
from ..core.words import listed
from ..stats.censoring import observe
from ..stats.disclosure import FEWEST_REPORTED, joined_runs
from ..stats.outcome import Outcome
from ..stats.sums import dense_rank, rows_by_group

# A study is small when it would expect fewer events, or fewer non-events, than this, and has under twice as many.
FEWEST_EXPECTED = 10
FEWEST_EVENTS_PER_PARAMETER = 10
RISK_BANDS = "Predicted risk"


@dataclass(frozen=True, eq=False)
class Patients:
    outcome: Outcome
    study: Categories
    variables: Variables = field(default_factory=dict)
    """As measured. They order the patients for resampling, and their means describe each study."""
    subgroups: Mapping[str, Categories] = field(default_factory=dict)
    bands: Sequence[Categories] = ()
    """Of predicted risk, in each imputation. Bands of the mean imputed risk would sort patients by their outcome."""
    risk: Floats | None = None
    """As predicted, where there is a model that gives one. It says how many events each study would expect."""

    def __len__(self) -> int:
        return len(self.outcome)

    def __getitem__(self, rows: Ints | Bools) -> "Patients":
        return Patients(
            self.outcome[rows],
            self.study[rows],
            {name: values[rows] for name, values in self.variables.items()},
            {name: values[rows] for name, values in self.subgroups.items()},
            [values[rows] for values in self.bands],
            None if self.risk is None else self.risk[rows],
        )

    @lazy
    def studies(self) -> list["Unit"]:
        """Each that is reported: tiny ones are joined. Empty where there is only one."""
        return list(_studies_among(self, np.ones((1, len(self)), bool), reported_studies(self.study), ""))

    @lazy
    def centres(self) -> Ints | None:
        """Each patient's own study, from 0, however tiny. None where there is only one."""
        codes = dense_rank(self.study.codes)
        return codes if codes.any() else None


@dataclass(frozen=True, eq=False)
class Unit:
    rows: Ints
    study: str = ""
    subgroup: str = ""
    pooled: bool = False
    """Whether it is one of a meta-analysis's inputs."""
    small: bool = False
    strata: Ints | None = None
    """For studies that were joined: patients are still compared only within their own."""
    members: Bools | None = None
    """For a band of imputed risk: which of the rows are in it, with the imputations down."""

    def under(self, imputation: int) -> "Unit":
        """As it is in one imputation. One that leaves it empty takes the patients of the next."""
        if self.members is None:
            return self
        inside = next(each for each in np.roll(self.members, -imputation, axis=0) if each.any())
        strata = None if self.strata is None else self.strata[inside]
        return replace(self, rows=self.rows[inside], strata=strata, members=None)

    def count(self, among: Bools | bool = True) -> int:
        """Of the rows, or those marked among them: the mean over imputations, where that varies."""
        members = np.ones((1, len(self.rows)), bool) if self.members is None else self.members
        return round(np.count_nonzero(members & among) / len(members))

    @property
    def is_whole(self) -> bool:
        return not self.study and not self.subgroup


def _natural(label: str) -> tuple[str, float, str]:
    """Study 2 comes before study 10."""
    stem = label.rstrip("0123456789")
    return stem, float(label[len(stem) :] or -1), label


def rows_by_study(study: Categories) -> dict[str, Ints]:
    """The studies that have patients."""
    every = zip(study.levels, rows_by_group(study.codes, len(study.levels)), strict=True)
    rows = {label: own for label, own in every if len(own)}
    return {label: rows[label] for label in sorted(rows, key=_natural)}


def reported_studies(study: Categories) -> dict[str, Ints]:
    return _joined(rows_by_study(study), np.zeros(len(study), np.intp))


def _joined(studies: Mapping[str, Ints], level: Ints) -> dict[str, Ints]:
    """Studies joined, in order, until each set has none or `FEWEST_REPORTED` patients at every level.

    A level that is that rare in all the studies together is passed over.
    """
    counted = np.bincount(level) >= FEWEST_REPORTED

    def too_few(labels: Sequence[str]) -> bool:
        counts = sum(np.bincount(level[studies[label]], minlength=len(counted)) for label in labels)
        return bool((counted & (counts > 0) & (counts < FEWEST_REPORTED)).any())

    sets: list[list[str]] = []
    waiting: list[str] = []
    for label in studies:
        if not too_few([label]):
            sets.append([label])
        elif not too_few(waiting := [*waiting, label]):
            sets.append(waiting)
            waiting = []
    sets.sort(key=lambda labels: (len(labels) == 1, -sum(len(studies[label]) for label in labels)), reverse=True)
    while waiting and sets and too_few(waiting):
        waiting += sets.pop(next((at for at, labels in enumerate(sets) if len(labels) > 1), 0))
    places = {label: place for place, label in enumerate(studies)}
    ordered = sorted(
        (sorted(each, key=places.__getitem__) for each in (*sets, waiting) if each), key=lambda each: places[each[0]]
    )
    return {_set_name(each): np.sort(np.concatenate([studies[label] for label in each])) for each in ordered}


def _set_name(labels: Sequence[str]) -> str:
    """With no comma, since such names are themselves listed."""
    return " + ".join(labels if len(labels) <= 4 else (*labels[:3], f"{len(labels) - 3} more"))


def observed_risk(outcome: Outcome) -> float | None:
    """None where too few were followed to the horizon."""
    risk = observe(outcome).risk(np.ones((len(outcome), 1))).item()
    return None if np.isnan(risk) else risk


def event_rate(outcome: Outcome) -> float:
    """The observed risk, or the crude share with the event where follow-up is too short to give one."""
    risk = observed_risk(outcome)
    return float(outcome.event.mean()) if risk is None else risk


def units_of(patients: Patients) -> list[Unit]:
    """The whole and each study, and then the same within each subgroup and band of risk."""
    units = [Unit(np.arange(len(patients)), pooled=not patients.studies), *patients.studies]
    studies = {unit.study: unit.rows for unit in patients.studies}
    groupings: dict[str, Sequence[Categories]] = {name: [values] for name, values in patients.subgroups.items()}
    for name, given in (groupings | ({RISK_BANDS: patients.bands} if patients.bands else {})).items():
        by_imputation = _reported_levels(given)
        joined = _joined(studies, by_imputation[0].codes.astype(np.intp) + 1)
        for code, level in enumerate(by_imputation[0].levels):
            if (inside := np.array([values.codes == code for values in by_imputation])).any():
                rows = np.flatnonzero(inside.any(axis=0))
                members, subgroup = inside[:, rows] if len(inside) > 1 else None, f"{name}: {level}"
                units.append(Unit(rows, subgroup=subgroup, pooled=not studies, members=members))
                units += _studies_among(patients, inside, joined, subgroup)
    return units


def _reported_levels(by_imputation: Sequence[Categories]) -> Sequence[Categories]:
    """A tiny level joins its neighbour. So do a few patients with no level, whom subtraction would otherwise show."""
    names = (*by_imputation[0].levels, "not known")
    counts = np.bincount(by_imputation[0].codes.astype(np.intp) % len(names), minlength=len(names))
    if not ((counts > 0) & (counts < FEWEST_REPORTED)).any():
        return by_imputation
    # The last place is that of a missing value's code, -1.
    runs = np.append(joined_runs(counts[:-1]), -1) if counts[-1] >= FEWEST_REPORTED else joined_runs(counts)
    runs[-1] = runs[-1] if counts[-1] else -1
    shown = (counts > 0) | (len(by_imputation) > 1)
    levels = tuple(listed(compress(names, shown & (runs == run)), "or") for run in range(runs.max() + 1))
    return [Categories(runs[values.codes], levels) for values in by_imputation]


def _studies_among(patients: Patients, inside: Bools, studies: Mapping[str, Ints], subgroup: str) -> Iterator[Unit]:
    """`inside` marks the subgroup's patients, with a row for each imputation or one for all.

    A study is small by its own predicted risks, scaled by the overall O/E.
    """
    if len(studies) < 2:
        return
    share, first = inside.mean(axis=0), next(each for each in inside if each.any())
    risk = np.ones(len(patients)) if patients.risk is None else patients.risk
    risk = risk * event_rate(patients.outcome[first]) / (risk[first].mean() or 1)
    for label, everyone in studies.items():
        if len(rows := everyone[share[everyone] > 0]):
            size, expected, events = (share[rows] @ each[rows] for each in (share > 0, risk, patients.outcome.event))
            fewest = max(min(expected, size - expected), min(events, size - events) / 2)
            centres = dense_rank(patients.study.codes[rows])
            members = inside[:, rows] if len(inside) > 1 else None
            strata = centres if centres.any() else None
            yield Unit(rows, label, subgroup, True, bool(fewest < FEWEST_EXPECTED), strata, members)
