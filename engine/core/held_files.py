"""Data files that came from inside a project. They stay in memory, under paths at which there is no file."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .files import private_folder


@dataclass(frozen=True)
class HeldFile:
    home: str
    """Where it was when it was put in the project."""
    sha256: str
    contents: Mapping[str, bytes] = field(repr=False)
    """By name: the file itself, then any that is read along with it."""


_held: dict[str, HeldFile] = {}


def hold(path: str, file: HeldFile) -> None:
    _held[path] = file


def held_file(path: Path | str) -> HeldFile | None:
    return _held.get(str(path))


def release_all_but(paths: Collection[str]) -> None:
    for path in set(_held).difference(paths):
        del _held[path]


@contextmanager
def on_disk(path: Path) -> Iterator[Path]:
    """A path that a reader can open. A held file is there only until it has been read."""
    if (held := held_file(path)) is None:
        yield path
        return
    with private_folder() as folder:
        for name, content in held.contents.items():
            (folder / name).write_bytes(content)
        yield folder / path.name
