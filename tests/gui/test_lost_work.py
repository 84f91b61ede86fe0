"""Each way in which the window could lose work or data without a question."""

import os
import subprocess
import sys
import threading
import time
import zipfile
from pathlib import Path

import pytest

from engine.analysis.plan import Plan
from engine.analysis.pooling.run import repool
from engine.core.files import user_folder
from engine.core.progress import Progress
from engine.data.spec import TableSpec
from engine.project.examples import example_file
from engine.project.file import Project, open_project, save_project
from engine.project.recovery import recovery_files
from gui.state import Session
from gui.window import projects
from gui.window.main_window import MainWindow
from tests.support.clicks import click, words_on
from tests.support.locking import lock
from tests.support.reports import results_for, write_patients

ROOT = Path(__file__).resolve().parents[2]
ELSEWHERE = "Save under another name…"


@pytest.fixture
def data(tmp_path):
    return write_patients(tmp_path / "patients.csv", n=60)


@pytest.fixture
def saved(data, tmp_path):
    def save(*, embed):
        results = results_for(data, resamples=0)
        save_project(Project(results.plan, results, embed), tmp_path / "work.cpmval", Progress())
        return tmp_path / "work.cpmval"

    return save


@pytest.fixture
def do(settle):
    def done(action, *arguments):
        action(*arguments)
        settle()

    return done


@pytest.fixture
def second(tasks):
    window = MainWindow(Session(), tasks)
    window.show()
    yield window
    window.deleteLater()


def inside(path):
    with zipfile.ZipFile(path) as archive:
        return [archive.read(name) for name in archive.namelist() if name.startswith("data/")]


def title_of(path):
    return open_project(path, Progress()).project.plan.title


def crash(window, settle):
    """Leaves the recovery file as a killed window would."""
    window.recovery.timer.setInterval(0)
    window.session.edit(title="Unsaved work")
    settle()
    (copy,) = recovery_files()
    return copy.rename(copy.with_stem("crashed"))


def test_the_copy_inside_is_replaced_only_on_request(window, saved, data, do, user):
    path, original = saved(embed=True), data.read_bytes()
    do(window.projects.open, path)
    write_patients(data, n=70)
    user.answers.append("Keep the copy inside")
    for title in ("Asked", "Not asked again"):
        window.session.edit(title=title)
        do(window.projects.save)
        assert (inside(path), title_of(path)) == ([original], title)
    user.answers += ["Save with the data", "Replace the copy"]
    user.files.append(path)
    do(window.projects.save_with_data)
    assert inside(path) == [data.read_bytes()] and not user.answers


def test_the_copy_inside_outlasts_its_file(window, saved, data, do):
    path, original = saved(embed=True), data.read_bytes()
    do(window.projects.open, path)
    data.unlink()
    window.session.edit(title="Saved")
    do(window.projects.save)
    assert (inside(path), title_of(path)) == ([original], "Saved")


def test_a_copy_that_stands_in_for_a_changed_file_says_so(window, saved, data, do):
    path = saved(embed=True)
    write_patients(data, n=70)
    do(window.projects.open, path)
    assert window.step == "results" and "The copy inside is used" in words_on(window.notice)
    do(window.run)
    assert window.session.results.validations[0].flow.rows_read == 60


def test_saving_without_the_data_asks_before_deleting_the_only_copy(window, saved, data, do, user, tmp_path):
    path, original = saved(embed=True), data.read_bytes()
    data.unlink()
    do(window.projects.open, path)
    user.answers += ["Save without them", ELSEWHERE]
    user.files += [path, tmp_path / "bare.cpmval"]
    do(window.projects.save_with_data)
    assert (inside(path), inside(tmp_path / "bare.cpmval")) == ([original], [])
    assert open_project(tmp_path / "bare.cpmval", Progress()).missing == (str(data),)


