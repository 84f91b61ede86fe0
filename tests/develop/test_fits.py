import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.files import RESOURCES
from engine.stats.logistic import fit_logistic
from engine.stats.royston_parmar import TimeSpline, fit_royston_parmar
from engine.stats.study_terms import fit_logistic_by_study

HORIZON = 1500
TERMS = ["nodes", "hormon", "age"]


@pytest.fixture(scope="module")
def gbsg():
    patients = pd.read_csv(next(RESOURCES.rglob("gbsg.csv"))).sort_values("grade")
    return patients.assign(
        event=patients.status * (patients.rfstime <= HORIZON), time=patients.rfstime.clip(0, HORIZON)
    )


def fit_by_grade(gbsg):
    log_time, event = np.log(gbsg.time.to_numpy(float)), gbsg.event.to_numpy(bool)
    spline = TimeSpline(np.quantile(log_time[event], np.linspace(0, 1, 4)), np.log(HORIZON))
    study = gbsg.grade.to_numpy() - 1
    return spline, fit_royston_parmar(gbsg[TERMS].to_numpy(float), log_time, event, study, study, spline)


def estimates(fit, terms):
    """The studies' intercepts and then so many terms, with their standard errors."""
    variances = np.r_[fit.variances, np.diag(fit.terms.covariance())[:terms]]
    return np.r_[fit.intercepts, fit.terms.estimates[0, :terms]], np.sqrt(variances)


def test_royston_parmar_agrees_with_rstpm2(gbsg, reference):
    answers = pd.read_csv(reference / "rstpm2_gbsg.csv")
    values, errors = estimates(fit_by_grade(gbsg)[1], 3)
    assert values == pytest.approx(answers.estimate, abs=1e-5)
    assert errors == pytest.approx(answers.se, rel=1e-4)


@pytest.mark.filterwarnings("ignore")
def test_royston_parmar_agrees_with_lifelines(gbsg):
    from lifelines import CoxPHFitter

    spline, fit = fit_by_grade(gbsg)
    frame = gbsg[["time", "event", *TERMS]].assign(second=gbsg.grade == 2, third=gbsg.grade == 3).astype(float)
    theirs = CoxPHFitter(baseline_estimation_method="spline", knots=list(np.exp(spline.knots)))
    theirs.fit(frame, "time", "event", fit_options={"ftol": 1e-15})
    assert fit.terms.estimates[0, :3] == pytest.approx(theirs.params_["beta_"][TERMS], abs=1e-4)
    log_event_times = np.log(gbsg.time[gbsg.event == 1]).sum()
    assert fit.terms.log_likelihood[0] - log_event_times == pytest.approx(theirs.log_likelihood_, abs=1e-4)


@given(st.integers(0, 10_000), st.floats(0.2, 5), st.integers(2, 7), st.booleans())
def test_royston_parmar_recovers_a_weibull_model(seed, shape, knots, in_whole_days):
    rng = np.random.default_rng(seed)
    sizes, intercepts = np.array([300, 500]), np.array([-1.0, 0.2])
    x = rng.normal(size=(800, 1))
    days = 365 * (rng.exponential(size=800) / np.exp(np.repeat(intercepts, sizes) + 0.7 * x[:, 0])) ** (1 / shape)
    days = np.ceil(days) if in_whole_days and shape > 0.7 else days
    event, log_time = days <= 365, np.log(np.minimum(days, 365))
    study = np.repeat([0, 1], sizes)
    fit = fit_royston_parmar(x, log_time, event, study, study, TimeSpline.through(log_time[event], knots, 365))
    values, errors = estimates(fit, 1)
    errors = (values - [*intercepts, 0.7]) / errors
    assert np.abs(errors).max() < 4.5


def test_study_intercepts_equal_a_column_for_each_study():
    rng = np.random.default_rng(1)
    sizes = np.array([140, 290, 160])
    terms, event = rng.normal(size=(590, 2)), rng.binomial(1, 0.4, 590).astype(float)
    dense = fit_logistic(np.hstack([np.repeat(np.eye(3), sizes, axis=0), terms]), event)
    study = np.repeat(np.arange(3), sizes)
    values, errors = estimates(fit_logistic_by_study(terms, event, study, study), 2)
    assert values == pytest.approx(dense.estimates[0], abs=1e-6)
    assert errors**2 == pytest.approx(np.diag(dense.covariance()), abs=1e-8)
