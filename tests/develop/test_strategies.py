"""From a plan to the ranking, and from a developed model back to a published one."""

from collections import defaultdict

import numpy as np
import pytest
from scipy import special

from engine.analysis.develop.options import Predictor, StrategyOptions
from engine.analysis.plan import Options, Plan
from engine.analysis.run import run
from engine.core.progress import Progress
from engine.matching.spec import Subgrouping
from engine.models.model import Model
from engine.models.parts import BaselineTable, Equation, Term
from engine.models.sheet import read_models, write_models
from tests.support.simulated_studies import HORIZON, plan_for, simulate, sources_for

BOOTSTRAP = {"resamples": 200, "measures": ("c", "slope", "oe", "citl")}
TERMS = (Term(expression="x", coefficient=0.9), Term(expression="z", coefficient=-0.5))
both_outcomes = pytest.mark.parametrize("over_time", [False, True], ids=["binary", "time to event"])


def ranks(results):
    (ranking,) = (each for each in results.pooling.rankings if each.of == "strategy")
    return {entry.key.strategy: entry.rank for entry in ranking.entries}


def oe_prediction(results, strategy):
    pooled = next(each for each in results.pooling.analyses if each.key.strategy == strategy)
    return pooled.find("oe").prediction


def validated(model, patients, folder, over_time, **options):
    sources = sources_for(patients, folder, over_time, [model])
    options = Options(**{"resamples": 0} | options)
    return run(
        Plan(sources=sources, models=(model,), options=options, strategies=StrategyOptions(compare=True)), Progress()
    )


@both_outcomes
def test_a_local_intercept_ranks_first_where_baseline_risk_differs(over_time, tmp_path):
    patients = simulate(np.random.default_rng(3).normal(-1.5, 0.7, 10), 1000)
    results = run(plan_for(patients, tmp_path, over_time=over_time, options=BOOTSTRAP), Progress())
    assert ranks(results)["local"] == 1 < ranks(results)["average"]
    lower, upper = oe_prediction(results, "average")
    assert lower < 0.5 and upper > 2
    lower, upper = oe_prediction(results, "local")
    assert lower > 0.75 and upper < 1.33


def test_a_local_intercept_does_not_rank_first_among_identical_studies(tmp_path):
    """Any one data set can show differences by chance: `benchmarks/strategy_ranking.py` measures how often."""
    chances, first_alone = defaultdict(list), []
    for seed in range(1, 6):
        results = run(plan_for(simulate([-2.5] * 12, 600, seed), tmp_path, options=BOOTSTRAP), Progress())
        assert np.ptp(oe_prediction(results, "average")) < np.ptp(oe_prediction(results, "local"))
        for entry in results.pooling.rankings[0].entries:
            chances[entry.key.strategy].append(entry.p_good.value)
            first_alone += [entry.key.strategy] if entry.rank == 1 and not entry.tied else []
    assert np.mean(chances["local"]) < np.mean(chances["average"])
    assert first_alone.count("local") <= 1 < first_alone.count("average")


@both_outcomes
def test_the_final_model_saves_and_validates_like_a_published_one(over_time, tmp_path):
    patients = simulate([-1.5, -1.0, -0.5, -1.2]).rename(columns={"z": "odd [name]"})
    predictors = (Predictor(name="x", form="spline"), Predictor(name="odd [name]", form="quadratic"), "group")
    choices = {"interactions": (("x", "group"),), "excluded_studies": ("S4",)}
    model = run(plan_for(patients, tmp_path, predictors, over_time, **choices), Progress()).cross_validations[0].model
    write_models([model], tmp_path / "model.xlsx")
    (reopened,) = read_models(tmp_path / "model.xlsx", {})
    assert reopened == model

    published = validated(reopened, patients[patients.study == "S4"], tmp_path, over_time).validations[0].headline()
    crossed = run(plan_for(patients, tmp_path, predictors, over_time, interactions=choices["interactions"]), Progress())
    (left_out,) = crossed.validations[0].select(study="S4", strategy="average")
    for measure in ("c", "slope", "oe", "citl", *["slope_fixed"] * over_time):
        assert published.result(measure).value == pytest.approx(left_out.result(measure).value, abs=1e-8)


