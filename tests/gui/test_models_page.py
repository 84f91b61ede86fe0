import math
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.core.files import RESOURCES
from engine.core.progress import Progress
from engine.data.spec import TableSpec
from engine.matching.spec import Matching, Source, VariableMatch
from engine.models.sheet import read_models, write_models
from engine.models.template import example_models
from engine.models.updating import recalibrated
from engine.project.registry import open_library
from gui.pages.models import changes
from gui.pages.models.editor import ModelEditor
from gui.pages.models.library import LibraryDialog
from gui.pages.models.page import ModelsPage
from gui.pages.models.risk_column import RiskColumnDialog
from gui.pages.models.saving import SaveModelButton
from tests.support.clicks import click, field, type_into, words_on

SHEETS = RESOURCES / "models"


@pytest.fixture
def page(session, tasks, show):
    return show(ModelsPage(session, tasks))


@pytest.fixture
def checked(qtbot, settle):
    """Waits out the editor's pause for typing."""

    def wait():
        qtbot.wait(200)
        settle()

    return wait


def dialog(page, kind):
    return next(each for each in page.findChildren(kind) if each.isVisible())


def new_editor(page, settle, name, form):
    click(page, "Enter a model")
    editor = dialog(page, ModelEditor)
    editor.resize(1200, 660)
    settle()
    type_into(field(editor, "Name"), name)
    field(editor, "Type").setCurrentText(form)
    return editor


def paste(grid, text, row=None, column=0):
    QGuiApplication.clipboard().setText(text)
    grid.go_to(len(grid.rows()) if row is None else row, column)
    QTest.keyClick(grid, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)


def type_in_cell(grid, row, column, text):
    grid.go_to(row, column)
    QTest.keyClick(grid, Qt.Key.Key_F2)
    type_into(grid.indexWidget(grid.currentIndex()), text)
    QApplication.processEvents()


def flexible_model():
    (model,) = read_models(SHEETS / "mclernon2023.csv")
    return recalibrated(model, -0.22, [0.93, 0.208845123, -0.419188456], model.horizon, True, (-2.8, -1.7, -0.6, 0.5))


def test_a_flexible_recalibration_is_shown_saved_and_opened_whole(page, session, user, settle, screenshot, tmp_path):
    session.edit(models=(model := flexible_model(),))
    settle()
    assert "0.419188 × RCS(x, 2, -2.8, -1.7, -0.6, 0.5)" in words_on(page)
    screenshot(page, "models-flexible")
    for name in ("bent.xlsx", "bent.csv"):
        user.files += [tmp_path / name] * 2
        next(each for each in page.findChildren(SaveModelButton) if each.isVisible()).choices.actions()[0].trigger()
        settle()
        session.edit(models=())
        settle()
        click(page, "Open sheets")
        settle()
        assert session.plan.models == (model,)


def test_a_sheet_is_opened_shown_and_tried(page, session, user, settle, screenshot):
    assert page.blocker() == "Add a model."
    screenshot(page, "models-empty")
    user.files.append(SHEETS / "mclernon2023.csv")
    click(page, "Open sheets")
    settle()
    assert [model.name for model in session.plan.models] == ["McLernon 2023"]
    assert not page.blocker()
    assert "Risk by 5 years = 1 − 0.804 ^ exp(LP)" in words_on(page)
    for name, value in {"Tumour size, mm": "30", "Positive lymph nodes": "0", "Tumour grade": "3"}.items():
        type_into(field(page, name), value)
    assert f"by 5 years\n{1 - 0.804 ** math.exp(0.342 + 0.362):.1%}" in words_on(page)
    click(page, "Term by term")
    screenshot(page, "models-one")
    type_into(field(page, "Tumour size, mm"), "3000")
    assert "Check the unit" in words_on(page)


def test_a_table_pasted_from_a_paper_becomes_a_model(page, session, settle, checked, screenshot):
    editor = new_editor(page, settle, "Pasted", "Logistic")
    checked()
    screenshot(editor, "editor-new")
    grid = field(editor, "Terms")
    paste(
        grid, "Predictor\tOR (95% CI)\tP\nage / 10\t1.45 (1.20–1.75)\t0.01\nHeart failure\t2·10\t0.2\nlog(urea)\t0.8\t"
    )
    checked()
    assert "Write LN" in grid.model().marks.get((4, 0)).message
    assert "Intercept" in grid.model().marks.get((1, 1)).message
    screenshot(editor, "editor-mistakes")
    click(editor, "Use this model")
    settle()
    assert editor.isVisible() and not session.plan.models

    type_in_cell(grid, 4, 0, "LN(urea)")
    type_in_cell(grid, 1, 1, "-3.2")
    checked()
    assert grid.model().marks.get((4, 0)) is None
    for name, value in {"age": "70", "Heart failure": "yes", "urea": "1"}.items():
        type_into(field(editor, name), value)
    odds = math.exp(-3.2) * 1.45**7 * 2.1
    assert f"{odds / (1 + odds):.1%}" in editor.calculator.result.text()
    screenshot(editor, "editor-complete")

    editor.sheet.tabs.setCurrentIndex(1)
    variables = field(editor, "Variables")
    assert [row[0] for row in variables.rows()[1:]] == ["age", "Heart failure", "urea"]
    type_in_cell(variables, 3, 3, "mmol/L")
    screenshot(editor, "editor-variables")
    editor.sheet.tabs.setCurrentIndex(2)
    examples = field(editor, "Worked examples")
    paste(examples, "Case\t70\tyes\t1\t35%")
    checked()
    assert "the model gives 53.57%" in examples.model().marks.get((1, 4)).message
    screenshot(editor, "editor-example")
    type_in_cell(examples, 1, 4, "54%")
    editor.sheet.tabs.setCurrentIndex(3)
    screenshot(editor, "editor-about")
    click(editor, "Use this model")
    settle()
    (model,) = session.plan.models
    assert model.variable("urea").unit == "mmol/L"
    assert model.examples[0].risk == 0.54


