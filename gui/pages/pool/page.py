"""The Summaries page: the sheets to pool, and what each of their columns holds."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from engine.analysis.pooling.headings import COVARIATE, GROUPING_ROLES
from engine.analysis.pooling.options import SummarySource
from engine.core.progress import Progress
from gui.pages.page import Page
from gui.pages.pool.sheet_view import SheetView
from gui.state import Session
from gui.tasks import Tasks
from gui.widgets import dialogs
from gui.widgets.badges import Banner
from gui.widgets.buttons import Button
from gui.widgets.drops import dropped_files
from gui.widgets.editors import ChoiceBox
from gui.widgets.findings import FindingsList
from gui.widgets.layout import STRETCH, EmptyState, add, column, holding, row, scrolling
from gui.widgets.text import label

if TYPE_CHECKING:
    from engine.analysis.pooling.preview import Preview

_KINDS = "Summary sheets (*.xlsx *.xls *.ods *.csv *.tsv *.txt);;All files (*)"


class SummariesPage(Page):
    title = "Summaries"
    intro = "Open a sheet with one row for each study, or the sheets that several sites have sent."
    help_page = "pooling"

    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self.setAcceptDrops(True)
        self._preview: Preview | None = None
        self._previewed: tuple[SummarySource, ...] = ()
        self._asked: object = None
        self._path_on_show = ""
        self._empty = EmptyState(
            "summaries",
            "Drop your summary sheets here",
            "Give what each study reports: c, the calibration slope or O/E, with a standard error, an interval or just "
            "its counts.",
            Button("&Open summary sheets…", self._open, "primary", icon="open"),
            Button("Save a &template…", self._save_template, icon="save"),
        )
        self._file, self._by = ChoiceBox[int](), ChoiceBox[str]()
        self._file.setMinimumWidth(240)
        self._by.setMinimumWidth(170)
        self._file.edited.connect(self._show_sheet)
        self._by.edited.connect(lambda by: session.edit(pooling=session.plan.pooling.replace(by=by)))
        captions = label("&Sheet", wrap=False), label("&Pool apart by", wrap=False)
        fields: tuple[QWidget, ...] = (self._file, self._by)
        for caption, field in zip(captions, fields, strict=True):
            caption.setBuddy(field)
            field.setAccessibleName(caption.text().replace("&", ""))
        tools = row(
            captions[0],
            self._file,
            Button("&Add…", self._open, icon="add"),
            Button("Remove", self._remove, "quiet", icon="remove"),
            Button("Template…", self._save_template, "quiet", icon="save"),
            STRETCH,
            captions[1],
            self._by,
        )
        self._found, self._findings, self.sheet = Banner("ok"), FindingsList(), SheetView()
        self._findings.answered.connect(session.answer)
        self.sheet.role_chosen.connect(self._match)
        filled = column(tools)
        filled.addWidget(self.sheet, 3)
        filled.addWidget(scrolling(column(self._found, self._findings, STRETCH)), 2)
        self._filled = holding(filled)
        add(self.body, self._empty, self._filled)

    def showEvent(self, event: QShowEvent) -> None:
        self._asked = None  # The files may have been edited meanwhile.
        super().showEvent(event)

    def refresh(self) -> None:
        plan = self.session.plan
        self._empty.setVisible(not plan.summaries)
        self._filled.setVisible(bool(plan.summaries))
        self._file.set_choices(enumerate(Path(source.path).name for source in plan.summaries))
        asked = (plan.summaries, plan.pooling.by, plan.answers)
        if asked == self._asked:
            return
        self._asked, self._preview, self._previewed = asked, None, plan.summaries
        self.blocker_changed.emit()

        def work(progress: Progress) -> "Preview":
            from engine.analysis.pooling.preview import preview

            return preview(plan.summaries, plan.pooling, plan.answers, progress)

        self.tasks.cancel("summaries")
        if plan.summaries:
            self.tasks.start("summaries", work, self._show)

    def blocker(self) -> str:
        if not self.session.plan.summaries:
            return "Open a summary sheet."
        if self._preview is None:
            return "Reading the sheets…"
        return "" if self._preview.found else "Settle the problem shown under the sheet."

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        dropped_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self._add(dropped_files(event))

    def _show(self, preview: "Preview") -> None:
        self._preview = preview
        self._found.set("ok", preview.found)
        self._findings.set_findings(preview.findings)
        headings = [
            heading
            for layout in filter(None, preview.layouts)
            for heading, role in zip(layout.headings, layout.roles, strict=True)
            if role in (COVARIATE, *GROUPING_ROLES)
        ]
        by = self.session.plan.pooling.by
        self._by.set_choices([("", "Nothing"), *((name, name) for name in dict.fromkeys((*headings, by)) if name)])
        self._by.set_value(by)
        faulty = {finding.subject for finding in preview.findings if finding.cell}
        for at, layout in enumerate(preview.layouts):
            if layout and layout.grid.file in faulty:
                self._file.set_value(at)
        self._show_sheet()
        self.blocker_changed.emit()
        if preview.usable:
            self.session.edit(pooling=preview.usable)

    def _show_sheet(self) -> None:
        if self._preview:
            at = self._file.value() or 0
            layout, self._path_on_show = self._preview.layouts[at], self._previewed[at].path
            cells = (one.cell for one in self._preview.findings if layout and one.subject == layout.grid.file)
            self.sheet.set_sheet(layout, next(filter(None, cells), None))

    def _open(self) -> None:
        self._add(dialogs.open_files(self, "Open summary sheets", _KINDS))

    def _add(self, paths: Iterable[Path]) -> None:
        sources = {source.path: source for source in self.session.plan.summaries}
        for path in (str(path.resolve()) for path in paths):
            sources.setdefault(path, SummarySource(path=path))
        self._asked = None  # Opening a file again reads it again.
        self.session.edit(summaries=tuple(sources.values()))
        self.refresh()

    def _remove(self) -> None:
        plan = self.session.plan
        kept = tuple(source for at, source in enumerate(plan.summaries) if at != self._file.value())
        self.session.edit(summaries=kept, pooling=plan.pooling if kept else plan.pooling.replace(by=""))

    def _match(self, heading: str, role: str) -> None:
        """The sheet stays on show for a moment after it is removed, when another has its place in the plan."""
        sources = (
            source.replace(columns={**source.columns, heading: role}) if source.path == self._path_on_show else source
            for source in self.session.plan.summaries
        )
        self.session.edit(summaries=tuple(sources))

    def _save_template(self) -> None:
        if path := dialogs.save_file(self, "Save a template", "Summary sheet.xlsx", "Excel (*.xlsx)"):
            self.tasks.start("template", partial(_write_template, path), lambda _: dialogs.reveal(path), label="Saving")


def _write_template(path: Path, _: Progress) -> None:
    from engine.report.pooling.site import write_template

    write_template(path)
