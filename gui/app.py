"""Opening the window."""

import os
import signal
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from engine.core.error_log import log_native_crashes
from engine.core.files import clear_left_behind
from engine.core.progress import Progress
from engine.project.recent import recent_projects
from gui import settings
from gui.state import Session
from gui.tasks import Steps, Tasks
from gui.theme.style import apply_theme
from gui.window.main_window import MainWindow
from gui.window.steps import PAGES, page_class

_SIZE = (1280, 800)
# What the first Run and export would otherwise wait for, in the order in which they are needed.
_WARMED = ("engine.analysis.run", "engine.report.chapters", "engine.report.export", "pandas", "scipy.special")
_QT_MODULES = ("QtCore", "QtGui", "QtWidgets", "QtSvg")
# Python's default lets a busy task keep the window waiting 5 ms for each of its many calls into Qt.
# Windows waits in whole milliseconds, so there anything less is no wait, and the waiting thread spins.
_SWITCH_SECONDS = 0.001 if os.name == "nt" else 0.0002


def open_window(project: Path | None = None) -> MainWindow:
    """Show the window, then get the rest ready behind it."""
    log_native_crashes()
    sys.setswitchinterval(_SWITCH_SECONDS)
    app = QApplication.instance() or QApplication(["cpmval"])
    assert isinstance(app, QApplication)
    app.setApplicationName("CPM Validator")
    app.setDesktopFileName("cpmval")
    apply_theme(settings.load().appearance)
    app.styleHints().colorSchemeChanged.connect(_follow_system)
    window = MainWindow(Session(), Tasks(app))
    sys.excepthook = lambda _kind, error, _traceback: window.report_error(error)
    room = window.screen().availableGeometry()
    window.resize(*_SIZE)
    if room.width() <= _SIZE[0] or room.height() < _SIZE[1] + 40:
        window.resize(room.size().boundedTo(window.size()))
        window.showMaximized()
    else:
        window.show()
    app.processEvents()
    window.tasks.prepare(partial(_warm_up, window.tasks))
    window.tasks.start("tidy up", _clear_left_behind, lambda _: None)
    window.offer_recovery()
    if project:
        window.projects.open(project.absolute())
    return window


def run_app(project: Path | None = None) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Or Ctrl+C in a terminal would be shown as a fault.
    window = open_window(project)
    status = QApplication.exec()
    shut_down(window)
    return status


def shut_down(window: MainWindow) -> None:
    window.finish_typing()  # Or a field would hand in its text while the window is being destroyed.
    window.tasks.close()
    if window.may_close:  # Otherwise the system ended the program, as at logging off, and the user was not asked.
        window.recovery.close()  # Only now can no task still be writing it.


def _follow_system() -> None:
    QTimer.singleShot(0, lambda: apply_theme(settings.load().appearance))


def _clear_left_behind(_: Progress) -> None:
    clear_left_behind({project.parent for project in recent_projects()})


def _warm_up(tasks: Tasks) -> None:
    for module in _WARMED:
        import_module(module)
    tasks.wait_for(_create_qt_classes(), Progress())


def _create_qt_classes() -> Steps[None]:
    """All of them, on the window's thread, before any task paints.

    Before Python 3.12, PySide lists its classes in a table that Qt's threads read without a lock. Adding a class while
    another thread is inside Qt can crash, and PySide would add each of its own on first use.
    """
    for name in _QT_MODULES:
        module = import_module(f"PySide6.{name}")
        for member in dir(module):
            getattr(module, member)
        yield
    import_module("gui.plots.renderer")
    for step in PAGES:
        yield
        page_class(step)
