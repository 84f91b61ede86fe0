"""Which rows under the header are patients."""

import re
from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Bools, Ints
from ..core.words import counted, rows_listed
from .cells import cell_text
from .footers import names_statistic, subtotal_codes, sums_up
from .header import Header
from .meanings import is_value, is_words
from .raw import RawSheet
from .remarks import Remarks
from .table import RowsLeftOut

_MOST_FOOTER_ROWS = 20
_MOST_GROUPS = 400
_NOTE = "A note, not a patient"


@dataclass
class _Sorter:
    sheet: RawSheet
    header: Header
    remarks: Remarks
    rows: Ints
    left_out: list[RowsLeftOut] = field(default_factory=list)

    def drop(self, chosen: Bools, reason: str) -> None:
        if chosen.any():
            self.left_out.append(RowsLeftOut(reason, self.rows[chosen] + 1))
            self.rows = self.rows[~chosen]

    def drop_repeated_headers(self) -> None:
        """They are left behind when files are pasted together, or printed page by page."""
        same = np.flatnonzero(self.sheet.filled[self.rows] == self.sheet.filled[self.header.row - 1])
        for column in self.sheet.columns:
            same = same[column.codes[self.rows[same]] == column.codes[self.header.row - 1]]
        self.drop(np.isin(np.arange(len(self.rows)), same), "The header again")

    def drop_units(self) -> None:
        if len(self.rows) < 3:
            return
        first, *others = (self.sheet.row(row) for row in self.rows[:6])
        numeric = [
            c
            for c in range(len(first))
            if any(is_value(row[c]) for row in others) and not any(is_words(row[c]) for row in others)
        ]
        words = sum(is_words(first[column]) for column in numeric)
        has_digits = any(re.match(r"\W*\d", cell_text(first[column])) for column in numeric)
        names_units = words >= min(2, len(numeric)) > 0 and len(first) > 1 and not has_digits
        has_no_units = not any(cell_text(cell).strip("-–") for cell in first)
        if (names_units and not any(map(is_value, first))) or has_no_units:
            self.drop(self.rows == self.rows[0], "Units or labels under the header")

    def drop_notes(self) -> None:
        """Comments anywhere, and totals and footnotes at the end."""
        width = sum(map(bool, self.header.names))
        first = self.sheet.columns[0]
        comments = np.array([isinstance(cell, str) and cell.startswith("# ") for cell in first.cells])
        notes = comments[first.codes[self.rows]] & (self.sheet.filled[self.rows] <= width / 2)
        self.drop(notes, _NOTE)
        start = self._footer_start(width)
        footer = self.rows[start:]
        lone = [row for row in footer if self.sheet.filled[row] == 1 and self._own_words(row)]
        self.drop(np.isin(self.rows, np.setdiff1d(footer, lone)), "Totals or averages under the table")
        self.drop(np.isin(self.rows, lone), _NOTE)

    def _own_words(self, row: int) -> str:
        """The row's first cell, if it holds words that are like no other row's: not `P40` under `P39`."""
        column, cell = next((c, cell) for c, cell in enumerate(self.sheet.row(row)) if cell_text(cell))
        raw = self.sheet.columns[column]
        if not is_words(cell) or (raw.codes == raw.codes[row]).sum() > 1:
            return ""
        text, first = cell_text(cell), cell_text(raw.cell(self.rows[0]))
        return "" if re.search(r"\d", text) and re.sub(r"\d+", "0", text) == re.sub(r"\d+", "0", first) else text

    def _footer_start(self, width: int) -> int:
        """One row that is plainly a summary takes with it the worded rows under it, whatever they are called."""
        start = len(self.rows)
        for position in range(len(self.rows) - 1, max(len(self.rows) - _MOST_FOOTER_ROWS, 0), -1):
            row = self.rows[position]
            words = self._own_words(row)
            is_note = self.sheet.filled[row] == 1 and (width > 2 or (width == 2 and " " in words))
            ends_in_note = bool(words) and is_note and start == position + 1
            if names_statistic(words) or ends_in_note or sums_up(self.sheet, row, self.rows[:position]):
                start = position
            elif not words and not sums_up(self.sheet, self.rows[position - 1], self.rows[: position - 1]):
                break
        return start

    def drop_subtotals(self) -> None:
        for column in (column for column in self.sheet.columns if len(column.cells) <= _MOST_GROUPS):
            if codes := list(subtotal_codes(column)):
                counts = np.bincount(column.codes[self.rows], minlength=len(column.cells))
                lone = [code for code in codes if counts[code] == 1]
                self.drop(np.isin(column.codes[self.rows], lone if len(lone) > 1 else []), "A group's subtotal")

    def settle_ragged(self) -> None:
        """In a text file, a row with a cell too many or too few may have every later value under the wrong name."""
        if not self.sheet.delimiter or not len(self.rows):
            return
        widths = self.sheet.widths[self.rows]
        usual = int(np.bincount(widths).argmax())
        named = int(self.sheet.widths[self.header.row - 1]) if self.header.row else usual
        spilling = np.zeros(len(self.rows), bool)
        for column in self.sheet.columns[named:]:
            spilling |= column.filled()[self.rows]
        # Some programs leave off the empty cells at the end of a row, and some end each row with a separator.
        ragged = spilling | ((widths != named) & ((widths != usual) | (usual < named)))
        if not ragged.any():
            return
        name = self.remarks.subject
        message = (
            f"In {name} the header has {counted(named, 'cell')}, but {rows_listed(self.rows[ragged] + 1)} "
            f"{'has' if ragged.sum() == 1 else 'have'} more or fewer."
        )
        cause = "A separator may be missing, or stand inside a value, which puts later values in the wrong columns."
        if ragged.sum() == 1 and ragged[-1] and widths[-1] < named:
            cause = "The file seems to be truncated: it ends in the middle of a row. Get a whole copy if you can."
        choices = {} if ragged.all() else {"leave-out": "Leave these rows out"}
        choices["keep"] = "Read them as they are, from the left"
        examples = [
            self.sheet.delimiter.join(map(cell_text, self.sheet.row(row)[: self.sheet.widths[row]]))
            for row in self.rows[ragged][:3]
        ]
        if self.remarks.ask("ragged-rows", message, cause, choices, examples=examples) == "leave-out":
            self.drop(ragged, "More or fewer cells than the header")


def patient_rows(sheet: RawSheet, header: Header, remarks: Remarks) -> tuple[Ints, list[RowsLeftOut]]:
    """Positions in the sheet, from 0, and the rows that hold something else. Empty rows are neither."""
    sorter = _Sorter(sheet, header, remarks, np.flatnonzero(sheet.filled[header.row :]) + header.row)
    if sheet.named:
        return np.arange(header.row, len(sheet)), []
    if header.row:
        sorter.drop_repeated_headers()
        sorter.drop_units()
    sorter.drop_notes()
    sorter.drop_subtotals()
    sorter.settle_ragged()
    if sorter.left_out:
        parts = (f"{rows_listed(rows.row_numbers)} ({rows.reason.lower()})" for rows in sorter.left_out)
        remarks.tell("rows-left-out", "note", f"Left out of {remarks.subject}: {'; '.join(parts)}.")
    return sorter.rows, sorter.left_out
