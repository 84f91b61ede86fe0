"""Finding the table in a summary sheet."""

from dataclasses import dataclass
from pathlib import Path

from ...core.findings import Answers, Choice, Finding, InputError, refusal
from ...core.lazy import lazy
from ...core.progress import Progress
from ...data.cells import cell_name
from ...data.grid import Grid, read_grids
from .headings import COUNT_ROLES, COVARIATE, IGNORED, is_role, measure_of, pair_of, role_label, roles_of
from .options import SummarySource

MOST_ROWS = 5000
MOST_COLUMNS = 300
_ROWS_SEARCHED = 30


@dataclass(frozen=True)
class Layout:
    grid: Grid
    header_row: int
    headings: tuple[str, ...]
    roles: tuple[str, ...]

    @lazy
    def rows(self) -> list[int]:
        """Those under the headings that hold something."""
        grid, columns = self.grid, range(len(self.headings))
        return [row for row in range(self.header_row + 1, len(grid.rows)) if any(grid.text(row, c) for c in columns)]

    @lazy
    def gives_counts(self) -> bool:
        """Whether columns headed just "observed" and "expected" hold events rather than risks."""
        columns = [column for column, role in enumerate(self.roles) if role in ("observed", "expected")]
        return any((self.grid.number(row, column) or 0) > 1 for column in columns for row in self.rows)

    def fault(self, row: int, column: int, problem: str) -> InputError:
        heading = f" ({self.headings[column]})" if self.headings[column] and row != self.header_row else ""
        message = f"Cell {cell_name(row, column)}{heading} of {self.grid.file} {problem}"
        return InputError(
            Finding(code="summary-cell", severity="error", message=message, subject=self.grid.file, cell=(row, column))
        )

    def check(self) -> None:
        file, seen = self.grid.file, dict[object, str]()
        for column, (heading, role) in enumerate(zip(self.headings, self.roles, strict=True)):
            meaning = heading.casefold() if role == COVARIATE else frozenset(pair_of(role) or [role])
            if role != IGNORED and meaning in seen:
                problem = f'"{heading}", and so repeats "{seen[meaning]}" ({role_label(role)}). Rename or remove one.'
                raise self.fault(self.header_row, column, f"is headed {problem}")
            seen[meaning] = heading
        last = max((column for column, heading in enumerate(self.headings) if heading), default=0)
        for heading, role in zip(self.headings, self.roles, strict=True):
            if not is_role(role):
                raise refusal("unknown-role", f'"{heading}" is matched to "{role}", which no summary sheet holds.')
        for column in range(last + 1, len(self.headings)):
            if stray := next((row for row in self.rows if self.grid.text(row, column)), None):
                raise self.fault(stray, column, "is under no heading. Head its column, or see if the row has slipped.")
        if not any(measure_of(role) or role.startswith("expected") for role in self.roles):
            raise refusal(
                "no-measures",
                f"No column of {file} is known to hold a measure. Head them as in the template (study, c, se_c, slope, "
                "se_slope, oe, se_oe), or match them on the Summaries page.",
                subject=file,
            )
        if not self.rows:
            raise refusal("no-studies", f"{file} has headings but no studies. Give each study a row.", subject=file)


def read_layout(source: SummarySource, answers: Answers, progress: Progress) -> Layout:
    grids = read_grids(Path(source.path), progress, answers)
    layouts = {grid.name: _layout(grid, source) for grid in grids}
    likely = [name for name, layout in layouts.items() if _known(layout.roles) > 1] or list(layouts)
    question = Finding(
        code="summary-sheet",
        severity="question",
        message=f"Which sheet of {grids[0].file} holds the studies to pool?",
        subject=grids[0].file,
        choices=tuple(Choice(value=name, label=name) for name in likely),
    )
    name = source.sheet or (likely[0] if len(likely) == 1 else answers.get(question.key))
    if name is None or name not in layouts:
        raise InputError(question)
    layout = layouts[name]
    if len(layout.grid.rows) - layout.header_row - 1 > MOST_ROWS or len(layout.headings) > MOST_COLUMNS:
        raise refusal(
            "summary-too-large",
            f"{layout.grid.file} has over {MOST_ROWS:,} rows or {MOST_COLUMNS} columns. A summary sheet has one row "
            "for each study: to use a file of patients, validate a model on it.",
            subject=layout.grid.file,
        )
    return layout


def _known(roles: tuple[str, ...]) -> int:
    return sum(bool(measure_of(role)) or role in ("study", *COUNT_ROLES) for role in set(roles))


def _layout(grid: Grid, source: SummarySource) -> Layout:
    """The headings are the first row that names a measure, or else the first that is mostly filled."""
    width = min(len(grid.rows[0]), MOST_COLUMNS + 1)
    top = [tuple(grid.text(row, c) for c in range(width)) for row in range(min(len(grid.rows), _ROWS_SEARCHED))]
    filled = [sum(map(bool, cells)) for cells in top]
    named = (row for row, cells in enumerate(top) if _known(roles_of(cells, {})) > 1)
    row = next(named, next(row for row, count in enumerate(filled) if count > max(filled) / 2 or not max(filled)))
    roles = list(roles_of(top[row], source.columns))
    first = next((column for column, heading in enumerate(top[row]) if heading), 0)
    worded = any(cells[first] and grid.number(at, first) is None for at, cells in enumerate(top) if at > row)
    if "study" not in roles and roles[first] == COVARIATE and top[row][first] not in source.columns and worded:
        roles[first] = "study"
    return Layout(grid, row, top[row], tuple(roles))
