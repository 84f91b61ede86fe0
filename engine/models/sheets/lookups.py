"""Points tables, risk tables, a tree's leaves, risk groups and recalibrations."""

import re
from collections.abc import Sequence

from ...core.findings import InputError
from ..bands import MOST_BANDS, band_conditions
from ..model import RiskGroup
from ..parts import Link, PointsTable, Recalibration, RiskRow
from .cells import Cell, Remarks, plain
from .layout import Block

LINK_LABELS: dict[Link, str] = {"logit": "log odds", "cloglog": "log-log"}
SPLINE_HEADINGS = ("Knots", "Spline coefficients")
_LINKS: dict[str, Link] = {plain(words): link for link, label in LINK_LABELS.items() for words in (link, label)}


def _bands(expression: str, cells: Sequence[Cell]) -> tuple[str, ...]:
    for cell in cells:
        if not cell:
            raise cell.error("A band is missing here.")
        if re.fullmatch(r"\d{4}-\d\d-\d\d|\d\d?-[A-Z][a-z]{2}|[A-Z][a-z]{2}-\d\d", cell.text):
            raise cell.error('The spreadsheet has turned this band into a date. Type it with "to", as in 1 to 3.')
    bands = tuple(cell.text for cell in cells)
    try:
        band_conditions(expression, bands)
    except InputError as error:
        at_fault = next((cell for cell in reversed(cells) if cell.text == error.finding.subject), cells[0])
        raise at_fault.error(error.finding.message) from error
    return bands


def _variable_bands(subject: Cell, cells: Sequence[Cell], remarks: Remarks) -> tuple[str, ...]:
    bands = _bands(subject.formula(), cells)
    remarks.formulas += [c.part(text) for c, text in zip(cells, band_conditions(subject.text, bands), strict=True)]
    exact = [cell for cell in cells if re.fullmatch(r"\d+", cell.text)]
    if len(exact) > 1 and len(exact) < len(cells) and abs(exact[1].number() - exact[0].number()) > 1:
        raise exact[0].error(
            f"A bare {exact[0].text} means that value alone. Write ≥{exact[0].text} for a band that starts there, "
            f'or "exactly {exact[0].text}".'
        )
    return bands


def _no_further_numbers(rows: Sequence[Sequence[Cell]], width: int) -> None:
    if stray := next((cell for row in rows for cell in row[width:] if cell.is_numeric), None):
        raise stray.error(f"{stray.quoted} stands under no heading. A decimal comma may have split a number in two.")


def read_points_table(block: Block, remarks: Remarks) -> PointsTable:
    rows, *others = [cell for cell in block.header[1:] if cell and plain(cell.text) != "by"] or [block.header[1]]
    columns = others[0] if others and plain(others[0].text) != "points" else None
    body, column_bands = block.rows, tuple[str, ...]()
    if columns:
        top, *body = block.rows
        width = max(place for place, cell in enumerate(top) if cell)
        if top[0] or not width or not body:
            raise top[0].error(f"Leave this cell empty. Bands of {columns.text} go beside it.")
        column_bands = _variable_bands(columns, top[1 : width + 1], remarks)
    width = len(column_bands) or 1
    _no_further_numbers(body, width + 1)
    return PointsTable(
        rows=rows.formula(),
        row_bands=_variable_bands(rows, [row[0] for row in body], remarks),
        columns=columns.text if columns else "",
        column_bands=column_bands,
        points=tuple(tuple(0.0 if c.is_reference else c.number() for c in row[1 : width + 1]) for row in body),
    )


def risks_under(heading: Cell, cells: Sequence[Cell], remarks: Remarks) -> list[float]:
    in_percent = bool(re.search("%|percent", heading.text, re.IGNORECASE))
    unmarked = [cell for cell in cells if "%" not in cell.text]
    # A spreadsheet stores a cell that shows 12% as 0.12.
    if in_percent and unmarked and all(cell.estimate() <= 1 for cell in unmarked):
        last = unmarked[-1].text
        question = f"The heading says percent, but no risk is above 1. Does {last} mean {last}%?"
        choices = {"percent": "Yes, they are percentages", "proportions": "No, they are proportions"}
        in_percent = remarks.ask(heading, "percent-or-proportion", question, choices) != "proportions"
    return [cell.proportion(in_percent=in_percent) for cell in cells]


def _risk_column(block: Block, remarks: Remarks) -> list[float]:
    place = next(at for at, cell in enumerate(block.header) if at and re.match("(from )?risk", plain(cell.text)))
    _no_further_numbers(block.rows, max(at for at, cell in enumerate(block.header) if cell) + 1)
    return risks_under(block.header[place], [row[place] for row in block.rows], remarks)


def read_risks(block: Block, remarks: Remarks) -> tuple[RiskRow, ...]:
    cells = [row[0] for row in block.rows]
    if block.kind == "leaves":
        if not 2 <= len(cells) <= MOST_BANDS:
            raise cells[-1].error(f"A tree has from 2 to {MOST_BANDS} leaves.")
        whens = tuple(remarks.formula(cell) for cell in cells)
    else:
        whens = _bands("points", cells)
        if any('"' in condition or "(" in condition for condition in band_conditions("points", whens)):
            wordy = next((cell for cell in cells if not cell.is_numeric), cells[0])
            raise wordy.error(f"{wordy.quoted} is not a number of points or a band, such as 3, 4-6 or >8.")
    return tuple(RiskRow(when=when, risk=risk) for when, risk in zip(whens, _risk_column(block, remarks), strict=True))


def read_groups(block: Block, remarks: Remarks) -> tuple[RiskGroup, ...]:
    groups: list[RiskGroup] = []
    for (name, *_), lowest in zip(block.rows, _risk_column(block, remarks), strict=True):
        if not name:
            raise name.error("This risk group needs a name.")
        if (lowest <= groups[-1].lowest) if groups else lowest:
            raise name.error("List the risk groups from the lowest, which starts at 0%, to the highest.")
        groups.append(RiskGroup(name=name.text, lowest=lowest))
    return tuple(groups)


def read_recalibrations(block: Block) -> tuple[Recalibration, ...]:
    if [plain(cell.text) for cell in block.header[1:3]] != ["intercept", "slope"]:
        raise block.header[1].error('The headings here are "Recalibration", "Intercept" and "Slope".')
    bent = [plain(cell.text) for cell in block.header[3:5]] == list(map(plain, SPLINE_HEADINGS))
    _no_further_numbers(block.rows, 5 if bent else 3)
    steps = []
    for link, a, b, *others in block.rows:
        step = Recalibration(
            link=link.choice(_LINKS, [*LINK_LABELS.values()]), intercept=a.estimate(), slope=b.estimate()
        )
        steps.append(_with_spline(step, *others[:2]) if bent and any(others[:2]) else step)
    return tuple(steps)


def _with_spline(step: Recalibration, knots: Cell, coefficients: Cell) -> Recalibration:
    places, values = (
        [cell.part(text).number() for text in cell.text.split(";")] if cell.stored is None else [cell.stored]
        for cell in (knots, coefficients)
    )
    if len(places) < 3 or places != sorted(set(places)):
        raise knots.error("Give at least three knots, from the lowest, as in -3.1; -2; -0.4.")
    if len(values) != len(places) - 2:
        raise coefficients.error(f"With {len(places)} knots there are {len(places) - 2} of these, with ; between them.")
    return step.replace(knots=places, spline_coefficients=values)
