"""Standard errors, smoothers and fits on the GBSG patients. `reference/make_r_kernels.R` gave the answers."""

import numpy as np
import pandas as pd
import pytest

from engine.core.files import RESOURCES
from engine.core.splines import rcs_term
from engine.stats.cells import Cells, Line
from engine.stats.censoring import observe
from engine.stats.follow_up import median_follow_up
from engine.stats.outcome import Outcome
from engine.stats.regression import regression
from engine.stats.smoothing import smooth
from tests.support.patients import assessed, measured

HORIZON = 5 * 365.25
GBSG = {name: column.to_numpy() for name, column in pd.read_csv(RESOURCES / "examples/gbsg/gbsg.csv").items()}
NODES, SIZE, ONES = np.minimum(GBSG["nodes"], 19.0), GBSG["size"], np.ones((686, 1))
TERMS = np.column_stack(
    [(SIZE > 20) & (SIZE <= 50), SIZE > 50, NODES, rcs_term(NODES, 1, [0, 1, 9]), GBSG["grade"] == 3]
)
LP = TERMS @ [0.342, 0.574, 0.304, -0.811, 0.362] + np.log(-np.log(0.804))
UNTIED = LP + GBSG["pid"] / 2000
BINARY = Outcome.yes_or_no(GBSG["status"])
FOLLOWED = Outcome.followed(GBSG["status"], GBSG["rfstime"].astype(float), HORIZON)


@pytest.fixture(scope="module")
def r(reference):
    answers = pd.read_csv(reference / "r_kernels.csv", index_col="name")["value"]

    def answer(name):
        numbered = answers.filter(regex=f"^{name}\\d$").tolist()
        return pytest.approx(numbered or answers[name], abs=1e-6)

    return answer


def equation(fitted):
    return [*fitted.intercepts, *fitted.coefficients[0]]


def test_binary_estimates_and_standard_errors(r):
    found = assessed(UNTIED, BINARY, resamples=0)[""]
    for measure in ("slope", "citl", "eavg", "e90"):
        assert found.result(measure).value == r(f"binary.{measure}")
    for measure in ("c", "slope", "citl"):
        assert found.result(measure).se == r(f"binary.{measure}.se")


def test_time_to_event_standard_errors(r):
    found = assessed(LP, FOLLOWED, resamples=0)[""]
    for measure in ("c", "uno_c", "slope", "d", "observed"):
        assert found.result(measure).se == r(f"cox.{measure}.se")


def test_smoothed_curve_and_band(r):
    band = smooth(Cells(LP, FOLLOWED), Line.of()).band(np.array([0.5]))
    assert band.values.item() == r("cox.smooth")
    assert np.sqrt(band.variances.item()) == r("cox.smooth.se")


def test_stratified_slopes(r):
    strata = GBSG["pid"] % 60
    assert measured(LP, FOLLOWED, ["slope"], strata)["slope"] == r("cox.stratified")
    slope = measured(UNTIED, BINARY, ["slope"], strata)["slope"]
    assert slope == r("binary.adjusted")
    conditional, unadjusted = r("binary.conditional").expected, r("binary.unadjusted").expected
    assert abs(slope - conditional) < abs(unadjusted - conditional) / 10


def test_updates(r):
    assert equation(regression(TERMS, observe(BINARY), ONES[:, 0]).fit(ONES)) == r("binary.refit")
    on_score, refit = (
        regression(LP[:, None], observe(FOLLOWED), ONES[:, 0]),
        regression(TERMS, observe(FOLLOWED), ONES[:, 0]).fit(ONES),
    )
    shifted = on_score.fit_intercept(ONES)
    assert shifted.intercepts.item() == r("cox.intercept")
    assert on_score.fit(ONES).intercepts.item() == r("cox.intercept_slope")
    assert equation(refit) == r("cox.refit")
    assert np.sqrt(refit.variances).tolist() == r("cox.refit.se")
    assert 2 * (refit.log_likelihood - shifted.log_likelihood).item() == r("cox.refit_against_intercept")


def test_median_follow_up(r):
    median = median_follow_up(GBSG["rfstime"].astype(float), GBSG["status"], 1.959964)
    assert [median.days, median.lower, median.upper] == r("follow_up")


def test_competing_risks(r):
    status = np.where((GBSG["status"] == 1) & (GBSG["pid"] % 3 == 0), 2, GBSG["status"])
    outcome = Outcome.followed(status, GBSG["rfstime"] + GBSG["pid"] / 1e4, HORIZON)
    for measure, value in measured(LP, outcome, ["slope", "observed", "auc_t", "brier"]).items():
        assert value == r(f"competing.{measure}")
    assert regression(LP[:, None], observe(outcome), ONES[:, 0]).fit(ONES).intercepts.item() == r(
        "competing.intercept_slope"
    )
