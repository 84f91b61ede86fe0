"""Suggestions for levels and outcomes, and what one answer carries over to."""

import pytest

from engine.core.progress import Progress
from engine.matching import edits
from engine.matching.level_suggestions import by_likeness
from engine.matching.needs import OTHER, Need
from engine.matching.spec import EventMatch, OutcomeMatch, Recoding, VariableMatch
from engine.matching.suggest import suggest
from engine.models.model import Variable
from tests.support.matching import answering, check, cohort, given, left_out, model, source
from tests.support.tables import load

PUPILS = ("Both pupils reacted", "One pupil reacted", "No pupil reacted")


def category(name, *levels):
    return model(f'{name} = "{levels[0]}"', variables=[Variable(name=name, kind="category", levels=levels)])


@pytest.mark.parametrize(
    ("levels", "right"),
    [
        (PUPILS, {"Both": PUPILS[0], "One": PUPILS[1], "None": PUPILS[2], "Untestable": None}),
        (("Both", "One", "Neither"), dict(zip(PUPILS, ("Both", "One", "Neither"), strict=True))),
        (("Current", "Former", "Never"), {"C": "Current", "ex": "Former", "never smoked": "Never"}),
        (("Typical angina", "Atypical angina"), {"typical": "Typical angina", "atypical": "Atypical angina"}),
        (("Diabetes on insulin", "No diabetes"), {"insulin": "Diabetes on insulin"}),
    ],
)
def test_levels_are_suggested_by_their_words(levels, right):
    assert by_likeness(Need("x", "category", levels=levels), list(right)).values == right


@pytest.mark.parametrize(
    ("levels", "value"),
    [(("Non-smoker", "Heavy"), "smoker"), (("Mild", "Moderate"), "M"), (("<65 years", "old"), ">65 years")],
)
def test_but_not_where_they_could_mean_another(levels, value):
    assert by_likeness(Need("x", "category", levels=levels), [value]) is None


@pytest.mark.parametrize(
    ("wanted", "best"),
    [
        ("Cardiovascular disease", "CVD"),
        ("Death in hospital", "hospdead"),
        ("In-hospital mortality", "hospdead"),
        ("30-day mortality", "mort30"),
        ("Death (in hospital)", "hospdead"),
        ("Death", "DEATH"),
    ],
)
def test_the_outcome_whose_name_fits_comes_first(tmp_path, wanted, best):
    columns = {name: [0, 1] for name in ("DEATH", "PREVCVD", "CVD", "hospdead", "mort90", "mort30", "x")}
    found = suggest(check(source(tmp_path, columns, outcome=()), model("x", outcome=wanted)), Progress())
    assert [offered[0].words for offered in found.values()] == [best]


def test_a_column_is_recoded_once_for_all_models(tmp_path):
    levels = ("never", "former", "current")
    recoding = Recoding(levels=levels, values={"1": "never", "2": "former", "3": "current", "9": None})
    matches = (VariableMatch(name=name, column="smk") for name in ("smoking", "tobacco"))
    data = source(tmp_path, {"smk": [1, 2, 3, 9]}, next(matches).with_recoding(recoding), *matches)
    assert given(cohort(data, category("tobacco", "Current", "Former", "Never", "Pipe")), "tobacco") == [
        *("Never", "Former", "Current", None)
    ]
    assert given(cohort(data, model('smoking = "current"')), "smoking") == [OTHER, OTHER, "current", None]
    assert check(data, model('smoking = "smoker"')).problems


def test_words_for_not_known_take_one_answer(tmp_path):
    data = source(tmp_path, {"x": ["Yes", "No", "Unknown"]})
    described = model("x", variables=[Variable(name="x", kind="binary")])
    assert given(answering("unmatched-level", "missing", data, described), "x") == [1, 0, None]


@pytest.mark.parametrize("values", [["a", "b", 'say "c"', ""], [1, 2, -4.5, ""]])
def test_the_patients_of_a_level_can_be_left_out(tmp_path, values):
    data = source(tmp_path, {"chest pain": values, "x": [5, 6, 7, 8]})
    built = cohort(
        edits.leaving_out([data], "leeds", load(data.table.path).find("chest pain"), str(values[2])), model("x")
    )
    assert given(built, "x") == [5, 6, 8]
    assert left_out(built) == [("leeds", f"Did not meet the rule “chest pain is not {values[2]}”", 1)]


def test_only_a_models_own_levels_are_counted():
    assert Need("Killip", "category", tested=("I", "II", "III", "IV")).heading == "Killip, 4 named levels"


def test_reuse_fills_half_answered_cells_and_copies_what_was_not_collected(tmp_path):
    event = EventMatch(column="died", time_column="t", time_unit="days")
    whole = VariableMatch(name="creatinine", column="cr", unit="mg/dL")
    absent = [VariableMatch(name=name, how="absent") for name in ("bnp", "haemoglobin")]
    own = VariableMatch(name="urea", column="u2")
    columns = {"cr": [1, 2], "t": [5, 6], "u1": [1, 2], "u2": [1, 2]}
    outcome = OutcomeMatch(name="died", events=(event,))
    origin = source(tmp_path, columns, whole, *absent, own.replace(column="u1"), outcome=outcome)
    target = source(tmp_path, columns | {"Hb": [9, 12]}, whole.replace(unit=""), own, name="york")
    reused = edits.reused(origin, target, load(target.table.path)).matching
    assert (reused.outcomes, sorted(reused.variables, key=lambda each: each.name)) == (
        (outcome,),
        [absent[0], whole, own],
    )
    answers = {"one-or-two:leeds/htn/htn": "1-is-yes", "untimed:leeds/t": "leave-out"}
    assert edits.reused_answers(answers, "leeds", "york") == {"one-or-two:york/htn/htn": "1-is-yes"}


def test_a_pair_with_a_wholly_missing_variable_is_not_ready(tmp_path):
    checked = check(source(tmp_path, {"x": [5, 6], "z": ["", ""]}), model("x"), model("z", name="Other"))
    assert [checked.is_ready(name, "leeds") for name in ("Model", "Other")] == [True, False]


def test_a_competing_event_is_not_part_of_the_outcome(tmp_path):
    timed = {"time_column": "t", "time_unit": "days"}
    rival = EventMatch(column="DEATH", meanings={"0": "none", "1": "competing"}, **timed)
    outcome = OutcomeMatch(name="cvd", events=(EventMatch(column="CVD", **timed), rival))
    checked = check(
        source(tmp_path, {"CVD": [0, 1], "DEATH": [1, 0], "t": [5, 6], "x": [5, 6]}, outcome=outcome), model("x")
    )
    assert checked.cells[checked.rows[0].key, "leeds"].text == "CVD = 1, at t; DEATH competing"


def test_an_abbreviation_is_suggested_for_a_variable(tmp_path):
    smoker = model("x", variables=[Variable(name="x", label="Current smoker", kind="binary")])
    (offered,) = suggest(check(source(tmp_path, {"CURSMOKE": [0, 1]}), smoker), Progress()).values()
    assert [(each.words, each.sure) for each in offered] == [("CURSMOKE", False)]
