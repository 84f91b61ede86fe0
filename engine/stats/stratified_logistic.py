"""Logistic regression with an intercept for each stratum, for a matrix of weights.

The intercepts are profiled out, so the coefficients compare patients only within a stratum. Plain maximum likelihood
would overstate them by about 1/n in strata of n patients, and double them in pairs. So, as conditional logistic
regression would:

- a stratum under `_FEWEST_UNADJUSTED` adds half the log of its intercept's information (Cox and Reid 1987);
- one under `_FEWEST_PROFILED` takes the likelihood of its pairs of an event and a non-event, weighted by 2/n
  (Liang 1987), which is exact for a pair.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.progress import checkpoint
from .links import LOGIT, expit
from .newton import Fit, Likelihood, chosen, maximise
from .sums import dense_rank, gram, ratio, summing, total, weighted_sum

_FEWEST_PROFILED, _FEWEST_UNADJUSTED = 10, 100
_MOST_STEPS = 50


@dataclass(frozen=True, eq=False)
class Profile:
    """At given coefficients, with a column for each set of them."""

    log_likelihood: Floats
    residuals: Floats
    """For each row. Times a term, they sum to that term's gradient, within each stratum too."""
    variances: Floats
    """Each row's weight times p(1 - p)."""
    intercepts: Floats
    """For each stratum, with the terms at their means there. 0 where it has one outcome alone."""
    pair_variances: Floats


class StratifiedLogistic:
    def __init__(self, design: Floats, event: Floats, strata: Ints, counts: Floats) -> None:
        """`design` has rows down and terms across, with no constant. `counts` are the patients in each row."""
        self._event, self._strata = event[:, None], dense_rank(strata)
        self._add = summing(self._strata, int(self._strata.max()) + 1)
        sizes = self._add @ counts
        self.design = design - (self._add @ (design * counts[:, None]) / sizes[:, None])[self._strata]
        self._profiled = (sizes >= _FEWEST_PROFILED)[:, None]
        self._adjusted = self._profiled & (sizes < _FEWEST_UNADJUSTED)[:, None]
        # The adjustment's own curvature, which is exact where the coefficients are 0.
        self._extra_information = 1 + self._adjusted / sizes[:, None]
        paired = self._add[np.flatnonzero(~self._profiled)]
        self._cases, self._controls = ((paired * event).T @ (paired * (1 - event))).nonzero()
        self._differences = self.design[self._cases] - self.design[self._controls]

    def fit(self, weights: Floats, start: Floats | None = None) -> Fit:
        intercepts = np.full((len(self._profiled), weights.shape[1]), np.nan)

        def evaluate(coefficients: Floats, columns: Ints) -> Likelihood:
            at = self.profile(coefficients, chosen(weights, columns), intercepts[:, columns])
            intercepts[:, columns] = at.intercepts
            return Likelihood(at.log_likelihood, at.residuals.T @ self.design, self._information(at))

        first = np.zeros((weights.shape[1], self.design.shape[1])) + (0 if start is None else start)
        fit = maximise(evaluate, first, self.design.std(axis=0))
        # The adjustment's curvature is approximate, which leaves the last step a little short.
        return maximise(evaluate, fit.coefficients, self.design.std(axis=0)) if self._adjusted.any() else fit

    def profile(self, coefficients: Floats, weights: Floats, start: Floats | None = None) -> Profile:
        """`coefficients` has a row for each column of the result. `start` is a guess at the intercepts."""
        predictor, strata = self.design @ coefficients.T, self._strata
        events, size = self._add @ (weights * self._event), self._add @ weights
        informative = self._profiled & (events > 0) & (events < size * (1 - 1e-12))
        own, events = weights * informative[strata], events * informative
        intercepts = LOGIT.predictor(np.where(informative, ratio(events, size), 0.5)) + np.zeros(len(coefficients))
        intercepts = intercepts if start is None else np.where(np.isfinite(start), start, intercepts)
        longest = np.full(intercepts.shape, 4.0)
        step = np.zeros(intercepts.shape)
        for _ in range(_MOST_STEPS):
            checkpoint()
            risk = expit(predictor + intercepts[strata])
            expected = own * risk
            variances = expected * (1 - risk)
            information, unexplained = self._add @ variances, events - self._add @ expected
            wanted = ratio(unexplained, information)
            if not (np.abs(wanted) > 1e-6).any():
                break
            longest = np.where(wanted * step < 0, np.abs(step) / 2, longest)
            step = np.clip(wanted, -longest, longest)
            intercepts = intercepts + step
        residuals = own * self._event - expected
        value = weighted_sum(np.log(np.maximum(np.where(self._event > 0, risk, 1 - risk), 1e-300)), own)
        if self._adjusted.any():
            adjustment = variances * (0.5 - risk) * ratio(self._adjusted, information)[strata]
            heights = np.log(np.where(self._adjusted & (information > 0), information, 1)) / 2
            # The adjustment has no peak at the intercepts, so it feels the step that they had left to take.
            value, residuals = value + total(heights + wanted * (self._add @ adjustment)), residuals + adjustment
        # The intercepts follow the coefficients.
        residuals -= variances * ratio(self._add @ residuals, information)[strata]

        cases, controls = self._cases, self._controls
        pairs = 2 * ratio(weights[cases] * weights[controls], size[strata[cases]])
        wrong = expit(predictor[controls] - predictor[cases])
        np.add.at(residuals, cases, pairs * wrong)
        np.add.at(residuals, controls, -pairs * wrong)
        value = value - (pairs * np.logaddexp(0, predictor[controls] - predictor[cases])).sum(axis=0)
        return Profile(value, residuals, variances, intercepts, pairs * wrong * (1 - wrong))

    def _information(self, at: Profile) -> Floats:
        variances = at.variances * self._extra_information[self._strata] if self._adjusted.any() else at.variances
        sums = np.stack([self._add @ (variances * term[:, None]) for term in self.design.T], axis=-1).swapaxes(0, 1)
        explained = ratio(sums, (self._add @ variances).T[:, :, None]).mT @ sums
        information: Floats = gram(self.design, variances) - explained
        return information + gram(self._differences, at.pair_variances) if len(self._cases) else information
