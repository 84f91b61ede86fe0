"""The options for comparing intercept strategies, which `validate` and `develop` share."""

import argparse

from ..analysis.develop.options import STRATEGIES, StrategyOptions
from ..core.findings import raise_if_blocked, refusal
from ..core.progress import Progress
from ..core.words import listed
from ..matching.patients import Patients
from .arguments import answers_from, names, sources_from


def add_strategy_arguments(parser: argparse.ArgumentParser) -> None:
    add, every = parser.add_argument, ",".join(STRATEGIES)
    add("--strategies", nargs="?", const=every, metavar="LIST", help=f"ways to set the intercept to compare ({every})")
    add("--neighbour", action="append", default=[], metavar="STUDY=OTHER", help="for `nearest`; may be repeated")


def strategies_from(arguments: argparse.Namespace) -> StrategyOptions:
    wanted = {name.lower() for name in names(arguments.strategies)}
    if not wanted <= set(STRATEGIES):
        raise refusal("bad-arguments", f"--strategies takes any of {', '.join(STRATEGIES)}.")
    pairs = [[part.strip() for part in text.split("=")] for text in arguments.neighbour]
    if any(len(pair) != 2 or not all(pair) or pair[0] == pair[1] for pair in pairs):
        raise refusal("bad-arguments", "--neighbour takes a study and another, as in Leeds=York.")
    if pairs and wanted and "nearest" not in wanted:
        raise refusal("bad-arguments", "--neighbour is for the strategy nearest, which --strategies leaves out.")
    if pairs:
        _check_studies([study for pair in pairs for study in pair], arguments)
    return StrategyOptions(
        compare=bool(wanted or pairs),
        chosen=tuple(strategy for strategy in STRATEGIES if strategy in wanted) or STRATEGIES,
        neighbours={pair[0]: pair[1] for pair in pairs},
    )


def _check_studies(named: list[str], arguments: argparse.Namespace) -> None:
    sources, answers = sources_from(arguments), answers_from(arguments)
    studies: list[str] = []
    for source in sources:
        table = arguments.tables.load(source.table, answers, Progress())
        patients = Patients(source, table, answers, sole=len(sources) == 1)
        raise_if_blocked(patients.table_notes.findings)
        studies += patients.study.levels
    if unknown := [study for study in dict.fromkeys(named) if study not in studies]:
        message = (
            f"--neighbour: there is no study called {listed(unknown, 'or')}. There are {listed(studies, most=12)}."
        )
        raise refusal("unknown-study", message)
