"""Fitting a risk equation to either kind of outcome, for a matrix of counts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints
from .censoring import cox_model, kish_size
from .follow_up import Observed
from .links import LOGIT, shift_to_risk
from .logistic import fit_logistic
from .stratified_logistic import StratifiedLogistic
from .sums import weighted_sum


@dataclass(frozen=True)
class Equations:
    """Linear predictors for the risk at the horizon, one for each column of counts. NaN where the fit failed."""

    intercepts: Floats
    coefficients: Floats
    log_likelihood: Floats
    variances: Floats
    """Of the first equation's coefficients."""


class Regression(ABC):
    def __init__(self, design: Floats, observed: Observed) -> None:
        self._centre = design.mean(axis=0)
        self._design, self._observed = design - self._centre, observed

    @abstractmethod
    def fit(self, counts: Floats, start: Equations | None = None) -> Equations: ...

    @abstractmethod
    def fit_intercept(self, counts: Floats) -> Equations:
        """With the one term as an offset."""

    def design_effect(self, counts: Floats) -> float:
        """How far the likelihood overstates the information."""
        if self._observed.outcome.time_to_event:
            return 1.0
        known = self._observed.known(counts)
        return float(known.sum() / (kish_size(known, counts) or np.nan))

    def _equations(self, level: Floats, coefficients: Floats, likelihood: Floats, variances: Floats) -> Equations:
        usable = np.isfinite(level) & np.isfinite(coefficients).all(axis=1)
        intercepts = np.where(usable, level - coefficients @ self._centre, np.nan)
        return Equations(intercepts, coefficients, likelihood, variances)


class _Logistic(Regression):
    def fit(self, counts: Floats, start: Equations | None = None) -> Equations:
        design, risk = np.column_stack([np.ones(len(counts)), self._design]), self._observed.risk(counts)
        first = np.zeros((counts.shape[1], design.shape[1]))
        if start is None:
            first[:, 0] = LOGIT.predictor(np.clip(np.nan_to_num(risk), 1e-6, 1 - 1e-6))
        else:
            first += np.append(start.intercepts + start.coefficients @ self._centre, start.coefficients)
        fit = fit_logistic(design, self._observed.event, self._observed.known(counts), start=first)
        variances = np.diag(fit.covariance())[1:] * self.design_effect(counts[:, :1])
        return self._equations(fit.estimates[:, 0] + 0 * risk, fit.estimates[:, 1:], fit.log_likelihood, variances)

    def fit_intercept(self, counts: Floats) -> Equations:
        known = self._observed.known(counts)
        level = shift_to_risk(LOGIT, self._design, known, self._observed.risk(counts))
        likelihood = bernoulli_log_likelihood(self._design + level, self._observed.event, known)
        return self._equations(level, np.ones((len(level), 1)), likelihood, np.zeros(1))


def bernoulli_log_likelihood(predictors: Floats, event: Floats, weights: Floats) -> Floats:
    return weighted_sum(event[:, None] * predictors - np.logaddexp(0, predictors), weights)


class _Hazards(Regression):
    def __init__(self, design: Floats, observed: Observed, counts: Floats) -> None:
        super().__init__(design, observed)
        self._cox = cox_model(observed.outcome, counts)

    def fit(self, counts: Floats, start: Equations | None = None) -> Equations:
        fit = self._cox.fit(self._design, counts, None if start is None else start.coefficients)
        return self._with_baseline(counts, fit.estimates, np.diag(fit.covariance()))

    def fit_intercept(self, counts: Floats) -> Equations:
        return self._with_baseline(counts, np.ones((counts.shape[1], 1)), np.zeros(1))

    def _with_baseline(self, counts: Floats, coefficients: Floats, variances: Floats) -> Equations:
        baseline = self._cox.baseline(self._design, np.nan_to_num(coefficients), counts)
        # A baseline past the end of follow-up would be a guess.
        level = np.log(baseline.hazard) + 0 * self._observed.risk(counts)
        return self._equations(level, coefficients, baseline.log_likelihood, variances)


class _WithinStudies(Regression):
    """Each study has its own intercept or baseline while the coefficients are fitted.

    The one intercept of each equation is then that which makes the mean risk of all the patients right.
    """

    def __init__(self, design: Floats, observed: Observed, counts: Floats, study: Ints) -> None:
        super().__init__(design, observed)
        self._cox = cox_model(observed.outcome, counts, study) if observed.outcome.time_to_event else None
        self._logistic = StratifiedLogistic(design, observed.event, study, counts)

    def fit(self, counts: Floats, start: Equations | None = None) -> Equations:
        first = None if start is None else start.coefficients
        if self._cox:
            fit = self._cox.fit(self._logistic.design, counts, first)
        else:
            fit = self._logistic.fit(self._observed.known(counts), first)
        variances = np.diag(fit.covariance()) * self.design_effect(counts[:, :1])
        return self._with_level(counts, fit.estimates, fit.log_likelihood, variances)

    def fit_intercept(self, counts: Floats) -> Equations:
        ones, likelihood = np.ones((counts.shape[1], 1)), np.full(counts.shape[1], np.nan)
        # Only the real patients' likelihood is ever wanted.
        if counts.shape[1] == 1 and self._cox:
            likelihood = self._cox.baseline(self._logistic.design, ones, counts).log_likelihood
        elif counts.shape[1] == 1:
            likelihood = self._logistic.profile(ones, self._observed.known(counts)).log_likelihood
        return self._with_level(counts, ones, likelihood, np.zeros(1))

    def _with_level(self, counts: Floats, coefficients: Floats, likelihood: Floats, variances: Floats) -> Equations:
        observed, predictors = self._observed, self._design @ np.nan_to_num(coefficients).T
        weights = observed.with_a_risk(counts) if self._cox else observed.known(counts)
        level = shift_to_risk(observed.outcome.link, predictors, weights, observed.risk(counts))
        return self._equations(level, coefficients, likelihood, variances)


def regression(design: Floats, observed: Observed, counts: Floats, study: Ints | None = None) -> Regression:
    """Logistic regression, weighted where patients were lost; or Cox's; or Fine and Gray's.

    `counts` are the real patients in each row. With `study`, the coefficients are estimated within studies.
    """
    if study is not None:
        return _WithinStudies(design, observed, counts, study)
    return _Hazards(design, observed, counts) if observed.outcome.time_to_event else _Logistic(design, observed)
