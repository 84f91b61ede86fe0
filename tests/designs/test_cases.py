"""Simulated studies that are easy to misjudge, through the command. The model is perfect unless a test says not."""

from pathlib import Path

import pytest

from engine.analysis import run
from engine.commands.cli import main
from engine.report.document import Paragraph
from engine.report.validation.subject import Subject
from engine.report.validation.summary import summary_blocks
from tests.support.pooling import pool_file
from tests.support.reports import read_rows

CASES = Path(__file__).parent / "cases"


class Case:
    def __init__(self, folder, results):
        self._estimates, self._folder = read_rows(folder / "estimates.csv"), folder
        blocks = summary_blocks(Subject(results, results.validations[0]))
        self.words = " ".join(block.text for block in blocks if isinstance(block, Paragraph))

    @staticmethod
    def _value(rows, column, **wanted):
        wanted = {"variant": "original", "subgroup": ""} | wanted
        (row,) = (row for row in rows if wanted.items() <= row.items())
        return float(row[column]) if row[column] else None

    def whole(self, measure, column="estimate", study=""):
        return self._value(self._estimates, column, measure=measure, study=study)

    def pooled(self, measure, column="estimate"):
        return self._value(read_rows(self._folder / "pooled.csv"), column, measure=measure)


@pytest.fixture
def case(tmp_path, monkeypatch):
    results, real = [], run.run
    monkeypatch.setattr(run, "run", lambda *given: results.append(real(*given)) or results[0])

    def validated(name, unit="years", update=False):
        columns = (CASES / f"{name}.csv").read_text(encoding="utf-8").splitlines()[0].split(",")
        own = CASES / f"{name}.model.csv"
        model = own if own.exists() else CASES / f"{'cox' if 't' in columns else 'logistic'}.model.csv"
        words = ["validate", CASES / f"{name}.csv", "--model", model, "--tables-only", "--out", tmp_path]
        words += ["--update"] if update else []
        words += ["--outcome", "d", "--time", "t", "--time-unit", unit] if "t" in columns else ["--outcome", "y"]
        words += ["--study", "study"] if "study" in columns else []
        assert main([str(word) for word in words], None) == 0
        return Case(tmp_path, results[0])

    return validated


def test_riskier_studies_with_shorter_follow_up(case):
    found = case("censoring-by-study", update=True)
    assert found.whole("oe") == pytest.approx(0.98, abs=0.01)
    assert "about right on average" in found.words and "No update fits these patients clearly better" in found.words


def test_a_study_that_ends_early_has_no_observed_risk(case):
    found = case("ends-early")
    assert found.whole("observed", study="F") is None and found.whole("c", study="F") > 0.5
    assert found.pooled("oe") == pytest.approx(1.0, abs=0.01)
    assert "to give an observed risk in F" in found.words


def test_one_patient_left_gives_no_observed_risk(case):
    found = case("one-left")
    assert found.whole("oe") is None and "harm" not in found.words and "cannot be judged" in found.words


def test_day_365_is_a_year(case):
    found = case("day-365", "days")
    assert (found.whole("c"), found.whole("oe")) == (pytest.approx(0.713, abs=0.001), pytest.approx(1, abs=0.01))


def test_imputation_keeps_a_squared_term(case):
    found = case("u-shape")
    # R's mice, run apart in those with and without the event, gives 0.951, and 0.74 when run on them together.
    assert found.whole("slope") == pytest.approx(0.951, abs=0.015) and "too extreme" not in found.words


def test_a_blank_that_the_model_scores_is_not_imputed(case):
    found = case("not-measured")
    assert (found.whole("oe"), found.whole("c")) == pytest.approx((1.017, 0.734), abs=0.001)


def test_a_blank_that_is_not_needed_is_not_missing(case):
    found = case("not-needed")
    assert found.whole("c", "n") == 8000 and "imputation" not in found.words


def test_a_bent_curve_is_named_though_its_level_and_slope_are_right(case):
    words = case("bent", update=True).words
    assert "about right on average" in words and "curve is wrong at low risks" in words and "flexible" in words


def test_the_slope_is_that_within_hospitals(case):
    found = case("intercepts-follow-case-mix", update=True)
    assert found.pooled("slope") == pytest.approx(1.09, abs=0.01)
    assert "too alike:" not in found.words and "new intercept and slope" not in found.words
    assert "level of risk differs greatly" in found.words


def test_a_score_that_only_tells_hospitals_apart(case):
    words = case("only-between-hospitals", update=True).words
    assert "does not separate" in words and "Recalibration is not advised" in words


def test_small_hospitals_widen_the_forecast(case):
    found = case("many-small")
    # lme4 gives 0.85, by maximum likelihood.
    assert found.pooled("citl", "tau") == pytest.approx(0.85, abs=0.025)
    assert "O/E ratio from 0.3" in found.words


def test_centres_of_two_are_no_strata_of_the_bootstrap(case):
    found = case("centres-of-two")
    assert found.whole("brier", "se") == pytest.approx(0.0064, abs=0.0003)
    assert "600 studies were joined into 200 sets" in found.words


def test_a_sheet_s_standard_errors_outrank_its_counts():
    (pooled,) = pool_file(CASES.parents[1] / "pooling" / "cases" / "counts-and-errors.csv").analyses
    mean = pooled.find("oe").mean
    assert (mean.value, mean.lower, mean.upper) == pytest.approx((1.018, 0.902, 1.150), abs=0.001)
