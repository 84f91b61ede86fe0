"""Imputations that SPSS, Stata, SAS or R's mice has stacked in one file, each a copy of the patients."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.arrays import Ints, blanked
from ..core.findings import Answers
from ..core.words import counted, quoted
from .identifiers import as_numbers, few_values, named_identifier, names_visit
from .joins import partner_rows
from .meanings import is_headed
from .remarks import Remarks
from .table import Column, Table

_MOST_IMPUTATIONS = 200
_NAME = re.compile(r".*imput.*|imp( (no|nr|num|number))?|mi m|mj")
_OWN_IDENTIFIERS = ("_mi_id", ".id", "_mi")
_FEWEST_PATIENTS = 20
_GLANCE = 2_000


def unstacked(table: Table, answers: Answers) -> Table:
    """With a row for each patient, whose columns hold their imputed values, once the user has said so."""
    found = next(((each, copies) for each in table.columns if (copies := _copies(table, each)) is not None), None)
    if found is None:
        return table
    counter, copies = found
    has_original = as_numbers(counter)[copies[0, 0]] == 0 and not _is_complete(table, copies)
    imputations = copies[1:] if has_original else copies
    choices = {"use": "Use them, by Rubin's rules"}
    if len(imputations) < 2 or not _agree(table, counter, copies, 0.2):
        choices = {}
    if has_original:
        choices["original"] = "Use only the original rows"
    choices["no"] = "They are not imputations"
    remarks = Remarks(table.name, answers)
    answer = remarks.ask(
        "stacked-imputations",
        f"{table.name} seems to hold {counted(len(imputations), 'imputation')} of "
        f"{counted(copies.shape[1], 'patient')}, one under another and numbered in {quoted(counter.name)}.",
        "Taken as further patients, they would make every interval too narrow."
        + ("" if "use" in choices else " To be used, there must be several, with a column that identifies patients."),
        choices,
    )
    result = replace(table, findings=(*table.findings, *remarks.findings))
    if answer == "no":
        return result
    result = result.take(copies[0], "An imputed copy of a patient")
    if answer != "use":
        return result
    columns = (
        first if column is counter else _with_imputations(column, copies[0], imputations) or first
        for column, first in zip(table.columns, result.columns, strict=True)
    )
    return replace(result, columns=tuple(columns))


def _copies(table: Table, counter: Column) -> Ints | None:
    """If this column numbers copies of the patients: the rows of each copy, with a patient's in one place."""
    numbers = few_values(counter, _MOST_IMPUTATIONS + 1) if counter.kind == "number" else None
    if numbers is None or numbers[0] not in (0, 1) or (np.diff(numbers) != 1).any() or names_visit(counter):
        return None
    is_named = is_headed(_NAME, counter.name)
    sizes = np.bincount((as_numbers(counter) - numbers[0]).astype(np.intp))
    # Stata's style mlong repeats only the patients who have something missing.
    is_partial = is_named and numbers[0] == 0 and len(sizes) > 2 and sizes[1] < sizes[0]
    # Two rows for each patient are more likely two outcomes or two eyes.
    is_ample = len(sizes) > 2 and sizes[0] >= _FEWEST_PATIENTS
    if len(set(sizes[1:] if is_partial else sizes)) > 1 or not (is_named or is_ample):
        return None
    blocks = np.split(np.argsort(as_numbers(counter), kind="stable"), np.cumsum(sizes)[:-1])
    copies = _by_identifier(table, blocks)
    if copies is None and is_partial:
        return None
    copies = np.array(blocks) if copies is None else copies
    # Two groups of one size may be patients who were and were not imputed.
    is_plain = is_named and len(copies) > 2
    return copies if is_plain or _agree(table, counter, copies, 0.5, every=not is_named) else None


def _by_identifier(table: Table, blocks: Sequence[Ints]) -> Ints | None:
    identifier = next(filter(None, map(table.find, _OWN_IDENTIFIERS)), None) or named_identifier(table)
    if identifier is None:
        return None
    first, copies = identifier.take(blocks[0]), []
    for block in blocks:
        partners = partner_rows([first], [identifier.take(block)])
        if len(np.unique(partners[partners >= 0])) != len(block):
            return None
        copies.append(np.where(partners < 0, blocks[0], block[partners]))
    return np.array(copies)


def _is_complete(table: Table, copies: Ints) -> bool:
    """Some programs number the imputations from 0, with no original before them."""
    gaps = (np.isnan(as_numbers(column, copies[:2])) for column in table.columns)
    return not any((first & ~second).any() for first, second in gaps)


def _agree(table: Table, counter: Column, copies: Ints, least: float, *, every: bool = False) -> bool:
    """Whether the first and last copies agree beyond chance by this kappa, in half the columns or in `every` one."""
    kappas = []
    for column in (column for column in table.columns if column is not counter):
        one, other = as_numbers(column, copies[[0, -1], :_GLANCE])
        known = ~np.isnan(one + other)
        one, other = one[known], other[known]
        is_row_number = len(np.unique((one, other))) == 2 * len(one) and not (one % 1).any()
        if not is_row_number and (chance := np.mean(one == np.roll(other, len(one) // 2 + 1))) < 0.9:
            kappas.append((np.mean(one == other) - chance) / (1 - chance))
            if every and kappas[-1] < least:
                return False
    return len(kappas) >= (3 if every else 1) and bool(np.median(kappas) >= least)


def _with_imputations(column: Column, first: Ints, imputations: Ints) -> Column | None:
    """None if they all hold what the first copy does."""
    numbers = as_numbers(column)
    differs = ((numbers[imputations] != numbers[first]) & ~np.isnan(numbers[imputations])).any(axis=0)
    if not differs.any():
        return None
    taken = column.take(first)
    values = blanked(column.values[first], differs)
    return replace(taken, values=values, imputed=tuple(column.values[rows] for rows in imputations))
