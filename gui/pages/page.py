"""What every step of the wizard, and every part of one that follows the session, is built on."""

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gui.state import Session
from gui.tasks import Tasks
from gui.theme.spacing import GAP, TIGHT
from gui.widgets.layout import column

RUN_TASK = "run"
EXPORT_TASK = "export"

_INPUT = (
    *(QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease, QEvent.Type.MouseButtonDblClick),
    *(QEvent.Type.KeyPress, QEvent.Type.KeyRelease, QEvent.Type.Wheel),
)


class SessionPanel(QWidget):
    """Build the widgets once, into `body`, and make them show the session in `refresh`."""

    run_requested = Signal()
    """Asks the window to run the analysis and show its results."""

    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__()
        self.session, self.tasks = session, tasks
        self.body = column(gap=GAP + TIGHT)
        # Refreshing on the next turn joins several edits into one, and spares the widget whose signal is running.
        self._due = QTimer(self, singleShot=True, interval=0)
        self._due.timeout.connect(self._refresh_if_shown)
        self.setLayout(self.body)
        stop_listening = session.listen(self._due.start)
        self.destroyed.connect(lambda: stop_listening())

    def refresh(self) -> None:
        """Called on being shown, and while shown after any change to the session or the theme."""

    def catch_up(self) -> None:
        """Refresh now, if that is due."""
        if self._due.isActive():
            self._due.stop()
            self._refresh_if_shown()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            self._due.stop()
            self.refresh()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self._due.start()

    def _refresh_if_shown(self) -> None:
        if self.isVisible():
            self.refresh()


class CatchUp(QObject):
    """Input can arrive between an edit and the refresh that follows it. With this, it meets the refreshed page."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window

    def watch(self) -> None:
        """Once the window is shown. Its native window gets every click and key before any widget does."""
        self._window.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT:
            for panel in self._window.findChildren(SessionPanel):
                panel.catch_up()
        return False


class Page(SessionPanel):
    """The window shows the title and intro above the page, and Back and Next under it."""

    title = ""
    intro = ""
    help_page = "first-validation"
    """The page of the manual that F1 opens."""

    corner: QWidget | None = None
    """Shown to the right of the title."""

    step_requested = Signal(str)
    """Asks the window for another step, by its name in lower case, as in `match`."""
    blocker_changed = Signal()
    """Emit it when `blocker` changes other than by an edit of the plan, as when a live check ends."""

    def blocker(self) -> str:
        """What stops Next, in one short sentence. Empty when nothing does."""
        return ""
