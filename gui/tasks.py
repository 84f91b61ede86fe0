"""Work that must not stall the window. This is the only place that knows about threads."""

import gc
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from engine.core.findings import Finding, InputError
from engine.core.progress import Cancelled, Progress

T = TypeVar("T")

# Work for the window's own thread, which yields wherever the event loop may take a turn.
Steps: TypeAlias = Generator[None, None, T]

_TICK_MS = 80
# A full collection takes about 70 ms for each million blocks of memory that it must look through.
_MOST_BLOCKS_COLLECTED = 500_000
_PREPARING = "prepare"
_MOST_SECONDS_SAVING = 120


@dataclass(eq=False)
class Task:
    name: str
    label: str
    """Shown beside a progress bar and Cancel. A quiet task has none."""
    fraction: float = 0.0
    message: str = ""
    cancel: threading.Event = field(default_factory=threading.Event)

    @property
    def saves(self) -> bool:
        """Such a task finishes its file even if the user quits or opens another project. Only Cancel stops it."""
        return self.label.startswith("Saving")

    def note(self, fraction: float, message: str) -> None:
        self.fraction, self.message = fraction, message


class Tasks(QObject):
    """Every callback runs on the window's thread, and none runs for a task that was cancelled or replaced."""

    changed = Signal()
    """A task began, ended or moved on."""
    refused = Signal(object)
    """The `Finding` of an `InputError` that the task's owner did not handle."""
    crashed = Signal(object)
    """Any other exception."""
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._current: dict[str, Task] = {}
        # A task's callbacks are held here too, so that the last reference to a Qt object is never dropped by a worker.
        self._threads: dict[threading.Thread, tuple[Task, object]] = {}
        self._stepping: deque[tuple[Steps[Any], Future[Any]]] = deque()
        self._closed = False
        self._frozen_blocks = sys.getallocatedblocks()
        self._prepared = threading.Event()
        self._prepared.set()
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._stepper = QTimer(self, interval=0)
        self._stepper.timeout.connect(self._step)
        self._ticker = QTimer(self, interval=_TICK_MS)
        self._ticker.timeout.connect(self._tick)
        self._ticker.start()
        # A collection on a worker's thread would destroy Qt objects there, so the ticker collects instead.
        gc.disable()

    def start(
        self,
        name: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[Finding], object] | None = None,
        *,
        label: str = "",
    ) -> None:
        """Run `work` in the background, in place of any task of this name."""
        self.cancel(name)
        if self._closed:
            return
        task = self._current[name] = Task(name, label)
        thread = threading.Thread(target=self._work, args=(task, work, done, failed), name=f"task {name}", daemon=True)
        self._threads[thread] = task, (work, done, failed)
        thread.start()
        self.changed.emit()

    def prepare(self, work: Callable[[], object]) -> None:
        """Later tasks wait for this one. Two threads that import one package at once can each get half of it."""

        def before_all(_: Progress) -> None:
            try:
                work()
                gc.freeze()  # Modules live for ever, so collections need not look through them.
                self._frozen_blocks = sys.getallocatedblocks()
            finally:
                self._prepared.set()

        self._prepared.clear()
        self.start(_PREPARING, before_all, lambda _: None)

    def cancel(self, name: str) -> None:
        if task := self._current.pop(name, None):
            task.cancel.set()
            if task.label:
                self.changed.emit()

    def cancel_all(self) -> None:
        for name, task in list(self._current.items()):
            if task.saves:
                del self._current[name]
                self.changed.emit()
            else:
                self.cancel(name)

    def running(self, name: str) -> bool:
        return name in self._current

    @property
    def visible(self) -> Task | None:
        """The newest task that has a label."""
        return next((task for task in reversed(self._current.values()) if task.label), None)

    @property
    def idle(self) -> bool:
        return not (self._threads or self._stepping)

    def in_steps(self, name: str, steps: Steps[None]) -> None:
        """Advance `steps` once for each turn of the event loop, in place of any task of this name."""
        self.cancel(name)
        task = self._current[name] = Task(name, "")

        def ended(future: Future[None]) -> None:
            if self._current.get(name) is task:
                del self._current[name]
            if (error := future.exception()) and not isinstance(error, Cancelled):
                self.crashed.emit(error)

        future: Future[None] = Future()
        future.add_done_callback(ended)
        self._queue(_checked(steps, Progress(cancel=task.cancel)), future)

    def wait_for(self, steps: Steps[T], progress: Progress) -> T:
        """From a background task: have the window's thread do `steps`, and wait for their result."""
        future: Future[T] = Future()
        self._posted.emit(partial(self._queue, _checked(steps, progress), future))
        while not self._closed:
            with suppress(TimeoutError):
                return future.result(_TICK_MS / 1000)
        raise Cancelled

    def close(self, patience: float = 2.0) -> None:
        """Let saves finish, cancel the rest, and give their threads a moment to tidy their temporary files."""
        self._closed = True
        self.cancel_all()
        for thread, (task, _) in self._threads.items():
            thread.join(_MOST_SECONDS_SAVING if task.saves and not task.cancel.is_set() else patience)
        self._stepping.clear()
        self._ticker.stop()
        gc.enable()

    def _work(
        self,
        task: Task,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[Finding], object] | None,
    ) -> None:
        outcome: Callable[[], object] | None
        progress = Progress(task.note, task.cancel)
        if task.name != _PREPARING:
            self._prepared.wait()
        try:
            with progress.watching():
                outcome = partial(done, work(progress))
        except Cancelled:
            outcome = None
        except InputError as error:
            outcome = partial(failed or self.refused.emit, error.finding)
        except Exception as error:
            outcome = partial(self.crashed.emit, error)
        if not self._closed:
            self._posted.emit(partial(self._finish, task, threading.current_thread(), outcome))

    def _finish(self, task: Task, thread: threading.Thread, outcome: Callable[[], object] | None) -> None:
        thread.join()
        del self._threads[thread]
        if self._current.get(task.name) is task:
            del self._current[task.name]
            self.changed.emit()
            if outcome:
                outcome()

    def _call(self, action: Callable[[], object]) -> None:
        if not self._closed:
            action()

    def _queue(self, steps: Steps[T], future: Future[T]) -> None:
        self._stepping.append((steps, future))
        self._stepper.start()

    def _step(self) -> None:
        if not self._stepping:
            self._stepper.stop()
            return
        steps, future = self._stepping.popleft()
        try:
            next(steps)
        except StopIteration as finished:
            future.set_result(finished.value)
        except Exception as error:
            future.set_exception(error)
        else:
            self._stepping.appendleft((steps, future))

    def _tick(self) -> None:
        if self.visible:
            self.changed.emit()
        due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        in_use = QGuiApplication.applicationState() == Qt.ApplicationState.ApplicationActive
        # Once the results are large, a full collection waits until the user is in another program.
        if due[2] and not (in_use and sys.getallocatedblocks() - self._frozen_blocks > _MOST_BLOCKS_COLLECTED):
            gc.collect()
        elif due[0]:
            gc.collect(int(due[1]))


def _checked(steps: Steps[T], progress: Progress) -> Steps[T]:
    # Closed here, or the exception would carry half-built Qt objects to another thread to be destroyed.
    with closing(steps):
        while True:
            progress.check()
            try:
                next(steps)
            except StopIteration as finished:
                result: T = finished.value
                return result
            yield


def finish(steps: Steps[T]) -> T:
    """Do all of `steps` now, where there is no window to keep alive."""
    while True:
        try:
            next(steps)
        except StopIteration as finished:
            result: T = finished.value
            return result
