"""The one-stage models' means, standard errors and τ, against plain integration and each study's own fit."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import integrate, special

from engine.stats.censoring import with_censoring
from engine.stats.meta.one_stage import fit_one_stage
from engine.stats.meta.univariate import median_tau_squared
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


def test_under_censoring_a_large_study_s_working_variances_are_greenwood_s_and_cox_s():
    """The scores explain next to none of the risk's variance, and the risks differ too much to be shrunk together."""
    random, study = np.random.default_rng(3), np.repeat(np.arange(3), 2000)
    score = random.normal(-0.7, 0.1, len(study))
    death = random.exponential(np.exp(-score) * np.array([1, 3, 0.5])[study])
    loss = random.exponential(np.array([0.5, 1, 4])[study])
    days, event = np.minimum(np.minimum(death, loss), 1), death < np.minimum(loss, 1)
    outcome = with_censoring(Outcome.followed(event, days, 1), study, np.zeros(len(study)))
    parts = [StudyScores(outcome, score, study, study, 3)]
    log_oe, slope = fit_level(parts).log_oe, fit_slope(parts)
    for at in range(3):
        own = study == at
        curve, cox = sm.SurvfuncRight(days[own], event[own]), sm.PHReg(days[own], score[own, None], event[own]).fit()
        assert log_oe.variances[at] ** 0.5 == pytest.approx(
            curve.surv_prob_se[-1] / (1 - curve.surv_prob[-1]), rel=0.05
        )
        assert slope.variances[at] ** 0.5 == pytest.approx(cox.bse[0], rel=0.02)
        assert slope.values[at] == pytest.approx(cox.params[0], abs=0.1 * cox.bse[0])


@pytest.mark.parametrize("shared", [0, 0.05])
def test_imputation_adds_rubin_s_variance_to_the_mean_of_like_studies(shared):
    """Normal likelihoods, so that each imputation's mean is the usual weighted one. Studies may share their errors."""
    random, grid, weights = np.random.default_rng(1), np.linspace(-8, 8, 65), np.linspace(20, 120, 10)
    values = 0.3 + random.normal(0, 0.05, (4, 10)) + random.normal(0, shared, (4, 1))
    found = fit_one_stage(grid, (values[:, :, None] - grid) * weights[:, None]).working.pooled()
    means = values @ weights / weights.sum()
    assert found.tau_squared == 0
    assert (found.mean, found.variance) == pytest.approx((means.mean(), 1 / weights.sum() + 1.25 * means.var(ddof=1)))


def test_studies_that_were_imputed_together_keep_their_variation():
    """Each imputation fills in a fifth of the information at the common value, with noise of its own (Louis 1982)."""
    random, grid = np.random.default_rng(0), np.linspace(-8, 8, 65)
    observed = 8 * random.normal(0, 0.4, 300) + random.normal(0, 8**0.5, 300)
    filled = random.normal(0, 2**0.5, (200, 300))[:, :, None]
    gradients = observed[:, None] + filled - 10 * grid
    found = fit_one_stage(grid, gradients, imputed_together=True).working.pooled()
    assert found.tau_squared**0.5 == pytest.approx((np.var(observed / 8, ddof=1) - 1 / 8) ** 0.5, abs=0.02)


def test_the_median_of_tau_halves_its_posterior():
    random = np.random.default_rng(1)
    variances = random.uniform(0.2, 1, 40)
    values = random.normal(0, variances**0.5)

    def posterior(tau):
        weights = 1 / (variances + tau**2)
        squares = weights @ (values - np.average(values, weights=weights)) ** 2
        return np.exp((np.log(weights).sum() - np.log(weights.sum()) - squares) / 2)

    median = median_tau_squared(values, variances, np.ones((40, 1))) ** 0.5
    below, above = (integrate.quad(posterior, *ends, epsabs=0)[0] for ends in ((0, median), (median, 20)))
    assert below / (below + above) == pytest.approx(0.5, abs=0.002)
