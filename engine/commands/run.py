"""`cpmval run`: the analysis of a saved project."""

import argparse
from pathlib import Path

from ..analysis.plan import Plan
from ..core.findings import refusal
from ..core.progress import Progress
from ..project.file import open_project, relocate
from .arguments import answers_from, options_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument("--data-folder", type=Path, metavar="DIR", help="where data files that have moved now are")


def build_plan(arguments: argparse.Namespace, progress: Progress) -> Plan:
    opened = open_project(arguments.project, progress)
    while opened.missing:
        old = Path(opened.missing[0])
        new = (arguments.data_folder or old.parent) / old.name
        if not new.is_file():
            raise refusal("missing-data", f"{old.name} is not in {new.parent}.", option="--data-folder DIR")
        opened = relocate(opened, opened.missing[0], new, progress)
    arguments.warnings += [finding.message for finding in opened.findings]
    plan = opened.project.plan
    return plan.replace(answers=plan.answers | answers_from(arguments), options=options_from(arguments, plan.options))