def test_a_score_with_tables_is_entered(page, session, settle, checked, screenshot):
    editor = new_editor(page, settle, "Score", "Points score")
    paste(field(editor, "Terms"), "diabetes 1\npulse > 100 2")
    editor.sheet.additions()["A two-way table of points"]()
    settle()
    table = field(editor, "Points by band")
    type_in_cell(table, 0, 1, "sex")
    type_in_cell(table, 0, 3, "age")
    paste(table, "\t<65\t≥65\nfemale\t0\t1\nmale\t1\t3")
    paste(field(editor, "Risk table"), "0–2 5%\n>2 20%")
    checked()
    screenshot(editor, "editor-score")
    click(editor, "Use this model")
    settle()
    (model,) = session.plan.models
    assert model.tables[0].points == ((0, 1), (1, 3))
    assert [(row.when, row.risk) for row in model.risks] == [("0–2", 0.05), (">2", 0.2)]


def test_a_cause_specific_model_is_entered(page, session, settle, checked, screenshot):
    editor = new_editor(page, settle, "Causes", "Cause-specific")
    type_into(field(editor, "Horizon"), "2 years")
    paste(field(editor, "Terms"), "Cause\tRelapse\tDeath\nsize\t0.2\t0.1", row=1)
    paste(field(editor, "Baseline at several times"), "1 year\t0.95\t0.99\n2 years\t0.9\t0.97")
    checked()
    screenshot(editor, "editor-causes")
    click(editor, "Use this model")
    settle()
    assert [equation.baseline.values for equation in session.plan.models[0].equations] == [(0.95, 0.9), (0.99, 0.97)]


def test_every_form_passes_through_the_editor_unchanged(page, session, settle, screenshot):
    published = (read_models(SHEETS / f"{name}.csv")[0] for name in ("maggic", "framingham2008"))
    for model in (*example_models(), *published, flexible_model()):
        session.edit(models=(model,))
        settle()
        click(page, "Edit")
        settle()
        editor = dialog(page, ModelEditor)
        editor.resize(1200, 660)
        if model.name in ("MAGGIC", "Framingham 2008 (BMI)"):
            screenshot(editor, f"editor-{model.name[:6]}")
        click(editor, "Use this model")
        settle()
        assert not page.findChildren(ModelEditor)
        assert session.plan.models == (model,)


def test_cancelling_asks_before_losing_work(page, session, user, settle):
    editor = new_editor(page, settle, "Half done", "Cox")
    user.answers.append(None)
    click(editor, "Cancel")
    assert editor.isVisible()
    user.answers.append("Discard")
    click(editor, "Cancel")
    assert not editor.isVisible() and not session.plan.models


def test_a_question_and_a_mistake_are_settled_on_the_page(page, session, settle, checked, screenshot, tmp_path):
    (tmp_path / "ratios.csv").write_text("Type,Cox\nTerm,Coefficient\nage,1.04\nmale,1.3\n")
    (tmp_path / "slip.csv").write_text("Name,<b>x</b>\nIntercept,-2\nTerm,Coefficient\nage,O.1\n")
    page.add_files([tmp_path / "ratios.csv", tmp_path / "slip.csv", tmp_path / "absent.csv"])
    settle()
    assert "ratios" in page.blocker()
    click(page, "They are hazard ratios")
    settle()
    assert session.plan.models[0].equations[0].terms[1].coefficient == math.log(1.3)
    assert 'slip.csv, cell B4: "O.1" is not a number' in words_on(page)
    screenshot(page, "models-mistake")
    click(page, "Open in the editor")
    editor = dialog(page, ModelEditor)
    settle()
    grid = field(editor, "Terms")
    assert grid.model().marks.get((1, 1))
    type_in_cell(grid, 1, 1, "0.1")
    click(editor, "Use this model")
    settle()
    assert session.plan.models[1].name == "<b>x</b>"
    assert session.plan.models[1].equations[0].intercept == -2
    assert "absent.csv" in words_on(page) and not page.blocker()


