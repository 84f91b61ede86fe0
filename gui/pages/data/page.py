"""The Data step."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication, QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from engine.core.findings import Finding
from engine.core.progress import Progress
from engine.data.joins import suggested_join
from engine.data.spec import Join, TableSpec
from engine.matching.spec import Source
from gui.pages.data import sources as edits
from gui.pages.data.column_panel import ColumnPanel
from gui.pages.data.file_panel import FilePanel
from gui.pages.data.popups import FILE_KINDS, LeftOutDialog, OneSheetDialog, SheetsDialog
from gui.pages.data.preview import Preview, column_state
from gui.pages.data.rows_panel import RowsPanel
from gui.pages.data.source_list import SourceList, state_of
from gui.pages.data.sources import Reading
from gui.pages.page import Page
from gui.state import Session
from gui.tasks import Tasks
from gui.theme.spacing import GAP, TIGHT, WIDE
from gui.widgets import dialogs
from gui.widgets.badges import Badge, Banner
from gui.widgets.buttons import Button
from gui.widgets.drops import dropped_files
from gui.widgets.editors import ChoiceBox
from gui.widgets.findings import FindingsList
from gui.widgets.layout import STRETCH, EmptyState, Form, Item, column, holding, row, scrolling
from gui.widgets.text import ElidedLabel, label

_READING = "read patients"
_SIDE_WIDTH = 370
_CHECKS, _COLUMN = 0, 1


class DataPage(Page):
    title = "Data"
    intro = "Add your patients, and check that they were read as you meant. Your files are never changed."
    help_page = "preparing-data"

    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self.setAcceptDrops(True)
        self._position = 0
        self._readings: dict[TableSpec, Reading] = {}
        self._requested: object = None
        self._is_reading = False
        self.corner = Button("&Add files…", self._choose_files, icon="add")
        self._refusals = Banner(
            "error", "", Button("", lambda: self._refusals.hide(), "quiet", icon="close", tip="Dismiss")
        )
        self._empty = EmptyState(
            "data",
            "Drop your files of patients here",
            "One row for each patient, under a row of column names.\n"
            "Excel, OpenDocument, CSV, SPSS, Stata and SAS files can be read. Nothing leaves this computer.",
            Button("&Choose files…", self._choose_files, "primary", icon="open"),
        )
        self._filled = holding(column(*self._build_top(), self._build_main()))
        self.body.addWidget(self._refusals)
        self.body.addWidget(self._empty, 1)
        self.body.addWidget(self._filled, 1)
        self._connect()

    def refresh(self) -> None:
        plan = self.session.plan
        specs = [source.table for source in plan.sources]
        if self._requested != (specs, plan.answers):
            self._requested = (specs, plan.answers)
            work = partial(edits.read_all, self.session.tables, specs, plan.answers)
            self.tasks.start(_READING, work, self._read, label="Reading the patients" if specs else "")
        self._show()

    def blocker(self) -> str:
        sources = self.session.plan.sources
        if not sources:
            return "Add a file of patients."
        for source in sources:
            # Choosing the study column seldom changes the table, and Match would ask if it did.
            alike = (old for was, old in self._readings.items() if was.model_dump() == source.table.model_dump())
            reading = self._readings.get(source.table) or next(alike, None)
            if reading is None:
                return "Reading…" if self.tasks.running(_READING) else f"{source.name} has not been read."
            if reading.blocks:
                return f"{source.name} cannot be read." if reading.failure else f"Settle the checks on {source.name}."
        return ""

    def add_files(self, paths: Sequence[Path]) -> None:
        """A file that cannot be read is named, and the others are added."""
        work = partial(edits.tables_in, self.session.tables, paths)
        self.tasks.start(f"add {paths}", work, self._offer, label="Reading the patients")

    def showEvent(self, event: QShowEvent) -> None:
        self._requested = None
        super().showEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        dropped_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.add_files(dropped_files(event))

    def _build_top(self) -> tuple[Item, ...]:
        self.list = SourceList()
        self._name, self._state = ElidedLabel(look="strong"), Badge()
        self._grouping = ChoiceBox[bool]([(False, "Studies of one data set"), (True, "Separate data sets")])
        self._grouping.setPlaceholderText("In several data sets")
        self._grouping_field = _captioned(
            "These are", self._grouping, "Studies are pooled. Data sets are judged apart."
        )
        self._study = ChoiceBox[str]()
        study = _captioned(
            "&Study column", self._study, "The column that names each patient's centre, trial or region."
        )
        remove = Button("Remove", self._remove, "quiet", icon="remove", tip="Take this table out of the analysis.")
        return self.list, row(self._grouping_field, self._name, self._state, STRETCH, study, remove, gap=WIDE)

    def _build_main(self) -> Item:
        self.preview = Preview()
        self._findings, self._verdict = FindingsList(), label(look="muted")
        self._next_problem = Button("Show in the table", self.preview.show_next_problem, "quiet", icon="search")
        self._again = Button("Read again", self._read_again, icon="undo")
        self._column, self._rows, self._file = ColumnPanel(), RowsPanel(), FilePanel()
        checks = holding(column(self._verdict, self._again, self._next_problem, self._findings, STRETCH))
        self.tabs = QTabWidget()
        self.tabs.setFixedWidth(_SIDE_WIDTH)
        for name, panel in (("Checks", checks), ("Column", self._column), ("Rows", self._rows), ("File", self._file)):
            inside = column(panel)
            inside.setContentsMargins(0, GAP + TIGHT, TIGHT, 0)
            self.tabs.addTab(scrolling(inside), name)
        return row(self.preview, self.tabs, gap=WIDE)

    def _connect(self) -> None:
        self.list.currentCellChanged.connect(self._select)
        self.list.renamed.connect(
            lambda at, name: self._replace(at, edits.renamed(self.session.plan.sources, at, name))
        )
        self.list.moved.connect(self._move)
        self._grouping.edited.connect(self._regroup)
        self._study.edited.connect(lambda name: self._change(study_column=name))
        self.preview.column_chosen.connect(self._column_chosen)
        for findings in (self._findings, self._column.findings):
            findings.answered.connect(self.session.answer)
        for panel in (self._column, self._rows, self._file):
            panel.edited.connect(lambda spec: self._change(table=spec))
        self._rows.join_requested.connect(self._choose_join)
        self._rows.left_out_requested.connect(self._list_left_out)
        self._file.replace_requested.connect(self._use_another_file)
        self.tasks.changed.connect(self._notice_cancel)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.applicationStateChanged.connect(self._returned)

    @property
    def _source(self) -> Source:
        return self.session.plan.sources[self._position]

    def _reading_of(self, source: Source) -> Reading | None:
        """While a table is read in a new way, the old reading stays in view."""
        spec = source.table
        alike = (old for was, old in self._readings.items() if (was.path, was.sheet) == (spec.path, spec.sheet))
        return self._readings.get(spec) or (next(alike, None) if self._is_reading else None)

    def _read(self, readings: dict[TableSpec, Reading]) -> None:
        self._readings = readings
        self._show()

    def _read_again(self) -> None:
        self._requested = None
        self.refresh()

    def _returned(self, state: Qt.ApplicationState) -> None:
        """The user may have mended the file in another program."""
        if state == Qt.ApplicationState.ApplicationActive and self.isVisible() and not self._is_reading:
            self._read_again()

    def _notice_cancel(self) -> None:
        if self._is_reading != self.tasks.running(_READING):
            self._is_reading = not self._is_reading
            self._due.start()

    def _show(self) -> None:
        sources = self.session.plan.sources
        self._empty.setVisible(not sources)
        self._filled.setVisible(bool(sources))
        if sources:
            self._position = min(self._position, len(sources) - 1)
            self._show_sources(sources)
            self._show_table(self._source, self._reading_of(self._source))
        else:
            self.preview.set_table(None)
        self.blocker_changed.emit()

    def _show_sources(self, sources: Sequence[Source]) -> None:
        several = len(sources) > 1
        for widget in (self.list, self._grouping_field):
            widget.setVisible(several)
        for widget in (self._name, self._state):
            widget.setVisible(not several)
        self.list.show_sources(sources, [self._reading_of(source) for source in sources], self._position)
        together = len({source.dataset for source in sources}) == 1
        self._grouping.set_value(False if together else edits.are_separate(sources) or None)

    def _show_table(self, source: Source, known: Reading | None) -> None:
        reading = known or Reading()
        table = reading.table
        columns = table.columns if table is not None else ()
        self._name.setText(source.table.name)
        self._state.set(*state_of(known))
        self.preview.set_table(table)
        names = dict.fromkeys([*(each.name for each in columns), *filter(None, [source.study_column])])
        self._study.set_choices([("", "None"), *((name, name) for name in names)])
        self._study.set_value(source.study_column)
        open_checks = sum(finding.severity != "note" for finding in reading.findings)
        self.tabs.setTabText(_CHECKS, f"Checks ({open_checks})" if open_checks else "Checks")
        self._findings.set_findings(reading.findings)
        self._verdict.setText(_verdict(known, self._is_reading))
        self._verdict.setVisible(bool(self._verdict.text()))
        self._again.setVisible(table is None and not self._is_reading)
        self._next_problem.setVisible(any(map(column_state, columns)))
        self._column.show_column(source.table, self.preview.column)
        self._rows.show_rows(source.table, table, reading.sheets)
        self._file.show_file(source.table, reading)

    def _select(self, position: int) -> None:
        if 0 <= position != self._position:
            self._position = position
            self._show()

    def _column_chosen(self) -> None:
        self._column.show_column(self._source.table, self.preview.column)
        self.tabs.setCurrentIndex(_COLUMN)

    def _set_sources(self, sources: tuple[Source, ...]) -> None:
        plan = self.session.plan
        self.session.edit(sources=sources, review=plan.review.following(plan.sources, sources))

    def _replace(self, position: int, source: Source) -> None:
        sources = self.session.plan.sources
        self._set_sources((*sources[:position], source, *sources[position + 1 :]))
        self._due.start()  # Even a change that came to nothing puts the fields right.

    def _change(self, **changes: object) -> None:
        self._replace(self._position, self._source.replace(**changes))

    def _move(self, position: int, dataset: str) -> None:
        source = self.session.plan.sources[position]
        self._replace(position, source.replace(dataset=dataset or source.dataset))

    def _regroup(self, separate: bool) -> None:
        self._set_sources(edits.regrouped(self.session.plan.sources, separate=separate))

    def _remove(self) -> None:
        self._set_sources(edits.without(self.session.plan.sources, self._position))
        self._show()

    def _choose_files(self) -> None:
        if paths := dialogs.open_files(self, "Add files of patients", FILE_KINDS):
            self.add_files(paths)

    def _offer(self, found: list[TableSpec | Finding]) -> None:
        present = {(source.table.path, source.table.sheet) for source in self.session.plan.sources}
        specs = [each for each in found if isinstance(each, TableSpec)]
        new = [spec for spec in specs if (spec.path, spec.sheet) not in present]
        messages = [each.message for each in found if isinstance(each, Finding)]
        twice = dict.fromkeys(spec.file_name for spec in specs if all(spec.path != other.path for other in new))
        self._refusals.set(
            "error" if messages else "note", "\n".join([*messages, *(f"{name} is here already." for name in twice)][:6])
        )
        self._add([spec for spec in new if not spec.sheet])
        if sheets := [spec for spec in new if spec.sheet]:
            SheetsDialog(self, sheets, self._add).open()

    def _add(self, specs: Sequence[TableSpec]) -> None:
        if specs:
            self._position = len(self.session.plan.sources)
            self._set_sources(edits.with_added(self.session.plan.sources, specs))
            self.tabs.setCurrentIndex(_CHECKS)

    def _use_another_file(self) -> None:
        if path := dialogs.open_file(self, "Use another file", FILE_KINDS):
            spec, new = self._source.table, str(path.resolve())
            others = edits.all_specs(edits.without(self.session.plan.sources, self._position))

            def moved(each: TableSpec) -> TableSpec:
                return each.replace(path=new).apart_from(others) if each.path == spec.path else each

            self._change(
                table=moved(spec).replace(joins=tuple(join.replace(table=moved(join.table)) for join in spec.joins))
            )

    def _choose_join(self, sheet: str) -> None:
        source = self._source
        if sheet:
            self._join(source, TableSpec(path=source.table.path, sheet=sheet))
        elif path := dialogs.open_file(self, "Join a table by patient identifier", FILE_KINDS):
            work = partial(edits.tables_in, self.session.tables, [path])
            self.tasks.start("join", work, partial(self._offer_join, source), label="Reading the table")

    def _offer_join(self, source: Source, found: list[TableSpec | Finding]) -> None:
        specs = [each for each in found if isinstance(each, TableSpec)]
        self._refusals.set("error", "\n".join(each.message for each in found if isinstance(each, Finding)))
        if len(specs) > 1:
            OneSheetDialog(self, specs, partial(self._join, source)).open()
        elif specs:
            self._join(source, specs[0])

    def _join(self, source: Source, spec: TableSpec) -> None:
        store, answers = self.session.tables, self.session.plan.answers
        spec = spec.apart_from(edits.all_specs(self.session.plan.sources))

        def suggest(progress: Progress) -> Join:
            table = store.load(source.table, answers, progress.part(0, 0.2))
            return suggested_join(table, store.load(spec, answers, progress.part(0.2, 1)), spec)

        def attach(join: Join) -> None:
            for position, now in enumerate(self.session.plan.sources):
                if now.name == source.name:
                    self._replace(position, now.replace(table=now.table.replace(joins=(*now.table.joins, join))))

        self.tasks.start("join", suggest, attach, label="Reading the table")

    def _list_left_out(self) -> None:
        reading = self._reading_of(self._source)
        if reading and reading.table is not None:
            LeftOutDialog(self, reading.table, self.tasks).open()


def _captioned(caption: str, box: QWidget, tip: str) -> QWidget:
    form = Form()
    form.add(caption, box, tip=tip)
    box.setMinimumWidth(190)
    return holding(form)


def _verdict(reading: Reading | None, is_reading: bool) -> str:
    if reading is None:
        return "Reading…" if is_reading else "Reading was cancelled."
    if reading.table is None or reading.blocks:
        return ""
    if any(map(column_state, reading.table.columns)):
        return "A question about a column matters only if the analysis uses that column."
    if any(finding.severity != "note" for finding in reading.findings):
        return ""
    return "Nothing needs your attention. Click a column to see its values and what was read as missing."
