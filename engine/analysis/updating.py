"""Updating a model to a whole data set: the new equations, their scores, their optimism and the advice."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from ..core.arrays import Floats
from ..core.estimate import Estimate, NotEstimable, Result
from ..core.parallel import parallel_map
from ..core.progress import Progress
from ..models.predict import design
from ..models.updating import recalibrated, refitted, retimed
from ..stats.cells import Cells, Line
from ..stats.meta.one_stage import Working
from ..stats.regression import Equations
from ..stats.resampling import share_of
from ..stats.rubin import average, combine
from ..stats.smoothing import FEWEST_TO_SMOOTH
from ..stats.study_effects import fit_level
from .closed_test import Ladder, closed_test, ladder
from .evidence import resampler_for
from .one_stage import study_scores
from .optimism import Differences, Optimism, keeping_ranks, mean_optimism, resample_updates
from .patients import FEWEST_EVENTS_PER_PARAMETER, observed_risk
from .performance import Key, Variant
from .refitting import Terms, estimable_terms, fit_updates, spline_of
from .results import Update, UpdateAdvice
from .scoring import Reading, Request, Scoring
from .selection import Scored

_FITTED_LEVEL = ("oe", "citl")
# Harrell's centiles for the knots of the flexible update, and the events from which it has four.
_THREE_KNOTS, _FOUR_KNOTS, _EVENTS_FOR_FOUR = (0.1, 0.5, 0.9), (0.05, 0.35, 0.65, 0.95), 100


@dataclass(frozen=True)
class Updated:
    readings: tuple[Reading, ...] = ()
    """Of the original's scores."""
    scorings: tuple[Scoring, ...] = ()
    """For the variants that order the patients differently."""
    updates: tuple[Update, ...] = ()
    optimism: dict[Variant, dict[str, Optimism]] = field(default_factory=dict)
    advice: UpdateAdvice | None = None


@dataclass(frozen=True)
class _Imputation:
    equations: dict[Variant, Equations]
    scores: dict[Variant, Floats]
    """Of the updates that are more than a line through the original's."""
    ladder: Ladder
    differences: list[tuple[Variant, Differences]]


def update(scored: Scored, key: Key, request: Request, progress: Progress) -> Updated:
    updater = _Updater(scored, request)
    count, resamples = len(scored.scores), request.options.optimism_resamples
    within = progress if count == 1 else progress.silent()
    fits = parallel_map(lambda k: updater.fit(k, within), range(count), progress, len(scored.rows))
    readings, scorings, updates, optimism = [], [], [], {}
    for variant in request.options.variants[1:]:
        if not all(variant in fit.equations for fit in fits):
            updates.append(Update(variant=variant, model=None, note=updater.why_not(variant)))
            continue
        equations = [fit.equations[variant] for fit in fits]
        scores = [
            fit.scores[variant] if variant in fit.scores else _line(each)(original)[:, 0]
            for fit, each, original in zip(fits, equations, scored.scores, strict=True)
        ]
        shift = updater.to_average_study(variant, scores)
        equations = [replace(each, intercepts=each.intercepts + shift) for each in equations]
        updates.append(updater.describe(variant, equations))
        optimism[variant] = mean_optimism([each for fit in fits for own, each in fit.differences if own == variant])
        if equations[0].coefficients.size == 1:
            # The slope's interval is then the coefficient's own, and its optimism a ratio that has no finite mean.
            optimism[variant]["slope"] = Optimism(0.0, resamples)
        reading = Reading(key.replace(variant=variant, evaluation="apparent"), (), updater.fitted_measures(variant))
        if variant not in fits[0].scores and all(each.coefficients > 0 for each in equations):
            optimism[variant] = keeping_ranks(optimism[variant], resamples)
            readings.append(replace(reading, lines=[_line(each) for each in equations]))
        else:
            points = scored.points if variant == "flexible" else ()
            scorings.append(Scoring([each + shift for each in scores], (reading,), points=points))
    advice = closed_test([fit.ladder for fit in fits])
    return Updated(tuple(readings), tuple(scorings), tuple(updates), optimism, advice)


