import errno
import os
import threading

import docx
import openpyxl
import pytest

from engine.analysis.run import run
from engine.core.findings import InputError
from engine.core.progress import Cancelled, Progress
from engine.models.sheet import read_models
from engine.report.export import ExportOptions, export
from tests.support.reports import (
    MARKED_AGE,
    MARKER,
    PlainRenderer,
    logistic_model,
    plan_for,
    read_rows,
    results_for,
    unpacked,
    write_patients,
)

FORMULA, MARKUP = "=1+1", "<b>x</b>"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path = write_patients(
        tmp_path_factory.mktemp("data") / "patients.csv", studies=(FORMULA, MARKUP, "C"), missing=True
    )
    model = logistic_model(FORMULA, citation=MARKUP)
    return run(plan_for(path, (model,), study="centre", update=True).replace(title=MARKUP, credit=FORMULA), Progress())


@pytest.fixture(scope="module")
def folder(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    written = export(results, folder, ExportOptions(), PlainRenderer(), Progress())
    assert sorted(written) == sorted(path for path in folder.rglob("*") if path.is_file())
    return folder


def cells_of(path):
    return [cell for sheet in openpyxl.load_workbook(path) for row in sheet.iter_rows() for cell in row]


def test_no_export_holds_a_patients_values(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".csv", ".xlsx", ".docx", ".pdf", ".png"}
    for path in files:
        content = unpacked(path.read_bytes())
        assert MARKER.encode() not in content and MARKED_AGE.encode() not in content, path.name


def test_names_stay_text_in_every_file(folder):
    for name in ("results.xlsx", "site-summary.xlsx", "models/refit.xlsx"):
        assert not [cell for cell in cells_of(folder / name) if cell.data_type == "f"]
    assert {FORMULA, MARKUP} <= {cell.value for cell in cells_of(folder / "results.xlsx")}
    assert all(
        cell.data_type == "s"
        for cell in cells_of(folder / "models/refit-calculator.xlsx")
        if FORMULA in str(cell.value)
    )
    assert {row["model"] for name in ("estimates", "pooled") for row in read_rows(folder / f"{name}.csv")} == {"'=1+1"}
    document = docx.Document(folder / "report.docx")
    assert document.paragraphs[0].text == MARKUP
    assert {FORMULA, MARKUP} <= {row.cells[0].text for table in document.tables for row in table.rows}
    html = (folder / "report.pdf").read_text("utf-8")
    assert MARKUP not in html and "&lt;b&gt;x&lt;/b&gt;" in html


def test_the_workbook_holds_real_numbers_and_limits_at_full_precision(results, folder):
    c = results.validations[0].headline().result("c")
    sheet = openpyxl.load_workbook(folder / "results.xlsx")["Performance"]
    row = next(row for row in sheet.iter_rows() if row[0].value == "c statistic")
    assert [cell.value for cell in row[1:4]] == pytest.approx([c.value, c.lower, c.upper], rel=1e-15)
    assert row[1].number_format == "#,##0.000"


def test_the_tidy_file_has_each_estimate_once_and_exactly(results, folder):
    rows = read_rows(folder / "estimates.csv")
    assert ",".join(rows[0]) == (
        "model,dataset,outcome,subgroup,variant,strategy,evaluation,measure,threshold,"
        "study,estimate,se,lower,upper,n,events,note"
    )
    by_key = {tuple(row.values())[3:10]: row for row in rows}
    assert len(by_key) == len(rows)
    slope = results.validations[0].headline().result("slope")
    assert float(by_key["", "original", "", "external", "slope", "", ""]["estimate"]) == slope.value
    assert all(row["estimate"] or row["note"] for row in rows)


def test_an_exported_model_opens_as_the_updated_one(results, folder):
    (model,) = read_models(folder / "models" / "intercept-slope.xlsx", {})
    updated = next(update.model for update in results.validations[0].updates if update.variant == "intercept_slope")
    assert model.equations == updated.equations


def test_tables_and_figures_are_numbered_in_order_and_headers_repeat(folder):
    document = docx.Document(folder / "report.docx")
    for kind, count in (("Table", len(document.tables)), ("Figure", len(document.inline_shapes))):
        captions = [
            one.text for one in document.paragraphs if one.style.name == "Caption" and one.text.startswith(kind)
        ]
        assert [caption.split(".")[0] for caption in captions] == [f"{kind} {n}" for n in range(1, count + 1)]
    assert all("<w:tblHeader" in table.rows[0]._tr.xml for table in document.tables)


def test_an_export_never_replaces_the_data(tmp_path):
    data = write_patients(tmp_path / "pooled.csv", n=60)
    with pytest.raises(InputError, match="which this analysis reads"):
        export(results_for(data), tmp_path, ExportOptions(), PlainRenderer(), Progress())
    assert MARKER in data.read_text()


@pytest.mark.parametrize("kind", ["tidy", "workbook", "word", "pdf"])
def test_a_full_disk_leaves_the_earlier_export_whole(results, folder, monkeypatch, kind):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    earlier = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    only = {name: name == kind for name in ("tidy", "workbook", "word", "pdf", "figures", "models", "site_summary")}
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        export(results.replace(version="2"), folder, ExportOptions(**only), PlainRenderer(), Progress())
    assert {path: path.read_bytes() for path in folder.iterdir() if path.is_file()} == earlier


def test_a_cancelled_export_leaves_no_part_of_a_file(results, tmp_path):
    cancel = threading.Event()
    progress = Progress(lambda fraction, message: fraction > 0.05 and cancel.set(), cancel)
    with pytest.raises(Cancelled):
        export(results, tmp_path, ExportOptions(), PlainRenderer(), progress)
    assert list(tmp_path.iterdir()) == []


def test_a_large_review_gives_each_pair_in_brief_unless_asked(tmp_path):
    models = tuple(logistic_model(name) for name in ("A/B", "A B", "C", "D", "E"))
    review = results_for(write_patients(tmp_path / "patients.csv", n=150), models=models)
    only_figures = ExportOptions(tidy=False, workbook=False, word=False, pdf=False, models=False, site_summary=False)
    brief = export(review, tmp_path / "brief", only_figures, PlainRenderer(), Progress())
    full = export(review, tmp_path / "full", only_figures.replace(in_full=True), PlainRenderer(), Progress())
    assert [sum(path.name == "key-plots.png" for path in set(files)) for files in (brief, full)] == [5, 5]
    assert [sum(path.name == "roc.png" for path in set(files)) for files in (brief, full)] == [0, 5]
