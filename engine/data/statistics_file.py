"""SPSS, Stata and SAS files, with their labels."""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core.progress import Progress
from .cells import Cell
from .display_formats import Converter, converter_for
from .encodings import assumed_encoding, encoding_finding, undecodable, unicode_form
from .formats import Format, damaged, label_catalogue
from .limits import MOST_UNPACKED_CELLS, check_size
from .raw import ColumnBuilder, RawColumn, RawSheet

_BLOCK_ROWS = 5_000
_SAMPLED_TEXTS = 1_000


class _WatchedFile(io.BufferedReader):
    """The library's calls for bytes are the only moments at which it can report, stop or let the window run."""

    def __init__(self, path: Path, progress: Progress) -> None:
        super().__init__(io.FileIO(path))
        self._progress = progress
        self._size = path.stat().st_size
        self._calls = 0
        self._stopped = False

    def read(self, size: int | None = -1) -> bytes:
        self._calls += 1
        if self._calls % 200 == 0 and not self._stopped:
            self._stopped = True  # It stays so if the report raises.
            self._progress.report(min(self.tell() / self._size, 1))
            self._stopped = False
        return b"" if self._stopped else super().read(size)


def read_statistics_file(path: Path, kind: Format, encoding: str, progress: Progress) -> RawSheet:
    """`encoding` is the user's choice, if any, for a file that is not Unicode and does not state its own."""
    if _states_encoding(path, kind):
        return _sheet(path, kind, "", progress)
    # In Latin-1 each byte is one letter, so the bytes can be had back and decoded as a text file's are.
    sheet = _sheet(path, kind, "ISO-8859-1", progress)
    texts = (text for column in sheet.columns for text in (column.label, *column.value_labels.values(), *column.cells))
    foreign = [text.encode("latin-1") for text in texts if isinstance(text, str) and not text.isascii()]
    unicode = unicode_form(b"\n".join(foreign[:_SAMPLED_TEXTS])) if foreign else ""
    used = unicode or assumed_encoding(encoding)
    try:
        columns = tuple(_decoded(column, used) for column in sheet.columns) if foreign else sheet.columns
    except UnicodeError as error:
        raise undecodable(path.name, encoding) from error
    findings = (encoding_finding(path.name, encoding, foreign[0].decode(used)),) if foreign and not unicode else ()
    return replace(sheet, columns=columns, findings=findings)


def _states_encoding(path: Path, kind: Format) -> bool:
    """SAS transport files never do, and Stata's files do from its version 14, whose format is 118."""
    if kind != "dta":
        return kind != "xpt"
    with path.open("rb") as file:
        return bool(re.match(rb"<stata_dta><header><release>(?!117)", file.read(64)))


def _decoded(column: RawColumn, encoding: str) -> RawColumn:
    def decode(text: str) -> str:
        return text.encode("latin-1").decode(encoding)

    return replace(
        column,
        cells=tuple(decode(cell) if isinstance(cell, str) else cell for cell in column.cells),
        label=decode(column.label),
        value_labels={code: decode(label) for code, label in column.value_labels.items()},
    )


def _sheet(path: Path, kind: Format, encoding: str, progress: Progress) -> RawSheet:
    _, about = _read(path, kind, progress.part(0, 0.01), encoding=encoding or None, metadataonly=True)
    check_size(path.name, about.number_rows or 0, about.number_columns, MOST_UNPACKED_CELLS)
    # Some formats do not state their length.
    enough = 0 if about.number_rows else MOST_UNPACKED_CELLS // max(about.number_columns, 1) + 1
    values, about = _read(path, kind, progress.part(0.01, 0.8), encoding=encoding or None, row_limit=enough)
    rows = max(map(len, values.values()), default=0)
    check_size(path.name, rows, len(values), MOST_UNPACKED_CELLS)
    labels = _value_labels(path, kind, about)
    columns = [
        replace(
            _column(name, values.pop(name), converter_for(kind, about.original_variable_types[name] or ""), share),
            label=about.column_names_to_labels.get(name) or "",
            value_labels=labels.get(name, {}),
        )
        for name, share in progress.part(0.8, 1).each(list(values))
    ]
    return RawSheet("", tuple(columns), np.full(rows + 1, len(columns)), named=True)


def _read(path: Path, kind: Format, progress: Progress, **options: Any) -> tuple[dict[str, Any], Any]:
    import pyreadstat

    read = getattr(pyreadstat, "read_xport" if kind == "xpt" else f"read_{kind}")
    with _WatchedFile(path, progress) as file:
        try:
            # The library knows only some formats of dates, and drops the days of a duration.
            values, about = read(file, output_format="dict", disable_datetime_conversion=True, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
            progress.check()
            raise damaged(path.name) from error
    progress.check()
    return values, about


def _value_labels(path: Path, kind: Format, about: Any) -> dict[str, dict[Any, str]]:
    import pyreadstat

    sets = about.value_labels
    if kind == "sas7bdat" and (catalogue := label_catalogue(path)):
        try:
            sets = pyreadstat.read_sas7bcat(catalogue, output_format="dict")[1].value_labels
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            raise damaged(catalogue.name) from error
    return {name: sets.get(label_set, {}) for name, label_set in about.variable_to_label.items()}


def _column(name: str, values: Any, converter: Converter | None, progress: Progress) -> RawColumn:
    builder = ColumnBuilder(dot_is_decimal=True)
    builder.add([name])
    for start in range(0, len(values), _BLOCK_ROWS):
        progress.check()
        # NaN is the one value that differs from itself.
        cells = ["" if cell is None or cell != cell else cell for cell in values[start : start + _BLOCK_ROWS]]
        builder.add([_converted(cell, converter) for cell in cells] if converter else cells)
    return builder.finish()


def _converted(cell: str | float, converter: Converter) -> Cell:
    """A number that is beyond any date stays a number, to be asked about."""
    try:
        return cell if isinstance(cell, str) else converter(cell)
    except (OverflowError, ValueError):
        return cell
