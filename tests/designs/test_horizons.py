"""The time by which the outcome is counted, and what the words then say."""

import numpy as np
import pytest

from engine.analysis.run import run
from engine.core.duration import Duration
from engine.core.estimate import NotEstimable
from engine.core.findings import InputError
from engine.core.progress import Progress
from engine.models.equation import equation_lines
from tests.support.model_sheets import model_from
from tests.support.reports import all_blocks, section_of, words_of
from tests.support.trials import logistic, patients, plan_of, trial

FIVE_YEARS = Duration(value=5, unit="years")
TEN_YEAR_MODEL = """
    Name | Ten
    Type | Cox
    Horizon | 10 years
    Term | Coefficient (log scale)
    a | 0.8
    Baseline survival | 0.7
"""


def answered(plan, value):
    with pytest.raises(InputError) as asked:
        run(plan, Progress())
    return run(plan.replace(answers={asked.value.finding.key: value}), Progress())


@pytest.fixture
def five_years(tmp_path):
    random = np.random.default_rng(0)
    a = random.normal(size=4000).round(3)
    days = 3652.5 * random.exponential(size=4000) / (-np.log(0.7) * np.exp(0.8 * a))
    source = trial(tmp_path, "T", {"a": a, "died": days < 4000, "days": np.minimum(days, 4000).round(2)})
    return plan_of([source], [model_from(TEN_YEAR_MODEL)], horizon=FIVE_YEARS), int((days <= 1826.25).sum())


def test_a_ten_year_model_is_only_ranked_at_five_years(five_years):
    plan, events = five_years
    results = answered(plan, "keep")
    whole, words = results.validations[0].headline(), words_of(section_of(results, "summary").blocks)
    assert f"{events:,} had the outcome by 5 years" in words and "harm" not in words
    assert whole.result("c").value > 0.65 and isinstance(whole.result("oe"), NotEstimable)


def test_a_baseline_for_the_other_time_is_an_update_with_the_true_risks(five_years):
    results = answered(five_years[0], "baseline")
    (update,) = (each for each in results.validations[0].updates if each.variant == "intercept")
    (row,) = (line for line in equation_lines(update.model) if "by 5 years" in line)
    assert update.model.horizon == FIVE_YEARS
    assert float(row.split("exp(−")[1].split()[0]) == pytest.approx(-np.log(0.7) / 2, rel=0.06)
    assert "0.7 ^ exp(LP)" not in words_of(section_of(results, "updating").blocks)


def test_visits_that_come_early_are_asked_about(tmp_path):
    columns = patients(1500, 1, a=1.0)
    random = np.random.default_rng(1)
    columns["days"] = np.where(columns["died"], random.integers(1, 330, 1500), random.integers(335, 381, 1500))
    model = logistic("M", -1.5, {"a": 1.0}, horizon=Duration(value=1, unit="years"))
    results = answered(plan_of([trial(tmp_path, "T", columns)], [model]), "event-free")
    assert results.validations[0].headline().result("observed").value == pytest.approx(columns["died"].mean())
    assert "counted as event-free" in words_of(all_blocks(results))
