"""Help > Verify this installation."""

import shutil
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from engine.core.files import replacing
from engine.core.progress import Progress
from gui.tasks import Tasks
from gui.widgets import dialogs

if TYPE_CHECKING:
    from gui.window.main_window import MainWindow


class _Verified(NamedTuple):
    passed: bool
    verdict: str
    record: Path


def verify_installation(window: "MainWindow") -> None:
    window.notice.dismiss()
    work, done = partial(_verify, window.tasks), partial(_tell, window)
    window.tasks.start("verify", work, done, label="Verifying this installation")


def _verify(tasks: Tasks, progress: Progress) -> _Verified:
    from engine.selftest.record import write_record
    from engine.selftest.run import self_test
    from gui.plots.renderer import window_renderer  # The warm-up has loaded it, on the window's thread.

    renderer = window_renderer(tasks, progress)
    record = self_test(renderer, progress.part(0, 0.95))
    path = write_record(record, None, renderer, progress.part(0.95, 1, "Writing the record"))
    return _Verified(record.passed, record.verdict, path)


def _tell(window: "MainWindow", verified: _Verified) -> None:
    actions = {
        "Open the record": partial(dialogs.reveal, verified.record),
        "Save a copy…": partial(_save_copy, window, verified.record),
    }
    window.notice.tell(
        "ok" if verified.passed else "error", verified.verdict, actions, f"The record is {verified.record}"
    )


def _save_copy(window: "MainWindow", record: Path) -> None:
    def copy(path: Path, _: Progress) -> None:
        with replacing(path) as temporary:
            shutil.copyfile(record, temporary)

    if path := dialogs.save_file(window, "Save the record", record.name, "PDF documents (*.pdf)"):
        window.tasks.start("copy record", partial(copy, path), lambda _: window.notice.tell("ok", f"Saved {path}"))
