"""One development: terms, fit and selection, from the patients given and no others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np

from ...core.arrays import Floats, Variables
from ...core.findings import InputError, refusal
from ...core.progress import Progress
from ...core.words import listed
from ...stats.newton import Fit
from ...stats.royston_parmar import TimeSpline, fit_royston_parmar
from ...stats.rubin import Combined, average, between_covariance, combine
from ...stats.study_terms import StudyFit, fit_logistic_by_study
from ...stats.sums import dense_rank
from ..patients import Patients, Unit
from ..refitting import estimable_terms
from .groups import study_numbers
from .intercepts import Scored, estimate, fit_intercepts
from .options import DevelopOptions
from .results import Coefficient, Development, Dropped
from .selection import weakest
from .terms import Candidate, candidates, term_values

# Past this, a term's squares would overflow.
_LARGEST_MEAN = 1e100


@dataclass(frozen=True, eq=False)
class Fitted:
    development: Development
    terms: tuple[Candidate, ...]
    coefficients: Floats
    centres: Floats
    spline: TimeSpline | None
    spline_coefficients: Floats
    parameters: int
    """Before selection."""
    index: Floats
    """Each patient's, in the first imputation."""


@dataclass(frozen=True, eq=False)
class _Estimates:
    """By Rubin's rules."""

    values: Floats
    """The terms' coefficients, then the baseline's."""
    covariance: Floats
    intercepts: Combined


def fit_model(
    patients: Patients,
    studies: Sequence[Unit],
    completed: Sequence[Variables],
    options: DevelopOptions,
    level: float,
    progress: Progress,
) -> Fitted:
    """`completed` has the predictors of each imputation. Raises `InputError` where they cannot support the model."""
    regression = _Regression(
        patients, studies, completed, candidates(options, patients.variables), options.baseline_knots
    )
    terms, estimates, dropped = _select(regression, options, progress)
    coefficients, baseline = np.split(estimates.values, [len(terms)])
    own = [
        None if study.small or np.isnan(variance) else estimate(value, variance, level)
        for study, value, variance in zip(
            studies, estimates.intercepts.mean, estimates.intercepts.variance, strict=True
        )
    ]
    scored = regression.scored(terms, coefficients, baseline, every_imputation=None in own)
    development = fit_intercepts(scored, studies, own, level).without([])
    development = development.replace(
        coefficients=tuple(
            Coefficient(
                term=term.label,
                predictor=term.effect.name,
                variables=term.effect.variables,
                result=estimate(value, variance, level),
            )
            for term, value, variance in zip(terms, coefficients, np.diag(estimates.covariance), strict=False)
        ),
        dropped=dropped,
        notes=regression.notes(options),
    )
    centres, parameters = regression.centres_of(terms), len(regression.distinct_terms)
    return Fitted(development, terms, coefficients, centres, regression.spline, baseline, parameters, scored.scores[0])


def _select(
    regression: "_Regression", options: DevelopOptions, progress: Progress
) -> tuple[tuple[Candidate, ...], _Estimates, tuple[Dropped, ...]]:
    terms, start, dropped = regression.distinct_terms, None, list[Dropped]()
    while terms:
        estimates, own = regression.fit(terms, start, progress), slice(len(terms))
        gone = options.backward and weakest(
            terms, estimates.values[own], estimates.covariance[own, own], options.removal_p
        )
        if not gone:
            return terms, estimates, tuple(dropped)
        dropped.append(gone)
        places = [place for place, term in enumerate(terms) if term.effect.name == gone.predictor]
        start = np.delete(estimates.values, places)
        terms = tuple(term for term in terms if term.effect.name != gone.predictor)
    raise refusal(
        "no-predictor-left",
        "No predictor is left in the model: each was dropped by selection or does not vary within a study. "
        "Choose other predictors, or keep some regardless.",
    )


