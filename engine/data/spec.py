"""How one table of patients is to be read. Whatever is left empty is found from the file."""

from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import Any, Literal

from pydantic import Field

from ..core.duration import Duration
from ..core.frozen import Frozen
from .cells import cell_text
from .numbers import DecimalMark
from .table import ColumnKind


class ColumnSpec(Frozen):
    name: str
    kind: ColumnKind | None = None
    missing: tuple[str, ...] = ()
    """Codes that mean "not known" in this column, such as 999."""
    not_missing: tuple[str, ...] = ()
    """Words such as NA that are a real category here."""


class Join(Frozen):
    """Adds the columns of another table, whose `identifier` holds the same values as the column `key`."""

    table: "TableSpec"
    key: str


class Visit(Frozen):
    """Of each patient's rows, the one with this value in this column."""

    column: str
    value: str


class Period(Frozen):
    """The time around a patient's start in which values count. With None it ends, on that side, at the start."""

    start_column: str = ""
    """A date, which for a joined table may be the main table's. Empty for that of the patient's first row."""
    before: Duration | None = None
    after: Duration | None = None


class Combination(Frozen):
    """Makes one row of a patient's several. An answer about one column overrides `take`."""

    take: Literal["first", "last"] = "first"
    """Which of a column's recorded values."""
    period: Period | None = None
    """It goes by the dates in `TableSpec.order_by`."""
    test_column: str | None = None
    """In a table with a row for each result, it names the test. None finds it by its heading, and "" is none."""
    result_column: str = ""


class TableSpec(Frozen):
    path: str
    sheet: str = ""
    alias: str = ""
    """Stands for the file's name where two folders hold files of one name."""
    header_row: int | None = Field(default=None, ge=0)
    """From 1, as a spreadsheet shows it. 0 where the columns have no names."""
    delimiter: Literal["", ",", ";", "\t", "|", " "] = ""
    decimal: DecimalMark = ""
    date_order: Literal["", "dmy", "mdy"] = ""
    columns: tuple[ColumnSpec, ...] = ()
    identifier: str = ""
    """The column that tells patients apart."""
    first_row_only: bool = False
    order_by: str = ""
    """The date or number that says which of a patient's rows is the first. Empty for the file's order."""
    visit: Visit | None = None
    combination: Combination | None = None
    joins: tuple[Join, ...] = ()
    study_column: str = Field(default="", exclude=True)
    """That of its source, which sets it. Each study may number its own patients."""

    @property
    def file_name(self) -> str:
        # A Windows path splits at either slash, so a project gives the same name on every system.
        return self.alias or PureWindowsPath(self.path).name

    @property
    def name(self) -> str:
        """For messages and the subjects of findings. It has no folder, so answers survive a move."""
        return f"{self.file_name} [{self.sheet}]" if self.sheet else self.file_name

    def column(self, name: str) -> ColumnSpec:
        alike = (column for column in self.columns if column.name.casefold() == name.casefold())
        return next(alike, None) or ColumnSpec(name=name)

    def with_column(self, name: str, **changes: Any) -> "TableSpec":
        """Change how one column is read, be it this table's own or a joined one."""
        column = self.column(name)
        others = (other for other in self.columns if other != column)
        return self.replace(columns=(*others, column.replace(**changes)))

    def with_missing(self, name: str, code: float | str) -> "TableSpec":
        """Declare that a value in one column means "not known"."""
        return self.with_column(name, missing=tuple(dict.fromkeys((*self.column(name).missing, cell_text(code)))))

    def apart_from(self, others: Iterable["TableSpec"]) -> "TableSpec":
        """With an alias if another file has the same name, so that the two do not share answers."""
        known = {other.path: other for other in others}
        if self.path in known:
            return self.replace(alias=known[self.path].alias)
        taken = {other.file_name for other in known.values()}
        path = PureWindowsPath(self.path)
        names = (path.name, f"{path.parent.name}/{path.name}", f"{path.name} ({len(known) + 1})")
        name = next((name for name in names if name not in taken), self.path)
        return self.replace(alias="" if name == path.name else name)
