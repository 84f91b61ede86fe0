"""Standard errors within studies, and Rubin's rules, against the answers that tests/reference/uncertainty.R stored."""

import numpy as np
import pytest
from scipy import stats

from engine.stats.censoring import kish_size, observe, with_censoring
from engine.stats.outcome import Outcome
from engine.stats.regression import regression
from engine.stats.rubin import between_covariance, combine, combine_chi_squared
from engine.stats.stratified_logistic import StratifiedLogistic
from tests.support.uncertainty import FROM_R

CENSORED = {name: np.array(values) for name, values in FROM_R["censored"].items()}


def censored(*, competing=False, time_to_event=True):
    status = CENSORED["status"] if competing else CENSORED["status"] == 1
    outcome = Outcome.followed(status, CENSORED["days"].astype(float), 10, time_to_event=time_to_event)
    return with_censoring(outcome, CENSORED["study"], np.zeros(len(outcome)))


@pytest.mark.parametrize("as_counts", [False, True])
@pytest.mark.parametrize("estimator", ["kaplan_meier", "aalen_johansen"])
def test_a_risk_censored_within_studies_has_the_variance_of_each_study_s_survfit(estimator, as_counts):
    outcome = censored(competing=estimator == "aalen_johansen")
    counts = np.ones(len(outcome))
    if as_counts:
        _, rows, counts = np.unique(np.column_stack(outcome.traits()), axis=0, return_index=True, return_counts=True)
        outcome, counts = outcome[rows], counts.astype(float)
    observed = observe(outcome, counts)
    found = observed.risk(counts[:, None]).item(), observed.risk_variance(counts[:, None]).item() ** 0.5
    assert found == pytest.approx(CENSORED[estimator], rel=1e-8)


def test_kish_s_size_counts_each_patient_of_a_row():
    weights, counts = np.array([1.0, 2.5, 0, 4]), np.array([3, 1, 2, 5])
    each = np.repeat(weights, counts)
    assert kish_size((weights * counts)[:, None], counts[:, None]) == pytest.approx(each.sum() ** 2 / (each @ each))


def test_a_slope_weighted_for_censoring_has_the_se_of_glm_on_kish_s_size():
    observed, ones = observe(censored(time_to_event=False)), np.ones((len(CENSORED["x"]), 1))
    assert kish_size(observed.known(ones), ones) == pytest.approx(CENSORED["kish"])
    fit = regression(CENSORED["x"][:, None], observed, ones[:, 0]).fit(ones)
    assert (fit.coefficients.item(), fit.variances.item() ** 0.5) == pytest.approx(CENSORED["slope"], rel=1e-6)


# Pairs are exact. The adjusted likelihood is right to the order of 1/n², and the plain one to that of 1/n.
@pytest.mark.parametrize(("name", "tolerance"), [("pairs", 1e-6), ("twenties", 0.012), ("large", 0.008)])
def test_stratified_logistic_regression_is_clogit(name, tolerance):
    case = FROM_R["conditional"][name]
    y, ones = np.array(case["y"], float), np.ones((len(case["y"]), 1))
    strata = np.arange(len(y)) // case["size"]
    fit = StratifiedLogistic(np.column_stack([case["x"], case["z"]]), y, strata, ones[:, 0]).fit(ones)
    assert fit.estimates[0] == pytest.approx(case["coefficients"], rel=tolerance)
    assert np.diag(fit.covariance()) ** 0.5 == pytest.approx(np.diag(case["covariance"]) ** 0.5, rel=tolerance)


def test_rubin_s_rules_are_mice_s_pool_scalar():
    case = FROM_R["rubin"]
    values, within = np.array(case["estimates"])[:, None], np.mean(case["within"], keepdims=True)
    found = combine(values, within)
    expected = [case[name] for name in ("mean", "variance", "df", "margin")]
    assert np.ravel([found.mean, found.variance, found.df, found.margin(0.95)]) == pytest.approx(expected)
    assert (within + between_covariance(values)).item() == pytest.approx(case["variance"])


def test_a_test_repeated_on_imputations_has_the_p_value_of_d2():
    """Li, Meng, Raghunathan and Rubin (1991), by hand: the roots 2, 3 and 4 have variance 1, so r is 4/3."""
    statistic, df = (29 / 3 / 2 - 2 * 4 / 3) / (1 + 4 / 3), 2**-1 * 2 * (1 + 3 / 4) ** 2
    assert combine_chi_squared(np.array([4.0, 9, 16]), 2) == pytest.approx(stats.f.sf(statistic, 2, df))
