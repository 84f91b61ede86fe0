"""A table of patients in memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal, TypeAlias

import numpy as np

from ..core.arrays import Bools, Categories, Ints, Values
from ..core.duration import TimeUnit
from ..core.findings import Finding
from ..core.frozen import Frozen
from .cells import cell_text, from_days

ColumnKind: TypeAlias = Literal["number", "text", "date"]


class Fingerprint(Frozen):
    path: str
    sha256: str


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: ColumnKind
    values: Values
    """Dates are days since 1970-01-01."""
    label: str = ""
    findings: tuple[Finding, ...] = ()
    """They stop an analysis only if it uses this column."""
    read_as_missing: Mapping[str, int] = field(default_factory=dict)
    """How often each spelling, such as "?" or "" for a blank, was read as missing in the column's own sheet."""
    suspects: Mapping[float, str] = field(default_factory=dict)
    """Values that look like codes for "not known", each with the key of the finding that points it out."""
    written: Callable[[int], str] | None = field(default=None, repr=False)
    """One patient's cell as the file has it."""
    flagged: Bools | None = None
    """The patients that an open question or warning is about."""
    value_labels: Mapping[float, str] = field(default_factory=dict)
    """What the file's labels, or a key in the heading, say that each code means."""
    time_unit: TimeUnit | None = None
    """Known where the file holds durations."""
    imputed: tuple[Values, ...] = ()
    """Its values in each imputation that the file stacks, if they differ. `values` are then missing there."""
    doubt: Finding | None = None
    """What was assumed of it, as the question to ask if it is to be an outcome."""
    reread: "Callable[[str, Ints], Column] | None" = field(default=None, repr=False)
    """Reads some of its rows as a column of their own, under a new name."""

    def __getstate__(self) -> dict[str, object]:
        """A copy for a worker process goes without the cells as they were written, which only the screen needs."""
        return {**self.__dict__, "written": None, "reread": None}

    def take(self, rows: Ints) -> "Column":
        """These rows, with a missing value for each -1."""
        values, *imputed = _taken((self.values, *self.imputed), rows)
        written, reread = self.written, self.reread
        return replace(
            self,
            values=values,
            imputed=tuple(imputed),
            flagged=None if self.flagged is None else np.append(self.flagged, False)[rows],
            written=lambda row: written(rows[row]) if written and rows[row] >= 0 else "",
            reread=(lambda name, chosen: reread(name, rows[chosen])) if reread else None,
        )

    def text(self, row: int) -> str:
        """One patient's value as it was understood. Empty if it is missing."""
        if isinstance(self.values, Categories):
            code = self.values.codes[row]
            return self.values.levels[code] if code >= 0 else ""
        value = float(self.values[row])
        return cell_text(from_days(value) if self.kind == "date" else value)


def _taken(copies: Sequence[Values], rows: Ints) -> list[Values]:
    """Categories keep the levels that any of the copies still has."""
    if not isinstance(copies[0], Categories):
        return [np.append(values, np.nan)[rows] for values in copies if not isinstance(values, Categories)]
    levels = copies[0].levels
    codes = [np.append(values.codes, np.int32(-1))[rows] for values in copies if isinstance(values, Categories)]
    used = np.bincount(np.concatenate(codes) + 1, minlength=len(levels) + 1)[1:] > 0
    renumbered, kept = np.append(np.cumsum(used) - 1, -1).astype(np.int32), tuple(compress(levels, used))
    return [Categories(renumbered[each], kept) for each in codes]


@dataclass(frozen=True, eq=False)
class RowsLeftOut:
    reason: str
    row_numbers: Ints


@dataclass(frozen=True)
class Layout:
    """How the file was read, whether that was found or given."""

    sheet: str = ""
    header_row: int = 1
    delimiter: str = ""
    """Empty unless it is a text file."""
    decimal: str = ""
    identifier: str = ""
    centre: str = ""
    """The column within whose values the identifier is unique, if it is not so throughout."""
    visits: tuple[tuple[str, str], ...] = ()
    """Where patients have several rows: each visit's column and value."""
    columns: tuple[tuple[str, ColumnKind], ...] = ()
    """The sheet's own, before any are joined or spread."""
    top_rows: tuple[str, ...] = field(default=(), repr=False)
    """How each of the sheet's first rows begins, for choosing the header."""


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    row_numbers: Ints
    """Each patient's row as a spreadsheet shows it, from 1."""
    fingerprints: tuple[Fingerprint, ...] = ()
    left_out: tuple[RowsLeftOut, ...] = ()
    findings: tuple[Finding, ...] = ()
    """About the table as a whole: a question or an error here stops any analysis of it."""
    footnotes: tuple[str, ...] = ()
    """To stand under every result."""
    layout: Layout = Layout()
    joined: tuple["Table", ...] = ()
    """The tables whose columns were added, each with its own rows left out."""

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def imputations(self) -> int:
        """How many the file stacks."""
        return max((len(column.imputed) for column in self.columns), default=0)

    def imputation(self, number: int) -> "Table":
        """As completed by one of them, from 0."""
        completed = (replace(each, values=each.imputed[number]) if each.imputed else each for each in self.columns)
        return replace(self, columns=tuple(completed))

    def take(self, rows: Ints, reason: str) -> "Table":
        """These rows, with the rest left out for this reason."""
        others = np.delete(self.row_numbers, rows)
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            row_numbers=self.row_numbers[rows],
            left_out=(*self.left_out, RowsLeftOut(reason, others)) if len(others) else self.left_out,
        )

    def with_layout(self, **changes: Any) -> "Table":
        return replace(self, layout=replace(self.layout, **changes))

    def find(self, name: str) -> Column | None:
        """The column of this name, whatever the letter case."""
        alike = [column for column in self.columns if column.name.casefold() == name.strip().casefold()]
        return next((column for column in alike if column.name == name), alike[0] if alike else None)
