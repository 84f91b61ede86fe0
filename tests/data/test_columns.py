from datetime import date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.data.numbers import parse_number
from engine.data.spec import ColumnSpec, TableSpec
from tests.support.hospital import write_sheets
from tests.support.tables import blocking, contents, findings, load


def column_of(*cells, name="x", delimiter=","):
    return f"{name}{delimiter}n\n" + "".join(f'"{cell}"{delimiter}1\n' for cell in cells)


def x(table):
    return next(iter(contents(table).values()))


@pytest.mark.parametrize(
    "text, number",
    {
        "−0.81": -0.81,
        "– 0·34": -0.34,
        "0,342": 0.342,
        "1·234": 1.234,
        "1.234": 1.234,
        "1,234.5": 1234.5,
        "1.234,5": 1234.5,
        "1\u202f234,5": 1234.5,
        "1’234": 1234,
        "1,234,567": 1234567,
        "12,34,567": 1234567,
        "2.1×10⁻³": 0.0021,
        "2 x 10^-3": 0.002,
        "1,5E-3": 0.0015,
        "+.5": 0.5,
        "１２": 12,
        **dict.fromkeys(
            ["1,234", "", "-", "nan", "inf", "1e999", "1_0", "1.2.3", "1.12.345", "1 2", "12%", "1-2", "2²"]
        ),
    }.items(),
)
def test_numbers_as_they_are_printed(text, number):
    assert parse_number(text) == number


@given(st.floats(allow_nan=False, allow_infinity=False), st.text("019.,-−e× ²^٣", max_size=8))
def test_any_number_survives_either_mark_and_no_text_crashes(number, text):
    assert parse_number(repr(number), ".") == parse_number(repr(number).replace(".", ","), ",") == number
    assert parse_number(text) is None or np.isfinite(parse_number(text))


def test_a_thousand_or_one_point_two_is_asked(read):
    content = column_of("1,234", "987")
    assert x(read(content, "point")) == x(read(content, decimal=".")) == ["1234", "987"]
    assert x(read(content, "comma")) == ["1.234", "987"]
    assert not read(content).findings, "only an analysis that uses the column is stopped"
    assert x(read(column_of("1.234", "987", delimiter=";"), "comma")) == ["1234", "987"]


def test_a_deciding_row_settles_the_decimal_mark(read):
    for content in (column_of("1,234", "0,5"), column_of("1.234", "0.5", delimiter=";")):
        assert (x(read(content)), findings(read(content))) == (["1.234", "0.5"], [])
    for content in (column_of("1,234", "0.5"), 'x,codes\n"1,234","1,2"\n'):
        assert [finding.code for finding in blocking(read(content))] == ["ambiguous-number"]


@pytest.mark.parametrize(
    "cell",
    [
        "2020-03-24",
        "2020/3/24",
        "24/03/2020",
        "3/24/2020",
        "24.03.2020",
        "24-Mar-2020",
        "24MAR2020",
        "March 24, 2020",
        "24. März 2020",
        "24th March 2020",
    ],
)
def test_dates_as_they_are_written(read, cell):
    table = read(column_of(cell, ""))
    assert (table.columns[0].kind, table.columns[0].values[0], findings(table)) == ("date", 18345, [])


def test_times_of_day_are_kept(read):
    cells = "2020-03-24T18:00:00Z", "3/24/2020 6:00 PM", "24MAR2020:18:00:00"
    assert read(column_of(*cells)).columns[0].values.tolist() == [18345.75] * 3


def test_day_or_month_first_is_asked_unless_a_row_decides(read):
    content = column_of("03/04/2020", "05/06/2020")
    assert x(read(content, "dmy"))[0] == x(read(content, date_order="dmy"))[0] == "2020-04-03"
    assert x(read(content, "mdy"))[0] == "2020-03-04"
    assert x(read(column_of("03/04/2020", "05/16/2020")))[0] == "2020-03-04"
    assert "some with the month first" in blocking(read(column_of("13/04/2020", "05/16/2020")))[0].message


def test_two_digit_years_are_asked_about(read):
    content = column_of("24/03/21", "24/03/95")
    assert x(read(content, "1900")) == ["1921-03-24", "1995-03-24"]
    assert x(read(content, "2000")) == ["2021-03-24", "1995-03-24"]


@pytest.mark.parametrize("cell", ["31/02/2020", "alive", "31/12/9999", "01/01/1900", "43914"])
def test_what_is_no_credible_date_is_asked_about(read, cell):
    table = read(column_of("24/03/2020", "25/03/2020", cell), "missing")
    assert (x(table)[2], table.columns[0].read_as_missing) == ("", {cell: 1})


@pytest.mark.parametrize("number", [43914, 20200324])
def test_dates_that_lost_their_format(read, number):
    assert x(read(column_of(number, name="death date"), "date")) == ["2020-03-24"]
    assert x(read(column_of(number), columns=(ColumnSpec(name="x", kind="date"),))) == ["2020-03-24"]
    assert not findings(read(column_of(number)))


def test_dates_that_a_spreadsheet_half_converted(tmp_path):
    path = write_sheets(tmp_path / "a.xlsx", Data=[["x", "n"], [datetime(2020, 3, 4), 1], ["24/04/2020", 1]])
    (question,) = blocking(load(path))
    assert x(load(path, {question.key: "swap"})) == ["2020-04-03", "2020-04-24"]


