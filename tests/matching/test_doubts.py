"""What headings, labels and the model itself say against taking a column as it is."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from engine.core.duration import Duration
from engine.data.spec import Combination, TableSpec
from engine.data.table import Column
from engine.matching.polarity import doubt_about_event
from engine.matching.spec import EventMatch, Filter, Matching, OutcomeMatch, Source, VariableMatch
from engine.models.model import Variable
from tests.support.matching import DIED, answering, cohort, given, left_out, model, plain, source, stopped_by


def flag(name, zero="", one="", label=""):
    labels = {code: words for code, words in enumerate((zero, one)) if words}
    return Column(name, "number", np.array([0.0, 1.0]), label=label, value_labels=labels)


def reading(path, *variables, **spec):
    matching = Matching(outcomes=(DIED,), variables=variables)
    return Source(name="a", dataset="a", table=TableSpec(path=str(path), **spec), matching=matching)


@pytest.mark.parametrize(
    "column",
    [
        *map(flag, ("CNSR", "censored", "os_censor", "Alive30", "survived", "SurvivalToDischarge", "event_free")),
        flag("y", label="Alive at discharge"),
        flag("survived", "No", "Yes"),
        flag("died", "Yes", "No"),
        flag("status", "Dead", "Alive"),
        flag("status", "Event", "Censored"),
        flag("status", "Non-survivor", "Survivor"),
        flag("status", "Stroke", "No stroke"),
        flag("status", "Tot", "Lebend"),
        flag("status", one="alive"),
    ],
    ids=lambda column: f"{column.name} {column.label} {column.value_labels}",
)
def test_one_may_not_be_the_event(column):
    assert doubt_about_event(column)


@pytest.mark.parametrize(
    "column",
    [
        *map(flag, ("status", "died", "day30", "hospdead", "recurrence_free_survival_event", "non_survivor", "y")),
        flag("died", label="Survival status"),
        flag("died", "No", "Yes"),
        flag("survival", "Alive", "Dead"),
        flag("status", "Censored", "Relapse"),
        flag("status", "Survivor", "Non-survivor"),
        flag("status", "No stroke", "Stroke"),
        flag("status", one="Died"),
    ],
    ids=lambda column: f"{column.name} {column.label} {column.value_labels}",
)
def test_one_is_plainly_the_event(column):
    assert not doubt_about_event(column)


def test_a_key_in_the_heading_counts_as_labels(tmp_path):
    name = "Status (0=dead, 1=alive)"
    outcome = OutcomeMatch(name="death", events=(EventMatch(column=name),))
    data = source(tmp_path, {name: [0, 1, 1], "x": [5, 6, 7]}, outcome=outcome)
    assert answering("event-code", "0", data, model("x")).status.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("name", "zero", "one", "swapped"),
    [
        ("diabetes", "Yes", "No", True),
        ("smoker", "Smoker", "Non-smoker", True),
        ("male", "Male", "Female", True),
        ("male", "Female", "Male", False),
        ("diabetes", "No", "Yes", False),
        ("treated", "Placebo", "Active", False),
    ],
)
def test_a_predictor_whose_labels_say_the_opposite(tmp_path, name, zero, one, swapped):
    frame = pd.DataFrame({name: [0, 1, 1], "died": [0, 1, 0]})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels={name: {0: zero, 1: one}})
    for described in ((), [Variable(name=name, kind="binary")]):
        arguments = reading(tmp_path / "a.sav"), model(name, variables=described)
        built = answering("labels-reversed", "swap", *arguments) if swapped else cohort(*arguments)
        assert given(built, name) == ([1, 0, 0] if swapped else [0, 1, 1])


def test_an_item_of_a_score_is_not_multiplied_unasked(tmp_path):
    score = model("coma", "age").replace(form="score")
    data = source(tmp_path, {"coma": [0, 44, 100, ""], "age": [61, 70, 55, 80]})
    for answer, right in {"above-zero": [0, 1, 1], "missing": [0, None, None], "numbers": [0, 44, 100]}.items():
        assert given(answering("item-values", answer, data, score), "coma") == [*right, None]
    described = model("coma", variables=[Variable(name="coma", kind="binary")])
    assert given(answering("item-values", "above-zero", data, described), "coma") == [0, 1, 1, None]


def test_a_stray_code_is_asked_about_and_a_count_is_not(tmp_path):
    built = answering("item-values", "missing", source(tmp_path, {"x": [0, 1, 1, 7]}), model("x"))
    assert given(built, "x") == [0, 1, 1, None]
    assert given(cohort(source(tmp_path, {"x": [0, 1, 2, 7]}), model("x")), "x") == [0, 1, 2, 7]


def test_an_identifier_is_no_study_column(tmp_path):
    columns = {"x": range(40), "who": [f"Name {chr(65 + row)}{chr(97 + row % 26)}" for row in range(40)]}
    refusal = stopped_by(source(tmp_path, columns, study="who"), model("x"))
    assert "may identify patients" in refusal.message and "or none" in refusal.message
    pairs = source(tmp_path, columns | {"who": [f"GP{row // 2}" for row in range(40)], "x": [5] * 40}, study="who")
    assert len(cohort(pairs, model("x")).study.levels) == 20


def test_an_outcome_that_differs_between_a_patients_rows_is_asked_about(tmp_path):
    (tmp_path / "a.csv").write_text("id,x,died\n1,5,0\n1,6,1\n2,7,0\n2,8,0\n")
    built = answering("rows-differ", "highest", reading(tmp_path / "a.csv", combination=Combination()), model("x"))
    assert (built.status.tolist(), given(built, "x")) == ([1, 0], [5, 7])


def test_unused_weights_are_footnoted(tmp_path):
    built = answering("weights", "unweighted", source(tmp_path, {"x": [5, 6], "ipw": [1.5, 3]}), model("x"))
    assert "were not used" in built.needs["Model"].footnotes[0]


@pytest.mark.parametrize(("start", "end"), [("tstart", "tstop"), ("_t0", "_t"), ("age_at_entry", "age_at_exit")])
def test_times_of_entry_are_asked_about(tmp_path, start, end):
    outcome = OutcomeMatch(name="died", events=(EventMatch(column="died", time_column=end, time_unit="days"),))
    data = source(tmp_path, {start: [0, 20, 35], end: [50, 60, 45], "x": [5, 6, 7]}, outcome=outcome)
    timed = model("x", horizon=Duration(value=10, unit="days"))
    assert answering("entry-time", "entry", data, timed).days.tolist() == [50, 40, 10]
    assert answering("entry-time", "zero", data, timed).days.tolist() == [50, 60, 45]


def test_age_at_entry_is_not_the_start_of_days_of_follow_up(tmp_path):
    outcome = OutcomeMatch(name="died", events=(EventMatch(column="died", time_column="t", time_unit="days"),))
    data = source(tmp_path, {"age_at_entry": [60, 70], "t": [500, 600], "x": [5, 6]}, outcome=outcome)
    assert cohort(data, model("x")).days.tolist() == [500, 600]


def imputed(style):
    """Thirty patients, of whom the first five lack `x` and the sixth `ward`, in three imputations."""
    random = np.random.default_rng(1)
    whole = pd.DataFrame({"x": random.normal(size=30).round(2), "ward": random.choice(["a", "b"], 30)})
    whole = whole.assign(born=random.integers(1930, 1990, 30), died=random.integers(2, size=30))
    original = whole.assign(x=whole.x.mask(whole.index < 5), ward=whole.ward.mask(whole.index == 5))
    copies = [original.fillna({"x": copy, "ward": "abc"[copy]}) for copy in range(3)]
    return {
        "mice": lambda: pd.concat(
            each.assign(**{".imp": number, ".id": each.index}).sample(frac=1, random_state=number)
            if number
            else each.assign(**{".imp": 0, ".id": each.index})
            for number, each in enumerate([original, *copies])
        ),
        "sas": lambda: pd.concat(each.assign(_Imputation_=number) for number, each in enumerate(copies, 1)),
        "mlong": lambda: pd.concat(
            each.assign(_mi_m=number, _mi_id=each.index)
            for number, each in enumerate([original, *(copy[:6] for copy in copies)])
        ),
        "unnamed": lambda: pd.concat(each.assign(k=number) for number, each in enumerate(copies, 1)),
    }[style](), copies


@pytest.mark.parametrize("style", ["mice", "sas", "mlong", "unnamed"])
def test_stacked_imputations_become_the_cohorts(tmp_path, style):
    frame, copies = imputed(style)
    frame.to_csv(tmp_path / "a.csv", index=False)
    data = reading(tmp_path / "a.csv", VariableMatch(name="twice", how="formula", formula="2 * x"))
    data = data.replace(matching=data.matching.replace(filters=(Filter(formula="born > 1935"),)))
    wards = Variable(name="ward", kind="category", levels=("a", "b", "c"))
    built = answering("stacked-imputations", "use", data, model("twice", 'ward = "b"', variables=[wards]))
    eligible = copies[0].born > 1935
    assert len(built) + sum(patients for *_, patients in left_out(built)) == len(frame)
    assert given(built, "twice").count(None) == eligible[:5].sum()
    for completed, right in zip(built.stacked, copies, strict=True):
        derived = built.needs["Model"].derive(completed)
        assert plain(derived["twice"]) == (2 * right.x[eligible]).tolist()
        assert plain(derived["ward"]) == right.ward[eligible].tolist()


def test_imputations_whose_patients_cannot_be_told_apart_are_not_used(tmp_path):
    imputed("mice")[0].drop(columns=".id").to_csv(tmp_path / "a.csv", index=False)
    question = stopped_by(reading(tmp_path / "a.csv"), model("x"))
    assert [choice.value for choice in question.choices] == ["original", "no"]
    assert len(cohort(reading(tmp_path / "a.csv"), model("x"), answers={question.key: "original"})) == 30


@pytest.mark.parametrize("statuses", [["Dead", "Unknown"], ["Dead", "Unknown", "Alive"]])
def test_an_unknown_status_is_never_taken_for_no_event_unasked(tmp_path, statuses):
    outcome = OutcomeMatch(name="died", events=(EventMatch(column="died", meanings={"Dead": "event"}),))
    data = source(tmp_path, {"died": statuses, "x": [5] * len(statuses)}, outcome=outcome)
    assert left_out(answering("other-statuses", "unknown", data, model("x"))) == [("leeds", "Outcome missing", 1)]
