"""A look through a workbook for what its reader cannot tell: its true size, hidden rows and formulas with no value."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from pathlib import Path
from posixpath import normpath

import numpy as np

from ..core.findings import refusal
from ..core.progress import Progress
from .formats import damaged, password_protected
from .limits import MOST_COLUMNS, MOST_UNPACKED_BYTES, MOST_UNPACKED_CELLS, too_large

_CHUNK = 1 << 19
_BYTES_A_CELL = 100
_LONGEST_ROW_BYTES = 1 << 24
_MOST_INDEX_BYTES = 1 << 24
_WIDE_CELL = re.compile(rb' r="([A-Z]{2,})\d+"[^>/]*>\s*<[^/]')
_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>/]*>\s*<[^/]')
_FORMULA = re.compile(rb"<(?:\w+:)?c( [^>/]*)>\s*<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[^>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?")
_ANY_FORMULA = re.compile(rb"f[ >]")
_REFERENCE = re.compile(rb' r="([A-Z]+)(\d+)"')
_HIDDEN_ROW = re.compile(rb'row [^>]*hidden="(?:1|true)"')
_OPEN_FORMULA = re.compile(rb"<table:table-cell(?![^>]*value-type)[^>]*table:formula[^>]*(?:/>|></)")
_OPEN_PART = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[ />])([^>]*)>")
_OPEN_NAME = re.compile(rb'table:name="([^"]*)"')
# BIFF8's BOF of a worksheet, and a ROW whose flags have the bit 0x20 of a height of zero.
_OLD_SHEET_OR_HIDDEN_ROW = re.compile(
    rb"(\x09\x08\x10\x00\x00\x06\x10\x00)"
    rb"|\x08\x02\x10\x00.{3}\x00.[\x00\x01].{2}\x00\x00.{2}[ -?`-\x7f\xa0-\xbf\xe0-\xff]\x01",
    re.DOTALL,
)
_OPEN_REPEAT = re.compile(rb'repeated="(\d{1,12})"')


@dataclass
class SheetScan:
    rows: int = 0
    columns: int = 0
    is_open_document: bool = False
    has_hidden_rows: bool = False
    may_have_errors: bool = True
    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    """Rows and columns, from 0."""


def scan_workbook(path: Path, progress: Progress) -> dict[str, SheetScan]:
    """By sheet name. Refuses a workbook that would not fit in memory."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise too_large(path.name, f"more than {MOST_UNPACKED_BYTES // 10**6:,} MB when unpacked")
            if any(part.flag_bits & 1 for part in archive.infolist()):
                raise password_protected(path.name)
            if "xl/workbook.xml" in archive.namelist():
                return _scan_excel(path.name, archive, progress)
            if "content.xml" in archive.namelist() or "encrypted-package" in archive.namelist():
                return _scan_open_document(path.name, archive, progress)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, SyntaxError, ValueError, NotImplementedError) as error:
        raise damaged(path.name) from error
    raise refusal(
        "wrong-format",
        f"{path.name} is not a workbook but another kind of document or a zip archive. Save the table as .xlsx or CSV.",
        subject=path.name,
    )


def _scan_excel(name: str, archive: zipfile.ZipFile, progress: Progress) -> dict[str, SheetScan]:
    from defusedxml.ElementTree import fromstring

    book = _index(archive, "xl/workbook.xml")
    targets = {
        link.get("Id"): link.get("Target", "") for link in fromstring(_index(archive, "xl/_rels/workbook.xml.rels"))
    }
    sheets = [element for element in fromstring(book).iter() if element.tag.endswith("}sheet")]
    scans = {}
    for sheet, share in progress.each(sheets):
        target = targets[next((value for key, value in sheet.items() if key.endswith("}id")), None)]
        part = normpath(target[1:] if target.startswith("/") else f"xl/{target}")
        pieces = _whole_rows(archive, part, share)
        scans[sheet.get("name", "")] = _scan_sheet(pieces, awaits_calculation=b'fullCalcOnLoad="1"' in book)
        _check_extent(name, list(scans.values()))
    return scans


def _index(archive: zipfile.ZipFile, part: str) -> bytes:
    with archive.open(part) as file:
        return file.read(_MOST_INDEX_BYTES)