def test_removing_a_file_from_the_plan_asks_before_deleting_its_only_copy(window, saved, data, do, user):
    path, original = saved(embed=True), data.read_bytes()
    data.unlink()
    do(window.projects.open, path)
    window.session.edit(sources=())
    for answer, left in ((None, [original]), ("Delete the copy", [])):
        user.answers.append(answer)
        do(window.projects.save)
        assert inside(path) == left


def test_one_window_does_not_save_over_anothers_work_unasked(window, second, saved, do, user):
    path = saved(embed=False)
    for each, title in ((window, "First"), (second, "Second")):
        do(each.projects.open, path)
        each.session.edit(title=title)
    do(window.projects.save)
    for answer, title in ((None, "First"), ("Replace it", "Second")):
        user.answers.append(answer)
        do(second.projects.save)
        assert title_of(path) == title
    os.utime(path, (0, 0))  # As a synchronised folder does. That is nobody's change.
    second.session.edit(title="Third")
    do(second.projects.save)
    assert title_of(path) == "Third"


@pytest.mark.parametrize("leave", [MainWindow.close, lambda window: window.projects.new("pool")])
def test_leaving_during_a_save_waits_for_it(window, saved, do, user, settle, tmp_path, monkeypatch, leave):
    do(window.projects.open, saved(embed=False))
    left = threading.Event()

    def slowly(*arguments, **options):
        left.wait(10)
        return save_project(*arguments, **options)

    monkeypatch.setattr(projects, "save_project", slowly)
    user.files.append(tmp_path / "copy.cpmval")
    window.projects.save_as()
    leave(window)
    left.set()
    settle()
    assert (tmp_path / "copy.cpmval").is_file()
    assert not window.isVisible() or window.session.plan.job == "pool"


def test_work_done_while_a_project_is_read_is_asked_about(window, saved, user, settle):
    window.projects.open(saved(embed=False))
    window.session.edit(title="Typed meanwhile")
    user.answers.append(None)
    settle()
    assert window.session.plan.title == "Typed meanwhile"


DOUBLE_CLICK = """
import os, sys
from pathlib import Path
from gui.app import open_window
from tests.support.clicks import words_on
from tests.support.waiting import wait_until_idle
window = open_window(Path(sys.argv[1]))
wait_until_idle(window.tasks)
print(window.step, ascii(words_on(window.notice)), flush=True)
os._exit(0)
"""


def test_recovery_is_offered_after_a_double_click_on_the_project(window, saved, do, settle):
    path = saved(embed=False)
    do(window.projects.open, path)
    crash(window, settle)
    started = subprocess.run([sys.executable, "-c", DOUBLE_CLICK, path], cwd=ROOT, capture_output=True, text=True)
    assert started.stdout.startswith("results") and r"unsaved work on \u201cwork\u201d" in started.stdout


def test_a_lock_from_another_computer_does_not_hide_the_work(window, second, settle):
    copy = crash(window, settle)
    Path(f"{copy}.lock").write_text("4242\ncpmval\nward-7-pc\n0123456789abcdef\nfedcba9876543210\n")
    second.offer_recovery()
    click(second.notice, "Discard it")
    assert not list(copy.parent.glob("crashed*")) and not second.notice.isVisible()


def test_recovered_work_has_the_data_inside_its_project_and_is_saved_there(window, second, saved, data, do, settle):
    path, original = saved(embed=True), data.read_bytes()
    data.unlink()
    do(window.projects.open, path)
    assert inside(crash(window, settle)) == []
    second.offer_recovery()
    do(click, second.notice, "Recover it")
    do(second.run)
    do(second.projects.save)
    assert (title_of(path), inside(path)) == ("Unsaved work", [original])
    assert recovery_files() == []


