"""Results to cells, and cells to the text that is printed."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..analysis.performance import BY_CONSTRUCTION, Key, Measured, Performance
from ..core.estimate import Estimate, Result
from ..core.measures import describe
from .document import Absent, Cell, Label, Number, Table

DASH = "–"
VARIANT_NAMES = {
    "original": "Original",
    "intercept": "Intercept updated",
    "intercept_slope": "Intercept and slope updated",
    "flexible": "Flexibly recalibrated",
    "refit": "Refitted",
}

_COUNT_OF = re.compile(r"(.*? )(\d[\d,]*)( of \d.*)")
_MOST_ALIKE = 3


def number_cell(result: Result | None, decimals: int = 2, percent: bool = False) -> Number | Absent:
    if not isinstance(result, Estimate):
        return Absent(result.reason if result else "")
    interval = None if result.lower is None or result.upper is None else (result.lower, result.upper)
    return Number(result.value, decimals, interval, percent, result.note)


def result_cell(result: Result | None, measure: str) -> Number | Absent:
    """With the decimals that the catalogue gives this measure."""
    described = describe(measure)
    return number_cell(result, described.decimals, described.percent)


def value_cell(value: float | None, measure: str) -> Number | Absent:
    return result_cell(None if value is None else Estimate(value=value), measure)


def measured_cell(measured: Measured | None) -> Number | Absent:
    if measured is None:
        return Absent()
    if measured.by_construction and isinstance(measured.result, Estimate):
        return result_cell(Estimate(value=measured.result.value, note=BY_CONSTRUCTION), measured.measure)
    return result_cell(measured.result, measured.measure)


def performance_cell(performance: Performance | None, measure: str, threshold: float | None = None) -> Number | Absent:
    return measured_cell(performance.find(measure, threshold) if performance else None)


def events_cell(events: int | None) -> Cell:
    return Absent("Withheld, as there are too few patients.") if events is None else events


def p_value_cell(p_value: float) -> Cell:
    return "<0.001" if p_value < 0.001 else Number(p_value, 3)


def measure_label(measure: str, suffix: str = "") -> Label:
    described = describe(measure)
    return Label(f"{described.label} {suffix}".strip(), described.help)


def percent_text(share: float) -> str:
    """A level or threshold, as the user gave it."""
    return f"{100 * share:.10g}%"


def decimals_for(results: Iterable[Result]) -> int:
    """Enough to show the smallest standard error to two figures, whatever the unit."""
    errors = [each.se for each in results if isinstance(each, Estimate) and each.se and math.isfinite(each.se)]
    return min(max(1 - math.floor(math.log10(min(errors, default=1))), 2), 10)


def measures_present(measures: Iterable[str], performances: Sequence[Performance]) -> list[str]:
    return [name for name in measures if any(one.find(name) for one in performances)]


def pair_title(key: Key) -> str:
    return f"{key.model} in {key.dataset}"


def interval_label(level: float, kind: str = "CI") -> str:
    """`95% CI`, or with another kind `80% prediction interval`."""
    return f"{percent_text(level)} {kind}"


def number_text(value: float, decimals: int = 2, percent: bool = False) -> str:
    """`decimals` counts places of the stored value, so 0.1234 to 3 decimals is `12.3%`."""
    if math.isnan(value):
        return DASH
    shown, places = (100 * value, max(decimals - 2, 0)) if percent else (value, decimals)
    if math.isinf(shown):
        digits = "∞"
    else:
        digits = f"{abs(shown):.2e}" if abs(shown) >= 1e9 else f"{abs(shown):,.{places}f}"
    sign = "−" if shown < 0 and digits.strip("0.,") else ""
    return f"{sign}{digits}{'%' if percent else ''}"


def interval_text(number: Number) -> str:
    return " to ".join(number_text(limit, number.decimals, number.percent) for limit in number.interval or ())


def cell_text(cell: Cell) -> str:
    match cell:
        case str():
            return cell
        case Label():
            return cell.text
        case Absent():
            return DASH
        case Number():
            value = number_text(cell.value, cell.decimals, cell.percent)
            beside = interval_text(cell) if cell.share is None else number_text(cell.share, 3, percent=True)
            return f"{value} ({beside})" if beside else value
        case _:
            return f"{cell:,}"


def cell_note(cell: Cell) -> str:
    return cell.reason if isinstance(cell, Absent) else cell.note if isinstance(cell, Number) else ""


@dataclass(frozen=True)
class PrintedCell:
    text: str
    mark: str = ""
    """Its footnote's letter."""
    help: str = ""
    """Its help tip, or its footnote."""


@dataclass(frozen=True)
class PrintedTable:
    """A table as text, the same on the screen, on the clipboard and in the reports."""

    header: tuple[PrintedCell, ...]
    rows: tuple[tuple[PrintedCell, ...], ...]
    numeric: tuple[bool, ...]
    """For each column, whether it holds numbers."""
    footnotes: tuple[tuple[str, str], ...]
    """Each letter and its text. Those on the whole table come last, with no letter."""


def printed(table: Table) -> PrintedTable:
    marks: dict[str, str] = {}
    footnotes = _merged(cell_note(cell) for row in table.rows for cell in row)

    def print_cell(cell: Cell) -> PrintedCell:
        note = cell_note(cell)
        mark = marks.setdefault(footnotes[note], _letters(len(marks))) if note else ""
        return PrintedCell(cell_text(cell), mark, cell.help if isinstance(cell, Label) else note)

    rows = tuple(tuple(map(print_cell, row)) for row in table.rows)
    return PrintedTable(
        header=tuple(map(print_cell, table.header)),
        rows=rows,
        numeric=tuple(_holds_numbers(table.rows, column) for column in range(len(table.header))),
        footnotes=(*((mark, note) for note, mark in marks.items()), *(("", note) for note in table.footnotes)),
    )


def _merged(notes: Iterable[str]) -> dict[str, str]:
    """Each note's footnote. Many that differ only in a count share one, which gives the count's range."""
    alike: dict[tuple[str, str], dict[str, int]] = {}
    footnotes = {note: note for note in notes}
    for note in footnotes:
        if found := _COUNT_OF.fullmatch(note):
            alike.setdefault((found[1], found[3]), {})[note] = int(found[2].replace(",", ""))
    for (before, after), counts in alike.items():
        if len(counts) > _MOST_ALIKE:
            footnotes |= dict.fromkeys(counts, f"{before}{min(counts.values()):,} to {max(counts.values()):,}{after}")
    return footnotes


def follows_numbers(numeric: Sequence[bool], column: int) -> bool:
    """Such a column of words is indented, or it would touch the numbers to its left."""
    return column > 0 and numeric[column - 1] and not numeric[column]


def is_heading(row: Sequence[object], header: Sequence[object]) -> bool:
    return len(row) == 1 < len(header)


def _holds_numbers(rows: Sequence[Sequence[Cell]], column: int) -> bool:
    cells = [row[column] for row in rows if column < len(row)]
    only_dashes = any(isinstance(cell, Absent) for cell in cells) and not any(
        cell for cell in cells if isinstance(cell, str | Label)
    )
    return only_dashes or any(isinstance(cell, int | Number) for cell in cells)


def _letters(position: int) -> str:
    """Letters, since a raised digit after a number reads as a power."""
    before, last = divmod(position, 26)
    return (_letters(before - 1) if before else "") + chr(ord("a") + last)
