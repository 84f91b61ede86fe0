import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.estimate import Estimate
from engine.report.document import Absent, Number, Table
from engine.report.html import table_html
from engine.report.text import cell_text, interval_label, number_text, printed
from engine.report.validation.wording import discrimination_words, level_words, slope_words


def estimate(value, lower=None, upper=None):
    return Estimate(value=value, lower=lower, upper=upper)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (Number(-0.004), "0.00"),
        (Number(-0.126, 2, (-0.3, 0.05)), "−0.13 (−0.30 to 0.05)"),
        (Number(0.0698, 3, percent=True), "7.0%"),
        (Number(1204, 0, share=0.175), "1,204 (17.5%)"),
        (Number(1.2, 1, (0.4, float("inf"))), "1.2 (0.4 to ∞)"),
        (Absent("No events."), "–"),
        (40830, "40,830"),
    ],
)
def test_cells_as_text(cell, text):
    assert cell_text(cell) == text


@given(st.floats(-1e6, 1e6), st.integers(0, 5))
def test_a_printed_number_is_the_rounded_one(value, decimals):
    read = float(number_text(value, decimals).replace("−", "-").replace(",", ""))
    assert read == round(value, decimals)


def test_interval_labels_are_not_rounded():
    assert [interval_label(level) for level in (0.8, 0.95, 0.995)] == ["80% CI", "95% CI", "99.5% CI"]


def test_one_reason_has_one_letter_however_many_there_are():
    rows = tuple((str(row), Absent(f"Reason {row}"), Absent("Reason 0")) for row in range(28))
    text = printed(Table("t", "T", ("Study", "A", "B"), rows, ("On the whole table.",)))
    assert [row[1].mark for row in text.rows[-3:]] == ["z", "aa", "ab"]
    assert {row[2].mark for row in text.rows} == {"a"}
    assert text.footnotes[-2:] == (("ab", "Reason 27"), ("", "On the whole table."))


def test_names_stay_text_in_html():
    html = table_html(Table("t", "<i>T</i>", ("<u>H</u>", "N"), (("<b>x</b>",), ("=1+1", Absent("<s>"))), ("<a>",)))
    assert not any(tag in html for tag in ("<i>", "<u>", "<b>x", "<s>", "<a>"))
    assert "mso-number-format:'\\@';\">=1+1" in html


@pytest.mark.parametrize(
    ("oe", "words"),
    [
        (estimate(0.8, 0.75, 0.85), "overestimates risk by about a quarter"),
        (estimate(2.0, 1.8, 2.2), "underestimates risk by about a half"),
        (estimate(1.18, 1.1, 1.26), "underestimates risk by about 15%"),
        (estimate(0.4, 0.3, 0.5), "overestimates risk about 2.5-fold"),
        (estimate(1.02, 0.93, 1.12), "about right"),
        (estimate(1.0, 0.67, 1.5), "is uncertain"),
        (estimate(0.9, 0.8, 1.01), "about right"),
        (estimate(0.88, 0.76, 1.01), "is uncertain"),
        (estimate(0.0), "cannot be judged"),
    ],
)
def test_the_level_of_risk_in_words(oe, words):
    assert words in level_words(oe, "95% CI")


@pytest.mark.parametrize(
    ("slope", "words"),
    [
        (estimate(0.6, 0.5, 0.7), "are too extreme"),
        (estimate(1.05, 1.0, 1.1), "about right"),
        (estimate(1.15, 1.1, 1.2), "too alike"),
        (estimate(1.0, 0.9, 1.1), "about right"),
        (estimate(1.0, 0.5, 1.5), "allows risks that are too extreme, about right or too alike"),
        (estimate(-0.5, -0.8, -0.2), "went with lower observed risks"),
        (estimate(0.1, -0.2, 0.4), "did not clearly go with"),
    ],
)
def test_the_slope_in_words(slope, words):
    assert words in slope_words(slope, "95% CI")


@pytest.mark.parametrize(
    ("c", "words"),
    [
        (estimate(0.75, 0.72, 0.78), "patients well (c statistic 0.750, 95% CI 0.720 to 0.780)."),
        (estimate(0.72, 0.58, 0.83), "from “poorly” to “very well”"),
        (estimate(0.7, 0.45, 0.9), "better than chance"),
        (estimate(0.3, 0.25, 0.35), "the wrong way round"),
    ],
)
def test_discrimination_in_words(c, words):
    assert words in discrimination_words(c, "95% CI")


def test_many_footnotes_that_differ_only_in_a_count_become_one():
    notes = [f"Undefined in {count:,} of 2,000 resamples." for count in (31, 3, 1200, 23)]
    text = printed(Table("t", "", ("Study", "c"), tuple(("A", Number(0.7, note=note)) for note in notes)))
    assert text.footnotes == (("a", "Undefined in 3 to 1,200 of 2,000 resamples."),)
    assert [(row[1].mark, row[1].help) for row in text.rows] == [("a", note) for note in notes]
