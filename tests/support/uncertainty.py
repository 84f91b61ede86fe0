"""Outside answers for standard errors and limits: R's, which tests/reference/uncertainty.R stored, and plain sums."""

import json

import numpy as np
from scipy import special, stats

from tests.support.pooling import REFERENCE

FROM_R = json.loads((REFERENCE / "uncertainty.json").read_text())


def limits(estimate):
    return [estimate.value, estimate.lower, estimate.upper]


def integrated_fit(grid, log_likelihoods):
    """A random-effects model's mean, its SE and τ, from each study's log-likelihood on a fine, even grid.

    As in REML, τ maximises the likelihood with the mean integrated out.
    """
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))
    middle = grid[log_likelihoods.sum(axis=0).argmax()]
    means, taus = middle + np.linspace(-1.5, 1.5, 151), np.arange(0.05, 2, 0.01)
    kernels = (special.softmax(stats.norm.logpdf(grid[:, None], means, tau), axis=0) for tau in taus)
    surface = np.array([np.log(likelihoods @ kernel + 1e-300).sum(axis=0) for kernel in kernels])
    best = special.logsumexp(surface, axis=1).argmax()
    mass = special.softmax(surface[best])
    return mass @ means, np.sqrt(mass @ (means - mass @ means) ** 2), taus[best]


def delong_variance(pairs):
    """Of the mean of `pairs`, which has the patients with the event down and the others across."""
    return sum(means.var(ddof=1) / len(means) for means in (pairs.mean(axis=0), pairs.mean(axis=1)))
