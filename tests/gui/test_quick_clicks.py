"""A click that arrives after the plan has changed, and before the page has caught up."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from engine.analysis.plan import Plan
from engine.analysis.pooling.options import PoolingOptions, SummarySource
from engine.analysis.pooling.results import Study
from engine.core.progress import Progress
from engine.matching import edits
from engine.matching.spec import OutcomeMatch, VariableMatch
from engine.models.sheets.layout import Draft
from engine.project.examples import example_file
from engine.project.file import open_project
from gui.pages.develop.page import PredictorsPage
from gui.pages.models.editor import ModelEditor
from gui.pages.pool.dialogs import RegressionDialog
from gui.pages.pool.page import SummariesPage
from gui.pages.review.page import ScreeningPage
from tests.support.clicks import click
from tests.support.examples import gbsg_example


def test_a_role_chosen_for_a_sheet_just_removed_goes_to_no_other(session, tasks, show, tmp_path):
    paths = [tmp_path / "first.csv", tmp_path / "second.csv"]
    for path in paths:
        path.write_text("study,c,se_c\nA,0.7,0.02\nB,0.72,0.02\n")
    first, second = (SummarySource(path=str(path)) for path in paths)
    session.begin(Plan(job="pool", summaries=(first, second)))
    page = show(SummariesPage(session, tasks))
    for left in ((second,), ()):
        click(page, "Remove")
        page.sheet.boxes["c"].setCurrentIndex(page.sheet.boxes["c"].currentIndex() - 1)
        assert session.plan.summaries == left


def test_a_match_for_a_source_that_is_gone_changes_nothing():
    assert edits.with_outcome((), "leeds", OutcomeMatch(name="Death")) == ()
    assert edits.with_matches((), [("leeds", VariableMatch(name="age", column="age"))]) == ()


def test_next_problem_does_nothing_once_there_is_none(window, tasks, settle):
    editor = ModelEditor(window, tasks, Draft({}, {}, []), "Model", (), print)
    editor.open()
    settle()
    editor._problems = []
    editor._show_next_problem()
    assert editor.isVisible()


def test_values_cannot_be_typed_before_there_is_a_covariate(window):
    dialog = RegressionDialog(window, [Study.model_construct(name="A", covariates={})], PoolingOptions(), print)
    dialog.open()
    assert not dialog.values.isEnabled()
    click(dialog, "Test against the rest")
    assert dialog.values.isEnabled() and dialog.values.item(0, 1).text() == "1"


def test_next_to_review_does_nothing_while_the_pairs_are_being_checked(session, tasks, qtbot):
    page = ScreeningPage(session, tasks)
    qtbot.addWidget(page)
    page.show()
    with qtbot.captureExceptions() as raised:
        click(page, "Next to review")
    assert not raised


def test_a_click_just_after_an_edit_meets_the_refreshed_page(window, settle, qtbot):
    window.projects.open(gbsg_example().path)
    settle()
    cell = window.page.preview.mapTo(window, QPoint(200, 100))
    window.session.edit(sources=())
    with qtbot.captureExceptions() as raised:
        QTest.mousePress(window.windowHandle(), Qt.MouseButton.LeftButton, pos=cell, delay=0)
        assert not window.page.preview.isVisible()
        QTest.mouseRelease(window.windowHandle(), Qt.MouseButton.LeftButton, pos=cell)
    assert not raised


def test_columns_that_arrive_after_their_file_was_removed_are_dropped(session, tasks, settle, qtbot):
    session.begin(open_project(example_file("develop"), Progress()).project.plan)
    page = PredictorsPage(session, tasks)
    qtbot.addWidget(page)
    page.show()
    session.edit(sources=())
    with qtbot.captureExceptions() as raised:
        settle()
    assert not raised
