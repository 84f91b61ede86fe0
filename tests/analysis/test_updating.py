"""The four variants, their optimism and the closed test, on simulated patients with a known truth."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from engine.analysis.evidence import resampler_for
from engine.analysis.patients import Patients
from engine.analysis.run import run
from engine.core.arrays import Categories
from engine.core.duration import Duration
from engine.core.progress import Progress
from engine.models.model import Derivation, Model
from engine.models.parts import BaselineTable, Equation
from engine.models.predict import predict
from engine.stats.outcome import Outcome
from tests.support.patients import measured
from tests.support.trials import logistic, patients, plan_of, terms, trial

TRUTH = {"a": 1.0, "b": 0.5, "c": -0.7}


def updated(folder, columns, model, **options):
    plan = plan_of([trial(folder, "trial", columns)], [model], update=True, **{"optimism_resamples": 0} | options)
    return run(plan, Progress()).validations[0]


def followed(n, seed, hazard=0.3):
    columns, random = patients(n, seed, **TRUTH), np.random.default_rng(seed + 100)
    death = 365.25 * random.exponential(size=n) / hazard / np.exp(sum(TRUTH[x] * columns[x] for x in TRUTH))
    lost = random.uniform(100, 900, n)
    return columns | {"died": death <= lost, "days": np.minimum(death, lost).round(2)}


def cox(coefficients, hazard=0.3):
    baseline = BaselineTable(unit="years", times=(1,), values=(np.exp(-hazard),)) if hazard else None
    equation = Equation(terms=terms(**coefficients), baseline=baseline)
    return Model(name="Cox", form="cox", equations=(equation,), horizon=Duration(value=1, unit="years"))


@pytest.mark.parametrize(
    ("advice", "level", "coefficients"),
    [
        ("original", 0, TRUTH),
        ("intercept", 0.7, TRUTH),
        ("intercept_slope", 0, {name: 1.6 * value for name, value in TRUTH.items()}),
        ("refit", 0, TRUTH | {"b": -0.2}),
    ],
)
def test_the_closed_test_asks_for_the_least_update_that_mends_the_model(tmp_path, advice, level, coefficients):
    binary = updated(tmp_path, patients(3000, 1, **TRUTH), logistic("Model", -1.5 + level, coefficients))
    over_time = updated(tmp_path, followed(3000, 2), cox(coefficients, 0.3 * np.exp(level)))
    assert (binary.advice.variant, over_time.advice.variant) == (advice, advice)


@pytest.mark.parametrize("over_time", [False, True])
def test_each_exported_equation_gives_the_apparent_results(tmp_path, over_time):
    wrong = {"a": 1.5, "b": 0.0001, "c": -0.5}
    columns = followed(800, 2) if over_time else patients(800, 2, **TRUTH)
    validation = updated(tmp_path, columns, cox(wrong, 0.6) if over_time else logistic("Model", -1, wrong))
    status = columns["died"].astype(int)
    outcome = Outcome.followed(status, columns["days"], 365.25) if over_time else Outcome.yes_or_no(status)
    assert [update.variant for update in validation.updates] == ["intercept", "intercept_slope", "flexible", "refit"]
    for update in validation.updates:
        score = predict(update.model, {name: columns[name] for name in TRUTH}, None, over_time).score
        apparent = validation.headline(update.variant)
        for name, value in measured(score, outcome, ["c", "oe", "slope", "brier", "mbc"]).items():
            assert apparent.result(name).value == pytest.approx(value, abs=1e-7)
        assert apparent.find("oe").fitted and apparent.find("oe").by_construction != over_time
        assert apparent.find("slope").by_construction == (update.variant != "intercept")
    assert validation.headline("refit").result("slope").value == pytest.approx(1)


def test_optimism_equals_a_plain_loop_of_library_fits(tmp_path):
    columns = patients(150, 3, **TRUTH)
    x, y = np.column_stack([columns[name] for name in TRUTH]), columns["died"].astype(float)
    score = -1 + x @ [0.05, 0.2, 0.02]
    validation = updated(
        tmp_path, columns, logistic("Model", -1, {"a": 0.05, "b": 0.2, "c": 0.02}), optimism_resamples=40
    )
    everyone = Patients(
        Outcome.yes_or_no(y), Categories(np.zeros(150, int), ("trial",)), {n: columns[n] for n in TRUTH}
    )
    resampler = resampler_for(everyone, score, 1, "optimism")
    counts = resampler.gatherer(np.arange(150), np.arange(150))(*resampler.batches(range(40))).astype(int)
    designs = {"intercept": np.empty((150, 0)), "intercept_slope": score[:, None], "refit": x}
    for variant, design in designs.items():
        design, offset, differences = np.column_stack([np.ones(150), design]), score * (variant == "intercept"), []
        for rows in (np.repeat(np.arange(150), column) for column in counts.T):
            fit = sm.GLM(y[rows], design[rows], sm.families.Binomial(), offset=offset[rows]).fit(tol=1e-12)
            lp = design @ fit.params + offset
            own, real = (measured(lp[r], Outcome.yes_or_no(y[r]), ["c", "slope", "brier"]) for r in (rows, slice(None)))
            differences.append({name: own[name] - real[name] for name in own})
        apparent, corrected = (validation.select(variant=variant, evaluation=e)[0] for e in ("apparent", "corrected"))
        if variant != "refit":
            assert corrected.result("c") == validation.headline().result("c")
        for name in ["c", "brier", "slope"] if variant == "refit" else ["brier"]:
            optimism = np.mean([each[name] for each in differences])
            assert apparent.result(name).value - corrected.result(name).value == pytest.approx(optimism, abs=1e-6)
    assert apparent.result("c").lower - corrected.result("c").lower == pytest.approx(
        np.mean([d["c"] for d in differences])
    )


def test_a_refit_to_noise_flatters_itself_and_the_correction_says_so(tmp_path):
    noise = {f"x{number}": 0.0 for number in range(12)}
    validation = updated(
        tmp_path, patients(200, 4, **noise), logistic("Noise", -1.5, dict.fromkeys(noise, 0.1)), optimism_resamples=100
    )
    (apparent,) = validation.select(variant="refit", evaluation="apparent")
    assert apparent.result("c").value - validation.headline("refit").result("c").value > 0.07
    assert validation.headline("refit").result("slope").value < 0.6
    assert "events for each parameter" in validation.updates[-1].note


def test_a_model_that_points_the_wrong_way_is_turned_round_only_by_updating(tmp_path):
    backwards = {name: -value for name, value in TRUTH.items()}
    validation = updated(tmp_path, patients(600, 5, **TRUTH), logistic("Model", -1.5, backwards), optimism_resamples=20)
    original = validation.headline().result("c").value
    assert original < 0.3
    assert validation.headline("intercept").result("c").value == original
    assert validation.headline("intercept_slope").result("c").value == pytest.approx(1 - original, abs=0.02)


def test_upshaw_s_intercept_moves_by_the_difference_in_event_rates(tmp_path):
    columns = patients(500, 6, **TRUTH)
    model = logistic("Model", -1, TRUTH, derivation=Derivation(rate=0.5))
    validation = updated(tmp_path, columns, model, intercept_update="rate_shift")
    assert expit(validation.updates[0].model.equations[0].intercept + 1) == pytest.approx(columns["died"].mean())
    assert not validation.headline("intercept").find("oe").by_construction


def test_hazard_ratios_gain_a_baseline_from_the_update(tmp_path):
    validation = updated(tmp_path, followed(4000, 7), cox(TRUTH, hazard=None))
    assert "no baseline" in validation.headline().result("oe").reason
    assert validation.updates[0].model.equations[0].baseline.values[0] == pytest.approx(0.3, rel=0.1)


def test_a_term_that_separates_stops_only_the_refit(tmp_path):
    columns = patients(300, 8, **TRUTH)
    columns["rare"] = (np.arange(300) < 30) & ~columns["died"]
    validation = updated(tmp_path, columns, logistic("Model", -1.5, TRUTH | {"rare": 0.5}), optimism_resamples=10)
    assert [update.model is None for update in validation.updates] == [False, False, False, True]
    assert "separates" in validation.updates[-1].note
