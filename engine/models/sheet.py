"""Model sheets as files: CSV, or a workbook with a sheet for each model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.findings import Answers, Finding, InputError, raise_if_blocked, refusal
from ..core.progress import Progress
from ..data.cells import cell_name, column_letters
from ..data.grid import Grid, read_grids
from ..data.workbook import add_sheet, font, new_workbook, write_csv, write_rows
from .model import Model
from .sheets.layout import Draft, drafts_in
from .sheets.reading import read_draft
from .sheets.writing import Row, Section, model_rows, model_sections

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

MOST_MODELS = 1000

_UNNAMED_SHEET = re.compile(r"(?:sheet|tabelle|feuil|hoja|foglio|blad) ?\d*|", re.IGNORECASE)


@dataclass(frozen=True)
class SheetModel:
    """One model of a file. Its findings name their file and cell."""

    name: str
    model: Model | None
    findings: tuple[Finding, ...]
    draft: Draft
    file: str
    place: str

    def answered(self, answers: Answers) -> "SheetModel":
        return _read(self.draft, self.name, self.file, self.place, answers)


def open_models(path: Path, answers: Answers | None = None, progress: Progress | None = None) -> list[SheetModel]:
    """Every model in the file, sound or not. Sheets whose names start with # are passed over."""
    progress = progress or Progress()
    grids = [grid for grid in read_grids(path, progress.part(0, 0.3), answers) if not grid.name.startswith("#")]
    drafts = [(grid, draft) for grid, _ in progress.part(0.3, 0.5).each(grids) for draft in drafts_in(grid)]
    if not drafts:
        raise refusal(
            "no-model",
            f'{path.name} holds no model. A model sheet has "Term" in its first column, then "Coefficient" (or '
            '"Odds ratio", "Hazard ratio" or "Points"). The template shows each kind.',
            subject=path.name,
        )
    if len(drafts) > MOST_MODELS:
        raise refusal("too-many-models", f"{path.name} holds over {MOST_MODELS:,} models.", subject=path.name)
    found: dict[str, SheetModel] = {}
    for (grid, draft), _ in progress.part(0.5, 1).each(drafts):
        stated = draft.value("Name")
        name = stated.text if stated else path.stem if _UNNAMED_SHEET.fullmatch(grid.name) else grid.name
        if name.casefold() in found:
            raise refusal("same-model-name", f'{path.name} holds two models called "{name}". Rename one.', subject=name)
        place = f'{path.name}, sheet "{grid.name}"' if len(grids) > 1 else path.name
        read = _read(draft, name, path.name, place, answers or {})
        on_encoding = (finding.replace(choices=()) for finding in grid.findings)
        found[name.casefold()] = replace(read, findings=(*read.findings, *on_encoding))
    return list(found.values())


def read_models(path: Path, answers: Answers | None = None) -> tuple[Model, ...]:
    """Raises `InputError` at the first mistake, open question or failing worked example."""
    found = open_models(path, answers)
    raise_if_blocked(finding for each in found for finding in each.findings)
    return tuple(each.model for each in found if each.model)


def _read(draft: Draft, name: str, file: str, place: str, answers: Answers) -> SheetModel:
    def placed(finding: Finding) -> Finding:
        cell = f", cell {cell_name(*finding.cell)}" if finding.cell else ""
        return finding.replace(message=f"{place}{cell}: {finding.message}")

    reading = read_draft(draft, name, answers, f"{file}/{name}")
    return SheetModel(name, reading.model, tuple(map(placed, reading.findings)), draft, file, place)


def grid_of(rows: Iterable[Row]) -> Grid:
    """Rows in memory, to be read exactly as a file's would be."""
    listed = list(rows)
    width = max(map(len, listed), default=0)
    padded = tuple(
        (*(v if isinstance(v, str) else float(v) for v in row), *[""] * (width - len(row))) for row in listed
    )
    return Grid("", "", padded)


def write_models(models: Sequence[Model], path: Path) -> None:
    """As CSV or as a workbook, by the file's ending."""
    if path.suffix.lower() == ".csv":
        write_csv(path, grid_of(row for model in models for row in model_rows(model)).rows, for_excel=True)
    elif path.suffix.lower() == ".xlsx":
        with new_workbook(path) as workbook:
            for model in models:
                write_sections(add_sheet(workbook, model.name.lstrip("#'[]*?:/\\ ")), model_sections(model))
    else:
        message = f"{path.name} cannot hold a model sheet. Give it the ending .xlsx or .csv."
        raise InputError(Finding(code="bad-ending", severity="error", message=message, subject=path.name))


def write_sections(sheet: "Worksheet", sections: Iterable[Section], first_row: int = 1) -> None:
    from openpyxl.styles import Alignment, PatternFill

    bold, shade, left = font(bold=True), PatternFill("solid", fgColor="E1EEFB"), Alignment(horizontal="left")
    widest = 2
    for section in sections:
        written = write_rows(sheet, section.rows, first_row)
        for cell in (cell for cells in written for cell in cells):
            cell.alignment = left
        for cell in written[0] if section.headed else [cells[0] for cells in written]:
            cell.font, cell.fill = bold, shade
        first_row += len(written) + 1
        widest = max(widest, *map(len, written))
    for column in range(widest):
        sheet.column_dimensions[column_letters(column)].width = (40, 26)[column] if column < 2 else 18
