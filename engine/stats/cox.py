"""Cox regression with Efron's ties for a matrix of counts; Fine-Gray regression where there is a competing event."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints
from .follow_up import FollowUp
from .newton import Fit, Likelihood, chosen, maximise
from .outcome import COMPETING
from .sums import dense_rank, gram, ratio, sum_from_bottom, sum_from_top, summing, total, weighted_sum


@dataclass(frozen=True)
class Baseline:
    """The cumulative hazard at the horizon where every term is 0, and what its variance needs. One row a fit."""

    hazard: Floats
    variance: Floats
    """With the coefficients taken as known."""
    gradient: Floats
    """Against the coefficients."""
    log_likelihood: Floats


@dataclass(frozen=True)
class _Sums:
    """Efron's sums at each time. The k-th of d tied events faces the risk set less the share k/d of those d."""

    log: Floats
    inverse: Floats
    share_inverse: Floats
    square: Floats
    share_square: Floats
    share_squared_square: Floats


class _Ties:
    """The events after the first at each time, listed once for all the steps of a fit."""

    def __init__(self, events: Floats) -> None:
        self._any, self._tied = events > 0, np.flatnonzero(events > 1)
        self._extra = events.ravel()[self._tied].astype(np.intp) - 1
        self._starts = np.cumsum(self._extra) - self._extra
        place = np.arange(1, self._extra.sum() + 1) - self._starts.repeat(self._extra)
        self._share = place / (self._extra + 1).repeat(self._extra)
        self._owner = np.arange(len(self._tied)).repeat(self._extra)

    def sums(self, at_risk: Floats, failing: Floats) -> _Sums:
        at_risk, columns = np.where(self._any, at_risk, 1.0), at_risk.shape[1]
        rest = 1 / (at_risk.take(self._tied)[self._owner] - self._share * failing.take(self._tied)[self._owner])
        shared, sums = self._share * rest, np.zeros((5, *at_risk.shape))
        np.divide(self._any, at_risk, out=sums[0])
        np.square(sums[0], out=sums[2])
        for by_time, terms in zip(sums, (rest, shared, rest * rest, shared * rest, shared * shared), strict=True):
            by_time.ravel()[self._tied] += np.bincount(self._owner, terms, len(self._tied))
        later = np.bincount(self._tied % columns, np.bincount(self._owner, np.log(rest), len(self._tied)), columns)
        return _Sums(total(np.log(at_risk)) - later, *sums)


@dataclass(frozen=True)
class _Problem:
    """What stays the same from step to step of a fit."""

    design: Floats
    weights: Floats
    observed: Floats
    """Each term's total over the events."""
    ties: _Ties
    fading: tuple[Floats, Floats] | None
    """With competing events: 1/G at each patient's own time, and G at each time of an event."""


def _cross(left: Floats, right: Floats) -> Floats:
    """From two arrays of (terms, times, fits) to their products summed over time, as (fits, terms, terms)."""
    if len(left) <= 2:
        products: Floats = np.einsum("ptb,qtb->bpq", left, right)
        return products
    return np.ascontiguousarray(left.transpose(2, 0, 1)) @ np.ascontiguousarray(right.transpose(2, 1, 0))


