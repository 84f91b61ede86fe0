"""The Models step."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QMenu, QWidget

from engine.core.findings import InputError
from engine.core.progress import Progress
from engine.core.words import counted, listed
from engine.models.model import Model
from engine.models.sheet import SheetModel, open_models
from engine.models.sheets.layout import Draft
from engine.models.template import write_template
from engine.project.registry import has_words
from gui.pages.models import changes
from gui.pages.models.detail import ModelDetail, summary
from gui.pages.models.editor import ModelEditor, draft_of
from gui.pages.models.library import LibraryDialog
from gui.pages.models.risk_column import RiskColumnDialog, number_columns
from gui.pages.models.saving import WORKBOOK, SaveModelButton, keep_in_library, save_sheets, save_with
from gui.pages.models.unsettled import Unsettled, UnsettledSheets
from gui.pages.page import Page
from gui.state import Session
from gui.tasks import Tasks
from gui.theme.spacing import GAP, WIDE
from gui.widgets import dialogs
from gui.widgets.buttons import Button
from gui.widgets.drops import dropped_files
from gui.widgets.layout import STRETCH, EmptyState, column, holding, row

_SHEETS = "Model sheets (*.xlsx *.csv *.xls *.ods *.tsv *.txt);;All files (*)"
_LIST_WIDTH = 230


def _read_files(paths: Sequence[Path], progress: Progress) -> list[SheetModel | Unsettled]:
    found: list[SheetModel | Unsettled] = []
    for path, part in progress.each(paths):
        try:
            found += open_models(path, progress=part)
        except InputError as error:
            found.append(Unsettled((error.finding.replace(choices=()),)))
    return found


class ModelsPage(Page):
    title = "Models"
    intro = "Add the models to validate, and check each against its paper."
    help_page = "entering-models"

    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self.setAcceptDrops(True)
        self._listed: list[Model] = []
        self._current = ""
        self._project = session.tables
        self._unsettled = UnsettledSheets()
        self._unsettled.answered.connect(self._read_again)
        self._unsettled.mend_requested.connect(self._mend)
        self._unsettled.changed.connect(self.blocker_changed)
        self._empty = EmptyState(
            "models",
            "Which model do you want to validate?",
            "Type or paste one from its paper, drop model sheets here, take one from the library,\n"
            "or use risks that are already in a column of your data.",
            *self._ways_to_add(first=True),
        )
        self._template = Button(
            "Save the template…",
            self._save_template,
            "quiet",
            icon="file",
            tip="An Excel workbook to fill in, with instructions",
        )
        self.corner = self._template
        self._filled = holding(
            column(
                row(*self._ways_to_add(first=False), STRETCH),
                row(self._build_list(), self._build_detail(), gap=WIDE),
                gap=WIDE,
            )
        )
        self.body.addWidget(self._unsettled)
        self.body.addWidget(self._empty, 1)
        self.body.addWidget(self._filled, 1)

    def refresh(self) -> None:
        if self._project is not self.session.tables:  # A new or opened project has a new store.
            self._project = self.session.tables
            self._unsettled.forget()
            self._search.clear()
        models = self.session.plan.models
        self._empty.setVisible(not models)
        self._filled.setVisible(bool(models))
        self._side.setVisible(len(models) > 1)
        self._search.setPlaceholderText(f"Search {counted(len(models), 'model')}")
        wanted = [model for model in models if len(models) == 1 or has_words(model, self._search.text())]
        with QSignalBlocker(self.list):
            if wanted != self._listed:
                self._listed = wanted
                self.list.clear()
                self.list.addItems([f"{model.name}\n{summary(model)}" for model in wanted])
            at = next((at for at, model in enumerate(wanted) if model.name == self._current), 0)
            if wanted and at != self.list.currentRow():
                self.list.setCurrentRow(at)
        self._show_current()

    def blocker(self) -> str:
        waiting = [item.sheet.name for item in self._unsettled.waiting if item.sheet]
        if waiting and self._project is self.session.tables:
            return f"Settle {waiting[0]}, or leave it out."
        return "" if self.session.plan.models else "Add a model."

    def add_files(self, paths: Sequence[Path]) -> None:
        self.tasks.start(f"open {paths}", partial(_read_files, paths), self._take, label="Reading the models")

    def add_models(self, models: Sequence[Model]) -> None:
        answer: str | None = "Keep both"
        if names := changes.clashes(self.session.plan.models, models):
            question = f"The project already has a different {listed(names, most=3)}."
            answer = dialogs.ask(self, question, "", ["Replace", "Keep both"])
        if models and answer:
            plan = changes.with_added(self.session.plan, models, replacing=answer == "Replace")
            self._current = next((m.name for m in plan.models if m not in self.session.plan.models), models[0].name)
            self._search.clear()
            self.session.set_plan(plan)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        dropped_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.add_files(dropped_files(event))

    def _ways_to_add(self, *, first: bool) -> list[Button]:
        return [
            Button("Enter a &model…", self._enter, "primary" if first else "normal", icon="add"),
            Button("&Open sheets…", self._choose_files, icon="open"),
            Button("&Library…", lambda: LibraryDialog(self, self.tasks, self.add_models).open(), icon="search"),
            Button("&Risk column…", self._choose_column, icon="data"),
        ]

    def _build_list(self) -> QWidget:
        self._search = QLineEdit(clearButtonEnabled=True)
        self._search.setAccessibleName("Search the models")
        self._search.textChanged.connect(self._due.start)
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setAccessibleName("Models")
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._show_current)
        self.list.itemDoubleClicked.connect(self._edit)
        self._save_all = Button("Save all", icon="save")
        menu = QMenu(self._save_all)
        menu.addAction("In one workbook…", lambda: save_sheets(self._save_all, self.tasks, self.session.plan.models))
        menu.addAction("In my library", lambda: keep_in_library(self._save_all, self.tasks, self.session.plan.models))
        self._save_all.setMenu(menu)
        self._side = holding(column(self._search, self.list, self._save_all, gap=GAP))
        self._side.setFixedWidth(_LIST_WIDTH)
        return self._side

    def _build_detail(self) -> QWidget:
        self.detail = ModelDetail(
            Button("E&dit…", self._edit, icon="edit"),
            SaveModelButton(self.tasks, lambda: self._model),
            Button("Remove", self._remove, "quiet", icon="remove", tip="Take the chosen models out of the project"),
        )
        return self.detail

    @property
    def _model(self) -> Model | None:
        at = self.list.currentRow()
        return self._listed[at] if 0 <= at < len(self._listed) else None

    def _show_current(self) -> None:
        self.detail.setEnabled(self._model is not None)
        if model := self._model:
            self._current = model.name
            self.detail.set_model(model)

    def _choose_files(self) -> None:
        if paths := dialogs.open_files(self, "Open model sheets", _SHEETS):
            self.add_files(paths)

    def _take(self, found: Sequence[SheetModel | Unsettled]) -> None:
        waiting = []
        for each in found:
            remarks = tuple(finding for finding in each.findings if finding.severity != "note")
            if remarks:
                waiting.append(
                    each if isinstance(each, Unsettled) else Unsettled(remarks, None if each.model else each)
                )
        self._unsettled.extend(waiting)
        self.add_models([each.model for each in found if isinstance(each, SheetModel) and each.model])

    def _read_again(self, item: Unsettled) -> None:
        assert item.sheet
        sheet = item.sheet.answered(item.answers)
        self._unsettled.remove(item)
        if sheet.model:
            self._take([sheet])
        else:
            self._unsettled.extend([Unsettled(sheet.findings, sheet, item.answers)], first=True)

    def _open_editor(self, draft: Draft, name: str, done: Callable[[Model], object], *, replaces: str = "") -> None:
        taken = [model.name for model in self.session.plan.models if model.name != replaces]
        ModelEditor(self, self.tasks, draft, name, taken, done).open()

    def _enter(self) -> None:
        self._open_editor(Draft(), "", lambda model: self.add_models([model]))

    def _mend(self, item: Unsettled) -> None:
        def mended(model: Model) -> None:
            self._unsettled.remove(item)
            self.add_models([model])

        assert item.sheet
        self._open_editor(item.sheet.draft, item.sheet.name, mended)

    def _edit(self) -> None:
        if old := self._model:
            show = partial(self._open_editor, name=old.name, done=partial(self._edited, old.name), replaces=old.name)
            self.tasks.start("edit the model", lambda _: draft_of(old), show)

    def _edited(self, old_name: str, model: Model) -> None:
        self._current = model.name
        self.session.set_plan(changes.with_edited(self.session.plan, old_name, model))

    def _remove(self) -> None:
        chosen = {self._listed[index.row()].name for index in self.list.selectedIndexes()} or {self._current}
        self.session.set_plan(changes.without(self.session.plan, chosen))

    def _choose_column(self) -> None:
        plan = self.session.plan
        work = partial(number_columns, self.session.tables, plan.sources, plan.answers)
        self.tasks.start("list the columns", work, self._offer_columns, label="Reading the patients")

    def _offer_columns(self, columns: list[str]) -> None:
        if columns:
            RiskColumnDialog(self, columns, self.add_models).open()
        else:
            dialogs.tell(
                self, "There is no column of numbers yet.", "Add the file that holds the risks in the Data step."
            )

    def _save_template(self) -> None:
        save_with(self._template, self.tasks, "Save the template", "Model template", WORKBOOK, write_template)
