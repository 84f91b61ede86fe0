"""Columns that say that a row stands for more than one patient."""

import re
from dataclasses import replace

import numpy as np

from ..core.arrays import Floats, is_missing
from ..core.findings import Answers
from ..core.words import quoted
from .identifiers import as_numbers
from .limits import MOST_CELLS, MOST_ROWS
from .meanings import is_headed
from .remarks import Remarks
from .table import Column, Table

_WEIGHT = r"(weights?|wei?ght|wgts?|wts?|w)"
_SAMPLING = re.compile(
    rf".*\b(samp[a-z]*|survey|svy|design|probability|prob|selection|inverse|analysis|case|cohort|strat[a-z]*|p|pw|s"
    rf"|ip[a-z]{{0,2}}|stabili[sz]ed|nonresponse|barlow) ?{_WEIGHT}\b.*|{_WEIGHT} ?(samp[a-z]*|survey|mec.*|int.*)"
    r"|s?ip[tcs]?w|pw|sw"
)
_COUNT = re.compile(
    rf"(f|freq|frequency) ?{_WEIGHT}|freq(uency)?|(n|no|num|number|count)( of)? ?(patients|people|subjects|pts|obs)"
    r"|patient count"
)
_PERHAPS_COUNT = re.compile(r"counts?|n|number|patients|total")
_PERHAPS_WEIGHT = re.compile(_WEIGHT)
_FEW_VALUES = 12


def unweighted(table: Table, answers: Answers) -> Table:
    """Asks about each such column. Counts are met by repeating the rows."""
    for position in range(len(table.columns)):
        column = table.columns[position]
        if column.kind == "number" and (kind := _kind(table, column)):
            table = _as_answered(table, column, kind, Remarks(f"{table.name}/{column.name}", answers))
    return table


def _kind(table: Table, column: Column) -> str:
    """ "weights", "counts" or "". A body weight is not around 1, nor are its values so few."""
    is_sampling, is_count = (
        is_headed(pattern, column.name) or is_headed(pattern, column.label) for pattern in (_SAMPLING, _COUNT)
    )
    may_be_weight = is_headed(_PERHAPS_WEIGHT, column.name)
    if not (is_sampling or is_count or may_be_weight or is_headed(_PERHAPS_COUNT, column.name)):
        return ""
    values = as_numbers(column)[~is_missing(column.values)]
    if not len(values) or values.min() < 0 or values.min() == values.max() or np.isin(values, (0, 1)).all():
        return ""
    if is_sampling or is_count:
        return "weights" if is_sampling else "counts"
    are_few = len(np.unique(values)) <= min(_FEW_VALUES, len(values) / 8) and values.min() < 20
    is_around_one = np.mean(values == 1) > 0.1 or abs(values.mean() - 1) < 0.01
    is_likely = (may_be_weight and (are_few or is_around_one)) or (_are_counts(column) and _is_tally(table, column))
    return "counts" if is_likely else ""


def _are_counts(column: Column) -> bool:
    values = as_numbers(column)
    return bool((values % 1 == 0).all() and not (np.diff(values) == 1).all())


def _is_tally(table: Table, counts: Column) -> bool:
    """Each row is another combination of the other columns, and most that could occur do."""
    others = [as_numbers(column) for column in table.columns if column is not counts]
    possible = np.prod([float(len(np.unique(values))) for values in others])
    if len(others) < 2 or possible > 3 * len(table):
        return False
    return len(np.unique(np.nan_to_num(others, nan=-np.inf).T, axis=0)) == len(table)


def _fits(table: Table, counts: Floats) -> bool:
    return bool(counts.sum() <= min(MOST_ROWS, MOST_CELLS / len(table.columns)))


def _as_answered(table: Table, column: Column, kind: str, remarks: Remarks) -> Table:
    name, values = quoted(column.name), as_numbers(column)
    choices = {}
    if kind == "counts" and _are_counts(column) and _fits(table, values):
        choices["repeat"] = "Each row stands for that many patients"
    choices |= {"unweighted": "Go on unweighted, with a footnote", "other": "It holds something else"}
    answer = remarks.ask(
        "weights",
        f"{name} in {table.name} looks like {'sampling weights' if kind == 'weights' else 'weights or counts'}.",
        "Weighted analysis is not available. If patients were sampled by their outcome or risk, calibration and net "
        "benefit will be wrong without the weights.",
        choices,
    )
    table = replace(table, findings=(*table.findings, *remarks.findings))
    if answer == "repeat":
        return table.take(np.repeat(np.arange(len(table)), values.astype(np.intp)), "A count of no patients")
    if answer != "unweighted":
        return table
    footnote = (
        f"The weights in {name} were not used. The results describe the rows of {table.name}, and not the population "
        "from which they were sampled."
    )
    remarks.tell("unweighted", "warning", footnote)
    return replace(table, findings=(*table.findings, remarks.findings[-1]), footnotes=(*table.footnotes, footnote))