def test_models_are_kept_found_and_removed_in_the_library(page, session, user, settle, screenshot):
    mine = example_models()[0]
    page.add_models([mine])
    settle()
    page.findChild(SaveModelButton).choices.actions()[2].trigger()
    settle()
    click(page, "Remove")
    click(page, "Library")
    settle()
    library = dialog(page, LibraryDialog)
    screenshot(library, "models-library")
    field(library, "Horizon").setCurrentText("30 days")
    field(library, "Outcome").setCurrentText("Death")
    library.list.selectAll()
    click(library, "Add to the project")
    settle()
    assert [model.name for model in session.plan.models] == [mine.name, "TIMI STEMI"]

    click(page, "Library")
    settle()
    library = dialog(page, LibraryDialog)
    field(library, "Search").setText("invented")
    library.list.selectAll()
    user.answers.append("Remove")
    click(library, "Remove from library")
    settle()
    assert all(entry.built_in for entry in open_library(Progress()).entries)


def test_a_column_of_risks_is_a_model(page, session, user, settle, screenshot, tmp_path):
    click(page, "Risk column")
    settle()
    assert "Data step" in user.told[0]
    (tmp_path / "p.csv").write_text("age,died,my risk\n50,0,0.1\n60,1,0.4\n70,0,0.3\n")
    session.edit(sources=(Source(name="p", dataset="p", table=TableSpec(path=str(tmp_path / "p.csv"))),))
    click(page, "Risk column")
    settle()
    screenshot(dialog(page, RiskColumnDialog), "models-risk-column")
    click(dialog(page, RiskColumnDialog), "Use this column")
    assert [(v.name, v.kind) for v in session.plan.models[0].variables] == [("my risk", "risk")]


def test_135_models_are_opened_searched_and_saved(page, session, user, settle, screenshot, tmp_path):
    examples = example_models()
    models = tuple(examples[n % 7].replace(name=f"Model {n + 1}") for n in range(135))
    write_models(models, tmp_path / "many.csv")
    page.add_files([tmp_path / "many.csv"])
    settle()
    assert session.plan.models == models
    screenshot(page, "models-many")
    field(page, "Search the models").setText("tree 13")
    settle()
    assert [page.list.item(at).text().split("\n")[0] for at in range(page.list.count())] == ["Model 130"]
    for action, name in zip(page.findChild(SaveModelButton).choices.actions(), ("a.xlsx", "b.xlsx"), strict=False):
        user.files.append(tmp_path / name)
        action.trigger()
    settle()
    assert read_models(tmp_path / "a.xlsx") == (models[129],)
    assert Path(tmp_path / "b.xlsx").exists()


def test_a_second_model_of_one_name_never_replaces_the_first_unasked(page, session, user):
    first, other = example_models()[:2]
    page.add_models([first, first])
    assert session.plan.models == (first,)
    user.answers.append("Keep both")
    page.add_models([other.replace(name=first.name)])
    assert [model.name for model in session.plan.models] == [first.name, f"{first.name} (2)"]


def test_a_models_own_matches_follow_it_to_a_new_name(session):
    model = example_models()[0]
    matching = Matching(variables=(VariableMatch(name="age", model=model.name),))
    source = Source(name="p", dataset="p", table=TableSpec(path="p.csv"), matching=matching)
    plan = changes.with_edited(
        session.plan.replace(models=(model,), sources=(source,)), model.name, model.replace(name="B")
    )
    assert plan.sources[0].matching.variables[0].model == "B"
    assert not changes.without(plan, ["B"]).sources[0].matching.variables


def test_pasted_tables_bring_their_units_and_percent_signs(page, session, settle, checked):
    editor = new_editor(page, settle, "Score", "Points score")
    paste(field(editor, "Terms"), "Risk factor Points\nAge ≥75 years 3\nSystolic BP <100 mmHg 1")
    paste(field(editor, "Risk table"), "Points Risk (%)\n0 0.8\n1–3 8.5\n4 26")
    checked()
    click(editor, "Use this model")
    settle()
    (model,) = session.plan.models
    assert [(each.name, each.unit) for each in model.variables] == [("Age", "years"), ("Systolic BP", "mmHg")]
    assert [row.risk for row in model.risks] == [0.008, 0.085, 0.26]


def test_the_question_on_an_unknown_heading_follows_the_sheet_into_the_editor(page, settle, checked, tmp_path):
    (tmp_path / "model.csv").write_text("Variable,Exp(B)\nage,1.04\nstatin,0.2\nConstant,0.018\n")
    page.add_files([tmp_path / "model.csv"])
    settle()
    click(page, "Open in the editor")
    checked()
    assert "coefficients or odds ratios" in words_on(dialog(page, ModelEditor))
