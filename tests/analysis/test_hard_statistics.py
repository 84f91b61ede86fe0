"""Inputs that break or mislead other tools."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from engine.core.estimate import Estimate, NotEstimable
from engine.stats.outcome import Outcome
from tests.support.patients import assessed, binary_patients, followed_patients, measured


def numbers(performance):
    """Every figure, with NaN for none."""
    fields = ("value", "se", "lower", "upper")
    return np.array([[getattr(m.result, field, None) for field in fields] for m in performance.measures], float)


def test_risks_of_exactly_0_and_1_stay_wherever_they_can():
    score, outcome = binary_patients(300, 1)
    risk = np.concatenate([[0, 0, 1], expit(score[3:])])
    found, y = assessed(logit(risk), outcome, resamples=50)[""], outcome.event
    assert found.n == 300
    assert found.result("oe").value == pytest.approx(y.mean() / risk.mean())
    assert found.result("brier").value == pytest.approx(np.mean((y - risk) ** 2))
    for measure, value in measured(score[3:], outcome[3:], ["slope", "citl"]).items():
        assert found.result(measure).value == pytest.approx(value)
        assert "Leaves out 3 patients" in found.result(measure).note


@pytest.mark.parametrize("threshold", [0.07, 0.1, 0.2, 0.3, 1 / 3, 0.55])
def test_a_risk_on_the_threshold_is_treated(threshold):
    risk = np.repeat([threshold - 1e-6, threshold], 10)
    found = assessed(logit(risk), Outcome.yes_or_no(np.arange(20) % 2), thresholds=(threshold,), resamples=0)[""]
    assert found.result("treated", threshold).value == 0.5


def test_four_distinct_risks_are_grouped_not_smoothed():
    risk = np.repeat([0.1, 0.2, 0.3, 0.4], 10)
    events = np.concatenate([np.arange(10) < count for count in (2, 2, 2, 7)])
    found = assessed(logit(risk), Outcome.yes_or_no(events), resamples=0)[""]
    assert found.result("eavg").value == pytest.approx((0.1 + 0 + 0.1 + 0.3) / 4)
    assert "Too few distinct risks" in found.result("eavg").note
    assert found.curves.smooth is None
    assert [group.observed.value for group in found.curves.groups] == pytest.approx([0.2, 0.2, 0.2, 0.7])


@pytest.mark.parametrize("patients", [binary_patients, followed_patients])
def test_a_constant_prediction(patients):
    found = assessed(np.full(200, -1.0), patients(200, 2)[1], resamples=50)[""]
    assert found.result("c").value == 0.5
    assert found.result("slope").reason == "Every patient has the same prediction."
    assert isinstance(found.result("oe"), Estimate)


def test_awkward_centres_say_why_and_the_rest_stands():
    score, outcome = binary_patients(1200, 3)
    study = np.repeat(["good", "backwards", "none", "all", "separated", "good too"], 200)
    study[-6:] = "six"
    y = outcome.event.copy()
    y[study == "none"], y[study == "all"], y[study == "six"] = False, True, [True, False] * 3
    y[study == "separated"] = score[study == "separated"] > -0.5
    score[study == "backwards"] = -2 - score[study == "backwards"]
    found = assessed(score, Outcome.yes_or_no(y), study, resamples=100)
    assert found["backwards"].result("c").value < 0.35
    assert found["none"].result("c").reason == "Nobody had the event."
    assert found["all"].result("slope").reason == "Everyone had the event."
    assert found["separated"].result("c").value == 1
    assert "separate the outcomes" in found["separated"].result("slope").reason
    assert found["six"].small and "citl" in found["six"].one_stage.measures
    assert found["good"].summary.measures == ("c", "oe", "citl", "slope")
    half_an_event = 0.5 / expit(score[study == "none"]).sum()
    assert found["none"].summary.values == pytest.approx((np.log(half_an_event),))
    assert found["none"].summary.covariance == ((2,),)


def test_everyone_dead_before_the_horizon():
    outcome = Outcome.followed(np.ones(30, int), np.arange(1.0, 31), 100)
    found = assessed(np.random.default_rng(0).normal(size=30), outcome, resamples=50)[""]
    assert found.result("observed").value == 1
    assert isinstance(found.result("c"), Estimate)


def test_an_event_tied_with_the_last_censoring_comes_first():
    status, days = np.array([1, 0, 1, 0]), np.array([1.0, 2, 4, 4])
    assert measured([1, 2, 4, 3], Outcome.followed(status, days, 4), ["observed"])["observed"] == 1 - 3 / 4 * 1 / 2
    found = assessed(np.array([1, 2, 4, 3]), Outcome.followed(status, days, 5), resamples=0)[""]
    assert "Too few patients were followed to the horizon" in found.result("oe").reason
    assert found.result("c").value == 1 / 4


@pytest.mark.parametrize("patients", [binary_patients, followed_patients])
def test_every_interval_follows_the_confidence_level(patients):
    narrow, wide = (assessed(*patients(500, 4), level=level, resamples=50)[""] for level in (0.8, 0.99))
    widths = [each[:, 3] - each[:, 2] for each in map(numbers, (narrow, wide))]
    given_one = np.isfinite(widths[0])
    assert given_one.sum() > 25 and (widths[1] > widths[0])[given_one].all()
    assert wide.curves.smooth.upper[50] > narrow.curves.smooth.upper[50]
    assert wide.curves.groups[3].observed.lower < narrow.curves.groups[3].observed.lower


@pytest.mark.parametrize("patients", [binary_patients, followed_patients])
def test_identical_imputations_give_the_single_result(patients):
    score, outcome = patients(400, 5)
    once, often = (assessed([score] * count, outcome, resamples=120)[""] for count in (1, 7))
    np.testing.assert_array_equal(numbers(often)[:, 0], numbers(once)[:, 0])
    np.testing.assert_allclose(numbers(often), numbers(once), rtol=1e-8)
    np.testing.assert_allclose(often.summary.covariance, once.summary.covariance, rtol=1e-8)
    assert often.curves == once.curves


def test_twice_the_event_rate_past_1_is_no_threshold():
    found = assessed(*binary_patients(300, 6, shift=1.5), resamples=0)[""]
    assert "Twice the observed risk" in found.result("nb_double").reason
    assert isinstance(found.result("nb_prev"), Estimate)


@pytest.mark.parametrize(("meaning", "supported"), [("rank", set()), ("relative", {"slope", "mbc"})])
def test_a_model_with_no_risk_gets_what_it_can_support(meaning, supported):
    found = assessed(*followed_patients(300, 7), meaning=meaning, resamples=50)[""]
    given_names = {m.measure for m in found.measures if isinstance(m.result, Estimate)}
    assert given_names == {"observed", "c", "uno_c", "auc_t", "d"} | supported
    assert "no risk" in found.result("oe").reason


@given(
    rows=st.lists(
        st.tuples(st.sampled_from([-np.inf, -30, -1, 0, 0.5, 2, np.inf]) | st.floats(-4, 4), *[st.integers(0, 2)] * 3),
        min_size=1,
        max_size=25,
    ),
    time_to_event=st.booleans(),
)
def test_any_tiny_data_give_a_number_or_a_reason(rows, time_to_event):
    score, status, days, study = map(np.array, zip(*rows, strict=True))
    outcome = Outcome.followed(status, days.astype(float), 2, time_to_event=time_to_event)
    for performance in assessed(score.astype(float), outcome, study, resamples=20).values():
        for each in performance.measures:
            if isinstance(each.result, NotEstimable):
                assert each.result.reason
            else:
                assert np.isfinite(each.result.value)
                assert (
                    each.result.lower is None
                    or each.result.lower - 1e-9 <= each.result.value <= each.result.upper + 1e-9
                )
