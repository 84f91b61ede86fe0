"""A one-stage random-effects model: each study's own likelihood, with θ ~ N(μ, τ²) between studies.

A study with few events has no usable estimate and variance: it may have no estimate at all, and one that had more
events by chance would get more weight. So each study is given the *working value* y and variance v for which a normal
likelihood N(y | θ, v) has the same posterior mean and variance as its real one (expectation propagation, Minka 2001).
The model's estimating equations depend on those two moments alone. Pooling the working values as if they were
estimates therefore solves them, and the rest of the meta-analysis needs no patients. In a large study they are its own
estimate and variance.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial

from ...core.arrays import Bools, Floats
from ...core.progress import checkpoint
from ..rubin import average, between_covariance
from ..sums import ratio
from .univariate import RandomEffectsMean, random_effects_mean

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(21)
_MOST_ROUNDS = 30
# The moments' rounding errors would swamp a narrower prior's effect on them, or a weaker likelihood's.
_LEAST_PRIOR_VARIANCE, _LEAST_INFORMATION = 0.03**2, 1e-4


class Tabulated:
    """One smooth function for each study, from its values on a grid. It is constant beyond the grid."""

    def __init__(self, grid: Floats, table: Floats) -> None:
        """`table` has studies down and the even grid across. A monotone row gives a monotone function."""
        self.grid, self.table, step = grid, table, grid[1] - grid[0]
        # Cubic pieces, with the harmonic mean of two secants as the slope where they meet (Fritsch and Butland 1984).
        secants = np.diff(table) / step
        before, after = np.hstack([secants[:, :1], secants]), np.hstack([secants, secants[:, -1:]])
        slopes = np.sign(before) * ratio(2 * np.maximum(before * after, 0), np.abs(before + after))
        left, bend = slopes[:, :-1], slopes[:, :-1] + slopes[:, 1:] - 2 * secants
        cubics = np.array([table[:, :-1], left, (secants - left - bend) / step, bend / step**2])
        integrals = polynomial.polyint(cubics)
        areas = polynomial.polyval(step, integrals)
        integrals[0] = areas.cumsum(axis=1) - areas
        self._pieces = {-1: integrals, 0: cubics, 1: polynomial.polyder(cubics)}

    def __call__(self, at: Floats, derivative: int = 0) -> Floats:
        """`at` has a row for each study. A `derivative` of -1 is the integral."""
        inside = np.clip(at, self.grid[0], self.grid[-1])
        piece = np.minimum(self.grid.searchsorted(inside, "right") - 1, len(self.grid) - 2)
        coefficients = self._pieces[derivative][:, np.arange(len(at))[:, None], piece]
        values = np.asarray(polynomial.polyval(inside - self.grid[piece], coefficients, tensor=False))
        return values + self(inside) * (at - inside) if derivative < 0 else values


@dataclass(frozen=True, eq=False)
class Working:
    """Each study's working value and variance. NaN for one that says nothing of θ."""

    values: Floats
    variances: Floats

    def scaled(self, factor: float) -> "Working":
        return Working(self.values * factor, self.variances * factor**2)

    def pooled(self) -> RandomEffectsMean:
        known = np.isfinite(self.values)
        return random_effects_mean(self.values[known], self.variances[known])


@dataclass(frozen=True, eq=False)
class OneStage:
    working: Working
    shrunken: Floats
    """Each study's posterior mean."""
    shrunken_variances: Floats

    def of(self, function: Tabulated) -> Working:
        """For a function of θ that differs by study, made straight over the range that θ is likely to have there."""
        spread = np.sqrt(self.shrunken_variances)
        low, high = function(self.shrunken[:, None] + spread[:, None] * [-1, 1]).T
        gradient = (high - low) / (2 * spread)
        values = (low + high) / 2 + gradient * (self.working.values - self.shrunken)
        return Working(np.where(gradient > 1e-9, values, np.nan), gradient**2 * self.working.variances)


def posterior(gradients: Tabulated, mean: float, variance: float) -> tuple[Floats, Floats]:
    """Each study's mean and variance under a normal prior, by adaptive Gauss-Hermite quadrature."""
    variance = max(variance, _LEAST_PRIOR_VARIANCE)
    rising = gradients.table > (gradients.grid - mean) / variance
    step = gradients.grid[1] - gradients.grid[0]
    mode = gradients.grid[0] + step * (rising.sum(axis=1, keepdims=True) - 0.5)
    for _ in range(4):
        precision = 1 / variance - gradients(mode, 1)
        mode = mode + np.clip((gradients(mode) - (mode - mean) / variance) / precision, -step, step)
    at = mode + _NODES / np.sqrt(precision)
    logs = gradients(at, -1) - (at - mean) ** 2 / (2 * variance) + _NODES**2 / 2
    mass = _NODE_WEIGHTS * np.exp(logs - logs.max(axis=1, keepdims=True))
    mass /= mass.sum(axis=1, keepdims=True)
    means = (mass * at).sum(axis=1)
    return means, (mass * (at - means[:, None]) ** 2).sum(axis=1)


def fit_one_stage(grid: Floats, gradients: Floats, imputed_together: Bools | bool = False) -> OneStage | None:
    """`gradients` is imputations × studies × the even `grid`: the derivative of each study's log-likelihood.

    None where the studies together have no maximum on the grid, as when nobody had the event.
    """
    curves = Tabulated(grid, np.fmin.accumulate(average(gradients), axis=1))
    together = curves.table.sum(axis=0)
    if not together[0] > 1e-6 > -1e-6 > together[-1]:
        return None
    mean, prior = float(np.interp(0, -together, grid)), 0.1
    for _ in range(_MOST_ROUNDS):
        checkpoint()
        shrunken, spread = posterior(curves, mean, prior)
        information = 1 / spread - 1 / prior
        variances = 1 / np.where(information > _LEAST_INFORMATION, information, np.nan)
        working = Working(shrunken + variances * (shrunken - mean) / prior, variances)
        if not np.isfinite(variances).any():
            return None
        fit, before = working.pooled(), (mean, prior**0.5)
        mean, prior = fit.mean, float(np.clip(fit.tau_squared + fit.variance, _LEAST_PRIOR_VARIANCE, grid.var()))
        if np.allclose(before, (mean, prior**0.5), rtol=0, atol=1e-3):
            break
    inflation = _imputation_inflation(grid, gradients, shrunken, variances, fit.tau_squared)
    # One imputation model for several studies draws each towards their mean, by the share of information that is
    # missing (Louis 1982). Left so, they would seem more alike than they are.
    values = np.where(imputed_together, fit.mean + (working.values - fit.mean) * inflation, working.values)
    return OneStage(Working(values, variances * inflation), shrunken, spread)


def _imputation_inflation(grid: Floats, gradients: Floats, at: Floats, variances: Floats, between: float) -> float:
    """The factor on every variance that gives the pooled mean what Rubin's rules add.

    It is found from the pooled mean, since studies that were imputed together share their errors.
    """
    if len(gradients) == 1:
        return 1.0
    variances, weights = np.nan_to_num(variances), np.nan_to_num(1 / (variances + between))
    steps = np.array([Tabulated(grid, each)(at[:, None])[:, 0] for each in gradients]) * variances
    return 1 + ratio(between_covariance(steps @ weights[:, None]), weights**2 @ variances).item()
