"""Small sheets, such as a model's, cell by cell."""

from dataclasses import dataclass
from pathlib import Path

from ..core.findings import Answers, Finding, InputError
from ..core.progress import Progress
from .cells import UNCALCULATED, Cell, cell_name, cell_text
from .encodings import ENCODING, chosen_encoding
from .limits import MOST_GRID_CELLS, check_size
from .numbers import DecimalMark, decimal_mark, parse_number
from .raw import RawSheet
from .reading import read_sheets
from .workbook import unguarded


@dataclass(frozen=True)
class Grid:
    file: str
    name: str
    """The sheet's. Empty for a file that has no sheets."""
    rows: tuple[tuple[str | float, ...], ...]
    """From A1, all of one length. An empty cell is "", and a date is text. In a text file every cell is text."""
    decimal: DecimalMark = ""
    """The mark that the sheet's own numbers prove, if any."""
    delimiter: str = ""
    findings: tuple[Finding, ...] = ()
    """On its encoding."""

    def text(self, row: int, column: int) -> str:
        """Without padding or line breaks. Empty outside the sheet."""
        return cell_text(self._cell(row, column))

    def number(self, row: int, column: int) -> float | None:
        """None unless the cell holds a number that can be read only one way."""
        cell = self._cell(row, column)
        # A stray 1,234 among decimal points is as likely a slip as a thousand.
        return parse_number(cell, "," if self.decimal == "," else "") if isinstance(cell, str) else cell

    def _cell(self, row: int, column: int) -> str | float:
        return self.rows[row][column] if 0 <= row < len(self.rows) and 0 <= column < len(self.rows[row]) else ""


def read_grids(path: Path, progress: Progress | None = None, answers: Answers | None = None) -> tuple[Grid, ...]:
    """Every visible sheet that holds something."""
    read = read_sheets(path, progress or Progress(), encoding=chosen_encoding(path.name, answers or {}))
    sheets = [sheet for sheet in read if not sheet.hidden and sheet.filled.any()]
    if not sheets:
        raise InputError(
            Finding(code="empty-file", severity="error", message=f"{path.name} is empty.", subject=path.name)
        )
    return tuple(_grid(path.name, sheet) for sheet in sheets)


def _grid(file: str, sheet: RawSheet) -> Grid:
    check_size(file, len(sheet), len(sheet.columns), MOST_GRID_CELLS)
    rows = tuple(tuple(_simple(cell, sheet) for cell in sheet.row(row)) for row in range(len(sheet)))
    for row, cells in enumerate(rows):
        if UNCALCULATED in cells:
            column = cells.index(UNCALCULATED)
            message = (
                f'Cell {cell_name(row, column)} of the sheet "{sheet.name}" in {file} is a formula with no stored '
                "value. The workbook must be recalculated and saved: open it in Excel, and save it."
            )
            raise InputError(
                Finding(code="uncalculated", severity="error", message=message, subject=file, cell=(row, column))
            )
    decimal = decimal_mark(cell for cells in rows for cell in cells if isinstance(cell, str))
    findings = tuple(finding for finding in sheet.findings if finding.code == ENCODING)
    return Grid(file, sheet.name, rows, decimal, sheet.delimiter, findings)


def _simple(cell: Cell, sheet: RawSheet) -> str | float:
    if isinstance(cell, str):
        return unguarded(cell) if sheet.delimiter else cell
    return float(cell) if isinstance(cell, int | float) else cell_text(cell)
