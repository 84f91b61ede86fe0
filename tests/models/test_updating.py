import shutil
import subprocess

import numpy as np
import openpyxl
import pytest

from engine.core.duration import Duration
from engine.core.findings import InputError
from engine.models.calculator import FIRST_INPUT_ROW, RESULT_CELL, write_calculator
from engine.models.equation import equation_lines
from engine.models.predict import design, predict
from engine.models.sheet import read_models, write_models
from engine.models.updating import recalibrated, refitted
from tests.support.model_sheets import every_form, model_from, published, random_patients, risks

FORMS = {model.name: model for model in every_form()}
each_form = pytest.mark.parametrize("model", FORMS.values(), ids=FORMS)
each_outcome = pytest.mark.parametrize("time_to_event", [False, True])


def horizon_for(model, time_to_event):
    return model.horizon or (Duration(value=2, unit="years") if time_to_event else None)


def assert_scores(model, variables, time_to_event, expected, tmp_path):
    """Also once it has been saved and opened again."""
    write_models([model], tmp_path / "updated.csv")
    assert read_models(tmp_path / "updated.csv") == (model,)
    prediction = predict(model, variables, None, time_to_event)
    assert prediction.meaning == "risk" and np.isfinite(expected).sum() > 20
    np.testing.assert_allclose(prediction.score, expected, rtol=1e-9, atol=1e-9)


@each_form
@each_outcome
def test_a_recalibrated_score_is_a_line_in_the_old_one(model, time_to_event, tmp_path):
    variables, horizon = random_patients(model, 50), horizon_for(model, time_to_event)
    old = predict(model, variables, horizon, time_to_event).score
    once = recalibrated(model, -0.4, [0.1], horizon, time_to_event)
    assert_scores(once, variables, time_to_event, -0.4 + 0.1 * old, tmp_path)
    twice = recalibrated(once, 0.3, [-1.2], horizon, time_to_event)
    assert_scores(twice, variables, time_to_event, 0.3 - 1.2 * (-0.4 + 0.1 * old), tmp_path)


@each_form
def test_a_flexible_recalibration_is_harrell_s_spline_in_the_old_score(model, tmp_path):
    variables = random_patients(model, 50)
    old = predict(model, variables, model.horizon, False).score
    low, middle, high = knots = (-3.0, -1.0, 0.5)
    cubes = [np.maximum(old - knot, 0) ** 3 for knot in knots]
    bend = (cubes[0] - (cubes[1] * (high - low) - cubes[2] * (middle - low)) / (high - middle)) / (high - low) ** 2
    new = recalibrated(model, -0.2, [0.09, 0.03], model.horizon, False, knots)
    assert_scores(new, variables, False, -0.2 + 0.09 * old + 0.03 * bend, tmp_path)


@pytest.mark.parametrize("model", [m for m in FORMS.values() if m.form != "risk"], ids=lambda model: model.name)
@each_outcome
def test_a_refitted_score_is_the_design_times_its_coefficients(model, time_to_event, tmp_path):
    variables = random_patients(model, 50)
    matrix = design(model, variables).matrix
    coefficients = np.random.default_rng(2).normal(size=matrix.shape[1]) / (1 + np.abs(matrix).max(axis=0))
    coefficients[1:2] = np.nan
    new = refitted(model, -1.5, coefficients, horizon_for(model, time_to_event), time_to_event)
    assert_scores(new, variables, time_to_event, -1.5 + matrix @ np.nan_to_num(coefficients), tmp_path)
    assert new.outcome_kind == ("time_to_event" if time_to_event else "binary")


def test_an_update_keeps_the_form_that_a_reader_knows():
    lines = equation_lines(recalibrated(published("genders2011"), 0.37, [0.5], None, False))
    assert lines[0].startswith('LP = −1.815 + 0.02 × age + 0.67 × (sex = "male")')
    cox = recalibrated(published("mclernon2023"), np.log(2), [1], None, True)
    assert equation_lines(cox)[1] == f"Risk by 5 years = 1 − exp(−{-2 * np.log(0.804):.6g} × exp(LP))"


def test_an_update_holds_only_at_the_horizon_that_it_was_fitted_at():
    for name in ("Invented Cox model", "Invented cause-specific model"):
        one_year = recalibrated(FORMS[name], 0.2, [0.9], Duration(value=1, unit="years"), True)
        with pytest.raises(InputError, match="horizon"):
            predict(one_year, random_patients(one_year, 1), FORMS[name].horizon, True)


def filled_calculator(model, path, seed, spoil=None):
    """The answer that it should show."""
    variables = random_patients(model, 1, seed)
    write_calculator(model, path)
    workbook = openpyxl.load_workbook(path)
    for row, variable in enumerate(model.variables, FIRST_INPUT_ROW):
        values = variables[variable.name]
        value = values.levels[values.codes[0]] if variable.kind == "category" else values[0]
        typed = ("no", "Yes")[int(value)] if variable.kind == "binary" else value
        typed = int(typed) if isinstance(typed, str) and typed.isdigit() else typed
        workbook["Calculator"].cell(row, 2).value = (spoil or {}).get(variable.name, typed)
    workbook.save(path)
    result = risks(model, variables)[0] if model.gives_risk else predict(model, variables, None, False).score[0]
    return "Check the values" if spoil or np.isnan(result) else pytest.approx(result, rel=1e-9)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_recalculates_each_calculator_to_the_same_risk(tmp_path):
    functions = model_from("""
        Name | =1+1
        Term | Coefficient
        Intercept | -2
        MAX(a > 2, b > 2) + NOT(a) * OR(b, a) | 0.3
        -(a^2) / ROUND(b / 3 + 1, 1) - (-2)^2 | 0.01
        IF(ISBLANK(a), 1, LOG(a, 2) + LOG10(b)) + INT(a / 2) + ABS(SUM(a, -b)) | -0.1
    """)
    updated = [recalibrated(FORMS[name], -3, [0.1], None, False) for name in ("MAGGIC", "TIMI risk index")]
    updated += [recalibrated(FORMS["Stepped causes"], 0.2, [0.8], None, True)]
    updated += [recalibrated(FORMS["Invented logistic model"], -0.2, [0.9, 0.3], None, False, (-3, -1, 0.5))]
    updated += [refitted(published("timi_stemi"), -3, np.linspace(0.1, 0.8, 8), None, True)]
    cases = [(model, None) for model in (*FORMS.values(), functions, *updated)]
    cases += [(FORMS["Invented logistic model"], {name: bad}) for name, bad in (("age", None), ("diabetes", None))]
    cases += [(FORMS["Invented logistic model"], spoil) for spoil in ({"smoking": "ex"}, {"creatinine": 0})]
    files = [tmp_path / f"{number}.xlsx" for number in range(len(cases))]
    expected = [
        filled_calculator(model, file, seed, spoil)
        for seed, ((model, spoil), file) in enumerate(zip(cases, files, strict=True))
    ]
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "done", *files]
    subprocess.run(command, check=True, capture_output=True, timeout=600)
    fronts = [openpyxl.load_workbook(tmp_path / "done" / file.name, data_only=True)["Calculator"] for file in files]
    assert [front[RESULT_CELL].value for front in fronts] == expected
    assert [front["A1"].value for front in fronts] == [model.name for model, _ in cases]
