"""Patients' rows go only where the user put them, however the program ends."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from engine.analysis.plan import Plan
from engine.analysis.pooling.options import SummarySource
from engine.analysis.run import run
from engine.commands.cli import main
from engine.core.files import clear_left_behind, user_folder
from engine.core.findings import InputError
from engine.core.progress import Progress
from engine.data.spec import TableSpec
from engine.data.store import TableStore
from engine.matching.spec import Source
from engine.project.file import Project, open_project, save_project
from tests.support.locking import hold
from tests.support.reports import MARKER, plan_for, write_patients

ROOT = Path(__file__).resolve().parents[2]
posix = pytest.mark.skipif(os.name == "nt", reason="needs the permissions and links of POSIX")


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def whole(tmp_path):
    """A project that holds the only copy of its data."""
    data, path = write_patients(tmp_path / "study" / "patients.csv", n=60), tmp_path / "study" / "work.cpmval"
    save_project(Project(plan_for(data, resamples=0), embed_data=True), path, Progress())
    data.unlink()
    return path


def next_start():
    main(["run", "none.cpmval", "--out", "none"], None)


def paused(path, work, condition):
    """A process that has opened the project, and stands still in the midst of `work` once `condition` holds."""
    script = (
        "import sys, tempfile, time; from pathlib import Path\n"
        "from engine.analysis.run import run; from engine.core.progress import Progress\n"
        "from engine.project.file import open_project, save_project\n"
        "path = Path(sys.argv[1]); project = open_project(path, Progress()).project\n"
        "def pause(*_):\n"
        f"    if list({condition}): print('paused', flush=True); time.sleep(60)\n"
        f"{work}"
    )
    child = subprocess.Popen([sys.executable, "-c", script, path], cwd=ROOT, stdout=subprocess.PIPE, text=True)
    assert child.stdout.readline() == "paused\n"
    return child


def test_data_from_inside_a_project_are_on_disk_only_while_they_are_read(whole, temporary):
    project = open_project(whole, Progress()).project
    assert list(temporary.iterdir()) == []
    assert run(project.plan, Progress()).validations[0].flow.analysed == 60
    assert list(temporary.iterdir()) == []


def test_the_next_start_clears_data_that_a_crash_left_unpacked(whole, temporary):
    with paused(whole, "run(project.plan, Progress(pause))", "Path(tempfile.gettempdir()).glob('*/*.csv')") as child:
        next_start()
        assert [MARKER in file.read_text() for file in temporary.glob("*/*.csv")] == [True]  # It is still in use.
        child.kill()
    next_start()
    assert list(temporary.iterdir()) == []


def test_the_next_start_clears_the_part_file_of_a_killed_save(whole):
    with paused(whole, "save_project(project, path, Progress(pause))", "path.parent.glob('.*.part*')") as child:
        child.kill()
    assert len(list(whole.parent.iterdir())) == 2
    next_start()
    assert list(whole.parent.iterdir()) == [whole]


def test_what_nothing_has_a_note_of_is_cleared_once_a_day_old(temporary, tmp_path):
    old = [write_patients(temporary / "cpmval-data-old" / "a.csv").parent, tmp_path / ".0123456789ab.part.cpmval"]
    spared = [write_patients(temporary / "cpmval-data-new" / "a.csv").parent, tmp_path / ".my.part.cpmval"]
    for path in (*old, spared[1]):
        path.touch()
        os.utime(path, (0, 0))
    clear_left_behind([tmp_path])
    assert [path.exists() for path in (*old, *spared)] == [False, False, True, True]


def test_a_forbidden_settings_folder_stops_no_command(whole, tmp_path, monkeypatch):
    real = os.stat

    def forbidding(path, **options):
        if str(user_folder()) in str(path):
            raise PermissionError(13, "Permission denied")
        return real(path, **options)

    monkeypatch.setattr(os, "stat", forbidding)
    assert main(["run", str(whole), "--tables-only", "--out", str(tmp_path / "out")], None) == 0


def test_sas_value_labels_travel_inside_the_project(tmp_path, monkeypatch):
    data = Path(shutil.copy(ROOT / "tests" / "data" / "files" / "three.sas7bdat", tmp_path))
    catalogue, path, seen = tmp_path / "formats.sas7bcat", tmp_path / "work.cpmval", []
    catalogue.write_bytes(b"the labels")
    plan = Plan(sources=(Source(name="three", dataset="three", table=TableSpec(path=str(data))),))
    save_project(Project(plan, embed_data=True), path, Progress())
    catalogue.unlink()
    save_project(open_project(path, Progress()).project, path, Progress())

    def read_catalogue(file, **_):  # Nothing but SAS can write one.
        seen.append(Path(file).read_bytes())
        return None, type("About", (), {"value_labels": {}})

    monkeypatch.setattr("pyreadstat.read_sas7bcat", read_catalogue)
    TableStore().load(open_project(path, Progress()).project.plan.sources[0].table, {}, Progress())
    assert seen == [b"the labels"]


def test_a_summary_sheet_inside_a_project_is_pooled_from_there(tmp_path):
    sheet, path = tmp_path / "summaries.csv", tmp_path / "work.cpmval"
    sheet.write_text("study,c,se_c\nA,0.70,0.02\nB,0.70,0.02\nC,0.70,0.02\n")
    plan = Plan(job="pool", summaries=(SummarySource(path=str(sheet)),))
    save_project(Project(plan, embed_data=True), path, Progress())
    sheet.unlink()
    results = run(open_project(path, Progress()).project.plan, Progress())
    assert results.pooling.analyses[0].find("c").mean.value == pytest.approx(0.7)


def test_the_copy_and_the_changed_file_can_both_be_kept(whole):
    changed = write_patients(whole.with_name("patients.csv"), n=70)
    project = open_project(whole, Progress()).project
    (copy,) = project.plan.sources
    both = project.plan.replace(sources=(copy, copy.replace(name="new", table=TableSpec(path=str(changed)))))
    save_project(Project(both, embed_data=True, origin=project.origin), whole, Progress())
    sources = open_project(whole, Progress()).project.plan.sources
    assert [len(TableStore().load(source.table, {}, Progress())) for source in sources] == [60, 70]


def test_a_damaged_copy_does_not_stop_the_project_from_opening(whole):
    with zipfile.ZipFile(whole) as archive:
        start = archive.getinfo("data/0").header_offset + 100
    content = whole.read_bytes()
    whole.write_bytes(content[:start] + bytes(20) + content[start + 20 :])
    opened = open_project(whole, Progress())
    assert opened.missing and "inside the project is damaged" in opened.findings[0].message


@posix
@pytest.mark.parametrize("mode", [0o600, 0o660])
def test_saving_keeps_a_files_permissions_from_its_first_byte(whole, mode):
    whole.chmod(mode)
    seen = set()

    def look(*_):
        seen.update(stat.S_IMODE(path.stat().st_mode) for path in whole.parent.iterdir())

    save_project(open_project(whole, Progress()).project, whole, Progress(look))
    look()
    assert seen == {mode}


@posix
def test_saving_through_a_link_reaches_the_file(whole):
    link = whole.with_name("link.cpmval")
    link.symlink_to(whole)
    project = open_project(link, Progress()).project
    save_project(Project(project.plan.replace(title="New"), embed_data=True), link, Progress())
    assert link.is_symlink() and open_project(whole, Progress()).project.plan.title == "New"


def test_a_save_outwaits_a_virus_scanner(tmp_path, monkeypatch):
    hold(tmp_path / "work.cpmval", monkeypatch, tries=3)
    save_project(Project(Plan(title="Saved")), tmp_path / "work.cpmval", Progress())
    assert open_project(tmp_path / "work.cpmval", Progress()).project.plan.title == "Saved"


@posix
def test_a_path_that_is_too_long_is_named_as_the_cause(tmp_path):
    with pytest.raises(InputError, match="its path is too long"):
        save_project(Project(Plan()), tmp_path / f"{'a' * 300}.cpmval", Progress())
