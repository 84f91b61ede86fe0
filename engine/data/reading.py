"""Any supported file to its raw sheets. The file is only ever opened for reading."""

from pathlib import Path

from ..core.held_files import on_disk
from ..core.progress import Progress
from .formats import explaining_failure, find_format
from .raw import RawSheet
from .statistics_file import read_statistics_file
from .text_file import read_text_file
from .workbook_file import read_workbook


def read_sheets(path: Path, progress: Progress, delimiter: str = "", encoding: str = "") -> tuple[RawSheet, ...]:
    with explaining_failure(path.name), on_disk(path) as path:
        kind = find_format(path)
        if kind == "text":
            return (read_text_file(path, delimiter, encoding, progress),)
        if kind in ("zipped workbook", "old workbook"):
            return read_workbook(path, progress, zipped=kind == "zipped workbook")
        return (read_statistics_file(path, kind, encoding, progress),)
