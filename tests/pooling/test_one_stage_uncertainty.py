"""The one-stage models' means, standard errors and τ, against plain integration and each study's own fit."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special

from engine.stats.meta.one_stage import fit_one_stage
from engine.stats.outcome import Outcome
from engine.stats.study_effects import StudyScores, fit_concordance, fit_level, fit_slope
from tests.support.uncertainty import delong_variance, integrated_fit


def simulated(studies, size, seed):
    """With the scores and the outcomes again, in a row for each study."""
    random, study = np.random.default_rng(seed), np.repeat(np.arange(studies), size)
    score = random.normal(0, 1.5, (studies, size))
    linear = random.normal(-1, 0.5, (studies, 1)) + random.normal(0.8, 0.3, (studies, 1)) * score
    event = random.logistic(size=score.shape) < linear
    return [StudyScores(Outcome.yes_or_no(event.ravel()), score.ravel(), study, study, studies)], score, event


def conditional_log_likelihood(score, event, slopes):
    """Given the number of events: row j sums over every choice of j patients."""
    sums = np.full((event.sum() + 1, len(slopes)), -np.inf)
    sums[0] = 0
    for each in score:
        sums[1:] = np.logaddexp(sums[1:], sums[:-1] + each * slopes)
    return score[event].sum() * slopes - sums[-1]


def test_the_slope_of_small_studies_is_that_of_their_exact_conditional_likelihoods():
    (parts, scores, events), slopes = simulated(60, 20, 1), np.linspace(-3, 5, 401)
    each = [conditional_log_likelihood(x, y, slopes) for x, y in zip(scores, events, strict=True)]
    mean, se, tau = integrated_fit(slopes, np.array(each))
    found = fit_slope(parts).pooled()
    assert (found.mean, found.variance**0.5) == pytest.approx((mean, se), rel=0.01)
    assert found.tau_squared**0.5 == pytest.approx(tau, abs=0.01)


def test_a_large_study_s_working_values_are_its_own_estimates_and_variances():
    parts, scores, events = simulated(6, 1000, 2)
    level, slope, c = fit_level(parts), fit_slope(parts), fit_concordance(parts).logit_c
    for study, (x, y) in enumerate(zip(scores, events, strict=True)):
        shifted = sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), offset=x).fit()
        line = sm.GLM(y, sm.add_constant(x), sm.families.Binomial()).fit()
        ordered = x[y, None] > x[~y]
        # Given the scores, the number of events has variance Σp(1 - p), which is 1 over that of the intercept.
        own = [
            (level.citl.working, shifted.params[0], shifted.bse[0], 0.01),
            (level.log_oe, np.log(y.sum() / special.expit(x).sum()), 1 / shifted.bse[0] / y.sum(), 0.01),
            (slope, line.params[1], line.bse[1], 0.04),
            (c, special.logit(ordered.mean()), delong_variance(ordered) ** 0.5 / ordered.var(), 0.06),
        ]
        for working, value, se, tolerance in own:
            assert working.values[study] == pytest.approx(value, abs=0.1 * se)
            assert working.variances[study] ** 0.5 == pytest.approx(se, rel=tolerance)


@pytest.mark.parametrize("shared", [0, 0.05])
def test_imputation_adds_rubin_s_variance_to_the_mean_of_like_studies(shared):
    """Normal likelihoods, so that each imputation's mean is the usual weighted one. Studies may share their errors."""
    random, grid, weights = np.random.default_rng(1), np.linspace(-8, 8, 65), np.linspace(20, 120, 10)
    values = 0.3 + random.normal(0, 0.05, (4, 10)) + random.normal(0, shared, (4, 1))
    found = fit_one_stage(grid, (values[:, :, None] - grid) * weights[:, None]).working.pooled()
    means = values @ weights / weights.sum()
    assert found.tau_squared == 0
    assert (found.mean, found.variance) == pytest.approx((means.mean(), 1 / weights.sum() + 1.25 * means.var(ddof=1)))
