"""Cases where the obvious calculation gives a plausible wrong number."""

import numpy as np
import pytest
from scipy.special import expit

from engine.analysis.run import run
from engine.core.estimate import NotEstimable
from engine.core.progress import Progress
from engine.matching.spec import Subgrouping
from engine.models.model import Model
from engine.models.parts import Equation, RiskRow
from engine.stats.cells import Cells, Line
from engine.stats.outcome import Outcome
from engine.stats.survival import SurvivalMeasures
from tests.support.patients import assessed, followed_patients, measured
from tests.support.trials import logistic, patients, plan_of, terms, trial


def validated(folder, columns, model, **options):
    return run(plan_of([trial(folder, "trial", columns)], [model], **options), Progress()).validations[0]


def test_a_valid_model_is_calibrated_in_bands_of_imputed_risk(tmp_path):
    truth, random = {"a": 1.3, "b": 0.5}, np.random.default_rng(2)
    columns = patients(8000, 1, **truth) | {"site": random.choice(4, 8000, p=[0.6, 0.38, 0.01, 0.01])}
    columns["a"][random.random(8000) < 0.35] = np.nan
    options = {"risk_bands": (0.1, 0.3), "imputations": 8, "resamples": 80, "measures": ("oe", "slope", "nb")}
    validation = validated(tmp_path, columns, logistic("Valid", -1.5, truth), **options)
    bands = [each for each in validation.performances if each.key.subgroup.startswith("Predicted") and not each.study]
    assert sum(band.n for band in bands) == pytest.approx(validation.flow.analysed, abs=1)
    for band in bands:
        assert all(abs(band.result(name).value - 1) < 3 * band.result(name).se for name in ("oe", "slope"))
        assert band.find("nb_prev").threshold == pytest.approx(band.result("observed").value)


def test_patients_in_no_subgroup_are_counted(tmp_path):
    columns = patients(300, 1, a=1.0)
    columns["a"][:40] = np.nan
    options = {"subgroups": (Subgrouping(variable="a", cuts=(0,)),), "imputations": 2}
    validation = validated(tmp_path, columns, logistic("Model", -1.5, {"a": 1.0}), **options)
    assert any("subgroups of a leave out 40 patients" in finding.message for finding in validation.findings)


def test_censoring_weights_give_nothing_where_follow_up_ends_early():
    random = np.random.default_rng(1)
    score, death, lost = random.normal(-1, 1, 300), random.exponential(3, 300), random.uniform(0, 0.7, 300)
    outcome = Outcome.followed((death < lost) * 1, np.minimum(death, lost), 1.0, time_to_event=False)
    performance = assessed(score, outcome, resamples=0, thresholds=(0.2,))[""]
    assert [each.measure for each in performance.measures if not isinstance(each.result, NotEstimable)] == ["mbc"]


def test_no_interval_passes_what_its_measure_can_be():
    score = np.linspace(-6, -3, 100)
    performance = assessed(score, Outcome.yes_or_no(np.isin(np.arange(100), [70, 98])), resamples=200)[""]
    assert performance.result("brier").lower == 0
    assert performance.result("nb_std_half").upper <= 1


def test_correction_neither_makes_treating_everyone_harmful_nor_moves_one_coefficients_slope(tmp_path):
    validation = validated(tmp_path, patients(400, 3, a=0.2), logistic("Weak", -0.5, {"a": 0.2}), update=True)
    for variant, slope in (("intercept", validation.headline().result("slope").value), ("intercept_slope", 1)):
        corrected = validation.headline(variant)
        assert corrected.key.evaluation == "corrected"
        assert corrected.result("treated_half").value == 1
        assert (corrected.result("nb_excess_half").value, corrected.result("sensitivity_half").value) == (0, 1)
        assert corrected.result("slope").value == pytest.approx(slope)


def test_a_refit_that_fits_worse_than_a_risk_table_does_not_clear_the_original(tmp_path):
    random, true = np.random.default_rng(1), np.array([0.02, 0.02, 0.02, 0.02, 0.02, 0.02, 0.4, 0.4])
    columns = {"a": random.integers(0, 7, 4000), "b": random.integers(0, 2, 4000)}
    columns["died"] = random.random(4000) < true[columns["a"] + columns["b"]]
    risks = tuple(RiskRow(when=str(points), risk=1.3 * risk) for points, risk in enumerate(true))
    model = Model(name="Points", form="score", equations=(Equation(terms=terms(a=1, b=1)),), risks=risks)
    assert validated(tmp_path, columns, model, update=True, optimism_resamples=0).advice.variant == "intercept"


def test_a_score_in_the_thousands_needs_no_more_nodes_than_its_linear_predictor():
    score, outcome = followed_patients(3000, 1)
    cells = Cells(1e4 * score, outcome)
    values = SurvivalMeasures(cells, cells.counts).compute(["mbc", "mbc_t"], Line.of(0, 1e-4), {})
    assert values["mbc"].item() == pytest.approx(expit(np.abs(score[:, None] - score))[np.triu_indices(3000, 1)].mean())
    assert values["mbc_t"].item() == pytest.approx(measured(score, outcome, ["mbc_t"])["mbc_t"])
    assert len(cells.projection(2.5e-4).nodes) < 500


def test_a_risk_table_of_two_bands_does_not_lower_a_score_s_c_statistic(tmp_path):
    columns = patients(800, 4, a=1.0, b=0.5)
    score = Model(name="Points", form="score", equations=(Equation(terms=terms(a=2, b=1)),))
    columns |= {name: 1 * (columns[name] > 0) for name in "ab"}
    banded = score.replace(name="Banded", risks=(RiskRow(when="<2", risk=0.1), RiskRow(when=">=2", risk=0.4)))
    plain, grouped = run(plan_of([trial(tmp_path, "T", columns)], [score, banded]), Progress()).validations
    assert grouped.headline().result("c").value == pytest.approx(plain.headline().result("c").value, abs=1e-12)


def test_risks_doubled_in_every_hospital_are_not_good_performance(tmp_path):
    columns = patients(12_000, 5, -3.7, a=1.2) | {"site": np.arange(12_000) % 8}
    plan = plan_of([trial(tmp_path, "T", columns)], [logistic("M", -3, {"a": 1.2})], resamples=100)
    assert run(plan, Progress()).pooling.analyses[0].p_good.value < 0.05


def test_a_file_that_did_not_collect_a_variable_is_not_scored_as_if_it_were_blank(tmp_path):
    columns = patients(300, 6, a=1.0, b=0.5)
    sources = [trial(tmp_path, "With", columns), trial(tmp_path, "Without", columns, absent=("b",))]
    model = logistic("M", -1.5, {"a": 1.0, "IF(ISBLANK(b), -2, b)": 0.5})
    (validation,) = run(plan_of([each.replace(dataset="All") for each in sources], [model]), Progress()).validations
    assert (validation.flow.rows_read, validation.flow.analysed) == (600, 300)
