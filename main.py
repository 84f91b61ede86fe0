"""CPM Validator. With no arguments, or a project file, it opens the window. Anything else is a command."""

import io
import multiprocessing
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.report.rendering import Renderer


def _renderer() -> "Renderer":
    from gui.plots.renderer import offscreen_renderer

    return offscreen_renderer()


def main(arguments: list[str] | None = None) -> int:
    from engine.project.file import SUFFIX

    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (len(arguments) == 1 and arguments[0].lower().endswith(SUFFIX)):
        from gui.app import run_app

        return run_app(Path(arguments[0]) if arguments else None)

    from engine.commands import cli
    from engine.core.error_log import log_native_crashes

    log_native_crashes()
    # A pipe on Windows may lack "−" or "τ", which must not fail a finished run.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")

    return cli.main(arguments, _renderer)


if __name__ == "__main__":
    # In a frozen build, a worker process starts as another copy of this program.
    multiprocessing.freeze_support()
    sys.exit(main())
