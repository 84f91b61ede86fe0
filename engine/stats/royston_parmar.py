"""Royston and Parmar's (2002) model, with proportional study baselines: log H(t) = study + x·β + spline(log t)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from ..core.arrays import Bools, Floats, Ints
from ..core.splines import royston_parmar_basis
from .disclosure import blurred_extremes
from .newton import Likelihood, maximise
from .study_terms import StudyFit
from .sums import dense_rank, ratio, sum_by_group, summing


@dataclass(frozen=True, eq=False)
class TimeSpline:
    """It is 0 at the horizon, which makes a study's intercept its log cumulative hazard there."""

    knots: Floats
    log_horizon: float

    @classmethod
    def through(cls, log_event_times: Floats, count: int, horizon: float) -> "TimeSpline":
        """Knots at evenly spaced centiles. Tied times can leave fewer than `count`.

        The outer knots are the means of the five first and the five last times, as the extremes are two patients' own.
        """
        distinct = len(np.unique(log_event_times))
        inner = np.quantile(log_event_times, np.linspace(0, 1, min(count, distinct))[1:-1])
        first, last = np.round(blurred_extremes(log_event_times), 12)
        inner = np.unique(inner[(inner > first + 1e-9) & (inner < last - 1e-9)])
        # A Weibull baseline needs no knots, but for its scale.
        return cls(np.array([first, *inner, last if last > first else first + 1]), float(np.log(horizon)))

    @property
    def at_horizon(self) -> Floats:
        return royston_parmar_basis(np.array(self.log_horizon), self.knots)

    def basis(self, log_time: Floats) -> Floats:
        return royston_parmar_basis(log_time, self.knots) - self.at_horizon

    def slopes(self, log_time: Floats) -> Floats:
        return royston_parmar_basis(log_time, self.knots, derivative=True)


def fit_royston_parmar(
    terms: Floats,
    log_time: Floats,
    event: Bools,
    study: Ints,
    centre: Ints,
    spline: TimeSpline,
    start: Floats | None = None,
) -> StudyFit:
    """Coefficients are the terms' and then the spline's.

    Each centre's intercept is profiled out: it is the log of its events over the sum of its patients' hazards.
    """
    design, centre = np.hstack([terms, spline.basis(log_time)]), dense_rank(centre)
    failed, slopes, add = event.astype(float), spline.slopes(log_time[event]), summing(centre, centre.max() + 1)
    events, observed, own = add @ failed, failed @ design, slice(terms.shape[1], None)

    def evaluate(coefficients: Floats, _: Ints) -> Likelihood:
        hazard = np.exp(design @ coefficients[0])
        exposure = add @ hazard
        hazard *= ratio(events, exposure)[centre]
        weighted = design * hazard[:, None]
        sums = add @ weighted
        # A step that makes the cumulative hazard fall at an event has no likelihood, and is halved.
        rising = slopes @ coefficients[0, own]
        value = observed @ coefficients[0] + (xlogy(events, events / exposure) - events).sum() + np.log(rising).sum()
        gradient, information = observed - sums.sum(axis=0), weighted.T @ design - ratio(sums.T, events) @ sums
        relative = slopes / rising[:, None]
        gradient[own] += relative.sum(axis=0)
        information[own, own] += relative.T @ relative
        return Likelihood(np.array([value]), gradient[None], information[None])

    if start is None:
        # A Weibull model, whose shape is about the inverse of the spread of the log event times.
        start = np.zeros(design.shape[1])
        start[own.start] = 1 / max(float(log_time[event].std()), 0.1)
    fit = maximise(evaluate, start[None], np.sqrt(np.mean(design**2, axis=0)))
    hazard = np.exp(design @ np.nan_to_num(fit.estimates[0]))
    rates = ratio(sum_by_group(study, failed), sum_by_group(study, hazard))
    return StudyFit.of(fit, design, study, np.log(np.where(rates > 0, rates, 1)), hazard * rates[study])
