import errno
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from engine.analysis.run import run
from engine.core.files import user_folder
from engine.core.findings import InputError
from engine.core.progress import Cancelled, Progress
from engine.data.spec import Join, TableSpec
from engine.project import archive as project_archive
from engine.project.file import Project, changed_data, open_project, relocate, save_project, save_recovery
from engine.project.paths import data_paths
from engine.project.recent import MOST_RECENT, forget_project, recent_projects, remember_project
from engine.project.recovery import new_recovery_file, recovery_files
from tests.support.reports import MARKED_AGE, MARKER, results_for, unpacked, write_patients

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def project(tmp_path):
    results = results_for(write_patients(tmp_path / "study" / "data" / "patients.csv", n=150), update=True)
    return Project(results.plan, results)


@pytest.fixture
def saved(project, tmp_path):
    path = tmp_path / "study" / "work.cpmval"
    save_project(project, path, Progress())
    return path


def refusal_on_opening(path):
    with pytest.raises(InputError) as raised:
        open_project(path, Progress())
    return raised.value.finding


def rewrite_manifest(path, **changes):
    with zipfile.ZipFile(path) as archive:
        fields = json.loads(archive.read("project.json"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("project.json", json.dumps(fields | changes))


def test_a_project_reopens_unchanged_and_reruns_to_the_same_numbers(project, saved):
    opened = open_project(saved, Progress())
    assert (opened.missing, opened.changed) == ((), ())
    assert opened.project.plan == project.plan
    assert opened.project.results.model_dump_json() == project.results.model_dump_json()
    assert run(opened.project.plan, Progress()).model_dump_json() == project.results.model_dump_json()


def test_it_holds_neither_patients_nor_the_folders_of_this_computer(saved, tmp_path):
    content = unpacked(saved.read_bytes())
    assert b"data/patients.csv" in content
    for secret in (MARKER, MARKED_AGE, tmp_path.name):
        assert secret.encode() not in content


def test_a_folder_moved_whole_opens_as_it_was(saved, tmp_path):
    moved = Path(shutil.move(saved.parent, tmp_path / "elsewhere"))
    opened = open_project(moved / saved.name, Progress())
    assert (opened.missing, opened.changed) == ((), ())
    assert data_paths(opened.project.results) == [str(moved / "data" / "patients.csv")]
    assert opened.project.results.plan == opened.project.plan


def test_moved_data_is_asked_for_and_a_joined_file_is_found_beside_it(project, tmp_path):
    source = project.plan.sources[0]
    laboratory = write_patients(tmp_path / "study" / "data" / "laboratory.csv", n=5)
    table = source.table.replace(joins=(Join(table=TableSpec(path=str(laboratory)), key="name"),))
    path = tmp_path / "work.cpmval"
    save_project(Project(project.plan.replace(sources=(source.replace(table=table),))), path, Progress())
    moved = Path(shutil.move(laboratory.parent, tmp_path / "archive"))

    opened = open_project(path, Progress())
    assert opened.missing == (source.table.path, str(laboratory))
    found = relocate(opened, source.table.path, moved / "patients.csv", Progress())
    assert found.missing == ()
    assert data_paths(found.project.plan) == [str(moved / "patients.csv"), str(moved / "laboratory.csv")]


def test_changed_data_puts_the_results_out_of_date_even_after_another_save(project, saved):
    data = project.plan.sources[0].table.path
    write_patients(Path(data), n=151)
    assert changed_data(project.results, Progress()) == (data,)
    save_project(open_project(saved, Progress()).project, saved, Progress())
    assert open_project(saved, Progress()).changed == (data,)


def test_embedded_data_travels_with_the_project_but_not_into_recovery(project, tmp_path):
    path = tmp_path / "whole.cpmval"
    save_project(Project(project.plan, project.results, embed_data=True), path, Progress())
    assert MARKER.encode() in unpacked(path.read_bytes())
    shutil.rmtree(tmp_path / "study")

    opened = open_project(path, Progress())
    assert (opened.missing, opened.changed, opened.project.embed_data) == ((), (), True)
    assert run(opened.project.plan, Progress()).validations[0].flow.analysed == 150
    save_recovery(opened.project, new_recovery_file(), Progress())
    (recovery,) = recovery_files()
    assert MARKER.encode() not in unpacked(recovery.read_bytes())
    assert open_project(recovery, Progress()).project.plan == opened.project.plan


def test_a_newer_format_is_refused_as_newer_not_as_damaged(saved):
    rewrite_manifest(saved, format=3, plan="anything")
    assert "newer version" in refusal_on_opening(saved).message


@pytest.mark.parametrize("changes", [{"format": "one"}, {"plan": {"job": "sing"}}, {"embedded": True, "files": 3}])
def test_a_garbled_manifest_is_refused(saved, changes):
    rewrite_manifest(saved, **changes)
    assert refusal_on_opening(saved).code == "damaged-project"


def test_truncated_foreign_and_absent_files_are_refused(saved):
    whole = saved.read_bytes()
    for content in (b"", b"age,died\n", whole[: len(whole) // 2], whole[:200] + bytes(100) + whole[300:]):
        saved.write_bytes(content)
        assert refusal_on_opening(saved).code == "damaged-project"
    assert refusal_on_opening(saved.with_name("none.cpmval")).code == "cannot-open-project"


def test_a_project_past_the_size_limit_is_neither_opened_nor_saved(project, saved, monkeypatch):
    earlier = saved.read_bytes()
    monkeypatch.setattr(project_archive, "MOST_JSON_BYTES", 1000)
    assert refusal_on_opening(saved).code == "project-too-large"
    with pytest.raises(InputError, match="past the limits"):
        save_project(project, saved, Progress())
    assert saved.read_bytes() == earlier


def test_a_project_is_never_saved_over_its_data(project):
    data = Path(project.plan.sources[0].table.path)
    with pytest.raises(InputError, match="holds this project's data"):
        save_project(project, data, Progress())
    assert MARKER in data.read_text()


SAVE_AGAIN = """
import sys, time
from pathlib import Path
from engine.core.progress import Progress
from engine.project.file import open_project, save_project
path = Path(sys.argv[1])
project = open_project(path, Progress()).project
"""


def test_killing_the_process_during_a_save_leaves_the_earlier_file_whole(saved):
    earlier = saved.read_bytes()
    script = SAVE_AGAIN + (
        "def pause(fraction, message):\n"
        "    if list(path.parent.glob('.*.part*')): print('writing', flush=True); time.sleep(60)\n"
        "save_project(project, path, Progress(pause))"
    )
    with subprocess.Popen([sys.executable, "-c", script, saved], cwd=ROOT, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout.readline() == "writing\n"
        child.kill()
    assert saved.read_bytes() == earlier


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on the size of files")
def test_a_disk_that_fills_during_a_save_leaves_the_earlier_file_whole(saved):
    earlier = saved.read_bytes()
    script = SAVE_AGAIN + (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))\n"
        "save_project(project, path, Progress())"
    )
    child = subprocess.run([sys.executable, "-B", "-c", script, saved], cwd=ROOT, capture_output=True, text=True)
    assert "work.cpmval could not be saved (File too large)" in child.stderr
    assert saved.read_bytes() == earlier
    assert sorted(path.name for path in saved.parent.iterdir()) == ["data", "work.cpmval"]


def test_a_locked_destination_is_left_whole(project, saved, monkeypatch):
    def locked(*_):
        raise PermissionError(errno.EACCES, "The file is being used by another process")

    earlier = saved.read_bytes()
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(InputError, match="Close it in other programs"):
        save_project(Project(project.plan), saved, Progress())
    assert saved.read_bytes() == earlier
    assert sorted(path.name for path in saved.parent.iterdir()) == ["data", "work.cpmval"]


def test_a_cancelled_save_leaves_the_earlier_file_whole(project, saved):
    def cancel_while_writing(fraction, message):
        if fraction > 0.5:
            raise Cancelled

    earlier = saved.read_bytes()
    with pytest.raises(Cancelled):
        save_project(Project(project.plan, embed_data=True), saved, Progress(cancel_while_writing))
    assert saved.read_bytes() == earlier


def test_the_recent_list_keeps_the_newest_once(tmp_path):
    paths = [tmp_path / f"{number}.cpmval" for number in range(MOST_RECENT + 2)]
    for path in (*paths, paths[5]):
        remember_project(path)
    forget_project(paths[-1])
    assert recent_projects() == [paths[number] for number in (5, 8, 7, 6, 4, 3, 2)]
    (user_folder() / "recent.txt").write_bytes(b"\xff\xfe")
    assert recent_projects() == []
