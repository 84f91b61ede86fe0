"""Where the app's own files are, and how any file is written: whole or not at all, and leaving nothing behind."""

import errno
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs

from .findings import InputError, refusal
from .locks import claim
from .permissions import create_like

_ROOT = Path(__file__).resolve().parents[2]
RESOURCES = _ROOT / "resources"
MANUAL = _ROOT / "docs"

_TOKEN_LENGTH = 12
_PART = ".{}.part"
_UNPACKED = "cpmval-data-{}"
# A virus scanner or an indexer holds a new file for a moment.
_RETRY_SECONDS = (0.02, 0.05, 0.1, 0.3, 0.5, 1.0)
_ABANDONED_SECONDS = 24 * 3600
_LONGEST_WINDOWS_PATH = 259


def user_folder() -> Path:
    """Holds the settings, the log, the model library and recovery files."""
    return Path(os.environ.get("CPMVAL_HOME") or platformdirs.user_data_dir("CPM Validator", appauthor=False))


def same_file(first: Path | str, second: Path | str) -> bool:
    """Under whatever names. False if either is missing or forbidden."""
    try:
        return Path(first).samefile(second)
    except OSError:
        return False


def files_in(folder: Path, pattern: str = "*") -> list[Path]:
    """Empty for a folder that is missing or forbidden."""
    try:
        return sorted(folder.glob(pattern))
    except OSError:
        return []


@contextmanager
def replacing(destination: Path) -> Iterator[Path]:
    """A temporary path to write to. It takes the destination's place only once it is whole."""
    target = Path(os.path.realpath(destination))  # A link stays a link.
    with _explaining_failure(destination), _transient(target.parent, _PART, destination.suffix) as temporary:
        target.parent.mkdir(parents=True, exist_ok=True)
        _prepare_to_replace(target, temporary)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        _rename(temporary, target)


@contextmanager
def replacing_together(folder: Path) -> Iterator[Path]:
    """A temporary folder to write to. Its files then take their places in `folder`: all of them, or none."""
    with ExitStack() as undo:
        with _explaining_failure(folder):
            _make_folder(folder, undo)
        with _transient(folder, _PART) as staging, _transient(folder, _PART) as replaced, ExitStack() as moves:
            with _explaining_failure(folder):
                staging.mkdir()
                replaced.mkdir()
            yield staging
            for number, file in enumerate(sorted(path for path in staging.rglob("*") if path.is_file())):
                destination = folder / file.relative_to(staging)
                with _explaining_failure(destination):
                    _move_in(file, destination, replaced / str(number), moves)
            moves.pop_all()
        undo.pop_all()


@contextmanager
def private_folder() -> Iterator[Path]:
    """In the system's temporary folder, for patients' data that a library can read only from a file."""
    with _transient(Path(tempfile.gettempdir()), _UNPACKED) as folder:
        folder.mkdir(0o700)
        yield folder


def clear_left_behind(folders: Iterable[Path] = ()) -> None:
    """Remove the unfinished files and unpacked data of every program that was killed.

    Those that this computer has no note of are looked for in `folders` and the temporary folder, once a day old.
    """
    for note in files_in(user_folder() / "unfinished"):
        with suppress(OSError):
            if file := claim(note):
                with file:
                    path = Path(os.fsdecode(file.read()))
                if note.name in path.name:
                    _remove(path)
                # The note stays while the file's drive is away, or the file is in use.
                if note.name not in path.name or (path.parent.exists() and not path.exists()):
                    note.unlink()
    parts = _PART.format("[0-9a-f]" * _TOKEN_LENGTH) + "*"
    for folder, pattern in ((Path(tempfile.gettempdir()), _UNPACKED.format("*")), *((each, parts) for each in folders)):
        for path in files_in(folder, pattern):
            with suppress(OSError):
                if time.time() - path.lstat().st_mtime > _ABANDONED_SECONDS:
                    _remove(path)


@contextmanager
def _transient(folder: Path, pattern: str, suffix: str = "") -> Iterator[Path]:
    """A new name in the folder. Whatever is put there is removed afterwards, or else by the next start."""
    token = uuid.uuid4().hex[:_TOKEN_LENGTH]
    path, note = folder.absolute() / (pattern.format(token) + suffix), user_folder() / "unfinished" / token
    try:
        with ExitStack() as held:
            with suppress(OSError):  # A full or read-only profile must not stop a save to another drive.
                if file := claim(note):
                    held.callback(file.close)
                    os.write(file.fileno(), os.fsencode(path))
            yield path
    finally:
        _remove(path)
        if not os.path.lexists(path):
            _remove(note)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _make_folder(folder: Path, undo: ExitStack) -> None:
    def remove_if_empty() -> None:
        with suppress(OSError):
            folder.rmdir()

    if not folder.is_dir():
        if folder.parent != folder:
            _make_folder(folder.parent, undo)
        folder.mkdir(exist_ok=True)
        undo.callback(remove_if_empty)


def _move_in(file: Path, destination: Path, aside: Path, undo: ExitStack) -> None:
    _make_folder(destination.parent, undo)
    if destination.exists():
        permitted = aside.with_suffix(".new")
        _prepare_to_replace(destination, permitted)
        file = Path(shutil.copyfile(file, permitted))
        _rename(destination, aside)
        undo.callback(_rename, aside, destination)
    _rename(file, destination)
    undo.callback(_remove, destination)


def _prepare_to_replace(destination: Path, temporary: Path) -> None:
    if destination.is_dir():
        raise IsADirectoryError(errno.EISDIR, "a folder has that name")
    if destination.exists():
        if not os.access(destination, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        create_like(temporary, destination)


def _rename(source: Path, destination: Path) -> None:
    for seconds in _RETRY_SECONDS:
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(seconds)
    source.replace(destination)


@contextmanager
def _explaining_failure(destination: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _cannot_write(destination.name, error) from error


def _cannot_write(name: str, error: OSError) -> InputError:
    cause = error.strerror or "writing failed"
    advice = "Close it in other programs, check that the disk has room, or choose another folder."
    longest = max(len(str(path or "")) for path in (error.filename, error.filename2))
    if error.errno == errno.ENAMETOOLONG or (os.name == "nt" and longest > _LONGEST_WINDOWS_PATH):
        cause, advice = "its path is too long", "Choose a shorter name, or a folder nearer the top of the drive."
    message = f"{name} could not be saved ({cause}). Any earlier copy is unchanged. {advice}"
    return refusal("cannot-write", message, subject=name)
