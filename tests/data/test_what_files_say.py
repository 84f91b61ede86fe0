"""Labels, display formats, precision, encodings and footers."""

import zipfile
from datetime import time, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from engine.core.findings import InputError
from tests.support.tables import blocking, contents, findings, load

SAVED = Path(__file__).parent / "files"
PATIENTS = "".join(f"{40 + row * 3},{row % 2}\n" for row in range(12))


def written(tmp_path, ending, values, **about):
    path = tmp_path / f"a.{ending}"
    getattr(pyreadstat, "write_xport" if ending == "xpt" else f"write_{ending}")(pd.DataFrame(values), path, **about)
    return path


@pytest.mark.parametrize(
    ("ending", "display", "stored", "shown"),
    [
        ("dta", "%tdnn/dd/YY", 21998, "2020-03-24"),
        ("dta", "%-td", 21998, "2020-03-24"),
        ("dta", "%tcDDmonCCYY_HH:MM", 21998.5 * 86_400_000, "2020-03-24 12:00:00"),
        ("dta", "%tm", 722, "2020-03-01"),
        ("dta", "%tq", 241, "2020-04-01"),
        ("dta", "%tcHH:MM", 5_400_000, "1.5"),
        ("dta", "%ty", 2020, "2020"),
        ("sav", "MOYR8", (21998 + 137775) * 86400, "2020-03-24"),
        ("sav", "DTIME12", 50.5 * 3600, "50.5"),
        ("sav", "TIME8", 36 * 3600, "36"),
        ("xpt", "WORDDATE18.", 21998, "2020-03-24"),
        ("xpt", "DTDATE9.", 21998 * 86400, "2020-03-24"),
        ("xpt", "TIME8.", 49 * 3600, "49"),
        ("xpt", "BEST12.", 21998, "21998"),
    ],
)
def test_a_display_format_says_what_a_number_is(tmp_path, ending, display, stored, shown):
    path = written(tmp_path, ending, {"x": [float(stored), np.nan], "y": [1, 2]}, variable_format={"x": display})
    assert contents(load(path))["x"] == [shown, ""]


def test_durations_in_a_workbook_and_in_text(tmp_path, read):
    book = openpyxl.Workbook()
    for row in (["stay", "x"], [timedelta(hours=50, minutes=30), 1], [time(6, 15), 2], ["n/a", 3]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    stay = load(tmp_path / "a.xlsx").find("stay")
    assert (stay.time_unit, stay.values[:2].tolist()) == ("hours", [50.5, 6.25])
    typed = read("stay,x\n" + "".join(f"{hours}:30,1\n" for hours in range(0, 120, 10)) + "2 days 01:00:00,1\n")
    assert typed.find("stay").values[-2:].tolist() == [110.5, 49]
    assert read("titre,x\n1:40,1\n1:20,1\n").find("titre").kind == "text"


def test_single_precision_gives_back_what_was_typed(tmp_path, read):
    typed = [1.2, 0.1, 37.8, 250.0, 123456.7]
    pd.DataFrame({"x": np.float32(typed)}).to_stata(tmp_path / "a.dta", write_index=False)
    assert load(tmp_path / "a.dta").find("x").values.tolist() == typed
    exported = read("x,y\n" + "".join(f"{float(value):.15g},1\n" for value in np.float32(typed)))
    assert exported.find("x").values.tolist() == typed
    assert read("x,y\n1.2000000477,1\n0.5,1\n").find("x").values[0] == 1.2000000477


@pytest.mark.parametrize("labels", [{8: "Don't know"}, {8: "Not assessed", 0: "None"}, {-3: "ei tiedossa"}])
def test_a_label_that_says_not_known_is_asked_about(tmp_path, labels):
    code = next(iter(labels))
    path = written(tmp_path, "sav", {"x": [0, 3, 7, code, 10]}, variable_value_labels={"x": labels})
    (question,) = blocking(load(path))
    assert contents(load(path, {question.key: "missing"}))["x"] == ["0", "3", "7", "", "10"]
    assert contents(load(path, {question.key: "real"}))["x"][3] == str(code)


def test_the_labelled_ends_of_a_scale_are_not(tmp_path):
    labels = {"x": {0: "No pain", 10: "Worst pain", 99: "Missing"}}
    assert not findings(load(written(tmp_path, "sav", {"x": [0, 3, 7, 10]}, variable_value_labels=labels)))


def test_unknown_among_labelled_levels_or_in_a_heading(tmp_path, read):
    path = written(tmp_path, "sav", {"x": [0, 1, 9]}, variable_value_labels={"x": {0: "No", 1: "Yes", 9: "Unknown"}})
    (warning,) = findings(load(path))
    assert contents(load(path, {warning.key: "missing"}))["x"] == ["0", "1", ""]
    table = read("NYHA (5 = not recorded),y\n1,1\n4,1\n5,1\n", "missing")
    assert contents(table)["NYHA (5 = not recorded)"] == ["1", "4", ""]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1251", "возраст"), ("cp1250", "věk"), ("cp932", "年齢"), ("cp949", "나이"), ("big5", "年齡")],
)
def test_text_that_is_not_unicode_names_its_encoding_and_takes_another(tmp_path, encoding, word):
    path = tmp_path / "a.csv"
    path.write_bytes(f"{word},x\n61,1\n".encode(encoding))
    try:
        (finding,) = load(path).findings
    except InputError as error:
        finding = error.finding
    assert "Windows-1252" in finding.message and encoding in [choice.value for choice in finding.choices]
    assert contents(load(path, {finding.key: encoding}))[word] == ["61"]
    path.write_text(f"{word},x\n61,1\n", encoding="utf-8")
    assert (list(contents(table := load(path, {"encoding": encoding}))), table.findings) == ([word, "x"], ())


