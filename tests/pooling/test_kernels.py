"""REML and the Bayesian model against slow, plain computations."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.pooling_simulation import shortfall, simulate
from engine.core.progress import Progress
from engine.stats.meta import bayes
from engine.stats.meta.forecast import StudentForecast, outline
from engine.stats.meta.likelihood import Problem
from engine.stats.meta.reml import fit_reml
from engine.stats.outcome import Outcome
from engine.stats.study_effects import StudyScores, fit_concordance, fit_level, fit_slope


@pytest.mark.parametrize("seed", range(25))
def test_no_other_optimiser_finds_a_higher_likelihood(seed):
    problem, _ = simulate(seed)
    fit = fit_reml(problem)
    assert fit.converged
    assert shortfall(problem, fit.between, seed, rivals=2) < 1e-6
    assert (np.diag(fit.covariance) >= np.diag(fit.plain_covariance)).all()


def test_whites_covariance_is_a_block_of_the_inverted_numerical_information():
    random = np.random.default_rng(3)
    within = np.array([[1, 0.6], [0.6, 1]]) * random.uniform(0.1, 2, (10, 1, 1))
    values = random.normal(size=(10, 2)) * 2
    fit = fit_reml(Problem.of_means(values, within))

    def likelihood(p):
        factor = np.array([[p[2], 0], [p[3], p[4]]])
        totals = within + factor @ factor.T
        density = sum(stats.multivariate_normal.logpdf(y, p[:2], v) for y, v in zip(values, totals, strict=True))
        return density - np.linalg.slogdet(np.linalg.inv(totals).sum(axis=0))[1] / 2

    at, steps = np.append(fit.coefficients, np.linalg.cholesky(fit.between)[np.tril_indices(2)]), 1e-3 * np.eye(5)
    hessian = [
        [sum(i * j * likelihood(at + i * a + j * b) for i in (1, -1) for j in (1, -1)) / 4e-6 for b in steps]
        for a in steps
    ]
    assert fit.covariance == pytest.approx(np.linalg.inv(-np.array(hessian))[:2, :2], rel=1e-5)
    assert fit.covariance[0, 0] > 1.001 * fit.plain_covariance[0, 0]


@pytest.mark.parametrize("seed", range(30, 40))
def test_units_and_order_change_nothing(seed):
    problem, _ = simulate(seed)
    units = 10.0 ** np.arange(-4, 8, 3)[: problem.values.shape[1]]
    values, within = problem.values * units + 5 * units, problem.within * np.outer(units, units)
    fit, other = fit_reml(problem), fit_reml(Problem.of_means(values[::-1, ::-1], within[::-1, ::-1, ::-1]))
    assert other.coefficients[::-1, 0] / units - 5 == pytest.approx(fit.coefficients[:, 0], abs=1e-5)
    assert np.diag(other.covariance)[::-1] / units**2 == pytest.approx(np.diag(fit.covariance), rel=1e-4)


def test_variances_a_million_fold_apart():
    sizes = np.logspace(-8, -2, 9)[:, None, None]
    problem = Problem.of_means(np.random.default_rng(1).normal(0, 0.01, (9, 2)), sizes * [[1, 0.9], [0.9, 1]])
    fit = fit_reml(problem)
    assert fit.converged
    assert shortfall(problem, fit.between, 1, rivals=3) < 1e-6


def test_identical_studies_have_no_heterogeneity():
    fit = fit_reml(Problem.of_means(np.ones((6, 2)), np.tile(np.eye(2), (6, 1, 1))))
    assert not fit.between.any()
    assert fit.covariance == pytest.approx(np.eye(2) / 6)


def test_the_region_holds_its_share_of_new_populations():
    shape = np.array([[2, -1], [-1, 1.0]])
    region = StudentForecast(np.array([1.0, 2]), shape, np.array([4.0, 4])).region([0, 1], 0.8)
    draws = stats.multivariate_t([1, 2], shape, df=4, seed=1).rvs(100_000)

    def distance(points):
        return np.sqrt(((points - [1, 2]) @ np.linalg.inv(shape) * (points - [1, 2])).sum(axis=1))

    assert distance(outline(region)) == pytest.approx(region.radius)
    assert (distance(draws) < region.radius).mean() == pytest.approx(0.8, abs=0.004)


def test_the_posterior_of_one_measure_is_that_of_numerical_integration():
    y, v = np.array([0.8, 1.1, 0.95, 1.4]), np.array([0.1, 0.15, 0.08, 0.2]) ** 2
    posterior = bayes.sample_posterior(Problem.of_means(y[:, None], v[:, None, None]), np.array([0.5]), 1, Progress())
    mu, tau = np.linspace(-3, 5, 801)[:, None], np.arange(0.0025, 5, 0.005)
    mass = stats.t.pdf(tau / 0.5, 3) * np.prod(
        [stats.norm.pdf(a, mu, np.sqrt(b + tau**2)) for a, b in zip(y, v, strict=True)], axis=0
    )
    mass /= mass.sum()
    taus = np.sqrt(posterior.between[:, 0, 0])
    assert posterior.convergence.passed
    for cut in (0.05, 0.2, 0.5):
        assert (taus < cut).mean() == pytest.approx(mass[:, tau < cut].sum(), abs=0.015)
    for cut in (0.705, 1.005, 1.305):
        assert (posterior.means < cut).mean() == pytest.approx(mass[mu[:, 0] < cut].sum(), abs=0.01)
        new = (mass * stats.norm.cdf(cut, mu, tau)).sum()
        assert (posterior.new_populations < cut).mean() == pytest.approx(new, abs=0.01)


def test_with_no_information_the_correlations_follow_the_lkj_prior():
    silent = Problem.of_means(np.zeros((2, 3)), np.tile(1e4 * np.eye(3), (2, 1, 1)))
    between = bayes.sample_posterior(silent, np.full(3, 0.5), 1, Progress()).between
    spread = np.sqrt(np.diagonal(between, axis1=1, axis2=2))
    correlations = (between / (spread[:, :, None] * spread[:, None, :]))[:, [1, 2, 2], [0, 0, 1]]
    assert correlations.var(axis=0) == pytest.approx(1 / (2 * bayes.LKJ_SHAPE + 2), rel=0.08)
    assert np.median(spread, axis=0) == pytest.approx(0.5 * stats.t.ppf(0.75, 3), rel=0.08)


def test_chains_that_disagree_fail_the_convergence_check():
    chain = np.random.default_rng(1).normal(size=(200, 16, 2))
    assert bayes.check_convergence(chain).passed
    chain[:, :8, 1] += 2
    assert not bayes.check_convergence(chain).passed


@pytest.mark.parametrize("fit", [fit_level, fit_slope, fit_concordance])
@pytest.mark.parametrize("status", [0, 1])
def test_no_one_stage_fit_where_everyone_had_the_same_outcome(fit, status):
    study = np.arange(9) // 3
    assert fit([StudyScores(Outcome.yes_or_no(np.full(9, status)), np.linspace(-2, 1, 9), study, study, 3)]) is None
