"""The record of unexpected errors."""

import faulthandler
import os
import platform
import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TextIO

from .. import __version__
from .files import user_folder

_MOST_BYTES = 1_000_000


def log_error(error: BaseException) -> Path:
    """Its type and where in the code it arose. Its text is left out, since that can quote a patient's values."""
    lines = [_heading(datetime.now())]
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        lines.append(type(link).__qualname__)
        for frame, line in traceback.walk_tb(link.__traceback__):
            lines.append(f"  {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}")
        link = link.__cause__ or link.__context__
    with suppress(OSError), _opened_log() as log:
        log.write("\n".join(lines) + "\n\n")
    return _log_path()


def log_native_crashes() -> None:
    """A crash inside Qt or another library leaves the names of the functions that were running, and no value."""
    with suppress(OSError):
        log = _opened_log()
        # Nothing can date a trace while the program dies, so the next start does. Every other entry ends in a gap.
        if (earlier := _log_path().read_bytes()) and not earlier.replace(b"\r", b"").endswith(b"\n\n"):
            crashed = datetime.fromtimestamp(_log_path().stat().st_mtime)
            print(f"The crash above: {_heading(crashed)}\n", file=log, flush=True)
        # Windows also reports faults that a library goes on to handle, while other threads run and cannot be traced.
        faulthandler.enable(log, all_threads=os.name != "nt")


def _heading(when: datetime) -> str:
    return f"{when:%Y-%m-%d %H:%M:%S}  CPM Validator {__version__} on {platform.system()}"


def _log_path() -> Path:
    return user_folder() / "errors.log"


def _opened_log() -> TextIO:
    log = _log_path()
    log.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):  # It may not exist yet, and Windows cannot rename it while a window has it open.
        if log.stat().st_size > _MOST_BYTES:
            log.replace(log.with_suffix(".old.log"))
    return log.open("a", encoding="utf-8")
