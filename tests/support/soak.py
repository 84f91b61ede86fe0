"""A restless user, who clicks and types at random and never waits. `python -m tests.support.soak SEED SECONDS`

The seed fixes the choices. What they meet also depends on when background work ends, so no two runs are quite alike.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer, qInstallMessageHandler
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLayout,
    QLayoutItem,
    QLineEdit,
    QMenu,
    QWidget,
)
from shiboken6 import Shiboken

from engine.core.error_log import log_error
from engine.core.files import RESOURCES
from gui.app import open_window, shut_down
from gui.widgets import dialogs
from gui.window.steps import steps_for

ROOT = Path(__file__).resolve().parents[2]
_CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit)
_KEYS = ("Tab", "Tab", "Backtab", "Down", "Down", "Up", "Left", "Right", "Space", "Return", "Escape", "Delete", "F2")
_TEXTS = ("", "0", "1", "2", "5", "0.3", "-1", "65,75", "1e9", "age", "age > 60", "LN(", "=1+1", "<b>x", "Death")
_PAUSES_MS = (0, 0, 0, 0, 1, 5, 5, 20, 20, 60, 200)


def soak(seed, seconds):
    """In a process of its own. Its exit status, all that it printed, and its error log."""
    with tempfile.TemporaryDirectory() as folder:
        # glibc then spoils freed memory, so that using it crashes at once.
        settings = {"CPMVAL_HOME": str(Path(folder, "home")), "MALLOC_PERTURB_": "165", "TMPDIR": folder}
        command = [sys.executable, "-m", __name__, str(seed), str(seconds)]
        child = subprocess.run(
            command, cwd=ROOT, env=os.environ | settings, capture_output=True, text=True, timeout=seconds + 120
        )
        log = Path(folder, "home", "errors.log")
        return child.returncode, child.stdout, log.read_text("utf-8") if log.exists() else ""


def borrowed_layout_items():
    wrappers = Shiboken.getAllValidWrappers()
    return sum(isinstance(each, QLayoutItem) and not isinstance(each, QLayout) for each in wrappers)


class RestlessUser(QObject):
    def __init__(self, window, folder, seed):
        super().__init__()
        self.window, self.folder, self.random = window, folder, random.Random(seed)
        self.steps = Counter()
        shutil.copytree(RESOURCES / "examples", folder / "examples")
        shutil.copytree(RESOURCES / "models", folder / "models")
        shutil.copytree(ROOT / "tests" / "project" / "format-1", folder / "samples")
        dialogs.open_files = lambda *asked: list(filter(None, (self._existing(*asked), self._existing(*asked))))
        dialogs.open_file = self._existing
        dialogs.save_file = lambda _parent, _title, name, _kinds: folder / f"{self.random.randrange(3)} {name}"
        dialogs.choose_folder = lambda *_: folder / "exports"
        dialogs.reveal = lambda _: None
        window.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Close:
            event.ignore()
        return event.type() == QEvent.Type.Close

    def act(self):
        # The next is arranged first, since this one may open a question and not return until that is answered.
        QTimer.singleShot(self.random.choice(_PAUSES_MS), self.act)
        top = QApplication.activePopupWidget() or QApplication.activeModalWidget() or self.window
        self.steps[self.window.step] += 1
        if self.steps.total() % 100 == 0:
            assert not borrowed_layout_items(), "PySide holds layout items that Qt may free behind its back"
        actions = {self._click: 55, self._press: 16, self._type: 10, self._point: 6}
        if top is self.window:
            actions |= {self._turn_page: 5, self._use_menu: 2, self._undo: 3, self._open_project: 0.7, self._resize: 1}
        self.random.choices(list(actions), list(actions.values()))[0](top)

    def _existing(self, _parent, title, _kinds):
        files = sorted(self.folder.rglob("[!.]*.cpmval" if "project" in title else "[!.]*.csv"))
        return self.random.choice([None, *files])

    def _place(self, top):
        """A point of `top`, most often on one of its controls."""
        shown = [each for each in top.findChildren(QWidget) if each.isVisible() and each.window() is top]
        page = self.window.page if top is self.window and self.random.random() < 0.85 else top
        controls = [each for each in shown if isinstance(each, _CONTROLS) and page.isAncestorOf(each)]
        target = self.random.choice(controls if controls and self.random.random() < 0.9 else [top, *shown])
        area = target.visibleRegion().boundingRect()
        if area.isEmpty():  # It is scrolled out of sight.
            target.setFocus()
            return None
        offset = QPoint(self.random.randrange(area.width()), self.random.randrange(area.height()))
        return target.mapTo(top, area.topLeft() + offset)

    def _click(self, top):
        if place := self._place(top):
            click = QTest.mouseDClick if self.random.random() < 0.1 else QTest.mouseClick
            button = Qt.MouseButton.RightButton if self.random.random() < 0.03 else Qt.MouseButton.LeftButton
            click(top.windowHandle(), button, pos=place)

    def _point(self, top):
        if place := self._place(top):
            QTest.mouseMove(top.windowHandle(), place)

    def _press(self, top):
        QTest.keyClick(top.windowHandle(), getattr(Qt.Key, f"Key_{self.random.choice(_KEYS)}"))

    def _type(self, top):
        field = top.focusWidget()
        if isinstance(field, QLineEdit | QAbstractSpinBox):
            field.selectAll()
        if field and not isinstance(top, QMenu):
            for letter in self.random.choice(_TEXTS):
                if QApplication.focusWindow():  # A letter may have closed it.
                    QTest.keyClick(QApplication.focusWindow(), letter)

    def _turn_page(self, _):
        self.window.go_to(self.random.choice(steps_for(self.window.session.plan)))

    def _use_menu(self, _):
        actions = [each for menu in self.window.menuBar().findChildren(QMenu) for each in menu.actions()]
        self.random.choice([each for each in actions if each.isEnabled()]).trigger()

    def _undo(self, _):
        for _ in range(self.random.randint(1, 3)):
            self.random.choice((self.window.menus.undo, self.window.menus.undo, self.window.menus.redo)).trigger()

    def _open_project(self, _):
        self.window.projects.open(self._existing(None, "project", ""))

    def _resize(self, _):
        self.window.resize(self.random.randint(900, 1500), self.random.randint(560, 900))


def _report(error):
    traceback.print_exception(error, file=sys.stdout)  # The patients here are simulated or public.
    log_error(error)


def _hear(_kind, _context, message):
    if "thread" in message.lower():
        traceback.print_stack(file=sys.stdout)
        _report(RuntimeError(f"On {threading.current_thread().name}: {message}"))


def main(seed, seconds):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        window = open_window()
        window.tasks.crashed.connect(_report)
        sys.excepthook = lambda _kind, error, _traceback: _report(error)
        sys.unraisablehook = lambda unraisable: _report(unraisable.exc_value)
        qInstallMessageHandler(_hear)
        user, began = RestlessUser(window, Path(folder), seed), time.monotonic()
        QTimer.singleShot(round(1000 * seconds), QApplication.exit)
        QTimer.singleShot(0, user.act)
        QApplication.exec()
        shut_down(window)
        QApplication.clipboard().clear()  # Off screen, Qt would free what it holds only after Python has ended.
    print(f"{user.steps.total()} actions on {len(user.steps)} pages in {time.monotonic() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
