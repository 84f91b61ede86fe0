"""xlsx, xls and ods."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, TypeVar

from ..core.findings import Finding
from ..core.progress import Progress
from .cells import UNCALCULATED, Cell
from .formats import damaged, password_protected
from .raw import RawSheet, SheetBuilder, blocks_of
from .workbook_scan import SheetScan, hides_rows, scan_workbook

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

T = TypeVar("T")

_CELLS_A_SECOND = 2_000_000


def read_workbook(path: Path, progress: Progress, *, zipped: bool) -> tuple[RawSheet, ...]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    scans = scan_workbook(path, progress.part(0, 0.2)) if zipped else {}
    is_open_document = any(scan.is_open_document for scan in scans.values())
    sheets = []
    try:
        book = _awaited(partial(CalamineWorkbook.from_path, path), 0, progress.part(0.2, 0.25))
        listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if not zipped:
            hiding = zip(listed, hides_rows(path), strict=False)
            scans = {about.name: SheetScan(has_hidden_rows=hides) for about, hides in hiding}
        for about, share in progress.part(0.25, 1).each(listed):
            scan = scans.get(about.name, SheetScan())
            unpack = partial(book.get_sheet_by_name, about.name, load_merged_cells=not is_open_document)
            sheet = _awaited(unpack, scan.rows * scan.columns, share.part(0, 0.6))
            merged = [] if is_open_document else sheet.merged_cell_ranges
            raw = _built(path.name, sheet, _rows(sheet, merged, scan), share.part(0.6, 1))
            findings = (_hidden_rows(path.name, about.name),) if scan.has_hidden_rows else ()
            sheets.append(replace(raw, hidden=about.visible != SheetVisibleEnum.Visible, findings=findings))
        book.close()
    except PasswordError as error:
        raise password_protected(path.name) from error
    except CalamineError as error:
        raise damaged(path.name) from error
    return tuple(sheets)


def _awaited(call: Callable[[], T], cells: int, progress: Progress) -> T:
    """The library reports no progress and cannot be stopped, so it works on a thread that Cancel leaves behind."""
    from python_calamine import CalamineError

    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)
        except BaseException:  # The library panics on some damaged files.
            future.set_exception(CalamineError())

    Thread(target=work, name="cpmval-workbook", daemon=True).start()
    start = time.monotonic()
    while not wait([future], 0.05).done:
        progress.report(1 - 0.3 ** ((time.monotonic() - start) / (0.5 + cells / _CELLS_A_SECOND)))
    return future.result()


def _built(file: str, sheet: "CalamineSheet", rows: Iterator[list[Cell]], progress: Progress) -> RawSheet:
    builder = SheetBuilder(file)
    for block in blocks_of(rows):
        builder.add_rows(block)
        progress.report(min(len(builder) / (sheet.total_height + 1), 1))
    return builder.finish(sheet.name)


def _rows(
    sheet: "CalamineSheet", merged: Sequence[tuple[tuple[int, int], tuple[int, int]]], scan: SheetScan
) -> Iterator[list[Cell]]:
    """Rows from A1. A cell that is merged downwards, as a centre's name often is, counts for each of its rows."""
    from python_calamine import CellError

    uncalculated = defaultdict(list)
    for row, column in scan.uncalculated:
        uncalculated[row].append(column)
    merges = defaultdict(list)
    for (top, left), (bottom, _) in merged:
        merges[top].append((left, bottom))
    margin: list[Cell] = [""] * (sheet.start[1] if sheet.start else 0)
    height = sheet.end[0] + 1 if sheet.end else 0
    source = sheet.iter_rows(preserve_errors=True) if height else iter(())
    carried: dict[int, tuple[Cell, int]] = {}
    for row in range(max(height, max(uncalculated, default=-1) + 1)):
        cells: list[Cell] = margin + next(source, [])  # type: ignore[operator]
        if scan.may_have_errors and CellError in map(type, cells):
            cells = [cell.value if isinstance(cell, CellError) else cell for cell in cells]
        for column in uncalculated.get(row, ()):
            cells += [""] * (column + 1 - len(cells))
            cells[column] = UNCALCULATED
        for column, (cell, bottom) in carried.items():
            if row <= bottom and column < len(cells):
                cells[column] = cell
        carried |= {column: (cells[column], bottom) for column, bottom in merges.get(row, ()) if column < len(cells)}
        yield cells


def _hidden_rows(file: str, sheet: str) -> Finding:
    return Finding(
        code="hidden-rows",
        severity="warning",
        subject=f"{file} [{sheet}]",
        message=f'The sheet "{sheet}" of {file} has rows that are hidden or filtered out. They are read like the rest: '
        "to leave patients out, set who is eligible when you match the columns.",
    )
