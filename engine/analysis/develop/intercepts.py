"""The four ways to set the intercept in a new study. They serve developed and published models alike."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.estimate import Estimate, NotEstimable, Result
from ...stats.censoring import observe
from ...stats.links import shift_to_risk
from ...stats.meta.one_stage import Tabulated, Working, fit_one_stage, posterior
from ...stats.outcome import Outcome
from ...stats.rubin import average, combine
from ...stats.scales import critical_value
from ...stats.study_effects import StudyScores, level_gradients, shifts_around
from ..patients import Unit, observed_risk
from ..scoring import Scoring
from .groups import study_numbers
from .options import Strategy, StrategyOptions
from .results import Development, StudyIntercept

_NO_RATE = NotEstimable(reason="Too few in this study were followed to the horizon, so it has no event rate.")
_SHRUNKEN = "Shrunken towards the mean of the studies, as this one has few events."
_HALF_AN_EVENT = "Every patient here had the same outcome, so half a patient was given the other."


def estimate(value: float, variance: float, level: float, note: str = "") -> Estimate:
    se = float(np.sqrt(variance))
    margin = critical_value(level) * se
    return Estimate(value=value, se=se, lower=value - margin, upper=value + margin, note=note)


@dataclass(frozen=True, eq=False)
class Scored:
    """Patients with the model's linear predictors, one array for each imputation."""

    outcome: Outcome
    scores: Sequence[Floats]
    log_hazards: Sequence[Floats] | None = None
    """Cumulative, at each patient's own time. Only a model with a whole baseline curve has them."""

    @classmethod
    def of(cls, outcome: Outcome, scoring: Scoring) -> "Scored":
        return cls(outcome, scoring.scores, [each.log_hazard + each.index for each in scoring.baselines] or None)

    def __getitem__(self, rows: Ints) -> "Scored":
        hazards = self.log_hazards and [each[rows] for each in self.log_hazards]
        return Scored(self.outcome[rows], [each[rows] for each in self.scores], hazards)

    def likelihoods(self, study: Ints) -> tuple[Floats, Floats]:
        """A grid of shifts, and the gradient there of each study's log-likelihood in each imputation."""
        count = int(study.max()) + 1
        parts = [StudyScores(self.outcome, scores, study, study, count) for scores in self.scores]
        shifts = shifts_around(parts[0])
        with np.errstate(all="ignore"):
            if self.log_hazards is None:
                return shifts, np.array([level_gradients(part, shifts)[0] for part in parts])
            exposures = np.array([np.bincount(study, np.exp(each)) for each in self.log_hazards])
            return shifts, np.bincount(study, self.outcome.event)[:, None] - exposures[:, :, None] * np.exp(shifts)


def local_intercept(study: Scored, level: float) -> Result:
    """What to add to the linear predictor, by maximum likelihood. With no baseline curve, it matches the rate."""
    if study.log_hazards is None:
        return _rubin([_matching_the_rate(study.outcome, scores) for scores in study.scores], level)
    events = int(study.outcome.event.sum())
    counted, note = (events, "") if events else (0.5, _HALF_AN_EVENT)
    with np.errstate(divide="ignore"):
        shifts = np.log(counted / np.array([np.exp(log_hazard).sum() for log_hazard in study.log_hazards]))
    return _rubin([_Shift(shift, 1 / counted, note) for shift in shifts], level)


def rate_intercept(study: Scored, level: float) -> Result:
    """What to add so that the mean linear predictor is that of the observed risk."""
    shifts = []
    for scores in study.scores:
        finite = np.isfinite(scores)
        mean = np.full(len(scores), scores[finite].mean() if finite.any() else np.nan)
        shifts.append(_matching_the_rate(study.outcome, mean))
    return _rubin(shifts, level)


@dataclass(frozen=True)
class _Shift:
    value: float
    variance: float
    note: str = ""


def _matching_the_rate(outcome: Outcome, scores: Floats) -> _Shift:
    """For a yes-or-no outcome this is the maximum likelihood estimate. Risks of exactly 0 or 1 cannot be moved."""
    finite = np.isfinite(scores)
    if not finite.any():
        return _Shift(np.nan, np.nan)
    outcome, scores = outcome[finite], scores[finite, None]
    observed, ones, link = observe(outcome), np.ones((len(outcome), 1)), outcome.link
    weights = ones if outcome.time_to_event else observed.known(ones)
    rate, variance, note = observed.risk(ones), observed.risk_variance(ones)[0], ""
    if rate[0] < 1e-12 or rate[0] > 1 - 1e-12:
        half = 0.5 / len(outcome)
        rate, variance, note = np.clip(rate, half, 1 - half), half / len(outcome), _HALF_AN_EVENT
    with np.errstate(all="ignore"):
        shift = shift_to_risk(link, scores, weights, rate)
        gradient = (link.gradient(link.risk(scores + shift)) * weights).sum() / weights.sum()
        weighted = outcome.time_to_event or outcome.lost.any()
        return _Shift(shift[0], variance / gradient**2 if weighted else 1 / (len(outcome) * gradient), note)


