"""From records to patients: repeated identifiers, and which of a patient's rows to use."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Categories, Floats, is_missing
from ..core.findings import Answers
from ..core.words import counted, quoted, rows_listed
from .combining import Main, combined, long_form
from .identifiers import (
    RowGroups,
    as_numbers,
    centre_column,
    constant_columns,
    named_identifier,
    repeating_identifier,
    visit_column,
)
from .joins import needed_column
from .remarks import Remarks
from .spec import Combination, TableSpec, Visit
from .table import Column, Table

_REPEATED = "repeated-identifier"
_VISIT = "visit:"
_MOST_VISITS_OFFERED = 5


def one_row_each(table: Table, spec: TableSpec, answers: Answers, main: Main | None = None) -> Table:
    """Does as told with identifiers that repeat, and otherwise asks. `main` is given for a table to be joined."""
    remarks = Remarks(spec.name, answers)
    if identifier := _identifier(table, spec, remarks, main):
        table = _without_repeats(table.with_layout(identifier=identifier.name), identifier, spec, remarks, main)
    return replace(table, findings=(*table.findings, *remarks.findings))


def _identifier(table: Table, spec: TableSpec, remarks: Remarks, main: Main | None) -> Column | None:
    """One that repeats comes first, since a unique one may number the admissions."""
    found = None
    if not spec.identifier:
        named = named_identifier(table)
        is_settled = named is not None and (main is not None or len(RowGroups.of(as_numbers(named)).follows) > 0)
        found = named if is_settled else repeating_identifier(table, spec.study_column) or named
    if spec.identifier or spec.first_row_only or spec.combination or spec.visit or main:
        return needed_column(table, found.name if found else spec.identifier, "identifies patients", remarks, "--id")
    return found


def _without_repeats(table: Table, identifier: Column, spec: TableSpec, remarks: Remarks, main: Main | None) -> Table:
    groups = RowGroups.of(as_numbers(identifier))
    is_told = spec.first_row_only or spec.combination or spec.visit
    if len(groups.follows) and (is_told or remarks.answer(_REPEATED) != "all"):
        table, groups = _within_centres(table, identifier, groups, spec, remarks)
    if len(groups.follows) and (column := visit_column(table, groups, identifier)):
        rows = np.unique(as_numbers(column), return_index=True)[1]
        table = table.with_layout(visits=tuple((column.name, column.text(row)) for row in rows))
    if len(groups.follows) and not is_told and not remarks.blocked_by("centre-numbering"):
        spec = _as_answered(table, identifier, groups, spec, remarks, main)
    if spec.visit:
        return _at_visit(table, groups, spec.visit, remarks)
    if spec.first_row_only or spec.combination:
        order = _order(table, spec, remarks)
        groups = groups if order is None else RowGroups.of(groups.keys, order)
        _point_out_undated(table, groups, order, spec, remarks)
        if spec.combination:
            return combined(table, groups, spec, remarks, main)
        return table.take(np.delete(np.arange(len(table)), groups.later), "Not the patient's first row")
    return table


def _within_centres(
    table: Table, identifier: Column, groups: RowGroups, spec: TableSpec, remarks: Remarks
) -> tuple[Table, RowGroups]:
    """Patient 1 of one centre is seldom patient 1 of another, but a patient may be transferred."""
    centre = centre_column(table, spec.study_column, identifier)
    local = groups.within(centre) if centre else groups
    if centre is None or len(local) == len(groups):
        return table, groups
    firsts = np.delete(local.ranked, local.follows)
    once_each = np.full(len(table), np.nan)
    once_each[firsts] = groups.keys[firsts]
    outside_largest = len(firsts) - np.unique(as_numbers(centre)[firsts], return_counts=True)[1].max()
    if constant_columns(table, RowGroups.of(once_each), identifier, centre):
        assumed, words = "same", "They are taken as the same patients, since their other columns agree."
    elif len(local) - len(groups) > outside_largest / 2:
        assumed, words = "different", "Each is taken to number its own patients."
    else:
        assumed, words = "", "Are those the same patients?"
    answer = remarks.ask(
        "centre-numbering",
        f"In {table.name} some values of {quoted(identifier.name)} occur in more than one {quoted(centre.name)}.",
        words,
        {"different": "Different patients: each numbers its own", "same": "The same patients, seen in several"},
        assumed=assumed,
    )
    return (table.with_layout(centre=centre.name), local) if answer == "different" else (table, groups)


def _as_answered(
    table: Table, identifier: Column, groups: RowGroups, spec: TableSpec, remarks: Remarks, main: Main | None
) -> TableSpec:
    later, visits = groups.later, {f"{_VISIT}{value}": (column, value) for column, value in table.layout.visits}
    choices = {"first": "Keep each patient's first row in the file"}
    if _gains_by_combining(table, groups) or remarks.answer(_REPEATED) == "combine":
        choices["combine"] = "Combine each patient's rows into one"
    for key, (column, value) in list(visits.items())[:_MOST_VISITS_OFFERED]:
        choices[key] = f"Keep only {column} {value}" if value.isdecimal() else f"Keep only {quoted(value)}"
    if main is None:
        choices["all"] = "Keep every row as a patient of its own"
    answer = remarks.ask(
        _REPEATED,
        f"{table.name} has {len(table):,} rows, but seems to hold {counted(len(groups), 'patient')}. "
        f"{quoted(identifier.name)} repeats: {rows_listed(table.row_numbers[later])} "
        f"{'has' if len(later) == 1 else 'have'} a value that came before.",
        "Which rows should be used? The Rows tab of the Data page has more ways, such as the earliest by a date.",
        choices,
        examples=dict.fromkeys(identifier.text(row) for row in later[:6]),
        option="" if main else "--first-row, --combine-rows or --visit",
    )
    return spec.replace(
        first_row_only=answer == "first",
        combination=Combination() if answer == "combine" else None,
        visit=Visit(column=visits[answer][0], value=visits[answer][1]) if answer in visits else None,
        order_by="",
    )


def _gains_by_combining(table: Table, groups: RowGroups) -> bool:
    before, after = groups.ranked[groups.follows - 1], groups.ranked[groups.follows]
    gaps = (is_missing(column.values) for column in table.columns)
    return any((gap[before] & ~gap[after]).any() for gap in gaps) or long_form(table, groups, Combination()) is not None


def _at_visit(table: Table, groups: RowGroups, visit: Visit, remarks: Remarks) -> Table:
    column = needed_column(table, visit.column, "names the visits", remarks, "--visit")
    if column is None:
        return table
    _, rows, positions = np.unique(as_numbers(column), return_index=True, return_inverse=True)
    kept = np.flatnonzero(np.array([column.text(row).casefold() == visit.value.casefold() for row in rows])[positions])
    at, twice = f"{column.name} is {visit.value}", RowGroups.of(groups.keys[kept]).later
    if not len(kept) or len(twice):
        fault = f"a patient's second such row in {rows_listed(table.row_numbers[kept[twice]])}" if len(kept) else "none"
        message = f"Of the rows where {at}, {table.name} has {fault}. Choose another visit, or combine the rows."
        remarks.tell("visit-not-one-row", "error", message)
        return table
    if absent := len(groups) - len(kept):
        message = f"{table.name} has no row where {at} for {counted(absent, 'patient')} of {len(groups):,}."
        remarks.tell("visit-missed", "warning", message)
    return table.take(kept, f"Not a row where {at}")


def _order(table: Table, spec: TableSpec, remarks: Remarks) -> Floats | None:
    column = needed_column(table, spec.order_by, "orders the rows", remarks, "--order-by") if spec.order_by else None
    if column is not None and isinstance(column.values, Categories):
        message = f'"{column.name}" in {table.name} holds text, so it cannot say which row is first. Choose a date.'
        remarks.tell("order-not-a-date", "error", message)
    return None if column is None or isinstance(column.values, Categories) else column.values


def _point_out_undated(
    table: Table, groups: RowGroups, order: Floats | None, spec: TableSpec, remarks: Remarks
) -> None:
    if order is not None and (undated := np.isnan(order[later := groups.later])).any():
        message = (
            f'In {table.name}, "{spec.order_by}" is missing in {rows_listed(table.row_numbers[later[undated]])}. '
            "A row without it counts as later than the patient's other rows."
        )
        remarks.tell("undated-rows", "warning", message)
