"""Files as hospitals and statistics programs export them, from the file to the result. `cases` is simulated."""

from pathlib import Path

import pytest

from tests.support.commands import Validator
from tests.support.tables import contents, load

CASES = Path(__file__).parent / "cases"
DIED = ("--outcome", "died")


@pytest.fixture
def validate(tmp_path, capsys):
    return Validator(tmp_path, capsys)


def case(name, model="score"):
    own = (CASES / name).with_suffix(".model.csv")
    return CASES / name, own if own.exists() else CASES / f"{model}.model.csv"


def years(outcome, time):
    return "--outcome", outcome, "--time", time, "--time-unit", "years"


@pytest.mark.parametrize(
    ("files", "options", "answer", "right"),
    [
        (case("flag-means-no-event.csv", "cox"), years("CNSR", "AVAL"), "0", {"c": 0.7679}),
        (case("flag-means-no-event.csv", "cox"), (*years("CNSR", "AVAL"), "--event", "0"), None, {"c": 0.7679}),
        (case("labels-reversed.sav"), ("--outcome", "status"), "0", {"c": 0.8456}),
        (case("item-takes-wide-column.csv"), DIED, "above-zero", {"c": 0.7687}),
        (case("code-labelled-missing.dta"), (*DIED, "--missing", "complete"), "missing", {"n": 50, "c": 0.7914}),
        (case("single-precision-cutoff.dta"), DIED, None, {"oe": 1.1577}),
        (case("label-in-1252.xpt"), DIED, None, {"oe": 0.9327}),
        (case("patient-counted-many-times.sav"), DIED, "use", {"n": 40, "c": 0.8304}),
        (case("numbered-within-centre.csv"), (*DIED, "--first-row"), None, {"n": 60, "oe": 0.8314}),
        (case("numbered-within-centre.csv"), (*DIED, "--study", "hospital"), None, {"n": 60, "oe": 0.8314}),
        (case("patient-spread-over-rows.csv"), DIED, "combine", {"n": 40, "c": 0.8187}),
        (case("patient-spread-over-rows.csv"), (*DIED, "--combine-rows"), None, {"n": 40, "c": 0.8187}),
        (case("first-row-forgets-id.csv"), (*DIED, "--first-row"), None, {"n": 40, "c": 0.7687}),
        (case("footer-rows.xlsx"), DIED, None, {"n": 40, "oe": 1.0061}),
        (case("duration-as-follow-up.xlsx", "cox48h"), (*DIED, "--time", "followup"), None, {"observed": 0.5523}),
        (case("local-code-page.csv"), ("--outcome", "死亡", "--encoding", "gbk"), None, {"oe": 1.0080}),
        (case("weights-ignored.csv"), DIED, "unweighted", {"oe": 1.6021}),
    ],
    ids=lambda value: value[0].stem if isinstance(value, tuple) and isinstance(value[0], Path) else "",
)
def test_each_gives_its_right_answer_after_one_question_at_most(validate, files, options, answer, right):
    found = validate(*files, *options, answer=answer)
    assert {name: found[name] for name in right} == pytest.approx(right, abs=5e-5)


def test_stacked_imputations_have_the_standard_error_of_rubins_rules(validate):
    validate(*case("patient-counted-many-times.sav"), *DIED, answer="use")
    assert float(validate.rows["c"]["se"]) == pytest.approx(0.072, abs=0.002)


def test_a_date_format_that_the_library_does_not_know():
    assert contents(load(CASES / "date-formats.dta"))["admitted"][0] == "2020-03-24"


def test_a_heading_in_another_encoding_is_put_down_to_it(validate):
    said = validate.refusal(*case("local-code-page.csv"), "--outcome", "死亡")
    assert "Windows-1252" in said and "--encoding" in said
    assert "not the name of an encoding" in validate.refusal(*case("local-code-page.csv"), *DIED, "--encoding", "hex")


def test_weights_that_go_unused_are_said_to(validate):
    assert "Weighted analysis is not available" in validate.refusal(*case("weights-ignored.csv"), *DIED)
    validate(*case("weights-ignored.csv"), *DIED, answer="unweighted")
    assert 'The weights in "sampling_weight" were not used' in validate.said


def test_counts_give_what_the_weights_would(validate, tmp_path):
    path = tmp_path / "tally.csv"
    path.write_text((CASES / "weights-ignored.csv").read_text().replace("sampling_weight", "Freq"))
    assert validate(path, CASES / "score.model.csv", *DIED, answer="repeat")["oe"] == pytest.approx(1.1580, abs=5e-5)


def test_delayed_entry_is_refused_and_time_from_entry_is_a_difference(validate, tmp_path):
    data, model = case("delayed-entry.csv", "cox")
    key = "entry-time:delayed-entry/exit/entry"
    assert key in validate.refusal(data, model, *years("died", "exit"))
    assert "cannot be analysed" in validate.refusal(data, model, *years("died", "exit"), "--answer", f"{key}=delayed")
    rows = [line.split(",") for line in data.read_text().split()[1:]]
    (by_hand := tmp_path / "by hand.csv").write_text(
        "score,t,died\n" + "".join(f"{x},{float(end) - float(start):.2f},{died}\n" for x, start, end, died in rows)
    )
    right = validate(by_hand, model, *years("died", "t"))
    assert validate(data, model, *years("died", "exit"), answer="entry") == pytest.approx(right)
    assert validate(data, model, *years("died", "exit"), "--start", "entry") == pytest.approx(right)


def test_a_mistyped_neighbour_is_refused(validate):
    command = (*case("numbered-within-centre.csv"), *DIED, "--study", "hospital", "--neighbour")
    for pair in ("Nort=South", "South=Nort"):
        assert "no study called Nort." in validate.refusal(*command, pair)
    assert validate.status(*command, "North=South") == 0