class _Regression:
    """Coefficients are estimated within studies, however small, so a study's mean of a predictor has no say in them."""

    def __init__(
        self,
        patients: Patients,
        studies: Sequence[Unit],
        completed: Sequence[Variables],
        terms: tuple[Candidate, ...],
        knots: int,
    ) -> None:
        self._outcome, self._completed, self._terms = patients.outcome, completed, terms
        self._study, self._centre = study_numbers(studies), dense_rank(patients.study.codes)
        events, sizes = np.bincount(self._centre, self._outcome.event), np.bincount(self._centre)
        informative = ((events > 0) & ((events < sizes) | self._outcome.time_to_event))[self._centre]
        if not informative.any():
            raise refusal("no-events", "No study has patients with and without the event, so no model can be fitted.")
        self._log_time = np.log(self._outcome.positive_days) if self._outcome.time_to_event else np.empty(0)
        self.spline = self._time_spline(knots) if self._outcome.time_to_event else None

        first = term_values(terms, completed[0], len(patients))
        later = (term_values(terms, each, len(patients)).mean(axis=0) for each in completed[1:])
        self._centres = average(np.array([first.mean(axis=0), *later]))
        if huge := {term.effect.name for term in compress(terms, ~(np.abs(self._centres) < _LARGEST_MEAN))}:
            raise refusal("unusable-term", f"Some values of {listed(sorted(huge))} are too extreme. Check the data.")
        self._first = first - self._centres
        kept = estimable_terms(self._first[informative], self._centre[informative])
        self.distinct_terms = tuple(compress(terms, kept))

    def _time_spline(self, knots: int) -> TimeSpline:
        log_event_times = self._log_time[self._outcome.event]
        if not np.ptp(log_event_times):
            message = "Every event came at one time, so there is no baseline hazard to fit. Use a yes-or-no outcome."
            raise refusal("one-event-time", message)
        return TimeSpline.through(log_event_times, knots, self._outcome.horizon)

    def notes(self, options: DevelopOptions) -> tuple[str, ...]:
        used = {term.effect.name for term in self._terms}
        lost = [each.name for each in options.predictors if each.name not in used]
        lost += [term.label for term in self._terms if term not in self.distinct_terms]
        notes = []
        if lost:
            cause = "for not varying within a study or for repeating other terms"
            notes.append(f"Left out of the model, {cause}: {listed(lost, most=8)}.")
        if self.spline and len(self.spline.knots) < options.baseline_knots:
            notes.append(f"Tied event times left the baseline {len(self.spline.knots)} distinct knots.")
        return tuple(notes)

    def _places(self, terms: Sequence[Candidate]) -> list[int]:
        return [self._terms.index(term) for term in terms]

    def centres_of(self, terms: Sequence[Candidate]) -> Floats:
        return self._centres[self._places(terms)]

    def _designs(self, terms: Sequence[Candidate]) -> Iterator[Floats]:
        """One imputation at a time: twenty of a large cohort would not fit in memory."""
        yield self._first if terms == self._terms else self._first.T[self._places(terms)].T
        for variables in self._completed[1:]:
            yield term_values(terms, variables, len(self._outcome)) - self.centres_of(terms)

    def fit(self, terms: Sequence[Candidate], start: Floats | None, progress: Progress) -> _Estimates:
        fits = []
        for design in self._designs(terms):
            progress.check()
            fits.append(fit := self._maximise(design, start))
            if not fit.terms.converged[0]:
                raise self._no_maximum(terms, fit.terms, design)
            start = fit.terms.coefficients[0]
        values = np.array([fit.terms.coefficients[0] for fit in fits])
        covariance = np.mean([fit.terms.covariance() for fit in fits], axis=0) + between_covariance(values)
        intercepts = combine(
            np.array([fit.intercepts for fit in fits]), np.mean([fit.variances for fit in fits], axis=0)
        )
        return _Estimates(average(values), covariance, intercepts)

    def _maximise(self, design: Floats, start: Floats | None) -> StudyFit:
        event = self._outcome.event
        if self.spline is None:
            return fit_logistic_by_study(design, event.astype(float), self._study, self._centre, start)
        return fit_royston_parmar(design, self._log_time, event, self._study, self._centre, self.spline, start)

    def _no_maximum(self, terms: Sequence[Candidate], fit: Fit, design: Floats) -> InputError:
        effects = np.abs(fit.coefficients[0, : len(terms)]) * np.ptp(design, axis=0)
        if effects.max(initial=0) < 10:
            return refusal("no-fit", "The model cannot be fitted: there are too few events for its terms and baseline.")
        term = terms[int(effects.argmax())]
        return refusal(
            "separation",
            f"The model cannot be fitted, because the term “{term.label}” separates the patients with the event from "
            f"those without, as when a rare level has no events. Merge levels of {term.effect.name}, or leave it out.",
            subject=term.effect.name,
        )

    def scored(
        self, terms: Sequence[Candidate], coefficients: Floats, baseline: Floats, *, every_imputation: bool
    ) -> Scored:
        """The patients under these coefficients, with no intercept."""
        scores = [design @ coefficients for design in islice(self._designs(terms), None if every_imputation else 1)]
        if self.spline is None:
            return Scored(self._outcome, scores)
        curve = self.spline.basis(self._log_time) @ baseline
        return Scored(self._outcome, scores, [score + curve for score in scores])
