"""The frame around the pages: projects, closing, recovery, errors, help and the keyboard."""

import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit

from engine.analysis import run as engine_run
from engine.analysis.plan import Options, Plan
from engine.core.files import MANUAL, user_folder
from engine.core.findings import Choice, Finding, InputError
from engine.core.progress import Progress
from engine.project.file import open_project
from engine.project.recovery import recovery_files
from gui import settings
from gui.theme.colours import DARK, current
from gui.window.main_window import MainWindow
from gui.window.steps import PAGES, page_class
from tests.support.clicks import button, click, field, type_into, words_on
from tests.support.examples import gbsg_example

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def project(tmp_path):
    """A copy of the GBSG example that a test may move and change."""
    original = gbsg_example().path
    return shutil.copytree(original.parent, tmp_path / "study") / original.name


@pytest.fixture
def opened(window, project, settle):
    window.projects.open(project)
    settle()
    window.session.edit_options(resamples=20, optimism_resamples=10)
    return window


@pytest.fixture
def analysed(opened, settle):
    opened.run()
    settle()
    assert opened.step == "results"
    return opened


def data_file(window):
    return Path(window.session.plan.sources[0].table.path)


def press(window, key, modifier=Qt.KeyboardModifier.NoModifier):
    window.activateWindow()
    QTest.qWaitForWindowActive(window)
    QTest.keyClick(QApplication.focusWidget() or window, key, modifier)


def never_ending(plan, progress, tables):
    while True:
        progress.report(0.5, "Resampling")
        time.sleep(0.001)