def test_a_transport_file_in_any_encoding(tmp_path):
    path = written(tmp_path, "xpt", {"x": ["да"], "y": [1]})
    assert (contents(load(path))["x"], load(path).findings) == (["да"], ())
    path.write_bytes(path.read_bytes().replace("да".encode(), "нет ".encode("cp1251")))
    assert contents(load(path, {load(path).findings[0].key: "cp1251"}))["x"] == ["нет"]


@pytest.mark.parametrize(
    "footer",
    [
        ["Mean (SD),56.5,0.5", "Q1,48,0", "75th percentile,65,1", "N missing,0,0"],
        ["Min,40,0", "Spannweite,33,1"],
        [",678,6"],
        [",,6", "Checked in May,,"],
        ["Yhteensä,678,6", "Keskiarvo,56.5,0.5"],
    ],
)
def test_rows_that_sum_up_the_table_are_left_out(read, footer):
    lines = [f"P{row},{line}" for row, line in enumerate(PATIENTS.split())]
    table = read("\n".join(["patient,age,died", *lines, *footer]))
    assert (len(table), sum(len(each.row_numbers) for each in table.left_out)) == (12, len(footer))


def test_totals_with_no_label_at_all_and_subtotals(read):
    assert len(read(f"age,died\n{PATIENTS}678,6\n")) == 12
    wards = [f"{ward},{line}\n" for ward in "AB" for line in PATIENTS.split()]
    table = read(
        "".join(["ward,age,died\n", *wards[:12], "A Total,,6\n", *wards[12:], "B Total,,6\nGrand Total,,12\n"])
    )
    assert len(table) == 24


@pytest.mark.parametrize("last", ["P12,,", "P12,56.5,1", "Max Meyer,61,1"])
def test_the_last_patient_stays(read, last):
    lines = [f"P{row},{line}" for row, line in enumerate(PATIENTS.split())]
    assert len(read("\n".join(["patient,age,died", *lines, last]))) == 13


def test_hidden_rows_are_pointed_out_in_every_kind_of_workbook(tmp_path):
    with zipfile.ZipFile(SAVED / "three.ods") as old, zipfile.ZipFile(tmp_path / "a.ods", "w") as new:
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b"<table:table-row ", b'<table:table-row table:visibility="filter" ', 1)
            )
    hidden = {tmp_path / "a.ods": "", SAVED / "hidden.xls": "Second"}
    for path, sheet in hidden.items():
        assert [finding.code for finding in load(path, sheet=sheet).findings] == ["hidden-rows"]
    assert not load(SAVED / "hidden.xls", sheet="First").findings


def test_a_cell_that_is_too_long_is_called_so(read):
    with pytest.raises(InputError, match="a cell of more than 131,072 characters"):
        read(f"a,b\n1,{'x' * 140_000}\n")
    with pytest.raises(InputError, match="quotation mark"):
        read('a,b\n1,"x\n' + "1,2\n" * 50_000)
