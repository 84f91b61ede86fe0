"""Telling the user that results no longer answer the present data and choices."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QShowEvent

from engine.project.file import changed_data
from gui.pages.page import SessionPanel
from gui.state import Session
from gui.tasks import Tasks
from gui.widgets.badges import Banner
from gui.widgets.buttons import Button


class StalenessBanner(SessionPanel):
    """It looks at the data files again whenever it is shown, or the user comes back from another program."""

    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self._banner = Banner("warning", "", Button("&Run again", self.run_requested.emit, icon="run"))
        self.body.addWidget(self._banner)
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.applicationStateChanged.connect(self._returned)

    def refresh(self) -> None:
        what = "A data file has" if self.session.data_changed else "The data, models or options have"
        text = f"These results are out of date. {what} changed since they were computed."
        self._banner.set("warning", text if self.session.out_of_date else "")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._check_files()

    def _returned(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive and self.isVisible():
            self._check_files()

    def _check_files(self) -> None:
        session, results = self.session, self.session.results
        if results is None:
            return

        def checked(changed: tuple[str, ...]) -> None:
            if session.results and session.results.fingerprints == results.fingerprints:
                session.mark_data_changed(bool(changed))

        work = partial(changed_data, results, seen_before=session.data_changed)
        self.tasks.start("check data files", work, checked, lambda _: None)
