"""One sheet to a table with a row for each of its records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Ints
from ..core.findings import Answers, refusal
from ..core.progress import Progress
from ..core.words import listed
from .cells import cell_text, column_letters
from .columns import Conventions, read_column
from .distinct import Distinct
from .header import TOP_ROWS, Header, find_header, header_at
from .numbers import DecimalMark
from .raw import RawColumn, RawSheet
from .remarks import Remarks
from .rows import patient_rows
from .spec import TableSpec
from .table import Column, Layout, Table


def sheets_with_tables(sheets: Sequence[RawSheet]) -> list[RawSheet]:
    """Those that could hold patients, rather than nothing or a few lines of notes."""
    used = [sheet for sheet in sheets if sheet.filled.any()]
    shown = [sheet for sheet in used if not sheet.hidden] or used
    return [sheet for sheet in shown if (sheet.filled > 1).sum() > 1 or len(sheet) > TOP_ROWS] or shown


def read_table(sheets: Sequence[RawSheet], spec: TableSpec, answers: Answers, progress: Progress) -> Table:
    remarks = Remarks(spec.name, answers)
    sheet = _chosen_sheet(sheets, spec, remarks)
    header = _header(sheet, spec, remarks)
    rows, left_out = patient_rows(sheet, header, remarks)
    if not len(rows):
        remarks.tell(
            "no-patients", "error", f"{spec.name} has no rows under its header. Check the sheet and the header row."
        )
    names = _names(sheet, header, rows)
    cells = {
        position: Distinct.of(sheet.columns[position], rows, share)
        for position, share in progress.part(0, 0.4).each(list(names))
    }
    names, doubts = _told_apart(names, sheet, rows, remarks)
    conventions = Conventions(spec, answers, _trusted_decimal(sheet, list(cells.values())))
    columns: list[Column] = []
    for position, share in progress.part(0.4, 1).each(list(names)):
        column = read_column(names[position], replace(cells.pop(position), progress=share), conventions)
        column = replace(column, reread=partial(_reread, sheet.columns[position], rows, conventions))
        doubt = doubts.get(position)
        columns.append(replace(column, findings=(*doubt.findings, *column.findings)) if doubt else column)
    if len(columns) == 1 and sheet.delimiter and len(columns[0].name.split()) > 3:
        remarks.tell("one-column", "warning", f"{spec.name} was read as a single column. Check its separator.")
    decimal, kinds = spec.decimal or conventions.decimal, tuple((column.name, column.kind) for column in columns)
    layout = Layout(sheet.name, header.row, sheet.delimiter, decimal, columns=kinds, top_rows=_top_rows(sheet))
    findings = (*sheet.findings, *remarks.findings)
    return Table(spec.name, tuple(columns), rows + 1, left_out=tuple(left_out), findings=findings, layout=layout)


def _reread(raw: RawColumn, rows: Ints, conventions: Conventions, name: str, chosen: Ints) -> Column:
    return read_column(name, Distinct.of(replace(raw, label=""), rows[chosen], Progress()), conventions)


def _chosen_sheet(sheets: Sequence[RawSheet], spec: TableSpec, remarks: Remarks) -> RawSheet:
    candidates = sheets_with_tables(sheets)
    if spec.sheet:
        named = [sheet for sheet in sheets if sheet.name.casefold() == spec.sheet.casefold()]
        if not named:
            others = listed(f'"{sheet.name}"' for sheet in candidates if sheet.name) or "none"
            message = f'{spec.file_name} has no sheet called "{spec.sheet}". Its sheets: {others}.'
            raise refusal("no-such-sheet", message, subject=spec.name)
        candidates = [sheet for sheet in named if sheet.filled.any()]
    if not candidates:
        raise refusal("empty-file", f"{spec.name} is empty.", subject=spec.name)
    if len(candidates) == 1:
        return candidates[0]
    choices = {sheet.name: sheet.name for sheet in candidates}
    answer = remarks.ask("which-sheet", f"{spec.name} has several sheets.", "Which holds the patients?", choices)
    return next((sheet for sheet in candidates if sheet.name == answer), candidates[0])


def _header(sheet: RawSheet, spec: TableSpec, remarks: Remarks) -> Header:
    if spec.header_row is not None and not sheet.named:
        return header_at(sheet, spec.header_row)
    header = find_header(sheet)
    if not header.row:
        first = int(sheet.filled.nonzero()[0][0]) + 1
        choices = {"none": "It is a patient: name the columns by letter", "first": "It holds the names"}
        message = f"{spec.name} seems to have no header row that names its columns."
        if remarks.ask("no-header", message, f"What is row {first}?", choices) == "first":
            return header_at(sheet, first)
    return header


def _names(sheet: RawSheet, header: Header, rows: Ints) -> dict[int, str]:
    """By position, leaving out columns that have neither a name nor a value."""
    return {
        position: name or f"Column {column_letters(position)}"
        for position, (name, column) in enumerate(zip(header.names, sheet.columns, strict=True))
        if name or column.filled()[rows].any()
    }


def _told_apart(
    names: dict[int, str], sheet: RawSheet, rows: Ints, remarks: Remarks
) -> tuple[dict[int, str], dict[int, Remarks]]:
    """Of columns with one name, the chosen one keeps it and the others gain their letters."""
    sharing = defaultdict(list)
    for position, name in names.items():
        sharing[name.casefold()].append(position)
    names, doubts = dict(names), {}
    for positions in (positions for positions in sharing.values() if len(positions) > 1):
        name, chosen = names[positions[0]], positions[0]
        if not all(_same(sheet.columns[chosen], sheet.columns[other], rows) for other in positions[1:]):
            doubt = Remarks(f"{remarks.subject}/{name}", remarks.answers)
            letters = {column_letters(position): position for position in positions}
            message = f'{remarks.subject} has {len(letters)} columns called "{name}": {listed(letters, most=8)}.'
            choices = {letter: f"Column {letter}" for letter in list(letters)[:8]}
            chosen = letters.get(
                doubt.ask("duplicate-column", message, "Which one should have that name?", choices), chosen
            )
            doubts[chosen] = doubt
        names |= {other: f"{names[other]} (column {column_letters(other)})" for other in positions if other != chosen}
    return names, doubts


def _same(one: RawColumn, other: RawColumn, rows: Ints) -> bool:
    if one.cells != other.cells or not np.array_equal(one.codes[rows], other.codes[rows]):
        return False
    return one.numbers is None or other.numbers is None or np.array_equal(one.numbers, other.numbers, equal_nan=True)


def _trusted_decimal(sheet: RawSheet, columns: Sequence[Distinct]) -> DecimalMark:
    marks = set().union(*(column.marks for column in columns))
    if marks == {","}:
        # Between commas, "1,2" is as likely a list of codes, so it proves nothing about other columns.
        return "" if sheet.delimiter == "," else ","
    return "." if marks == {"."} or sheet.delimiter == "," or sheet.named else ""


def _top_rows(sheet: RawSheet) -> tuple[str, ...]:
    shown = [column for column in sheet.columns[:50] if np.any(column.codes[:TOP_ROWS])][:6]
    return tuple(
        ", ".join(filter(None, (cell_text(column.cell(row))[:40] for column in shown)))
        for row in range(0 if sheet.named else min(len(sheet), TOP_ROWS))
    )