def _whole_rows(archive: zipfile.ZipFile, part: str, progress: Progress) -> Iterator[bytes]:
    size, rest = archive.getinfo(part).file_size, b""
    with archive.open(part) as file:
        while chunk := file.read(_CHUNK):
            progress.report(file.tell() / size)
            rows, end, rest = (rest + chunk).rpartition(b"row>")
            if len(rest) > _LONGEST_ROW_BYTES:
                rows, rest = rows + end + rest, b""
            yield rows + end
    yield rest


def _scan_sheet(pieces: Iterator[bytes], *, awaits_calculation: bool) -> SheetScan:
    scan = SheetScan(may_have_errors=False)
    zeros: list[tuple[int, int]] = []
    # A program that cannot calculate may store 0 for every formula, and ask Excel to calculate on opening.
    only_zeros = awaits_calculation
    for piece in pieces:
        last = _CELL.findall(piece[-20_000:]) or _CELL.findall(piece)
        letters = {*_WIDE_CELL.findall(piece), *(letters for letters, _ in last)}
        scan.rows = max([scan.rows, *(int(row) for _, row in last)])
        scan.columns = max([scan.columns, *(_column(each) + 1 for each in letters)])
        scan.may_have_errors |= b"#" in piece
        scan.has_hidden_rows |= b"hidden=" in piece and bool(_HIDDEN_ROW.search(piece))
        for attributes, value in _FORMULA.findall(piece) if _ANY_FORMULA.search(piece) else ():
            only_zeros &= value in (b"", b"0")
            is_absent = not value and b't="str"' not in attributes
            if (is_absent or only_zeros) and (reference := _REFERENCE.search(attributes)):
                (scan.uncalculated if is_absent else zeros).append((int(reference[2]) - 1, _column(reference[1])))
    scan.uncalculated += zeros if only_zeros else []
    return scan


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:5]))) - 1


def _scan_open_document(name: str, archive: zipfile.ZipFile, progress: Progress) -> dict[str, SheetScan]:
    if b"encryption-data" in _index(archive, "META-INF/manifest.xml"):
        raise password_protected(name)
    scans, named = [SheetScan()], {}
    row = column = 0
    for piece in _whole_rows(archive, "content.xml", progress):
        if b"table:formula" in piece and _OPEN_FORMULA.search(piece):
            message = f"{name} has formulas with no stored value. Open it, let it recalculate, and save it."
            raise refusal("uncalculated", message, subject=name)
        for tag, attributes in _OPEN_PART.findall(piece):
            repeats = int(found[1]) if b"repeated" in attributes and (found := _OPEN_REPEAT.search(attributes)) else 1
            if tag == b"table":
                scans.append(SheetScan(is_open_document=True))
                named[unescape(found[1].decode()) if (found := _OPEN_NAME.search(attributes)) else ""] = scans[-1]
                row = 0
            elif tag == b"table-row":
                row, column = row + repeats, 0
                scans[-1].has_hidden_rows |= b'visibility="collapse"' in attributes or b'"filter"' in attributes
            else:
                column += repeats
                if b"value-type" in attributes:
                    scans[-1].rows, scans[-1].columns = row, max(scans[-1].columns, column)
        _check_extent(name, scans)
    return named


def hides_rows(path: Path) -> list[bool]:
    """For each worksheet of an .xls file, from the records that begin a sheet and those that describe a row."""
    found: list[bool] = []
    for record in _OLD_SHEET_OR_HIDDEN_ROW.finditer(path.read_bytes()):
        if record[1]:
            found.append(False)
        elif found:
            found[-1] = True
    return found


def _check_extent(name: str, scans: list[SheetScan]) -> None:
    """The reader sets memory aside for the whole rectangle, so one stray far-off cell counts in full."""
    if max(scan.columns for scan in scans) > MOST_COLUMNS:
        raise too_large(name, f"more than {MOST_COLUMNS:,} columns, perhaps because of a stray cell far to the right")
    cells = sum(scan.rows * scan.columns for scan in scans)
    if cells > MOST_UNPACKED_CELLS:
        raise too_large(
            name,
            f"more than {MOST_UNPACKED_CELLS:,} cells up to the last one used (Ctrl+End in Excel shows it; a CSV "
            "file may hold more)",
        )
    # Denied memory, the reader ends the whole program. Asked for here first, it is only a MemoryError.
    np.empty(cells * _BYTES_A_CELL, np.uint8)
