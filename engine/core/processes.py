"""Worker processes, for many small analyses. Those spend their time in Python itself, which threads cannot share."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from typing import Any, TypeVar

from .error_log import log_native_crashes
from .parallel import WORKER_NAME, worker_count
from .progress import Progress

T = TypeVar("T")
R = TypeVar("R")

# In a worker: the work, and the progress through which it hears of Cancel.
_assignment: list[tuple[Callable[[Any, Progress], Any], Progress]] = []


def process_map(work: Callable[[T, Progress], R], items: Sequence[T], progress: Progress) -> list[R]:
    """`work` on every item, in order. It is copied to each worker once, and may keep state there."""
    # Forking a program that has threads is unsafe, and Windows cannot do it.
    context = multiprocessing.get_context("spawn")
    cancel = context.Event()
    # Sent as bytes, the work is not unpacked until a worker has it all, so the workers start side by side.
    pool = ProcessPoolExecutor(worker_count(len(items)), context, _start_worker, (pickle.dumps(work), cancel))
    try:
        # The first few each start a worker, which takes a moment.
        futures = [pool.submit(_do, item) for item, _ in progress.silent().each(items)]
        pending = set(futures)
        while pending:
            progress.report(1 - len(pending) / len(items))
            done, pending = wait(pending, timeout=0.1, return_when=FIRST_COMPLETED)
            for future in done:
                future.result()
        return [future.result() for future in futures]
    finally:
        # A worker that is still starting cannot hear of Cancel, and the user should not wait for it.
        threading.Thread(target=_shut_down, args=(pool, cancel), name="shutting down workers").start()


def _shut_down(pool: ProcessPoolExecutor, cancel: Any) -> None:
    cancel.set()
    pool.shutdown(cancel_futures=True)


def _start_worker(work: bytes, cancel: Any) -> None:
    log_native_crashes()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The other cores have workers of their own, so this name keeps `parallel_map` on one thread.
    threading.current_thread().name = WORKER_NAME
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _assignment.append((pickle.loads(work), Progress(cancel=cancel)))  # noqa: S301 (from our own parent)


def _end_with_parent() -> None:
    """A worker holds patients' data, so it must not outlive a program that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(item: Any) -> Any:
    work, progress = _assignment[0]
    with progress.watching():
        return work(item, progress)