def test_strategies_for_a_published_logistic_model(tmp_path):
    patients = simulate([-2.2, -1.0, -0.3, -1.6, -2.0, -0.7], 700)
    model = Model(name="Published", form="logistic", equations=(Equation(intercept=-1, terms=TERMS),))
    results = validated(model, patients, tmp_path, False, **BOOTSTRAP)
    validation, crossed = results.validations[0], results.cross_validations[0]
    assert crossed.key == validation.key
    for each in crossed.final.intercepts:
        (original,) = validation.select(study=each.study, strategy="")
        assert each.result.value == pytest.approx(original.result("citl").value)
        assert each.result.se == pytest.approx(original.result("citl").se)
    own = patients[patients.study == "S1"]
    assert [each.study for each in crossed.cycles[0].development.intercepts] == ["S2", "S3", "S4", "S5", "S6"]
    for given in crossed.cycles[0].intercepts:
        risks = special.expit(given.result.value - 1 + 0.9 * own.x - 0.5 * own.z)
        (performance,) = validation.select(study="S1", strategy=given.strategy)
        assert performance.result("oe").value == pytest.approx(own.event.mean() / risks.mean())
    assert ranks(results)["local"] < ranks(results)["average"]


@pytest.mark.parametrize("baseline", [BaselineTable(unit="days", times=(365,), values=(0.7,)), None])
def test_a_cox_model_with_no_baseline_curve_gets_the_local_rate(baseline, tmp_path):
    model = Model(name="Cox", form="cox", horizon=HORIZON, equations=(Equation(terms=TERMS, baseline=baseline),))
    validation = validated(model, simulate([-2.2, -1.0, -0.3]), tmp_path, True).validations[0]
    local = validation.select(study=None, strategy="local")
    assert [each.result("oe").value for each in local] == pytest.approx([1, 1, 1])
    assert all(each.find("oe").by_construction for each in local)


@both_outcomes
def test_subgroups_are_measured_with_each_cycles_own_model_and_pooled(over_time, tmp_path):
    patients = simulate([-1.5, -1.0, -0.5, -1.2, -0.8]).assign(ward=lambda p: np.where(p.study == "S2", "east", "west"))
    patients.loc[(patients.study != "S2") & (patients.noise > 0), "ward"] = "east"
    options = {"subgroups": (Subgrouping(variable="ward"),), "resamples": 50}
    results = run(plan_for(patients, tmp_path, over_time=over_time, options=options), Progress())
    (whole,), (east,) = (
        results.validations[0].select(study="S2", strategy="average", subgroup=name) for name in ("", "ward: east")
    )
    assert east.summary.values == pytest.approx(whole.summary.values)
    assert results.pooling.find(east.key).find("c").k == 5


def test_strategies_are_judged_in_every_study_where_small_studies_hold_most_patients(tmp_path):
    patients = simulate([-1.0] * 5 + [-1.5, -0.5] * 20, [150] * 5 + [20] * 40)
    results = run(plan_for(patients, tmp_path, options={"resamples": 50}), Progress())
    assert len(results.pooling.analyses) == 4
    for pooled in results.pooling.analyses:
        assert pooled.source.is_one_stage and 0 <= pooled.p_good.value <= 1
    average = next(pooled for pooled in results.pooling.analyses if pooled.key.strategy == "average").find("citl")
    assert average.k == 45 and average.tau_interval[0] < 0.47 < average.tau_interval[1]


def test_the_nearest_study_adds_local_variance_only_when_found_by_event_rate(tmp_path):
    patients, ring = simulate([-1.0] * 5), {f"S{number}": f"S{number % 5 + 1}" for number in range(1, 6)}
    for neighbours, expected in (({}, ["local", "local_rate", "nearest"]), (ring, ["local", "local_rate"])):
        pooling = run(
            plan_for(patients, tmp_path, strategies=StrategyOptions(neighbours=neighbours)), Progress()
        ).pooling
        assert [each.key.strategy for each in pooling.analyses if each.source.local_intercept] == expected
