"""Who is analysed, who is left out, and how models are compared."""

import os
from threading import Event, Timer

import numpy as np
import pytest

from engine.analysis.performance import COMPLETE_CASES
from engine.analysis.results import Results
from engine.analysis.run import run
from engine.core.duration import Duration
from engine.core.findings import InputError
from engine.core.progress import Cancelled, Progress
from engine.matching.spec import Subgrouping
from engine.models.model import Model, Variable
from engine.models.parts import BaselineTable, Equation
from engine.stats.outcome import Outcome
from tests.support.patients import measured
from tests.support.trials import logistic, patients, plan_of, terms, trial

MODEL = logistic("Model", -1.5, {"a": 1.0, "b": 0.5})


def results_of(folder, columns, models=(MODEL,), **options):
    return run(plan_of([trial(folder, "trial", columns)], models, **options), Progress())


def left_out(validation):
    flow = validation.flow
    assert flow.rows_read - sum(each.patients for each in flow.exclusions) == flow.analysed == validation.headline().n
    return {(each.study, each.reason): each.patients for each in flow.exclusions}


def test_every_patient_left_out_is_counted_with_the_cause(tmp_path):
    columns = patients(600, 1, a=1.0, b=0.5) | {"site": np.repeat(["A", "B", "C"], 200)}
    columns["b"] = np.exp(columns["b"]).round(2) + 0.5
    columns["a"][:7], columns["b"][5:10], columns["a"][400:520] = np.nan, 0.25, np.nan
    model = logistic("Model", -1.5, {"a": 1.0, "LN(b - 0.25)": 0.5})
    assert left_out(results_of(tmp_path, columns, [model], missing="complete").validations[0]) == {
        ("C", "The study lacks a in over half"): 200,
        ("A", "Missing a"): 7,
        ("A", "No prediction: LN(b - 0.25) meets the logarithm of 0 or less"): 3,
    }


def test_imputed_results_stand_beside_the_complete_cases(tmp_path):
    columns = patients(500, 2, a=1.0, b=0.5)
    columns["a"][:100] = np.nan
    imputed = results_of(
        tmp_path, columns, update=True, resamples=100, optimism_resamples=20, imputations=5
    ).validations[0]
    complete = results_of(tmp_path, columns, missing="complete").validations[0].headline()
    (beside,) = imputed.select(subgroup=COMPLETE_CASES)
    assert (imputed.imputations, imputed.headline().n, beside.n) == (5, 500, 400)
    assert beside.result("slope") == complete.result("slope")
    assert imputed.select(variant="refit", evaluation="apparent")[0].result("slope").value == pytest.approx(1)


def test_a_patient_is_not_lost_to_an_imputed_value_that_breaks_a_term(tmp_path):
    columns = patients(300, 3, a=1.0)
    columns["b"] = np.tile([0.5, 1.5, 2.5, 3.5, np.nan], 60)
    model = logistic("Model", -1.5, {"a": 1.0, "1 / (b - 0.5)": 0.1})
    validation = results_of(tmp_path, columns, [model], update=True, optimism_resamples=0).validations[0]
    assert list(left_out(validation).values()) == [60]
    assert validation.updates[-1].model is not None


def test_two_models_are_compared_on_the_patients_that_both_can_score(tmp_path):
    columns = patients(500, 4, a=1.0, b=0.5)
    columns["a"][:50], columns["b"][30:120] = np.nan, np.nan
    models = [logistic("A", -1.5, {"a": 1.0}), logistic("B", -1.5, {"b": 0.5})]
    (comparison,) = results_of(tmp_path, columns, models, missing="complete", resamples=200).comparisons
    outcome = Outcome.yes_or_no(columns["died"][120:])
    expected = measured(columns["a"][120:], outcome, ["c"])["c"] - measured(columns["b"][120:], outcome, ["c"])["c"]
    difference = next(each.result for each in comparison.differences if each.measure == "c")
    assert (comparison.key.model, comparison.other, comparison.n) == ("A", "B", 380)
    assert difference.value == pytest.approx(expected)
    assert 0.02 < difference.se < 0.07


def test_a_logistic_and_a_cox_model_of_one_horizon_are_compared_over_time(tmp_path):
    columns, year = patients(600, 4, a=1.0, b=0.5), Duration.parse("1 year")
    columns["days"] = np.random.default_rng(0).uniform(1, np.where(columns["died"], 400, 1500)).round()
    baseline = BaselineTable(unit="years", times=(1,), values=(0.8,))
    cox = Model(name="Cox", form="cox", equations=(Equation(terms=terms(b=0.5), baseline=baseline),), horizon=year)
    models = [logistic("Logistic", -1.5, {"a": 1.0}, horizon=Duration.parse("365 days")), cox]
    results = results_of(
        tmp_path, columns, [*models, logistic("Sooner", -2, {"a": 1.0}, horizon=Duration.parse("30 days"))]
    )
    (comparison,), (first, second, _) = results.comparisons, (each.headline() for each in results.validations)
    differences = {each.measure: each.result.value for each in comparison.differences}
    assert differences["auc_t"] == pytest.approx(first.result("c").value - second.result("auc_t").value, abs=1e-3)
    assert differences["brier"] == pytest.approx(first.result("brier").value - second.result("brier").value, abs=1e-4)


