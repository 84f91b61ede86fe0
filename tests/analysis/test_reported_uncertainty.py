"""The standard errors, limits and tests that a whole analysis reports, against statsmodels and closed forms."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats

from engine.analysis.run import run
from engine.core.progress import Progress
from engine.report.tidy import write_tidy
from engine.stats.outcome import Outcome
from tests.support.patients import assessed
from tests.support.reports import read_rows
from tests.support.trials import logistic, patients, plan_of, trial
from tests.support.uncertainty import delong_variance, limits

MODEL = logistic("Model", -1.5, {"a": 1.0, "b": 0.5})


def results_of(folder, columns, models=(MODEL,), **options):
    return run(plan_of([trial(folder, "trial", columns)], models, **options), Progress())


def score_of(columns):
    return -1.5 + columns["a"] + 0.5 * columns["b"]


def glm(event, *terms, **rest):
    design = np.column_stack([np.ones(len(event)), *terms])
    return sm.GLM(event, design, sm.families.Binomial(), **rest).fit(tol=1e-12)


def written(results, folder, file, measure, columns):
    write_tidy(results, folder)
    return [[float(row[name]) for name in columns] for row in read_rows(folder / file) if row["measure"] == measure]


@pytest.mark.parametrize("level", [0.95, 0.8])
def test_estimates_csv_has_the_se_and_limits_of_glm_under_their_own_headings(tmp_path, level):
    columns = patients(400, 1, a=0.8, b=0.5)
    results, score = results_of(tmp_path, columns, level=level), score_of(columns)
    for measure, fit in (("slope", glm(columns["died"], score)), ("citl", glm(columns["died"], offset=score))):
        (row,) = written(results, tmp_path, "estimates.csv", measure, ("estimate", "se", "lower", "upper"))
        assert row == pytest.approx([fit.params[-1], fit.bse[-1], *fit.conf_int(1 - level)[-1]], abs=1e-6)


def test_pooled_csv_has_the_limits_of_like_studies_under_their_own_headings(tmp_path):
    """Six copies of one study have no τ, so their mean has a sixth of its variance."""
    one = patients(600, 2, a=0.8, b=0.5)
    columns = {name: np.tile(values, 6) for name, values in one.items()} | {"site": np.repeat(list("ABCDEF"), 600)}
    results, fit = results_of(tmp_path, columns, measures=("slope",)), glm(one["died"], score_of(one))
    (row,) = written(results, tmp_path, "pooled.csv", "slope", ("lower", "upper", "pi_lower", "pi_upper"))
    expected = [stats.t.interval(0.95, df, fit.params[1], fit.bse[1] / 6**0.5) for df in (5, 4)]
    assert row == pytest.approx(np.ravel(expected), abs=1e-6)


def test_an_imputed_slope_follows_rubin_s_rules_in_its_limits_and_in_what_is_pooled():
    columns, random = patients(500, 3, a=1.0, b=0.5), np.random.default_rng(3)
    scores = [score_of(columns) + random.normal(0, spread, 500) for spread in (0.2, 0.6, 1)]
    fits = [glm(columns["died"], score) for score in scores]
    slopes, within = np.array([fit.params[1] for fit in fits]), np.mean([fit.bse[1] ** 2 for fit in fits])
    between = (1 + 1 / 3) * slopes.var(ddof=1)
    interval = stats.t.interval(0.95, 2 * (1 + within / between) ** 2, slopes.mean(), (within + between) ** 0.5)
    found = assessed(scores, Outcome.yes_or_no(columns["died"]), curves=False, resamples=0, measures=("slope",))[""]
    assert limits(found.result("slope")) == pytest.approx([slopes.mean(), *interval], abs=1e-6)
    assert found.summary.of(["slope"]).covariance[0][0] == pytest.approx(within + between, abs=1e-8)


@pytest.mark.parametrize("other", [{"a": 1.0, "b": 0.3}, {"b": 2.0}], ids=["alike", "unlike"])
def test_a_comparison_has_the_se_of_paired_differences(tmp_path, other):
    """DeLong's for c, and a mean's for the Brier score. 2,000 resamples find an SE to about 2%."""
    columns = patients(600, 4, a=1.0, b=0.5)
    models, died = [MODEL, logistic("Other", -1.5, other)], columns["died"]
    (comparison,) = results_of(tmp_path, columns, models, resamples=2000, measures=("c", "brier")).comparisons
    scores = score_of(columns), -1.5 + sum(value * columns[name] for name, value in other.items())
    pairs = np.subtract(*(np.sign(score[died, None] - score[~died]) / 2 for score in scores))
    errors = np.subtract(*((died - special.expit(score)) ** 2 for score in scores))
    found = {each.measure: each.result for each in comparison.differences}
    expected = {"c": (pairs.mean(), delong_variance(pairs) ** 0.5), "brier": (errors.mean(), stats.sem(errors))}
    for name, (value, se) in expected.items():
        assert found[name].se == pytest.approx(se, rel=0.08)
        assert limits(found[name]) == pytest.approx(
            [value, *stats.norm.interval(0.95, value, found[name].se)], abs=1e-5
        )


def closed_tests(folder, columns, model=MODEL, **options):
    quick = {"update": True, "flexible": False, "optimism_resamples": 0, "measures": ("slope",)}
    return results_of(folder, columns, [model], **quick | options).validations[0].advice.tests


def test_each_step_of_the_closed_test_is_a_likelihood_ratio_test_of_glms(tmp_path):
    columns = patients(700, 5, -1.0, a=0.7, b=0.7)
    died, score = columns["died"], score_of(columns)
    refit = glm(died, columns["a"], columns["b"]).llf
    lesser = [
        stats.bernoulli.logpmf(died, special.expit(score)).sum(),
        glm(died, offset=score).llf,
        glm(died, score).llf,
    ]
    tests = closed_tests(tmp_path, columns)
    assert [(test.against, test.df) for test in tests] == [("original", 3), ("intercept", 2), ("intercept_slope", 1)]
    for test, height in zip(tests, lesser, strict=True):
        gain = 2 * (refit - height)
        assert (test.chi_squared, test.p_value) == pytest.approx((gain, stats.chi2.sf(gain, test.df)), rel=1e-5)


def test_the_closed_test_judges_the_level_of_unlike_hospitals_by_a_t_test_of_their_intercepts(tmp_path):
    """The intercepts vary so far beyond their standard errors that the hospitals count all but equally."""
    sites = [patients(1500, seed, level, a=0.7, b=0.7) for seed, level in enumerate((-2, -1.2, -0.6, 0, 0.5))]
    columns = {name: np.concatenate([site[name] for site in sites]) for name in sites[0]}
    original, intercept, _ = closed_tests(tmp_path, columns | {"site": np.repeat(list("ABCDE"), 1500)})
    levels = [glm(site["died"], offset=score_of(site)).params[0] for site in sites]
    p_value = stats.chi2.sf(original.chi_squared - intercept.chi_squared, 1)
    assert p_value == pytest.approx(stats.ttest_1samp(levels, 0).pvalue, rel=0.03)
