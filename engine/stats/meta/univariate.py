"""One measure at a time: its pooled mean, and how much it varies between studies."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ...core.arrays import Floats
from .likelihood import Problem
from .reml import fit_reml


@dataclass(frozen=True)
class RandomEffectsMean:
    mean: float
    variance: float
    """Of the mean, were τ known."""
    tau_squared: float


def random_effects_mean(values: Floats, variances: Floats) -> RandomEffectsMean:
    """By REML. A single study stands for itself."""
    if len(values) == 1:
        return RandomEffectsMean(float(values[0]), float(variances[0]), 0.0)
    fit = fit_reml(Problem.of_means(values[:, None], variances[:, None, None]))
    return RandomEffectsMean(float(fit.coefficients[0, 0]), float(fit.plain_covariance[0, 0]), float(fit.between[0, 0]))


def _weighted_residuals(values: Floats, weights: Floats, design: Floats) -> Floats:
    weighted = design.T * weights
    residuals: Floats = values - design @ np.linalg.solve(weighted @ design, weighted @ values)
    return residuals * weights


def hartung_knapp_factor(values: Floats, variances: Floats, design: Floats, tau_squared: float) -> float:
    """Multiplies the coefficients' covariance. It is never below 1, so it never narrows an interval."""
    weights = 1 / (variances + tau_squared)
    q = (_weighted_residuals(values, weights, design) ** 2 / weights).sum()
    return max(1.0, float(q) / (len(values) - design.shape[1]))


def typical_variance(variances: Floats) -> float:
    """The within-study variance that I² sets τ² against (Higgins and Thompson 2002)."""
    weights = 1 / variances
    return float((len(weights) - 1) * weights.sum() / (weights * (weights.sum() - weights)).sum())


def tau_interval(values: Floats, variances: Floats, design: Floats, level: float) -> tuple[float, float]:
    """The Q-profile interval (Viechtbauer 2007)."""

    def tau_at(target: float) -> float:
        tau_squared = 0.0
        for _ in range(100):
            weights = 1 / (variances + tau_squared)
            squares = _weighted_residuals(values, weights, design) ** 2
            q = (squares / weights).sum()
            if q <= target * (1 + 1e-9):
                break
            # Newton's step on 1/Q, which is concave and nearly straight in τ², so it never overshoots.
            tau_squared += q * (q - target) / (target * squares.sum())
        return float(np.sqrt(tau_squared))

    df = len(values) - design.shape[1]
    return tau_at(special.chdtri(df, (1 - level) / 2)), tau_at(special.chdtri(df, (1 + level) / 2))


def median_tau_squared(values: Floats, variances: Floats, design: Floats) -> float:
    """Of its posterior under a flat prior on τ, from the restricted likelihood. It is never 0, as the peak often is."""
    taus = (np.arange(200) + 0.5) / 200
    taus = np.sqrt(typical_variance(variances) / len(values) ** 0.5 + values.var() / 100) * taus / (1 - taus)
    weights = 1 / (variances + taus[:, None] ** 2)
    information, moments = np.einsum("ts,si,sj->tij", weights, design, design), (weights * values) @ design
    squares = weights @ values**2 - np.vecdot(moments, np.linalg.solve(information, moments[..., None])[..., 0])
    logs = (np.log(weights).sum(axis=1) - np.linalg.slogdet(information)[1] - squares) / 2
    mass = np.exp(logs - logs.max()) * np.gradient(taus)
    return float(np.interp(mass.sum() / 2, mass.cumsum() - mass / 2, taus) ** 2)
