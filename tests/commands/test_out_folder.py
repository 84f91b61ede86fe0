"""A command's folder may hold an earlier export, the user's own work and the command's own inputs."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from engine.analysis import run as run_module
from engine.commands.cli import main
from engine.core.progress import Progress
from engine.models.sheet import write_models
from engine.project.file import Project, save_project
from engine.report.export import ExportOptions, export
from gui.pages.export import fresh_folder
from tests.support.locking import hold
from tests.support.reports import PlainRenderer, logistic_model, results_for, write_patients

FORMAT_1 = Path(__file__).resolve().parents[1] / "project" / "format-1"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def validate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_patients(tmp_path / "patients.csv", n=150)
    write_models([logistic_model()], tmp_path / "model.xlsx")
    start = ["validate", "patients.csv", "--outcome", "died", "--bootstrap", "0", "--out", "out"]
    return lambda *more, model="model.xlsx", renderer=PlainRenderer: main([*start, "--model", model, *more], renderer)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("name", ["results.xlsx", "models/refit.xlsx"])
def test_a_command_never_replaces_its_own_model_sheet(validate, out, capsys, name):
    write_models([logistic_model()], out / name)
    before = contents(out)
    assert validate("--update", model=f"out/{name}") == 2
    assert contents(out) == before and "which this analysis reads" in capsys.readouterr().err
    assert validate("--update", "--overwrite", model=f"out/{name}") == 2


@pytest.mark.parametrize("name", ["report.docx", "estimates.csv", "figures/roc.png"])
@pytest.mark.parametrize("exported", [False, True])
def test_a_file_that_the_user_wrote_or_edited_is_replaced_only_on_request(validate, out, capsys, name, exported):
    assert not exported or validate() == 0
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    (out / name).write_text("My discussion")
    before = contents(out)
    assert validate("--seed", "2") == 2
    assert contents(out) == before and name in capsys.readouterr().err
    assert validate("--overwrite") == 0 and (out / name).read_bytes() != b"My discussion"


def test_a_command_replaces_its_own_unchanged_files(validate):
    runs = (["--tables-only"], ["--tables-only", "--level=0.9"], [], ["--tables-only", "--level=0.8"], ["--level=0.7"])
    assert [validate(*options) for options in runs] == [0] * 5


def test_the_refusal_comes_before_the_analysis(validate, out, monkeypatch):
    out.mkdir()
    (out / "report.docx").write_text("Mine")
    monkeypatch.setattr(run_module, "run", None)
    assert validate() == 2


class FailingRenderer(PlainRenderer):
    def pdf(self, printout):
        raise RuntimeError


def test_a_failed_export_changes_nothing(validate, out):
    assert validate(renderer=FailingRenderer) == 1 and not out.exists()
    assert validate() == 0
    before = contents(out)
    assert validate("--level", "0.8", "--update", renderer=FailingRenderer) == 1
    assert contents(out) == before


def test_a_workbook_that_is_open_in_excel_leaves_the_earlier_export_whole(validate, out, monkeypatch, capsys):
    assert validate() == 0
    before = contents(out)
    for held in (out / "results.xlsx", Path("out/results.xlsx")):
        hold(held, monkeypatch)
    assert validate("--level", "0.8", "--update") == 2
    assert contents(out) == before and "results.xlsx could not be saved" in capsys.readouterr().err


def test_an_export_adds_under_100_characters_to_the_chosen_folder(tmp_path):
    models = [logistic_model(f"{'A model with a very long name, ' * 4}{number}") for number in (1, 2)]
    results = results_for(write_patients(tmp_path / "patients.csv"), models=models, resamples=0, update=True)
    folder = fresh_folder(tmp_path, "Supercalifragilistically long titles of validation studies " * 3)
    written = export(results, folder, ExportOptions(word=False, pdf=False), PlainRenderer(), Progress())
    assert len(set(written)) == len(written) and any("calculator" in path.name for path in written)
    assert max(len(str(path)) for path in written) - len(str(tmp_path)) < 100


@pytest.mark.parametrize("sample", sorted(FORMAT_1.glob("*.cpmval")), ids=lambda sample: sample.stem)
def test_export_gives_back_the_stored_numbers_with_no_data(sample, tmp_path, out, monkeypatch, capsys):
    monkeypatch.setattr(run_module, "run", None)
    assert main(["export", shutil.copy(sample, tmp_path), "--tables-only", "--out", str(out)], None) == 0
    for name in ("estimates.csv", "pooled.csv"):
        stored = pd.read_csv(FORMAT_1 / f"{sample.stem}.{name}.gz", dtype=str).drop(columns="note")
        pd.testing.assert_frame_equal(pd.read_csv(out / name, dtype=str)[stored.columns], stored)
    assert ("computed by an earlier version" in capsys.readouterr().out) == (sample.stem != "pool")


def test_export_writes_the_report_with_its_note_on_earlier_methods(out):
    assert main(["export", str(FORMAT_1 / "inside.cpmval"), "--out", str(out)], PlainRenderer) == 0
    assert "computed by an earlier version" in (out / "report.pdf").read_text("utf-8")


def test_export_says_when_there_are_no_results_or_they_are_out_of_date(tmp_path, out, capsys):
    results, path = results_for(write_patients(tmp_path / "patients.csv"), resamples=0), tmp_path / "work.cpmval"
    command = ["export", str(path), "--tables-only", "--out", str(out)]
    save_project(Project(results.plan), path, Progress())
    assert main(command, None) == 2 and "Use cpmval run" in capsys.readouterr().err
    for plan, dated in ((results.plan, False), (results.plan.replace(models=()), True)):
        save_project(Project(plan, results), path, Progress())
        assert main(command, None) == 0 and ("out of date" in capsys.readouterr().out) == dated
