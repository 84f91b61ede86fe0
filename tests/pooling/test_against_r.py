"""The answers of metafor, mvtnorm and lme4, which tests/reference/pooling.R stored."""

import json

import numpy as np
import pytest
from engine.stats.meta.random_intercept import binary_random_intercept, poisson_random_intercept

from engine.stats.meta.forecast import box_probability
from engine.stats.meta.likelihood import Problem
from engine.stats.meta.reml import fit_reml
from engine.stats.meta.univariate import random_effects_mean
from tests.support.pooling import REFERENCE, pool, study_set

ANSWERS = json.loads((REFERENCE / "pooling.json").read_text())


def cases(name):
    found = [{key: np.array(value, dtype=float)[()] for key, value in case.items()} for case in ANSWERS[name].values()]
    return pytest.mark.parametrize("case", found, ids=list(ANSWERS[name]))


def limits(estimate):
    return [estimate.value, estimate.lower, estimate.upper]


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


@pytest.mark.parametrize("name", ANSWERS["random_intercept"])
def test_random_intercept_is_glmer(name):
    case = ANSWERS["random_intercept"][name]
    y, offset, study = np.array(case["y"], dtype=float), np.array(case["offset"]), np.array(case["study"])
    if name == "poisson":
        fit = poisson_random_intercept(y, np.exp(offset), study, 0.95)
    else:
        fit = binary_random_intercept(y, offset, study, 0.95)
    assert (fit.mean, fit.variance**0.5, fit.tau) == pytest.approx((case["mean"], case["se"], case["tau"]), abs=2e-4)
    assert fit.tau_interval == pytest.approx(case["tau_interval"], abs=1e-3)
    assert fit.studies == 40