def _line(equations: Equations) -> Line:
    return Line(equations.intercepts, equations.coefficients[:, 0])


def _knots(score: Floats, events: int) -> Floats:
    """Rounded, so that they can be printed and none is a patient's own score. Empty where no curve can be fitted."""
    distinct = np.unique(finite := score[np.isfinite(score)])
    if len(distinct) < FEWEST_TO_SMOOTH:
        return np.empty(0)
    centiles = _FOUR_KNOTS if events >= _EVENTS_FOR_FOUR else _THREE_KNOTS
    decimals = 1 - int(np.floor(np.log10(np.ptp(np.quantile(distinct, (0.1, 0.9))))))
    tried = (np.unique(np.quantile(values, centiles).round(decimals)) for values in (finite, distinct))
    return next((knots for knots in tried if len(knots) > 2), np.empty(0))


class _Updater:
    def __init__(self, scored: Scored, request: Request) -> None:
        self._scored, self._request, options = scored, request, request.options
        patients = scored.patients
        self._outcome = replace(patients.outcome, study=patients.centres if patients.studies else None)
        self._resampler = resampler_for(patients, scored.scores[0], options.seed, "optimism")
        first = design(scored.model, scored.variables(0))
        self._names, self._kept = first.names, estimable_terms(first.matrix, self._outcome.study)
        self._knots = _knots(scored.scores[0], self._outcome.limiting_events) if options.flexible else np.empty(0)
        together = np.hstack([first.matrix[:, self._kept], spline_of(scored.scores[0], self._knots)])
        self._combined = estimable_terms(together, self._outcome.study)
        self._by_rates = options.intercept_update == "rate_shift" and scored.meaning == "risk"
        self._rate = scored.model.derivation.event_rate if self._by_rates else None
        self._level_chi_squared = _chi_squared(self._study_levels(scored.scores)) if patients.studies else None

    def fit(self, imputation: int, progress: Progress) -> _Imputation:
        scored, outcome, score = self._scored, self._outcome, self._scored.scores[imputation]
        with np.errstate(all="ignore"):
            terms: dict[Variant, Terms] = {}
            spline, combined = spline_of(score, self._knots), None
            if len(self._knots):
                terms["flexible"] = Terms(spline, outcome, score)
            if self._kept.any():
                matrix = design(scored.model, scored.variables(imputation)).matrix[:, self._kept]
                terms["refit"] = Terms(matrix, outcome)
                if self._combined.sum() > self._kept.sum():
                    both = Terms(np.hstack([matrix, spline])[:, self._combined], outcome)
                    combined = both.fit(both.counts)
            shiftable = scored.meaning != "rank"
            fitted = fit_updates(Cells(score, outcome), terms, shiftable=shiftable, derivation_rate=self._rate)
            scores = {
                variant: each.predictor(fitted.equations[variant])[each.row_of]
                for variant, each in terms.items()
                if variant in fitted.equations
            }
            rungs = ladder(fitted, combined, self._level_chi_squared, gives_risk=scored.meaning == "risk")
        share = share_of(imputation, len(scored.scores), self._request.options.optimism_resamples)
        differences = resample_updates(fitted, self._resampler, share, self._request, progress)
        return _Imputation(fitted.equations, scores, rungs, differences)

    def _study_levels(self, scores: Sequence[Floats]) -> Working | None:
        patients = self._scored.patients
        level = fit_level(study_scores(patients, patients.studies, Scoring(scores, ())))
        return level.citl.working if level else None

    def to_average_study(self, variant: Variant, scores: Sequence[Floats]) -> float:
        """What takes the intercept from all these patients together to the random-effects mean of the studies' own."""
        if not self._scored.patients.studies or self._is_by_rates(variant):
            return 0.0
        levels = self._study_levels(scores)
        return levels.pooled().mean if levels else 0.0

    def _is_by_rates(self, variant: Variant) -> bool:
        return variant == "intercept" and self._rate is not None

    def fitted_measures(self, variant: Variant) -> tuple[str, ...]:
        if variant == "intercept":
            return () if self._is_by_rates(variant) else _FITTED_LEVEL
        return (*_FITTED_LEVEL, "slope")

    def why_not(self, variant: Variant) -> str:
        if variant == "intercept" and self._scored.meaning == "rank":
            return "A score with no risk has no intercept to update."
        if variant == "flexible" and not len(self._knots):
            return "The model gives too few different predictions to fit a curve to."
        if variant == "refit" and not self._kept.any():
            return "The model has no terms that vary among these patients, so there is nothing to refit."
        if observed_risk(self._outcome) is None:
            return "Too few patients were followed to the horizon."
        return "There are too few events, the predictions are all alike, or a term separates the outcomes perfectly."

    def describe(self, variant: Variant, equations: Sequence[Equations]) -> Update:
        """The equation to publish is the mean over the imputations."""
        scored, over_time = self._scored, self._outcome.time_to_event
        old = (
            retimed(scored.model, scored.horizon) if scored.meaning == "other_time" and scored.horizon else scored.model
        )
        intercept = float(average(np.concatenate([each.intercepts for each in equations])))
        variances = average(np.array([each.variances for each in equations]))
        pooled = combine(np.concatenate([each.coefficients for each in equations]), variances)
        limits = zip(pooled.mean, np.sqrt(pooled.variance), pooled.margin(self._request.options.level), strict=True)
        estimates = (Estimate(value=b, se=se, lower=b - margin, upper=b + margin) for b, se, margin in limits)
        level = "Log baseline hazard" if over_time else "Intercept"
        rows: list[tuple[str, Result]] = [
            (f"{level} (change)" if variant == "intercept" else level, Estimate(value=intercept))
        ]
        if variant == "refit":
            where = "within a study" if scored.patients.studies else "here"
            aliased = NotEstimable(
                reason=f"It does not vary {where}, or follows from the other terms, and was dropped."
            )
            rows += [
                (name, next(estimates) if kept else aliased) for name, kept in zip(self._names, self._kept, strict=True)
            ]
            coefficients = np.full(len(self._kept), np.nan)
            coefficients[self._kept] = pooled.mean
            model = refitted(old, intercept, coefficients, scored.horizon, over_time)
        else:
            knots = self._knots.tolist() if variant == "flexible" else []
            names = ["Factor on the linear predictor", *(f"Spline term {j}" for j in range(1, len(knots) - 1))]
            rows += zip(names, estimates, strict=True) if variant != "intercept" else []
            horizon = scored.horizon if scored.meaning == "other_time" else scored.times.predicted_by
            model = recalibrated(old, intercept, pooled.mean, horizon, over_time, knots)
        return Update(
            variant=variant,
            model=model,
            coefficients=tuple(rows),
            note=self._cautions(variant, 1 if variant == "intercept" else 1 + len(pooled.mean)),
            by_rates=self._is_by_rates(variant),
            within_studies=bool(scored.patients.studies) and not self._is_by_rates(variant),
        )

    def _cautions(self, variant: Variant, parameters: int) -> str:
        events, cautions = self._outcome.limiting_events, []
        if events < FEWEST_EVENTS_PER_PARAMETER * parameters:
            cautions.append(
                f"Only {events / parameters:.1f} events for each parameter: this update may well be overfitted."
            )
        if variant == "intercept" and self._by_rates and self._rate is None:
            cautions.append("The model sheet gives no derivation event rate, so the intercept was fitted.")
        return " ".join(cautions)


def _chi_squared(levels: Working | None) -> float:
    """On 1 df, with the P value of a t test that the studies' mean level is 0.

    Only the part of its variance that lies between studies is estimated, which sets the df (Satterthwaite 1946).
    """
    if levels is None:
        return np.nan
    fit, variances = levels.pooled(), levels.variances[np.isfinite(levels.values)]
    estimated = 1 - 1 / (1 / variances).sum() / fit.variance
    df = max(len(variances) - 1, 1) / max(estimated**2, 1e-6)
    tail = special.stdtr(df, -abs(fit.mean) / fit.variance**0.5)
    return float(special.ndtri(tail) ** 2) if tail > 1e-300 else fit.mean**2 / fit.variance