def test_small_studies_are_each_listed_and_each_pooled(tmp_path):
    site = np.concatenate([np.repeat(["A", "B", "C"], 300), np.repeat([f"tiny {n}" for n in range(30)], 12)])
    columns = patients(len(site), 5, a=1.0, b=0.5) | {"site": site}
    by_study = {each.study: each for each in results_of(tmp_path, columns, resamples=50).validations[0].performances}
    assert [study for study, each in by_study.items() if each.one_stage] == list(dict.fromkeys(site))
    assert [study for study, each in by_study.items() if each.small] == [f"tiny {n}" for n in range(30)]


def test_subgroups_and_bands_of_risk_split_the_patients(tmp_path):
    columns = patients(600, 6, a=1.0, b=0.5) | {"sex": np.tile(["F", "M"], 300)}
    validation = results_of(tmp_path, columns, subgroups=(Subgrouping(variable="sex"),), risk_bands=(0.2,)).validations[
        0
    ]
    score, outcome = -1.5 + columns["a"] + 0.5 * columns["b"], Outcome.yes_or_no(columns["died"])
    for subgroup, rows in {
        "sex: M": columns["sex"] == "M",
        "Predicted risk: 20% or more": score >= np.log(0.25),
    }.items():
        (found,) = validation.select(subgroup=subgroup)
        assert found.result("oe").value == pytest.approx(measured(score[rows], outcome[rows], ["oe"])["oe"])


def test_a_binary_model_on_follow_up_weights_or_leaves_out_the_lost(tmp_path):
    columns = patients(400, 7, a=1.0, b=0.5) | {"days": np.tile([10.0, 20, 40, 50], 100)}
    horizon, lost = Duration(value=30, unit="days"), int((~columns["died"] & (columns["days"] < 30)).sum())
    weighted = results_of(tmp_path, columns, horizon=horizon).validations[0]
    excluded = results_of(tmp_path, columns, horizon=horizon, lost_to_follow_up="exclude").validations[0]
    assert weighted.censoring_weighted and not left_out(weighted)
    assert list(left_out(excluded).values()) == [lost]
    assert excluded.headline().result("observed").value > weighted.headline().result("observed").value
    with pytest.raises(InputError, match="horizon"):
        results_of(tmp_path, columns)


def test_results_survive_json(tmp_path):
    columns = patients(300, 8, a=1.0, b=0.5) | {"site": np.repeat(["A", "B", "C"], 100)}
    text = results_of(tmp_path, columns, update=True, optimism_resamples=10).model_dump_json()
    assert Results.model_validate_json(text).model_dump_json() == text


def test_progress_only_rises_and_cancel_stops_the_run(tmp_path):
    plan = plan_of([trial(tmp_path, "trial", patients(300, 9, a=1.0, b=0.5))], [MODEL], resamples=500, update=True)
    seen, cancel = [], Event()
    run(plan, Progress(lambda fraction, _: seen.append(fraction)))
    assert seen[-1] == 1 and (np.diff(seen) > -1e-9).all()
    with pytest.raises(Cancelled):
        run(plan, Progress(lambda fraction, _: fraction > 0.3 and cancel.set(), cancel))


def test_worker_processes_give_the_results_of_one_process(tmp_path, monkeypatch):
    columns = patients(300, 10, a=1.0, b=0.5)
    columns["a"][:30] = np.nan
    models = [logistic(f"Model {n}", -1.5, {"a": 1.0, "b": n / 5}) for n in range(1, 7)]
    models.append(logistic("Broken", -1.5, {"LN(-ABS(b))": 1.0}))
    plan = plan_of([trial(tmp_path, "trial", columns)], models, resamples=20, imputations=2)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    spread = run(plan, Progress())
    assert (len(spread.validations), len(spread.comparisons)) == (6, 15)
    assert [failure.finding.code for failure in spread.failures] == ["no-patients"]
    cancel = Event()
    with pytest.raises(Cancelled):
        run(plan, Progress(lambda _, message: "7 pairs" in message and Timer(0.2, cancel.set).start(), cancel))
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    assert run(plan, Progress()).model_dump_json() == spread.model_dump_json()


def test_a_study_is_small_or_not_by_its_patients_in_the_subgroup(tmp_path):
    columns = patients(900, 11, a=1.0, b=0.5) | {"site": np.repeat(["A", "B", "C"], 300)}
    columns["ward"] = np.where(np.arange(900) % 300 < np.repeat([150, 15, 20], 300), "acute", "other")
    validation = results_of(tmp_path, columns, subgroups=(Subgrouping(variable="ward"),)).validations[0]
    small = {each.study: each.n for each in validation.select(study=None, subgroup="ward: acute") if each.small}
    assert small == {"B": 15, "C": 20}


def test_a_warning_on_a_variable_goes_only_to_the_models_that_use_it(tmp_path):
    columns = patients(200, 12, a=1.0, b=0.5)
    narrow = logistic("Narrow", -1.5, {"b": 0.5}, variables=(Variable(name="b", lowest=-2, highest=2),))
    warned, spared = results_of(tmp_path, columns, [narrow, logistic("Other", -1.5, {"a": 1.0})]).validations
    assert [finding.code for finding in warned.findings] == ["out-of-range"]
    assert spared.findings == ()


def test_a_huge_low_risk_cohort_does_not_make_the_others_small(tmp_path):
    site = np.repeat([*"ABCDE", "huge"], [400] * 5 + [40_000])
    random = np.random.default_rng(3)
    a = random.normal(np.where(site == "huge", -5, 0.3), 0.7)
    columns = {"a": a, "b": 0 * a, "died": random.random(len(a)) < 1 / (1 + np.exp(1.5 - a)), "site": site}
    assert not any(each.small for each in results_of(tmp_path, columns, resamples=0).validations[0].performances)