class Cox:
    """Designs are (patients, terms), and work best centred. One term may differ by fit: (patients, 1, fits)."""

    def __init__(self, follow_up: FollowUp, strata: Ints | None = None) -> None:
        """With a competing event, the patients of a stratum must share one G in `follow_up`."""
        outcome = follow_up.outcome
        self._follow_up, self._event = follow_up, follow_up.event
        self._stratified = strata is not None
        strata = np.zeros(len(outcome), np.intp) if strata is None else strata
        moment = strata * (len(outcome) + 1) + dense_rank(outcome.days)
        times, first = np.unique(moment[outcome.event], return_index=True)
        stratum_of_time = times // (len(outcome) + 1)
        self._an_event_at = np.flatnonzero(outcome.event)[first]
        self._days = outcome.days[self._an_event_at]
        self._stratum_start = np.searchsorted(stratum_of_time, stratum_of_time, side="left")
        self._stratum_end = np.searchsorted(stratum_of_time, stratum_of_time, side="right")
        last = np.searchsorted(times, moment, side="right") - 1
        padded = np.append(stratum_of_time, -1)
        # A patient's line: the last time faced, among those who go on or those who fail. The last line is for none.
        self._line = np.where(padded[last] == strata, last + len(times) * outcome.event, 2 * len(times))
        self._by_line = summing(self._line, 2 * len(times) + 1)
        # After a competing event a patient stays in every later risk set, fading as censoring would have.
        self._next = np.where((outcome.status == COMPETING) & (padded[last + 1] == strata), last + 1, -1)
        self._lingering = summing(self._next, len(times)) if outcome.has_competing else None

    def fit(self, design: Floats, weights: Floats, start: Floats | None = None) -> Fit:
        design = design if design.ndim == 3 else design[:, :, None]
        problems: dict[int, _Problem] = {}

        def evaluate(coefficients: Floats, columns: Ints) -> Likelihood:
            if len(columns) not in problems:
                problems.clear()
                problems[len(columns)] = self._problem(chosen(design, columns), chosen(weights, columns))
            return self._evaluate(problems[len(columns)], coefficients)[0]

        first = np.zeros((weights.shape[1], design.shape[1])) + (0 if start is None else start)
        return maximise(evaluate, first, design[:, :, 0].std(axis=0))

    def baseline(self, design: Floats, coefficients: Floats, weights: Floats) -> Baseline:
        with np.errstate(all="ignore"):
            return self._evaluate(self._problem(design[:, :, None], weights), coefficients)[1]

    def residuals(self, score: Floats, slopes: Floats, weights: Floats) -> Floats:
        """Martingale residuals times the weights, with a column for each slope.

        Times the score, they sum to the gradient of the log partial likelihood, within each stratum too.
        """
        weights = weights * np.ones(len(slopes))
        problem, hazard = self._problem(score[:, None, None], weights), weights * np.exp(score[:, None] * slopes)
        sums = problem.ties.sums(*self._at_risk_and_failing(hazard, problem))
        return np.asarray(weights * self._event[:, None] - hazard * self._exposure(sums, problem))

    def _problem(self, design: Floats, weights: Floats) -> _Problem:
        fading, event = None, self._event[:, None]
        if self._lingering is not None:
            inverse = self._follow_up.inverse_at_own_time(weights)
            fading = inverse, ratio(np.ones((1, 1)), inverse[self._an_event_at])
        observed = np.stack([weighted_sum(design[:, term] * event, weights) for term in range(design.shape[1])], axis=1)
        return _Problem(design, weights, observed, _Ties((self._by_line @ weights)[len(self._days) : -1]), fading)

    def _onwards(self, by_time: Floats) -> Floats:
        sums = sum_from_bottom(by_time)
        return sums - np.vstack([sums, np.zeros(sums.shape[1])])[self._stratum_end] if self._stratified else sums

    def _so_far(self, by_time: Floats) -> Floats:
        sums = sum_from_top(by_time)
        return sums - np.vstack([np.zeros(sums.shape[1]), sums])[self._stratum_start] if self._stratified else sums

    def _at_risk_and_failing(self, values: Floats, problem: _Problem) -> tuple[Floats, Floats]:
        going_on, failing = (self._by_line @ values)[:-1].reshape(2, len(self._days), values.shape[1])
        at_risk = self._onwards(going_on + failing)
        if problem.fading is not None and self._lingering is not None:
            at_risk = at_risk + problem.fading[1] * self._so_far(self._lingering @ (values * problem.fading[0]))
        return at_risk, failing

    def _exposure(self, sums: _Sums, problem: _Problem) -> Floats:
        """The baseline hazard that each patient has been through."""
        so_far = self._so_far(sums.inverse)
        exposure = np.vstack([so_far, so_far - sums.share_inverse, np.zeros(so_far.shape[1])]).take(self._line, axis=0)
        if problem.fading is not None and self._lingering is not None:
            exposure += problem.fading[0] * (self._lingering.T @ self._onwards(sums.inverse * problem.fading[1]))
        return exposure

    def _evaluate(self, problem: _Problem, coefficients: Floats) -> tuple[Likelihood, Baseline]:
        design = problem.design
        terms = [design[:, term] for term in range(design.shape[1])]
        hazard = terms[0] * coefficients[:, 0] if len(terms) == 1 else design[:, :, 0] @ coefficients.T
        np.exp(hazard, out=hazard)
        hazard *= problem.weights
        sums = problem.ties.sums(*self._at_risk_and_failing(hazard, problem))
        at_risk, failing = np.empty((2, len(terms), *sums.inverse.shape))
        for term, values in enumerate(terms):
            moment = hazard * values
            at_risk[term], failing[term] = self._at_risk_and_failing(moment, problem)
        exposure = self._exposure(sums, problem)
        if len(terms) == 1:
            moment *= exposure
            expected, information = total(moment)[:, None], weighted_sum(terms[0], moment)[:, None, None]
        else:
            exposure *= hazard
            expected, information = exposure.T @ design[:, :, 0], gram(design[:, :, 0], exposure)
        pull = at_risk * sums.square - failing * sums.share_square
        information -= _cross(at_risk, pull)
        information -= _cross(failing, failing * sums.share_squared_square - at_risk * sums.share_square)
        value = (problem.observed * coefficients).sum(axis=1) - sums.log
        baseline = Baseline(total(sums.inverse), total(sums.square), -pull.sum(axis=1).T, value)
        return Likelihood(value, problem.observed - expected, information), baseline


def fit_fixed_baseline(index: Floats, log_baseline: Floats, event: Floats, weights: Floats) -> Fit:
    """The b in log H(t) = baseline(t) + b·index, by the full likelihood, given the baseline at each patient's time."""
    observed = (index * event) @ weights

    def evaluate(slope: Floats, columns: Ints) -> Likelihood:
        hazard = np.exp(log_baseline[:, None] + index[:, None] * slope[:, 0])
        hazard *= chosen(weights, columns)
        return Likelihood(
            observed[columns] * slope[:, 0] - total(hazard),
            (observed[columns] - index @ hazard)[:, None],
            (index**2 @ hazard)[:, None, None],
        )

    return maximise(evaluate, np.ones((weights.shape[1], 1)), np.sqrt((index**2).mean(keepdims=True)))
