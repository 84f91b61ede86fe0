"""The Match page says what the run then does, and the run's own questions are answered in the window."""

import numpy as np
import pytest

from engine.analysis.plan import Options
from engine.core.duration import Duration
from engine.matching.spec import EventMatch, OutcomeMatch, VariableMatch
from tests.gui.test_match_page import Matcher
from tests.support.clicks import field, words_on
from tests.support.matching import cohort, model, source

YEAR = Duration(value=1, unit="years")


@pytest.fixture
def hands(window, settle):
    window.projects.new("validate")
    settle()
    return Matcher(window, settle)


def followed(folder, last_seen, within=None):
    """Forty die on day 100. The rest are last seen on these days."""
    days = [100] * 40 + list(last_seen)
    columns = {"died": [1] * 40 + [0] * len(last_seen), "days": days, "x": np.arange(len(days)) % 7}
    event = EventMatch(column="died", time_column="days", time_unit="days")
    return source(folder, columns, outcome=OutcomeMatch(name="death", events=(event,), within=within))


def run(hands, **options):
    hands.window.session.edit(options=Options(resamples=0, **options))
    hands.window.go_to("analysis")
    hands.settle()
    hands.click("Run")


def observed(hands):
    (validation,) = hands.window.session.results.validations
    return validation.performances[0].find("observed").result.value


def test_survivors_at_day_365_are_not_lost_within_a_year(hands, tmp_path):
    patients = followed(tmp_path, [365] * 150 + [366] * 3 + [50] * 7, YEAR)
    hands.open([patients], [model("x", horizon=YEAR)])
    assert "With the event by 1 year\n40\nLost sooner\n7\n" in words_on(hands.page) + "\n"
    run(hands)
    assert observed(hands) == pytest.approx(40 / 193)


def test_a_development_within_a_year_keeps_the_survivors_of_day_365(tmp_path):
    built = cohort(followed(tmp_path, [365] * 160, YEAR), predictors=["x"])
    assert (len(built), built.status.sum(), built.exclusions) == (200, 40, ())


def test_a_visit_window_is_asked_about_and_the_answer_can_be_taken_back(hands, tmp_path, screenshot):
    hands.open([followed(tmp_path, [*range(340, 380)] * 4)], [model("x", horizon=YEAR)])
    run(hands)
    hands.click("Yes, count them as event-free")
    assert hands.window.step == "results" and observed(hands) == pytest.approx(40 / 200)
    hands.window.go_to("analysis")
    hands.settle()
    assert "In leeds, patients last seen just before 1 year count as free of the event." in words_on(hands.window)
    screenshot(hands.window, "answers")
    hands.click("Ask again")
    assert "Your answers" not in words_on(hands.window)
    hands.click("Run")
    hands.click("Not known")
    assert hands.window.step == "results" and [*hands.window.session.plan.answers.values()] == ["censored"]


@pytest.mark.parametrize("asked_by", ["Within", "Time horizon"])
def test_another_horizon_is_asked_about_and_the_run_goes_on(hands, tmp_path, asked_by):
    patients = followed(tmp_path, [900] * 160, YEAR if asked_by == "Within" else None)
    hands.open([patients], [model("x", horizon=Duration(value=2, unit="years"))])
    if asked_by == "Time horizon":
        run(hands, horizon=YEAR)
    hands.click("Also estimate a baseline for 1 year")
    if asked_by == "Within":
        assert not hands.page.blocker()
        run(hands)
    assert "40 had the outcome by 1 year" in words_on(hands.window)
    hands.window.go_to("analysis")
    hands.settle()
    assert "At 1 year, a model for 2 years is given a new baseline." in words_on(hands.window)


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("IF(x > 9, packs, 0)", "counts as missing only where the patient's score needs it"),
        ("IF(ISBLANK(packs), 0, packs)", "a blank has a rule of its own"),
    ],
)
@pytest.mark.parametrize("known", [0, 20])
def test_blanks_that_the_model_can_do_without_do_not_stop_it(hands, tmp_path, term, words, known, screenshot):
    columns = {"x": np.arange(100) % 7, "packs": [*range(known), *[""] * (100 - known)]}
    hands.open([source(tmp_path, columns)], [model("x", term)])
    hands.select("packs")
    assert not hands.page.blocker()
    assert f"Blank for {100 - known} of 100 patients." in words_on(hands.page) and words in words_on(hands.page)
    screenshot(hands.window, "blanks")
    run(hands)
    results = hands.window.session.results
    assert results.validations[0].flow.analysed == 100 and any(words in each.treatment for each in results.matching)


def test_the_cohort_names_the_studies_that_did_not_collect_a_variable(tmp_path):
    absent = VariableMatch(name="packs", how="absent")
    files = [
        source(tmp_path, {"packs": [1, "", 3]}),
        source(tmp_path, {"x": [1, 2]}, absent, name="york", dataset="leeds"),
    ]
    assert cohort(files, model("ISBLANK(packs)")).needs["Model"].not_collected == {"packs": ("york",)}


@pytest.mark.parametrize("measures", [(), ("c", "oe")])
def test_the_boxes_show_the_criteria_that_the_run_uses(hands, tmp_path, measures):
    random = np.random.default_rng(2)
    columns = {"x": random.normal(size=600).round(2), "centre": [f"C{row // 100}" for row in range(600)]}
    hands.open([source(tmp_path, columns, study="centre")], [model("x")])
    run(hands, measures=measures)
    used = hands.window.session.results.pooling.analyses[0].criteria
    hands.window.go_to("analysis")
    hands.settle()
    labels = {"c": "c statistic", "slope": "Calibration slope", "oe": "O/E ratio"}
    shown = {
        name: tuple(field(hands.window, f"{end} good {label}").value() for end in ("Lowest", "Highest"))
        for name, label in labels.items()
        if label in words_on(hands.window).split("\n")
    }
    assert shown == {rule.measure: (rule.lower, rule.upper) for rule in used} and shown["oe"] == (0.8, 1.2)
