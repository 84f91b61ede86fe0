"""What kind of file this is, and why it cannot be opened."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeAlias

from ..core.findings import InputError, refusal
from ..core.held_files import held_file
from ..core.progress import Progress
from .limits import MOST_FILE_BYTES, too_large
from .table import Fingerprint

Format: TypeAlias = Literal["text", "zipped workbook", "old workbook", "sav", "por", "dta", "sas7bdat", "xpt"]

FORMATS: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".tab"), "text"),
    **dict.fromkeys((".xlsx", ".xlsm", ".ods"), "zipped workbook"),
    ".xls": "old workbook",
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xpt",
}

_SIGNATURES: dict[bytes, Format] = {
    b"PK\x03\x04": "zipped workbook",
    b"\xd0\xcf\x11\xe0": "old workbook",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
    b"HEADER RECORD*******LIB": "xpt",
}
_DESCRIPTIONS: dict[Format, str] = {
    "text": "plain text. Change its ending to .csv",
    "zipped workbook": "a newer workbook or a zip archive. Change its ending to .xlsx or .ods, or unpack it",
    "old workbook": "an older Excel workbook. Change its ending to .xls",
    "sav": "an SPSS file. Change its ending to .sav",
    "dta": "a Stata file. Change its ending to .dta",
    "sas7bdat": "a SAS file. Change its ending to .sas7bdat",
    "xpt": "a SAS transport file. Change its ending to .xpt",
}
_FOREIGN = {
    (b"%pdf",): "a PDF document",
    (b"\x1f\x8b", b"7z\xbc\xaf", b"rar!\x1a", b"\xfd7zxz"): "a compressed archive or an R data file",
    (b"\x89png", b"\xff\xd8\xff"): "a picture",
    (b"<html", b"<!doctype", b"<table", b"<?xml", b"<meta", b"mime-version:"): "a web page or XML",
    (b"{\\rtf",): "a word-processor document",
}
_CHUNK = 1 << 20


def damaged(name: str) -> InputError:
    return refusal(
        "damaged-file",
        f"{name} is damaged or incomplete, as happens when a copy or download is cut short. Get a fresh copy, or "
        "open it in the program that made it and save it again.",
        subject=name,
    )


def password_protected(name: str) -> InputError:
    message = f"{name} is protected by a password. Open it in its own program and save a copy without the password."
    return refusal("password", message, subject=name)


@contextmanager
def explaining_failure(name: str) -> Iterator[None]:
    """Turns the system's refusals into words."""
    try:
        yield
    except FileNotFoundError as error:
        message = f"{name} was not found. It may have been moved or renamed, or be on a drive that is not connected."
        raise refusal("file-not-found", message, subject=name) from error
    except PermissionError as error:
        message = (
            f"{name} is open in Excel or another program that locks it, or you may not read it. Close it there and "
            "try again."
        )
        raise refusal("file-locked", message, subject=name) from error
    except OSError as error:
        message = f"{name} could not be read ({error.strerror or 'reading failed'}). Copy it to this computer first."
        raise refusal("cannot-read", message, subject=name) from error
    except MemoryError as error:
        raise too_large(name, "more than this computer's free memory can hold") from error


def chunks_of(path: Path, progress: Progress) -> Iterator[bytes]:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        while chunk := file.read(_CHUNK):
            progress.report(min(file.tell() / max(size, 1), 1))
            yield chunk


def fingerprint(path: Path, progress: Progress) -> Fingerprint:
    if held := held_file(path):
        return Fingerprint(path=str(path), sha256=held.sha256)
    digest = hashlib.sha256()
    with explaining_failure(path.name):
        for chunk in chunks_of(path, progress):
            digest.update(chunk)
    return Fingerprint(path=str(path), sha256=digest.hexdigest())


def label_catalogue(path: Path) -> Path | None:
    """SAS keeps value labels in a file beside the data."""
    if FORMATS.get(path.suffix.lower()) != "sas7bdat":
        return None
    return next(filter(Path.is_file, (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))), None)


def is_open_elsewhere(path: Path) -> bool:
    """Excel and LibreOffice each put a marker beside a file that they have open."""
    return any(os.path.lexists(path.parent / marker) for marker in (f"~${path.name}", f".~lock.{path.name}#"))


def find_format(path: Path) -> Format:
    """By the ending, once the content has been seen to agree with it."""
    name = path.name
    start = _start_of(path)
    for signatures, description in _FOREIGN.items():
        if start.removeprefix(b"\xef\xbb\xbf").lstrip().lower().startswith(signatures):
            raise _misnamed(path, f"{description}. Save the table as an Excel workbook (.xlsx) or as CSV")
    if path.suffix.lower() == ".xlsb":
        raise _misnamed(path, "a binary workbook. Open it in Excel and save it as .xlsx")
    named = FORMATS.get(path.suffix.lower())
    found = next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), None)
    if found == "old workbook" and named != found and _is_encrypted(path):
        raise password_protected(name)
    if found is None and named in ("dta", "por"):  # These have no signature to go by.
        return named
    if found is None and named not in (None, "text") and b"\x00\x00" in start:
        raise damaged(name)
    if named is not None and named != (found or "text"):
        raise _misnamed(path, _DESCRIPTIONS[found or "text"])
    return found or "text"


def _start_of(path: Path) -> bytes:
    name, status = path.name, path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise refusal("not-a-file", f"{name} is a folder or a device. Choose a file.", subject=name)
    if name.startswith("~$"):
        message = f"{name} is the marker that Excel keeps while a workbook is open. Choose {name[2:]} itself."
        raise refusal("file-locked", message, subject=name)
    if status.st_size > MOST_FILE_BYTES:
        raise too_large(name, f"more than {MOST_FILE_BYTES // 10**6:,} MB")
    if not status.st_size:
        raise refusal("empty-file", f"{name} is empty.", subject=name)
    with path.open("rb") as file:
        return file.read(512)


def _is_encrypted(path: Path) -> bool:
    return any("EncryptedPackage".encode("utf-16-le") in chunk for chunk in chunks_of(path, Progress()))


def _misnamed(path: Path, really: str) -> InputError:
    ending = f"ends in {path.suffix} but " if path.suffix.lower() in FORMATS else ""
    return refusal("wrong-format", f"{path.name} {ending}is {really}.", subject=path.name)
