"""`--auxiliary` and `--normal`, on simulated patients."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from engine.commands.cli import main
from tests.support.commands import Validator

SHEET = "Name,{name}\nType,Logistic\n\nTerm,Coefficient (log scale)\nmarker,1\nIntercept,-1\n"


@pytest.fixture
def validate(tmp_path, capsys, monkeypatch):
    """`twin` repeats the marker, which 40% lack."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(4)
    marker = random.normal(size=900).round(3)
    full = pd.DataFrame({"marker": marker, "twin": 3 * marker + 1, "centre": np.arange(900) % 3})
    full["died"] = (random.random(900) < expit(marker - 1)).astype(int)
    gaps = full.assign(marker=full.marker.mask(random.random(900) < 0.4))
    for name, table in {"full": full, "gaps": gaps, "filled": gaps.fillna(-0.5)}.items():
        table.to_csv(f"{name}.csv", index=False)
    (tmp_path / "model.csv").write_text(SHEET.format(name="M"))
    validator = Validator(tmp_path, capsys)
    validator.on = lambda data, *more: validator(data, "model.csv", "--outcome", "died", *more)
    return validator


def test_a_column_that_repeats_a_predictor_gives_back_the_full_data(validate):
    full, alone = validate.on("full.csv"), validate.on("gaps.csv")
    helped = validate.on("gaps.csv", "--auxiliary", "Twin")
    assert abs(helped["c"] - full["c"]) < 0.002 < abs(alone["c"] - full["c"])


def test_such_a_column_gives_a_development_the_precision_of_the_full_data(validate):
    def errors(data, *more):
        words = f"develop {data} --outcome died --study centre --predictors marker --bootstrap 0 --tables-only --out o"
        assert main([*words.split(), *more], None) == 0
        return pd.read_csv("o/estimates.csv").query("measure == 'c' and strategy == 'average' and n == 300").se.values

    full = errors("full.csv")
    assert errors("gaps.csv", "--auxiliary", "twin") == pytest.approx(full, rel=0.03)
    assert (errors("gaps.csv") > 1.15 * full).all()


def test_an_auxiliary_column_need_not_be_in_every_file(validate):
    gaps = pd.read_csv("gaps.csv")
    gaps[:600].to_csv("north.csv", index=False)
    gaps[600:].drop(columns="twin").to_csv("south.csv", index=False)
    words = "validate north.csv south.csv --model model.csv --outcome died --auxiliary twin --bootstrap 0"
    assert main([*words.split(), "--tables-only", "--out", "o"], None) == 0
    assert set(pd.read_csv("o/estimates.csv").query("subgroup.isna()").n) == {300, 600, 900}


def test_a_normal_value_gives_the_results_of_a_file_with_its_blanks_filled_in(validate):
    assert validate.on("gaps.csv", "--normal", "Marker = -0.5") == pytest.approx(validate.on("filled.csv"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--auxiliary weight", 'no column called "weight"'),
        ("--auxiliary twin,Died", "always uses the outcome"),
        ("--auxiliary twin --missing complete", "cannot go with --missing complete"),
        ("--normal marker", "NAME=VALUE"),
        ("--normal marker=1 --normal Marker=2", "once for each variable"),
        ("--normal lactate=1", 'No model has a variable called "lactate"'),
        ("--normal marker=low", '"low" cannot be the normal value of marker'),
    ],
)
def test_a_mistyped_choice_is_refused(validate, options, words):
    assert words in validate.refusal("gaps.csv", "model.csv", "--outcome", "died", *options.split())


def test_one_normal_value_cannot_serve_two_units(validate, tmp_path):
    for name, unit in (("A", "mg/dL"), ("B", "µmol/L")):
        sheet = f"{SHEET.format(name=name)}\nVariable,Unit\nmarker,{unit}\n"
        (tmp_path / f"{name}.csv").write_text(sheet, encoding="utf-8")
    said = validate.refusal("gaps.csv", "A.csv", "--model", "B.csv", "--outcome", "died", "--normal", "marker=1")
    assert "in mg/dL and µmol/L" in said
