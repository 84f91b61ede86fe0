"""Several files or sheets: their names, their data sets and their state."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from engine.core.words import counted
from engine.matching.spec import Source
from gui.pages.data.sources import Reading
from gui.widgets.badges import State, state_icon
from gui.widgets.text import tooltip

_HEADINGS = ("Name", "Data set", "File", "State")
_MOST_IN_VIEW = 4


def state_of(reading: Reading | None) -> tuple[State, str]:
    if reading is None:
        return "empty", "Not read yet"
    if reading.table is None:
        return "error", "Cannot be read"
    size = counted(len(reading.table), "row" if reading.blocks else "patient")
    if questions := sum(finding.blocks for finding in reading.findings):
        return "question", f"{size}, {questions} to settle"
    if warnings := sum(finding.severity == "warning" for finding in reading.findings):
        return "warning", f"{size}, {warnings} to check"
    return "ok", f"{size}, {counted(len(reading.table.columns), 'column')}"


class SourceList(QTableWidget):
    renamed = Signal(int, str)
    moved = Signal(int, str)
    """To the data set of this name."""

    def __init__(self) -> None:
        super().__init__(0, len(_HEADINGS))
        self.setAccessibleName("Files and sheets")
        self.setHorizontalHeaderLabels(list(_HEADINGS))
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setEditTriggers(QTableWidget.EditTrigger.DoubleClicked | QTableWidget.EditTrigger.EditKeyPressed)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.horizontalHeader().setHighlightSections(False)
        self.itemChanged.connect(self._typed)

    def show_sources(self, sources: Sequence[Source], readings: Sequence[Reading | None], current: int) -> None:
        with QSignalBlocker(self):
            self.setRowCount(len(sources))
            for row, (source, reading) in enumerate(zip(sources, readings, strict=True)):
                state, words = state_of(reading)
                self._set(row, 0, source.name, "Double-click, or press F2, to rename it.", editable=True)
                self._set(
                    row, 1, source.dataset, "Tables with the same name here are analysed together.", editable=True
                )
                self._set(row, 2, source.table.name, source.table.path)
                self._set(row, 3, words, "").setIcon(state_icon(state))
            if self.currentRow() != current:
                self.setCurrentCell(current, 0)
        rows = min(len(sources), _MOST_IN_VIEW) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(rows + self.horizontalHeader().sizeHint().height() + 2 * self.frameWidth())

    def _set(self, row: int, column: int, text: str, tip: str, *, editable: bool = False) -> QTableWidgetItem:
        item = self.item(row, column)
        if item is None:
            item = QTableWidgetItem()
            if not editable:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
            self.setItem(row, column, item)
        item.setText(text)
        item.setToolTip(tooltip(tip))
        return item

    def _typed(self, item: QTableWidgetItem) -> None:
        (self.moved if item.column() else self.renamed).emit(item.row(), " ".join(item.text().split()))
