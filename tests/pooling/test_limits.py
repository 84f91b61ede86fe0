"""Pooled limits against metafor's, which tests/reference/uncertainty.R stored, and against closed forms."""

import numpy as np
import pytest

from engine.analysis.performance import Key
from engine.analysis.pooling.gather import differences
from tests.support.pooling import pool, study_set
from tests.support.uncertainty import FROM_R, limits

MEASURES = ("slope", "citl")
VALUES, VARIANCES = (np.array(FROM_R["pooling"][name]) for name in ("values", "variances"))
WITHIN = np.sqrt(VARIANCES[:, :, None] * VARIANCES[:, None, :]) * [[1, 0.6], [0.6, 1]]

at_each_level = pytest.mark.parametrize("level", [0.95, 0.8])


def assert_is_rma(found, expected):
    assert limits(found.mean) == pytest.approx(expected["mean"], abs=1e-5)
    assert (found.tau, *found.prediction) == pytest.approx([expected["tau"], *expected["prediction"]], abs=1e-5)


@at_each_level
def test_one_measure_has_hartung_and_knapp_s_limits_and_predicts_on_k_less_2_df(level):
    expected = FROM_R["pooling"][str(level)]["slope"]
    assert expected["factor"] > 1.5
    studies = study_set(MEASURES[:1], VALUES[:, :1], WITHIN[:, :1, :1])
    assert_is_rma(pool(studies, level=level).analyses[0].find("slope"), expected)


@at_each_level
def test_working_values_pooled_together_keep_each_measure_s_own_limits(level):
    studies = study_set(MEASURES, VALUES, WITHIN)
    working = studies.replace(studies=tuple(study.replace(one_stage=study.summary) for study in studies.studies))
    (pooled,) = pool(working, level=level).analyses
    assert len(pooled.pairs) == 1
    for name in MEASURES:
        assert_is_rma(pooled.find(name), FROM_R["pooling"][str(level)][name])


@at_each_level
def test_four_studies_also_have_the_common_effect_mean_of_rma(level):
    studies = study_set(MEASURES[1:], VALUES[1:5, 1:], WITHIN[1:5, 1:, 1:])
    found = pool(studies, level=level).analyses[0].find("citl")
    assert limits(found.common) == pytest.approx(FROM_R["pooling"][str(level)]["common"])


def test_a_difference_between_subgroups_has_the_variance_of_both():
    """On the scale of c itself, where a logit's variance is multiplied by (c(1 - c))²."""
    men = study_set(("c", "slope"), [[0.0, 1.0]], [[[0.04, 0.01], [0.01, 0.02]]], Key(subgroup="sex: men"))
    women = study_set(("c", "slope"), [[np.log(4), 0.7]], [[[0.09, 0.03], [0.03, 0.05]]], Key(subgroup="sex: women"))
    (found,) = differences([men, women])
    summary, between = found.studies[0].summary.of(("c", "slope")), 0.25 * 0.01 + 0.16 * 0.03
    assert found.key.subgroup == "sex: women against men"
    assert summary.values == pytest.approx((0.8 - 0.5, 0.7 - 1))
    assert np.ravel(summary.covariance) == pytest.approx([0.25**2 * 0.04 + 0.16**2 * 0.09, between, between, 0.07])
