"""Awkward exports and review sheets, from the Start page to their right results."""

from pathlib import Path

import pytest
from PySide6.QtCore import QPoint

from tests.support.clicks import button, click, field, type_into, words_on

TESTS = Path(__file__).parents[1]
FILES, SHEETS = TESTS / "data" / "cases", TESTS / "pooling" / "cases"
DIED = {"Event": "died"}


@pytest.fixture
def press(window, settle):
    def pressed(*buttons):
        for words in buttons:
            click(window, words)
            settle()

    return pressed


@pytest.fixture
def choose(window, settle):
    def chosen(name, words):
        box = field(window, name)
        box.setCurrentIndex(next(at for at in range(box.count()) if box.itemText(at).startswith(words)))
        settle()

    return chosen


@pytest.fixture
def to_match(user, press):
    def go(model):
        user.files.append(model)
        press("Next", "Open sheets", "Next")

    return go


def years(event, time):
    return {"Event": event, "Follow-up": time, "Unit of time": "years"}


@pytest.mark.parametrize(
    ("name", "model", "on_data", "fields", "on_match", "right"),
    [
        ("flag-means-no-event.csv", "cox", "", years("CNSR", "AVAL"), "0 is the event", ("c", 0.7679)),
        ("labels-reversed.sav", "score", "", {"Event": "status"}, "0 is the event", ("c", 0.8456)),
        ("item-takes-wide-column.csv", "item-takes-wide-column", "", DIED, "Any value above", ("c", 0.7687)),
        ("patient-counted-many-times.sav", "score", "Use them", DIED, "", ("c", 0.8304)),
        ("patient-spread-over-rows.csv", "score", "Combine each", DIED, "", ("c", 0.8187)),
        ("first-row-forgets-id.csv", "score", "Keep each patient's first", DIED, "", ("c", 0.7687)),
        ("numbered-within-centre.csv", "score", "", DIED, "", ("oe", 0.8314)),
        ("single-precision-cutoff.dta", "single-precision-cutoff", "", DIED, "", ("oe", 1.1577)),
        ("label-in-1252.xpt", "score", "", DIED, "", ("oe", 0.9327)),
        ("footer-rows.xlsx", "score", "", DIED, "", ("oe", 1.0061)),
        ("weights-ignored.csv", "score", "Go on unweighted", DIED, "", ("oe", 1.6021)),
        ("duration-as-follow-up.xlsx", "cox48h", "", DIED | {"Follow-up": "followup"}, "", ("observed", 0.5523)),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_one_click_settles_each(
    window, session, user, press, choose, to_match, screenshot, name, model, on_data, fields, on_match, right
):
    user.files.append(FILES / name)
    press("Validate published models", "Choose files")
    screenshot(window, f"{name}-data")
    if on_data:
        assert not button(window, "Next").isEnabled()
        press(on_data)
    to_match(FILES / f"{model}.model.csv")
    for caption, words in fields.items():
        choose(caption, words)
    if on_match:
        press("Next problem")
        screenshot(window, f"{name}-match")
        press(on_match)
    session.edit(options=session.plan.options.replace(resamples=0))
    press("Next", "Run")
    screenshot(window, f"{name}-results")
    found = next(each for each in session.results.validations[0].performances[0].measures if each.measure == right[0])
    assert found.result.value == pytest.approx(right[1], abs=5e-5)


def test_an_encoding_is_chosen_beside_a_sample(window, user, press, choose, screenshot, tmp_path):
    (tmp_path / "japanese.csv").write_bytes("年齢、歳,死亡\n61,1\n".encode("cp932"))
    user.files += [FILES / "local-code-page.csv", tmp_path / "japanese.csv"]
    press("Validate published models", "Choose files")
    screenshot(window, "encoding")
    assert "Windows-1252" in words_on(window) and "ÆÀ·Ö" in words_on(window)
    choose("Answer", "Simplified Chinese")
    assert "评分,死亡" in words_on(window)
    press("Add files")
    assert not button(window, "Next").isEnabled()
    choose("Answer", "Japanese")
    assert "年齢、歳,死亡" in words_on(window) and button(window, "Next").isEnabled()


def test_a_labelled_code_and_delayed_entry_are_asked_about(window, user, press, choose, to_match, screenshot):
    user.files.append(FILES / "code-labelled-missing.dta")
    press("Validate published models", "Choose files")
    screenshot(window, "labelled-missing")
    press("Treat -2 and -1 as missing", "Remove")
    user.files.append(FILES / "delayed-entry.csv")
    press("Choose files")
    to_match(FILES / "cox.model.csv")
    for caption, words in years("died", "exit").items():
        choose(caption, words)
    screenshot(window, "entry")
    press("From 0, but patients joined later")
    screenshot(window, "entry-delayed")
    assert "Delayed entry cannot be analysed" in words_on(window)
    choose("Start time", "entry")
    assert "All matched" in words_on(window)


def test_results_are_combined_over_a_period(window, session, user, press, choose, settle, screenshot, tmp_path):
    rows = [
        "1,2021-03-01 08:00,Urea,5",
        "1,2021-03-01 20:00,Urea,9",
        "1,2021-03-03 08:00,Urea,30",
        "2,2021-04-01 09:00,CRP,4",
    ]
    (tmp_path / "lab.csv").write_text("\n".join(["id,taken,test,value", *rows]))
    user.files.append(tmp_path / "lab.csv")
    press("Validate published models", "Choose files")
    page = window.page
    page.tabs.setCurrentIndex(2)
    for caption, words in {"Repeats": "Combine", "In order of": "taken", "Period around": "The patient's"}.items():
        choose(caption, words)
    screenshot(window, "combine")
    page.tabs.setCurrentIndex(0)
    press("The highest")
    screenshot(window, "combine-checks")
    assert page.preview.model().table.find("Urea").values[0] == 9
    page.tabs.setCurrentIndex(2)
    type_into(field(window, "After it").number, "72")
    settle()
    assert page.preview.model().table.find("Urea").values[0] == 30


def test_levels_are_placed_while_the_fields_keep_still(
    window, session, user, press, choose, to_match, screenshot, tmp_path
):
    (tmp_path / "a.csv").write_text("pupils,died\nBoth,0\nOne,1\nNone,1\nGlass eye,0\nBoth,1\n")
    (tmp_path / "m.csv").write_text(
        'Type,Logistic\nTerm,Coefficient (log scale)\nIntercept,-1\n"pupils = ""One pupil reacted""",0.8\n'
        '"pupils = ""No pupil reacted""",1.6\n\nVariable,Kind,Levels\n'
        "pupils,category,Both pupils reacted; One pupil reacted; No pupil reacted\n"
    )
    user.files.append(tmp_path / "a.csv")
    press("Validate published models", "Choose files")
    to_match(tmp_path / "m.csv")
    choose("Event", "died")
    press("Next problem")

    def places():
        return [each.mapTo(window, QPoint()) for each in (field(window, "Both stands for"), button(window, "Accept"))]

    before = places()
    screenshot(window, "levels")
    press("Use it")
    assert places() == before
    choose("Glass eye stands for", "Leave these patients out")
    screenshot(window, "levels-placed")
    assert places() == before and "All matched" in words_on(window)
    assert [rule.label for rule in session.plan.sources[0].matching.filters] == ["pupils is not Glass eye"]


@pytest.mark.parametrize(
    ("name", "answer", "found"),
    [
        ("pool-split-unasked", "Pool all the rows", "6 studies"),
        ("pooled-rows", "", "3 studies"),
        ("same-estimate-called-duplicate", "", "5 studies"),
    ],
)
def test_a_review_sheet(window, user, press, screenshot, name, answer, found):
    user.files.append(SHEETS / f"{name}.csv")
    press("Pool summaries", "Open summary sheets")
    screenshot(window, name)
    press(*filter(None, [answer]))
    assert found in words_on(window) and button(window, "Next").isEnabled()
