"""Logistic regression for a matrix of weights."""

import numpy as np

from ..core.arrays import Floats, Ints
from .newton import Fit, Likelihood, chosen, maximise
from .sums import gram, weighted_sum


def fit_logistic(design: Floats, outcome: Floats, weights: Floats | None = None, *, start: Floats | None = None) -> Fit:
    """One fit for each column of weights. The design holds its own constant, and works best centred."""
    weights = np.ones((len(outcome), 1)) if weights is None else weights
    return fit_logistic_totals(design, weights.T @ (design * outcome[:, None]), weights, start=start)


def fit_logistic_totals(design: Floats, totals: Floats, weights: Floats, *, start: Floats | None = None) -> Fit:
    """The same from each term's total over the events, which is all that the fit needs of the outcome."""

    def evaluate(coefficients: Floats, columns: Ints) -> Likelihood:
        weight, observed = chosen(weights, columns), totals.take(columns, axis=0)
        predictor = design @ coefficients.T
        odds = np.exp(np.minimum(predictor, 700, out=predictor), out=predictor)
        inverse_spared = 1 + odds
        expected = weight * odds / inverse_spared
        return Likelihood(
            np.einsum("bp,bp->b", observed, coefficients) - weighted_sum(np.log(inverse_spared), weight),
            observed - expected.T @ design,
            gram(design, expected / inverse_spared),
        )

    first = np.zeros_like(totals) + (0 if start is None else start)
    return maximise(evaluate, first, np.sqrt(np.einsum("ij,ij->j", design, design) / max(len(design), 1)))