def test_saved_results_come_back_from_the_recent_list(analysed, settle, project):
    results = analysed.session.results
    press(analysed, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    settle()
    analysed.projects.new("pool")
    settle()
    analysed.go_to("start")
    settle()
    click(analysed, project.stem)
    settle()
    assert analysed.step == "results" and not analysed.session.out_of_date and not analysed.session.unsaved
    assert analysed.session.results.model_dump_json() == results.model_dump_json()


def test_a_shortcut_saves_what_is_still_being_typed(opened, settle, project):
    opened.go_to("analysis")
    settle()
    press(opened, Qt.Key.Key_T, Qt.KeyboardModifier.AltModifier)
    QApplication.focusWidget().selectAll()
    QTest.keyClicks(QApplication.focusWidget(), "33")
    press(opened, Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    settle()
    assert open_project(project, Progress()).project.plan.options.thresholds == (0.33,)


def test_data_go_into_a_project_only_on_request(opened, settle, user, tmp_path):
    user.files += [tmp_path / "without.cpmval", tmp_path / "with.cpmval"]
    opened.projects.save_as()
    settle()
    user.answers.append("Save with the data")
    opened.projects.save_with_data()
    settle()
    holds_data = [
        any(name.startswith("data/") for name in zipfile.ZipFile(tmp_path / f"{kind}.cpmval").namelist())
        for kind in ("without", "with")
    ]
    assert holds_data == [False, True]


def test_moved_data_are_asked_for(window, project, settle, user, tmp_path):
    (old,) = project.parent.glob("*gbsg*.csv")
    user.answers.append("Find it…")
    user.files.append(old.rename(tmp_path / "moved.csv"))
    window.projects.open(project)
    settle()
    assert f"{old.name} was not found" in user.told[0]
    assert data_file(window).name == "moved.csv" and window.session.unsaved


def test_changing_the_data_file_dates_the_results_and_export_asks_first(analysed, settle, user):
    file = data_file(analysed)
    file.write_text("\n".join(file.read_text().splitlines()[:-1]))
    click(analysed, "Next")
    settle()
    assert "A data file has changed" in words_on(analysed)
    user.answers.append("Run again")
    click(analysed, "Write the report")
    settle()
    assert not analysed.session.out_of_date
    assert analysed.session.results.validations[0].flow.rows_read == 685


def test_a_damaged_project_leaves_the_present_work(opened, settle, user, tmp_path):
    plan = opened.session.plan
    (tmp_path / "bad.cpmval").write_text("not a zip")
    user.answers.append("Don’t save")
    opened.projects.open(tmp_path / "bad.cpmval")
    settle()
    assert "bad.cpmval is not a CPM Validator project" in words_on(opened.notice)
    assert opened.session.plan is plan


def test_closing_unsaved_work_asks_and_waits_for_the_save(opened, settle, user, project):
    user.answers += [None, "Save"]
    opened.close()
    assert opened.isVisible()
    opened.close()
    settle()
    assert not opened.isVisible()
    assert open_project(project, Progress()).project.plan.options.resamples == 20


def test_a_save_that_fails_keeps_the_window_open(window, settle, user, tmp_path):
    (tmp_path / "file").touch()
    window.session.edit(title="Work")
    user.answers.append("Save")
    user.files.append(tmp_path / "file" / "a.cpmval")
    window.close()
    settle()
    assert window.isVisible() and "could not be saved" in words_on(window.notice)


def test_cancel_keeps_the_old_results_and_closing_stops_a_run(analysed, settle, user, monkeypatch, qtbot):
    results = analysed.session.results
    monkeypatch.setattr(engine_run, "run", never_ending)
    analysed.run()
    qtbot.waitUntil(lambda: analysed.footer.bar.value() == 500 and "Resampling" in words_on(analysed.footer))
    click(analysed.footer, "Cancel")
    settle(10)
    assert analysed.session.results is results and not analysed.footer.bar.isVisible()
    analysed.run()
    user.answers.append("Don’t save")
    analysed.close()
    settle(10)
    assert not analysed.isVisible()


def test_a_question_from_a_run_is_answered_in_place(opened, settle, monkeypatch):
    real = engine_run.run

    def asking(plan, progress, tables):
        if "unit" not in plan.answers:
            choices = (Choice(value="mg", label="In mg"),)
            raise InputError(Finding(code="unit", severity="question", message="Which unit?", choices=choices))
        return real(plan, progress, tables)

    monkeypatch.setattr(engine_run, "run", asking)
    opened.run()
    settle()
    click(opened.notice, "In mg")
    settle()
    assert opened.session.results.plan.answers["unit"] == "mg"


def test_an_unexpected_error_is_shown_and_logged_without_its_text(window, tasks, settle):
    def fail(_):
        raise ValueError("Mrs " + "Marker")

    tasks.start("bug", fail, print)
    settle()
    tasks.crashes.clear()
    log = (user_folder() / "errors.log").read_text()
    assert "ValueError" in log and "in fail" in log
    assert "Something went wrong" in words_on(window) and "Marker" not in log + words_on(window)


def test_work_is_recovered_after_a_crash_but_not_taken_from_an_open_window(window, tasks, settle, qtbot):
    window.recovery.timer.setInterval(0)
    window.session.edit(title="Unsaved work")
    settle()
    (copy,) = recovery_files()
    second = MainWindow(type(window.session)(), tasks)
    second.show()
    second.offer_recovery()
    assert not second.notice.isVisible()
    shutil.copy(copy, copy.with_stem("crashed"))
    second.offer_recovery()
    click(second.notice, "Recover it")
    settle()
    assert second.session.plan.title == "Unsaved work" and second.session.unsaved
    second.recovery.discard()
    assert recovery_files() == [copy]
    second.deleteLater()


def test_undo_takes_back_an_option_and_its_field(opened, settle):
    opened.go_to("analysis")
    settle()
    before = field(opened, "Risk thresholds").text()
    type_into(field(opened, "Risk thresholds"), "12, 40")
    opened.menus.undo.trigger()
    settle()
    assert field(opened, "Risk thresholds").text() == before


def test_an_unreadable_option_stops_run(opened, settle):
    opened.go_to("analysis")
    settle()
    type_into(field(opened, "Risk thresholds"), "150")
    assert not button(opened, "Run").isEnabled() and "out of range" in words_on(opened.footer)


def test_every_option_can_be_set_on_the_analysis_page(opened, settle):
    opened.session.edit(options=Options())
    opened.go_to("analysis")
    settle()
    click(opened, "More options")
    settle()
    field(opened, "Variable for subgroups").setCurrentText("meno")
    field(opened, "Column that helps to impute").setCurrentText("er")
    field(opened, "Variable whose blanks are normal").setCurrentIndex(1)
    for name in ("Also recalibrate", "All that apply", "Add subgroups", "Add column", "Add normal value"):
        click(opened, name)
    settle()
    click(opened, "Also try a curve")
    type_into(field(opened, "Time horizon").number, "3")
    numbers = ("Bootstrap resamples", "Imputations", "Resamples for optimism", "Random seed")
    for name in ("Risk thresholds", "Subgroups by predicted risk", *numbers):
        type_into(field(opened, name), "7")
    for name in ("Confidence level", "Updated intercept", "Patients lost before the horizon", "Missing predictors"):
        field(opened, name).setCurrentIndex(1)
    assert [name for name, value in opened.session.plan.options if value == getattr(Options(), name)] == []


def test_every_page_has_its_page_of_the_manual():
    assert [step for step in PAGES if not (MANUAL / f"{page_class(step).help_page}.md").is_file()] == []


def test_f1_opens_the_manual_at_the_page_in_view(window, settle):
    window.go_to("data")
    settle()
    press(window, Qt.Key.Key_F1)
    manual = next(each for each in QApplication.topLevelWidgets() if each.isVisible() and each is not window)
    assert manual.page == "preparing-data" and len(manual.browser.toPlainText()) > 500


def test_the_theme_is_chosen_from_the_menu_and_remembered(window):
    next(
        action for menu in window.menuBar().actions() for action in menu.menu().actions() if action.text() == "&Dark"
    ).trigger()
    assert current() is DARK and settings.load().appearance == "dark"


@pytest.mark.parametrize("job", ["validate", "develop", "pool"])
def test_every_step_of_an_empty_project_opens_and_run_says_what_is_missing(window, settle, job):
    window.session.begin(Plan(job=job))
    while window.step != "export":
        window.move_by(1)
        settle()
    window.run()
    settle()
    assert window.notice.isVisible() and window.session.results is None


def test_each_page_fits_a_small_screen_and_tab_reaches_every_named_control(analysed, settle):
    for step in ("start", "data", "models", "match", "analysis", "results", "export"):
        analysed.go_to(step)
        settle()
        assert analysed.area.widget().size() == analysed.area.viewport().size(), f"{step} does not fit"
        analysed.sidebar.list.setFocus()
        reached = []
        while not reached or (reached[-1] is not analysed.sidebar.list and len(reached) < 300):
            press(analysed, Qt.Key.Key_Tab)
            reached.append(QApplication.focusWidget())
        assert reached[-1] is analysed.sidebar.list, f"Tab is trapped on {step}"
        assert reached[-2] in (analysed.footer.next, analysed.footer.back)
        for control in reached:
            if isinstance(control, QAbstractButton | QComboBox | QLineEdit):
                named = control.accessibleName() or control.parent().accessibleName()
                assert named or (isinstance(control, QAbstractButton) and control.text()), (step, control)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import gui.app", "pandas scipy pyqtgraph openpyxl docx"),
        ("import main; main.main(['validate'])", "PySide6"),
    ],
)
def test_nothing_heavy_is_imported_before_it_is_needed(code, unwanted):
    listing = subprocess.run(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], cwd=ROOT, capture_output=True, text=True
    )
    assert "engine" in listing.stdout.split() and not set(unwanted.split()) & set(listing.stdout.split())


def test_a_stray_key_in_the_list_of_steps_turns_no_page(window, qtbot):
    qtbot.keyClicks(window.sidebar.list, " d")
    assert window.sidebar.list.currentRow() == 0
