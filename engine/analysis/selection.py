"""Which of a cohort's patients one model is validated in, their scores, and the count of all who are left out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Bools, Categories, Floats, Ints, Variables, is_missing
from ..core.duration import Duration
from ..core.findings import InputError, refusal
from ..core.parallel import parallel_map
from ..core.progress import Progress
from ..matching.cohort import Cohort, Exclusion, Needs
from ..models.model import Model
from ..models.predict import predict
from ..models.prediction import Meaning, Prediction
from ..stats.censoring import with_censoring
from ..stats.outcome import Outcome
from ..stats.rubin import average
from ..stats.tracing import band_labels
from .blanks import missing_values, needs_with_blanks
from .horizon import Times, outcome_of
from .patients import Patients
from .plan import Options
from .results import Flow

# A model is not validated in a study where more than this share of one of its variables is missing.
MOST_MISSING = 0.5


class Sieve:
    """Leaves patients out one reason at a time, counting each under the first that applies."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._exclusions = list(cohort.exclusions)
        self.kept = np.ones(len(cohort), bool)

    def leave_out(self, patients: Bools, reason: str, *, unknown_outcome: bool = False) -> None:
        study = self._cohort.study
        counts = np.bincount(study.codes[patients & self.kept], minlength=len(study.levels)).tolist()
        self._exclusions += [
            Exclusion(study=label, reason=reason, patients=count, unknown_outcome=unknown_outcome)
            for label, count in zip(study.levels, counts, strict=True)
            if count
        ]
        self.kept = self.kept & ~patients

    def leave_out_sparse_studies(self, gaps: Mapping[str, Bools]) -> None:
        """`gaps` marks the patients who need each variable and lack it."""
        study = self._cohort.study
        sizes = np.bincount(study.codes, minlength=len(study.levels))
        for name, lacking in gaps.items():
            missing = np.bincount(study.codes[lacking], minlength=len(sizes))
            known = np.bincount(study.codes[~is_missing(self._cohort.variables[name])], minlength=len(sizes))
            sparse = missing > MOST_MISSING * sizes
            self.leave_out((sparse & (known == 0))[study.codes], f"The study has no values of {name}")
            self.leave_out(sparse[study.codes], f"The study lacks {name} in over half")

    def leave_out_incomplete(self, gaps: Mapping[str, Bools]) -> None:
        for name, lacking in gaps.items():
            self.leave_out(lacking, f"Missing {name}")

    def flow(self) -> Flow:
        read = len(self._cohort) + sum(exclusion.patients for exclusion in self._cohort.exclusions)
        return Flow(rows_read=read, exclusions=tuple(self._exclusions), analysed=int(self.kept.sum()))

    def nobody_left(self, model: str) -> InputError:
        reasons = "; ".join(dict.fromkeys(exclusion.reason for exclusion in self._exclusions))
        hint = " If a blank there means normal, give that value on the Analysis page." if "over half" in reasons else ""
        return refusal("no-patients", f"No patient of {self._cohort.dataset} is left for {model}. {reasons}.{hint}")


@dataclass(frozen=True, eq=False)
class Scored:
    """One model's patients. Everything here is in the order of `rows`."""

    model: Model
    times: Times
    rows: Ints
    """In the cohort."""
    patients: Patients
    scores: list[Floats]
    """One for each imputation."""
    points: list[Floats]
    """The same, where a risk table groups a score's points."""
    meaning: Meaning
    gaps: Mapping[str, Bools]
    """In the cohort: the patients analysed who need each variable and lack it."""
    flow: Flow
    needs: Needs
    completed: Sequence[Variables]
    stand_ins: Mapping[int, Ints]
    """For patients whom an imputed value left with no score, such as by a division by 0: the imputation to use."""

    @property
    def horizon(self) -> Duration | None:
        return self.times.window

    @property
    def complete(self) -> Bools:
        return np.equal(sum((each[self.rows] for each in self.gaps.values()), np.zeros(len(self.rows))), 0)

    def variables(self, imputation: int) -> Variables:
        """The model's own, complete."""
        values = {name: column[self.rows] for name, column in self.needs.derive(self.completed[imputation]).items()}
        sources = self.stand_ins.get(imputation, np.empty(0, int))
        for other in set(np.unique(sources).tolist()) - {imputation}:
            patients = np.flatnonzero(sources == other)
            for name, column in self.needs.derive(self.completed[other]).items():
                _numbers(values[name])[patients] = _numbers(column)[self.rows[patients]]
        return values


def _numbers(values: Floats | Categories) -> Floats | Ints:
    return values.codes if isinstance(values, Categories) else values


