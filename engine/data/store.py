"""Reads each file once, and again when it changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import RLock

from ..core.findings import Answers, refusal
from ..core.held_files import held_file
from ..core.progress import Progress
from .combining import Main
from .encodings import ENCODING, chosen_encoding
from .formats import explaining_failure, fingerprint, is_open_elsewhere
from .joins import joined_suffix, with_joined
from .limits import MOST_CELLS
from .patients import one_row_each
from .raw import RawSheet
from .reading import read_sheets
from .remarks import Remarks
from .sheet_table import read_table, sheets_with_tables
from .spec import Join, TableSpec
from .stacked import unstacked
from .table import Fingerprint, Table
from .weights import unweighted

_READING_SHARE = 0.85
_ON_THE_CELLS = set(TableSpec.model_fields) - {"first_row_only", "order_by", "visit", "combination"}


@dataclass(frozen=True, eq=False)
class _File:
    stamp: tuple[int, ...]
    read_with: tuple[str, str]
    """The delimiter and the encoding."""
    fingerprint: Fingerprint
    sheets: tuple[RawSheet, ...]
    tables: dict[str, tuple[object, Table]] = field(default_factory=dict)
    """The latest table of each sheet, with all that it was made from."""
    records: dict[str, tuple[object, Table]] = field(default_factory=dict)
    """The same before its rows were chosen, so that another choice takes no new reading of the columns."""

    @property
    def cells(self) -> int:
        return sum(len(sheet) * len(sheet.columns) for sheet in self.sheets)


class TableStore:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._files: dict[str, _File] = {}
        self._lock = RLock()

    def load(self, spec: TableSpec, answers: Answers, progress: Progress) -> Table:
        """Raises `InputError` only if a file cannot be read. Questions are in the table's and columns' findings.

        The same object comes back for as long as the files, the spec and the answers about them stay the same.
        """
        with self._turn(progress), explaining_failure(spec.file_name):
            specs = list(_with_joined_specs(spec))
            files = [self._file(each, answers, share) for each, share in progress.part(0, _READING_SHARE).each(specs)]
            names = {ENCODING, *(each.file_name for each in specs)}
            relevant = {key: value for key, value in answers.items() if any(name in key for name in names)}
            recipe = (spec, relevant, [file.stamp for file in files])
            latest = files[0].tables
            if spec.sheet not in latest or latest[spec.sheet][0] != recipe:
                latest.pop(spec.sheet, None)
                latest[spec.sheet] = recipe, self._build(spec, relevant, progress.part(_READING_SHARE, 1))
            progress.report(1)
            return latest[spec.sheet][1]

    def sheet_names(self, spec: TableSpec, answers: Answers, progress: Progress) -> tuple[str, ...]:
        """The file's sheets that could hold patients. A file without sheets has one, called ""."""
        with self._turn(progress):
            return tuple(sheet.name for sheet in sheets_with_tables(self._file(spec, answers, progress).sheets))

    @contextmanager
    def _turn(self, progress: Progress) -> Iterator[None]:
        while not self._lock.acquire(timeout=0.05):
            progress.check()
        try:
            with progress.watching():
                yield
        finally:
            self._lock.release()

    def _file(self, spec: TableSpec, answers: Answers, progress: Progress) -> _File:
        path = Path(spec.path)
        file = self._files.pop(spec.path, None)
        stamp, read_with = _stamp(path), (spec.delimiter, chosen_encoding(path.name, answers))
        if file is None or (file.stamp, file.read_with) != (stamp, read_with):
            file = None  # Its memory is free for the new reading.
            sheets = read_sheets(path, progress.part(0, 0.96, f"Reading {spec.file_name}"), *read_with)
            file = _File(stamp, read_with, fingerprint(path, progress.part(0.96, 1)), sheets)
            if _stamp(path) != stamp:
                message = f"{spec.file_name} changed while it was being read. Wait until it is saved, and try again."
                raise refusal("file-changing", message, subject=spec.file_name)
        # The files are in order of use, and the stalest make room.
        while self._files and sum(other.cells for other in self._files.values()) + file.cells > MOST_CELLS:
            del self._files[next(iter(self._files))]
        self._files[spec.path] = file
        return file

    def _build(self, spec: TableSpec, answers: Answers, progress: Progress, main: Main | None = None) -> Table:
        file = self._file(spec, answers, progress.silent())
        own = 1 / (1 + len(spec.joins))
        recipe = (spec.model_dump(include=_ON_THE_CELLS), answers)
        if spec.sheet not in file.records or file.records[spec.sheet][0] != recipe:
            file.records.pop(spec.sheet, None)
            file.records[spec.sheet] = recipe, read_table(file.sheets, spec, answers, progress.part(0, own))
        table = file.records[spec.sheet][1]
        remarks = Remarks(spec.file_name, answers, list(table.findings))
        if is_open_elsewhere(Path(spec.path)):
            message = f"{spec.file_name} seems to be open in Excel or LibreOffice. Only what has been saved is read."
            remarks.tell("file-open", "note", message)
        table = replace(table, fingerprints=(file.fingerprint,), findings=tuple(remarks.findings))
        table = one_row_each(unstacked(table, answers), spec, answers, main)
        for join, share in progress.part(own, 1).each(spec.joins):
            other = self._build(_inheriting(spec, table, join), answers, share, Main(table, join.key))
            table = with_joined(table, other, join)
        return table if main else unweighted(table, answers)


def _stamp(path: Path) -> tuple[int, ...]:
    if held_file(path):
        return ()
    with explaining_failure(path.name):
        status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _with_joined_specs(spec: TableSpec) -> Iterator[TableSpec]:
    yield spec
    for join in spec.joins:
        yield from _with_joined_specs(join.table)


def _inheriting(spec: TableSpec, table: Table, join: Join) -> TableSpec:
    """The joined table's spec, with what the main one says about the columns that it brings."""
    inherited = (
        column.replace(name=column.name.removesuffix(joined_suffix(join)))
        for column in spec.columns
        if not table.find(column.name)
    )
    return join.table.replace(columns=(*inherited, *join.table.columns), study_column=table.layout.centre)
