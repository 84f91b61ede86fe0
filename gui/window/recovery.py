"""Keeping a copy of unsaved work, and offering the copies that a crash left behind."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from PySide6.QtCore import QObject, QTimer

from engine.project.file import save_recovery
from engine.project.recovery import claim_recovery, delete_recovery, left_behind, new_recovery_file
from gui.state import Session
from gui.tasks import Tasks
from gui.window.notice import Notice
from gui.window.projects import Projects

_DELAY_MS = 5000
_TASK = _TOPIC = "recovery"


class Recovery(QObject):
    def __init__(self, projects: Projects, session: Session, tasks: Tasks, notice: Notice) -> None:
        super().__init__(projects)
        self._projects, self._session, self._tasks, self._notice = projects, session, tasks, notice
        self._file = new_recovery_file()
        self._lock: BinaryIO | None = None
        self.timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self.timer.timeout.connect(self._keep)
        projects.recovered.connect(self._take_over)
        stop_listening = session.listen(self._session_changed)
        self.destroyed.connect(lambda: stop_listening())

    def offer(self) -> None:
        """The offer stands whatever is opened meanwhile, as by a double click on a project."""
        self._notice.dismiss(_TOPIC)
        if copy := left_behind():
            work = f"unsaved work on “{copy.name}”" if copy.name else "unsaved work"
            text = f"CPM Validator stopped with {work}, last changed on {copy.when.day} {copy.when:%B %Y at %H:%M}."
            actions = {
                "Recover it": partial(self._projects.open, copy.file, "recovery"),
                "Discard it": partial(self._give_up, copy.file),
            }
            self._notice.tell("question", text, actions, topic=_TOPIC)

    def discard(self) -> None:
        self.timer.stop()
        self._tasks.cancel(_TASK)
        with suppress(OSError):
            self._file.unlink()

    def close(self) -> None:
        self.discard()
        if self._lock:
            self._lock.close()
            self._lock = None
            delete_recovery(self._file)

    def _session_changed(self) -> None:
        if not self._session.unsaved:
            self.discard()
        elif not self.timer.isActive():
            self.timer.start()

    def _take_over(self, file: Path) -> None:
        """Go on with a recovered copy, which then lasts until its work is saved or given up."""
        if lock := claim_recovery(file):
            self.close()
            self._file, self._lock = file, lock
        self.offer()

    def _give_up(self, file: Path) -> None:
        if lock := claim_recovery(file):  # Another window may have recovered it meanwhile.
            lock.close()
            delete_recovery(file)
        self.offer()

    def _keep(self) -> None:
        self._lock = self._lock or claim_recovery(self._file)
        if self._lock:
            work = partial(save_recovery, self._projects.current(), self._file)
            # A safety net that cannot be written is no reason to interrupt the user.
            self._tasks.start(_TASK, work, lambda _: None, lambda _: None)
