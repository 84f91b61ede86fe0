"""CSV and its kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..core.findings import InputError, refusal
from ..core.progress import Progress
from .bulk_text import add_in_bulk
from .cells import Cell
from .encodings import assumed_encoding, encoding_finding, undecodable, unicode_form
from .formats import chunks_of
from .limits import MOST_LINE_BYTES, check_size, too_large
from .raw import RawSheet, SheetBuilder, blocks_of

# In order of precedence: a comma may be a decimal mark, and the others never are.
_DELIMITERS = ("\t", ";", "|", ",")
# Neither a decimal comma nor one in a sentence.
_DIVIDING_COMMA = re.compile(r"(?<!\d),(?! )|,(?![\d ])")
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_BYTES = 20_000
_SHOWN_BYTES = 60
_SAMPLE_ROWS = 200
_STRETCH_CHARACTERS = 2_000_000
# A smaller file is read in less time than pandas takes to import.
_BULK_FILE_BYTES = 8_000_000


@dataclass(frozen=True)
class _Survey:
    lines: int
    sample: bytes
    """From the first letter that is not ASCII, so that it shows the encoding."""


def read_text_file(path: Path, delimiter: str, encoding: str, progress: Progress) -> RawSheet:
    """`encoding` is the user's choice, if any, for a file that is not Unicode."""
    survey = _survey(path, progress.part(0, 0.03))
    unicode = unicode_form(survey.sample)
    used = unicode or assumed_encoding(encoding)
    reading = progress.part(0.03, 1)
    with path.open("rb") as binary, io.TextIOWrapper(binary, used, newline="") as file:
        size = path.stat().st_size
        try:
            start = file.read(_SAMPLE_CHARACTERS)
            if "\x00" in start:
                raise _not_text(path.name)
            declared = _DECLARED_DELIMITER.match(start)
            delimiter = delimiter or (declared[1] if declared and declared[1] in _DELIMITERS else _delimiter(start))
            check_size(path.name, survey.lines - 1, _usual_width(start, delimiter)[1])
            file.seek(0)
            if declared:
                file.readline()
            builder = SheetBuilder(path.name, delimiter)
            in_bulk, done = size > _BULK_FILE_BYTES, 0.0
            # The first stretch shows what each column holds.
            while lines := file.readlines(_STRETCH_CHARACTERS if len(builder) else _SAMPLE_CHARACTERS):
                before, done = done, min(binary.tell() / size, 1)
                stretch = reading.part(before, done)
                if not (in_bulk and add_in_bulk(builder, lines)):
                    _add_by_row(builder, lines, file, stretch)
        except UnicodeError as error:
            binary.seek(0)
            is_hopeless = unicode or b"\x00" in binary.read(_SAMPLE_BYTES)
            raise (_not_text(path.name) if is_hopeless else undecodable(path.name, encoding)) from error
    sample = survey.sample[:_SHOWN_BYTES].decode(used, "ignore").partition("\n")[0].strip()
    return replace(builder.finish(), findings=() if unicode else (encoding_finding(path.name, encoding, sample),))


def _survey(path: Path, progress: Progress) -> _Survey:
    """One quick pass, so that a file past the limits is refused before it is parsed."""
    feeds = returns = unbroken = done = 0
    first_letter = None
    for chunk in chunks_of(path, progress):
        feeds += chunk.count(b"\n")
        returns += 0 if feeds else chunk.count(b"\r")
        last_break = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        unbroken = len(chunk) - last_break - 1 if last_break >= 0 else unbroken + len(chunk)
        if unbroken > MOST_LINE_BYTES:
            raise too_large(path.name, f"a line of more than {MOST_LINE_BYTES:,} characters")
        if first_letter is None and not chunk.isascii():
            first_letter = done + next(re.finditer(rb"[\x80-\xff]", chunk)).start()
        done += len(chunk)
    with path.open("rb") as file:
        file.seek(first_letter or 0)
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        # It must not end inside a letter: of several bytes in UTF-8, and of two in UTF-16.
        sample = sample.rstrip(bytes(range(0x80, 0x100)))
        sample += b" " * (len(sample) % 2)
    return _Survey(feeds or returns, sample)


def _not_text(name: str) -> InputError:
    return refusal(
        "not-text",
        f"{name} is not a text file, or it mixes encodings. Open it in a spreadsheet program and save it as "
        '"CSV UTF-8" or as .xlsx.',
        subject=name,
    )


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _usual_width(start: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows split into the commonest number of cells above one, and that number."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        for row in islice(_reader(io.StringIO(start, newline=""), delimiter), _SAMPLE_ROWS):
            widths[len(row)] += len(row) > 1
    return max(((rows, width if rows else 1) for width, rows in widths.items()), default=(0, 1))


def _delimiter(start: str) -> str:
    fits = {delimiter: _usual_width(start, delimiter) for delimiter in _DELIMITERS}
    most_rows, their_width = max(fits.values())
    if fits[","][0] == most_rows and len(_DIVIDING_COMMA.findall(start)) >= most_rows > max(fits[d][0] for d in "\t;|"):
        return ","
    # A title with a comma in it must not tip the balance towards decimal commas.
    close = (
        d
        for d, (rows, width) in fits.items()
        if rows == most_rows or (rows >= 0.8 * most_rows and width >= their_width)
    )
    return next(close) if most_rows else ","


def _add_by_row(builder: SheetBuilder, lines: list[str], rest: Iterable[str], progress: Progress) -> None:
    """Refuses a stray quotation mark, which would silently make one cell of many patients."""
    reader = _reader(chain(lines, rest), builder.delimiter)

    def rows() -> Iterator[list[str]]:
        # A quoted cell may run on past the last of these lines.
        while reader.line_num < len(lines):
            yield next(reader)

    done = 0
    try:
        for block in blocks_of(rows()):
            progress.report(min(reader.line_num / len(lines), 1))
            swallowing = _swallowing_row(block, builder.delimiter) if reader.line_num - done > len(block) else None
            if swallowing is not None:
                raise _stray_quote(builder.file, f"in row {len(builder) + swallowing + 1:,}")
            done = reader.line_num
            builder.add_rows(block)
    except csv.Error as error:
        limit = csv.field_size_limit()
        if any(len(line) > limit for line in lines[done : reader.line_num]):
            raise too_large(builder.file, f"a cell of more than {limit:,} characters") from error
        raise _stray_quote(builder.file, f"after row {len(builder):,}") from error


def _swallowing_row(block: Sequence[Sequence[Cell]], delimiter: str) -> int | None:
    enough = max(max(map(len, block)) - 1, 1)
    for position, row in enumerate(block):
        for cell in row:
            lines = str(cell).splitlines()
            # Prose has a space after each comma; the rows of a table do not.
            if len(lines) > 1 and len(re.findall(f"{re.escape(delimiter)}(?! )", str(cell))) >= enough:
                return position
    return None


def _stray_quote(name: str, where: str) -> InputError:
    return refusal(
        "stray-quote",
        f'{name} has a quotation mark (") that is not closed {where}, so that several rows run together. Remove it, '
        "or save the table as .xlsx.",
        subject=name,
    )
