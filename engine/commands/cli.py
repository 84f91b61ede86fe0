"""The commands: each builds a plan, runs it and exports the results."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import NoReturn, get_args

from pydantic import ValidationError

from .. import __version__
from ..core.error_log import log_error
from ..core.files import clear_left_behind
from ..core.findings import Finding, InputError, refusal
from ..core.progress import Progress
from ..report.rendering import ImageFormat, Renderer
from .reply import FAILED, INTERRUPTED, REFUSED, Reply

COMMANDS = {
    "validate": "validate published models on patients' data",
    "pool": "pool the summaries of several studies",
    "develop": "develop a model across studies, and cross-validate it",
    "run": "run a saved project again",
}
_EXPORT = "write a saved project's results as they are, with no data and no computing"
_SELF_TEST = "check this installation against the published examples"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise refusal("bad-arguments", f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def main(argv: Sequence[str], make_renderer: Callable[[], Renderer]) -> int:
    """The exit status. `make_renderer` is called only if there are figures to draw."""
    try:
        with _terminal_progress() as progress:
            reply = _carry_out(argv, make_renderer, progress)
    except InputError as error:
        print(f"cpmval: {_one_line(error.finding)}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        # A traceback could quote a patient's value, so only its places go to the log.
        print(f"cpmval: An unexpected error stopped the analysis. See {log_error(error)}.", file=sys.stderr)
        return FAILED
    print(*reply.lines, sep="\n")
    return reply.status


def _carry_out(argv: Sequence[str], make_renderer: Callable[[], Renderer], progress: Progress) -> Reply:
    arguments = _parser(argv[0] if argv else "").parse_args(argv)
    clear_left_behind()
    if arguments.out and arguments.out.exists() and not arguments.out.is_dir():
        raise refusal("bad-folder", f"--out needs a folder, and {arguments.out} is a file.")
    if argv[0] == "selftest":
        from .selftest import verify

        return verify(arguments.out, make_renderer(), progress)

    # Imported here so that help and mistyped options answer at once.
    from ..analysis.review.screening import require_settled
    from ..analysis.run import run
    from ..data.store import TableStore
    from .export import stored_results
    from .out_folder import OutFolder

    arguments.tables, arguments.warnings = TableStore(), []
    if argv[0] == "export":
        results = stored_results(arguments, progress.part(0, 0.1))
        return OutFolder(arguments, results.plan).write(results, make_renderer, progress.part(0.1, 1))
    try:
        plan = arguments.build_plan(arguments, progress.part(0, 0.05))
    except ValidationError as error:
        problem = error.errors()[0]
        raise refusal("bad-arguments", f"{' '.join(map(str, problem['loc']))}: {problem['msg']}.") from error
    folder = OutFolder(arguments, plan)
    if plan.job == "validate":
        # A saved review may leave pairs out, but a model named on the command line must not be dropped.
        require_settled(plan, arguments.tables, progress.part(0.05, 0.1), every_pair=argv[0] == "validate")
    results = run(plan, progress.part(0.1, 0.7), arguments.tables)
    return folder.write(results, make_renderer, progress.part(0.7, 1))


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = _Parser(prog="cpmval", description="With no command, or with a project file, the window opens.")
    parser.add_argument("--version", action="version", version=f"CPM Validator {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        if name == chosen:
            module = import_module(f".{name}", __package__)
            module.add_arguments(command)
            command.set_defaults(build_plan=module.build_plan)
            _add_analysis_arguments(command)
            _add_output_arguments(command)
    export = commands.add_parser("export", help=_EXPORT, description=f"{_EXPORT.capitalize()}.")
    export.add_argument("project", type=Path, metavar="PROJECT")
    _add_output_arguments(export)
    self_test = commands.add_parser("selftest", help=_SELF_TEST, description=f"{_SELF_TEST.capitalize()}.")
    self_test.add_argument("--out", type=Path, metavar="DIR", help="the folder for the record (beside the settings)")
    return parser


def _add_analysis_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("every analysis")
    group.add_argument("--bootstrap", type=int, metavar="N", help="resamples (1000); 0 leaves analytic intervals")
    group.add_argument("--seed", type=int, metavar="N", help="of the random draws (1)")
    group.add_argument("--level", type=float, metavar="P", help="of every interval (0.95)")
    group.add_argument("--encoding", metavar="NAME", help="of text that is not Unicode, as in gbk (windows-1252)")
    group.add_argument("--answer", action="append", default=[], metavar="KEY=VALUE", help="settle a question")


def _add_output_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("writing the results")
    group.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    group.add_argument("--tables-only", action="store_true", help="write only estimates.csv and pooled.csv")
    group.add_argument("--overwrite", action="store_true", help="also replace files there that you wrote or edited")
    group.add_argument("--figure-format", choices=get_args(ImageFormat), default="png")
    group.add_argument("--greyscale", action="store_true", help="draw figures without colour")
    group.add_argument("--in-full", action="store_true", help="report every pair of a large review in full")


def _one_line(finding: Finding) -> str:
    ways = [finding.option] if finding.option else []
    if finding.choices:
        choices = "; ".join(f"{choice.value} ({choice.label})" for choice in finding.choices)
        ways.append(f'--answer "{finding.key}=VALUE", where VALUE is one of: {choices}')
    way = f"Settle it with {', or with '.join(ways)}." if ways else ""
    if not way and finding.severity == "question":
        way = "Settle it in the window, save the project and use cpmval run."
    return " ".join(f"{finding.message} {way}".split())


@contextmanager
def _terminal_progress() -> Iterator[Progress]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield Progress()
        return
    shown = ""

    def show(fraction: float, message: str) -> None:
        nonlocal shown
        line = f"{fraction:4.0%} {message}"[:78]
        if line != shown:
            print(f"\r{line:<78}", end="", file=sys.stderr, flush=True)
            shown = line

    try:
        yield Progress(show)
    finally:
        print(f"\r{'':78}\r", end="", file=sys.stderr, flush=True)
