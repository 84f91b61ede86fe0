"""Copies of unsaved work, to offer after a crash. Each is a project file, opened like any other."""

import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from ..core.files import files_in, user_folder
from ..core.findings import InputError
from ..core.locks import claim
from .archive import reading
from .file import SUFFIX


@dataclass(frozen=True)
class LeftBehind:
    file: Path
    name: str
    """Of its project. Empty if that had none."""
    when: datetime


def new_recovery_file() -> Path:
    """Each window has its own, which it deletes when its work is saved or given up."""
    return user_folder() / "recovery" / f"{uuid.uuid4().hex}{SUFFIX}"


def recovery_files() -> list[Path]:
    """Those of windows that are still open are among them."""
    return files_in(new_recovery_file().parent, f"[!.]*{SUFFIX}")


def claim_recovery(file: Path) -> BinaryIO | None:
    """Marks the copy as an open window's. None if it is another's, or the folder cannot be written."""
    try:
        return claim(_lock_of(file))
    except OSError:
        return None


def delete_recovery(file: Path) -> None:
    for path in (file, _lock_of(file)):
        with suppress(OSError):
            path.unlink()


def left_behind() -> LeftBehind | None:
    """The newest copy that no open window owns."""
    found = []
    for file in recovery_files():
        if lock := claim_recovery(file):
            with lock, suppress(OSError):
                found.append(LeftBehind(file, _name_in(file), datetime.fromtimestamp(file.stat().st_mtime)))
    return max(found, key=lambda copy: copy.when, default=None)


def _lock_of(file: Path) -> Path:
    return file.with_name(f"{file.name}.lock")


def _name_in(file: Path) -> str:
    try:
        with reading(file) as archive:
            fields = archive.manifest_fields()
            return str(Path(fields["recovers"]["path"]).stem if fields.get("recovers") else fields["plan"]["title"])
    except InputError:
        return ""
