"""The options that several commands share, and what they mean."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..analysis.plan import MOST_IMPUTATIONS, MOST_RESAMPLES, Options
from ..core.duration import DAYS_IN, Duration, time_unit
from ..core.findings import refusal
from ..core.words import folded
from ..data.encodings import ENCODING
from ..data.spec import Combination, TableSpec, Visit
from ..matching.from_options import sources_from_options
from ..matching.spec import Source
from ..models.model import Model

# For each field of `Options`: the option that sets it, and the values that it takes.
_OPTIONS = {
    "resamples": ("bootstrap", f"a whole number from 0 to {MOST_RESAMPLES}"),
    "seed": ("seed", "a whole number from 0"),
    "level": ("level", "a proportion from 0.5 to below 1, such as 0.95"),
    "missing": ("missing", "impute or complete"),
    "imputations": ("imputations", f"a whole number from 2 to {MOST_IMPUTATIONS}"),
}


def names(text: str | None) -> tuple[str, ...]:
    """The items of `a, b,c`."""
    return tuple(name for part in (text or "").split(",") if (name := part.strip()))


def add_patient_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="+", type=Path, metavar="DATA", help="files of patients; with several, each is a study")
    add("--outcome", required=True, metavar="COLUMN")
    add("--event", action="append", default=[], metavar="VALUE", help="marks the event; 1 in a 0/1 column")
    add("--competing", action="append", default=[], metavar="VALUE", help="marks a competing event")
    add("--no-event", action="append", default=[], metavar="VALUE", help="marks no event, or censoring")
    add("--time", default="", metavar="COLUMN", help="the length of follow-up")
    add("--time-unit", metavar="UNIT", help=f"of that column: {', '.join(DAYS_IN)}")
    add("--start", default="", metavar="COLUMN", help="the time or date from which follow-up runs, if not 0")
    add("--horizon", metavar="TIME", help='as in "5 years"; by default, the model\'s own')
    add("--study", default="", metavar="COLUMN", help="names each patient's study or centre")
    add("--missing", choices=("impute", "complete"), help="impute missing predictors (default), or leave patients out")
    add("--imputations", type=int, metavar="N", help="how many (20)")
    add("--auxiliary", metavar="LIST", help="further columns that help to impute, as in weight,diabetes")
    reading = parser.add_argument_group("reading the files")
    add = reading.add_argument
    add("--sheet", default="", metavar="NAME", help="the sheet to read from each workbook")
    add("--header-row", type=int, metavar="N", help="the row that names the columns")
    add("--decimal", choices=(".", ","), default="", metavar="MARK", help="the decimal point or comma")
    add("--date-order", choices=("dmy", "mdy"), default="")
    add("--id", default="", metavar="COLUMN", help="tells patients apart")
    add("--order-by", default="", metavar="COLUMN", help="the date or number that orders a patient's rows")
    add("--long-form", metavar="TEST,RESULT", help="the two columns of a table with a row for each result")
    add = reading.add_mutually_exclusive_group().add_argument
    add("--first-row", action="store_true", help="keep only the first row of each patient")
    add("--combine-rows", action="store_true", help="make one row of each patient's: every column's first value")
    add("--visit", metavar="COLUMN=VALUE", help="keep only this row of each patient")


def sources_from(arguments: argparse.Namespace, models: Sequence[Model] = ()) -> tuple[Source, ...]:
    unit = time_unit(arguments.time_unit or "")
    if arguments.time_unit and unit is None:
        raise refusal("bad-arguments", f"--time-unit takes one of {', '.join(DAYS_IN)}.")
    if arguments.order_by and not (arguments.first_row or arguments.combine_rows):
        raise refusal("bad-arguments", "--order-by goes with --first-row or --combine-rows.")
    specs: list[TableSpec] = []
    for path in arguments.data:
        spec = TableSpec(
            path=str(path.resolve()),
            sheet=arguments.sheet,
            header_row=arguments.header_row,
            decimal=arguments.decimal,
            date_order=arguments.date_order,
            identifier=arguments.id,
            first_row_only=arguments.first_row,
            order_by=arguments.order_by,
            visit=_visit(arguments.visit),
            combination=_combination(arguments),
        ).apart_from(specs)
        if spec in specs:
            raise refusal("bad-arguments", f"{path.name} is given twice, which would count its patients twice.")
        specs.append(spec)
    return sources_from_options(
        specs,
        outcome=arguments.outcome,
        events=arguments.event,
        competing=arguments.competing,
        no_event=arguments.no_event,
        time=arguments.time,
        time_unit=unit,
        start=arguments.start,
        study=arguments.study,
        models=models,
    )


def _visit(text: str | None) -> Visit | None:
    column, _, value = (part.strip() for part in (text or "").partition("="))
    if text is not None and not (column and value):
        raise refusal("bad-arguments", "--visit takes COLUMN=VALUE, as in period=1.")
    return Visit(column=column, value=value) if text else None


def _combination(arguments: argparse.Namespace) -> Combination | None:
    if arguments.long_form is None:
        return Combination() if arguments.combine_rows else None
    if len(pair := names(arguments.long_form)) != 2 or not arguments.combine_rows:
        raise refusal("bad-arguments", "--long-form goes with --combine-rows, and takes two columns, as in test,value.")
    return Combination(test_column=pair[0], result_column=pair[1])


def options_from(arguments: argparse.Namespace, defaults: Options | None = None) -> Options:
    """The defaults, changed by whichever shared options were given."""
    given: dict[str, Any] = {field: getattr(arguments, option, None) for field, (option, _) in _OPTIONS.items()}
    if getattr(arguments, "horizon", None):
        given["horizon"] = Duration.parse(arguments.horizon)
    if auxiliary := names(getattr(arguments, "auxiliary", None)):
        _check_auxiliary(auxiliary, arguments)
        given["auxiliary"] = tuple({folded(name): name for name in auxiliary}.values())
    try:
        return (defaults or Options()).replace(**{field: value for field, value in given.items() if value is not None})
    except ValidationError as error:
        option, values = _OPTIONS[str(error.errors()[0]["loc"][0])]
        raise refusal("bad-arguments", f"--{option} takes {values}.") from error


def _check_auxiliary(columns: Sequence[str], arguments: argparse.Namespace) -> None:
    if arguments.missing == "complete":
        raise refusal("bad-arguments", "--auxiliary helps to impute, so it cannot go with --missing complete.")
    held = {folded(name) for name in (arguments.outcome, arguments.time, arguments.study)}
    if twice := next((name for name in columns if folded(name) in held), None):
        message = f'Leave "{twice}" out of --auxiliary: the imputation always uses the outcome, its time and the study.'
        raise refusal("bad-arguments", message)


def answers_from(arguments: argparse.Namespace) -> dict[str, str]:
    # A key may quote a name that holds "=", so the last one divides.
    parts = [answer.rpartition("=") for answer in arguments.answer]
    if not all(key for key, _, _ in parts):
        raise refusal("bad-arguments", "--answer takes KEY=VALUE, as given in the question that it settles.")
    encoding = {ENCODING: arguments.encoding} if arguments.encoding else {}
    return encoding | {key: value for key, _, value in parts}