def _rubin(shifts: Sequence[_Shift], level: float) -> Result:
    within = np.mean([[shift.variance] for shift in shifts], axis=0)
    combined = combine(np.array([[shift.value] for shift in shifts]), within)
    if not np.isfinite(combined.mean + combined.variance).all():
        return _NO_RATE
    return estimate(combined.mean[0], combined.variance[0], level, shifts[0].note)


def shrunken_intercept(study: Scored, mean: float, tau: float, level: float) -> Result:
    """What to add for a small study: its posterior mean, where studies need `mean` on average and differ by `tau`."""
    shifts, gradients = study.likelihoods(np.zeros(len(study.outcome), np.intp))
    value, variance = posterior(Tabulated(shifts, average(gradients)), mean, tau**2)
    return estimate(value.item(), variance.item(), level, _SHRUNKEN)


@dataclass(frozen=True, eq=False)
class Intercepts:
    """Of every study, with what each gives to their random-effects mean."""

    studies: Sequence[StudyIntercept]
    working: Working
    level: float

    def without(self, names: Collection[str]) -> Development:
        kept = np.array([each.study not in names for each in self.studies])
        studies = tuple(each for each in self.studies if each.study not in names)
        mean: Result = NotEstimable(reason="No other study has an intercept.")
        tau, known = None, kept & np.isfinite(self.working.values)
        if known.any():
            fit = Working(self.working.values[known], self.working.variances[known]).pooled()
            mean, tau = estimate(fit.mean, fit.variance, self.level), fit.tau_squared**0.5 if known.sum() > 1 else None
        n, events = sum(each.n for each in studies), sum(each.events for each in studies)
        return Development(n=n, events=events, intercepts=studies, average=mean, tau=tau)


def fit_intercepts(scored: Scored, studies: Sequence[Unit], own: Sequence[Result | None], level: float) -> Intercepts:
    """`own` are the studies' own intercepts. Where any is None, a random-intercept model gives it one, and the mean."""
    estimates = [(each.value, (each.se or 0) ** 2) if isinstance(each, Estimate) else (np.nan, np.nan) for each in own]
    working, results = Working(*np.array(estimates).T), [each or _NO_RATE for each in own]
    if None in own and (fit := fit_one_stage(*scored.likelihoods(study_numbers(studies)))):
        working, pairs = fit.working, zip(own, fit.shrunken, fit.shrunken_variances, strict=True)
        results = [each or estimate(value, variance, level, _SHRUNKEN) for each, value, variance in pairs]
    described = []
    for study, result, given in zip(studies, results, own, strict=True):
        outcome = scored.outcome[study.rows]
        described.append(
            StudyIntercept(
                study=study.study,
                rate=observed_risk(outcome),
                result=result,
                shrunken=given is None,
                n=len(outcome),
                events=int(outcome.event.sum()),
            )
        )
    return Intercepts(described, working, level)


@dataclass(frozen=True)
class Choices:
    """The intercept that each strategy gives one study."""

    intercepts: dict[Strategy, Result]
    neighbour: str = ""
    neighbour_named: bool = False


def choose_intercepts(
    unit: Unit,
    study: Scored,
    base: float,
    others: Development,
    options: StrategyOptions,
    level: float,
) -> Choices:
    """`base` is the intercept that the study's scores already hold."""
    nearest = _nearest(study.outcome, others.intercepts, options.neighbours.get(unit.study, ""))

    def local() -> Result:
        if unit.small and isinstance(others.average, Estimate) and others.tau is not None:
            return shrunken_intercept(study, others.average.value - base, others.tau, level)
        return local_intercept(study, level)

    ways: dict[Strategy, Callable[[], Result]] = {
        "local": lambda: _moved(local(), base),
        "local_rate": lambda: _moved(rate_intercept(study, level), base),
        "average": lambda: others.average,
        "nearest": lambda: nearest.intercepts["nearest"],
    }
    intercepts = {strategy: ways[strategy]() for strategy in options.chosen}
    return replace(nearest, intercepts=intercepts) if "nearest" in intercepts else Choices(intercepts)


def _moved(result: Result, by: float) -> Result:
    if not isinstance(result, Estimate) or result.lower is None or result.upper is None:
        return result
    return result.replace(value=result.value + by, lower=result.lower + by, upper=result.upper + by)


def _nearest(outcome: Outcome, others: Sequence[StudyIntercept], named: str) -> Choices:
    if named:
        absent = NotEstimable(reason=f"Its neighbour, {named}, has no intercept of its own here. Choose another.")
        return Choices({"nearest": next((each.result for each in others if each.study == named), absent)}, named, True)
    rate = observed_risk(outcome)
    rated = [each for each in others if isinstance(each.result, Estimate) and each.rate is not None]
    # A shrunken intercept says more of the other studies than of its own.
    rated = [each for each in rated if not each.shrunken] or rated
    if rate is None or not rated:
        return Choices({"nearest": _NO_RATE if rate is None else NotEstimable(reason="No other study has a rate.")})
    closest = min(rated, key=lambda each: (round(abs((each.rate or 0) - rate), 12), each.study))
    return Choices({"nearest": closest.result}, closest.study)
