"""Every question that stops the window. Call these as `dialogs.ask(...)`, so that tests can stand in for the user."""

import re
import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from gui import settings
from gui.theme.spacing import MARGIN, WIDE
from gui.widgets.buttons import Button
from gui.widgets.layout import STRETCH, Item, add, column, row
from gui.widgets.tab_order import move_focus
from gui.widgets.text import label, literal

_MESSAGE_WIDTH = 520


def open_files(parent: QWidget, title: str, kinds: str) -> list[Path]:
    """`kinds` is a Qt filter, as in `Spreadsheets (*.xlsx *.csv)`."""
    names, _ = QFileDialog.getOpenFileNames(parent, title, str(last_folder()), kinds)
    return [_remembered(name) for name in names]


def open_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, str(last_folder()), kinds)
    return _remembered(name) if name else None


def save_file(parent: QWidget, title: str, suggestion: str, kinds: str) -> Path | None:
    """A name typed without an ending gets that of `suggestion`."""
    dialog = QFileDialog(parent, title, str(last_folder() / suggestion), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(suggestion).suffix)
    return _remembered(dialog.selectedFiles()[0]) if dialog.exec() else None


def choose_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(last_folder()))
    return _remembered(name) if name else None


def ask(parent: QWidget, question: str, detail: str, answers: Sequence[str]) -> str | None:
    """The answer chosen, or None for Cancel. The first is the default."""
    return _message(parent, question, detail, answers)


def tell(parent: QWidget, heading: str, detail: str) -> None:
    _message(parent, heading, detail, ())


def reveal(path: Path) -> None:
    """Open a file or folder as the desktop would."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def file_name(title: str, longest: int = 50) -> str:
    """The words of a title, as every system allows them in a file's name."""
    words = textwrap.wrap(" ".join(re.findall(r"[\w-]+", title)), longest)
    return words[0] if words else ""


def last_folder() -> Path:
    documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
    return Path(settings.load().folder or (documents if documents.is_dir() else Path.home()))


def _remembered(name: str) -> Path:
    settings.change(folder=str(Path(name).parent))
    return Path(name)


def _message(parent: QWidget, heading: str, detail: str, answers: Sequence[str]) -> str | None:
    words = (label(heading, "heading"), label(detail, selectable=True))
    dialog = Dialog(parent, "CPM Validator", *words, accept=literal(answers[0]) if answers else "")
    for code, answer in enumerate(answers[1:], 2):
        dialog.buttons.insertWidget(dialog.buttons.count() - 1, Button(literal(answer), partial(dialog.done, code)))
    width = max(_MESSAGE_WIDTH, dialog.minimumSizeHint().width())
    dialog.setFixedSize(width, dialog.heightForWidth(width))
    if answers:
        dialog.accept_button.setFocus()
    code = dialog.exec()
    return answers[code - 1] if code else None


class Dialog(QDialog):
    """A dialog with the theme's margins. Put its content in `body`, and show it with `open`."""

    def __init__(
        self, parent: QWidget, title: str, *items: Item, accept: str = "", on_accept: Callable[[], object] | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.body = column(*items)
        self.buttons = row(STRETCH, Button("Cancel" if accept else "Close", self.reject))
        self.accept_button = Button(accept, on_accept or self.accept, "primary")
        if accept:
            add(self.buttons, self.accept_button)
        whole = column(gap=WIDE)
        whole.addLayout(self.body, 1)
        whole.addLayout(self.buttons)
        whole.setContentsMargins(MARGIN, WIDE, MARGIN, WIDE)
        self.setLayout(whole)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)
