"""Proper imputation draws the regression itself. Without that, Rubin's rules give intervals that are too narrow."""

import numpy as np
import pytest
import statsmodels.api as sm

from engine.core.progress import Progress
from engine.imputation.regression import Equation, draw_departures, draw_linear, draw_logistic

CHAINS, PATIENTS = 2000, 300
EQUATION = Equation(2, np.arange(2), np.arange(PATIENTS), np.zeros(PATIENTS, int))


def simulated(*, yes_or_no=False):
    """The constant, a predictor and the response, in every chain."""
    random = np.random.default_rng(1)
    x = random.normal(0.5, 1, PATIENTS)
    y = 0.6 * x + random.logistic(size=PATIENTS)
    return np.tile([np.ones(PATIENTS), x, y > 0 if yes_or_no else y], (CHAINS, 1, 1))


def assert_drawn_from(coefficients, fit):
    assert coefficients.mean(axis=0) == pytest.approx(fit.params, abs=0.15 * fit.bse.min())
    assert coefficients.std(axis=0) == pytest.approx(fit.bse, rel=0.06)
    assert np.corrcoef(coefficients.T)[0, 1] == pytest.approx(fit.cov_params()[0, 1] / fit.bse.prod(), abs=0.06)


def test_linear_coefficients_are_drawn_with_the_covariance_of_least_squares():
    terms = simulated()
    drawn = draw_linear(EQUATION, terms, terms @ terms.mT, np.random.default_rng(2))
    assert_drawn_from(drawn.coefficients[:, :2], sm.OLS(terms[0, 2], terms[0, :2].T).fit())


def test_logistic_coefficients_are_drawn_with_the_covariance_of_maximum_likelihood():
    terms = simulated(yes_or_no=True)
    drawn = draw_logistic(EQUATION, terms, None, np.random.default_rng(2), Progress()).drawn
    assert_drawn_from(drawn.coefficients[:, :2], sm.Logit(terms[0, 2], terms[0, :2].T).fit(disp=0))


def test_each_outcome_s_own_regression_is_drawn_too():
    """The prior is worth 15 patients beside each class's 150, which takes about 5% off the standard error."""
    terms, classes = simulated(), np.arange(PATIENTS) % 2
    grams = np.stack([(terms * (classes == each)) @ terms.mT for each in (0, 1)], axis=1)
    joint = np.tile(sm.OLS(terms[0, 2], terms[0, :2].T).fit().fittedvalues, (CHAINS, 1))
    drawn = draw_departures(EQUATION, terms, grams, joint, classes, np.random.default_rng(2))
    for own in (classes == 0, classes == 1):
        se = sm.OLS(terms[0, 2, own], terms[0, :2][:, own].T).fit().get_prediction().se_mean
        assert drawn[:, own].std(axis=0) == pytest.approx(se * (150 / 165) ** 0.5, rel=0.06)