def score_patients(
    model: Model,
    cohort: Cohort,
    times: Times,
    imputations: Callable[[], Sequence[Variables]],
    options: Options,
    progress: Progress,
) -> Scored:
    """`imputations` gives the cohort's, and is called only if they are needed."""
    needs, sieve = needs_with_blanks(model, cohort, options.normal_values), Sieve(cohort)
    outcome = outcome_of(cohort, times.window, time_to_event=model.outcome_kind != "binary", subject=model.name)

    def prediction(variables: Variables) -> Prediction:
        return predict(model, needs.derive(variables), times.predicted_by, outcome.time_to_event)

    may_not_need = model.optional_variables or options.normal_values
    gaps = missing_values(cohort, needs, (lambda each: prediction(each).score) if may_not_need else None)
    for name, studies in needs.not_collected.items():
        sieve.leave_out(np.isin(cohort.study.levels, studies)[cohort.study.codes], f"The study has no values of {name}")
    sieve.leave_out_sparse_studies(gaps)
    if options.lost_to_follow_up == "exclude" and not outcome.time_to_event:
        sieve.leave_out(outcome.lost, "Lost to follow-up before the horizon", unknown_outcome=True)
        outcome = Outcome.yes_or_no(outcome.status)
    imputes = options.missing == "impute" and any(lacking[sieve.kept].any() for lacking in gaps.values())
    completed = imputations() if imputes else [cohort.variables]

    predictions = parallel_map(prediction, completed, progress.part(0.9, 1))
    scores = np.array([each.score for each in predictions])
    unscored = np.isnan(scores).all(axis=0)
    if unscored.any():
        sieve.leave_out_incomplete({name: unscored & gaps[name] & is_missing(completed[0][name]) for name in gaps})
        for cause, failed in predictions[0].failures.items():
            sieve.leave_out(unscored & failed, f"No prediction: {cause}")
        blank = (name for name in needs.derive(completed[0]) if name.casefold() in model.tested_for_blanks)
        sieve.leave_out_incomplete({name: unscored & is_missing(needs.derive(completed[0])[name]) for name in blank})
        sieve.leave_out(unscored, "No prediction: a derived variable could not be worked out")
    rows = np.flatnonzero(sieve.kept)
    if not len(rows):
        raise sieve.nobody_left(model.name)

    scores, points = scores[:, rows], np.array([each.points[rows] for each in predictions if each.points is not None])
    if len(points):
        points[np.isnan(scores)] = np.nan
        _borrow_scores(points)
    stand_ins = _borrow_scores(scores)
    meaning = "other_time" if times.differ else predictions[0].meaning
    patients = Patients(outcome, cohort.study, cohort.variables, cohort.subgroups)
    patients = with_scores(patients if len(rows) == len(cohort) else patients[rows], list(scores), meaning)
    patients = _with_risk_bands(patients, scores, meaning, options.risk_bands)
    gaps = {name: lacking & sieve.kept for name, lacking in gaps.items()}
    return Scored(
        model,
        times,
        rows,
        patients,
        list(scores),
        list(points),
        meaning,
        gaps,
        sieve.flow(),
        needs,
        completed,
        stand_ins,
    )


def with_scores(patients: Patients, scores: Sequence[Floats], meaning: Meaning) -> Patients:
    """With what the predictions say of them: the events to expect, and who is likelier to be lost."""
    score = average(np.clip(scores, -1e100, 1e100))
    score = np.where(np.abs(score) < 1e90, score, np.copysign(np.inf, score))
    risk = patients.outcome.link.risk(score) if meaning in ("risk", "other_time") else None
    return replace(patients, outcome=with_censoring(patients.outcome, patients.centres, score), risk=risk)


def _borrow_scores(scores: Floats) -> dict[int, Ints]:
    """Fills each gap from the next imputation that has a score, and says which that was."""
    failed, stand_ins = np.isnan(scores), {}
    for imputation in np.flatnonzero(failed.any(axis=1)).tolist():
        sources = (imputation + np.roll(failed, -imputation, axis=0).argmin(axis=0)) % len(scores)
        scores[imputation], stand_ins[imputation] = scores[sources, np.arange(len(sources))], sources
    return stand_ins


def _with_risk_bands(patients: Patients, scores: Floats, meaning: Meaning, bands: Sequence[float]) -> Patients:
    if not bands or meaning != "risk":
        return patients
    starts = sorted(set(bands))
    labels = tuple(label.strip() for label in band_labels("", [f"{100 * start:g}%" for start in starts]))
    codes = (np.searchsorted(starts, patients.outcome.link.risk(each) + 1e-12, side="right") for each in scores)
    return replace(patients, bands=[Categories(each.astype(np.int16), labels) for each in codes])