def test_unsaved_work_is_kept_when_the_system_ends_the_program():
    code = (
        "from PySide6.QtCore import QTimer; from PySide6.QtWidgets import QApplication; import gui.app\n"
        "from engine.project.recovery import recovery_files\n"
        "app, opened = QApplication([]), gui.app.open_window\n"
        "def edited(project):\n"
        "    window = opened(project); window.recovery.timer.setInterval(0); window.session.edit(title='Work')\n"
        "    return window\n"
        "gui.app.open_window, look = edited, QTimer(interval=20)\n"
        "look.timeout.connect(lambda: recovery_files() and app.exit()); look.start(); gui.app.run_app()"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, timeout=60)
    assert [title_of(file) for file in (user_folder() / "recovery").glob("*.cpmval")] == ["Work"]


@pytest.mark.parametrize("embed", [False, True])
def test_locked_data_stop_neither_open_nor_save_nor_recovery(window, saved, data, do, settle, monkeypatch, embed):
    path, copies = saved(embed=embed), [data.read_bytes()] if embed else []
    lock(data, monkeypatch)
    do(window.projects.open, path)
    assert window.session.results and not window.session.out_of_date
    assert title_of(crash(window, settle)) == "Unsaved work"
    do(window.projects.save)
    assert (title_of(path), inside(path)) == ("Unsaved work", copies)


def test_results_stay_out_of_date_when_the_changed_file_is_deleted(window, saved, data, do, user):
    path, original = saved(embed=False), data.read_bytes()
    write_patients(data, n=70)
    do(window.projects.open, path)
    data.unlink()
    do(window.go_to, "export")
    assert window.session.out_of_date
    do(window.projects.save)
    user.answers.append("Open without it")
    do(window.projects.open, path)
    assert window.session.out_of_date
    data.write_bytes(original)
    do(window.go_to, "export")
    assert not window.session.out_of_date


def test_pooling_again_keeps_edits_that_were_not_yet_run(window, do):
    do(window.projects.open, example_file("snell2015_dvt"), "example")
    session = window.session
    session.edit(pooling=session.plan.pooling.replace(bayesian=True))
    session.revise(repool(session.results, session.results.plan.pooling.replace(left_out=("1",)), Progress()))
    assert (session.plan.pooling.bayesian, session.plan.pooling.left_out) == (True, ("1",)) and session.out_of_date


def test_results_that_cannot_be_read_are_not_saved_over_unasked(window, do, user, tmp_path):
    path = tmp_path / "newer.cpmval"
    save_project(Project(Plan(title="Whole")), path, Progress())
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("results.json", '{"format": 99}')
    earlier = path.read_bytes()
    do(window.projects.open, path)
    assert window.session.plan.title == "Whole" and "saved by a newer version" in words_on(window.notice)
    user.answers.append(None)
    do(window.projects.save)
    assert path.read_bytes() == earlier


def test_a_new_file_that_is_locked_does_not_stop_a_save_with_the_data(window, saved, data, do, user, monkeypatch):
    path, second = saved(embed=True), write_patients(data.with_name("second.csv"), n=70)
    do(window.projects.open, path)
    (first,) = window.session.plan.sources
    window.session.edit(sources=(first.replace(name="second", table=TableSpec(path=str(second))), first))
    with monkeypatch.context() as locked:
        lock(second, locked)
        user.answers.append("Save without this file")
        do(window.projects.save)
    assert inside(path) == [data.read_bytes()] and open_project(path, Progress()).findings == ()
    do(window.projects.save)
    assert inside(path) == [second.read_bytes(), data.read_bytes()]


def test_recovered_work_falls_back_on_the_copy_of_a_file_lost_since(window, saved, data, do, settle):
    do(window.projects.open, saved(embed=True))
    copy = crash(window, settle)
    data.unlink()
    assert open_project(copy, Progress()).missing == ()


def test_any_file_that_is_being_saved_is_finished_before_the_program_ends(tasks, tmp_path):
    def write(progress):
        time.sleep(0.1)
        progress.check()
        (tmp_path / "list.csv").touch()

    tasks.start("list", write, print, label="Saving the list")
    tasks.close(patience=0)
    assert (tmp_path / "list.csv").exists()
