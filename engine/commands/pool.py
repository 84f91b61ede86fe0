"""`cpmval pool`: meta-analysis of summary sheets."""

import argparse
from pathlib import Path
from typing import get_args

from ..analysis.plan import Plan
from ..analysis.pooling.criteria import parse_criteria
from ..analysis.pooling.headings import TOGETHER
from ..analysis.pooling.options import Method, PoolingOptions, SummarySource
from ..core.findings import refusal
from ..core.progress import Progress
from ..data.numbers import parse_number
from .arguments import answers_from, names, options_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("summaries", nargs="+", type=Path, metavar="SUMMARY", help="sheets with one row for each study")
    add("--measures", metavar="LIST", help="those to pool jointly, as in slope,c,d; by default, all")
    add("--by", default="", metavar="COLUMN", help="pool each value of this column apart, and rank them")
    add("--together", action="store_true", help="pool all the rows as one, whatever their model, outcome or horizon")
    add("--sheet", default="", metavar="NAME", help="the sheet to read from each workbook")
    add("--column", action="append", default=[], metavar="HEADING=NAME", help='as in "Std err=se_c"')
    add_pooling_arguments(parser)


def add_pooling_arguments(parser: argparse.ArgumentParser) -> None:
    """Those that also serve a validation over several studies."""
    add = parser.add_argument_group("pooling").add_argument
    add("--method", choices=get_args(Method), default="default", help="snell2015: untransformed c, normal intervals")
    add("--good", metavar="CRITERIA", help='good performance, as in "c>=0.7,slope=0.9..1.1"')
    add("--within-correlation", type=float, metavar="R", help="stands in for each unknown within-study correlation")
    add("--univariate", action="store_true", help="pool each measure alone")
    add("--bayesian", action="store_true", help="use the Bayesian model, for few studies")
    add("--leave-out", action="append", default=[], metavar="STUDY", help="leave this study out of the pooling")
    add("--leave-one-out", action="store_true", help="also pool without each study in turn")
    add("--covariate", action="append", default=[], metavar="NAME", help="of the meta-regression")
    add("--at", action="append", default=[], metavar="NAME=VALUE", help="predict at this value of a covariate")


def pooling_from(arguments: argparse.Namespace) -> PoolingOptions:
    correlation = arguments.within_correlation
    if correlation is not None and not -1 < correlation < 1:
        raise refusal("bad-arguments", "--within-correlation takes a number above -1 and below 1.")
    at = {}
    for name, _, text in (given.rpartition("=") for given in arguments.at):
        if name not in arguments.covariate or (value := parse_number(text)) is None:
            raise refusal("bad-arguments", "--at takes NAME=VALUE, where NAME is a --covariate and VALUE a number.")
        at[name] = value
    return PoolingOptions(
        method=arguments.method,
        multivariate=not arguments.univariate,
        good=parse_criteria(arguments.good) if arguments.good is not None else (),
        within_correlation=correlation,
        left_out=tuple(arguments.leave_out),
        leave_one_out=arguments.leave_one_out,
        covariates=tuple(dict.fromkeys(arguments.covariate)),
        predict_at=at,
        bayesian=arguments.bayesian,
    )


def build_plan(arguments: argparse.Namespace, progress: Progress) -> Plan:
    columns = {heading: role for heading, _, role in (given.rpartition("=") for given in arguments.column)}
    if "" in columns:
        raise refusal("bad-arguments", '--column takes HEADING=NAME, as in "Std err=se_c".')
    if arguments.together and arguments.by:
        raise refusal("bad-arguments", "--together pools all the rows as one, so it cannot go with --by.")
    paths = (str(path.resolve()) for path in arguments.summaries)
    return Plan(
        job="pool",
        summaries=tuple(SummarySource(path=path, sheet=arguments.sheet, columns=columns) for path in paths),
        answers=(TOGETHER if arguments.together else {}) | answers_from(arguments),
        options=options_from(arguments),
        pooling=pooling_from(arguments).replace(measures=names((arguments.measures or "").lower()), by=arguments.by),
    )