def test_a_number_that_a_spreadsheet_made_a_date(tmp_path):
    path = write_sheets(tmp_path / "a.xlsx", Data=[["x", "n"], [1.25, 1], [date(2020, 5, 1), 1], [0.8, 1]])
    assert "turned numbers into dates" in blocking(load(path))[0].message


def test_none_is_a_category_and_na_is_shown_as_missing(read):
    content = column_of("None", "Mild", "NA", "-")
    assert (x(read(content)), read(content).columns[0].read_as_missing) == (["None", "Mild", "", "-"], {"NA": 1})
    assert x(read(content, columns=(ColumnSpec(name="x", not_missing=("NA",)),)))[2] == "NA"
    assert x(read(column_of("EU", "NA", "AS"), "category")) == ["EU", "NA", "AS"]


def test_the_usual_gaps_are_missing_and_counted(read, tmp_path):
    gaps = ["?", ".", "n/a", "#N/A", "", "?"]
    workbook = write_sheets(tmp_path / "a.xlsx", Data=[["x", "n"], *([cell, 1] for cell in [5, *gaps])])
    for table in (read(column_of(5, *gaps)), load(workbook)):
        assert (x(table), findings(table)) == (["5"] + [""] * 6, [])
        assert table.columns[0].read_as_missing == {"?": 2, ".": 1, "n/a": 1, "#N/A": 1, "": 1}


@pytest.mark.parametrize("code", [999, -99, 0])
def test_a_code_for_not_known_is_pointed_out_and_declared_in_one_step(read, code):
    content = column_of(code, *range(150, 300, 5), name="chol")
    table = read(content)
    assert (tuple(table.columns[0].suspects), x(table)[0], blocking(table)) == ((code,), str(code), [])
    declared = read(content, columns=TableSpec(path="").with_missing("CHOL", float(code)).columns)
    for settled in (declared, read(content, "missing")):
        assert (x(settled)[0], settled.columns[0].read_as_missing, tuple(settled.columns[0].suspects)) == (
            "",
            {str(code): 1},
            (),
        )


@pytest.mark.parametrize(
    "values", [range(40, 100), [0, 1, 1, 2, 2, 2, 2, *range(14)], [-1, 0, 1], range(900, 1000), [0, 0]]
)
def test_ordinary_values_are_not_suspected(read, values):
    assert not findings(read(column_of(*values)))


def test_text_among_numbers_is_shown_and_asked_about(read):
    content = column_of("0.5", "<0.01", "1.2 mg/dl", "0.7", "0.9")
    column = read(content).columns[0]
    assert (column.findings[0].examples, column.flagged.tolist()) == (("<0.01", "1.2 mg/dl"), [0, 1, 1, 0, 0])
    assert "0.01" not in column.findings[0].model_dump_json()
    assert x(read(content, "number")) == ["0.5", "0.01", "1.2", "0.7", "0.9"]
    assert read(content, "missing").columns[0].read_as_missing == {"<0.01": 1, "1.2 mg/dl": 1}
    assert read(content, "text").columns[0].kind == "text"


def test_numbers_in_two_units_cannot_be_taken_as_they_stand(read):
    (question,) = blocking(read(column_of("1", "2", "1.2 mg/dl", "88 umol/l")))
    assert "number" not in [choice.value for choice in question.choices]


def test_percentages_are_asked_about_and_bands_are_not(read):
    content = column_of(*(f"{share}%" for share in range(5, 25)))
    assert (x(read(content, "fraction"))[0], x(read(content, "number"))[0]) == ("0.05", "5")
    assert not findings(read(column_of("<=20", "20-50", ">50")))


def test_spellings_of_one_level_are_one_level(read):
    assert read(column_of("Yes", "yes ", "YES", "Yes", "no")).columns[0].values.levels == ("Yes", "no")
    assert x(read(column_of("1", "1.0", "a", "b", "c"))) == ["1", "1", "a", "b", "c"]
    assert x(read(column_of("1", "1.0", "TRUE", "false"))) == ["1", "1", "1", "0"]


def test_long_identifiers_keep_every_digit(read):
    cells = ["12345678901234567890", "12345678901234567891"]
    assert (x(read(column_of(*cells, name="id"))), findings(read(column_of(*cells, name="id")))) == (cells, [])


def test_the_public_files_raise_no_question(shared_data):
    rows = {"gusto1": 40830, "ist": 19435, "dig_permuted": 6800, "rotterdam": 2982, "gbsg": 686, "uci_heart/va": 200}
    for path in sorted(set(shared_data.rglob("*.csv")) - set(shared_data.glob("aggregate_*"))):
        table = load(path)
        asked = ["repeated-identifier"] if path.stem == "framingham_teaching" else []
        assert [each.code for each in table.findings] == [each.code for each in blocking(table)] == asked, path.name
        assert table.left_out == ()
        assert len(table) == rows.get(path.relative_to(shared_data).with_suffix("").as_posix(), len(table))
    assert load(shared_data / "uci_heart" / "switzerland.csv").find("chol").suspects.keys() == {0}
    assert load(shared_data / "ist.csv").find("RATRIAL").read_as_missing == {"": 984}
