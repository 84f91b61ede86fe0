"""The tabs of a chapter's sections. They wrap to a second line, where Qt's own would hide some behind arrows."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem, QWidget

from gui.theme.style import set_look
from gui.widgets.layout import column

_PADDING = QSize(20, 16)


class SectionTabs(QWidget):
    currentChanged = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.list = QListWidget()
        set_look(self.list, "tabs")
        self.list.setAccessibleName("Sections")
        self.list.setFlow(QListView.Flow.LeftToRight)
        self.list.setWrapping(True)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self.currentChanged)
        self.setLayout(column(self.list))

    def set_tabs(self, titles: Sequence[str], current: int) -> None:
        with QSignalBlocker(self.list):
            self.list.clear()
            for title in titles:
                item = QListWidgetItem(title)  # PySide never hears of the end of an item that Qt made.
                item.setSizeHint(self.fontMetrics().size(0, title) + _PADDING)
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                self.list.addItem(item)
            self.list.setCurrentRow(current)
        self._fit()

    def count(self) -> int:
        return self.list.count()

    def tabText(self, index: int) -> str:
        return self.list.item(index).text()

    def currentIndex(self) -> int:
        return self.list.currentRow()

    def setCurrentIndex(self, index: int) -> None:
        self.list.setCurrentRow(index)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        if self.count():
            self.list.doItemsLayout()
            first, last = (self.list.visualItemRect(self.list.item(at)) for at in (0, self.count() - 1))
            self.setFixedHeight(last.bottom() - first.top() + 3)
