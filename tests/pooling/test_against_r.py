"""The answers of metafor, mvtnorm and lme4, which tests/reference/pooling.R stored."""

import json

import numpy as np
import pytest

from engine.stats.meta.forecast import box_probability
from engine.stats.meta.likelihood import Problem
from engine.stats.meta.one_stage import Tabulated, fit_one_stage, posterior
from engine.stats.meta.reml import fit_reml
from engine.stats.meta.univariate import random_effects_mean
from engine.stats.outcome import Outcome
from engine.stats.study_effects import StudyScores, fit_level, level_gradients
from tests.support.pooling import REFERENCE, pool, study_set
from tests.support.uncertainty import integrated_fit, limits

ANSWERS = json.loads((REFERENCE / "pooling.json").read_text())
SHIFTS = np.linspace(-8, 8, 65)


def cases(name):
    found = [{key: np.array(value, dtype=float)[()] for key, value in case.items()} for case in ANSWERS[name].values()]
    return pytest.mark.parametrize("case", found, ids=list(ANSWERS[name]))


@cases("multivariate")
def test_means_and_between_study_covariance_are_those_of_rma_mv(case):
    fit = fit_reml(Problem(case["values"], case["within"], case["design"]))
    assert fit.converged
    assert fit.coefficients.ravel() == pytest.approx(case["coefficients"], abs=1e-5)
    assert fit.between == pytest.approx(case["between"], abs=1e-5)
    assert fit.plain_covariance == pytest.approx(case["covariance"], abs=1e-5)


@cases("one_measure")
def test_one_measure_is_rma_with_hartung_knapp(case):
    studies = study_set(("slope",), case["values"][:, None], case["variances"][:, None, None])
    found = pool(studies).analyses[0].find("slope")
    assert limits(found.mean) == pytest.approx(case["mean"], abs=1e-6)
    assert (found.tau, *found.tau_interval) == pytest.approx([case["tau"], *case["tau_interval"]], abs=1e-5)
    assert found.i2 == pytest.approx(case["i2"], abs=1e-3)
    assert random_effects_mean(case["values"], case["variances"]).mean == pytest.approx(case["mean"][0], abs=1e-6)


@cases("one_measure")
def test_meta_regression_is_rma_with_a_moderator(case):
    studies = study_set(("slope",), case["values"][:, None], case["variances"][:, None, None])
    typed = {"age": {study.name: age for study, age in zip(studies.studies, case["covariate"], strict=True)}}
    regression = (
        pool(studies, covariates=("age",), typed_covariates=typed, predict_at={"age": 62}).analyses[0].regression
    )
    (effect,), (predicted,) = regression.effects, regression.predicted.measures
    assert [*limits(effect.estimate), effect.p_value] == pytest.approx(case["effect"], abs=1e-5)
    assert [*limits(predicted.mean), predicted.tau] == pytest.approx([*case["at_62"], case["tau_left"]], abs=1e-5)


@cases("boxes")
def test_box_probability_is_pmvt(case):
    found = box_probability(case["shape"], float(case["df"]), case["lower"], case["upper"])
    assert found == pytest.approx(case["probability"], abs=3e-4)


def small_studies(name):
    """R's answers, each study's gradient at `SHIFTS`, and the one-stage fit."""
    case = ANSWERS["random_intercept"][name]
    y, offset, study = np.array(case["y"]), np.array(case["offset"]), np.array(case["study"]) - 1
    if name == "poisson":
        gradients = np.bincount(study, y)[:, None] - np.outer(np.bincount(study, np.exp(offset)), np.exp(SHIFTS))
        return case, gradients, fit_one_stage(SHIFTS, gradients[None])
    scores = StudyScores(Outcome.yes_or_no(y), offset, study, study, 40)
    return case, level_gradients(scores, SHIFTS)[0], fit_level([scores]).citl


@pytest.mark.parametrize("name", ANSWERS["random_intercept"])
def test_glmer_s_estimates_solve_the_one_stage_model_s_likelihood_equations(name):
    case, gradients, _ = small_studies(name)
    means, variances = posterior(Tabulated(SHIFTS, gradients), case["mean"], case["tau"] ** 2)
    tau = np.sqrt(np.mean((means - case["mean"]) ** 2 + variances))
    assert (means.mean(), tau) == pytest.approx((case["mean"], case["tau"]), abs=2e-5)


@pytest.mark.parametrize("name", ANSWERS["random_intercept"])
def test_the_one_stage_level_is_glmer_s_model_by_restricted_likelihood(name):
    case, _, fit = small_studies(name)
    grid, y = np.linspace(-8, 8, 401), np.array(case["y"])[:, None]
    linear = np.array(case["offset"])[:, None] + grid
    each = y * linear - (np.exp(linear) if name == "poisson" else np.logaddexp(0, linear))
    mean, se, tau = integrated_fit(grid, np.eye(40)[np.array(case["study"]) - 1].T @ each)
    found = fit.working.pooled()
    assert np.isfinite(fit.working.values).sum() == 40
    assert (found.mean, found.variance**0.5) == pytest.approx((mean, se), abs=1e-3)
    assert found.tau_squared**0.5 == pytest.approx(tau, abs=0.006)
    # glmer's τ is by maximum likelihood, and so a little smaller.
    assert case["tau"] < found.tau_squared**0.5 < case["tau"] + 0.1
    assert (found.mean, found.variance**0.5) == pytest.approx((case["mean"], case["se"]), rel=0.05)
